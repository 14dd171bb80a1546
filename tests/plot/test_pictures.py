import io
import tracemalloc
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp
from matplotlib.figure import Figure

import bigcomm
from bigcomm import models, plot, theory
from tests.graphs import block_graph

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def graph():
    return models.dcsbm(np.repeat([2, 0, 1], [200, 400, 300]), 0.02 + 0.2 * np.eye(3), 1).sample()


@pytest.fixture(scope="module")
def result(graph):
    return bigcomm.detect(graph, 3, method="rsc")


def test_sizes(result, ax):
    assert [bar.get_height() for bar in plot.sizes(result, ax=ax).patches] == [400, 300, 200]


def test_the_adjacency_shows_the_rates_and_joins_a_table_by_node(result, graph, ax):
    shuffled = result.to_arrow().take(np.random.default_rng(0).permutation(900))
    image = plot.adjacency(shuffled, graph, ax=ax).images[0].get_array()
    assert image[:130, :130].mean() == pytest.approx(0.22, rel=0.05)
    assert image[:130, 140:].mean() == pytest.approx(0.02, rel=0.05)


def test_the_spectrum_has_K_points_above_the_edge(result, graph):
    for arguments, shown in (((result, graph), 6), ((bigcomm.estimate_k(graph),), 3)):
        ax = plot.spectrum(*arguments, ax=Figure().subplots())
        sizes = np.concatenate([line.get_ydata() for line in ax.lines if line.get_marker() in "ov"])
        assert (len(sizes), (sizes > 1).sum()) == (shown, 3)


@pytest.mark.parametrize("own_vectors", [True, False])
def test_communities_gather_at_the_corners(result, graph, ax, own_vectors):
    plot.embedding(*((result,) if own_vectors else (result.labels, graph)), ax=ax)
    points, corners = ax.collections[0].get_offsets().data, ax.lines[0].get_xydata()[:3]
    distances = np.linalg.norm(points[:, None] - corners, axis=2)
    assert np.bincount(distances.argmin(axis=1)).tolist() == [400, 300, 200]
    assert np.median(distances.min(axis=1)) < 0.2


@pytest.mark.parametrize("method", ["auto", "score+", "spacl", "svm-cone", "di-sim"])
def test_the_cone_of_every_kind_of_method(method, ax):
    graph = models.planted(300, 6000, 3, directed=method == "di-sim").sample()
    plot.embedding(bigcomm.detect(graph, 3, method=method), graph, cone=True, ax=ax)
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]
    assert np.isfinite(ax.collections[0].get_offsets()).all()


def test_the_lines_of_the_phase_diagram_are_the_limits(result, ax):
    red, green, star = plot.phase_diagram(result, ax=ax).lines
    unit = np.log(900) / 900
    assert star.get_xydata()[0] * unit == pytest.approx([0.22, 0.02], rel=0.05)
    for point in red.get_xydata()[[0, 50, -1]] * unit:
        assert theory.separation(900, *point).alternative == pytest.approx(1)
    inside, outside = green.get_xydata()[50] * unit
    exact = [theory.separation(900, inside * f, outside, 3).exact_recovery for f in (0.99, 1.01)]
    assert exact == [False, True]


def test_an_error_map_has_alpha_in_across(ax):
    errors = np.arange(6).reshape(3, 2)
    plot.error_map([5, 10, 15], [5, 10], errors, ax=ax)
    assert np.array_equal(ax.collections[0].get_array(), errors.T) and ax.get_xlim() == (2.5, 17.5)


def test_k_against_delta(graph, ax):
    estimate = bigcomm.estimate_k(graph, method="eigengap")
    steps, chosen = plot.k_against_delta(estimate, ax=ax).lines
    assert dict(steps.get_xydata()) == estimate.sweep
    assert chosen.get_xydata().tolist() == [[0.03, 3]]


def test_names_appear_literally(ax):
    names = ["$\\nosuch$", "_hidden", "a$b$c"]
    edges = pa.table({"source": names, "target": names[1:] + names[:1]})
    plot.drawing([0, 0, 1], edges, title=names[0], ax=ax).figure.draw_without_rendering()
    assert sorted(text.get_text() for text in ax.texts) == sorted(names)
    assert not any(text.get_parse_math() for text in [ax.title, *ax.texts])


