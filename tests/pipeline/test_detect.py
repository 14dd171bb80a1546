import json
import logging

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp

import bigcomm
from bigcomm.methods.table import METHODS
from bigcomm.metrics import misclassified
from tests.graphs import block_graph, clique, edges_of

MATRIX, TRUTH = block_graph([150, 120, 90], 0.2, 0.01)
TAKING_K = [name for name in METHODS if name != "leiden"]
quiet = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


def statuses(result):
    return np.array(result.to_arrow()["status"].to_pylist())


@pytest.mark.parametrize("method", METHODS)
def test_result_and_report(method):
    result = bigcomm.detect(MATRIX, 3 if method in TAKING_K else None, method=method.upper())
    report = json.loads(json.dumps(result.report, allow_nan=False))
    assert result.labels.dtype == np.int32
    assert result.labels.tolist() == TRUTH.tolist()
    assert (report["method"], report["sizes"], report["coverage"]) == (method, [150, 120, 90], 1)
    expected = bigcomm.load(MATRIX).to_igraph().modularity(TRUTH.tolist())
    assert report["modularity"] == pytest.approx(expected)
    assert report["signal"]["detectable"]
    assert report["structure"] == "assortative"
    spectral = method not in ("auto", "leiden", "mixed")
    assert (len(result.eigenvalues) > 0) == spectral
    assert report["solver"]["products"] > 0 or not spectral
    assert (np.diff(np.abs(result.eigenvalues)) <= 0).all()
    extra = {
        "labels": [],
        "confidence": ["confidence"],
        "mixed": ["membership_0", "membership_1", "membership_2"],
        "directed": ["sender", "receiver"],
    }[METHODS[method].kind]
    assert pa.table(result).column_names == ["node", "community", "status", "component", *extra]
    if result.memberships is not None:
        assert result.memberships.argmax(axis=1).tolist() == TRUTH.tolist()
        assert TRUTH[result.corners].tolist() == [0, 1, 2]


@pytest.mark.parametrize(("method", "small"), [("auto", [2]), ("leiden", [2]), ("rsc", [])])
def test_K_is_chosen_when_left_out(method, small):
    result = bigcomm.detect(sp.block_diag([MATRIX, clique(40), clique(2)]), method=method)
    assert result.report["sizes"] == [150, 120, 90, 40, *small]
    assert 4 + len(small) == result.K


def test_many_nodes_without_a_label_get_a_warning_that_says_how_to_cover_them():
    matrix = sp.block_diag([MATRIX, *[clique(2)] * 30])
    with pytest.warns(bigcomm.BigcommWarning, match="60 of the 420 nodes .* leave K out"):
        bigcomm.detect(matrix, 3)
    with pytest.warns(bigcomm.BigcommWarning, match="lower min_component_size"):
        assert bigcomm.detect(matrix, min_component_size=3).K == 3


@pytest.mark.parametrize("options", [{"K": 3}, {}, {"method": "leiden"}], ids=str)
def test_whole_graph_labels_every_node_on_every_level(options):
    matrix = sp.block_diag([MATRIX, clique(2), clique(1)])
    result = bigcomm.detect(matrix, whole_graph=True, hierarchy=True, **options)
    assert result.report["coverage"] == 1 and result.labels[:360].tolist() == TRUTH.tolist()
    assert any(np.array_equal(level, result.labels) for level in result.levels or ())
    assert np.min(result.levels) == 0


@pytest.mark.parametrize("method", TAKING_K)
def test_tiny_components_and_isolated_nodes_get_no_label(method):
    tiny = [clique(2 + i % 5) for i in range(150)]
    result = bigcomm.detect(sp.block_diag([MATRIX, *tiny, clique(1)]), 3, method=method)
    assert result.labels[:360].tolist() == TRUTH.tolist()
    assert (result.labels[360:] == -1).all()
    assert statuses(result).tolist() == ["assigned"] * 360 + ["small_component"] * 600 + [
        "isolated"
    ]
    if result.memberships is not None:
        np.testing.assert_allclose(result.memberships.sum(axis=1), result.labels >= 0, atol=1e-6)


@pytest.mark.parametrize("method", TAKING_K)
def test_every_large_component_is_solved(method):
    half, truth = block_graph([80, 80], 0.3, 0.02)
    result = bigcomm.detect(sp.block_diag([half, half]), 4, method=method)
    assert misclassified(np.r_[truth, truth + 2], result.labels) == 0
    result = bigcomm.detect(sp.block_diag([clique(8)] * 6), 6, method=method)
    assert result.labels.tolist() == np.repeat(np.arange(6), 8).tolist()
    result = bigcomm.detect(
        sp.block_diag([block_graph([500], 0.01, 0)[0], MATRIX]), 4, method=method
    )
    assert misclassified(TRUTH, result.labels[500:]) == 0


