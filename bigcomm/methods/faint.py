"""Where moves and mergers find nothing clear: faint communities, disassortative groups, or none."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.propagation import propagate
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import unit_rows
from bigcomm.engine.run import Run
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.methods.found import Found
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.splitting import grow_seeds
from bigcomm.significance.estimate_k import choose_k

NEAR = 0.9
SPECTRAL_K = 100  # the most eigenvectors that a spectral start takes


def faint(base: Level, labels: Ints | None, rng: np.random.Generator, run: Run) -> Found:
    """Spectral communities or `labels`, if they pass the test; else disassortative groups; else one.

    Faint communities barely steer modularity's search, which then mostly fits the noise. So the
    spectral ones are preferred wherever they come near it.
    """
    modular = None if labels is None else Found.given(base, labels, None, run)
    modular = modular if modular and modular.test(run) else None
    if (K := choose_k(base.graph, run).K) > 1:
        found = Found.refined(base, spectral_start(base, K, True, rng, run), K, "one", run)
        least = NEAR * modular.blocks.modularity if modular else 0
        if found.blocks.modularity > least and found.test(run):
            return found
        if not modular and (found := disassortative(base, K, None, rng, run)).stands_out:
            return found
    return modular or Found.given(base, np.zeros(base.n, np.int32), None, run)


def disassortative(
    base: Level, K: int, start: Ints | None, rng: np.random.Generator, run: Run
) -> Found:
    """Groups under the block model with a rate for each pair; they stand out only as such."""
    K = min(K, base.n, SPECTRAL_K**2)
    start = spectral_start(base, K, False, rng, run) if start is None else start
    beliefs = propagate(base, grow_seeds(base, start, K, rng, run), run, "pairs")
    found = Found.of(base, beliefs.labels, beliefs, K, run)
    found.stands_out = found.blocks.disassortative and found.test(run)
    return found


def spectral_start(base: Level, K: int, positive: bool, rng: np.random.Generator, run: Run) -> Ints:
    operator, count = regularized_laplacian(base.graph), min(K, SPECTRAL_K)
    pairs = leading_eigenpairs(operator, count, run, tolerance=0.05, positive=positive)
    labels = kmeans(unit_rows(pairs.vectors, run), count, run, starts=4).labels
    return grow_seeds(base, renumber(labels)[0], K, rng, run)
