"""Local moves and refinement, against dense arithmetic."""

import numpy as np
import pytest

from bigcomm.partition.levels import Level
from bigcomm.partition.moves import move_nodes, refine
from tests.graphs import adjacency_of, dense_modularity, is_connected, is_nested, weighted_graph

block_shapes = pytest.mark.parametrize("block_rows", [1, 13, 1000])


def best_gains(matrix, labels, resolution):
    """What each node would gain, in weight, by its best move."""
    A = matrix.toarray()
    surplus = A - resolution * np.outer(A.sum(axis=1), A.sum(axis=1)) / A.sum()
    np.fill_diagonal(surplus, 0)
    towards = surplus @ np.eye(len(A) + 1)[labels]
    return towards.max(axis=1) - towards[np.arange(len(A)), labels]


def start(seed, run, block_rows=13):
    matrix, rng = weighted_graph(seed)[0], np.random.default_rng(seed)
    level = Level.of(adjacency_of(matrix, run, block_rows))
    return matrix, level, rng.integers(12, size=level.n, dtype=np.int32), rng


@block_shapes
@pytest.mark.parametrize("resolution", [0.5, 1, 4])
@pytest.mark.parametrize("seed", [0, 1])
def test_moves_end_where_no_single_move_gains(seed, resolution, block_rows, run):
    matrix, level, labels, rng = start(seed, run, block_rows)
    before = dense_modularity(matrix, labels, resolution)
    for _ in range(10):  # a resting node does not see the communities' volumes change
        move_nodes(level, labels, resolution, rng, run, settled=0)
    assert best_gains(matrix, labels, resolution).max() < 1e-6
    assert dense_modularity(matrix, labels, resolution) > before + 0.2


@pytest.mark.parametrize("seed", [0, 1])
def test_the_gain_of_single_rows_is_the_gain_in_modularity(seed, run):
    matrix, level, labels, rng = start(seed, run)
    for node in range(0, level.n, 5):
        before, best = dense_modularity(matrix, labels), best_gains(matrix, labels, 1)[node]
        anchors = np.where(np.arange(level.n) == node, 0, 1e9)
        gain = move_nodes(level, labels, 1.0, rng, run, anchors=anchors)
        assert gain == pytest.approx(dense_modularity(matrix, labels) - before, abs=1e-9)
        assert gain == pytest.approx(2 * best / matrix.sum(), abs=1e-9)


def test_a_node_leaves_only_for_more_than_its_anchor(run):
    matrix, level, labels, rng = start(1, run)
    gains = best_gains(matrix, labels, 1)
    node, moved = gains.argmax(), labels.copy()
    assert move_nodes(level, moved, 1.0, rng, run, anchors=gains + 1e-6) == 0
    anchors = np.where(np.arange(level.n) == node, gains - 1e-6, 1e9)
    move_nodes(level, moved, 1.0, rng, run, anchors=anchors)
    assert np.flatnonzero(moved != labels).tolist() == [node]


def test_keep_count_and_parents(run):
    matrix, level, labels, rng = start(0, run)
    moved, parents = labels.copy(), np.arange(12, dtype=np.int32) // 4
    move_nodes(level, moved, 1.0, rng, run, keep_count=True, parents=parents)
    assert set(moved) == set(range(12)) and (parents[moved] == parents[labels]).all()
    assert dense_modularity(matrix, moved) > dense_modularity(matrix, labels) + 0.05


@block_shapes
@pytest.mark.parametrize("seed", range(4))
def test_refinement_gives_connected_groups_inside_the_communities(seed, block_rows, run):
    matrix, level, labels, rng = start(seed, run, block_rows)
    move_nodes(level, labels, 1.0, rng, run)
    groups = refine(level, labels, 1.0, rng, run)
    assert is_nested(labels, groups) and is_connected(matrix, groups)
    assert len(set(groups)) < level.n / 2
    assert dense_modularity(matrix, groups) > dense_modularity(matrix, np.arange(level.n))


def test_refinement_leaves_out_badly_connected_and_unchosen_nodes(run):
    matrix, level, labels, rng = start(1, run)
    labels %= 2
    A, degrees, among = matrix.toarray(), level.volumes, np.arange(level.n) % 7 > 0
    mates = (labels[:, None] == labels) & ~np.eye(level.n, dtype=bool)
    loose = (A * mates).sum(axis=1) < degrees * (mates @ degrees) / A.sum()
    groups = refine(level, labels, 1.0, rng, run, among)
    alone = np.bincount(groups)[groups] == 1
    assert loose.any() and alone[loose | ~among].all() and not alone.all()
