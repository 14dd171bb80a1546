"""Echoes: weak eigenvalues that strong communities leave on their hubs.

A strong community can ask for several edges between two hubs, which have at most one. The
shortfall makes an eigenvalue past the noise edge, which is no further community.
"""

from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.operators import Operator, multiply
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.significance.noise_edge import Noise

STRONG = 1.8  # times the edge: the echo of a weaker eigenvalue stays within the noise


def least_genuine(values: Floats, signed: bool) -> int:
    """How many of these outliers are surely no echoes.

    An echo has less than half the size of its source and, among eigenvalues, the other sign.
    """
    sizes = np.abs(values)
    large = int((sizes > sizes.max(initial=0) / 2).sum())
    return max(large, int((values > 0).sum()), int((values < 0).sum())) if signed else large


def may_be_echo(graph: Adjacency, labels: Ints, counts: Floats) -> bool:
    """Whether one of the communities may be only the hubs of another, split off along an echo.

    Such hubs are joined less than their degrees promise, so their `mixing_counts` are indefinite.
    """
    K = len(counts)
    hubs = np.flatnonzero(graph.counts > int((graph.entries / K) ** 0.5))
    if not len(hubs):
        return False
    held = np.bincount(labels[hubs] + 1, graph.degrees[hubs], K + 1)[1:]
    return bool(
        (2 * held > counts.sum(axis=1)).any() and np.linalg.eigvalsh(counts + counts.T)[0] < 0
    )


def correct_hubs(noise: Noise, strong: Eigenpairs, run: Run) -> Noise:
    """The Laplacian with the hubs weighed down that the `strong` pairs overfill, if any."""
    side, sizes = noise.sides[-1], np.abs(strong.values).astype(np.float32)
    own = other = _own_rates(side, strong.vectors, sizes, run)
    if len(noise.sides) == 2 and own.max() > 1:
        left = multiply(noise.sides[0], strong.vectors, run, column_mass=side.mass)
        other = _own_rates(noise.sides[0], left, 1 / sizes, run)
    # It takes two hubs: a popular item among light users is not overfull.
    overfull = np.ones(len(own), np.float32)
    side.graph.map(run, _lesser_rates, other, rows=(own, overfull))
    if overfull.max() == 1:
        return noise
    # In proportion is too little for the densest cores, whose echo then moves to lesser hubs.
    mass = side.mass * overfull ** (2 * len(noise.sides))
    return replace(noise, sides=[*noise.sides[:-1], replace(side, mass=mass)])


def _own_rates(side: Operator, vectors: Floats, sizes: Floats, run: Run) -> Floats:
    """How many edges the pairs expect between each node and its like."""
    rates = run.threads.rows(lambda rows: np.square(vectors[rows]) @ sizes, len(vectors))
    per_weight = side.graph.counts / np.maximum(side.unit * side.graph.degrees, 1e-30)
    return np.concatenate(rates) * side.mass * per_weight.astype(np.float32)


def _lesser_rates(block: Block, other: Floats, own: Floats, overfull: Floats) -> None:
    """For each of the few rows with a rate above 1, that rate or its neighbours' highest."""
    for row in np.flatnonzero(own > 1):
        neighbours = block.indices[block.indptr[row] : block.indptr[row + 1]]
        overfull[row] = min(own[row], other[neighbours].max(initial=1))
