import numpy as np
import pyarrow as pa
import pytest

import bigcomm
from benchmarks.networks import CLASSIC
from bigcomm.engine.run import SOLVERS, start_run
from bigcomm.io.columns import as_numpy
from bigcomm.io.tables import match_ids, read_table
from bigcomm.methods.table import METHODS
from bigcomm.metrics import misclassified
from bigcomm.pipeline.memory import memory_needed
from tests.graphs import adjacency_of, block_graph, sampled

EQUAL_DEGREES = ["opca", "npca", "rsc-tau"]
ANY_DEGREES = ["rsc", "score", "score+", "scdre"]
DIRECTED = ["di-sim", "d-score"]
TRUTH = np.repeat(np.arange(3), [120, 100, 80])
RATES = {
    "assortative": np.array([[0.5, 0.05, 0.1], [0.05, 0.6, 0.05], [0.1, 0.05, 0.7]]),
    "disassortative": np.array([[0.05, 0.6, 0.5], [0.6, 0.1, 0.7], [0.5, 0.7, 0.05]]),
}


def population(method, rates):
    rng = np.random.default_rng(0)
    out, into = np.ones((2, 300)) if method in EQUAL_DEGREES else rng.uniform(0.6, 1, (2, 300))
    return rates[TRUTH][:, TRUTH] * np.outer(out, into if method in DIRECTED else out)


@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize("rates", RATES)
@pytest.mark.parametrize("method", EQUAL_DEGREES + ANY_DEGREES + DIRECTED)
def test_recovery_from_the_population_and_from_a_draw(method, rates, solver):
    expected, directed = population(method, RATES[rates]), method in DIRECTED
    with start_run(solver=solver) as run:
        fit = METHODS[method].recipe(adjacency_of(expected, run, directed=directed), 3, run)
    result = bigcomm.detect(sampled(expected, 1, directed), 3, method=method, solver=solver)
    # On disassortative blocks, di-sim's one k-means has to fit 2K points with K centres.
    for found, allowed in ((fit, 0), (result, (method, rates) == ("di-sim", "disassortative"))):
        for labels in (found.labels, found.sender, found.receiver)[: 3 if directed else 1]:
            assert misclassified(TRUTH, labels) <= allowed
    assert result.report["solver"]["name"] == solver


@pytest.mark.parametrize("method", ["auto", *EQUAL_DEGREES, *ANY_DEGREES, *DIRECTED])
def test_weights_alone_can_carry_the_communities(method):
    matrix = sampled(np.full((300, 300), 0.5)).multiply(np.where(TRUTH[:, None] == TRUTH, 9, 1))
    assert misclassified(TRUTH, bigcomm.detect(matrix, 3, method=method).labels) == 0


def test_di_sim_tells_senders_from_receivers():
    receivers = np.random.default_rng(0).permutation(TRUTH)
    matrix = sampled(RATES["assortative"][TRUTH][:, receivers], directed=True)
    result = bigcomm.detect(matrix, 3, method="di-sim")
    assert misclassified(np.r_[TRUTH, receivers], np.r_[result.sender, result.receiver]) == 0
    np.testing.assert_array_equal(result.labels, result.sender)


@pytest.mark.parametrize("method", DIRECTED)
def test_bipartite_graphs_give_each_side_its_own_label(method):
    users, items = block_graph([120, 100, 80], 0.4, 0.03, directed=True)[0].nonzero()
    result = bigcomm.detect(pa.table({"user": users, "item": items + 300}), 3, method=method)
    assert (result.receiver[:300] == -1).all()
    assert (result.sender[300:] == -1).all()
    assert misclassified(np.tile(TRUTH, 2), result.labels) == 0


@pytest.mark.parametrize("method", DIRECTED)
def test_blocks_that_point_round_a_cycle(method):
    matrix = sampled(0.3 * np.roll(np.eye(3), 1, axis=1)[TRUTH][:, TRUTH], directed=True)
    assert misclassified(TRUTH, bigcomm.detect(matrix, 3, method=method).labels) == 0


@pytest.mark.parametrize("method", DIRECTED)
def test_a_chain_that_no_vector_reaches_follows_its_edges(method):
    source, target = block_graph([120, 100, 80], 0.4, 0.03, directed=True)[0].nonzero()
    table = pa.table({"a": np.r_[source, 300, 301, 302], "b": np.r_[target, 301, 302, 299]})
    labels = bigcomm.detect(table, 3, method=method).labels
    assert misclassified(np.r_[TRUTH, 2, 2, 2], labels) == 0


KNOWN_ERRORS = {
    "rsc": [0, 2, 5, 3, 0, 64, 244, 170],
    "score": [0, 1, 5, 1, 1, 58, 268, 180],
    "score+": [1, 1, 6, 2, 2, 51, 127, 98],
}


@pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
@pytest.mark.parametrize("method", KNOWN_ERRORS)
def test_known_errors_on_the_classic_networks(method, shared_data):
    for name, known in zip(CLASSIC, KNOWN_ERRORS[method], strict=True):
        folder = shared_data / "networks" / name
        graph, table = bigcomm.load(folder / "edges.tsv"), read_table(folder / "labels.tsv")
        truth = as_numpy(table["label"])[match_ids(graph.ids, table["node"])]
        for seed in range(3):
            labels = bigcomm.detect(graph, len(set(truth)), method=method, seed=seed).labels
            assert abs(misclassified(truth, labels) - known) <= max(1, 0.05 * known), (name, seed)


def test_the_directed_methods_state_their_limit_on_nodes():
    with pytest.raises(bigcomm.ResourceError, match="1,073,741,823 nodes"):
        memory_needed(2**30, 2, METHODS["di-sim"], 1)
