"""Pictures of the communities themselves: their sizes, their blocks and a drawing."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm

from bigcomm.description.text import printable_array
from bigcomm.engine.run import Run, start_run
from bigcomm.errors import ResourceError
from bigcomm.graph.mixing import mixing_counts
from bigcomm.io.columns import as_numpy
from bigcomm.plot.canvas import LITERAL, MAX_CAPTIONS, colours, prepare, whole_ticks
from bigcomm.plot.inputs import Partition, labelled_graph, labels_of
from bigcomm.result import Result

PIXELS = 300
MAX_DRAWN_NODES, MAX_DRAWN_EDGES = 5000, 200_000
MAX_NAMED, MAX_BARS = 50, 200


def sizes(result: Any, *, ax: Axes | None = None) -> Axes:
    """The number of nodes in each community; above 200 communities, against their rank.

    Parameters
    ----------
    result : a `Result`, its table or file, or labels.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> [int(bar.get_height()) for bar in sizes([0, 0, 1]).patches]
    [2, 1]
    """
    labels = labels_of(result)
    numbers, counts = np.unique(labels[labels >= 0], return_counts=True)
    without = len(labels) - counts.sum()
    title = "Sizes" + (f" ({without:,} nodes have no community)" if without else "")
    if len(numbers) <= MAX_BARS:
        ax = prepare(ax, title, "community", "nodes")
        ax.bar(range(len(numbers)), counts, color=colours(numbers))
        step = len(numbers) * len(str(numbers.max(initial=0))) // MAX_CAPTIONS + 1
        ax.set_xticks(range(0, len(numbers), step), map(str, numbers[::step]))
    else:
        ax = prepare(ax, title, "communities, largest first", "nodes")
        heights, repeats = np.unique(counts, return_counts=True)
        ax.stairs(heights[::-1], np.append(0, np.cumsum(repeats[::-1])) + 1, fill=True)
        ax.set_xscale("log")
    if len(numbers) and counts.max() > 100 * counts.min():
        ax.set_yscale("log")
        ax.set_ylim(bottom=0.5)
    else:
        whole_ticks(ax.yaxis)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    return ax


def adjacency(result: Any, graph: Any, *, ax: Axes | None = None) -> Axes:
    """The adjacency matrix with the nodes in order of community; a pixel sums a run of nodes.

    Parameters
    ----------
    result : a `Result`, its table or file, or labels beside the graph's nodes.
    graph : a `Graph`, or anything that `load` takes.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
    >>> adjacency(bigcomm.detect(graph, 3), graph).get_title()
    'Adjacency by community'
    """
    with start_run() as run:
        return draw_adjacency(Partition.of(*labelled_graph(result, graph), run), run, ax)


def draw_adjacency(partition: Partition, run: Run, ax: Axes | None) -> Axes:
    n = len(partition.codes)
    pixels = n if n <= 2 * PIXELS else PIXELS
    places = np.empty(n, np.int32)
    places[np.argsort(partition.codes, kind="stable")] = np.arange(n) * pixels // n
    widths = np.bincount(places)
    image = mixing_counts(partition.adjacency, places, pixels, run) / np.outer(widths, widths)
    ax = prepare(ax, "Adjacency by community")
    # A few pixels with hubs or heavy weights must not bleach the rest.
    scale = PowerNorm(0.7, 0, np.quantile(image[image > 0], 0.99))
    ax.imshow(image, cmap="Blues", norm=scale, extent=(0, n, n, 0))
    counts = np.bincount(partition.codes)
    roomy = counts >= n / MAX_CAPTIONS
    ends = np.cumsum(counts)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((ends - counts / 2)[roomy], map(str, partition.numbers[roomy]))
        axis.set_ticks(np.union1d(ends[roomy], (ends - counts)[roomy]), minor=True)
    ax.tick_params(length=0, labelsize="small")
    ax.grid(which="minor", color="0.4", linewidth=0.4)
    return ax


def drawing(result: Any, graph: Any, *, title: str = "", ax: Axes | None = None) -> Axes:
    """A small graph in igraph's Fruchterman-Reingold layout. Mixed memberships blend colours.

    The nodes of a bipartite graph's second side are squares.

    Parameters
    ----------
    result : a `Result`, its table or file, or labels beside the graph's nodes.
    graph : a `Graph`, or anything that `load` takes.
    title : shown above it, as it is written.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> ax = drawing([0, 0, 1], [("a", "b"), ("b", "c")])
    >>> [name.get_text() for name in ax.texts]
    ['a', 'b', 'c']
    """
    labels, loaded = labelled_graph(result, graph)
    n = loaded.n_nodes
    if n > MAX_DRAWN_NODES or loaded.n_edges > MAX_DRAWN_EDGES:
        raise ResourceError(
            f"a drawing holds at most {MAX_DRAWN_NODES:,} nodes and {MAX_DRAWN_EDGES:,} edges, not "
            f"{n:,} and {loaded.n_edges:,}; plot.adjacency takes any size"
        )
    network = loaded.to_igraph()
    # igraph's generator belongs to the whole process, so only the start is seeded.
    start = np.random.default_rng(0).uniform(-1, 1, (n, 2)) * np.sqrt(n) / 2
    points = np.array(
        network.layout_fruchterman_reingold(seed=start.tolist(), grid=n > 2000).coords
    )
    paint = colours(labels)
    if (
        isinstance(result, Result)
        and result.memberships is not None
        and result.ids.equals(loaded.ids)
    ):
        blend = result.memberships @ colours(result.numbers)
        paint = np.where(labels[:, None] < 0, paint, blend.clip(0, 1))
    ax = prepare(ax, title)
    segments = points[np.array(network.get_edgelist(), int).reshape(-1, 2)]
    faint = float(np.clip(12 / np.sqrt(len(segments) + 1), 0.04, 0.6))
    lines = LineCollection(list(segments), colors="0.3", linewidths=0.5, alpha=faint, zorder=1)
    ax.add_collection(lines)
    sides = np.zeros(n, int) if loaded.sides is None else as_numpy(loaded.sides.indices)
    for side in np.unique(sides):
        (x, y), size = points[sides == side].T, np.clip(8000 / n, 4, 120)
        ax.scatter(x, y, size, paint[sides == side], marker="os"[side], linewidths=0, zorder=2)
    if n <= MAX_NAMED:
        for name, (x, y) in zip(printable_array(loaded.ids).to_pylist(), points, strict=True):
            ax.text(x, y, name, ha="center", va="center", fontsize="x-small", **LITERAL)
    ax.set_axis_off()
    return ax