def test_more_large_components_than_K():
    with pytest.warns(bigcomm.BigcommWarning, match="3 components .* 20 nodes"):
        result = bigcomm.detect(sp.block_diag([clique(20), clique(30), clique(25)]), 2)
    assert result.labels.tolist() == [-1] * 20 + [0] * 30 + [1] * 25
    assert set(statuses(result)[:20]) == {"surplus_component"}
    assert len(result.report["warnings"]) == 1


@quiet
def test_component_options():
    matrix = sp.block_diag([MATRIX, clique(3)])
    assert bigcomm.detect(matrix, 4, min_component_size=3).report["sizes"] == [150, 120, 90, 3]
    assert bigcomm.detect(matrix, 3, method="scdre", whole_graph=True).report["coverage"] == 1


def awkward_graphs():
    path = sp.eye_array(400, k=1)
    star = sp.coo_array((np.ones(299), (np.zeros(299, int), np.arange(1, 300))), (300, 300))
    return {
        "star": star,
        "even cycle": path + sp.eye_array(400, k=-399),
        "path": sp.eye_array(3000, k=1),
        "grid": sp.kronsum(sp.eye_array(20, k=1), sp.eye_array(20, k=1)),
        "complete": clique(150),
        "bipartite": block_graph([100, 80], 0, 1)[0],
        "three nodes": sp.eye_array(3, k=1),
    }


