import pytest

import bigcomm
from bigcomm.cli.main import main


@pytest.fixture
def files(tmp_path):
    edges, table = str(tmp_path / "edges.csv"), str(tmp_path / "communities.parquet")
    bigcomm.models.planted(200, 3000, 2).write(edges)
    bigcomm.detect(edges, 2).write(table)
    return edges, table


def test_the_page_is_written(files, tmp_path):
    assert main(["describe", *files, "-o", str(tmp_path / "a.html"), "--title", "A & B"]) == 0
    page = (tmp_path / "a.html").read_text()
    assert "<h1>A &amp; B</h1>" in page and "2 communities" in page and "method auto" in page


def test_the_communities_go_to_standard_output(files, capsys):
    assert main(["describe", *files]) == 0
    header, *rows = capsys.readouterr().out.splitlines()
    assert header == "community,size,inner_weight,outer_weight,conductance,key_members"
    assert sum(int(row.split(",")[1]) for row in rows) == 200


def test_a_failure_leaves_every_file_as_it_was(files, tmp_path, capsys):
    page, other = tmp_path / "a.html", tmp_path / "other.csv"
    page.write_text("earlier")
    other.write_text("node,community\nx,0\n")
    assert main(["describe", files[0], str(other), "-o", str(page)]) == 3
    assert page.read_text() == "earlier"
    assert main(["describe", *files, "-o", str(tmp_path / "a.docx")]) == 2
    assert main(["describe", *files, "-o", files[1]]) == 3
    assert "also an input" in capsys.readouterr().err
