import pytest

from bigcomm.graph.weights import capped, typical_weight
from tests.graphs import adjacency_of, weighted_graph


@pytest.mark.parametrize("seed", [0, 1])
def test_ordinary_weights_are_measured_and_left_alone(seed, run):
    graph = adjacency_of(matrix := weighted_graph(seed)[0], run)
    assert typical_weight(graph, run) == pytest.approx(matrix.data @ matrix.data / matrix.sum())
    assert capped(graph, run).degrees.tolist() == graph.degrees.tolist()


def test_one_wild_weight_is_cut_down_and_no_other(run):
    matrix = weighted_graph(1)[0]
    plain, other = matrix.sum(axis=1), matrix.indices[0]
    matrix[0, other] = matrix[other, 0] = 1e12
    degrees = capped(adjacency_of(matrix, run), run).degrees
    assert (abs(degrees - plain) > 1e-9).nonzero()[0].tolist() == [0, other]
    assert degrees.sum() < 1.5 * plain.sum()
