"""Further formats are read by one call of a library, or refused by name."""

import gzip
import json

import networkx as nx
import pyarrow as pa
import pytest
from pyarrow import orc

from bigcomm.errors import InputError

LINES = """{"source": "007", "target": "7", "weight": 1, "tags": []}

{"target": "7", "source": "a", "weight": 2}
"""


@pytest.mark.parametrize("name", ["e.jsonl", "e.ndjson", "part-0.json", "e.json.gz", "e.txt"])
def test_json_lines(read_text, name):
    data = gzip.compress(LINES.encode()) if name.endswith("gz") else LINES
    assert read_text(data, name, pickled=True).edges == [("007", "7", 1), ("a", "7", 2)]


def test_json_whose_first_block_has_only_whole_weights(read_text, monkeypatch):
    monkeypatch.setattr("bigcomm.io.formats.records.MAX_LINE_BYTES", 200)
    rows = [{"from": 2**60 + 1, "to": at, "weight": 1 if at < 50 else 0.5} for at in range(51)]
    assert read_text("\n".join(map(json.dumps, rows)), "e.jsonl").edges[-1] == (2**60 + 1, 50, 0.5)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["g.json", "g.txt.gz"])
@pytest.mark.parametrize(
    "document", [{"nodes": [{"id": 1}], "links": [{"source": 1}]}, [{"source": 1, "target": 2}]]
)
def test_a_json_document_is_refused_as_json(read_text, document, name, indent):
    data = json.dumps(document, indent=indent).encode()
    with pytest.raises(InputError, match=r"JSON.*(one object a line|\.jsonl)"):
        read_text(gzip.compress(data) if name.endswith("gz") else data, name)


def test_orc(read, tmp_path):
    orc.write_table(
        pa.table({"x": [[1]], "to": [2], "from": [1], "weight": [0.5]}), tmp_path / "e.orc"
    )
    assert read(tmp_path / "e.orc", pickled=True).edges == [(1, 2, 0.5)]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("grid.graph", "METIS"),
        ("g.sif", "SIF"),
        ("g.col.gz", "DIMACS"),
        ("g.adjlist", "read_adjlist"),
        ("g.gexf", "read_gexf"),
        ("g.xlsx", "spreadsheet"),
        ("g.csv.zip", "unpack"),
        ("g.avro", "Avro"),
    ],
)
def test_foreign_formats_are_named(read_text, name, form):
    with pytest.raises(InputError, match=form):
        read_text("4 4\n2 3\n1 4\n1 4\n2 3\n", name)


def test_columns_vouch_for_an_edge_list(read_text):
    assert read_text("1 2\n", "my.graph", columns=(0, 1)).edges == [(1, 2)]
    assert read_text("a pp b\n", "my.sif", columns=(0, 2)).edges == [("a", "b")]


def test_a_size_line_as_a_comment(read_text):
    with pytest.raises(InputError, match="no size line"):
        read_text(
            "%MatrixMarket matrix coordinate pattern symmetric \n% 3 3 2\n2 1\n3 2\n", "a.mtx"
        )


@pytest.mark.parametrize("section", ["*Links", "*Bipartite 3"])
def test_pajek_sections_that_igraph_skips(read_text, section):
    with pytest.raises(InputError, match=r"not Pajek's own.*\*Edges"):
        read_text(f"*Vertices 3\n{section}\n1 2\n", "a.net")


@pytest.mark.parametrize("text", ["*Arcs\n1 2\n*Edges\n2 3\n", "*Edges\n2 3\n*Arcs\n1 2\n"])
def test_pajek_arcs_beside_edges(read_text, text):
    assert read_text(f"*Vertices 3\n{text}", "a.net").edges == [(1, 2), (2, 3)]
    with pytest.raises(InputError, match=r"both \*Arcs and \*Edges"):
        read_text(f"*Vertices 3\n{text}", "a.net", directed=True)


def test_an_empty_pajek_section_decides_nothing(read_text):
    assert read_text("*Vertices 2\n*Arcs\n2 1\n*Edges\n", "a.net", directed=True).edges == [(2, 1)]
    found = read_text("*Vertices 2\n*Edges\n1 2\n*Arcs\n% none\n", "a.net", directed=True)
    assert found.edges == [(1, 2), (2, 1)]


def graphml(key="", node="", edge=">"):
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{key}'
        f'<graph edgedefault="undirected"><node id="a">{node}</node><node id="b"/>'
        f'<edge source="a" target="b" {edge}</edge></graph></graphml>'
    )


def test_graphml_that_igraph_would_read_in_part(read_text):
    with pytest.raises(InputError, match="nested"):
        read_text(graphml(node='<graph><node id="c"/></graph>'), "a.graphml")
    with pytest.raises(InputError, match="edgedefault"):
        read_text(graphml(edge='directed="true">'), "a.graphml", directed=True)
    for target in ("", 'for="all"'):
        key = f'<key id="w" {target} attr.name="weight" attr.type="double"/>'
        text = graphml(key, edge='><data key="w">2</data>')
        with pytest.raises(InputError, match="weights 'weight' would be lost"):
            read_text(text, "a.graphml")
    found = read_text(text, "a.graphml", weight=False)
    assert (found.edges, "igraph says" in found.warnings[0]) == ([("a", "b")], True)


def test_value_is_a_graphs_weight_too(read, tmp_path):
    graph = nx.Graph([("Zoë", "b", {"value": 3, "graphics": {"width": 1}})])
    nx.write_gml(graph, tmp_path / "a.gml")
    for source in (graph, tmp_path / "a.gml"):
        assert (read(source).edges, read(source).warnings) == ([("Zoë", "b", 3)], [])
