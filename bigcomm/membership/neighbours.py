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
from bigcomm.engine.threads import row_blocks
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.memberships import add_gram, add_product, clip_to_simplex, drop_small
from bigcomm.linalg.operators import adjacency
from bigcomm.linalg.tall import block_width, tall_block
from bigcomm.membership.scatter import row_variances

# After an odd number of rounds, a node's own hard label would come back from its neighbours.
ROUNDS = 2
RIDGE = 0.3  # over the edges of a mean node: about the variance of one of its shares
OUTERMOST = 1 / 32  # the refinement draws a corner inwards, but hardly outwards
SLIGHT = 1 / 128  # of a node's largest share: smaller ones would only fill Z and its products
CACHED = 1 << 16  # the values of a few rows that go through several steps together
SPARSE = 0.01  # a matrix with a smaller share of entries is all but wholly noise


@dataclass(frozen=True)
class Neighbours:
    guess: Floats  # Z, with columns of zeros after the K-th
    counts: Floats  # A Z over the mean degree, as wide as Z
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
            _gram(self.guess, weights, run, self.body)[: len(corners)].T
        )


def shares(rows: Floats) -> Floats:
    return rows / (rows.sum(axis=1, keepdims=True, dtype=float) + 1e-300)


def ridge_inverse(corners: Floats, ridge: float) -> Floats:
    """From rows to coordinates, without the directions in which the corners hardly differ."""
    return np.linalg.solve(corners @ corners.T + ridge * np.eye(len(corners)), corners).T


def count_neighbours(graph: Adjacency, labels: Ints, body: Mask, K: int, run: Run) -> Neighbours:
    """Soften a partition by a few rounds of reading each node's memberships off its neighbours."""
    operator, n = adjacency(graph), graph.n
    width, sample = block_width(K), np.flatnonzero(body)
    sample = sample[sample_rows(len(sample), K, run)]
    run.reserve(4 * n * (2 * width + K) + 64 * len(sample) * K, f"{K} memberships a node")
    guess, counts = (tall_block(n, width) for _ in range(2))
    run.threads.rows(lambda rows: guess[rows].fill(0), n)
    guess[np.arange(n), labels] = 1

    def count() -> Floats:
        operator.apply(guess, counts, run)
        return shares(_gram(guess, counts, run, body))

    def soften(rows: slice) -> None:
        block = guess[rows]
        held = block * (graph.degrees[rows] * operator.unit).astype(np.float32)[:, None]
        block[:] = 0
        add_product(held, keep, block)  # what the neighbours cannot tell stays as it was
        add_product(counts[rows], read, block)
        drop_small(block, SLIGHT)
        clip_to_simplex(block, np.empty(len(block), np.int32), np.empty(len(block)))

    with run.stage("neighbours"):
        means = count()
        for _ in range(ROUNDS):
            inverse = ridge_inverse(means, RIDGE * n / graph.entries)
            read, keep = np.array([inverse, np.eye(width) - means @ inverse], np.float32)
            run.threads.map(soften, cached_blocks(guess))
            means = count()
        dense = graph.entries > SPARSE * n * n
        values = _singular_values(counts, graph, run) if dense else np.zeros(1)
        variances = row_variances(graph, values, run)
    sampled = counts[sample, :K].astype(float)
    return Neighbours(guess, counts, variances, body, means[:K, :K], sample, sampled)


def cached_blocks(tall: Floats) -> list[slice]:
    return row_blocks(len(tall), CACHED // tall.shape[1] + 1)


def _gram(sparse: Floats, other: Floats, run: Run, mask: Mask) -> Floats:
    def product(rows: slice) -> Floats:
        out = np.zeros((sparse.shape[1], other.shape[1]), np.float32)
        add_gram(sparse[rows], other[rows], mask[rows], out)
        return out

    return np.add.reduce(run.threads.rows(product, len(sparse)), dtype=float)


def _singular_values(columns: Floats, graph: Adjacency, run: Run) -> Floats:
    """Those of A on the span of the columns. A dense graph has few rows: take them whole."""
    wide = columns.astype(float)
    strengths, directions = np.linalg.eigh(wide.T @ wide)
    kept = strengths > 1e-12 * strengths[-1]
    basis = wide @ (directions[:, kept] / np.sqrt(strengths[kept]))
    product = adjacency(graph).multiply(basis, run).astype(float)
    return np.sqrt(np.abs(np.linalg.eigvalsh(product.T @ product)))
