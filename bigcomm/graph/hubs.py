"""The hub subgraph: a ninth of the edges, in which communities are nearly as plain."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from bigcomm.arrays import Mask
from bigcomm.engine.run import Run
from bigcomm.engine.store import LocalStore
from bigcomm.graph.adjacency import Adjacency

LARGE = 1 << 20  # entries from which a graph is tried through its hub subgraph
LOCAL = 1 << 22  # the most entries of a hub subgraph that are copied into this process
BLOCK_ENTRIES = 1 << 17


def find_hub_subgraph(graph: Adjacency, run: Run) -> tuple[Mask, Adjacency]:
    """Its nodes and its graph, found once in a run."""
    if graph not in run.hub_subgraphs:
        with run.stage("hub subgraph"):
            mask = _hubs(graph, run)
            run.hub_subgraphs[graph] = mask, _localized(graph.subgraph(mask, run), run)
    return run.hub_subgraphs[graph]


def _hubs(graph: Adjacency, run: Run) -> Mask:
    """The nodes with most neighbours, which hold a third of the edge ends."""
    ends = np.bincount(graph.counts, graph.counts)
    least = int(np.cumsum(ends).searchsorted(graph.entries * 2 / 3))
    # Of the nodes with just that many neighbours, a random share makes up the third.
    share = (graph.entries / 3 - ends[least + 1 :].sum()) / ends[least]
    return graph.counts + (run.rng("hubs").random(graph.n, np.float32) < share) > least


def _localized(graph: Adjacency, run: Run) -> Adjacency:
    """A small graph in a few blocks of this process, where a pass has no cost to speak of."""
    if graph.entries > LOCAL:
        return graph
    _, indptr, indices, weights = graph.gather(run)
    cuts = np.linspace(0, graph.n, graph.entries // BLOCK_ENTRIES + 2).astype(int).tolist()
    bounds, kept = [], []
    for first, stop in pairwise(cuts):
        entries = slice(indptr[first], indptr[stop])
        offsets = indptr[first : stop + 1] - indptr[first]
        bounds.append(slice(first, stop))
        kept.append(run.spill.keep([offsets, indices[entries], weights[entries]]))
    store = LocalStore(bounds, kept)
    return replace(graph, store=store, reverse=graph.reverse and _localized(graph.reverse, run))
