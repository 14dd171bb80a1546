import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import pdist

import bigcomm
from benchmarks import definitions
from bigcomm import embed
from tests.graphs import block_graph


@pytest.mark.parametrize("method", ["opca", "npca", "rsc", "rsc-tau", "score", "score+", "scdre"])
def test_the_rows_are_those_of_the_definition(method):
    matrix, _ = block_graph([150, 120, 100], 0.2, 0.03)
    found, expected = embed(matrix, 3, method), definitions.embedding(method, matrix, 3)
    assert found.vectors.shape == (370, 3) and len(found.eigenvalues) == 3
    distances = pdist(expected)
    assert pdist(found.vectors) == pytest.approx(distances, abs=0.01 * distances.mean())


def test_components_share_the_columns_and_the_rest_are_zero():
    two, one = block_graph([100, 100], 0.3, 0.02)[0], block_graph([80], 0.3, 0)[0]
    found = embed(sp.block_diag([one, 1 - np.eye(2), two]), 3, nodes=[999], tau=1.0)
    assert found.nodes.tolist() == [*range(282), 999]
    filled = np.repeat([[0, 0, 1], [0, 0, 0], [1, 1, 0], [0, 0, 0]], [80, 2, 200, 1], axis=0)
    np.testing.assert_array_equal(found.vectors != 0, filled)
    assert np.linalg.norm(found.vectors, axis=1) == pytest.approx(filled.max(axis=1))
    table = pa.table(found)
    assert table.column_names == ["node", "vector_0", "vector_1", "vector_2"]
    np.testing.assert_array_equal(table["vector_1"], found.vectors[:, 1])


def test_a_bipartite_graph_has_a_row_for_each_id_and_side():
    found = embed(pa.table({"user": [1, 1, 2], "item": [1, 2, 2]}), 1, bipartite=True)
    assert pa.table(found).select(["node", "side"]).to_pydict() == {
        "node": [1, 2, 1, 2],
        "side": ["user", "user", "item", "item"],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"K": 2, "method": "auto"}, "choose from opca"),
        ({"K": 2, "gap": 0.1}, "no option"),
        ({"K": 2, "directed": True}, "undirected"),
        ({"K": 4}, "3 usable nodes"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(bigcomm.InputError, match=message):
        embed(pa.table({"a": [1, 2], "b": [2, 3]}), **options)
