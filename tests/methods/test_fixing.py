"""`fixed` keeps the given nodes where they are, and places the others."""

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

import bigcomm
from bigcomm.metrics import ari
from tests.graphs import block_graph, clique, edges_of, is_nested

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
both_methods = pytest.mark.parametrize("method", ["auto", "leiden"])
MATRIX, TRUTH = block_graph([150] * 4, 0.12, 0.008)
NUMBERS = np.array([7, 2, 40, 0])


def known(nodes, labels=NUMBERS[TRUTH]):
    return pa.table({"node": nodes, "community": labels[nodes]})


@both_methods
@pytest.mark.parametrize("step", [2, 50, 150])
def test_a_few_labels_spread_under_their_own_numbers(step, method):
    result = bigcomm.detect(MATRIX, method=method, fixed=known(np.arange(0, 600, step)))
    assert np.mean(result.labels == NUMBERS[TRUTH]) > 0.99
    assert (result.K, result.numbers.tolist()) == (4, [0, 2, 7, 40])


@both_methods
@pytest.mark.parametrize("ending", ["parquet", "csv", None])
def test_new_nodes_are_labelled_against_a_frozen_result(ending, method, tmp_path):
    old = np.arange(600) % 5 > 0
    frozen = first = bigcomm.detect(edges_of(MATRIX * np.outer(old, old)))
    if ending:
        first.write(frozen := tmp_path / f"frozen.{ending}")
    labels = bigcomm.detect(MATRIX, method=method, fixed=frozen).labels
    assert labels[old].tolist() == first.labels.tolist() and ari(TRUTH, labels) > 0.99


@both_methods
def test_labels_that_the_graph_contradicts_are_kept(method):
    labels, nodes = NUMBERS[TRUTH], np.arange(0, 600, 3)
    labels[nodes[::10]] = np.roll(labels, 150)[nodes[::10]]
    labels[3] = 99
    result = bigcomm.detect(MATRIX, method=method, fixed=known(nodes, labels))
    assert result.labels[nodes].tolist() == labels[nodes].tolist()
    assert np.mean(result.labels == labels) > 0.98


@both_methods
def test_components_without_a_fixed_node_take_new_numbers(method):
    matrix = sp.block_diag([MATRIX, clique(9), clique(5), clique(1), clique(1)])
    fixed = pa.table({"node": [0, 150, 300, 450, 615, 9999], "community": [*NUMBERS, 3, 50]})
    result = bigcomm.detect(matrix, method=method, fixed=fixed)
    assert result.labels[600:].tolist() == [51] * 9 + [52] * 5 + [-1, 3]


def test_a_larger_K_adds_the_communities_that_have_no_fixed_node():
    result = bigcomm.detect(MATRIX, 4, fixed=known(np.arange(0, 300, 30)))
    assert ari(TRUTH, result.labels) > 0.98 and result.numbers.tolist() == [2, 7, 8, 9]


def test_a_K_that_the_free_nodes_cannot_fill_is_not_passed_over_in_silence():
    with pytest.raises(bigcomm.InputError, match="K = 6"):
        bigcomm.detect(MATRIX, 6, fixed=known(np.arange(599)))


def test_with_previous_the_other_communities_keep_their_numbers():
    previous = known(np.arange(600))
    result = bigcomm.detect(MATRIX, 4, fixed=known(np.arange(0, 300, 30)), previous=previous)
    assert np.mean(result.labels == NUMBERS[TRUTH]) > 0.99


def test_the_levels_are_built_round_fixed_communities():
    result = bigcomm.detect(MATRIX, fixed=known(np.arange(0, 600, 10)), hierarchy=True)
    assert any(np.array_equal(level, result.labels) for level in result.levels)
    assert len(result.levels) > 1 and all(map(is_nested, result.levels, result.levels[1:]))


def test_it_beats_label_propagation():
    matrix, truth = block_graph([250] * 4, 0.035, 0.006)
    nodes, graph = np.arange(0, 1000, 50), nx.from_scipy_sparse_array(matrix)
    nx.set_node_attributes(graph, dict(zip(nodes.tolist(), truth[nodes], strict=True)), "label")
    theirs = np.mean(nx.node_classification.harmonic_function(graph) == truth)
    ours = np.mean(bigcomm.detect(matrix, fixed=known(nodes, truth)).labels == truth)
    assert ours > max(theirs, 0.85)


@both_methods
def test_a_few_labels_spread_through_faint_communities(method):
    model = bigcomm.models.planted(10_000, 50_000, 6, 0.5, exponent=None)
    graph = model.sample()
    result = bigcomm.detect(graph, method=method, fixed=known(graph.nodes[::50], model.labels))
    assert np.mean(result.labels == model.labels[graph.nodes]) > 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"K": 3}, "4 communities"),
        ({"method": "rsc", "K": 4}, "fixed is for the methods auto and leiden"),
        ({"max_size": 10}, "max_size or fixed"),
        ({"resolution": 2}, "resolution or fixed"),
        ({"fixed": pa.table({"node": [600], "community": [0]})}, "shares no node"),
        ({"fixed": pa.table({"node": [0], "community": [-1]})}, "0 communities"),
        ({"fixed": pa.table({"node": [0], "community": ["red"]})}, "whole numbers"),
        ({"fixed": pa.table({"node": [0], "community": [0.5]})}, "whole numbers"),
        ({"fixed": pa.table({"node": [0, 0, 1], "community": [0, 1, 1]})}, "once|twice|repeat"),
        ({"fixed": pa.table({"id": [0], "community": [0]})}, "columns node and community"),
        ({"fixed": {0: 1}}, "fixed must be"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(bigcomm.BigcommError, match=message):
        bigcomm.detect(MATRIX, **{"fixed": known(np.arange(0, 600, 150)), **options})
