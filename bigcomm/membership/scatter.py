"""How far chance scatters the rows of an embedding, and which corners that scatter explains.

Pure nodes lie in a cloud round their corner, so the outermost rows overshoot it. The rows alone
cannot tell a cloud from a spread of true mixtures; the noise in the graph can.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.significance.noise_edge import Weights

ROUNDING = 2e-5  # of the matrix's sum of squares: what float32 eigenvalues may leave over
QUARTILE = 0.6745  # of the standard normal distribution


def row_variances(graph: Adjacency, values: Floats, run: Run) -> Floats:
    """Each row's sum of squares that a fit with these eigenvalues leaves over, all in one share.

    It is in units of the squared mean degree, and all zero for a matrix of rank K.
    """
    weights = Weights.measure(graph, run)
    share = 1 - ((values * weights.unit) ** 2).sum() / weights.squares.sum()
    return weights.squares * (share * (share > ROUNDING) * (graph.n / graph.entries) ** 2)


@dataclass(frozen=True)
class Scatter:
    """Sampled rows of a product A X. Row i has the covariance variances[i] * spread."""

    rows: Floats
    variances: Floats
    spread: Floats  # the mean of x'x over the far ends of the edges

    def misfit(self, corners: Floats) -> float:
        """The median depth of the negative coordinates, over that which noise alone would give.

        It is 1 where the corners are the centres of the clouds, and more where they lie inside.
        """
        inverse = np.linalg.pinv(corners)
        spreads = ((self.spread @ inverse) * inverse).sum(axis=0)
        places = self.rows @ inverse
        depths = (places**2 / (np.outer(self.variances, spreads) + 1e-200))[places < 0]
        middle = len(depths) // 2
        return np.sqrt(np.partition(depths, middle)[middle]) / QUARTILE if len(depths) else 0.0

    def first_fit(self, candidates: Iterable[Floats]) -> Floats:
        """The first corners, from the innermost, whose misfit is only noise; else the closest."""
        tried = []
        for corners in candidates:
            tried.append((np.inf if is_singular(corners) else self.misfit(corners), corners))
            if tried[-1][0] <= 1:
                break
        return min(tried, key=lambda entry: entry[0])[1]


def is_singular(corners: Floats) -> bool:
    """Whether the rows' directions are dependent, as far as float32 can tell."""
    lengths = np.linalg.norm(corners, axis=1, keepdims=True)
    return bool(np.linalg.svd(corners / (lengths + 1e-300), compute_uv=False)[-1] < 1e-5)
