"""Whether the communities that were found stand out from the noise, and by how much."""

import math
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import community_sizes, mixing_counts
from bigcomm.graph.pattern import pattern
from bigcomm.significance.counting import count_past_edge
from bigcomm.significance.hub_correction import corrected_noises, may_be_echo
from bigcomm.significance.noise_edge import (
    Weights,
    blocks_stand_out,
    calibrated_noise,
    views,
)
from bigcomm.significance.ritz_bounds import stars_stand_out, weakest_community
from bigcomm.significance.thresholds import separation

Signal = dict[str, Any]


def assess_signal(
    graph: Adjacency, labels: Ints, counts: Floats, run: Run, vectors: Floats | None = None
) -> Signal:
    """The `signal` of one connected component.

    `counts` is its `mixing_counts`, and `vectors` are any eigenvectors that the method found.
    """
    K, seen = len(counts), views(graph, run)
    sizes = community_sizes(labels, K)
    telling = not may_be_echo(graph, labels, counts)
    detectable = K > 1 and (
        (telling and _plainly_stands_out(graph, labels, sizes, counts, run))
        or _stands_out(seen, labels, counts, telling, vectors, run)
    )
    return _record(detectable, graph.n, K, *_rates(graph, seen[0][1], sizes, counts))


def _record(detectable: bool, nodes: int, K: int, p_in: float, p_out: float) -> Signal:
    fitted = {"detectable": detectable, "nodes": nodes, "K": K, "p_in": p_in, "p_out": p_out}
    return fitted | vars(separation(max(nodes, 2), p_in, p_out, K))


def _plainly_stands_out(
    graph: Adjacency, labels: Ints, sizes: Ints, counts: Floats, run: Run
) -> bool:
    """Whether the numbers of edges between the communities prove it, where all nodes have one."""
    if graph.weighted:
        counts = mixing_counts(pattern(graph), labels, len(counts), run)
    return counts.sum() == graph.entries and blocks_stand_out(sizes, counts)


def _stands_out(
    seen: list[tuple[Adjacency, Weights]],
    labels: Ints,
    counts: Floats,
    telling: bool,
    vectors: Floats | None,
    run: Run,
) -> bool:
    """Whether K eigenvalues pass the noise edge. Good labels, if `telling`, need no solver."""
    K, noises = len(counts), []
    for view in reversed(seen):  # the bare edges mostly suffice
        noises.append(calibrated_noise(*view, run))
        weakest = weakest_community(noises[-1], labels, K, run) if telling else 0
        if weakest > 1:
            return True
    # A mirrored eigenvalue splits the two sides, which is no evidence for groups that span them.
    mirrors = bool(np.trace(counts) <= counts.sum() / (2 * K))
    graph = seen[0][0]
    if not graph.reverse and stars_stand_out(noises[0], K, run):
        return True
    noises, strong = corrected_noises(graph, K, run)
    return any(count_past_edge(n, K, run, mirrors=mirrors, guess=strong)[0] == K for n in noises)


def _rates(graph: Adjacency, weights: Weights, sizes: Ints, counts: Floats) -> tuple[float, float]:
    """The share of the pairs inside, and of those across, that are joined.

    Weight is counted in units of sum(w^2) / sum(w), in which its variance is that of plain edges.
    """
    edges = counts * (weights.unit * graph.entries / weights.squares.sum())
    members = sizes.astype(float)
    inside = np.trace(edges) / max(members @ (members - 1), 1)
    outside = (edges.sum() - np.trace(edges)) / max(members.sum() ** 2 - members @ members, 1)
    return _share(inside), _share(outside if len(sizes) > 1 else inside)


def _share(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


def combine_signals(signals: list[Signal]) -> Signal:
    """One signal for several components: that of the weakest among those that were split.

    Components are communities for certain, so where none was split nothing is in doubt.
    """
    if len(signals) == 1:
        return signals[0]
    split = [signal for signal in signals if signal["K"] > 1]
    if split:
        return min(split, key=lambda signal: (signal["detectable"], signal["alternative"]))
    nodes = sum(signal["nodes"] for signal in signals)
    pairs = [signal["nodes"] * (signal["nodes"] - 1) + 1e-9 for signal in signals]
    p_in = float(np.average([signal["p_in"] for signal in signals], weights=pairs))
    return _record(True, nodes, len(signals), p_in, 0.0)


def trust_sentence(signal: Signal) -> str:
    """How far to trust a result, in one plain sentence."""
    if signal["K"] == 1:
        return "All nodes were put in one community, so the result shows no structure."
    if not signal["detectable"]:
        return (
            f"Do not rely on this result: fewer than {signal['K']} communities stand out from the "
            "noise, so some or all of the split may be chance."
        )
    if signal["exact_recovery"]:
        return "The communities are well separated, so nearly every node is firmly placed."
    # Chernoff's bound on the chance that a node's edges favour one given wrong community.
    K, gap = signal["K"], math.sqrt(signal["p_in"]) - math.sqrt(signal["p_out"])
    if (K - 1) * math.exp(-signal["nodes"] / K * gap**2) < 0.05:
        return (
            "The communities are clear, but expect a few wrong labels among nodes with few edges."
        )
    return (
        "The communities stand out from the noise, but edges are too few or too mixed to place "
        "every node, so expect some wrong labels."
    )