@quiet
@pytest.mark.parametrize("method", TAKING_K)
@pytest.mark.parametrize("name", awkward_graphs())
def test_awkward_graphs_give_finite_output_or_a_clear_error(name, method):
    try:
        result = bigcomm.detect(awkward_graphs()[name], 3, method=method)
    except bigcomm.InputError as error:
        assert METHODS[method].kind == "mixed"
        assert "K" in str(error)
        return
    json.dumps(result.report, allow_nan=False)
    assert set(result.labels) <= {0, 1, 2}
    for values in (result.memberships, result.confidence):
        assert values is None or np.isfinite(values).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"K": 0}, "K must be"),
        ({"K": 2.5}, "K must be"),
        ({"K": True}, "K must be"),
        ({"K": 361}, "360 usable nodes"),
        ({"K": 10**6, "method": "rsc"}, "limit of 10,000"),
        ({"method": "leiden"}, "leiden chooses its own K.* auto"),
        ({"resolution": 2}, "resolution or K"),
        ({"max_size": 9}, "max_size or K"),
        ({"K": None, "resolution": -1}, "resolution must be"),
        ({"K": None, "resolution": float("nan")}, "resolution must be"),
        ({"K": None, "max_size": 0}, "max_size must be"),
        ({"method": "rsc", "hierarchy": True}, "hierarchy is for the methods auto and leiden"),
        ({"max_churn": 5}, "max_churn must be"),
        ({"previous": pa.table({"node": [999], "community": [0]})}, "shares no node"),
        ({"method": "louvain"}, "unknown method"),
        ({"solver": "magic"}, "unknown solver"),
        ({"method": "score", "tau": 1}, "'tau' is no option"),
        ({"method": "rsc", "tau": -1}, "tau must be"),
        ({"method": "rsc", "tau": float("nan")}, "tau must be"),
        ({"directed": True}, "di-sim"),
        ({"threads": 0}, "threads must be"),
        ({"seed": -1}, "seed must be"),
        ({"memory_limit": "much"}, "memory_limit must be"),
        ({"memory_limit": "10MB"}, r"needs about \d.* the limit is 10 MB"),
        ({"scratch": "no/such/folder"}, "does not exist"),
        ({"min_coverage": 95}, "min_coverage must be"),
        ({"previous": 3}, "previous must be"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(bigcomm.BigcommError, match=message):
        bigcomm.detect(MATRIX, **{"K": 3, **options})


@pytest.mark.parametrize("text", ["", "source,target\n", "1,1\n2,2\n", "# nothing\n"])
def test_files_without_edges(text, tmp_path):
    (tmp_path / "edges.csv").write_text(text)
    with pytest.raises(bigcomm.InputError, match=r"edges\.csv"):
        bigcomm.detect(tmp_path / "edges.csv", 2)


@quiet
@pytest.mark.parametrize("method", ["rsc", "score+", "mixed", "svm-cone"])
def test_the_table_depends_on_the_graph_alone(method, tmp_path):
    edges = bigcomm.models.planted(30_000, 200_000, 5, 0.4).edges(seed=0)
    expected = bigcomm.detect(edges, 5, method=method, threads=1).to_arrow()
    source, target = (column.to_numpy() for column in edges.columns)
    order = np.random.default_rng(0).permutation(len(edges))
    for part, rows in enumerate([*np.array_split(order, 3), order[:5000]]):
        ends = (source[rows], target[rows])[:: (-1) ** part]
        np.savetxt(tmp_path / f"part-{part}.csv", np.column_stack(ends), "%d", ",")
    assert bigcomm.detect(tmp_path, 5, method=method, threads=3).to_arrow() == expected


@pytest.mark.parametrize("ending", ["parquet", "csv", None])
def test_previous_keeps_the_numbers(ending, tmp_path):
    matrix, truth = block_graph([100, 101, 102], 0.2, 0.01)
    previous = first = bigcomm.detect(matrix, 3)
    if ending:
        first.write(previous := tmp_path / f"last.{ending}")
    tonight = edges_of(matrix.tocsr()[:295, :295])  # the largest community becomes the smallest
    assert bigcomm.detect(tonight, 3).labels[-1] != first.labels[-1]
    result = bigcomm.detect(tonight, 3, previous=previous, nodes=[1000])
    assert result.labels.tolist() == [*(2 - truth[:295]), -1]
    assert result.report["previous"] == {
        "compared": 295,
        "moved": 0,
        "churn": 0,
        "new_communities": [],
        "retired": [],
        "merged": [],
        "split": [],
        "new_nodes": 1,
        "dropped_nodes": 8,
    }


def test_previous_with_another_K_and_churn():
    earlier = np.array([7, 1, 4])[TRUTH]
    earlier[:9] = 1
    earlier[TRUTH == 2] = -1
    previous = pa.table({"node": np.arange(360), "community": earlier})
    result = bigcomm.detect(MATRIX, 3, method="spacl", previous=previous)
    assert result.labels.tolist() == np.array([7, 1, 8])[TRUTH].tolist()
    assert result.report["previous"]["churn"] == 9 / 270
    assert result.report["previous"]["new_communities"] == [8]
    assert result.to_arrow()["membership_7"].to_numpy()[:150].mean() > 0.6


def test_previous_numbers_reach_every_column_of_several_components():
    matrix = sp.block_diag([MATRIX, block_graph([70, 60], 0.4, 0.01)[0], clique(2)], "csr")
    plain = bigcomm.detect(matrix, 5, method="svm-cone")
    numbers = np.array([9, 2, 6, 0, 4, -1])
    previous = pa.table({"node": plain.nodes, "community": numbers[plain.labels]})
    result = bigcomm.detect(matrix, 5, method="svm-cone", previous=previous)
    order = np.argsort(numbers[:5])
    assert result.labels.tolist() == numbers[plain.labels].tolist()
    assert result.labels[result.corner_rows].tolist() == result.numbers.tolist() == [0, 2, 4, 6, 9]
    np.testing.assert_array_equal(result.memberships, plain.memberships[:, order])
    np.testing.assert_array_equal(result.P, plain.P[np.ix_(order, order)])


def test_parquet_carries_the_report_and_the_format(tmp_path):
    result = bigcomm.detect(MATRIX, 3)
    result.write(path := tmp_path / "out.parquet")
    table = pq.read_table(path)
    assert json.loads(table.schema.metadata[b"bigcomm.report"]) == result.report
    assert table.schema.metadata[b"bigcomm.format"] == b"1"
    pq.write_table(table.replace_schema_metadata({"bigcomm.format": "2"}), path)
    with pytest.raises(bigcomm.InputError, match="upgrade"):
        bigcomm.detect(MATRIX, 3, previous=path)


def test_gates():
    matrix = sp.block_diag([MATRIX, clique(2)])
    assert (
        bigcomm.detect(matrix, 3, min_coverage=0.99, min_modularity=0.5, require_signal=True).K == 3
    )
    with pytest.raises(bigcomm.QualityError, match=r"coverage is 0\.9945.*modularity") as failure:
        bigcomm.detect(matrix, 3, min_coverage=1, min_modularity=0.9)
    assert len(failure.value.report["failed_gates"]) == 2
    with pytest.warns(bigcomm.BigcommWarning), pytest.raises(bigcomm.QualityError, match="noise"):
        bigcomm.detect(block_graph([400], 0.05, 0)[0], 3, require_signal=True)


def test_stages_are_logged(caplog):
    with caplog.at_level(logging.INFO, "bigcomm"):
        bigcomm.detect(MATRIX, 3, method="rsc")
    assert "eigenpairs took" in caplog.text
