import json

import pytest

from benchmarks import liu, memberships, paper, qing


def test_qing(tmp_path, capsys):
    qing.main(["--quick", "--folder", str(tmp_path)])
    records = json.loads((tmp_path / "qing-quick.json").read_text())["records"]
    cells = paper.select(records, qing.grid_cell)
    assert len(cells) == 16
    for cell in cells:
        for (error,) in cell["result"].values():
            assert error > 0.3 if cell["alpha_in"] == cell["alpha_out"] else error < 0.2
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == [
        f"qing-{i}" for i in range(1, 5)
    ]
    assert "Figure 2" in capsys.readouterr().out


def test_liu_without_the_real_networks_and_redrawn(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("BIGCOMM_DATA", raising=False)
    options = ["--quick", "--folder", str(tmp_path)]
    with pytest.raises(SystemExit):
        liu.main([*options, "--redraw"])
    liu.main(options)
    first = capsys.readouterr().out
    assert "skipped" in first
    liu.main([*options, "--redraw"])
    assert first.endswith(capsys.readouterr().out)
    records = json.loads((tmp_path / "liu-quick.json").read_text())["records"]
    assert all(record["result"] == [record["K"]] for record in paper.select(records, liu.estimates))
    scaled = paper.select(records, liu.error_rates, entries="scaled")
    assert [record["result"]["scdre"] for record in scaled] == [[0]] * 7


def test_liu_on_the_real_networks(shared_data, tmp_path):
    liu.main(["--quick", "--folder", str(tmp_path)])
    records = json.loads((tmp_path / "liu-quick.json").read_text())["records"]
    assert paper.select(records, liu.network_errors, name="karate")[0]["result"]["scdre"] == 0
    study = paper.select(records, liu.hamsterster)[0]["result"]
    assert {sum(sizes) for sizes in study["sizes"].values()} == {2426}
    giant = {method for method, sizes in study["sizes"].items() if max(sizes) > 2426 / 2}
    assert giant == set(liu.METHODS) - {"scdre"}
    assert {1, 2, 8} <= {K for _, K in study["sweep"]}
    assert (tmp_path / "liu-hamsterster.png").exists()


def test_memberships(tmp_path):
    memberships.main(["--quick", "--folder", str(tmp_path)])
    records = json.loads((tmp_path / "memberships-quick.json").read_text())["records"]
    usual = paper.select(records, memberships.errors, change="none")[0]["result"]
    assert min(usual, key=usual.get) == "mixed"
