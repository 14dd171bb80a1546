import os
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster

import bigcomm
from bigcomm.engine import spill
from bigcomm.engine.cluster import ClusterStore
from bigcomm.methods.table import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Weighted edges with text ids, a loop, a repeat, a null and a small component."""
    folder = tmp_path_factory.mktemp("parts")
    edges = bigcomm.models.planted(5000, 60_000, 3, 0.15).edges(seed=0)
    source, target = ([f"n{i}" for i in column.to_pylist()] for column in edges.columns)
    source += ["a", "a", "b", None]
    target += ["a", "b", "a", "c"]
    weight = np.random.default_rng(0).uniform(1, 2, len(source))
    table = pa.table({"source": source, "target": target, "weight": weight})
    for part in range(3):
        pq.write_table(table[part::3], folder / f"part-{part}.parquet")
    return folder


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_one_table_on_all_engines(method, parts, client, no_room, tmp_path):
    K = None if method == "leiden" else 3
    results = [bigcomm.detect(parts, K, method=method, client=where) for where in (None, client)]
    no_room()
    results.append(bigcomm.detect(parts, K, method=method, scratch=tmp_path))
    assert [result.report["engine"] for result in results] == ["memory", "dask", "disk"]
    for result in results[1:]:
        assert result.to_arrow() == results[0].to_arrow()
        assert result.report["input"] == results[0].report["input"]
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("method", "option"),
    [
        *(("auto", option) for option in ("hierarchy", "previous", "fixed")),
        *(("leiden", option) for option in ("max_size", "previous", "resolution")),
    ],
)
def test_every_option_gives_one_table_on_all_engines(method, option, parts, client, no_room):
    earlier = bigcomm.detect(parts / "part-0.parquet").to_arrow()
    value = {"max_size": 900, "previous": earlier, "fixed": earlier[::50], "resolution": 1.5}
    options = {"method": method, option: value.get(option, True)}
    tables = [bigcomm.detect(parts, client=where, **options).to_arrow() for where in (None, client)]
    no_room()
    assert tables[0] == tables[1] == bigcomm.detect(parts, **options).to_arrow()


def test_estimate_k_and_whole_vector_solvers_on_other_engines(parts, client, no_room):
    assert bigcomm.estimate_k(parts, client=client).K == 3
    no_room()
    assert bigcomm.estimate_k(parts).K == 3
    for solver in ("arpack", "lobpcg"):
        assert bigcomm.detect(parts, 3, method="rsc", solver=solver).report["modularity"] > 0.5
        with pytest.raises(bigcomm.InputError, match="whole vectors"):
            bigcomm.detect(parts, 3, method="rsc", solver=solver, client=client)


def test_cluster_maps_ids_as_one_machine_does(client, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("source,target\n1,2\n2,10\n")
    (tmp_path / "b.csv").write_text("source,target\n007,7\n7,2\n")
    monkeypatch.chdir(tmp_path)
    graph = bigcomm.load("*.csv", client=client, nodes=["z"])
    assert graph.nodes.tolist() == ["007", "1", "10", "2", "7", "z"]
    assert (graph.to_scipy() != bigcomm.load(tmp_path, nodes=["z"]).to_scipy()).nnz == 0
    (tmp_path / "b.csv").write_text("source,target\n" + "1,2\n" * 50_000 + "3\n")
    with pytest.raises(bigcomm.InputError, match=r"b\.csv"):
        bigcomm.load(tmp_path, client=client)


@pytest.mark.parametrize(("method", "K", "moment"), [("rsc", 3, 3), ("leiden", None, 12)])
def test_a_worker_is_killed_mid_run(method, K, moment, parts, client, monkeypatch):
    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())
    passes, send = [], ClusterStore._pass

    def counted(*args):
        passes.append(None)
        if len(passes) == moment:
            threading.Timer(0.005, os.kill, (victim, 9)).start()
        return send(*args)

    monkeypatch.setattr(ClusterStore, "_pass", counted)
    result = bigcomm.detect(parts, K, method=method, client=client)
    assert victim not in client.run(os.getpid).values()
    assert result.to_arrow() == bigcomm.detect(parts, K, method=method).to_arrow()


def test_too_little_disk_is_refused_early(parts, no_room, monkeypatch):
    no_room()
    usage = spill.shutil.disk_usage(parts)._replace(free=1000)
    monkeypatch.setattr(spill.shutil, "disk_usage", lambda _: usage)
    with pytest.raises(bigcomm.ResourceError, match="3 MB of scratch space"):
        bigcomm.detect(parts, 3)
