"""The one-page summary."""

import textwrap
from typing import Any

from matplotlib.figure import Figure

from bigcomm.description.text import printable
from bigcomm.engine.run import start_run
from bigcomm.plot.canvas import LITERAL
from bigcomm.plot.communities import draw_adjacency, drawing, sizes
from bigcomm.plot.inputs import Partition, labelled_graph
from bigcomm.plot.limits import phase_diagram
from bigcomm.plot.spectra import draw_embedding, draw_spectrum
from bigcomm.result import Result
from bigcomm.significance.signal import trust_sentence

SMALL_NODES, SMALL_EDGES = 1500, 30_000  # beyond these a drawing is slow and shows little


def summary(result: Any, graph: Any, *, title: str | None = None, **options: Any) -> Figure:
    """One page of pictures, under the sentence on how far to trust the result.

    Parameters
    ----------
    result : a `Result`, its table or file, or labels beside the graph's nodes.
    graph : a `Graph`, or anything that `load` takes.
    title : by default, the name of the graph's source.
    options : `threads`, `memory_limit`, `scratch`, `client` and `progress`, as for `detect`.

    Returns
    -------
    A Matplotlib figure, which `savefig` writes.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
    >>> len(summary(bigcomm.detect(graph, 3), graph).axes)
    6
    """
    labels, loaded = labelled_graph(result, graph)
    figure = Figure(figsize=(12, 8), layout="constrained")
    axes = figure.subplots(2, 3).ravel()
    with start_run(**options) as run:
        partition = Partition.of(labels, loaded, run)
        signal = result.report["signal"] if isinstance(result, Result) else partition.signal(run)
        draw_adjacency(partition, run, axes[0])
        found = partition.spectrum(run)
    draw_embedding(found.vectors, found.labels, None, False, axes[1], found.scope)
    if loaded.n_nodes <= SMALL_NODES and loaded.n_edges <= SMALL_EDGES:
        drawing(labels, loaded, title="Graph", ax=axes[2])
    else:
        draw_embedding(found.vectors, found.labels, None, True, axes[2], found.scope)
    sizes(labels, ax=axes[3])
    draw_spectrum(found.values, found.edge, found.K, axes[4], found.scope)
    phase_diagram(signal, ax=axes[5])
    name, K = loaded.report["source"] if title is None else title, len(partition.numbers)
    heading = f"{printable(name)}: K = {K:,}, {loaded.n_nodes:,} nodes, {loaded.n_edges:,} edges"
    lines = [*textwrap.wrap(heading, 120), *textwrap.wrap(trust_sentence(signal), 130)]
    figure.suptitle("\n".join(lines), **LITERAL)
    return figure
