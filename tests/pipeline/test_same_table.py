"""The multilevel methods give one table for any threads, order of rows and engine."""

import os
import threading

import numpy as np
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

import bigcomm
from benchmarks import hard_graphs
from bigcomm.engine.cluster import ClusterStore
from bigcomm.engine.spill import Spill

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


def planted(**options):
    """Large enough for several blocks of rows, and mixed enough for many close calls."""
    return bigcomm.models.planted(20_000, 140_000, 12, 0.3, **options).edges(seed=0)


def earlier():
    return bigcomm.detect(planted()[:130_000], method="leiden", hierarchy=True)


CASES = {
    "free": lambda: (planted(), {}),
    "K and levels": lambda: (planted(), {"K": 9, "hierarchy": True}),
    "leiden": lambda: (planted(), {"method": "leiden", "max_size": 1000}),
    "previous": lambda: (planted(), {"previous": earlier(), "hierarchy": True}),
    "fixed": lambda: (planted(), {"fixed": earlier().to_arrow()[::40]}),
    "weights": lambda: (hard_graphs.one_heavy_edge(1, np.random.default_rng(0))[0], {}),
}


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


@pytest.fixture(scope="module", params=CASES)
def case(request):
    edges, options = CASES[request.param]()
    return edges, options, bigcomm.detect(edges, threads=1, **options).to_arrow()


def test_on_other_threads_from_disk_with_shuffled_rows(case, monkeypatch, tmp_path):
    edges, options, expected = case
    shuffled = edges.take(np.random.default_rng(0).permutation(len(edges)))
    columns = shuffled.columns
    turned = pa.table([columns[1], columns[0], *columns[2:]], edges.column_names)
    assert bigcomm.detect(turned, threads=3, **options).to_arrow() == expected
    monkeypatch.setattr(Spill, "budget", property(lambda _: 0, lambda *_: None), raising=False)
    result = bigcomm.detect(shuffled, scratch=tmp_path, **options)
    assert result.report["engine"] == "disk" and result.to_arrow() == expected
    assert not os.listdir(tmp_path)


def test_on_dask(case, client):
    edges, options, expected = case
    result = bigcomm.detect(edges, client=client, **options)
    assert result.report["engine"] == "dask" and result.to_arrow() == expected


@pytest.mark.parametrize(("method", "moment"), [("leiden", 12), ("auto", 40)])
def test_with_a_worker_killed(method, moment, client, monkeypatch):
    client.wait_for_workers(2)
    victim, passes, send = min(client.run(os.getpid).values()), [], ClusterStore._pass

    def counted(*arguments):
        passes.append(None)
        if len(passes) == moment:
            threading.Timer(0.002, os.kill, (victim, 9)).start()
        return send(*arguments)

    monkeypatch.setattr(ClusterStore, "_pass", counted)
    result = bigcomm.detect(planted(), method=method, client=client)
    assert victim not in client.run(os.getpid).values()
    assert result.to_arrow() == bigcomm.detect(planted(), method=method).to_arrow()
