import csv
import json
import os

import networkx as nx
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from pyarrow import fs

import bigcomm
from bigcomm.description.communities import most_central
from bigcomm.engine.spill import Spill
from bigcomm.methods.table import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")

EDGES = pa.table({"from": list("aabcdde"), "to": list("bccdeff")})
LABELS = pa.table({"node": list("abcdef"), "community": [0, 0, 0, 1, 1, 1]})


def network(directed=False, weighted=True):
    graph = nx.planted_partition_graph(4, 30, 0.4, 0.03, seed=0, directed=directed)
    rng = np.random.default_rng(0)
    for *_, data in graph.edges(data=True):
        data |= {"weight": rng.uniform(0.5, 3)} if weighted else {}
    graph.add_node(500)
    graph.add_edge(600, 601, **({"weight": 1.0} if weighted else {}))
    return nx.relabel_nodes(graph, "n{}".format)


def check_against_networkx(rows, labels, graph):
    """`labels` maps each node to its community. Returns each node's inner degree."""
    graph = nx.MultiGraph(list(graph.edges(data=True)))  # both arcs of a pair count
    graph.add_nodes_from(labels)
    assert [row["community"] for row in rows] == sorted(set(labels.values()) - {-1})
    inner_degrees = dict.fromkeys(labels, 0)
    for row in rows:
        members = {node for node, label in labels.items() if label == row["community"]}
        inside, cut = graph.subgraph(members), nx.cut_size(graph, members, weight="weight")
        inner_degrees |= dict(inside.degree(weight="weight"))
        conductance = cut and nx.conductance(graph, members, set(graph) - members, "weight")
        figures = [row[name] for name in ("size", "inner_weight", "outer_weight", "conductance")]
        assert figures == pytest.approx([len(members), inside.size("weight"), cut, conductance])
        ranked = sorted(members, key=lambda n: (-inner_degrees[n], -graph.degree(n, "weight"), n))
        assert row["key_members"] == ranked[:5]
    return inner_degrees


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_the_figures_are_those_of_networkx(method, weighted):
    graph = network(METHODS[method].kind == "directed", weighted)
    result = bigcomm.detect(graph, None if method == "leiden" else 4, method=method)
    found, labels = (
        bigcomm.describe(result, graph),
        dict(zip(result.nodes, result.labels, strict=True)),
    )
    inner_degrees = check_against_networkx(found.communities.to_pylist(), labels, graph)
    assert found.nodes.drop_columns(["degree", "inner_degree"]) == result.to_arrow()
    nodes = found.nodes.to_pydict()
    assert nodes["degree"] == pytest.approx([graph.degree(n, "weight") for n in nodes["node"]])
    assert nodes["inner_degree"] == pytest.approx([inner_degrees[n] for n in nodes["node"]])
    expected = {}
    for *ends, weight in graph.edges(data="weight", default=1):
        pair = tuple(sorted(labels[end] for end in ends))
        if 0 <= pair[0] < pair[1]:
            expected[pair] = expected.get(pair, 0) + weight
    links = found.links.to_pydict()
    assert list(zip(links["source"], links["target"], strict=True)) == sorted(expected)
    assert links["weight"] == pytest.approx([expected[pair] for pair in sorted(expected)])


def test_every_level_is_described_and_names_its_parents():
    graph = nx.relabel_nodes(nx.ring_of_cliques(24, 5), "n{}".format)
    result = bigcomm.detect(graph, hierarchy=True)
    rows = bigcomm.describe(result, graph).communities.to_pylist()
    assert len(result.levels) > 1
    for depth, level in enumerate(result.levels):
        own = [row for row in rows if row["level"] == depth]
        check_against_networkx(own, dict(zip(result.nodes, level, strict=True)), graph)
        for row in own:
            above = set(result.levels[depth - 1][level == row["community"]]) if depth else {-1}
            assert above == {row["parent"]}


def test_a_table_in_any_order_with_gaps_and_nodes_without_a_community():
    graph, rng = network(), np.random.default_rng(1)
    labels = {n: int(rng.choice([-1, 3, 900, 2**25 - 1])) for n in rng.permutation(graph).tolist()}
    table = pa.table({"node": list(labels), "community": list(labels.values())})
    found = bigcomm.describe(table, graph)
    rows = found.communities.to_pylist()
    check_against_networkx(rows, labels, graph)
    assert found.nodes["node"] == table["node"]
    assert found.links["target"].to_pylist() == [900, 2**25 - 1, 2**25 - 1]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_a_polars_frame_with_a_column_of_its_own(kind, tmp_path):
    frame = pl.DataFrame(LABELS).with_columns(pl.col("node").cast(kind), note=pl.lit("x"))
    found = bigcomm.describe(frame, EDGES)
    assert found.communities["key_members"].to_pylist() == [list("cab"), list("def")]
    found.write(tmp_path / "graph.graphml")
    assert nx.read_graphml(tmp_path / "graph.graphml").nodes["a"]["note"] == "x"


def test_a_graph_without_edges_is_refused():
    with pytest.raises(bigcomm.InputError, match="has no edge"):
        bigcomm.describe(LABELS, nx.empty_graph("abcdef"))


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_file_tells_that_the_graph_is_bipartite(ending, tmp_path):
    pairs = [(user, item) for user in range(8) for item in range(6) if user % 2 == item % 2]
    edges = pa.table(dict(zip(["user", "item"], zip(*pairs, strict=True), strict=True)))
    bigcomm.detect(edges, bipartite=True).write(path := tmp_path / f"result.{ending}")
    rows = bigcomm.describe(path, edges).communities.to_pylist()
    assert sorted(row["key_members"] for row in rows) == [[0, 2, 4, 0, 2], [1, 3, 5, 1, 3]]
    assert rows[0]["key_sides"] == ["item"] * 3 + ["user"] * 2 and rows[0]["size"] == 7


