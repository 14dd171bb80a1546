"""A bounded sample of the edges, from which rates are estimated and partitions are compared."""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency

SAMPLE_ENTRIES = 1 << 17


@dataclass(frozen=True)
class EdgeSample:
    sources: Ints
    targets: Ints
    weights: Floats  # over `mean_weight`
    mean_weight: float
    partial: bool  # not all the entries

    @property
    def ends(self) -> tuple[Ints, Ints]:
        return self.sources, self.targets

    def take(self, edges: Ints | slice) -> "EdgeSample":
        parts = (self.sources[edges], self.targets[edges], self.weights[edges])
        return EdgeSample(*parts, self.mean_weight, self.partial)

    def cells(self, labels: Ints, K: int) -> tuple[Ints, Ints, Floats]:
        """The row, column and share of the weight of each filled cell of the block matrix."""
        keys = labels.take(self.sources).astype(np.int64) * K + labels.take(self.targets)
        if len(keys) < K * K:
            filled, places = np.unique(keys, return_inverse=True)
            totals = np.bincount(places, self.weights)
        else:
            totals = np.bincount(keys, self.weights)
            filled = np.flatnonzero(totals)
            totals = totals[filled]
        return filled // K, filled % K, totals / totals.sum()


def sample_edges(graph: Adjacency, run: Run) -> EdgeSample:
    """Entries drawn evenly from the whole matrix; all of them if it is small."""
    stride = max(graph.entries / SAMPLE_ENTRIES, 1.0)
    parts = graph.map(run, _draw, stride, run.seed)
    sources, targets, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    mean = float(weights.mean())
    return EdgeSample(sources, targets, weights / mean, mean, stride > 1)


def _draw(block: Block, stride: float, seed: int) -> tuple[Ints, Ints, Floats]:
    entries = np.arange(int(len(block.indices) / stride))
    if stride > 1:
        # Rows are sorted, so a fixed stride could meet only the first neighbour of each.
        jitter = np.random.default_rng([seed, block.start]).random(len(entries))
        entries = ((entries + jitter) * stride).astype(np.int64)
    rows = np.searchsorted(block.indptr, entries, side="right") + (block.start - 1)
    weights = block.weights[entries] if len(block.weights) else np.ones(len(entries))
    return rows.astype(np.int32), block.indices[entries], weights
