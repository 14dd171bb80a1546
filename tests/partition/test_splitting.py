import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.graph.mixing import weight_inside
from bigcomm.metrics import ari
from bigcomm.partition.levels import Level
from bigcomm.partition.splitting import bisect, grow_seeds
from tests.graphs import adjacency_of, block_graph, is_nested, weighted_graph


@pytest.mark.parametrize("scale", [1, 0.001])
@pytest.mark.parametrize(("across", "rates"), [(False, (0.3, 0.02)), (True, (0.02, 0.3))])
def test_all_chosen_communities_are_halved_as_their_eigenvectors_say(across, rates, scale, run):
    parts = [block_graph([60, 50], *rates, seed)[0] * scale for seed in range(3)]
    labels, rng = np.arange(330, dtype=np.int32) // 110, np.random.default_rng(0)
    between = block_graph([110] * 3, 0, 0.02)[0] * scale
    level = Level.of(adjacency_of(sp.block_diag(parts) + between, run))
    inside, chosen = weight_inside(level.graph, labels, run), np.array([True, False, True])
    sides = bisect(level, labels, inside, chosen, across, rng, run)
    assert not sides[labels == 1].any()
    for label in (0, 2):
        roots = np.sqrt(parts[label].sum(axis=1))
        vectors = np.linalg.eigh(parts[label].toarray() / np.outer(roots, roots))[1]
        assert ari(vectors[:, 0 if across else -2] > 0, sides[labels == label]) > 0.95


@pytest.mark.parametrize("K", [5, 6, 40, 150])
def test_seeds_make_exactly_K_communities_inside_the_old_ones(K, run):
    matrix, truth = weighted_graph(0)
    labels = grow_seeds(
        Level.of(adjacency_of(matrix, run)), truth, K, np.random.default_rng(0), run
    )
    assert set(labels) == set(range(K)) and is_nested(truth, labels)
