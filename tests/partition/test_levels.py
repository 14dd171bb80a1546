"""Aggregation, and the ways up and down."""

import numpy as np
import pytest

from bigcomm.partition.levels import Level, compact, renumber
from bigcomm.partition.louvain import coarsen, uncoarsen
from tests.graphs import adjacency_of, dense_modularity, weighted_graph


def test_numbers_lose_their_gaps_and_keep_their_order():
    labels, count = renumber(np.array([7, 2, 7, 4]))
    assert (labels.tolist(), count) == ([2, 0, 2, 1], 3)
    assert compact(np.array([7, -1, 2])).tolist() == [1, -1, 0]
    assert compact(np.array([7, 2])).tolist() == [1, 0]


def test_two_aggregations_are_one(run):
    base, fine = Level.of(adjacency_of(weighted_graph(1)[0], run)), np.arange(150) % 30
    twice = base.aggregate(fine, run).aggregate(np.arange(30) // 4, run)
    once = base.aggregate(fine // 4, run)
    assert twice.labels().tolist() == (fine // 4).tolist() and twice.base is base
    assert twice.sizes.tolist() == np.bincount(fine // 4).tolist()
    assert twice.volumes == pytest.approx(np.bincount(fine // 4, base.volumes))
    assert twice.graph.degrees == pytest.approx(once.graph.degrees)


@pytest.mark.parametrize("seed", range(4))
def test_the_way_down_keeps_the_count_and_reaches_the_planted_modularity(seed, run):
    (matrix, truth), rng = weighted_graph(seed), np.random.default_rng(seed)
    top = coarsen(Level.of(adjacency_of(matrix, run)), 1.0, rng, run)
    labels = uncoarsen(top, 1.0, rng, run)
    assert set(labels) == set(range(top.n))
    assert dense_modularity(matrix, labels) >= dense_modularity(matrix, top.labels()) - 1e-9
    assert dense_modularity(matrix, labels) > dense_modularity(matrix, truth) - 0.02
