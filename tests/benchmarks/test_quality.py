"""The benchmarks of accuracy run, at their smallest."""

import pytest

import bigcomm
from benchmarks import accuracy, hard, networks, nightly
from bigcomm.metrics import ari


def figures(capsys, first):
    """Those of the table's row that starts so."""
    rows = (
        [cell.strip() for cell in row.split("|")] for row in capsys.readouterr().out.split("\n")
    )
    return next(row[2:-1] for row in rows if row[1:2] == [first])


@pytest.mark.parametrize("kind", ["small_groups", "teams", "lattice"])
def test_hard_graphs(kind, capsys):
    hard.main(["--kinds", kind, "--scales", "0.05", "--seeds", "1"])
    _, needed, given, _, _, free, _ = figures(capsys, kind)
    assert all(0.5 < float(figure) <= 1 for figure in (needed, given, free))


def test_accuracy_without_public_data():
    pytest.importorskip("networkit")
    graph, truth = accuracy.lfr(0.2, 3000)
    assert ari(truth, bigcomm.detect(graph).labels) > 0.99


@pytest.mark.parametrize("part", ["free", "given"])
def test_accuracy_on_a_labelled_network(part, shared_data, capsys):
    accuracy.main(["--parts", part, "--networks", "football", "--seeds", "1"])
    assert all(0.8 < float(figure) <= 1 for figure in figures(capsys, "football")[1:])


def test_a_replay(shared_data, capsys, monkeypatch):
    monkeypatch.setattr(networks, "TIMED", ["college_messages"])
    nightly.main(["replay", "--seeds", "1"])
    _, moved, peers, followed, fresh, _ = figures(capsys, "college_messages")
    assert float(moved) < float(peers) and float(followed) > float(fresh) - 0.02
