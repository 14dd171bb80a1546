"""Tables are written atomically, and every reader gets the same ids back."""

import errno
import os
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bigcomm.errors import InputError, ResourceError
from bigcomm.io.columns import as_arrow, as_numpy
from bigcomm.io.output import atomic_path, check_destination, write_table
from bigcomm.io.tables import match_ids, read_table

AWKWARD = ["#tag", " padded ", "007", "a,b", 'say "x"', "two\nlines", "tab\there", "北京"]


def result(ids):
    status = pa.array(["assigned"] * len(ids)).dictionary_encode()
    return pa.table({"node": ids, "community": range(len(ids)), "status": status})


@pytest.mark.parametrize("ending", ["parquet", "csv", "tsv"])
@pytest.mark.parametrize("ids", [AWKWARD, [-5, 2**60 + 1, 2**60 + 2], ["ann", "bob"]], ids=str)
def test_readers_get_the_same_ids(tmp_path, ending, ids):
    path = tmp_path / f"out.{ending}"
    write_table(result(ids), path)
    assert read_table(path).to_pydict() == result(ids).to_pydict()
    if ending == "parquet":
        frames = pd.read_parquet(path), pl.read_parquet(path)
    else:
        mark = "," if ending == "csv" else "\t"
        frames = pd.read_csv(path, sep=mark), pl.read_csv(path, separator=mark)
    assert [list(frame["node"]) for frame in frames] == [ids, ids]
    assert [row[0] for row in duckdb.sql(f"from '{path}'").fetchall()] == ids


@pytest.mark.parametrize("ending", ["parquet", "csv"])
@pytest.mark.parametrize(
    "ids",
    [
        pa.array([1, 2**64 - 1], pa.uint64()),
        pa.array(["10", "9"]),
        pa.array([b"\xff\0", b"a"]),
        pa.array([b"\x11", b"\x99"]),
        pa.array([uuid.UUID(int=i).bytes for i in (1, 2**100)], pa.uuid()),
    ],
    ids=lambda ids: str(ids.type),
)
def test_a_table_read_back_still_joins(tmp_path, ending, ids):
    write_table(result(ids), tmp_path / f"out.{ending}")
    back = read_table(tmp_path / f"out.{ending}")["node"]
    assert (
        match_ids(ids[::-1], back).tolist()
        == match_ids(as_numpy(ids)[::-1], back).tolist()
        == [1, 0]
    )


def test_match_ids():
    assert match_ids(np.array([3, 9, 1]), pa.array([1, None, 3, 3])).tolist() == [2, -1, 0]
    assert match_ids(pa.array([-1]), pa.array([2**64 - 1], pa.uint64())).tolist() == [-1]
    assert match_ids(pa.array(["a", None]), pa.array([None], pa.string())).tolist() == [-1, -1]


def test_label_files(tmp_path):
    (tmp_path / "labels.txt").write_text("007 1.1\n7 1.10\n")
    assert read_table(tmp_path / "labels.txt").to_pydict() == {
        "node": ["007", "7"],
        "label": ["1.1", "1.10"],
    }
    (tmp_path / "labels.csv").write_text("team,node\nred,ann\n")
    assert read_table(tmp_path / "labels.csv").to_pydict() == {"team": ["red"], "node": ["ann"]}
    (tmp_path / "mixed.csv").write_text("node,membership_0,membership_1\n1,0.5,0.5\n2,1,0\n")
    assert read_table(tmp_path / "mixed.csv")["membership_1"].to_pylist() == [0.5, 0]


def test_metadata_and_streams(tmp_path):
    write_table(result([1, 2, 3]).to_reader(2), tmp_path / "out.parquet", {"report": "{}"})
    back = read_table(tmp_path / "out.parquet")
    assert (back["node"].to_pylist(), back.schema.metadata) == ([1, 2, 3], {b"report": b"{}"})


@pytest.mark.parametrize("threads", [1, 3])
def test_long_text_keeps_its_order(tmp_path, threads):
    write_table(pa.table({"node": np.arange(500_000)}), path := tmp_path / "out.csv", None, threads)
    assert path.read_text().split() == ["node", *map(str, range(500_000))]


def test_standard_output(capsys):
    write_table(result(["a"]), "-")
    assert capsys.readouterr().out == "node,community,status\na,0,assigned\n"


def test_destinations_that_are_refused(tmp_path):
    (tmp_path / "edges.csv").touch()
    (tmp_path / "link.csv").symlink_to(tmp_path / "edges.csv")
    causes = {
        "no/out.csv": "does not exist",
        "out.xlsx": "must end in",
        "link.csv": "also an input",
    }
    for name, cause in {**causes, "": "is a folder"}.items():
        with pytest.raises(InputError, match=cause):
            check_destination(tmp_path / name, [tmp_path / "edges.csv"])


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), ResourceError)],
)
def test_a_failed_write_leaves_the_earlier_file(tmp_path, fault, raised):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(raised), atomic_path(tmp_path / "out.csv") as temporary:
        temporary.write_text("half")
        raise fault
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "earlier"}


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_file_that_cannot_grow(tmp_path, ending):
    resource = pytest.importorskip("resource")
    table, limits = result(range(100_000)), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(ResourceError, match="disk space"):
            write_table(table, tmp_path / f"out.{ending}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not any(tmp_path.iterdir())


def test_permissions_and_links_are_kept(tmp_path):
    real, link, plain = (tmp_path / name for name in ("real.csv", "link.csv", "plain"))
    write_table(result([1]), real)
    plain.touch()
    assert real.stat().st_mode == plain.stat().st_mode
    os.chmod(real, 0o600)
    link.symlink_to(real)
    write_table(result([2]), link)
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, read_table(real)["node"].to_pylist()) == (0o600, [2])


@pytest.mark.parametrize(
    "values",
    [
        np.arange(9, dtype="u1")[::2],
        np.array([0.5, 1], "f4"),
        np.array([True, False]),
        np.array(["a", "é"], object),
    ],
)
def test_columns_round_trip(values):
    back = as_numpy(as_arrow(values)[1:])
    assert (back.dtype, back.tolist()) == (values.dtype, values[1:].tolist())
