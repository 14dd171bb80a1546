import sys
from pathlib import Path

import pytest

import bigcomm
from bigcomm.cli.main import main


@pytest.fixture
def files(tmp_path):
    edges, table = str(tmp_path / "$a^$.parquet"), str(tmp_path / "communities.csv")
    bigcomm.models.planted(200, 2000, 2).write(edges)
    bigcomm.detect(edges, 2).write(table)
    return edges, table


def test_one_page_is_written(files, tmp_path):
    assert main(["plot", *files, "-o", str(tmp_path / "page.png")]) == 0
    assert (tmp_path / "page.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(tmp_path.iterdir())) == 3


def test_the_table_tells_that_the_graph_is_bipartite(tmp_path):
    edges, table, page = (str(tmp_path / name) for name in ("e.csv", "c.csv", "page.svg"))
    rows = (f"{user},{item}\n" for user in range(12) for item in range(12) if (user + item) % 2)
    Path(edges).write_text("user,item\n" + "".join(rows))
    assert main(["detect", edges, "--bipartite", "-o", table]) == 0
    assert main(["plot", edges, table, "-o", page]) == 0
    assert "K = 2, 24 nodes" in Path(page).read_text()


def test_a_failure_leaves_the_earlier_picture(files, tmp_path, capsys):
    page, other = tmp_path / "page.png", tmp_path / "other.csv"
    page.write_text("earlier")
    other.write_text("node,community\nx,0\ny,1\n")
    assert main(["plot", files[0], str(other), "-o", str(page)]) == 3
    assert "label no node" in capsys.readouterr().err and page.read_text() == "earlier"
    assert main(["plot", *files, "-o", str(tmp_path / "page.docx")]) == 2


def test_missing_matplotlib_is_named(files, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "bigcomm.plot", raising=False)
    assert main(["plot", *files, "-o", str(tmp_path / "page.png")]) == 2
    assert "extra plot" in capsys.readouterr().err
