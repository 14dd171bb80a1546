"""Folders as Spark, warehouses and table formats leave them."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

import bigcomm
from bigcomm.errors import InputError
from bigcomm.graph import build

EDGES = pa.table({"source": [1, 2, 3], "target": [2, 3, 1], "weight": [1, 2, 2], "day": [1, 1, 2]})
MANUAL = (Path(__file__).parents[2] / "docs" / "stores.md").read_text()


def put(folder, *names):
    """One edge in each of these files: (0, 1) in the first, (1, 2) in the second, and so on."""
    for at, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"src": [at], "dst": [at + 1]}), folder / name)


@pytest.mark.parametrize("key", ["source", "weight"])
def test_a_partition_key_that_is_part_of_the_edge(read, tmp_path, key):
    pq.write_to_dataset(EDGES, tmp_path, [key])
    for source in (tmp_path, f"{tmp_path}/*/*.parquet", list(tmp_path.iterdir())):
        with pytest.raises(InputError, match=f"partitioned by '{key}'.*pyarrow.dataset"):
            read(source)
    assert read(ds.dataset(tmp_path, partitioning="hive")).edges == read(EDGES).edges


def test_other_partition_keys(read, tmp_path):
    pq.write_to_dataset(EDGES, folder := tmp_path / "weight=0.5" / "edges", ["day"])
    assert read(folder).edges == read(EDGES).edges
    with pytest.raises(InputError, match="partitioned by 'day'"):
        read(folder, weight="day")


def test_what_warehouses_leave_beside_the_parts(read, tmp_path):
    put(tmp_path, "2024/data_0.parquet", "_NULL_/data_1.parquet", "0000_part_00.parquet")
    (tmp_path / "manifest").write_text('{"entries": []}')
    assert read(tmp_path).edges == read(f"{tmp_path}/**/*").edges == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize("inside", ["", "dt=1", "*/*.parquet", "dt=1/part-0.parquet"])
def test_an_unfinished_job(read, tmp_path, inside):
    put(tmp_path, "dt=1/part-0.parquet", "_temporary/0/dt=1/part-1.parquet")
    with pytest.raises(InputError, match="unfinished"):
        read(tmp_path / inside)
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path / inside).edges == [(0, 1)]


@pytest.mark.parametrize("inside", ["", "base_0000005", "*/*", "base_0000005/bucket_00000"])
def test_a_transactional_hive_table(read, tmp_path, inside):
    put(tmp_path, "base_0000005/bucket_00000", "delete_delta_0000006_0000006_0000/bucket_00000")
    with pytest.raises(InputError, match=r"Hive table.*deleted rows"):
        read(tmp_path / inside)


def test_folders_that_only_resemble_tables(read, tmp_path):
    put(tmp_path, "data/base_2024/edges.parquet")
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata" / "notes.json").touch()
    assert read(tmp_path / "data").edges == [(0, 1)]


def assert_refused_everywhere(folder, line):
    part = next(folder.rglob("day=1/*.parquet"))
    for source in (folder, part.parent.parent, part.parent, part, f"{folder}/**/*.parquet"):
        with pytest.raises(InputError, match=rf"deleted rows.*{line}"):
            bigcomm.load(source)


def run_example(library, **names):
    """Run the manual's example for a library, and return the edges that it loaded."""
    (code,) = (each for each in re.findall(r"```py\n(.*?)```", MANUAL, re.S) if library in each)
    exec(code, names := {"bigcomm": bigcomm, **names})
    return names["graph"].nodes.tolist(), names["graph"].n_edges


def test_a_delta_table(tmp_path, monkeypatch):
    deltalake = pytest.importorskip("deltalake")
    monkeypatch.chdir(tmp_path)
    deltalake.write_deltalake(
        "warehouse/calls", EDGES.set_column(3, "day", [[1, 20, 20]]), partition_by="day"
    )
    deltalake.DeltaTable("warehouse/calls").delete("source = 2")
    assert_refused_everywhere(tmp_path / "warehouse" / "calls", "DeltaTable")
    assert run_example("deltalake") == ([1, 3], 1)


def test_an_iceberg_table(tmp_path):
    catalogs = pytest.importorskip("pyiceberg.catalog.sql")
    catalog = catalogs.SqlCatalog("own", uri="sqlite://", warehouse=tmp_path.as_uri())
    catalog.create_namespace("telecom")
    table = catalog.create_table("telecom.calls", EDGES.schema)
    with table.update_spec() as spec:
        spec.add_identity("day")
    table.append(EDGES.set_column(3, "day", [[1, 20, 20]]))
    table.delete("source = 2")
    assert_refused_everywhere(tmp_path / "telecom" / "calls", "load_table")
    assert run_example("catalog", catalog=catalog) == ([1, 3], 1)


def test_globs(read, tmp_path, monkeypatch):
    put(tmp_path, "a.parquet", "x/b.parquet", "x/y/c.parquet", "x/_d.parquet", "x [1]/e.parquet")
    monkeypatch.chdir(tmp_path)
    firsts = {"*.parquet": [0], "?/*": [1, 2], "**/[ac].parquet": [0, 2], "x/_*": [3], "x [1]": [4]}
    for pattern, expected in {**firsts, "./x/**": [1, 2], "x/../a*": [0]}.items():
        assert [edge[0] for edge in read(pattern).edges] == expected, pattern
    assert read((tmp_path / "x [1]" / "e.parquet").as_uri()).edges == [(4, 5)]


def test_a_broken_link_is_a_missing_part(read, tmp_path):
    put(tmp_path, "dt=1/a.parquet")
    (tmp_path / "dt=1" / "b.parquet").symlink_to("gone")
    for source in (tmp_path, f"{tmp_path}/*/*.parquet"):
        with pytest.raises(InputError, match=r"b\.parquet is a link that leads nowhere"):
            read(source)


@pytest.mark.parametrize("path", [".", "x", "x/", "*/*.parquet", "x/a.parquet"])
def test_any_file_system(read, tmp_path, path):
    put(tmp_path, "x/a.parquet")
    rooted = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    assert read(path, filesystem=rooted, pickled=True).edges == [(0, 1)]


def test_a_file_that_is_replaced_while_it_is_read(tmp_path, run):
    (tmp_path / "edges.csv").write_text("1,2\n")

    def replace(_):
        (tmp_path / "edges.csv").write_text("3,4\n5,6\n")

    with pytest.raises(InputError, match="changed while it was being read"):
        build.read_graph(tmp_path / "edges.csv", build.ReadOptions(), None, run, replace)
