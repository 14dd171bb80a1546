import uuid

import igraph
import networkx as nx
import pyarrow as pa
import pytest

import bigcomm

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "graph.graphml"


def triangle(names):
    edges = pa.table({"source": names, "target": [*names[1:], names[0]]})
    return pa.table({"node": names, "community": [0, 0, 1]}), edges


@pytest.mark.parametrize("method", ["auto", "mixed", "di-sim"])
def test_networkx_and_igraph_read_the_graph_and_its_columns(method, path):
    graph = nx.les_miserables_graph()
    graph = nx.DiGraph(list(graph.edges(data=True))) if method == "di-sim" else graph
    found = bigcomm.describe(bigcomm.detect(graph, 3, method=method), graph)
    found.write(path)
    read = nx.read_graphml(path)
    assert read.is_directed() == graph.is_directed() and read.adj == graph.adj
    for row in found.nodes.to_pylist():
        assert read.nodes[row["node"]] == pytest.approx(row)
        assert type(read.nodes[row["node"]]["community"]) is int
    other = igraph.Graph.Read_GraphML(str(path))
    for name in ("node", "community", "status", "degree", "inner_degree"):
        assert other.vs[name] == found.nodes[name].to_pylist()
    assert sum(other.es["weight"]) == graph.size("weight")


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (['<a b="c">', "&amp;", "é]]>"], None),
        ([2**63 - 1, -1, 2**53 + 1], None),
        ([uuid.UUID(int=at) for at in range(3)], None),
        (["a\x1b", "b\0", "c\n"], ["a\\x1b", "b\\x00", "c\\n"]),
        (["a\x1b", "a\\x1b", "b"], ["n0", "n1", "n2"]),
    ],
)
def test_any_id_is_text(names, ids, path):
    bigcomm.describe(*triangle(names)).write(path)
    read = nx.read_graphml(path)
    assert set(read) == set(ids or map(str, names)) and read.number_of_edges() == 3
    assert igraph.Graph.Read_GraphML(str(path)).ecount() == 3


def test_sides_tell_equal_ids_apart(path):
    edges = pa.table({"user": [1, 1, 2], "item": [1, 2, 2]})
    bigcomm.describe(bigcomm.detect(edges, 1, bipartite=True), edges).write(path)
    read = nx.read_graphml(path)
    assert set(read["user:1"]) == {"item:1", "item:2"}
    assert (read.nodes["item:2"]["node"], read.nodes["item:2"]["side"]) == (2, "item")


def test_a_users_own_columns_and_a_node_without_a_row(path):
    table, edges = triangle(["a", "b", "c"])
    own = {'say "<"': ["x", None, "z"], "flag": [True] * 3, "list": [[1]] * 3}
    bigcomm.describe(pa.table(table.to_pydict() | own)[:2], edges).write(path)
    read = nx.read_graphml(path).nodes
    assert read["a"]['say "<"'] == "x" and read["b"]["flag"] is True
    assert 'say "<"' not in read["b"] and read["c"] == {}
