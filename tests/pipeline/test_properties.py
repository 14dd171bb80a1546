"""What holds for every graph and every mix of options, on small random ones."""

import json

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

import bigcomm
from tests.graphs import block_graph, dense_modularity, is_connected, is_nested

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning", "error::RuntimeWarning")

SHAPES = [
    lambda n, seed: nx.path_graph(n),
    lambda n, seed: nx.star_graph(n),
    lambda n, seed: nx.complete_graph(n),
    lambda n, seed: nx.cycle_graph(n + 1),
    lambda n, seed: nx.gnm_random_graph(n, n, seed),
    lambda n, seed: nx.gnm_random_graph(n, 3 * n, seed),
    lambda n, seed: nx.barabasi_albert_graph(n + 2, 1 + seed % 2, seed),
    lambda n, seed: nx.complete_bipartite_graph(n, 1 + seed % 7),
    lambda n, seed: nx.ring_of_cliques(n // 3 + 2, 3 + seed % 3),
]
RATES = [(0.6, 0.02), (0.3, 0.05), (0.03, 0.4)]


def random_piece(rng):
    n, seed = int(rng.choice([2, 3, 4, 5, 8, 12, 20, 40, 90])), int(rng.integers(1e6))
    if (kind := rng.integers(len(SHAPES) + len(RATES))) < len(SHAPES):
        return nx.to_scipy_sparse_array(SHAPES[kind](n, seed), dtype=float)
    sizes = rng.integers(3, 40, rng.integers(2, 7))
    return block_graph(sizes, *RATES[kind - len(SHAPES)], seed)[0]


def random_graph(rng):
    pieces = [random_piece(rng) for _ in range(rng.choice([1, 1, 1, 2, 3, 6]))]
    isolated = [sp.csr_array((1, 1))] * rng.integers(2)
    upper = sp.triu(sp.block_diag(pieces + isolated), 1, "csr")
    if (kind := rng.integers(6)) < 2:
        upper.data = rng.lognormal(0, [0.5, 3][kind], upper.nnz)
    return sp.csr_array(upper + upper.T)


def next_night(matrix, rng):
    """Some edges go, and a few edges and nodes come."""
    upper, n = sp.triu(matrix, format="coo"), matrix.shape[0] + rng.integers(1, 5)
    kept = rng.random(upper.nnz) >= rng.choice([0, 0.05, 0.4])
    new = np.array([rng.choice(n, 2, replace=False) for _ in range(rng.integers(1, 8))]).T
    dense = np.zeros((n, n))
    dense[new.min(axis=0), new.max(axis=0)] = 1
    dense[upper.row[kept], upper.col[kept]] = upper.data[kept]
    return sp.csr_array(dense + dense.T)


def random_options(matrix, rng):
    n, kind = np.count_nonzero(matrix.sum(axis=1)), rng.integers(8)
    options = {"seed": int(rng.integers(5)), "hierarchy": bool(rng.random() < 0.4)}
    if kind < 3:
        return options | {"K": int(min(n, rng.choice([1, 2, 3, 5, n // 2 + 1, n - 1, n])))}
    options["method"] = "leiden" if kind < 5 else "auto"
    if rng.random() < 0.25:
        options["resolution"] = rng.choice([0, 0.2, 1, 3, 100])
    if rng.random() < 0.25:
        options["max_size"] = rng.choice([1, 2, 5, 20])
    return options


def checked(matrix, **options):
    result = bigcomm.detect(matrix, **options)
    labels, linked = result.labels, matrix.sum(axis=1) > 0
    report = json.loads(json.dumps(result.report, allow_nan=False))
    assert result.numbers.tolist() == sorted(set(labels.tolist()) - {-1})
    assert len(result.numbers) == result.K == options.get("K", result.K)
    assert (labels[~linked] == -1).all()
    if "K" in options:
        assert not set(result.component[labels < 0]) & set(result.component[labels >= 0])
    else:
        assert (labels[linked] >= 0).all()
    if (labels[linked] >= 0).all():
        assert report["modularity"] == pytest.approx(dense_modularity(matrix, labels), abs=1e-6)
    assert max(report["sizes"]) <= options.get("max_size", len(labels))
    assert (report["structure"] != "none") == report["signal"]["detectable"]
    if result.confidence is not None:
        assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    levels = result.levels if options.get("hierarchy") else [labels]
    assert any(np.array_equal(level, labels) for level in levels)
    assert all(map(is_nested, levels, levels[1:]))
    assert all(np.array_equal(level < 0, labels < 0) for level in levels)
    if "previous" not in options:
        assert len({len(set(level)) for level in levels}) == len(levels)
    if report["structure"] != "disassortative" and "fixed" not in options:
        assert all(is_connected(matrix, level) for level in levels)
    return result


@pytest.mark.parametrize("seed", range(120))
def test_two_nights(seed):
    rng = np.random.default_rng(seed)
    matrix = random_graph(rng)
    options = random_options(matrix, rng)
    first = checked(matrix, **options)
    matrix = next_night(matrix, rng)
    if rng.random() < 0.3 or options.get("K", 0) > np.count_nonzero(matrix.sum(axis=1)):
        options = random_options(matrix, rng)
    second = checked(matrix, previous=first, **options)
    assert set(second.numbers[second.numbers < first.K]) <= set(first.numbers)


@pytest.mark.parametrize("seed", range(20))
def test_fixed_nodes(seed):
    rng = np.random.default_rng(seed)
    matrix = random_graph(rng)
    linked = rng.permutation(np.flatnonzero(matrix.sum(axis=1)))
    nodes = linked[: max(int(len(linked) * rng.choice([0.05, 0.3, 1])), 1)]
    numbers = 3 * rng.integers(3, size=len(nodes))
    fixed = pa.table({"node": nodes, "community": numbers})
    result = checked(matrix, fixed=fixed, method=["auto", "leiden"][seed % 2], hierarchy=seed < 8)
    assert result.labels[nodes].tolist() == numbers.tolist()


def side_by_side(*graphs):
    return nx.to_scipy_sparse_array(nx.disjoint_union_all(graphs), dtype=float)


def test_components_without_structure_are_not_one_community():
    assert checked(side_by_side(*map(nx.cycle_graph, (9, 7, 5)))).K >= 3
    assert checked(side_by_side(*[nx.path_graph(2)] * 2)).K == 2


@pytest.mark.parametrize(("seed", "K"), [(248, 3), (368, 2), (554, None), (41, None)])
def test_disassortative_groups_beside_other_components(seed, K):
    matrix = random_graph(np.random.default_rng(seed))
    for search in range(5):
        checked(matrix, seed=search, **{"K": K} if K else {})


def test_levels_beside_components_that_K_leaves_out():
    matrix = side_by_side(nx.ring_of_cliques(4, 8), nx.ring_of_cliques(3, 3), nx.path_graph(5))
    for K in (1, 2):
        checked(matrix, K=K, hierarchy=True)


@pytest.mark.parametrize("graph", nx.graph_atlas_g()[3:19], ids=lambda graph: graph.name)
def test_every_graph_of_up_to_four_nodes_at_every_K(graph):
    matrix = nx.to_scipy_sparse_array(graph, dtype=float)
    if not matrix.nnz:
        with pytest.raises(bigcomm.InputError, match="no edge"):
            bigcomm.detect(matrix)
        return
    checked(matrix, method="leiden", hierarchy=True)
    checked(matrix, hierarchy=True)
    for K in range(1, np.count_nonzero(matrix.sum(axis=1)) + 1):
        checked(matrix, K=K, hierarchy=True)
