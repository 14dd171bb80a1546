"""An embedding from where each node's edges lead.

For any guess Z at the memberships, row i of A Z has the mean θ_i π_i (P Π'Θ Z). So the shares of a
node's edges that go to each community lie in a simplex whose corners are the pure nodes' shares,
however rough Z is, and the noise in them is that of counting.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.eigen.operators import adjacency, block_width, tall_block
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.memberships import clip_to_simplex
from bigcomm.steps.scatter import SLABS, Scatter, row_variances
from bigcomm.steps.subsample import sample_rows

# After an odd number of rounds, a node's own hard label would come back from its neighbours.
ROUNDS = 2
SPARSE = 0.01  # a matrix with a smaller share of entries is all but wholly noise


@dataclass(frozen=True)
class Neighbours:
    counts: Floats  # A Z over the mean degree
    form: Floats  # the rate between two nodes is counts[i] form counts[j]'
    variances: Floats  # as in `Scatter`, for every row
    sample: Ints
    scatter: Scatter  # of the sample
    guess: Floats  # Z, of the sample

    def sampled_shares(self) -> Floats:
        return _shares(self.scatter.rows)


def _shares(rows: Floats) -> Floats:
    return rows / (rows.sum(axis=1, keepdims=True) + 1e-300)


def count_neighbours(graph: Adjacency, labels: Ints, K: int, run: Run) -> Neighbours:
    """Soften a partition by a few rounds of reading each node's memberships off its neighbours."""
    operator, n = adjacency(graph), graph.n
    guess, counts = (tall_block(n, block_width(K)) for _ in range(2))
    guess[np.arange(n), labels] = 1

    def soften(rows: slice) -> None:
        block = np.matmul(counts[rows], inverse, out=guess[rows])
        clip_to_simplex(block, np.empty(len(block), np.int32), np.empty(len(block)))

    with run.stage("neighbours"):
        for _ in range(ROUNDS):
            operator.apply(guess, counts, run)
            inverse = np.linalg.pinv(_shares(_gram(guess, counts, run)), 1e-6).astype(np.float32)
            run.threads.rows(soften, n)
        operator.apply(guess, counts, run)
        form = operator.scale * np.linalg.pinv(_gram(guess, counts, run)[:K, :K])
        sample = sample_rows(n, K, run)
        ends, values = guess[sample, :K].astype(float), np.zeros(1)
        if graph.entries > SPARSE * n * n:
            values = _singular_values(counts, guess, graph, run)
        del guess
        variances = row_variances(graph, values, run)
        counts = np.ascontiguousarray(counts[:, :K])
    scatter = Scatter.of(counts[sample], variances[sample], ends, graph.degrees[sample])
    return Neighbours(counts, form, variances, sample, scatter, ends)


def _gram(left: Floats, right: Floats, run: Run) -> Floats:
    return np.add.reduce(run.threads.rows(lambda r: left[r].T @ right[r], len(left)), dtype=float)


def _singular_values(basis: Floats, work: Floats, graph: Adjacency, run: Run) -> Floats:
    """Those of A on the span of the columns."""
    operator = adjacency(graph)
    operator.apply(basis, work, run)
    strengths, directions = np.linalg.eigh(_gram(basis, basis, run))
    kept = strengths > 1e-10 * strengths[-1]
    turn = directions[:, kept] / np.sqrt(strengths[kept])
    return operator.scale * np.sqrt(
        np.abs(np.linalg.eigvalsh(turn.T @ _gram(work, work, run) @ turn))
    )


def group_corners(neighbours: Neighbours) -> Iterator[Floats]:
    """The shares of ever smaller, ever purer parts of each community."""
    rows, shares = neighbours.scatter.rows, neighbours.sampled_shares()
    corners = _shares(neighbours.guess.T @ rows)
    for slab in SLABS:
        places = shares @ np.linalg.pinv(corners)
        sizes = np.bincount(places.argmax(axis=1), minlength=len(corners))
        counts = np.maximum(slab * sizes, 1).astype(int)
        purest = (
            np.argpartition(-x, count - 1)[:count]
            for x, count in zip(places.T, counts, strict=True)
        )
        corners = _shares(np.array([rows[some].sum(axis=0) for some in purest]))
        yield corners
