"""Communities of bounded size."""

import numpy as np

from bigcomm.arrays import Ints, sum_by
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import connected_pieces
from bigcomm.graph.mixing import inner_graph
from bigcomm.partition.label_propagation import connect
from bigcomm.partition.leiden import parts_inside
from bigcomm.partition.levels import Level, renumber

APART = 2 / 3  # of the weight that chance would put between two pieces of a community


def limit_sizes(graph: Adjacency, labels: Ints, most: int, start: Ints | None, run: Run) -> Ints:
    """Split each larger community by its own modularity or, where that keeps it whole, evenly.

    With a `start`, it first falls back into the communities that its nodes had there.
    """
    labels, whole, rng = labels.copy(), labels, run.rng("sizes")
    if start is not None and (large := (np.bincount(labels) > most)[labels]).any():
        earlier = np.where(start < 0, -1, labels.max() + 1 + start)
        # A node that came alone from elsewhere joins its neighbours.
        earlier[(2 * np.bincount(start + 1, large) <= np.bincount(start + 1))[start + 1]] = -1
        labels = renumber(connect(graph, np.where(large, earlier, labels), run))[0]
    while (large := (np.bincount(labels) > most)[labels]).any():
        parents = renumber(labels[large])[0]
        inner = inner_graph(graph.subgraph(large, run), parents, run)
        parts = parts_inside(inner, parents, rng, run)
        sizes, order = np.bincount(parts), np.argsort(parts, kind="stable")
        ranks = np.empty(inner.n, np.int64)
        ranks[order] = np.arange(inner.n) - (np.cumsum(sizes) - sizes)[parts[order]]
        kept = sizes[parts] == np.bincount(parents)[parents]
        chunks = kept * ranks * -(-sizes[parts] // most) // sizes[parts]
        firsts = np.cumsum(sizes) - sizes
        pieces = connected_pieces(inner, (firsts[parts] + chunks).astype(np.int32), run)
        labels[large] = labels.max() + 1 + pieces
        labels = renumber(labels)[0]
    return _rejoined(Level.of(graph).aggregate(labels, run), whole, most, run)


def _rejoined(level: Level, whole: Ints, most: int, run: Run) -> Ints:
    """Pieces of one community join again, in pairs, while they fit and are not plainly apart."""
    while True:
        parents = np.empty(level.n, np.int32)
        parents[labels := level.labels()] = whole
        _, _, other, links = level.graph.gather(run)
        own = np.arange(level.n).repeat(level.graph.counts)
        chances = level.volumes / sum_by(parents, level.volumes)[parents]
        gains = (links if len(links) else 1) - APART * level.volumes[own] * chances[other]
        fitting = (parents[own] == parents[other]) & (level.sizes[own] + level.sizes[other] <= most)
        order = np.flatnonzero(fitting & (gains > 0))
        order = order[np.lexsort(((own ^ other)[order], gains[order]))]
        nodes, best = np.arange(level.n), np.arange(level.n)
        best[own[order]] = other[order]
        pairs = np.where(best[best] == nodes, np.minimum(best, nodes), nodes)
        if (pairs == nodes).all():
            return labels
        level = level.aggregate(pairs, run)
