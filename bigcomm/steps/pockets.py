"""Pockets: small, nearly closed groups such as hung cliques, which capture eigenvectors."""

import numpy as np

from bigcomm.arrays import Floats, Mask
from bigcomm.eigen.operators import regularized_laplacian, tall_block
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency

STEPS = 8
PROBES = 15  # with one more column, a row is one cache line
MAX_GROWTH = 3.0  # of a trapped walk's reach over the second half of the steps


def find_pockets(graph: Adjacency, limits: Floats | float, run: Run) -> Mask:
    """The nodes whose random walk stays among fewer nodes than their `limits`.

    A walk p that has spread over a closed set reaches sum(p / d) / sum(p² / d) nodes. Walking a
    column of 1 / d gives the first sum for all nodes at once, and random columns give the second.
    """
    with run.stage("pockets"):
        walk = regularized_laplacian(graph, 0.0)
        x, out = tall_block(graph.n, PROBES + 1), tall_block(graph.n, PROBES + 1)
        run.rng("pockets").random(dtype=np.float32, out=x)
        scale = np.where(graph.counts > 0, walk.mass, np.float32(1)) ** -0.5
        x -= 0.5
        x *= (scale * np.float32(np.sqrt(12 / PROBES)))[:, None]
        x[:, 0] = scale**2
        early, late = np.full((2, graph.n), np.inf, np.float32)
        for step in range(1, STEPS + 1):
            walk.apply(x, out, run)
            x, out = out, x
            # In a star or a biclique the walk changes sides at each step: take the smaller.
            if STEPS // 2 - step in (0, 1):
                np.minimum(early, _reach(x), out=early)
            elif STEPS - step in (0, 1):
                np.minimum(late, _reach(x), out=late)
        return (late < limits) & (late <= MAX_GROWTH * early)


def _reach(walked: Floats) -> Floats:
    probes = walked[:, 1:]
    return walked[:, 0] / np.maximum(np.einsum("ij,ij->i", probes, probes), 1e-30)
