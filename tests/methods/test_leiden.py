"""Leiden beside igraph's; and `resolution`, `max_size` and `hierarchy`, which `auto` shares."""

import random

import networkx as nx
import numpy as np
import pytest

import bigcomm
from benchmarks import hard_graphs
from bigcomm.metrics import ari
from tests.graphs import block_graph, clique, is_connected, is_nested, sampled, weighted_graph

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
both_methods = pytest.mark.parametrize("method", ["auto", "leiden"])

GRAPHS = {
    "karate": nx.karate_club_graph,
    "weighted": lambda: weighted_graph(1, 400)[0],
    "grid": lambda: nx.to_scipy_sparse_array(nx.grid_2d_graph(50, 50)),
    "hubs": lambda: nx.barabasi_albert_graph(3000, 2, 0),
    "forest": lambda: nx.gnm_random_graph(3000, 2000, 0),
    "planted": lambda: bigcomm.models.planted(6000, 30_000, 20, 0.4).edges(),
    "teams": lambda: hard_graphs.teams(0.15, np.random.default_rng(0))[0],
}


@pytest.mark.parametrize("resolution", [0.3, 1, 5])
@pytest.mark.parametrize("name", GRAPHS)
def test_it_is_connected_and_as_modular_as_igraphs(name, resolution):
    graph, gaps = bigcomm.load(GRAPHS[name]()), []
    network = graph.to_igraph()
    options = {"resolution": resolution, "weights": "weight" if network.is_weighted() else None}
    for seed in range(3):
        random.seed(seed)  # igraph's source of chance
        theirs = network.community_leiden("modularity", n_iterations=2, **options).membership
        ours = bigcomm.detect(graph, method="leiden", resolution=resolution, seed=seed).labels
        assert is_connected(graph.to_scipy(), ours)
        assert ((ours >= 0) == (np.array(network.degree()) > 0)).all()
        gaps.append(network.modularity(ours + 1, **options) - network.modularity(theirs, **options))
    assert np.mean(gaps) > -0.005


def two_scales():
    """Sixteen groups, in four families."""
    groups = np.arange(480) // 30
    same = [each[:, None] == each for each in (groups, groups // 4)]
    return sampled(np.select(same, [0.6, 0.1], 0.004)), groups


@both_methods
def test_the_resolution_chooses_the_scale(method):
    matrix, groups = two_scales()
    for resolution, truth in (0, 0 * groups), (0.5, groups // 4), (4, groups), (999, range(480)):
        result = bigcomm.detect(matrix, method=method, resolution=resolution)
        assert ari(list(truth), result.labels) == 1
        assert result.report["parameters"] == {"resolution": resolution}


@pytest.mark.parametrize(
    "options", [{}, {"method": "leiden"}, {"K": 1}, {"K": 4}, {"K": 16}, {"resolution": 4}], ids=str
)
def test_the_hierarchy_holds_both_scales(options):
    matrix, groups = two_scales()
    result = bigcomm.detect(matrix, hierarchy=True, **options)
    levels, table = result.levels, result.to_arrow()
    assert result.labels.tolist() == bigcomm.detect(matrix, **options).labels.tolist()
    assert any(np.array_equal(level, result.labels) for level in levels)
    assert all(map(is_nested, levels, levels[1:]))
    for truth in groups, groups // 4:
        assert max(ari(truth, level) for level in levels) > 0.99
    for depth, level in enumerate(levels):
        assert level.dtype == np.int32 and table[f"level_{depth}"].to_pylist() == level.tolist()


@both_methods
def test_max_size_splits_along_the_graph_and_only_what_is_too_large(method):
    matrix, groups = two_scales()
    result = bigcomm.detect(matrix, method=method, resolution=0.5, max_size=119)
    assert ari(groups, result.labels) == 1
    matrix, truth = block_graph([200, 50, 50], 0.3, 0.003)
    result = bigcomm.detect(matrix, method=method, max_size=50)
    assert max(result.report["sizes"]) == 50 and ari(truth[200:], result.labels[200:]) == 1
    assert is_connected(matrix, result.labels) and result.K < 20


@both_methods
@pytest.mark.parametrize("max_size", [1, 7, 59])
def test_max_size_cuts_what_has_no_parts(max_size, method):
    sizes = bigcomm.detect(clique(60), method=method, max_size=max_size).report["sizes"]
    assert max(sizes) <= max_size and len(sizes) == -(-60 // max_size)
    star = bigcomm.detect(nx.star_graph(60), method=method, max_size=max_size)
    assert max(star.report["sizes"]) <= max_size and star.report["coverage"] == 1
