"""The score, and the splits and mergers that go by it."""

import itertools

import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.blockmodel.merging import merge
from bigcomm.blockmodel.splitting import Halving, split
from bigcomm.metrics import ari
from tests.graphs import adjacency_of, block_graph, clique, dense_modularity, weighted_graph


def base_of(matrix, run):
    return base_level(adjacency_of(matrix, run), run)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_score_is_the_same_on_every_level(seed, run):
    matrix, truth = weighted_graph(seed)
    base = base_of(matrix, run)
    thirds = base.aggregate(np.arange(150) // 10, run)
    direct = Blocks.under(base, truth, run)
    assert direct.modularity == pytest.approx(dense_modularity(matrix, truth))
    for blocks in Blocks.of(base.aggregate(truth, run)), Blocks.under(thirds, truth[::10], run):
        assert blocks.saving == pytest.approx(direct.saving)


def test_only_true_communities_shorten_the_description(run):
    matrix, truth = block_graph([60] * 4, 0.25, 0.02)
    base, nodes = base_of(matrix, run), np.arange(240)
    one, mixed_up, coarse, fine, true = (
        Blocks.under(base, labels, run).saving
        for labels in (0 * truth, nodes % 4, truth // 2, nodes // 30, truth)
    )
    assert one == pytest.approx(0, abs=1e-6) and mixed_up < 0 < max(coarse, fine) < true


@pytest.mark.parametrize("density", [0.02, 0.5, 0.9])
def test_the_unit_is_the_dispersion_of_coin_flips(density, run):
    unit = base_of(block_graph([400], density, 0)[0], run).unit
    assert unit == pytest.approx(1 - density, abs=0.01)


def test_the_resolution_is_the_logarithmic_mean_of_the_rates(run):
    matrix, truth = block_graph([100] * 4, 0.3, 0.02)
    inside, outside = np.array([0.3, 0.02]) / (0.3 / 4 + 0.02 * 3 / 4)
    found = Blocks.under(base_of(matrix, run), truth, run).resolution
    assert found == pytest.approx((inside - outside) / np.log(inside / outside), rel=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_the_first_merger_is_the_best_of_all(seed, run):
    base = base_of(weighted_graph(seed)[0], run)
    labels = np.sort(np.random.default_rng(seed).integers(8, size=150))

    def evidence(joined):
        return Blocks.of(base.aggregate(joined, run)).evidence.sum()

    pairs = itertools.combinations(range(8), 2)
    best = max(evidence(np.where(labels == one, other, labels)) for one, other in pairs)
    assert evidence(merge(base.aggregate(labels, run), run, 7).labels()) == pytest.approx(best)


@pytest.mark.parametrize("K", [None, 6])
def test_mergers_end_at_the_true_communities(K, run):
    matrix, truth = block_graph([60] * 6, 0.3, 0.02)
    shards = base_of(matrix, run).aggregate(np.arange(360) // 12, run)
    assert ari(truth, merge(shards, run, K).labels()) == 1


def test_components_are_never_merged(run):
    base = base_of(sp.block_diag([clique(4)] * 5), run)
    assert ari(np.arange(20) // 4, merge(base, run, 2, drop=False).labels()) == 1


@pytest.mark.parametrize("seed", [0, 1])
def test_the_gain_of_a_halving_is_the_change_in_the_score(seed, run):
    matrix, truth = weighted_graph(seed)
    base = base_of(matrix, run)
    halving = Halving.of(base, truth // 2, np.random.default_rng(0), run)
    for gain, chosen in zip(halving.gains, np.eye(3, dtype=bool), strict=True):
        after = Blocks.under(base, halving.applied(chosen), run)
        assert gain == pytest.approx(after.saving - halving.whole.saving)


def test_splits_end_at_the_true_communities(run):
    matrix, truth = block_graph([60] * 6, 0.4, 0.01)
    base, rng, start = base_of(matrix, run), np.random.default_rng(0), truth.astype(np.int32)
    assert ari(truth, split(base, start // 2, rng, run)) == 1
    assert split(base, start, rng, run).tolist() == truth.tolist()
