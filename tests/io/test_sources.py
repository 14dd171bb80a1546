"""Folders, typed files, tables, matrices and graphs."""

import gzip
import pickle
import subprocess
import sys

import duckdb
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from scipy import sparse

from bigcomm.errors import InputError, ParameterError, ResourceError
from bigcomm.io.options import ReadOptions
from bigcomm.io.sources import open_edges


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("ca-GrQc.txt", 5242, 14484),
        ("soc-sign-bitcoinalpha.csv.gz", 3783, 14124),
        ("out.petster-hamster", 2426, 16631),
        ("soc-hamsterster.edges", 2426, 16630),
        ("web-polblogs.mtx", 643, 2280),
        ("soc-dolphins.mtx", 62, 159),
        ("511145.protein.physical.links.v12.0.txt.gz", 3043, 42658),
        ("stock_industry.csv", 2952, 2908),
        ("lesmis.net", 77, 254),
        ("polbooks.gml", 105, 441),
        ("lesmis.graphml", 77, 254),
    ],
)
@pytest.mark.filterwarnings("ignore::bigcomm.errors.BigcommWarning")
def test_published_files(shared_data, name, nodes, edges):
    import bigcomm

    graph = bigcomm.load(shared_data / "wild" / name)
    assert (graph.n_nodes, graph.n_edges) == (nodes, edges)


def test_a_spark_folder(read, tmp_path):
    write(tmp_path / "dt=1" / "part-0.snappy.parquet", src=[1], dst=[2])
    write(
        tmp_path / "dt=2" / "000000_0", dst=pa.array([3], pa.int32()), src=pa.array([2], pa.int32())
    )
    write(tmp_path / "dt=2" / "part-1.parquet", src=[], dst=[])
    write(tmp_path / "_temporary" / "0" / "part-9.parquet", src=[8], dst=[9])
    for name in ("_SUCCESS", "dt=1/part-2.parquet"):
        (tmp_path / name).touch()
    (tmp_path / "dt=1" / ".part-0.snappy.parquet.crc").write_bytes(b"crc\0")
    for source in (tmp_path, f"{tmp_path}/*", f"{tmp_path}/**/*", [*tmp_path.glob("dt=*")] * 2):
        assert read(source, pickled=True).edges == [(1, 2), (2, 3)]