@pytest.mark.parametrize("labels", [[0] * 6, range(6)])
def test_one_community_or_one_for_each_node(labels, tmp_path):
    found = bigcomm.describe(LABELS.set_column(1, "community", [labels]), EDGES)
    alone = labels[1]
    assert found.communities["conductance"].to_pylist() == [alone] * len(set(labels))
    assert found.links["weight"].to_pylist() == [1] * 7 * alone
    found.write(tmp_path / "page.html")
    assert ("<strong>one community" in (tmp_path / "page.html").read_text()) != alone


def test_the_most_central_are_those_of_a_full_sort():
    rng = np.random.default_rng(0)
    codes = (rng.pareto(0.7, 5000).clip(0, 300) - 1).astype(np.int32)
    inner, degrees = rng.integers(0, 30, (2, 5000)).astype(float)
    order = np.lexsort((-degrees, -inner))
    expected = [order[codes[order] == code][:5] for code in range(codes.max() + 1)]
    np.testing.assert_array_equal(most_central(codes, inner, degrees, 5)[0], np.hstack(expected))


def test_all_engines_give_the_same_tables_and_files(tmp_path, monkeypatch):
    bigcomm.models.planted(9000, 60_000, 5, 0.15).write(edges := tmp_path / "edges.parquet")
    result = bigcomm.detect(edges, hierarchy=True)

    def outputs(engine, **options):
        graph = bigcomm.load(edges, **options)
        assert graph.adjacency.store.engine == engine
        found, paths = bigcomm.describe(result, edges, **options), ["a.html", "a.graphml"]
        assert bigcomm.describe(result, graph).communities == found.communities
        for path in paths:
            found.write(tmp_path / path)
        return (
            found.communities,
            found.links,
            found.nodes,
            *((tmp_path / p).read_bytes() for p in paths),
        )

    expected = outputs("memory")
    local = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        assert outputs("dask", client=client) == expected
    monkeypatch.setattr(Spill, "budget", property(lambda _: 0, lambda *_: None), raising=False)
    assert outputs("disk") == expected


def test_the_table_of_communities_is_written(tmp_path):
    names = {"a": 'x "y", z', "b": "=1+1", "c": "ü\n"}
    edges = [[names.get(each, each) for each in column] for column in EDGES.to_pydict().values()]
    table = LABELS.set_column(0, "node", [[names.get(each, each) for each in "abcdef"]])
    found = bigcomm.describe(table, pa.table(edges, ["from", "to"]))
    found.write("c.parquet", filesystem=fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()))
    assert pq.read_table(tmp_path / "c.parquet").to_pylist() == found.communities.to_pylist()
    found.write(tmp_path / "c.csv")
    with open(tmp_path / "c.csv", encoding="utf-8", newline="") as file:
        written = [json.loads(row["key_members"]) for row in csv.DictReader(file)]
    assert written == found.communities["key_members"].to_pylist()
    with pytest.raises(bigcomm.ParameterError, match=r"must end in one of \.html"):
        found.write(tmp_path / "c.pdf")
    assert sorted(os.listdir(tmp_path)) == ["c.csv", "c.parquet"]


def test_a_result_of_another_graph_is_warned_of():
    table = pa.table({"node": list("abcdez"), "community": [0, 0, 0, 1, 1, 1]})
    with pytest.warns(bigcomm.BigcommWarning) as caught:
        rows = bigcomm.describe(table, EDGES).communities.to_pylist()
    assert [str(each.message)[:18] for each in caught] == [
        "the result lacks 1",
        "the graph lacks 1 ",
    ]
    assert (rows[1]["size"], rows[1]["inner_weight"], rows[1]["outer_weight"]) == (3, 1, 3)
    result = bigcomm.detect(EDGES, 2, count_repeats=True)
    with pytest.warns(
        bigcomm.BigcommWarning, match="7 weighted edges, but is described on 7 edges"
    ):
        bigcomm.describe(result, EDGES)


def test_levels_that_the_labels_have_left_are_dropped():
    with pytest.warns(bigcomm.BigcommWarning, match="none of the result's levels"):
        found = bigcomm.describe(LABELS.append_column("level_0", [[0] * 6]), EDGES)
    assert "level" not in found.communities.column_names and len(found.communities) == 2


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pa.table({"node": ["x"], "community": [0]}), {}, "label no node"),
        (pa.concat_tables([LABELS, LABELS[:1]]), {}, "several rows for the node 'a'"),
        (LABELS.drop_columns("community"), {}, "needs the columns"),
        ([0, 0, 0, 1, 1, 1], {}, "must be a Result"),
        (LABELS, {"K": 2}, "no option of describe"),
        (
            pa.table(LABELS.to_pydict() | {"level_0": [0, 1] * 3, "level_1": LABELS["community"]}),
            {},
            "not nested",
        ),
    ],
)
def test_clear_errors(table, options, message):
    with pytest.raises(bigcomm.InputError, match=message):
        bigcomm.describe(table, EDGES, **options)
