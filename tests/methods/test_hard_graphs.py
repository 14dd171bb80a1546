"""Small versions of the graphs on which community detection goes wrong."""

from functools import cache

import numpy as np
import pytest

import bigcomm
from benchmarks import hard_graphs
from benchmarks.networks import igraph_leiden
from bigcomm.metrics import ari, modularity
from tests.graphs import is_connected

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
STRUCTURES = {"disassortative": "disassortative", "few_items": "bipartite"}
STRUCTURES["mixed_tastes"] = "bipartite"


@cache
def drawn(kind, seed=11):
    scale = 0.4 if kind is hard_graphs.challenge else 0.3
    edges, truth = kind(scale, np.random.default_rng(seed))
    graph = bigcomm.load(edges)
    return graph, truth[graph.nodes]


@pytest.mark.parametrize("given", [True, False], ids=["with K", "without K"])
@pytest.mark.parametrize("kind", hard_graphs.NEEDED, ids=lambda kind: kind.__name__)
def test_the_planted_labels_are_found_without_an_alarm(kind, given):
    graph, truth = drawn(kind)
    result = bigcomm.detect(graph, len(set(truth)) if given else None)
    needed = hard_graphs.NEEDED[kind] or ari(truth, igraph_leiden(graph)) - 0.03
    scores = [ari(truth, result.labels)]
    if kind is hard_graphs.challenge:  # its smallest blocks vary, so the need is on the mean
        other, known = drawn(kind, 12)
        scores.append(ari(known, bigcomm.detect(other, len(set(known)) if given else None).labels))
    assert np.mean(scores) >= needed
    assert result.report["structure"] == STRUCTURES.get(kind.__name__, "assortative")
    assert kind is hard_graphs.disassortative or is_connected(graph.to_scipy(), result.labels)


@pytest.mark.parametrize("more", [-1, 1])
def test_noisy_weights_with_K_one_off(more):
    graph, truth = drawn(hard_graphs.noisy_weights)
    assert ari(truth, bigcomm.detect(graph, len(set(truth)) + more).labels) > 0.97


def test_noise_is_one_community():
    result = bigcomm.detect(drawn(hard_graphs.noise)[0])
    assert len(set(result.labels[result.component == 0])) == 1


def test_a_lattice_is_cut_into_compact_tiles():
    graph = drawn(hard_graphs.lattice)[0]
    tiles = 0.9 - 5 * graph.n_nodes**0.5 / graph.n_edges
    for K, needed in (10, tiles - 0.02), (None, modularity(graph, igraph_leiden(graph)) - 0.015):
        result = bigcomm.detect(graph, K)
        assert result.report["modularity"] > needed
        assert is_connected(graph.to_scipy(), result.labels)


@pytest.mark.parametrize("method", ["auto", "leiden"])
def test_a_hundred_thousand_communities_for_two_nights(method):
    """Anything of n x K or K x K would not fit in memory."""
    firsts = 3 * np.arange(100_000)
    edges = np.c_[np.r_[firsts, firsts, firsts + 1], np.r_[firsts + 1, firsts + 2, firsts + 2]]
    first = bigcomm.detect(edges, method=method)
    second = bigcomm.detect(np.r_[edges, edges[::100_000] + 300_000], method=method, previous=first)
    assert (first.K, second.K, second.report["previous"]["moved"]) == (100_000, 100_001, 0)
