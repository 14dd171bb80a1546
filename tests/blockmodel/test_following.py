"""From one night to the next, communities stay put and follow real change."""

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

import bigcomm
from benchmarks import hard_graphs
from bigcomm.metrics import ari
from tests.graphs import block_graph, edges_of, is_connected, is_nested, sampled

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
TRUTH = np.arange(600) // 100
WAYS = ["auto", "auto with K", "leiden"]


def night(truth, seed):
    """The label -1 is for nodes that are absent."""
    rates = np.where(truth[:, None] == truth, 0.2, 0.006) * np.outer(truth >= 0, truth >= 0)
    return edges_of(sampled(rates, seed))


def solve(way, truth, seed, **options):
    K = len(set(truth[truth >= 0])) if way == "auto with K" else None
    result = bigcomm.detect(night(truth, seed), K, method=way.split()[0], **options)
    assert ari(truth[result.nodes], result.labels) == 1
    return result


def events(result):
    changes = result.report["previous"]
    keys = "new_communities", "retired", "merged", "split"
    return {key: changes[key] for key in keys if changes[key]}


def rewired(matrix, share, seed):
    rng, edges = np.random.default_rng(seed), sp.triu(matrix).tocoo()
    ends = np.array([edges.row, edges.col])
    changed = rng.random(edges.nnz) < share
    ends[1, changed] = rng.choice(ends.ravel(), changed.sum())
    return pa.table({"source": ends[0], "target": ends[1]})


def ambiguous():
    """Points on a square, which has many partitions that are about equally good."""
    points = np.random.default_rng(0).random((1500, 2))
    return sampled(0.6 * (np.linalg.norm(points[:, None] - points, axis=2) < 0.07))


@pytest.mark.parametrize("way", WAYS)
def test_a_split_keeps_the_number_for_the_larger_part(way):
    before = solve(way, np.minimum(TRUTH, 4), 0)
    after = solve(way, np.where(np.arange(600) < 520, np.minimum(TRUTH, 4), 5), 1, previous=before)
    old = int(before.labels[-1])
    assert after.labels.tolist() == [*before.labels[:520], *[5] * 80]
    assert events(after) == {"new_communities": [5], "split": [{"from": old, "into": [old, 5]}]}


@pytest.mark.parametrize("way", WAYS)
def test_a_merger_keeps_the_number_of_the_larger_part(way):
    before = solve(way, np.where(np.arange(600) < 520, np.minimum(TRUTH, 4), 5), 0)
    after = solve(way, np.minimum(TRUTH, 4), 1, previous=before)
    kept, gone = before.labels[[400, -1]].tolist()
    assert after.labels.tolist() == [*before.labels[:520], *[kept] * 80]
    assert events(after) == {"retired": [gone], "merged": [{"from": [kept, gone], "into": kept}]}


@pytest.mark.parametrize("way", WAYS)
def test_a_birth_among_new_nodes_and_a_death(way):
    first = solve(way, np.where(TRUTH == 5, -1, TRUTH), 0)
    second = solve(way, TRUTH, 1, previous=first)
    assert second.labels.tolist() == [*first.labels, *[5] * 100]
    assert events(second) == {"new_communities": [5]}
    third = solve(way, TRUTH - 1, 2, previous=second)
    assert third.labels.tolist() == second.labels[100:].tolist()
    assert events(third) == {"retired": [second.labels[0]]}


@pytest.mark.parametrize("way", WAYS)
def test_a_birth_among_members_of_all_communities_and_its_dispersal(way):
    first = solve(way, TRUTH, 0)
    founders = np.arange(600) % 100 < 14
    second = solve(way, np.where(founders, 6, TRUTH), 1, previous=first)
    assert second.labels.tolist() == np.where(founders, 6, first.labels).tolist()
    assert events(second) == {"new_communities": [6]}
    third = solve(way, TRUTH, 2, previous=second)
    assert third.labels.tolist() == first.labels.tolist()
    assert events(third) == {"retired": [6]}


@pytest.mark.parametrize("way", WAYS)
def test_a_split_and_a_merger_in_one_night(way):
    before = solve(way, np.minimum(TRUTH, 4), 0)
    changes = solve(way, np.maximum(TRUTH, 1), 1, previous=before).report["previous"]
    assert [len(changes[key]) for key in ("merged", "split", "retired")] == [1, 1, 1]


@pytest.mark.parametrize("way", WAYS)
def test_wanderers_move_and_newcomers_are_placed(way):
    before = solve(way, np.where(np.arange(600) % 10, TRUTH, -1), 0)
    tonight = np.where(np.arange(600) % 50 == 1, (TRUTH + 1) % 6, TRUTH)
    after = solve(way, tonight, 1, previous=before)
    changes = after.report["previous"]
    assert (changes["moved"], changes["new_nodes"], events(after)) == (12, 60, {})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("labels", [0 * TRUTH, np.arange(600), np.arange(600) % 6])