def test_a_folder_of_text_parts(read, tmp_path):
    (tmp_path / "a.csv").write_text("from,to\n1,2\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"to,from\nx,2\n"))
    (tmp_path / "c.csv").write_text("from,to\n")
    assert read(tmp_path).edges == [("1", "2"), ("2", "x")]


def test_text_parts_share_their_header(read, tmp_path):
    (tmp_path / "a.csv").write_text("who,whom\n1,2\n")
    (tmp_path / "b.csv").write_text("who,whom\nx,y\n")
    assert read(tmp_path).edges == [("1", "2"), ("x", "y")]


def test_a_file_split_after_its_header(read, tmp_path):
    (tmp_path / "xaa").write_text("id,from,to,weight\n7,1,2,0.5\n")
    (tmp_path / "xab").write_text("8,2,3,1.5\n")
    assert read(tmp_path).edges == [(1, 2, 0.5), (2, 3, 1.5)]


@pytest.mark.parametrize(
    "columns",
    [
        {"src": [1], "other": [2]},
        {"src": ["1"], "dst": ["2"]},
        {"src": [1], "dst": [2], "weight": [1]},
        None,
    ],
    ids=["renamed", "text", "weighted", "cut short"],
)
def test_a_part_that_differs_is_named(read, tmp_path, columns):
    write(tmp_path / "part-0.parquet", src=[1], dst=[2])
    if columns:
        write(tmp_path / "part-1.parquet", **columns)
    else:
        (tmp_path / "part-1.parquet").write_bytes((tmp_path / "part-0.parquet").read_bytes()[:-9])
    with pytest.raises(InputError, match=r"part-1\.parquet"):
        read(tmp_path)


def test_a_versioned_table_is_refused(read, tmp_path):
    write(tmp_path / "_delta_log" / "0.parquet", src=[1], dst=[2])
    with pytest.raises(InputError, match="deleted rows"):
        read(tmp_path)


@pytest.mark.parametrize("name", ["absent.csv", "*.csv", ""])
def test_nothing_to_read(read, tmp_path, name):
    with pytest.raises(InputError, match="check the path"):
        read(tmp_path / name)


def test_only_the_needed_columns_are_read(read, tmp_path):
    path = tmp_path / "wide.parquet"
    write(path, payload=["x" * 500], source=[1], nested=[{"source": 1}], target=[2])
    chunk = pq.read_metadata(path).row_group(0).column(0)
    with path.open("rb+") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    assert read(path).edges == [(1, 2)]
    assert read(pd.DataFrame({"junk": [object()], "from": [1], "to": [2]})).edges == [(1, 2)]


def test_large_files_come_in_bounded_parts(tmp_path):
    ids = np.arange(1_300_000)
    table = pa.table({"source": ids, "target": ids, "weight": np.where(ids == 1_200_000, -1, 1)})
    pq.write_table(table, tmp_path / "edges.parquet", row_group_size=100_000)
    for source in (tmp_path / "edges.parquet", table):
        parts = open_edges(source, ReadOptions(weight=False)).parts
        sizes = [len(batch.source) for part in parts for batch in part()]
        assert (len(parts), sum(sizes)) == (3, len(ids))
        assert max(sizes) <= 2**20
        sent = parts[-1].portable() if source is table else parts[-1]
        assert len(pickle.dumps(sent)) < table.nbytes / 4
        with pytest.raises(InputError, match="row 1200001: the weight is -1"):
            list(open_edges(source, ReadOptions()).parts[-1]())


def test_text_batches_grow_to_their_size(tmp_path):
    ids = pa.array(np.arange(200_000)).cast(pa.string())
    write(tmp_path / "edges.parquet", source=ids, target=ids)
    (part,) = open_edges(tmp_path / "edges.parquet", ReadOptions()).parts
    assert [len(batch.source) for batch in part()] == [200_000]


@pytest.mark.parametrize("weight", [np.nan, np.inf, -0.5, None])
def test_bad_weights_name_the_row(read, weight):
    with pytest.raises(InputError, match="row 2: the weight"):
        read(pa.table({"source": [1, 2], "target": [2, 3], "weight": [1.0, weight]}))


EDGES = pa.table({"weight": [1, 2], "dst": ["b", "c"], "other": [0, 0], "src": ["a", "b"]})


@pytest.mark.parametrize(
    "convert",
    [
        pa.Table.to_pandas,
        pl.from_arrow,
        duckdb.from_arrow,
        pa.Table.to_reader,
        lambda t: t.to_batches()[0],
    ],
)
def test_tables(read, convert):
    assert read(convert(EDGES), pickled=True).edges == [("a", "b", 1), ("b", "c", 2)]


def test_a_frame_of_mixed_objects_is_one_id_space(read):
    frame = pd.DataFrame({"a": [2, "x", None], "b": ["1", 2, 2**60 + 1]})
    found = read(frame)
    assert (found.nodes, found.edges) == (["1", str(2**60 + 1), "2", "x"], [("2", "1"), ("x", "2")])


def test_categories(read):
    frame = pl.from_arrow(EDGES).cast({"src": pl.Categorical, "dst": pl.Categorical})
    assert read(frame).edges == read(frame.to_pandas()).edges == read(EDGES).edges


@pytest.mark.parametrize("writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_files(read, tmp_path, writer):
    with writer(tmp_path / "edges.arrow", EDGES.schema) as file:
        file.write_table(EDGES, 1)
    assert read(tmp_path / "edges.arrow", pickled=True).edges == read(EDGES).edges


def test_columns_that_hold_no_ids(read):
    with pytest.raises(InputError, match=r"'when' holds timestamp.*columns="):
        read(pa.table({"when": pa.array([1], pa.timestamp("s")), "who": [1]}))
    with pytest.raises(ParameterError, match="cannot read edges from dict"):
        read({"a": 1})


def test_an_untidy_matrix_is_accepted_and_left_alone(read):
    arrays = (
        np.array([1, 100, 100, 0, 200, 1]),
        np.array([2, 1, 1, 3, 0, 0]),
        np.array([0, 4, 5, 6, 6]),
    )
    matrix = sparse.csr_array(tuple(each.copy() for each in arrays), shape=(4, 4))
    found = read(matrix)
    assert (found.nodes, found.edges) == ([0, 1, 2, 3], [(0, 1, 200), (0, 2, 1)])
    assert matrix.indices.dtype == np.int64
    assert all(map(np.array_equal, arrays, (matrix.data, matrix.indices, matrix.indptr)))


@pytest.mark.parametrize("seed", range(30))
def test_matrices_against_dense(read, monkeypatch, seed):
    monkeypatch.setattr("bigcomm.io.formats.matrices.BATCH_ROWS", 7)
    rng = np.random.default_rng(seed)
    dense = rng.integers(0, 2 + seed % 2, (7, 7)) * (rng.random((7, 7)) < 0.6)
    dense = np.maximum(dense, dense.T)
    dense[tuple(rng.integers(0, 7, 2))] = rng.integers(0, 2)
    convert = [np.array, sparse.csr_matrix, sparse.coo_array, sparse.csc_array, sparse.lil_array]
    for directed in (False, True):
        kept = np.triu(dense) if (dense == dense.T).all() and not directed else dense
        expected = [(i, j, *[kept[i, j]] * int(dense.max() > 1)) for i, j in np.argwhere(kept)]
        assert read(convert[seed % 5](dense), directed=directed, pickled=True).edges == expected


def test_rounding_does_not_double_a_symmetric_matrix(read):
    assert read(np.array([[0, 0.3], [0.1 + 0.2, 0]])).edges == [(0, 1, 0.3)]


def test_other_shapes(read):
    assert read(np.array([[5, 6], [6, 7], [7, 5]])).edges == [(5, 6), (6, 7), (7, 5)]
    matrix = sparse.csr_array([[0, 0, 1], [1, 0, 0]])
    assert read(matrix, directed=True).edges == [(0, 4), (1, 2)]
    with pytest.raises(InputError, match="row 0, column 1: the weight is -1"):
        read(np.array([[0, -1], [-1, 0]]))


def test_matrix_files(read, tmp_path):
    matrix = sparse.csr_array([[0, 2.5, 0], [2.5, 0, 0], [0, 0, 0]])
    sparse.save_npz(tmp_path / "a.npz", matrix)
    scipy.io.mmwrite(tmp_path / "b.mtx", matrix, symmetry="symmetric")
    scipy.io.mmwrite(tmp_path / "c.mtx", matrix, symmetry="general")
    (tmp_path / "d.mtx.gz").write_bytes(gzip.compress((tmp_path / "b.mtx").read_bytes()[1:]))
    (tmp_path / "e.txt").write_bytes((tmp_path / "b.mtx").read_bytes()[1:])
    for path in tmp_path.iterdir():
        found = read(path)
        assert (found.nodes, found.edges) == ([0, 1, 2], [(0, 1, 2.5)])


BANNER = "%%MatrixMarket matrix coordinate pattern general\n"


def test_a_short_matrix_market_file(read_text):
    with pytest.raises(InputError, match="cut short"):
        read_text(BANNER + "3 3 2\n1 2\n", "a.mtx")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"{BANNER}{10**12} {10**12} 1\n1 2\n", "a.mtx"),
        (f"*Vertices {10**12}\n*Edges\n1 2\n", "a.net"),
    ],
)
def test_a_header_that_declares_too_many_nodes(read_text, text, name):
    with pytest.raises(ResourceError, match=r"1,000,000,000,000 nodes.*2,147,483,647"):
        read_text(text, name)


