"""The hub correction, which removes weak eigenvalues that strong communities leave on their hubs.

A strong community can ask for several edges between two hubs, which have at most one. The
shortfall makes an eigenvalue past the noise edge, which is no further community.
"""

from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.operators import Operator, multiply
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.significance.counting import count_past_edge
from bigcomm.significance.noise_edge import Noise, calibrated_noise, views

STRONG = 1.8  # times the edge: what a weaker eigenvalue leaves on its hubs stays within the noise


def corrected_noises(graph: Adjacency, limit: int, run: Run) -> tuple[list[Noise], Floats]:
    """The noise of each of the graph's `views`, and up to `limit` strong vectors to start from.

    Only the number of edges between two hubs is bounded, and not their weight. So the bare edges
    say which hubs are overfull, in every view.
    """
    noises = [calibrated_noise(*view, run) for view in views(graph, run)]
    bare = noises[-1]
    found = count_past_edge(replace(bare, edge=STRONG * bare.edge), limit, run)
    if found.number:
        # In proportion is too little: the densest hubs' shortfall would move to lesser ones.
        factors = _overfill(bare, found.pairs, run) ** (2 * len(bare.sides))
        noises = [_weighed_down(noise, factors) for noise in noises]
    return noises, found.pairs.vectors


def _weighed_down(noise: Noise, factors: Floats) -> Noise:
    *others, side = noise.sides
    return replace(noise, sides=[*others, replace(side, mass=side.mass * factors)])


def _overfill(noise: Noise, strong: Eigenpairs, run: Run) -> Floats:
    """How many edges the pairs ask for where each node can have one; at least 1."""
    side, sizes = noise.sides[-1], np.abs(strong.values).astype(np.float32)
    own = other = _own_rates(side, strong.vectors, sizes, run)
    if len(noise.sides) == 2 and own.max() > 1:
        left = multiply(noise.sides[0], strong.vectors, run, column_mass=side.mass)
        other = _own_rates(noise.sides[0], left, 1 / sizes, run)
    # It takes two hubs: a popular item among light users is not overfull.
    overfull = np.ones(len(own), np.float32)
    side.graph.map(run, _lesser_rates, other, rows=(own, overfull))
    return overfull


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
