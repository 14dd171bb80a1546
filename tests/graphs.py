"""Small graphs for tests."""

import numpy as np
import scipy.sparse as sp

from bigcomm.engine.store import LocalStore
from bigcomm.engine.threads import row_blocks
from bigcomm.graph.adjacency import Adjacency
from bigcomm.significance.noise_edge import Weights, calibrated_noise


def adjacency_of(matrix, run, block_rows=97, directed=False):
    """The matrix exactly as given, diagonal included, in row blocks of an awkward size."""
    matrix = sp.csr_array(matrix, dtype=float)
    matrix.sort_indices()
    weighted = bool((matrix.data != 1).any())
    bounds = row_blocks(matrix.shape[0], block_rows)
    kept = []
    for rows in bounds:
        block = matrix[rows]
        weights = block.data.copy() if weighted else np.empty(0)
        arrays = [block.indptr.astype(np.int64), block.indices.astype(np.int32), weights]
        kept.append(run.spill.keep(arrays))
    reverse = adjacency_of(matrix.T, run, block_rows) if directed else None
    return Adjacency.measure(LocalStore(bounds, kept), weighted, run, reverse)


def noise_of(matrix, run, directed=False):
    graph = adjacency_of(matrix, run, directed=directed)
    return calibrated_noise(graph, Weights.measure(graph, run), run)


def noise_and_matrix(matrix, run, directed=False):
    """The noise, and its Laplacian as a dense matrix."""
    noise = noise_of(matrix, run, directed)
    rows, columns = (np.sqrt(side.unit / side.mass) for side in (noise.sides[0], noise.sides[-1]))
    shift = noise.sides[0].shift * np.eye(len(rows))
    return noise, rows[:, None] * matrix.toarray() * columns + shift


def sampled(expected, seed=0, directed=False):
    """A Bernoulli draw from a dense matrix of probabilities, without loops."""
    drawn = np.random.default_rng(seed).random(expected.shape) < expected
    np.fill_diagonal(drawn, False)
    return sp.csr_array(drawn if directed else np.triu(drawn) | np.triu(drawn).T, dtype=float)


def block_graph(sizes, inside, outside, seed=0, directed=False):
    """A sampled block model and its labels."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    expected = np.where(truth[:, None] == truth, inside, outside)
    return sampled(expected, seed, directed), truth
