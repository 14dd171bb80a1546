"""Proofs that K eigenvalues pass the noise edge, from a few passes over the edges and no solver.

Vectors on disjoint groups of nodes are orthogonal, and their Ritz values bound as many eigenvalues
from below.
"""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.mixing import mixing_counts
from bigcomm.kernels.stars import find_hubs, weigh_inside
from bigcomm.significance.noise_edge import Noise

SPARE_STARS = 1.25  # times K are tried, as neighbouring ones may share an eigenvalue


def weakest_community(noise: Noise, labels: Ints, K: int, run: Run) -> float:
    """A lower bound on the K-th magnitude over the edge.

    Each community gives a vector that rises with the degree, as eigenvectors do.
    """
    heights = np.sum([side.graph.degrees * side.unit / side.mass for side in noise.sides], axis=0)
    projected = _projected(noise, labels, K, heights, run)
    return float(np.linalg.svd(projected, compute_uv=False)[-1] / noise.edge)


def stars_stand_out(noise: Noise, K: int, run: Run) -> bool:
    """Whether the tightest stars of an undirected graph prove it.

    A real network has hundreds that do, where some of the K communities are too loose or small.
    """
    side = noise.sides[0]
    graph, n = side.graph, side.graph.n
    hubs, inside = np.empty(n, np.int32), np.empty(n)
    graph.map(run, _find_hubs, graph.counts, rows=(hubs,))
    graph.map(run, _weigh_inside, hubs, rows=(inside,))
    inside *= side.unit
    squares = inside / side.mass
    # The geometric mean of these bounds a star's own Rayleigh quotient from below.
    logs = np.bincount(hubs, inside * np.log(squares + 1e-300))
    totals = np.bincount(hubs, inside)
    stars = np.flatnonzero(totals)
    quotients = np.exp(logs[stars] / totals[stars])
    if np.count_nonzero(quotients > noise.edge / 2) < K:
        return False
    count = min(int(SPARE_STARS * K), len(stars))
    numbers = np.full(n, -1, np.int32)
    numbers[stars[np.argpartition(-quotients, count - 1)[:count]]] = np.arange(count)
    projected = _projected(noise, numbers[hubs], count, np.sqrt(squares), run)
    return bool(np.linalg.eigvalsh(projected)[-K] > noise.edge)


def _find_hubs(block: Block, counts: Ints, hubs: Ints) -> None:
    find_hubs(*block[:3], counts, hubs)


def _weigh_inside(block: Block, groups: Ints, inside: Floats) -> None:
    weigh_inside(*block, groups, inside)


def _projected(noise: Noise, groups: Ints, count: int, heights: Floats, run: Run) -> Floats:
    """The Laplacian among the vectors that have these heights on one group, and zeros elsewhere."""
    heights = heights.astype(np.float32)
    squares = np.square(heights, dtype=float)
    scales = [
        np.sqrt(side.unit / (np.bincount(groups + 1, squares * side.mass, count + 1)[1:] + 1e-24))
        for side in noise.sides
    ]
    counts = mixing_counts(noise.sides[0].graph, groups, count, run, heights)
    return scales[0][:, None] * counts * scales[-1] + noise.sides[0].shift * np.eye(count)
