"""An embedding from where each node's edges lead.

For any guess Z at the memberships, row i of A Z has the mean θ_i π_i (P Π'Θ Z). So the shares of a
node's edges that go to each community lie in a simplex whose corners are the pure nodes' shares,
however rough Z is, and the noise in them is that of counting.
"""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.embedding.subsample import sample_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.memberships import clip_to_simplex
from bigcomm.linalg.operators import adjacency
from bigcomm.linalg.tall import block_width, tall_block
from bigcomm.membership.scatter import row_variances

# After an odd number of rounds, a node's own hard label would come back from its neighbours.
ROUNDS = 2
RIDGE = 0.3  # over the edges of a mean node: about the variance of one of its shares
OUTERMOST = 1 / 32  # the refinement draws a corner inwards, but hardly outwards
SPARSE = 0.01  # a matrix with a smaller share of entries is all but wholly noise


@dataclass(frozen=True)
class Neighbours:
    guess: Floats  # Z, with columns of zeros after the K-th
    counts: Floats  # A Z over the mean degree
    variances: Floats  # of each row's noise, as `row_variances` gives them
    body: Mask  # the nodes that count towards what is fitted
    means: Floats  # each community's mean shares
    sample: Ints  # of the body
    sampled: Floats  # its counts

    def corners(self) -> Floats:
        """The pooled shares of the outermost nodes of each community."""
        places = shares(self.sampled) @ ridge_inverse(self.means, 1e-3)
        groups, pooled = self.guess[self.sample].argmax(axis=1), 1e-9 * self.means
        for k in range(len(pooled)):
            members = np.flatnonzero(groups == k)
            outermost = np.argsort(-places[members, k])[: int(OUTERMOST * len(members)) + 1]
            pooled[k] += self.sampled[members[outermost]].sum(axis=0)
        return shares(pooled)

    def rates(self, weights: Floats, corners: Floats, run: Run) -> Floats:
        """The B for which weights B weights' fits A over its mean degree, where the counts are
        `weights @ corners`."""
        return corners @ np.linalg.pinv(
            _gram(weights, self.guess, run, self.body)[:, : len(corners)]
        )


def shares(rows: Floats) -> Floats:
    return rows / (rows.sum(axis=1, keepdims=True, dtype=float) + 1e-300)


def ridge_inverse(corners: Floats, ridge: float) -> Floats:
    """From rows to coordinates, without the directions in which the corners hardly differ."""
    return np.linalg.solve(corners @ corners.T + ridge * np.eye(len(corners)), corners).T


def count_neighbours(graph: Adjacency, labels: Ints, body: Mask, K: int, run: Run) -> Neighbours:
    """Soften a partition by a few rounds of reading each node's memberships off its neighbours."""
    operator, n = adjacency(graph), graph.n
    guess, counts = (tall_block(n, block_width(K)) for _ in range(2))
    guess[:] = 0
    guess[np.arange(n), labels] = 1

    def count() -> Floats:
        operator.apply(guess, counts, run)
        return shares(_gram(guess, counts, run, body))

    def soften(rows: slice) -> None:
        block = guess[rows]
        held = block @ keep  # what the neighbours cannot tell stays as it was
        held *= (graph.degrees[rows] * operator.unit).astype(np.float32)[:, None]
        np.add(counts[rows] @ read, held, out=block)
        clip_to_simplex(block, np.empty(len(block), np.int32), np.empty(len(block)))

    with run.stage("neighbours"):
        means = count()
        for _ in range(ROUNDS):
            inverse = ridge_inverse(means, RIDGE * n / graph.entries)
            read, keep = np.array([inverse, np.eye(len(means)) - means @ inverse], np.float32)
            run.threads.rows(soften, n)
            means = count()
        dense = graph.entries > SPARSE * n * n
        values = _singular_values(counts, graph, run) if dense else np.zeros(1)
        variances = row_variances(graph, values, run)
        counts = np.ascontiguousarray(counts[:, :K])
    sample = np.flatnonzero(body)
    sample = sample[sample_rows(len(sample), K, run)]
    sampled = counts[sample].astype(float)
    return Neighbours(guess, counts, variances, body, means[:K, :K], sample, sampled)


def _gram(left: Floats, right: Floats, run: Run, mask: Mask) -> Floats:
    def product(rows: slice) -> Floats:
        return (left[rows] if mask[rows].all() else left[rows] * mask[rows, None]).T @ right[rows]

    return np.add.reduce(run.threads.rows(product, len(left)), dtype=float)


def _singular_values(columns: Floats, graph: Adjacency, run: Run) -> Floats:
    """Those of A on the span of the columns. A dense graph has few rows: take them whole."""
    wide = columns.astype(float)
    strengths, directions = np.linalg.eigh(wide.T @ wide)
    kept = strengths > 1e-12 * strengths[-1]
    basis = wide @ (directions[:, kept] / np.sqrt(strengths[kept]))
    product = adjacency(graph).multiply(basis, run).astype(float)
    return np.sqrt(np.abs(np.linalg.eigvalsh(product.T @ product)))
