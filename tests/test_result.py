import igraph
import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

import bigcomm

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


@pytest.fixture(scope="module")
def graph():
    graph = nx.les_miserables_graph()
    graph.add_nodes_from(["alone", "apart"])
    return graph


@pytest.fixture(scope="module")
def result(graph):
    return bigcomm.detect(graph)


@pytest.fixture(scope="module")
def two_sided():
    edges = pa.table({"user": [1, 1, 2, 2, 3], "item": [3, 2, 3, 2, 1]})
    return bigcomm.detect(edges, bipartite=True)


def test_to_pandas(result):
    assert result.to_pandas().to_dict("list") == result.to_arrow().to_pydict()


def test_networkx_takes_the_sets(result, graph):
    sets = result.sets()
    assert nx.community.modularity(graph, sets) == pytest.approx(result.report["modularity"])
    assert sets[result.K :] == [{"alone"}, {"apart"}]


def test_the_sets_follow_numbers_with_gaps():
    graph = nx.barbell_graph(6, 0)
    result = bigcomm.detect(graph, previous=pa.table({"node": [0, 11], "community": [90, 7]}))
    assert result.numbers.tolist() == [7, 90] and result.sets() == [{*range(6, 12)}, {*range(6)}]


def test_a_threshold_gives_overlapping_sets(graph, result):
    mixed = bigcomm.detect(graph, 3, method="mixed")
    sets = mixed.sets(0.2)
    assert sets == [set(mixed.nodes[column >= 0.2]) for column in mixed.memberships.T]
    assert sum(map(len, sets)) > len(set().union(*sets))
    for found, threshold, message in [(result, 0.2, "needs memberships"), (mixed, 0, "above 0")]:
        with pytest.raises(bigcomm.ParameterError, match=message):
            found.sets(threshold)


def test_labels_come_in_the_order_of_the_ids(result, graph):
    label = dict(zip(result.nodes, result.labels.tolist(), strict=True))
    expected = [label[node] for node in graph]
    named = igraph.Graph(len(graph), vertex_attrs={"name": list(graph)})
    for ids in (graph, np.array(graph), pa.array(list(graph)), named.vs, named.vs["name"]):
        assert result.labels_of(ids).tolist() == expected
    assert result.labels_of(["nobody", None, "Valjean"]).tolist() == [-1, -1, label["Valjean"]]
    assert len(result.labels_of([])) == 0
    with pytest.raises(bigcomm.InputError, match="collection of ids"):
        result.labels_of("Valjean")


def test_vertices_without_names_and_nodes_that_are_tuples():
    club, grid = igraph.Graph.Famous("Zachary"), nx.grid_2d_graph(12, 12)
    result = bigcomm.detect(club, 2)
    assert result.labels_of(club.vs[30:]).tolist() == result.labels[30:].tolist()
    assert bigcomm.detect(grid, 2).labels_of(grid).min() == 0


def test_ids_on_both_sides(two_sided):
    assert two_sided.sets()[1] == {("user", 3), ("item", 1)}
    assert two_sided.labels_of([3, 1], "user").tolist() == [1, 0]
    assert two_sided.labels_of([3, 1], side="item").tolist() == [0, 1]
    for side, message in [(None, "pass side"), ("shop", "no side 'shop'")]:
        with pytest.raises(bigcomm.ParameterError, match=message):
            two_sided.labels_of([1], side)