def test_graph_objects(read):
    graph = nx.Graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 3})])
    graph.add_node("lone")
    for source in (graph, igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")):
        found = read(source)
        assert (found.nodes, found.edges) == ([*"abc", "lone"], [("a", "b", 2), ("b", "c", 3)])
        assert read(source, directed=True, weight=False).edges == [
            *map(tuple, ["ab", "ba", "bc", "cb"])
        ]
    assert read(nx.DiGraph([(5, 2**63)]), directed=True).edges == [(5, 2**63)]
    assert read(nx.grid_2d_graph(1, 2)).nodes == ["(0, 0)", "(0, 1)"]
    assert read(igraph.Graph(3, [(0, 1)])).nodes == [0, 1, 2]
    with pytest.raises(InputError, match="one spelling"):
        read(nx.Graph([(1, "1")]))


@pytest.mark.parametrize("ids", [("Zoë & co", "b", "lone"), (2**60 + 1, 2**60 + 2, 2**60 + 3)])
@pytest.mark.parametrize("ending", ["gml", "graphml", "net", "gml.gz"])
def test_graph_files(read, tmp_path, ending, ids):
    graph = nx.Graph([(*ids[:2], {"weight": 2.5})])
    graph.add_node(ids[2])
    writer = {"graphml": nx.write_graphml, "net": nx.write_pajek}.get(ending, nx.write_gml)
    writer(graph, tmp_path / f"graph.{ending}")
    found = read(tmp_path / f"graph.{ending}")
    assert (found.nodes, found.edges) == (list(ids), [(*ids[:2], 2.5)])


def test_a_graph_file_in_another_encoding(read_text):
    data = '*Vertices 3\n1 "é"\n2 "b"\n3 "c"\n*Edges\n1 2 2.5\n2 3\n'.encode("latin-1")
    assert read_text(data, "a.net", encoding="latin-1").edges == [("b", "c", 1), ("é", "b", 2.5)]
    with pytest.raises(InputError, match="encoding="):
        read_text(data, "a.net")


def test_names_replace_only_ids_that_count_the_nodes(read, tmp_path):
    graph = nx.Graph([(0, 1)])
    nx.set_node_attributes(graph, {0: "ann", 1: "bob"}, "name")
    for ending, writer in (("gml", nx.write_gml), ("graphml", nx.write_graphml)):
        writer(graph, tmp_path / f"own.{ending}")
        assert read(tmp_path / f"own.{ending}").nodes == [0, 1]
        igraph.Graph.TupleList([("ann", "bob")]).write(str(tmp_path / f"counted.{ending}"))
        assert read(tmp_path / f"counted.{ending}").nodes == ["ann", "bob"]


def test_files_are_read_and_written_without_pandas(tmp_path):
    write(tmp_path / "a.parquet", src=["a", None], dst=["b", "c"], weight=[1, 2])
    write(tmp_path / "b.parquet", src=[1.0, None], dst=[2**60, 3])
    (tmp_path / "c.csv").write_text('from;to;weight\n"a b";1;1,5\n;2;1\n')
    (tmp_path / "d.jsonl").write_text('{"from": 1, "to": 2, "weight": 1}')
    (tmp_path / "e.csv").write_text("1,2\n2,3\n3,=x\n")
    write(tmp_path / "f.parquet", who=[1], whom=[2], score=[-1])
    script = """if True:
        import pathlib, sys
        import pyarrow as pa
        from bigcomm.io import columns, options, output, sources, tables
        from bigcomm.io.ids import coding as ids
        for path in sorted(pathlib.Path().iterdir()):
            coder = ids.Coder()
            for part in sources.open_edges(path, options.ReadOptions()).parts:
                list(map(coder.encode, part()))
            nodes, _ = ids.merge_vocabularies([coder.finish()])
            for name in ("out.parquet", "out.csv"):
                output.write_table(pa.table({"node": nodes, "copy": nodes}), name)
                tables.match_ids(columns.as_numpy(nodes), tables.read_table(name)["node"])
        print(sorted({"pandas", "igraph", "scipy.sparse", "pyarrow.dataset"} & set(sys.modules)))
    """
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "[]"
