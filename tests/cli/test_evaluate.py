import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bigcomm.cli.main import main


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(truth, **columns):
        pq.write_table(pa.table(columns), tmp_path / "found.parquet")
        (tmp_path / "truth.csv").write_text(truth.replace(" ", "\n"))
        code = main(["evaluate", str(tmp_path / "found.parquet"), str(tmp_path / "truth.csv")])
        output = capsys.readouterr()
        return output.err if code else json.loads(output.out)

    return run


def test_the_tables_are_joined_by_node(evaluate):
    scores = evaluate(
        "node,label x,b 5,b 4,b 3,b 2,a 1,a 6,",
        status=["assigned"] * 7,
        node=[1, 2, 3, 4, 5, 6, 7],
        community=[1, 1, 0, 0, -1, 0, 0],
    )
    counts = ("nodes", "only_in_communities", "only_in_truth", "unassigned", "misclassified")
    assert [scores[name] for name in counts] == [5, 2, 1, 1, 1]
    assert (scores["error_rate"], scores["ari"]) == (0.2, pytest.approx(6 / 11))


def test_ids_stay_exact(evaluate):
    ids = [2**60 + step for step in range(4)]
    truth = " ".join(f"{node},{node % 2}" for node in ids[::-1])
    assert evaluate(truth, node=ids, community=[0, 1, 0, 1])["ari"] == 1


def test_memberships_are_scored_too(evaluate):
    found = {"community": [0, 1], "membership_0": [1, 0.25], "membership_1": [0, 0.75]}
    assert evaluate("node,label 1,a 2,b", node=[1, 2], **found)["mixed_error"] == 0.125
    scores = evaluate("node,membership_0,membership_1 2,0.75,0.25 1,0,1", node=[1, 2], **found)
    assert (scores["mixed_error"], scores["misclassified"]) == (0, 0)


def test_tables_that_cannot_be_joined_are_refused(evaluate):
    assert "no node in common" in evaluate("node,label 8,a", node=[1], community=[0])
    assert "repeats a node" in evaluate("node,label 1,a 1,b", node=[1], community=[0])
    assert "one column" in evaluate("node,label 1,a", node=[1])


def test_the_sides_of_a_bipartite_graph_are_joined_too(evaluate):
    found = {"node": [1, 2, 1, 2], "side": [*"uuii"], "community": [0, 1, 1, 0]}
    scores = evaluate("node,side,team 1,i,b 2,i,a 2,u,b 1,u,a 3,u,a", **found)
    assert (scores["nodes"], scores["only_in_truth"], scores["ari"]) == (4, 1, 1)
    assert "column side" in evaluate("node,label 1,a 2,b", **found)
    assert "repeats a node" in evaluate("node,side,label 1,u,a 1,u,b", **found)
    assert evaluate("node,side 1,left 2,right", node=[1, 2], community=[0, 1])["ari"] == 1
