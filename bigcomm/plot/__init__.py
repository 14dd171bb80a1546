"""Pictures of a result. Each function draws on `ax`, or on a new figure, and returns the axes.

A `result` is a `Result`, its table or file, or an array of labels beside the graph's nodes. A
`graph` is a `Graph` or anything that `load` takes.
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError(
        "plots need Matplotlib: install bigcomm with the extra plot", name="matplotlib"
    )

from bigcomm.plot.communities import adjacency, drawing, sizes
from bigcomm.plot.limits import error_map, phase_diagram
from bigcomm.plot.page import summary
from bigcomm.plot.spectra import embedding, k_against_delta, spectrum

__all__ = [
    "adjacency",
    "drawing",
    "embedding",
    "error_map",
    "k_against_delta",
    "phase_diagram",
    "sizes",
    "spectrum",
    "summary",
]
