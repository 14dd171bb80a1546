"""Refinement of memberships by empirical Bayes: is a node pure, or mixed?

Clipping leaves a pure node with a share of noise in every other community, and a node of few edges
with little else. Here a node is of one of K + 1 kinds. A pure one sends its edges to the
communities in the shares of its corner, and a mixed one in shares drawn from a Dirichlet
distribution. The corners, that distribution and the kinds' frequencies are fitted to a sample.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.threads import row_blocks
from bigcomm.kernels.memberships import add_gram, add_product, blend, kind_chances
from bigcomm.membership.neighbours import RIDGE, Neighbours, cached_blocks, ridge_inverse, shares
from bigcomm.membership.simplex import invert_corners
from bigcomm.membership.vertex_hunting import successive_projection

ITERATIONS = 15
PURE = 0.1  # the first guess at the share of pure nodes; a high one drags corners into the crowd


@dataclass(frozen=True)
class Kinds:
    corners: Floats  # K x K: the shares of a pure node's edges
    alpha: Floats
    priors: Floats  # of the pure kinds, then the mixed

    @cached_property
    def _logs(self) -> Floats:
        return np.ascontiguousarray(np.log(self.corners.T))

    def chances(self, counts: Floats) -> Floats:
        """The posterior probability of each kind, for each row of counts."""
        scores = np.zeros((len(counts), len(self.priors)))
        add_product(counts, self._logs, scores)
        kind_chances(counts, self.alpha, self.priors, scores)
        return scores


def corner_weights(neighbours: Neighbours, run: Run) -> tuple[Floats, Floats]:
    """Each node's degree split among the corners, and the corners."""
    if neighbours.variances.any():
        return _posterior_weights(neighbours, neighbours.corners(), run)
    points, K = shares(neighbours.sampled), len(neighbours.means)
    corners = points[successive_projection(points.astype(np.float32), K, run)]
    return neighbours.counts[:, :K] @ invert_corners(corners).astype(np.float32), corners


def _posterior_weights(neighbours: Neighbours, corners: Floats, run: Run) -> tuple[Floats, Floats]:
    K, spread = len(corners), _spread_of_an_edge(neighbours)
    weights = np.empty((len(neighbours.counts), K), np.float32)

    def edge_counts(some: slice | Ints) -> tuple[Floats, Floats]:
        """The rows scaled to the number of independent edges that is as noisy, and their sums."""
        block = neighbours.counts[some, :K].astype(float)
        totals = block @ np.ones(K)
        block *= (totals / (spread * neighbours.variances[some] + 1e-300))[:, None]
        return block, totals

    def weigh(rows: slice) -> None:
        counts, totals = edge_counts(rows)
        places = np.tile(prior_place, (len(counts), 1))
        add_product(counts, inverse, places)
        blend(places, kinds.chances(counts), totals)
        weights[rows] = places

    with run.stage("memberships"):
        sampled = edge_counts(neighbours.sample)[0]
        kinds = _fit_kinds(sampled, corners, run)
        inverse = ridge_inverse(kinds.corners, RIDGE * len(sampled) / sampled.sum()).copy()
        prior_place = kinds.alpha @ inverse
        run.threads.map(weigh, cached_blocks(weights))
    return weights, kinds.corners


def _spread_of_an_edge(neighbours: Neighbours) -> float:
    """The variance of a neighbour's soft memberships, over that of a hard label."""
    rows, sample = neighbours.sampled, neighbours.sample
    degrees = rows.sum(axis=1) + 1e-300
    second = degrees @ (neighbours.guess[sample] ** 2).sum(axis=1) / degrees.sum()
    squares = (rows**2).sum(axis=1) @ (1 / degrees)
    noise = neighbours.variances[sample] @ (1 / degrees)
    # The squared length of a node's expected shares, less what its own noise adds.
    first = (squares - noise * second) / max(degrees.sum() - noise, 1e-3 * degrees.sum())
    first = min(max(first, 0), 0.99)
    return max(second - first, 0.01) / (1 - first)


def _fit_kinds(counts: Floats, corners: Floats, run: Run) -> Kinds:
    """Expectation-maximisation, with the Dirichlet distribution fitted by its moments."""
    K, totals = len(corners), counts.sum(axis=1)
    squares = (counts**2).sum(axis=1) / (totals + 1e-300)
    moments = np.column_stack([counts, totals > 0, squares])
    start = corners + 1e-3 / K  # the worth of one edge: it keeps a rare kind's corner in place
    sums = np.vstack([np.zeros((K, K + 2)), moments.sum(axis=0)])
    priors = np.append(np.full(K, PURE / K), 1 - PURE)

    def expected(kinds: Kinds, rows: slice) -> Floats:
        out = np.zeros((K + 1, K + 2))
        add_gram(kinds.chances(counts[rows]), moments[rows], np.ones(len(counts[rows]), bool), out)
        return out

    blocks = row_blocks(len(counts), len(counts) // 8 + 1)
    for iteration in range(ITERATIONS + 1):
        corners = sums[:K, :K] + start
        corners /= corners.sum(axis=1, keepdims=True)
        kinds = Kinds(corners, _dirichlet(sums[K]), priors)
        if iteration < ITERATIONS:
            sums = np.add.reduce(run.threads.map(partial(expected, kinds), blocks))
            priors = (sums[:, K] + 1) / (sums[:, K].sum() + K + 1)
    return kinds


def _dirichlet(sums: Floats) -> Floats:
    """From the summed counts, the number of nodes and the sum of |counts|² / total."""
    counts, (nodes, squares) = sums[:-2] + 1e-3, sums[-2:]
    edges = counts.sum()
    mean = counts / edges
    length = min(mean @ mean, 1 - 1e-9)
    excess = (squares - edges * length) / (1 - length) - nodes
    correlation = min(max(excess / max(edges - nodes, 1e-9), 1e-3), 0.9)
    return mean * (1 / correlation - 1)
