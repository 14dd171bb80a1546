"""Whether the communities that were found stand out from the noise, and by how much."""

import math
from typing import Any

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import modularity, weight_inside
from bigcomm.graph.weights import typical_weight
from bigcomm.significance.partition_test import stands_out
from bigcomm.significance.thresholds import separation

Signal = dict[str, Any]


def assess(
    graph: Adjacency, labels: Ints, bipartite: bool, run: Run, detectable: bool | None = None
) -> dict[str, Any]:
    """The report's `modularity`, `signal` and `structure`. A method may know `detectable`."""
    with run.stage("modularity"):
        shifted = labels + 1  # nodes without a community make group 0, which is left out
        inside = weight_inside(graph, shifted, run)
        score = modularity(graph, labels, inside)
    with run.stage("signal"):
        base = base_level(graph, run)
        every = Blocks.summed(base, shifted, inside * (2 if graph.reverse else 1))
        blocks = every.only((every.sizes > 0) & (np.arange(len(every.sizes)) > 0))
        if detectable is None:
            detectable = stands_out(base, shifted, blocks, run)
        K, nodes = len(blocks.sizes), int(blocks.sizes.sum())
        p_in, p_out = _rates(
            blocks, base.unit / typical_weight(graph, run) / (2 if graph.reverse else 1)
        )
        signal = {"detectable": detectable, "nodes": nodes, "K": K, "p_in": p_in, "p_out": p_out}
        signal |= vars(separation(max(nodes, 2), p_in, p_out, K))
    kind = (
        "disassortative" if blocks.disassortative else "bipartite" if bipartite else "assortative"
    )
    return {"modularity": score, "signal": signal, "structure": kind if detectable else "none"}


def _rates(blocks: Blocks, edges: float) -> tuple[float, float]:
    """The share of the pairs inside, and of those across, that are joined."""
    sizes = blocks.sizes
    inside = edges * blocks.inside.sum() / max(sizes @ (sizes - 1), 1)
    outside = edges * blocks.outside.sum() / max(sizes.sum() ** 2 - sizes @ sizes, 1)
    return min(float(inside), 1.0), min(float(outside if len(sizes) > 1 else inside), 1.0)


def trust_sentence(signal: Signal) -> str:
    """How far to trust a result, in one plain sentence."""
    if signal["K"] == 1:
        return "All nodes were put in one community, so the result shows no structure."
    if not signal["detectable"]:
        return (
            f"Do not rely on this result: these {signal['K']:,} communities are no clearer than "
            "those of a random graph with the same degrees."
        )
    # Chernoff's bound on the chance that a node's edges favour some wrong community.
    K, gap = signal["K"], math.sqrt(signal["p_in"]) - math.sqrt(signal["p_out"])
    wrong = min((K - 1) * math.exp(-signal["nodes"] / K * gap**2), 1 - signal.get("confidence", 0))
    if signal["exact_recovery"] or not signal["p_out"] or 1 - signal.get("confidence", 0) < 0.005:
        return "The communities are well separated, so nearly every node is firmly placed."
    if wrong < 0.05:
        return (
            "The communities are clear, but expect a few wrong labels among nodes with few edges."
        )
    return (
        "The communities stand out from the noise, but edges are too few or too mixed to place "
        "every node, so expect some wrong labels."
    )


STRUCTURES = {
    "assortative": "They are densely linked inside.",
    "bipartite": "The graph has two sides, and the communities hold nodes of both.",
    "disassortative": "They are disassortative: their nodes link mostly to other groups.",
    "none": "The graph shows no community structure at this scale.",
}
