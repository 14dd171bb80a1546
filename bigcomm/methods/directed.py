"""Methods for directed and bipartite graphs, which label each node as sender and as receiver."""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import ratios, unit_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import sided_components
from bigcomm.linalg.exact import ratio_use
from bigcomm.linalg.operators import adjacency, regularized_laplacian
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.linalg.singular import leading_singular_pairs
from bigcomm.methods.fit import Fit
from bigcomm.partition.label_propagation import propagate_labels


def di_sim(graph: Adjacency, K: int, run: Run, *, tau: float | None = None) -> Fit:
    """Rohe, Qin and Yu, "Co-clustering directed graphs to discover asymmetries and directional
    communities"."""
    out, into = (regularized_laplacian(side, tau) for side in (graph, graph.transpose))
    left, right = leading_singular_pairs(out, into, K, run, "directions")
    senders, receivers, _ = _reached(graph, right, run)
    rows = unit_rows(np.vstack([left[senders], right.vectors[receivers]]), run)
    return _fit(graph, right, *_cluster_stacked(rows, senders, receivers, K, run), run)


def d_score(graph: Adjacency, K: int, run: Run, *, threshold: float | None = None) -> Fit:
    """Ji and Jin, "Coauthorship and citation networks for statisticians"."""
    out, into = adjacency(graph), adjacency(graph.transpose)
    left, right = leading_singular_pairs(out, into, K, run, ratio_use(threshold))
    senders, receivers, pieces = _reached(graph, right, run)

    def features(vectors: Floats) -> Floats:
        # The first vector is zero outside its own component of AA', so there ratios fail.
        return ratios(vectors, run, threshold) if pieces == 1 else unit_rows(vectors, run)

    both = senders & receivers
    if both.sum() < max(K, min(senders.sum(), receivers.sum()) / 10):  # bipartite, or nearly
        rows = features(np.vstack([left[senders], right.vectors[receivers]]))
        return _fit(graph, right, *_cluster_stacked(rows, senders, receivers, K, run), run)
    rows = np.hstack([features(left[both]), features(right.vectors[both])])
    labels = _placed(kmeans(rows, K, run).labels, both)
    return _fit(graph, right, labels, labels, run)


def _reached(graph: Adjacency, right: Eigenpairs, run: Run) -> tuple[Mask, Mask, int]:
    """The senders and receivers in components that hold a singular vector, and their number."""
    sending, receiving = sided_components(graph, run)
    energy = np.einsum("ij,ij->i", right.vectors, right.vectors)
    energy = np.bincount(receiving, energy, minlength=sending.max() + 1)
    held = energy > 0.1 * min(energy.max(), 1)
    senders, receivers = held[sending] & (graph.counts > 0), held[receiving]
    return senders, receivers & (graph.transpose.counts > 0), int(held.sum())


def _cluster_stacked(
    rows: Floats, senders: Mask, receivers: Mask, K: int, run: Run
) -> tuple[Ints, Ints]:
    """One k-means over both sides, so that their labels compare."""
    sender, receiver = np.split(kmeans(rows, K, run).labels, [senders.sum()])
    return _placed(sender, senders), _placed(receiver, receivers)


def _placed(labels: Ints, mask: Mask) -> Ints:
    placed = np.full(len(mask), -1, np.int32)
    placed[mask] = labels
    return placed


def _fit(graph: Adjacency, pairs: Eigenpairs, sender: Ints, receiver: Ints, run: Run) -> Fit:
    labels = propagate_labels(graph, np.where(sender >= 0, sender, receiver), run)
    sender = np.where(graph.counts > 0, labels, -1)
    receiver = np.where(graph.transpose.counts > 0, np.where(receiver >= 0, receiver, labels), -1)
    return Fit(labels, pairs, sender=sender, receiver=receiver)
