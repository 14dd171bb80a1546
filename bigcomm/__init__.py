"""Community detection for large sparse graphs: edges in, a community for each node out.

detect      finds the communities, and returns a `Result`
describe    says what each community is, in tables and on a page
load        reads a `Graph`, to use many times
estimate_k  counts the communities that the eigenvalues show
embed       gives each node coordinates, for another model

The modules `models`, `metrics`, `plot`, `theory` and `sklearn` draw random graphs, score labels,
make pictures, give the limits of recovery, and hold a scikit-learn clusterer.

>>> import bigcomm, networkx
>>> result = bigcomm.detect(networkx.barbell_graph(6, 0))
>>> sorted(result.sets(), key=min)
[{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9, 10, 11}]

Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bigcomm.errors import (
    BigcommError,
    BigcommWarning,
    ConvergenceError,
    InputError,
    ParameterError,
    QualityError,
    ResourceError,
)

__version__ = "0.2.0"
__all__ = [
    "BigcommError",
    "BigcommWarning",
    "ConvergenceError",
    "Graph",
    "InputError",
    "ParameterError",
    "QualityError",
    "ResourceError",
    "Result",
    "describe",
    "detect",
    "embed",
    "estimate_k",
    "load",
    "metrics",
    "models",
    "plot",
    "theory",
]

if TYPE_CHECKING:
    from bigcomm import metrics, models, plot, theory
    from bigcomm.api import detect, estimate_k, load
    from bigcomm.description.api import describe
    from bigcomm.graph.graph import Graph
    from bigcomm.result import Result
    from bigcomm.spectral_embedding import embed
else:
    _HOMES = {
        "detect": "api",
        "describe": "description.api",
        "embed": "spectral_embedding",
        "load": "api",
        "estimate_k": "api",
        "Graph": "graph.graph",
        "Result": "result",
    }

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"bigcomm.{_HOMES[name]}"), name)
        if name in (*__all__, "sklearn"):  # `import *` must not need scikit-learn
            return import_module(f"bigcomm.{name}")
        raise AttributeError(f"module 'bigcomm' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
