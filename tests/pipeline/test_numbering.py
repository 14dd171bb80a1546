"""A number belongs to one community for good."""

import itertools
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import bigcomm
from bigcomm.io.tables import read_table
from bigcomm.pipeline.numbering import choose_numbers, churn_record
from tests.graphs import block_graph, edges_of

MATRIX, TRUTH = block_graph([70, 60, 50, 40, 45], 0.4, 0.01)
STORED = Path(__file__).parents[1] / "io" / "stored" / "format-1"


def among(*groups):
    present = np.isin(TRUTH, groups)
    return edges_of(MATRIX * np.outer(present, present))


def carried(result, form, folder):
    if form in ("result", "arrow"):
        return result if form == "result" else result.to_arrow()
    result.write(path := folder / f"last.{form}")
    return path


@pytest.mark.parametrize("method", ["auto", "leiden", "rsc", "mixed"])
@pytest.mark.parametrize(
    ("form", "new"), [("result", 4), ("arrow", 4), ("parquet", 4), ("csv", 3), ("tsv", 3)]
)
def test_a_retired_number_is_not_taken_nights_later(form, new, method, tmp_path):
    previous, retired = None, []
    for groups in [(0, 1, 2, 3), (0, 1, 2), (0, 1, 2), (0, 1, 2, 4)]:
        K = None if method in ("auto", "leiden") else len(groups)
        result = bigcomm.detect(among(*groups), K, method=method, previous=previous)
        previous = carried(result, form, tmp_path)
        retired.append(result.report.get("previous", {}).get("retired"))
    assert retired == [None, [3], [], []]
    assert result.numbers.tolist() == [0, 1, 2, new]
    assert result.report["previous"]["new_communities"] == [new]


@pytest.mark.parametrize("warm_start", [True, False])
def test_strangers_do_not_take_the_number_that_is_freed_in_the_same_night(warm_start):
    before = bigcomm.detect(among(0, 1, 2))
    after = bigcomm.detect(among(0, 2, 3), previous=before, warm_start=warm_start)
    assert after.labels.tolist() == TRUTH[after.nodes].tolist()
    assert after.report["sizes"] == [70, 0, 50, 40]
    assert after.report["previous"]["retired"] == [1]


def test_numbers_are_not_taken_again_in_any_level():
    matrix, truth = block_graph([20] * 12, 0.9, 0.004)
    result, retired = None, {}
    for first in range(5):
        present = (truth >= first) & (truth < first + 8)
        before, edges = result, edges_of(matrix * np.outer(present, present))
        result = bigcomm.detect(edges, previous=before, hierarchy=True)
        for depth, then in enumerate(before.levels if before else ()):
            now, gone = set(result.levels[depth]), retired.setdefault(depth, set())
            assert not now & gone
            gone |= set(then) - now
    assert len(retired) > 1 and any(retired.values())


@pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
@pytest.mark.parametrize("role", ["previous", "fixed"])
@pytest.mark.parametrize("path", sorted(STORED.glob("result-*")), ids=lambda path: path.name)
def test_tables_of_format_1_still_open(path, role):
    edges = STORED / f"edges-{path.stem.split('-')[1]}.csv"
    result = bigcomm.detect(edges, **{role: path})
    assert result.labels.tolist() == read_table(path)["community"].to_pylist()


@pytest.mark.parametrize("seed", range(10))
def test_as_many_nodes_keep_their_number_as_under_any_numbering(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=80, dtype=np.int32)
    earlier = np.where(rng.random(80) < 0.5, rng.permutation(4)[labels], (labels + seed) % 4)
    best = max(np.sum(np.array(p)[labels] == earlier) for p in itertools.permutations(range(4)))
    assert np.sum(choose_numbers(labels, 4, earlier, 4)[labels] == earlier) == best


def test_the_record_of_changes():
    earlier = np.array([0, 0, 0, 0, 1, 1, 2, 3, -1, -1])
    labels = np.array([0, 0, 5, 5, 1, 1, 1, -1, 6, 6])
    assert churn_record(labels, earlier, 9, np.r_[earlier[:9], 4, 4]) == {
        "compared": 7,
        "moved": 3,
        "churn": 3 / 7,
        "new_nodes": 1,
        "dropped_nodes": 2,
        "new_communities": [5, 6],
        "retired": [2, 3, 4],
        "merged": [{"from": [1, 2], "into": 1}],
        "split": [{"from": 0, "into": [0, 5]}],
    }


def test_max_churn_is_a_gate():
    earlier = np.where(np.arange(265) < 10, 1, TRUTH)
    previous = pa.table({"node": np.arange(265), "community": earlier})
    assert bigcomm.detect(MATRIX, previous=previous, max_churn=10 / 265).K == 5
    with pytest.raises(bigcomm.QualityError, match=r"churn is 0\.0377, above") as failure:
        bigcomm.detect(MATRIX, previous=previous, max_churn=0.03)
    assert failure.value.report["previous"]["moved"] == 10
    assert "previous" not in bigcomm.detect(MATRIX, max_churn=0).report
