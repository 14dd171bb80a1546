"""Tables are written atomically, and every reader gets the same ids back."""

import errno
import os
import signal
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bigcomm
from bigcomm.errors import BigcommWarning, InputError, ResourceError
from bigcomm.io.columns import as_arrow, as_numpy
from bigcomm.io.output import atomic_path, check_destination, write_table, write_with_report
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


def test_long_text_keeps_its_order(tmp_path):
    write_table(pa.table({"node": np.arange(500_000)}), path := tmp_path / "out.csv")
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


FORMULAS = ["=1+1", "+SUM(1)", "-2+3!A1", "@cmd|' /C x'", "'=x", "''+(", "=\n"]
HARMLESS = ["+4420", "-x_9", "@ann", "'quoted", "a=b", "f(x)"]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_formulas_are_guarded_and_come_back(tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    with pytest.warns(BigcommWarning, match="apostrophe"):
        write_table(result(FORMULAS + HARMLESS), path)
    written = pd.read_csv(path, sep="," if ending == "csv" else "\t")["node"].tolist()
    assert written == [f"'{id}" for id in FORMULAS] + HARMLESS
    assert read_table(path)["node"].to_pylist() == FORMULAS + HARMLESS


@pytest.mark.filterwarnings("error")
def test_other_ids_and_all_parquet_stay_exact(tmp_path):
    write_table(result(HARMLESS), tmp_path / "out.csv")
    write_table(result(FORMULAS), tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["node"].tolist() == FORMULAS
    assert read_table(tmp_path / "out.parquet")["node"].to_pylist() == FORMULAS


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@pytest.mark.parametrize(
    "odd", ["\0", "a\0b", "\x1b[31m", "\\N", "\x01", "\x1f", "\x0b\x85", "\ufeffa"]
)
def test_control_characters_come_back(tmp_path, ending, odd):
    ids = [f"{odd}{at or ''}" for at in range(3)]
    write_table(result(ids), tmp_path / f"out.{ending}")
    assert read_table(tmp_path / f"out.{ending}")["node"].to_pylist() == ids


@pytest.mark.parametrize(
    "table",
    sorted((Path(__file__).parent / "stored").glob("*/result-*")),
    ids=lambda path: path.name,
)
@pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
def test_tables_of_released_formats_open(table):
    graph = bigcomm.load(table.with_name(f"edges-{table.stem.split('-')[1]}.csv"))
    assert match_ids(graph.ids, read_table(table)["node"]).tolist() == list(range(graph.n_nodes))


@pytest.mark.parametrize(("path", "mode"), [("/dev/stdout", "a"), ("/dev/fd/1", "r+"), ("-", "a")])
def test_a_report_is_added_to_a_log(tmp_path, path, mode):
    (tmp_path / "job.log").write_text("earlier\n")
    script = (
        "from bigcomm.io.output import atomic_path\n"
        f"with atomic_path('{path}') as draft: draft.write_text('report ')\n"
        "print('later')"
    )
    with (tmp_path / "job.log").open(mode) as log:
        log.seek(0, os.SEEK_END)
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert (tmp_path / "job.log").read_text() == "earlier\nreport later\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_table_and_its_report_are_replaced_together(tmp_path):
    write, table, report = (
        partial(write_table, result([1])),
        tmp_path / "t.csv",
        tmp_path / "r.json",
    )
    for path in (table, report):
        path.write_text("earlier")
    (tmp_path / "full.csv").symlink_to("/dev/full")
    for places in ((table, "/dev/full"), (tmp_path / "full.csv", report)):
        with pytest.raises(ResourceError, match="cannot be written"):
            write_with_report(write, places[0], "{}", places[1])
    assert (table.read_text(), report.read_text(), len(os.listdir(tmp_path))) == (
        "earlier",
        "earlier",
        3,
    )
    write_with_report(write, table, "{}", report)
    assert (len(read_table(table)), report.read_text()) == (1, "{}")


@pytest.mark.parametrize("nohup", [False, True])
def test_a_hangup_while_writing(tmp_path, nohup):
    (tmp_path / "edges.csv").write_text("earlier")
    script = (
        "import os, signal, sys; from bigcomm.cli.main import main\n"
        f"signal.signal(signal.SIGHUP, signal.{'SIG_IGN' if nohup else 'SIG_DFL'})\n"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGHUP)\n"
        "sys.exit(main('generate -n 100 -K 2 -o edges.csv'.split()))"
    )
    code = subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode
    assert (code, os.listdir(tmp_path)) == (0 if nohup else 128 + signal.SIGHUP, ["edges.csv"])
    assert ((tmp_path / "edges.csv").read_text() == "earlier") != nohup
