"""A nightly job whose every file is in moto's S3 server, on each engine."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster

import bigcomm
from benchmarks import mock_store
from bigcomm.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
NAMES = "communities.parquet", "run.json"


@pytest.fixture(scope="module")
def store():
    """Two days of purchases, in which users and items have the same numbers."""
    with mock_store.serve() as endpoint, pytest.MonkeyPatch.context() as patch:
        for name, value in mock_store.environment(endpoint).items():
            patch.setenv(name, value)
        (files := mock_store.file_system(endpoint)).create_dir("shop")
        edges = bigcomm.models.planted(1000, 30_000, 3, 0.1, directed=True).edges()
        edges = edges.rename_columns(["user_id", "item_id"])
        for day, rows in enumerate((edges[::2], edges[1::40])):
            pq.write_table(rows, f"shop/log/day={day}/part.parquet", filesystem=files)
        yield files


def night(edges, folder, *more):
    table = f"s3://shop/{folder}/communities.parquet"
    words = ["detect", edges, "--bipartite", "--count-repeats", "-o", table, "--previous", table]
    return [*words, "--report", f"s3://shop/{folder}/run.json", *more]


def fetch(store, path):
    with store.open_input_stream(f"shop/{path}") as stream:
        data = stream.read()
    return json.loads(data) if path.endswith(".json") else pq.read_table(pa.BufferReader(data))


@pytest.mark.parametrize("engine", ["memory", "disk", "dask"])
def test_two_nights(store, engine, no_room, capsys):
    options = {"bipartite": True, "count_repeats": True}
    first = bigcomm.detect("s3://shop/log/day=0", **options)
    second = bigcomm.detect("s3://shop/log", previous=first, **options)
    with ExitStack() as stack:
        more = []
        if engine == "dask":
            cluster = LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1")
            more = ["--scheduler", stack.enter_context(cluster).scheduler_address]
        elif engine == "disk":
            no_room()
        for edges, expected in (("s3://shop/log/day=0", first), ("s3://shop/log/day=*", second)):
            assert main(night(edges, engine, *more)) == 0
            assert ("first run" in capsys.readouterr().err) == (expected is first)
            table, report = (fetch(store, f"{engine}/{name}") for name in NAMES)
            assert table.to_pydict() == expected.to_arrow().to_pydict()
            assert report["engine"] == engine
    assert report["K"] == 3 and report["previous"]["churn"] < 0.02
    assert pc.unique(table["side"]).to_pylist() == ["user_id", "item_id"]


def test_the_real_command_keeps_the_table_when_a_gate_fails(store):
    def command(*words):
        return subprocess.run([sys.executable, "-m", "bigcomm", *words], capture_output=True)

    assert command(*night("s3://shop/log/day=0", "gate")).returncode == 0
    before = fetch(store, "gate/communities.parquet")
    assert command(*night("s3://shop/log", "gate", "--min-modularity", "0.99")).returncode == 6
    assert fetch(store, "gate/communities.parquet") == before
    assert fetch(store, "gate/run.json")["failed_gates"]
    table = "s3://shop/gate/communities.parquet"
    assert json.loads(command("evaluate", table, table).stdout)["nodes"] == len(before)


def test_fixed_nodes_the_page_and_the_picture(store):
    table = "s3://shop/more/communities.parquet"
    assert main(night("s3://shop/log", "more", "--method", "leiden")) == 0
    before = fetch(store, "more/communities.parquet")
    assert main(night("s3://shop/log/day=0", "fixed", "--fixed", table)) == 0
    assert fetch(store, "fixed/communities.parquet")["community"] == before["community"]
    for command, name in (("describe", "page.html"), ("plot", "page.svg")):
        assert main([command, "s3://shop/log", table, "-o", f"s3://shop/more/{name}"]) == 0
        with store.open_input_stream(f"shop/more/{name}") as stream:
            assert b"<svg" in stream.read()


def test_a_file_system_serves_the_edges_and_the_earlier_results(store):
    options = {"bipartite": True, "filesystem": store}
    first = bigcomm.detect("shop/log", 3, **options)
    first.write("shop/own/first.csv", filesystem=store)
    for role in ("previous", "fixed"):
        again = bigcomm.detect("shop/log", 3, **{role: "shop/own/first.csv"}, **options)
        assert (again.labels == first.labels).mean() > 0.99