def test_a_worthless_start_is_overturned(labels, way):
    solve(way, TRUTH, 0, previous=pa.table({"node": np.arange(600), "community": labels}))


@pytest.mark.parametrize("K", [None, 60])
def test_small_communities_keep_their_scale(K):
    matrix, truth = block_graph([12] * 60, 0.8, 0.004)
    result = bigcomm.detect(matrix, K)
    for seed in range(3):
        result = bigcomm.detect(rewired(matrix, 0.02, seed), K, previous=result)
        assert ari(truth, result.labels) > 0.99 and not events(result)


@pytest.mark.parametrize("K", [2, 3, 4, 9, 12])
def test_communities_stay_put_at_a_K_that_is_not_the_graphs_own(K):
    matrix = block_graph([100] * 6, 0.2, 0.006)[0]
    result = bigcomm.detect(matrix, K)
    for seed in range(3):
        result = bigcomm.detect(rewired(matrix, 0.005, seed), K, previous=result)
        assert result.K == K and result.report["previous"]["churn"] < 0.03


@pytest.mark.parametrize("K", [None, 5])
def test_blended_communities_stay_put(K):
    edges = hard_graphs.mixed_tastes(0.2, np.random.default_rng(3))[0]
    result = bigcomm.detect(edges, K)
    for seed in range(2):  # on the first night, moves improve on the spectral communities
        tonight = edges.filter(np.random.default_rng(seed).random(len(edges)) > 0.01)
        result = bigcomm.detect(tonight, K, previous=result)
    assert result.report["previous"]["churn"] < 0.05


def test_a_table_that_was_edited_is_not_taken_for_the_finished_result():
    table = solve("auto", TRUTH, 0).to_arrow()
    solve("auto", TRUTH, 0, previous=table.set_column(1, "community", [np.arange(600) % 6]))


@pytest.mark.parametrize("K", [None, 3])
def test_disassortative_groups_stay_put(K):
    before = bigcomm.detect(block_graph([150] * 3, 0.005, 0.1, seed=0)[0], K)
    after = bigcomm.detect(block_graph([150] * 3, 0.005, 0.1, seed=1)[0], K, previous=before)
    assert (after.report["structure"], after.K) == ("disassortative", 3)
    assert after.report["previous"]["moved"] == 0


def test_communities_that_dissolve_into_noise_are_given_up():
    before = solve("auto", TRUTH, 0)
    after = bigcomm.detect(block_graph([600], 0.04, 0, seed=1)[0], previous=before)
    assert (after.K, after.report["structure"]) == (1, "none")


OPTIONS = [
    {},
    {"K": 12},
    {"method": "leiden"},
    {"resolution": 3},
    {"max_size": 60},
    {"hierarchy": True},
    {"K": 12, "hierarchy": True},
    {"method": "leiden", "hierarchy": True},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_the_same_graph_moves_no_node_under_any_seed(ending, options, tmp_path):
    graph = bigcomm.load(ambiguous())
    first = bigcomm.detect(graph, **options)
    first.write(path := tmp_path / f"last.{ending}")
    for seed in (1, 2):
        again = bigcomm.detect(graph, previous=path, seed=seed, **options)
        if ending == "csv":  # it holds no checksum, so the search goes on, as the manual says
            assert again.report["previous"]["churn"] < 0.06
            assert again.report["modularity"] > first.report["modularity"] - 0.002
        else:
            assert again.report["previous"]["moved"] == 0
            np.testing.assert_array_equal(again.levels, first.levels)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_small_change_moves_few_nodes_and_costs_no_quality(options):
    matrix = ambiguous()
    result = bigcomm.detect(matrix, **options)
    for seed in range(1, 4):
        graph, before = bigcomm.load(rewired(matrix, 0.005, seed)), result
        result = bigcomm.detect(graph, previous=before, seed=seed, **options)
        # The first night takes gains that the fresh search left; a full community must split.
        assert result.report["previous"]["churn"] < (
            0.06 if seed == 1 or "max_size" in options else 0.03
        )
        assert is_connected(graph.to_scipy(), result.labels)
        levels = result.levels or []
        assert len(levels) == len(before.levels or [])
        assert all(map(is_nested, levels, levels[1:]))
        for now, then in zip(levels, before.levels or [], strict=True):
            assert np.mean(now != then) < 0.1
    fresh = bigcomm.detect(graph, **options)
    assert result.report["modularity"] > fresh.report["modularity"] - 0.01


@pytest.mark.parametrize("method", ["auto", "leiden"])
def test_without_a_warm_start_only_the_numbers_are_kept(method):
    graph = bigcomm.load(ambiguous())
    before, fresh = (bigcomm.detect(graph, method=method, seed=seed) for seed in (0, 1))
    after = bigcomm.detect(graph, method=method, seed=1, previous=before, warm_start=False)
    assert ari(fresh.labels, after.labels) == 1 > ari(before.labels, after.labels)
    assert np.mean(after.labels == before.labels) > np.mean(fresh.labels == before.labels)
