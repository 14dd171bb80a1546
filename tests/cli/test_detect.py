import inspect
import json
import os
import resource
import signal
import subprocess
import sys

import pytest

import bigcomm
from bigcomm.cli.main import main
from bigcomm.io.tables import read_table
from bigcomm.linalg import chebyshev
from bigcomm.methods.table import METHODS

COMMAND = [sys.executable, "-m", "bigcomm"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bigcomm.models.planted(600, 8000, 3, 0.1, exponent=None).write("edges.csv")
    (tmp_path / "out.csv").write_text("earlier")


def assert_untouched():
    assert sorted(os.listdir()) == ["edges.csv", "out.csv"]
    with open("out.csv") as file:
        assert file.read() == "earlier"


def test_table_report_and_summary(capfd):
    words = "detect edges.csv -k 3 --method RSC --tau 2 -o out.parquet --report run.json"
    assert main(words.split()) == 0
    expected = bigcomm.detect("edges.csv", 3, method="rsc", tau=2)
    assert read_table("out.parquet")["community"].to_pylist() == expected.labels.tolist()
    with open("run.json") as file:
        assert json.load(file)["parameters"] == {"tau": 2}
    output = capfd.readouterr()
    assert (output.out, "3 communities in 600 nodes" in output.err) == ("", True)


def test_standard_streams():
    with open("edges.csv") as edges:
        done = subprocess.run(
            [*COMMAND, "detect", "-"], stdin=edges, capture_output=True, text=True
        )
    lines = done.stdout.splitlines()
    assert (lines[0], len(lines)) == ("node,community,status,component,confidence", 601)


def test_info(capsys):
    assert main(["info", "edges.csv", "--columns", "target,source", "--threads", "1"]) == 0
    assert json.loads(capsys.readouterr().out)["largest_components"] == [600]


@pytest.mark.parametrize("columns", [["source,target"], ["source", "target"]])
def test_columns_that_swallow_the_file_are_named_as_the_cause(columns, capsys):
    with pytest.raises(SystemExit):
        main(["info", "--columns", *columns, "edges.csv"])
    assert "put EDGES before it" in capsys.readouterr().err
    assert main(["info", "--columns", *columns, "--threads", "1", "edges.csv"]) == 0


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("edges.csv -K 0", 2, "K must be"),
        ("edges.csv -K 3 --threshold 2", 2, "'threshold' is no option"),
        ("absent.csv -K 3", 3, "absent.csv"),
        ("edges.csv -K 601", 3, "600 usable nodes"),
        ("edges.csv -K 3 -o nowhere/out.csv", 3, "does not exist"),
        ("edges.csv -K 3 -o edges.csv", 3, "also an input"),
        ("edges.csv -K 3 --report edges.csv", 3, "also an input"),
        ("edges.csv --previous absent.csv", 3, "absent.csv"),
        ("edges.csv --fixed absent.csv", 3, "absent.csv"),
        ("edges.csv --previous out.csv", 3, "out.csv"),
        ("edges.csv -K 3 --method leiden", 2, "auto"),
        ("edges.csv -K 3 --memory-limit 1MB", 4, "needs about"),
        ("edges.csv -K 3 --min-modularity 0.99", 6, "quality gate"),
    ],
)
def test_failures_have_codes_and_keep_earlier_output(words, code, message, capsys):
    assert main(["detect", "-o", "out.csv", *words.split()]) == code
    assert message in capsys.readouterr().err
    assert_untouched()


def test_a_nightly_job_reads_and_writes_one_file(capsys):
    words = [
        "detect",
        "edges.csv",
        "-o",
        "last.parquet",
        "--previous",
        "last.parquet",
        "--max-churn",
        "0",
    ]
    assert main(words) == 0
    assert "last.parquet does not exist yet" in capsys.readouterr().err
    first = read_table("last.parquet")
    assert main([*words, "--seed", "1"]) == 0
    summary = capsys.readouterr().err
    assert "Churn 0.00%" in summary and "Structure: assortative" in summary
    assert "does not exist" not in summary and read_table("last.parquet") == first
    assert main([*words, "-K", "2", "--no-warm-start"]) == 6
    assert "max_churn" in capsys.readouterr().err and read_table("last.parquet") == first


def test_the_multilevel_options(tmp_path):
    words = "--method leiden --resolution 2 --max-size 90 --hierarchy"
    assert main(["detect", "edges.csv", "-o", "out.parquet", *words.split()]) == 0
    options = {"method": "leiden", "resolution": 2, "max_size": 90, "hierarchy": True}
    expected = bigcomm.detect("edges.csv", **options).to_arrow()
    assert read_table("out.parquet").to_pydict() == expected.to_pydict()
    (tmp_path / "known.csv").write_text("node,community\n0,5\n1,9\n")
    assert main(["detect", "edges.csv", "--fixed", "known.csv", "-o", "out.csv"]) == 0
    assert read_table("out.csv")["community"].to_pylist()[:2] == [5, 9]


def test_no_convergence_has_its_code(monkeypatch):
    monkeypatch.setattr(chebyshev, "MAX_PRODUCTS", 1)
    assert main(["detect", "edges.csv", "-K", "9", "--method", "rsc", "-o", "out.csv"]) == 5
    assert_untouched()


def test_a_failed_gate_still_writes_the_record():
    assert main(["detect", "edges.csv", "--min-modularity", "1", "--report", "run.json"]) == 6
    with open("run.json") as file:
        assert "modularity" in json.load(file)["failed_gates"][0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_stop_it_cleanly(number):
    words = ["detect", "edges.csv", "-K", "3", "-o", "out.csv", "-v"]
    # The table is on its way to disk when the signal comes.
    script = (
        "import os, signal, sys, time; from bigcomm.cli.main import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.fsync = lambda _: (os.kill(os.getpid(), {number}), time.sleep(30))\n"
        f"sys.exit(main({words}))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 128 + number
    assert done.stderr.endswith("interrupted\n")
    assert_untouched()


def test_a_full_disk():
    done = subprocess.run(
        [*COMMAND, "detect", "edges.csv", "-K", "3", "-o", "out.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (4, False)
    assert_untouched()


def test_every_python_option_has_a_flag(capsys):
    with pytest.raises(SystemExit):
        main(["detect", "--help"])
    text = capsys.readouterr().out
    python_only = {"source", "client", "filesystem", "parameters"}
    names = set(inspect.signature(bigcomm.detect).parameters) - python_only
    for method in METHODS.values():
        own = inspect.signature(method.recipe).parameters.values()
        assert {p.name for p in own if p.kind is p.KEYWORD_ONLY} == set(method.parameters)
        names |= set(method.parameters)
    assert [name for name in names if f"--{name.replace('_', '-')}" not in text] == []
