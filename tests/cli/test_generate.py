from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq

from bigcomm import metrics, models
from bigcomm.cli.main import main

DATA = Path(__file__).parents[2] / "data"


def test_the_files_hold_the_models_edges_and_truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = "--mix 0.1 --equal-degrees --disassortative --directed --weights uniform --seed 3"
    command = f"generate -n 5e2 --edges 4000 -K 2 {flags} -o edges.parquet --labels truth.csv"
    assert main(command.split()) == 0
    options = {"exponent": None, "disassortative": True, "directed": True, "seed": 3}
    model = models.planted(500, 4000, 2, 0.1, **options).weighted(1, "uniform")
    assert pq.read_table("edges.parquet").equals(model.edges(seed=3))
    truth = pyarrow.csv.read_csv("truth.csv").to_pydict()
    assert truth == {"node": list(range(500)), "community": model.labels.tolist()}


def test_the_edges_go_to_standard_output_by_default(capsys):
    assert main(["generate", "-n", "100", "-K", "2"]) == 0
    header, *rows = capsys.readouterr().out.splitlines()
    assert (header, len(rows)) == ("source,target", models.planted(100, 1000, 2).edges().num_rows)


def test_bad_destinations_are_refused_before_any_writing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["generate", "-n", "100", "-K", "2", "-o", "edges.csv", "--labels"]
    assert main([*command, "./edges.csv"]) == 2
    assert main([*command, "missing/truth.csv"]) == 3
    assert not list(tmp_path.iterdir())


def test_the_bundled_labels_fit_the_bundled_edges():
    labels = pyarrow.csv.read_csv(DATA / "planted-labels.csv")["community"].to_numpy()
    assert (len(labels), set(labels)) == (1000, {0, 1, 2, 3})
    assert metrics.modularity(DATA / "planted.csv", labels) > 0.45
