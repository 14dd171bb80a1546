import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

import bigcomm
from bigcomm.engine.spill import Spill
from bigcomm.graph import build
from bigcomm.graph.components import find_components, sided_components
from bigcomm.graph.entries import Layout
from bigcomm.graph.mixing import mixing_counts
from tests.graphs import adjacency_of


def random_rows(seed, weighted):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([2, 7, 300, 2048, 2049, 9000, 200_000]))
    source, target = (n * rng.random((2, rng.integers(1, 30_000))) ** rng.uniform(1, 4)).astype(int)
    weights = {"weight": rng.lognormal(0, 3, len(source))} if weighted else {}
    return n, pa.table({"source": source, "target": target, **weights})


def slow_matrix(n, table, directed):
    source, target = table["source"].to_numpy(), table["target"].to_numpy()
    weighted = "weight" in table.column_names
    values = (table["weight"].to_numpy() if weighted else 1.0) * (source != target)
    matrix = sp.coo_array((values, (source, target)), (n, n)).tocsr()
    matrix = matrix if directed else matrix + matrix.T
    matrix.eliminate_zeros()
    return matrix if weighted else matrix.sign()


@pytest.mark.parametrize("seed", range(24))
def test_matrix_and_ledger_match_scipy(seed, monkeypatch):
    weighted, directed, on_disk = seed % 2, seed // 2 % 2 == 1, seed // 4 % 3 == 0
    if on_disk:
        monkeypatch.setattr(Spill, "budget", property(lambda _: 0, lambda *_: None), raising=False)
    monkeypatch.setattr(build, "BANDS", 1 + seed % 5)
    n, table = random_rows(seed, weighted)
    graph = bigcomm.load(table, nodes=np.arange(n), directed=directed)
    expected, found = slow_matrix(n, table, directed), graph.to_scipy()
    assert found.has_canonical_format
    np.testing.assert_array_equal(found.indptr, expected.indptr)
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data, rtol=1e-12)
    np.testing.assert_allclose(graph.adjacency.degrees, expected.sum(axis=1))
    np.testing.assert_allclose(graph.adjacency.transpose.degrees, expected.sum(axis=0))
    ledger = graph.report["input"]
    assert ledger["self_loops"] == np.equal(table["source"], table["target"]).sum()
    assert ledger["edges"] == expected.nnz // (2 - directed) == graph.n_edges
    assert len(table) == sum(ledger[k] for k in ("missing", "self_loops", "duplicates", "edges"))
    assert graph.adjacency.store.engine == ("disk" if on_disk else "memory")


def test_rows_whose_neighbours_have_close_ids_are_sorted():
    rng = np.random.default_rng(0)
    source, target = rng.integers(90, size=(2, 20_000))
    table = pa.table({"source": source, "target": target, "weight": rng.random(20_000)})
    found = bigcomm.load(table, nodes=np.arange(300_000)).to_scipy()
    expected = slow_matrix(300_000, table, False)
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data)


def test_sums_of_repeated_weights_do_not_depend_on_row_order():
    rng = np.random.default_rng(0)
    ends, weights = rng.integers(12, size=(2, 5000)), rng.lognormal(0, 5, 5000)
    order = rng.permutation(5000)
    first = bigcomm.load(pa.table({"a": ends[0], "b": ends[1], "weight": weights}))
    second = pa.table({"a": ends[1][order], "b": ends[0][order], "weight": weights[order]})
    np.testing.assert_array_equal(first.to_scipy().data, bigcomm.load(second).to_scipy().data)


@pytest.mark.parametrize("n", [1, 2047, 131_072, 20_000_000, 2**31 - 1])
def test_bands_cover_the_blocks_and_blocks_the_rows(n):
    layout = Layout(n, 8)
    assert [block for band in layout.bands for block in band] == list(range(len(layout.bounds)))
    assert sum(rows.stop - rows.start for rows in layout.bounds) == n
    assert max(rows.stop - rows.start for rows in layout.bounds) <= 2**16


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("seed", range(12))
def test_components_match_scipy(seed, run):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 3000))
    matrix = sp.random_array((n, n), density=min(rng.uniform(0.2, 2) / n, 1), random_state=seed)
    expected = connected_components(matrix, directed=False)[1]
    for graph in (adjacency_of(matrix + matrix.T, run), adjacency_of(matrix, run, directed=True)):
        found, sizes, _ = find_components(graph, run)
        assert same_partition(found, expected)
        assert sizes.tolist() == np.bincount(found).tolist() == sorted(sizes, reverse=True)
    doubled = connected_components(sp.block_array([[None, matrix], [matrix.T, None]]))[1]
    assert same_partition(np.concatenate(sided_components(graph, run)), doubled)


@pytest.mark.parametrize("directed", [False, True])
def test_subgraph_and_mixing_match_scipy(directed, run):
    rng = np.random.default_rng(0)
    matrix = sp.triu(sp.random_array((500, 500), density=0.05, random_state=0), 1).tocsr()
    matrix = matrix + (0.5 if directed else 1) * matrix.T
    graph = adjacency_of(matrix, run, directed=directed)
    mask = (rng.random(500) < 0.4) & (np.arange(500) > 150)
    _, indptr, indices, weights = graph.subgraph(mask, run).gather(run)
    found = sp.csr_array((weights, indices, indptr), (mask.sum(), mask.sum()))
    np.testing.assert_array_equal(found.toarray(), matrix.toarray()[mask][:, mask])
    labels = rng.integers(-1, 5, 500)
    members = (labels[:, None] == np.arange(5)).astype(float)
    np.testing.assert_allclose(mixing_counts(graph, labels, 5, run), members.T @ matrix @ members)


def test_to_igraph_keeps_names_and_weights():
    table = pa.table({"a": ["x", "z"], "b": ["y", "y"], "weight": [1.5, 2.0]})
    graph = bigcomm.load(table).to_igraph()
    assert graph.vs["name"] == ["x", "y", "z"]
    assert (graph.get_edgelist(), graph.es["weight"]) == ([(0, 1), (1, 2)], [1.5, 2.0])
