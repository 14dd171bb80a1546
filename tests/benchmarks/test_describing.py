import json

import bigcomm
from benchmarks import describing


def test_it_measures_an_edge_file(tmp_path):
    edges, figures = describing.small_groups(tmp_path / "e.parquet", 50), tmp_path / "figures.json"
    describing.main([str(edges), "--rounds", "1", "--json", str(figures)])
    (record,) = json.loads(figures.read_text())["results"]
    assert record["edges"] == bigcomm.load(edges).n_edges and 0 < record["page, MB"] < 5
