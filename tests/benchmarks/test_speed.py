"""The speed benchmarks run, and their contenders do the job. Nothing here checks a time."""

import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import bigcomm
from benchmarks import by_hand, features, graphs, race, sampling, startup, twins
from benchmarks.job import Job, contender
from bigcomm import metrics
from bigcomm.cli.evaluate import Labelling, compare, read_labelling

LIBRARIES = {
    "plm": "networkit",
    "libreville": "cluster_libreville",
    "sknetwork-louvain": "sknetwork",
    "sknetwork-spectral": "sknetwork",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder of graphs, all cut down to a thousand nodes."""
    for name, recipe in graphs.GRAPHS.items():
        small = replace(recipe, nodes=1000, rows=30_000, K=3, mix=0.1, exponent=None)
        monkeypatch.setitem(graphs.GRAPHS, name, small)
    monkeypatch.setenv("BIGCOMM_GRAPHS", str(tmp_path))
    return tmp_path


def solve(name, edges, planted=True):
    return contender(name)(Job(str(edges), 3, warm_up="", threads=1, planted=planted))()


@pytest.mark.parametrize("name", ["main", "billion", "weighted", "directed", "hashed", "text-csv"])
def test_each_kind_of_graph_fits_its_truth(name, folder):
    edges, truth = graphs.make(name, folder)
    assert bigcomm.load(edges).report["input"]["rows"] == pytest.approx(30_000, rel=0.02)
    found = Labelling(*solve("scipy", edges, planted=False))
    assert compare(found, read_labelling(truth))["ari"] == 1


def test_rows_and_ends_are_shuffled(folder):
    source, target = map(np.array, pq.read_table(graphs.make("main", folder)[0]).columns)
    assert np.mean(source < target) == pytest.approx(0.5, abs=0.02)
    assert np.mean(source[1:] == source[:-1]) < 0.01


@pytest.mark.parametrize("name", [*race.PEERS, *(f"scipy:{method}" for method in by_hand.METHODS)])
def test_every_rival_finds_clear_blocks(name, folder):
    pytest.importorskip(LIBRARIES.get(name, "sklearn"))
    edges, truth = graphs.make(
        "directed" if name.endswith(("di-sim", "d-score")) else "main", folder
    )
    assert metrics.ari(read_labelling(truth).labels, solve(name, edges)[1]) > 0.99


@pytest.mark.parametrize("method", by_hand.COUNTS)
def test_the_twins_of_estimate_k(method, folder):
    assert solve(f"scipy:{method}", graphs.make("main", folder)[0]) == 3


def test_a_race_on_a_users_file(folder, capsys):
    edges, truth = graphs.make("csv", folder)
    options = f"-K 3 --truth {truth} --rounds 1 --json {folder}/race.json --contenders"
    race.main([str(edges), *options.split(), "bigcomm:rsc,threads=1", "bigcomm:unknown"])
    good, bad = json.loads((folder / "race.json").read_text())["results"]
    assert (good["ari"], good["K"]) == (1, 3)
    assert good["peak_memory"] > 1e7
    assert "eigenpairs" in good["stages"]
    assert "unknown" in bad["error"]
    assert "| bigcomm:rsc,threads=1 |" in capsys.readouterr().out


def test_a_time_out_is_a_result(folder, capsys):
    twins.main(["tiny", "--methods", "rsc", "--timeout", "0.001"])
    assert capsys.readouterr().out.count("over 0.001 s") == 2


def test_the_samplers_draw_as_many_edges(tmp_path):
    sampling.main(["--edges", "20000", "--rounds", "1", "--json", str(tmp_path / "out.json")])
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [each["value"] for each in results] == pytest.approx([20_000] * 5, rel=0.04)


def test_the_features_are_timed_beside_their_peers(folder):
    features.main(["tiny", "--rounds", "1", "--python-only", "--json", f"{folder}/out.json"])
    results = json.loads((folder / "out.json").read_text())["results"]
    assert list(results["ari"]) == ["bigcomm", "scikit-learn"] and "plot.spectrum" in results
    assert features.matched([0, 0, 1, 1], [1, 1, 0, 1]) == 1


@pytest.mark.slow
def test_the_start_up_benchmark(capsys):
    startup.main(["--rounds", "1"])
    assert "first run" in capsys.readouterr().out