@pytest.mark.parametrize(
    ("source", "K", "method"),
    [
        (nx.path_graph(2), 1, "auto"),
        (nx.star_graph(200), 2, "auto"),
        (nx.ring_of_cliques(40, 5), 40, "rsc"),
        (sp.block_diag([block_graph([40, 40], 0.5, 0.05)[0]] * 2 + [np.eye(3)]), 4, "spacl"),
        (block_graph([800, 800], 0.002, 0.02, directed=True)[0], 2, "di-sim"),
    ],
)
def test_the_summary_of_awkward_graphs(source, K, method):
    page = plot.summary(bigcomm.detect(source, K, method=method), source, title="$\\nosuch$")
    page.draw_without_rendering()
    assert len(page.axes) == 6 and page.get_suptitle().startswith(f"$\\nosuch$: K = {K},")


def test_control_characters_give_a_well_formed_svg():
    names = ["a\x1b[0m", "b\0", "<c>"]
    edges = pa.table({"source": names, "target": names[1:] + names[:1]})
    page, file = plot.summary([0, 0, 1], edges, title="\x1b\0"), io.BytesIO()
    page.savefig(file, format="svg")
    assert ElementTree.fromstring(file.getvalue()).tag.endswith("svg")
    assert {text.get_text() for text in page.axes[2].texts} == {"a\\x1b[0m", "b\\x00", "<c>"}


def test_a_bipartite_result_whose_sides_share_their_ids():
    rng, group = np.random.default_rng(0), np.arange(150) % 3
    users, items = np.nonzero(rng.random((150, 150)) < np.where(group[:, None] == group, 0.4, 0.02))
    edges = pa.table({"user": users, "item": items})
    page = plot.summary(bigcomm.detect(edges, 3, bipartite=True).to_arrow(), edges)
    assert "K = 3, 300 nodes" in page.get_suptitle()
    assert [len(points.get_offsets()) for points in page.axes[2].collections[1:]] == [150, 150]
    assert (page.axes[4].lines[0].get_ydata() > 1).tolist() == [True] * 3 + [False] * 3


def test_very_many_communities_with_gaps_in_their_numbers():
    K, node = 50_000, np.arange(150_000)
    ends = np.r_[node, node[::3]], np.r_[node // 3 * 3 + (node + 1) % 3, np.roll(node[::3], 1)]
    graph = bigcomm.load(pa.table(dict(zip("ab", ends, strict=True))))
    table = pa.table({"node": node, "community": node // 3 * 600})
    tracemalloc.start()
    page = plot.summary(table, graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < K * K / 10 and "K = 50,000" in page.get_suptitle()
    assert page.axes[1].get_title().endswith("(the 24 largest communities)")
    assert len(page.axes[1].collections[0].get_offsets()) == 72


def test_bars_stand_side_by_side_under_their_numbers(ax):
    plot.sizes([7, 30_000_000, 30_000_000, -1], ax=ax)
    assert [(bar.get_center()[0], bar.get_height()) for bar in ax.patches] == [(0, 1), (1, 2)]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["7", "30000000"]


def test_clear_errors(result, graph, ax):
    for call, message in [
        (lambda: plot.spectrum(result, ax=ax), "needs the edges"),
        (lambda: plot.adjacency([0, 1], graph, ax=ax), "2 labels for 900 nodes"),
        (lambda: plot.adjacency([-1] * 900, graph, ax=ax), "no edge"),
        (lambda: plot.sizes([0.5], ax=ax), "community numbers"),
        (lambda: plot.k_against_delta(bigcomm.estimate_k(graph), ax=ax), "eigengap"),
        (lambda: plot.error_map([1], [1, 2], [[0]], ax=ax), "a row for each"),
        (lambda: plot.drawing([0] * 6000, nx.path_graph(6000), ax=ax), "at most 5,000"),
    ]:
        with pytest.raises(bigcomm.BigcommError, match=message):
            call()
