"""A seeded sample of the rows of a tall array, on which small models are fitted."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.embedding.rows import squared_lengths
from bigcomm.engine.run import Run

ROWS = 20_000
EACH = 50  # rows for each community, at least


def sample_size(K: int) -> int:
    return max(ROWS, EACH * K)


def sample_rows(n: int, K: int, run: Run) -> Ints:
    """Of the positions 0..n-1, a uniform sample or all; in order."""
    size = max(ROWS // 2, EACH * K)
    return np.arange(n) if n <= size else np.sort(run.rng("sample").choice(n, size, replace=False))


def weighted_sample(points: Floats, K: int, run: Run) -> tuple[Ints, Floats]:
    """About `sample_size` rows, and how many each one stands for.

    Half are drawn by squared length, as a few long rows can decide a clustering (Bachem, Lucic and
    Krause, "Scalable k-means clustering via lightweight coresets").
    """
    n, size = len(points), sample_size(K)
    if n <= size:
        return np.arange(n), np.ones(n, np.float32)
    ends = squared_lengths(points, run)
    ends += ends.mean() or 1
    np.cumsum(ends, out=ends)
    step = ends[-1] / size
    marks = (np.arange(size) + run.rng("sample").random(size)) * step
    rows, draws = np.unique(ends[:-1].searchsorted(marks), return_counts=True)
    widths = ends[rows] - np.where(rows > 0, ends[rows - 1], 0)
    return rows, (draws * step / widths).astype(np.float32)
