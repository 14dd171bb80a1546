"""How large an eigenvalue noise alone can make.

Take a graph without communities whose row i has the variance v_i. For every x > 0 the matrices
(x^2 - 1) I + diag(v) -+ x A have no negative eigenvalue but the one that the degrees explain. With
the degrees for v this is the Bethe-Hessian (Saade, Krzakala and Zdeborova, "Spectral Clustering of
Graphs with the Bethe Hessian"). So the noise in the Laplacian that diag(v) + (x^2 - 1) I
normalises ends at 1 / x, however sparse or uneven the graph is.
"""

import math
from dataclasses import dataclass
from statistics import geometric_mean

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.pattern import pattern
from bigcomm.kernels.csr import row_moments
from bigcomm.linalg.operators import Gram, Operator, Pencil

# The last noise eigenvalue strays from the edge by n^(-2/3) times half a Tracy-Widom variable,
# which passes twice this figure once in 200 times.
STRAY = 1.2
LEAFY = 6  # the mean degree up to which most neighbours of a hub are leaves, or nearly


@dataclass(frozen=True, eq=False)
class Laplacian(Operator):
    """An operator plus `shift` times the identity."""

    shift: float = 0.0

    def apply(
        self, x: Floats, out: Floats, run: Run, a: float = 1.0, b: float = 0.0, c: float = 0.0
    ) -> Floats:
        return super().apply(x, out, run, a, b + a * self.shift, c)


@dataclass(frozen=True)
class Noise:
    """A Laplacian and its noise edge; that of its singular values, for a directed graph."""

    sides: list[Laplacian]  # of the graph and, if it is directed, of its transpose
    bulk: float  # where its noise eigenvalues end in a large graph
    edge: float  # an eigenvalue of greater magnitude stands out

    @property
    def pencil(self) -> Pencil:
        """What a solver takes. If there are two sides, its eigenvalues are squared."""
        return self.sides[0] if len(self.sides) == 1 else Gram(self.sides[0], self.sides[1])

    def unsquared(self, values: Floats) -> Floats:
        """The pencil's eigenvalues on the scale of the edge."""
        return values if len(self.sides) == 1 else np.sqrt(np.maximum(values, 0))

    def count(self, values: Floats) -> int:
        return int((np.abs(values) > self.edge).sum())


@dataclass(frozen=True)
class Weights:
    """The second moments of a graph's weights, in units of their mean."""

    unit: float
    squares: Floats  # each row's sum of squares
    least: float  # the smallest square

    @classmethod
    def measure(cls, graph: Adjacency, run: Run) -> "Weights":
        if not graph.weighted:
            return cls(1.0, graph.degrees, 1.0)
        unit, squares = graph.entries / graph.volume, np.zeros(graph.n)
        return cls(unit, squares, min(graph.map(run, _square_rows, unit, rows=(squares,))))


def _square_rows(block: Block, unit: float, squares: Floats) -> float:
    return row_moments(block.indptr, block.weights, unit, True, squares)


def views(graph: Adjacency, run: Run) -> list[tuple[Adjacency, Weights]]:
    """The graph and, where its weights differ, its pattern.

    Weights may carry the communities, or drown those that the bare edges show.
    """
    weights = Weights.measure(graph, run)
    if weights.least > 0.99:
        return [(graph, weights)]
    bare = pattern(graph)
    return [(graph, weights), (bare, Weights.measure(bare, run))]


def published_noise(graph: Adjacency, weights: Weights) -> Noise:
    """The Bethe-Hessian of an undirected graph at r^2 = sum(d^2) / sum(d) - 1."""
    squares, own = weights.squares, weights.least
    x = math.sqrt(max(squares @ squares / squares.sum() - own, own))
    # The slack keeps out an eigenvalue that lies on the edge, as a cycle's does.
    return Noise([_laplacian(graph, weights, squares + (x * x - own), 0.0)], 1 / x, (1 + 1e-4) / x)


def calibrated_noise(graph: Adjacency, weights: Weights, run: Run) -> Noise:
    """The Bethe-Hessian, made right for dense, heavy-tailed, small and directed graphs."""
    sides = [(graph, weights)]
    if graph.reverse:
        sides.append((graph.reverse, Weights.measure(graph.reverse, run)))
    rows = [int(np.count_nonzero(side.counts)) for side, _ in sides]
    mean = graph.entries / (rows[0] * rows[-1])
    varying = max(1 - mean * graph.entries / weights.squares.sum(), 1e-9)
    variances = [
        _variances(*side, other.degrees, varying, run)
        for side, (other, _) in zip(sides, reversed(sides), strict=True)
    ]
    typical = geometric_mean(map(_typical, variances, rows))
    own = weights.least * varying
    x = math.sqrt(max(typical - own, own))
    # Without loops all the noise lies lower, by the mean entry. Eigenvalues can be moved back,
    # but singular values need that much more room.
    loops, room = (0.0, x * mean) if graph.reverse else (mean, 0.0)
    operators = [
        _laplacian(*side, diagonal + (x * x - own + room), loops)
        for side, diagonal in zip(sides, variances, strict=True)
    ]
    return Noise(operators, 1 / x, (1 + STRAY * min(rows) ** (-2 / 3)) / x)


def _variances(
    graph: Adjacency, weights: Weights, columns: Floats, varying: float, run: Run
) -> Floats:
    """Each row's sum over its edges of w (w - d d' / sum(d)); `columns` holds the degrees d'.

    `varying` is the share of the squares left if all means were equal. A hub keeps most of that
    share, and all of it among leaves, or it would stand out as a community of its own.
    """
    even = weights.squares * varying
    dense = 1 - LEAFY * int(np.count_nonzero(graph.counts)) / graph.entries
    if dense <= 0:
        return even
    plain = Operator(graph, np.ones(graph.n, np.float32), weights.unit)
    shares = plain.multiply(columns * (weights.unit / graph.entries), run)
    own = np.maximum(weights.squares - graph.degrees * weights.unit * shares, 0.75 * even)
    return dense * own + (1 - dense) * even


def _typical(variances: Floats, rows: int) -> float:
    """The variance from which x is set.

    The published choice follows the hubs. Halfway from there to the mean it shows weaker
    communities, and the cap keeps one giant hub from setting it.
    """
    return math.sqrt(np.minimum(variances, math.sqrt(variances.sum())) @ variances / rows)


def _laplacian(graph: Adjacency, weights: Weights, diagonal: Floats, loops: float) -> Laplacian:
    mean = float(diagonal.mean())
    mass = np.maximum(diagonal / mean, 1e-24, dtype=np.float32)
    return Laplacian(graph, mass, weights.unit / mean, shift=loops / mean)
