"""From what a caller passes to the labels, graph and spectrum that a picture needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bigcomm.api import load
from bigcomm.arrays import Floats, Ints
from bigcomm.description.inputs import Joined, implied_options
from bigcomm.engine.run import Run, start_run
from bigcomm.errors import InputError, ParameterError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.graph import Graph
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.significance.hub_correction import corrected_noises
from bigcomm.significance.signal import Signal, assess
from bigcomm.stored import MAX_NUMBER, read_stored

SHOWN = 24  # communities whose eigenvectors are computed, so that nothing grows with n x K
FURTHER = 3  # eigenvalues shown after the K-th


def labels_of(result: Any) -> Ints:
    """The labels of a `Result`, of its table or file, or an array of them."""
    if not isinstance(result, np.ndarray | list):
        return read_stored(result).labels
    labels = np.asarray(result)
    if labels.ndim != 1 or labels.dtype.kind not in "iu" or labels.max(initial=0) >= MAX_NUMBER:
        raise ParameterError("labels must be a vector of community numbers")
    return labels.astype(np.int32)


def labelled_graph(result: Any, source: Any) -> tuple[Ints, Graph]:
    """The graph, and a label beside each of its nodes. A table is joined by node id."""
    if source is None:
        raise ParameterError("this picture needs the edges too: pass the graph or its source")
    if isinstance(result, np.ndarray | list):
        labels, graph = labels_of(result), source if isinstance(source, Graph) else load(source)
        if len(labels) != graph.n_nodes:
            raise ParameterError(f"there are {len(labels)} labels for {graph.n_nodes} nodes")
        return labels, graph
    stored = read_stored(result)
    graph = source if isinstance(source, Graph) else load(source, **implied_options(stored))
    with start_run() as run:
        return Joined.of(stored, graph, run).beside_nodes(stored.labels), graph


class Spectrum(NamedTuple):
    values: Floats
    edge: float | None  # of the noise
    K: int
    vectors: Floats
    labels: Ints  # beside the rows of `vectors`
    scope: str  # for a title, where it is not of the whole graph


@dataclass(frozen=True)
class Partition:
    """The graph among the labelled nodes."""

    adjacency: Adjacency
    numbers: Ints  # the communities that have nodes
    codes: Ints  # each node's place in `numbers`
    mirrored: bool  # a bipartite graph has each eigenvalue once more, with the other sign

    @classmethod
    def of(cls, labels: Ints, graph: Graph, run: Run) -> "Partition":
        kept = labels >= 0
        adjacency = graph.adjacency.subgraph(kept, run) if kept.any() else None
        if adjacency is None or adjacency.entries == 0:
            raise InputError("no edge joins two labelled nodes; are these the right communities?")
        numbers, codes = np.unique(labels[kept], return_inverse=True)
        mirrored = graph.two_coloured and not graph.directed
        return cls(adjacency, numbers, codes.astype(np.int32), mirrored)

    def signal(self, run: Run) -> Signal:
        return assess(self.adjacency, self.codes, False, run)["signal"]

    def spectrum(self, run: Run) -> Spectrum:
        """Rough leading pairs of the Laplacian that `estimate_k` counts, and a few more."""
        graph, codes, scope = self._among_largest(run)
        K, copies, found = min(len(self.numbers), SHOWN), 1 + self.mirrored, []
        count = min(K * copies, graph.n)
        # Resolving the crowded noise is most of the cost. A value's error is about this squared.
        tolerance = 0.03 if graph.entries < 4e6 else 0.15
        noises, guess = corrected_noises(graph, count, run)
        for noise in noises:
            pairs = leading_eigenpairs(
                noise.pencil, count, run, tolerance=tolerance, spare=FURTHER * copies, guess=guess
            )
            found.append((noise.unsquared(pairs.values), pairs.vectors, noise))
        values, vectors, noise = max(found, key=lambda each: each[2].count(each[0]))
        if self.mirrored:
            values = values[values >= 0][: K + FURTHER]
        K = K if scope else len(self.numbers)
        return Spectrum(values, noise.edge, K, vectors, self.numbers[codes], scope)

    def _among_largest(self, run: Run) -> tuple[Adjacency, Ints, str]:
        if len(self.numbers) > SHOWN:
            kept = np.isin(self.codes, np.argsort(-np.bincount(self.codes), kind="stable")[:SHOWN])
            if (graph := self.adjacency.subgraph(kept, run)).entries:
                return graph, self.codes[kept], f"\n(the {SHOWN} largest communities)"
        return self.adjacency, self.codes, ""
