"""Trapped walks mark cliques, bicliques, stars and tails, and not communities."""

import networkx as nx
import numpy as np
import pytest

from bigcomm.membership.whiskers import find_whiskers
from tests.graphs import adjacency_of, block_graph

PIECES = [
    nx.complete_graph(40),
    nx.complete_bipartite_graph(8, 30),
    nx.star_graph(3000),
    nx.path_graph(500),
]


@pytest.mark.parametrize("piece", PIECES)
@pytest.mark.parametrize("outside", [0.0002, 0.005])
def test_only_the_piece_is_marked(piece, outside, run):
    graph = nx.disjoint_union(nx.Graph(block_graph([700, 700], 0.02, outside)[0]), piece)
    graph.add_edge(0, 1400)
    adjacency = adjacency_of(nx.to_scipy_sparse_array(graph), run)
    whiskers = find_whiskers(adjacency, np.full(len(graph), 175.0), run)
    assert whiskers[1400:].mean() > 0.97 and whiskers[:1400].sum() <= 1
