"""Small graphs for tests."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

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


def clique(size):
    return sp.csr_array(1 - np.eye(size))


def edges_of(matrix):
    source, target = sp.triu(matrix).nonzero()
    return pa.table({"source": source, "target": target})


def weighted_graph(seed, n=150):
    """A few blocks, with uneven weights for an odd seed."""
    matrix, truth = block_graph([n // 5] * 5, 0.25, 0.03, seed)
    if seed % 2:
        weights = np.random.default_rng(seed).lognormal(0, 0.5, matrix.shape)
        matrix = sp.csr_array(matrix.multiply(weights + weights.T))
    return matrix, truth.astype(np.int32)


def inside_of(matrix, labels):
    """The matrix without the edges between communities."""
    edges = sp.coo_array(matrix)
    kept = labels[edges.row] == labels[edges.col]
    return sp.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), edges.shape)


def is_connected(matrix, labels):
    """Whether every community is in one piece. The label -1 is no community."""
    pieces, labelled = connected_components(inside_of(matrix, labels))[1], labels >= 0
    return len(set(pieces[labelled])) == len(set(labels[labelled]))


def is_nested(coarse, fine):
    return len(set(zip(coarse.tolist(), fine.tolist(), strict=True))) == len(set(fine.tolist()))


def dense_modularity(matrix, labels, resolution=1):
    A = matrix.toarray()
    surplus = A - resolution * np.outer(A.sum(axis=1), A.sum(axis=1)) / A.sum()
    return surplus[labels[:, None] == labels].sum() / A.sum()
