"""Whiskers: small, nearly closed groups such as hung cliques, which capture eigenvectors."""

from functools import partial

import numpy as np

from bigcomm.arrays import Floats, Mask
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.linalg.tall import randomize, tall_block

SMALL = 1 / 4  # of the mean community: a whisker has fewer nodes
STEPS = 8
PROBES = 15  # with one more column, a row is one cache line
MAX_GROWTH = 3.0  # of a trapped walk's reach over the second half of the steps


def find_whiskers(graph: Adjacency, limits: Floats | float, run: Run) -> Mask:
    """The nodes whose random walk stays among fewer nodes than their `limits`.

    A walk p that has spread over a closed set reaches sum(p / d) / sum(p² / d) nodes. Walking a
    column of 1 / d gives the first sum for all nodes at once, and random columns give the second.
    """
    with run.stage("whiskers"):
        walk = regularized_laplacian(graph, 0.0)
        x, out = tall_block(graph.n, PROBES + 1), tall_block(graph.n, PROBES + 1)
        mass = np.where(graph.counts > 0, walk.mass, np.float32(1))
        randomize(x, mass * np.float32(PROBES), run.rng("whiskers"), run)
        x[:, 0] = 1 / mass
        early, late = np.full((2, graph.n), np.inf, np.float32)
        for step in range(1, STEPS + 1):
            walk.apply(x, out, run)
            x, out = out, x
            # In a star or a biclique the walk changes sides at each step: take the smaller.
            for least, last in ((early, STEPS // 2), (late, STEPS)):
                if last - step in (0, 1):
                    run.threads.rows(partial(_lower_to_reach, least, x), graph.n)
        return (late < limits) & (late <= MAX_GROWTH * early)


def _lower_to_reach(least: Floats, walked: Floats, rows: slice) -> None:
    squares = np.einsum("ij,ij->i", walked[rows, 1:], walked[rows, 1:])
    np.minimum(least[rows], walked[rows, 0] / np.maximum(squares, 1e-30), out=least[rows])
