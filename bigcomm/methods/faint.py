"""Where moves and mergers find nothing clear: faint communities, disassortative groups, or none."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.blockmodel.propagation import propagate
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import unit_rows
from bigcomm.engine.run import Run
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.methods.found import Found
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.splitting import grow_seeds
from bigcomm.significance.partition_test import count_groups, pair_evidence, stands_out

NEAR = 0.9  # of the modularity that the moves reached
SHARP = 0.3  # a rate between communities, over chance, that no fit to noise reaches
SPECTRAL_K = 100  # the most eigenvectors that a spectral start takes
OVERWHELMING = 1.5  # times the evidence of communities, which disassortative groups need


def faint(base: Level, modular: Found | None, rng: np.random.Generator, run: Run) -> Found:
    """Spectral or `modular` communities, if they pass the test; else disassortative groups or none.

    Faint communities barely steer modularity's search, which then mostly fits the noise. So the
    spectral ones are preferred wherever they come near it, or describe the graph better.
    """
    modular = modular if modular and modular.test(run) else None
    K, assortative = count_groups(base.graph, SPECTRAL_K, run)
    if assortative:
        found = Found.refined(base, spectral_start(base, K, True, rng, run), K, "one", run)
        if (
            found.blocks.modularity > 0
            and not (modular and _is_better(modular.blocks, found.blocks))
            and found.test(run)
        ):
            return found
    if K > 1 and not modular and (found := disassortative(base, K, None, rng, run)).stands_out:
        return found
    return modular or Found.connected(base, np.zeros(base.n, np.int32), run)


def _is_better(modular: Blocks, spectral: Blocks) -> bool:
    if spectral.modularity > NEAR * modular.modularity:
        return modular.saving > max(spectral.saving, 0)
    return modular.mixing < SHARP or modular.saving > spectral.saving


def lacks_communities(base: Level, modular: Ints, K: int, run: Run) -> bool:
    """Whether modularity's labels fail the test, and only negative eigenvalues stand out."""
    if stands_out(base, modular, Blocks.under(base, modular, run), run):
        return False
    count, assortative = count_groups(base.graph, K, run)
    return count > 1 and not assortative


def disassortative(
    base: Level, K: int, start: Ints | None, rng: np.random.Generator, run: Run
) -> Found:
    """Groups under the block model with a rate for each pair; they stand out only as such."""
    start = spectral_start(base, K, False, rng, run) if start is None else start
    beliefs = propagate(base, grow_seeds(base, start, K, rng, run), run, "pairs")
    found = Found.of(base, beliefs.labels, beliefs, K, run)
    found.stands_out = found.disassortative = found.blocks.disassortative and found.test(run)
    return found


def overwhelms(groups: Found, communities: Found, run: Run) -> bool:
    """Whether disassortative groups explain the graph far better than these communities."""
    evidence = pair_evidence(groups.base, groups.labels, run) if groups.disassortative else 0
    return evidence > OVERWHELMING * max(communities.evidence(), 0)


def spectral_start(base: Level, K: int, positive: bool, rng: np.random.Generator, run: Run) -> Ints:
    operator, count = regularized_laplacian(base.graph), min(K, SPECTRAL_K)
    pairs = leading_eigenpairs(operator, count, run, tolerance=0.05, positive=positive)
    labels = kmeans(unit_rows(pairs.vectors, run), count, run, starts=4).labels
    return grow_seeds(base, renumber(labels)[0], K, rng, run)
