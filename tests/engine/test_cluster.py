"""Real schedulers and workers, on the loopback address, in every state that a user may meet."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from distributed.core import Status

import bigcomm
from bigcomm.engine import cluster as cluster_module
from bigcomm.engine.actors import Actors
from bigcomm.engine.run import start_run

LOCAL = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}


@pytest.fixture(scope="module")
def edges(tmp_path_factory):
    path = tmp_path_factory.mktemp("edges") / "edges.parquet"
    bigcomm.models.planted(9000, 90_000, 3, 0.15).write(path)
    return path


@pytest.fixture(scope="module")
def expected(edges):
    return bigcomm.detect(edges, 3, method="rsc").to_arrow()


@pytest.fixture(scope="module")
def client():
    """Not the default one. Without a memory limit, nothing but a test pauses a worker."""
    with (
        LocalCluster(n_workers=2, memory_limit=0, **LOCAL) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def detect(source, client=None):
    return bigcomm.detect(source, 3, method="rsc", client=client).to_arrow()


def command(*words):
    arguments = [sys.executable, "-m", "bigcomm", *map(str, words)]
    return subprocess.run(arguments, capture_output=True, text=True, timeout=120)


def test_the_command_runs_on_a_scheduler(client, edges, expected, tmp_path):
    out, scheduler = tmp_path / "out.parquet", ("--scheduler", client.scheduler.address)
    done = command("detect", edges, "-K", 3, "--method", "rsc", "-o", out, *scheduler)
    assert done.returncode == 0, done.stderr
    assert pq.read_table(out)["community"].to_pylist() == expected["community"].to_pylist()
    assert b'"engine": "dask"' in pq.read_schema(out).metadata[b"bigcomm.report"]
    assert '"K": 3' in command("estimate-k", edges, *scheduler).stdout


def test_a_client_is_used_beside_a_default_one_and_is_left_as_it_was(client, edges, expected):
    with LocalCluster(n_workers=0, **LOCAL) as empty, Client(empty):
        assert detect(edges, client) == expected
    assert client.direct_to_workers is None


def test_a_client_that_must_not_reach_the_workers_goes_through_the_scheduler(
    client, edges, expected
):
    with Client(client.scheduler.address, set_as_default=False, direct_to_workers=False) as far:
        assert detect(edges, far) == expected


def test_paused_workers_are_waited_for(client, edges, expected):
    def set_status(status):
        client.run(lambda dask_worker: setattr(dask_worker, "status", status))
        states.append(status)

    states, graph = [], bigcomm.load(edges, client=client)
    set_status(Status.paused)
    (timer := threading.Timer(1.5, set_status, [Status.running])).start()
    assert detect(graph) == expected and len(states) == 2
    timer.join()


def test_workers_of_another_version_are_refused(client, edges):
    def set_version(version):
        client.run(lambda: setattr(sys.modules["bigcomm"], "__version__", version))

    graph = bigcomm.load(edges, client=client)
    set_version("0.0.1")
    try:
        for source, where in ((edges, client), (graph, None)):
            with pytest.raises(bigcomm.ResourceError, match=r"worker has bigcomm 0\.0\.1"):
                detect(source, where)
    finally:
        set_version(bigcomm.__version__)


def test_a_pass_gives_what_it_gives_here_and_sends_back_only_what_changed(
    client, edges, monkeypatch
):
    def count_kind(block, labels, kind, degrees, counts, marks):
        matching = labels[block.indices] == kind
        marks[block.indices[matching]] = True
        counts[:] += np.diff(np.r_[0, matching.cumsum()][block.indptr])
        return float(degrees.sum())

    replies, send, outcomes = [], Actors._send, []
    monkeypatch.setattr(Actors, "_send", lambda *a: replies.extend(sent := send(*a)) or sent)
    for where in (None, client):
        graph, rng = bigcomm.load(edges, client=where).adjacency, np.random.default_rng(0)
        labels, counts, marks = np.zeros(graph.n, int), np.zeros(graph.n), np.zeros(graph.n, bool)
        replies.clear()
        with start_run() as run:
            sums = []
            for blocks in ([0, 2, 4], [0], [4], [], [1, 3], [0, 1, 2, 3, 4]):
                labels[rng.integers(graph.n, size=50)] += 1
                rows = graph.degrees, counts
                sums += graph.map(run, count_kind, labels, 1, rows=rows, blocks=blocks, marks=marks)
        outcomes.append((sums, counts.tolist(), marks.tolist()))
    assert outcomes[0] == outcomes[1]
    written = [rows for reply in replies for shard in reply.shards.values() for _, rows in shard]
    assert len(written) == 12 and all(rows[0] is None for rows in written)


def test_an_error_in_a_task_comes_back_as_itself(client, edges):
    graph = bigcomm.load(edges, client=client).adjacency
    with start_run() as run, pytest.raises(FileNotFoundError):
        graph.map(run, lambda _: Path("no such file").read_text())


def test_blocks_are_found_again_after_dask_moves_or_loses_them(client, edges):
    graph = bigcomm.load(edges, client=client).adjacency
    with start_run() as run:
        first = graph.map(run, lambda block: (os.getpid(), block.indices.sum()))
        os.kill(first[0][0], 9)
        second = graph.map(run, lambda block: (os.getpid(), block.indices.sum()))
        client.wait_for_workers(2)
        client.rebalance()
        third = graph.map(run, lambda block: (os.getpid(), block.indices.sum()))
    assert len(dict(first)) == 2 and first[0][0] not in dict(second)
    assert [total for _, total in first] == [total for _, total in second]
    assert [total for _, total in first] == [total for _, total in third]


def test_an_adaptive_cluster_grows_from_zero_and_an_empty_one_is_refused(
    edges, expected, monkeypatch
):
    with LocalCluster(n_workers=0, **LOCAL) as cluster, Client(cluster) as client:
        with (
            monkeypatch.context() as patch,
            pytest.raises(bigcomm.ResourceError, match="no workers"),
        ):
            patch.setattr(cluster_module, "PATIENCE", 0.2)
            detect(edges, client)
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert detect(edges, client) == expected
