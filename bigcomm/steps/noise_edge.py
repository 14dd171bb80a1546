"""How large an eigenvalue noise alone can make.

Take a graph without communities whose row i has the variance v_i. For every x > 0 the matrices
(x^2 - 1) I + diag(v) -+ x A have no negative eigenvalue but the one that the degrees explain. With
the degrees for v this is the Bethe-Hessian (Saade, Krzakala and Zdeborova, "Spectral Clustering of
Graphs with the Bethe Hessian"). So the noise in the Laplacian that diag(v) + (x^2 - 1) I
normalises ends at 1 / x, however sparse or uneven the graph is.
"""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.eigen.operators import Operator
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import sided_components
from bigcomm.graph.pattern import pattern

# The last noise eigenvalue strays from the edge by n^(-2/3) times half a Tracy-Widom variable,
# which passes twice this figure once in 200 times.
STRAY = 1.2


@dataclass(frozen=True)
class Noise:
    operator: Operator
    bulk: float  # where its noise eigenvalues end in a large graph
    edge: float  # an eigenvalue of greater magnitude stands out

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
        unit, squares = graph.entries / float(graph.degrees.sum()), np.zeros(graph.n)
        return cls(unit, squares, min(graph.map(run, _square_rows, unit, rows=(squares,))))


def _square_rows(block: Block, unit: float, squares: Floats) -> float:
    entries = np.square(block.weights * unit)
    filled = np.diff(block.indptr) > 0
    squares[filled] = np.add.reduceat(entries, block.indptr[:-1][filled])
    return float(entries.min(initial=np.inf))


def is_bipartite(graph: Adjacency, run: Run) -> bool:
    """Whether each eigenvalue of this connected graph has a mirror, which says nothing new."""
    senders, receivers = sided_components(graph, run)
    return bool(senders[0] != receivers[0])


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
    """The Bethe-Hessian at r^2 = sum(d^2) / sum(d) - 1."""
    squares = weights.squares
    x = np.sqrt(max(squares @ squares / squares.sum() - weights.least, weights.least))
    # The slack keeps out an eigenvalue that lies on the edge, as a cycle's does.
    return _noise(graph, weights, squares + (x * x - weights.least), x, 1e-5)


def calibrated_noise(graph: Adjacency, weights: Weights) -> Noise:
    """The Bethe-Hessian, made right for dense, heavy-tailed and small graphs."""
    n, squares, sums = graph.n, weights.squares, graph.degrees * weights.unit
    # A row's variance is its sum of squares less the squared means, d_i d_j / sum(d). That
    # takes too much from a hub, whose means cannot all be reached.
    varying = max(1 - (graph.entries / n) ** 2 / squares.sum(), 1e-9)
    np.square(sums, out=sums)
    sums *= sums.sum() / graph.entries**2
    variances = np.maximum(squares - sums, squares * (0.75 * varying), out=sums)
    # The published x follows the hubs. Halfway to the mean it shows weaker communities, and
    # the cap keeps one giant hub from setting it.
    total = float(variances.sum())
    spread = np.minimum(variances, np.sqrt(total)) @ variances / total
    own = weights.least * varying
    x = np.sqrt(max(np.sqrt(spread * total / n) - own, own))
    # A graph has no loops, which moves all the noise down by the mean entry.
    variances += x * x - own + x * graph.entries / n**2
    return _noise(graph, weights, variances, x, STRAY * n ** (-2 / 3))


def _noise(graph: Adjacency, weights: Weights, diagonal: Floats, x: float, slack: float) -> Noise:
    mean = float(diagonal.mean())
    mass = np.maximum(diagonal / mean, 1e-24, dtype=np.float32)
    return Noise(Operator(graph, mass, weights.unit / mean), float(1 / x), float((1 + slack) / x))
