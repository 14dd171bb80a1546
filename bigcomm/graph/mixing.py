"""The sizes of communities, and the edge weight within and between them."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask, sum_by
from bigcomm.engine.buffers import allocate, trimmed
from bigcomm.engine.run import Run
from bigcomm.engine.spill import Kept
from bigcomm.engine.store import Block, LocalStore
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels import contraction as kernels

BLOCK_ENTRIES = 1 << 16  # the least that is worth a task
BLOCKS = 64
BAND_ENTRIES = 1 << 24  # regrouped at a time, which bounds the memory


def community_sizes(labels: Ints, K: int) -> Ints:
    """The number of nodes with each label from 0 to K - 1."""
    return np.bincount(labels + 1, minlength=K + 1)[1:]


def weight_inside(graph: Adjacency, labels: Ints | Mask, run: Run) -> Floats:
    """Each node's weight towards the nodes with its own label."""
    inside = np.empty(graph.n)
    graph.map(run, _weigh_inside, np.require(labels, np.int32, ["C", "W"]), rows=(inside,))
    return inside


def _weigh_inside(block: Block, labels: Ints, inside: Floats) -> None:
    kernels.weigh_inside(*block, labels, inside)


def inner_graph(graph: Adjacency, labels: Ints, run: Run) -> Adjacency:
    """The graph without the edges between communities."""
    store = graph.store.derive(run, _take_inside, (labels,), graph.store.bounds)
    return Adjacency.measure(store, graph.weighted, run)


def _take_inside(block: Block, labels: Ints) -> Block:
    own = labels[block.start : block.start + len(block.indptr) - 1]
    kept = np.flatnonzero(labels.take(block.indices) == own.repeat(np.diff(block.indptr)))
    weights = block.weights[kept] if len(block.weights) else block.weights
    return Block(block.start, kept.searchsorted(block.indptr), block.indices[kept], weights)


def modularity(graph: Adjacency, labels: Ints, inside: Floats) -> float:
    """Newman's, or Leicht and Newman's if directed, given `weight_inside`. -1 adds nothing."""
    groups, total = labels + np.intp(1), graph.volume
    sent = received = np.bincount(groups, graph.degrees)[1:] / total
    if graph.reverse:
        received = np.bincount(groups, graph.reverse.degrees)[1:] / total
    return float(inside @ (labels >= 0) / total - sent @ received)


def mixing_counts(graph: Adjacency, labels: Ints, K: int, run: Run) -> Floats:
    """Z'AZ for the indicator matrix Z of `labels`, which is zero where the label is -1.

    So an undirected edge inside a community counts twice. It is dense: for a small K only.
    """
    shifted = (labels + 1).astype(np.int32)
    between = contract(graph, shifted, run)
    counts = np.diag(sum_by(shifted, weight_inside(graph, shifted, run), K + 1))
    _, _, columns, weights = between.gather(run)
    counts[np.arange(between.n).repeat(between.counts), columns] = weights
    return counts[1:, 1:]


def contract(graph: Adjacency, labels: Ints, run: Run) -> Adjacency:
    """The weight between communities, without loops and with unsorted rows, in this process.

    Band by band of communities, their rows are fetched from wherever they are, and added up.
    """
    loads = sum_by(labels, graph.counts)
    # The blocks set the order of later moves, so only the bands may depend on the memory.
    blocks = min(graph.entries // BLOCK_ENTRIES + 1, BLOCKS * (graph.entries // BAND_ENTRIES + 1))
    bounds = _even_cuts(loads + 4, blocks if blocks < 8 else blocks // 8 * 8)
    entry_bytes = 12 + 2 * (12 if graph.weighted else 4)  # the sums, and two copies of the rows
    most = min(BAND_ENTRIES, max(run.room - run.taken, 0) // (2 * entry_bytes) + 1)
    step = max(len(bounds) * most // (graph.entries + 1), 1)
    run.reserve(entry_bytes * graph.entries * min(step, len(bounds)) // len(bounds), "aggregation")
    kept: list[Kept] = []
    for first in range(0, len(bounds), step):
        kept += _contract_band(graph, labels, bounds[first : first + step], len(loads), run)
    return Adjacency.measure(LocalStore(bounds, kept), True, run)


def _contract_band(
    graph: Adjacency, labels: Ints, blocks: list[slice], K: int, run: Run
) -> list[Kept]:
    band = slice(blocks[0].start, blocks[-1].stop)
    count = band.stop - band.start
    groups = labels if count == K else labels[_within(labels, band)] - band.start
    rows = _fetch_rows(graph, labels, band, run)
    starts, lengths = np.zeros((2, count + 1), np.int64)
    members = np.empty(len(groups), np.int32)
    kernels.list_members(groups, rows.indptr, starts, lengths, members)
    np.minimum(lengths, K, out=lengths)
    cuts = [slice(block.start - band.start, block.stop - band.start) for block in blocks]
    return run.threads.map(partial(_add_rows, rows, members, starts, lengths, run), cuts)


def _even_cuts(loads: Floats, count: int) -> list[slice]:
    ends = np.cumsum(loads)
    cuts = {0, *ends.searchsorted(ends[-1] * np.arange(1, count) / count).tolist(), len(loads)}
    return [slice(*span) for span in pairwise(sorted(cuts))]


def _within(labels: Ints, band: slice) -> Mask:
    return (labels >= band.start) & (labels < band.stop)


def _fetch_rows(graph: Adjacency, labels: Ints, band: slice, run: Run) -> Block:
    """The rows of this band's communities, with the entries that lead to other communities."""
    parts = graph.map(run, _take_crossing, labels, band)
    firsts, starts = (np.cumsum([0, *(len(part[at]) for part in parts)]) for at in (0, 1))
    indptr, indices = np.zeros(firsts[-1] + 1, np.int64), allocate(starts[-1], np.int32)
    weights = allocate(starts[-1] * graph.weighted, float)

    def place(at: int) -> None:
        ends, indices[starts[at] : starts[at + 1]], weights[starts[at] : starts[at + 1]] = parts[at]
        indptr[firsts[at] + 1 : firsts[at + 1] + 1], parts[at] = ends + starts[at], None

    run.threads.map(place, range(len(parts)))
    return Block(0, indptr, indices, weights)


def _take_crossing(block: Block, labels: Ints, band: slice) -> Any:
    rows = np.flatnonzero(_within(labels[block.start : block.start + len(block.indptr) - 1], band))
    most = (block.indptr[1:] - block.indptr[:-1])[rows].sum()
    ends, indices = np.empty(len(rows), np.int64), allocate(most, np.int32)
    weights = allocate(most if len(block.weights) else 0, float)
    size = kernels.take_crossing(*block, rows, labels, ends, indices, weights)
    return ends, indices[:size], weights[:size]


def _add_rows(rows: Block, members: Ints, starts: Ints, most: Ints, run: Run, cut: slice) -> Kept:
    indptr, room = np.zeros(cut.stop - cut.start + 1, np.int64), most[cut].sum()
    indices, weights = allocate(room, np.int32), allocate(room, float)
    kernels.add_rows(*rows[1:], members, starts[cut.start :], most[cut], indptr, indices, weights)
    return run.spill.keep([indptr, trimmed(indices, indptr[-1]), trimmed(weights, indptr[-1])])
