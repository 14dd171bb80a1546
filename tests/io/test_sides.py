"""Bipartite graphs, whose two columns are separate spaces of ids, and counted repeats."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import bigcomm
from bigcomm.errors import BigcommWarning, InputError, ParameterError
from bigcomm.io.output import write_table
from bigcomm.io.tables import match_nodes, read_table, sides_of
from bigcomm.methods.table import METHODS
from bigcomm.spectral_embedding import embed

RATINGS = pa.table({"user_id": [1, 1, 2, 2], "item_id": [1, 2, 1, 3]})
ARCS = [[0, 0, 1, 1, 0], [0, 0, 1, 0, 1], *[[0] * 5] * 3]


def nodes_of(graph):
    return list(zip(graph.sides.to_pylist(), graph.nodes.tolist(), strict=True))


@pytest.mark.parametrize("directed", [False, True])
def test_each_side_has_its_own_ids(directed):
    graph = bigcomm.load(RATINGS, bipartite=True, directed=directed)
    assert graph.nodes.tolist() == [1, 2, 1, 2, 3]
    assert graph.sides.to_pylist() == ["user_id"] * 2 + ["item_id"] * 3
    arcs = np.array(ARCS)
    assert graph.to_scipy().toarray().tolist() == (arcs if directed else arcs + arcs.T).tolist()
    assert graph.report["input"]["self_loops"] == 0
    assert graph.to_igraph().vs["type"] == [False, False, True, True, True]


@pytest.mark.parametrize(
    "ids", [str, lambda id: id, lambda id: id * 2**40 - 7], ids=["text", "dense", "hashed"]
)
@pytest.mark.parametrize("threads", [1, 3])
def test_sides_against_sets(tmp_path, ids, threads):
    rng, rows = np.random.default_rng(0), set()
    for part in range(5):
        users, items = (list(map(ids, rng.integers(size, size=300).tolist())) for size in (900, 70))
        pq.write_table(
            pa.table({"a": [*users, None], "b": [*items, ids(5000)]}), tmp_path / f"{part}.parquet"
        )
        rows |= {(("a", user), ("b", item)) for user, item in zip(users, items, strict=True)}
    graph = bigcomm.load(tmp_path, bipartite=True, directed=True, threads=threads)
    nodes = nodes_of(graph)
    assert nodes == sorted({node for row in rows for node in row} | {("b", ids(5000))})
    assert {(nodes[a], nodes[b]) for a, b in zip(*graph.to_scipy().nonzero(), strict=True)} == rows


def test_the_names_of_the_sides(tmp_path):
    (tmp_path / "out.ratings").write_text("% bip unweighted\n1 1\n2 1\n")
    graph = bigcomm.load(tmp_path / "out.ratings", bipartite=True)
    assert nodes_of(graph) == [("source", 1), ("source", 2), ("target", 1)]
    (tmp_path / "tags.csv").write_text("tag,who\nx,1\n1,1\n")
    graph = bigcomm.load(tmp_path / "tags.csv", bipartite=True, columns=("who", "tag"))
    assert nodes_of(graph) == [("who", "1"), ("tag", "1"), ("tag", "x")]


@pytest.mark.parametrize(
    "names",
    [
        ("user_id", "item_id"),
        ("userId", "movieId"),
        ("Product", "buyer"),
        (":START_ID(A)", ":END_ID(B)"),
    ],
)
def test_numbers_that_may_mean_two_things_are_refused(names):
    with pytest.raises(InputError, match=r"the id 1 is in both.*bipartite=True"):
        bigcomm.load(RATINGS.rename_columns(names))
    graph = bigcomm.load(RATINGS.rename_columns(names), bipartite=False)
    assert (graph.n_nodes, graph.sides, graph.report["warnings"]) == (3, None, [])
    apart = bigcomm.load(pa.table({names[0]: [1, 2], names[1]: [3, 3]}))
    assert (apart.n_nodes, apart.sides, apart.report["warnings"]) == (3, None, [])


def test_other_unusual_ids_stay_one_space():
    with pytest.warns(BigcommWarning, match="'user_id' and 'friend_id'.*bipartite="):
        assert bigcomm.load(RATINGS.rename_columns(["user_id", "friend_id"])).n_nodes == 3
    for names in (("src_id", "dst_id"), ("from_item_id", "to_item_id"), ("item1_id", "item2_id")):
        assert bigcomm.load(RATINGS.rename_columns(names)).report["warnings"] == []


def test_a_rectangular_matrix_is_bipartite():
    matrix = sparse.csr_array([[0, 2, 0], [3, 0, 0]])
    graph = bigcomm.load(matrix)
    assert nodes_of(graph) == [("row", 0), ("row", 1), *(("column", at) for at in range(3))]
    assert (graph.to_scipy()[:2, 2:] != matrix).nnz == 0
    assert nodes_of(bigcomm.load(matrix, directed=True, bipartite=True)) == nodes_of(graph)
    square = bigcomm.load(np.ones((3, 3)), bipartite=True)
    assert (square.n_nodes, square.n_edges) == (6, 9)


def test_further_nodes_need_their_side():
    graph = bigcomm.load(RATINGS, bipartite=True, nodes={"user_id": [2, 3]})
    assert graph.nodes.tolist() == [1, 2, 3, 1, 2, 3]
    for nodes in ([9], {"users": [9]}):
        with pytest.raises(ParameterError, match="'user_id' or 'item_id'"):
            bigcomm.load(RATINGS, bipartite=True, nodes=nodes)


@pytest.mark.parametrize("ending", ["parquet", "csv"])
@pytest.mark.parametrize("names", [("user_id", "item_id"), ("0", "1")])
def test_a_table_is_matched_by_node_and_side(tmp_path, ending, names):
    graph = bigcomm.load(RATINGS.rename_columns(names), bipartite=True)
    table = pa.table({"node": graph.ids, "side": graph.sides, "community": range(5)})
    for rows, expected in (([0, 1, 2, 3, 4], [0, 1, 2, 3, 4]), ([3, 2, 0], [2, -1, 1, 0, -1])):
        write_table(table.take(rows), tmp_path / f"out.{ending}")
        back = read_table(tmp_path / f"out.{ending}")
        assert (
            match_nodes(graph.ids, graph.sides, back["node"], sides_of(back)).tolist() == expected
        )


def test_matching_without_sides():
    ids, sides = pa.array([1, 2, 1]), pa.array(["user", "user", "item"])
    assert match_nodes(ids[:2], sides[:2], pa.array(["2"]), None).tolist() == [-1, 0]
    assert match_nodes(ids[:2], None, ids[:2], None).tolist() == [0, 1]
    assert match_nodes(ids, sides, ids, sides[::-1]).tolist() == [2, 1, 0]
    for pair in ((sides, None), (None, sides)):
        with pytest.raises(InputError, match="each of two sides"):
            match_nodes(ids, pair[0], ids, pair[1])
    with pytest.raises(InputError, match="no name in common"):
        match_nodes(ids, sides, ids, pa.array([*"aab"]))


@pytest.mark.parametrize(
    ("directed", "expected"), [(False, [[0, 3], [3, 0]]), (True, [[0, 2], [1, 0]])]
)
def test_repeats_are_counted(tmp_path, directed, expected):
    (tmp_path / "log.csv").write_text("from,to,weight\n1,2,9\n2,1,9\n1,2,9\n1,1,9\n,2,9\n")
    graph = bigcomm.load(tmp_path / "log.csv", count_repeats=True, directed=directed)
    assert (graph.to_scipy().toarray().tolist(), graph.report["weighted"]) == (expected, True)
    with pytest.raises(ParameterError, match="count_repeats"):
        bigcomm.load(np.eye(3), count_repeats=True)


@pytest.fixture(scope="module")
def shop():
    """Users and items with the same numbers, in three communities of each."""
    return bigcomm.models.planted(400, 12_000, 3, 0.1, exponent=None, directed=True)


@pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
@pytest.mark.parametrize("method", METHODS)
def test_every_methods_communities_span_both_sides(shop, method, tmp_path):
    options = {"method": method, "bipartite": True}
    result = bigcomm.detect(shop.edges(), **options)
    assert result.K == 3
    assert bigcomm.metrics.ari(shop.labels[result.nodes], result.labels) > 0.98
    result.write(tmp_path / "out.csv")
    again = bigcomm.detect(shop.edges(), seed=1, previous=tmp_path / "out.csv", **options)
    assert again.report["previous"]["compared"] == 800
    assert again.report["previous"]["churn"] < 0.01


def test_an_embedding_keeps_its_sides(shop):
    found = embed(shop.edges(), 3, bipartite=True)
    assert found.to_arrow()["side"].to_pylist() == ["source"] * 400 + ["target"] * 400
    assert (found.eigenvalues > 0).all()
