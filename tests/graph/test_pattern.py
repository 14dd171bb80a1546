import numpy as np

from bigcomm.graph.pattern import pattern
from bigcomm.linalg.operators import adjacency
from tests.graphs import adjacency_of, block_graph


def test_the_pattern_multiplies_and_splits_like_the_unweighted_graph(run):
    bare, _ = block_graph([150, 150], 0.1, 0.05, directed=True)
    weighted = bare.copy()
    weighted.data = np.random.default_rng(0).uniform(1, 9, bare.nnz)
    seen = pattern(adjacency_of(weighted, run, directed=True))
    x = np.random.default_rng(1).standard_normal(300).astype(np.float32)
    assert np.allclose(adjacency(seen).multiply(x, run), bare @ x, atol=1e-4)
    assert np.allclose(adjacency(seen.transpose).multiply(x, run), bare.T @ x, atol=1e-4)
    assert np.array_equal(seen.subgraph(np.arange(300) < 200, run).degrees, bare[:200, :200].sum(1))
