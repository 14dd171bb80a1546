import json

from bigcomm import models
from bigcomm.cli.main import main


def test_the_estimate_is_printed_as_json(tmp_path, capsys):
    edges = str(tmp_path / "edges.parquet")
    models.sbm([100, 100], [[0.5, 0.1], [0.1, 0.5]]).write(edges)
    assert main(["estimate-k", edges]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["K"] == 2 and min(record["eigenvalues"]) > record["noise_edge"]
    assert main(["estimate-k", edges, "--method", "eigengap", "--delta", "0.1"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["K"] == 2 and record["largest_delta_for_K"]["2"] > 0.1
    assert main(["estimate-k", edges, "--max-k", "0"]) == 2
