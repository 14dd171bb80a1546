"""Statistical tests of the sampler. The seeds are fixed; the bounds are about five sigma."""

import numpy as np
import pytest
from scipy import stats

from bigcomm import models
from bigcomm.models import sampler


def ends(model, seed=0, **options):
    table = model.edges(seed, **options)
    return table["source"].to_numpy(), table["target"].to_numpy()


def small_models():
    rng = np.random.default_rng(0)
    n = 24
    labels, theta = rng.integers(3, size=n), rng.uniform(0.05, 1, n)
    shares = rng.dirichlet([0.3] * 3, n)
    shares[:6] = np.eye(3)[[0, 1, 2, 0, 1, 2]]
    shares[6] = 1e-30, 1, 0
    P = np.array([[1, 0.3, 0], [0.3, 0.7, 0.05], [0, 0.05, 0.5]])
    skew = rng.random((3, 3))
    return {
        "half": models.erdos_renyi(n, 0.5),
        "half by rounding": models.dcsbm([0] * n, [[0.7]], (0.5 / 0.7) ** 0.5),
        "sparse": models.erdos_renyi(n, 0.05, directed=True),
        "sbm": models.sbm([10, 8, 6], P),
        "dcsbm": models.dcsbm(labels, P, theta),
        "far scales": models.dcsbm(
            labels % 2, [[1, 1e15], [1e15, 1e30]], theta / 1e15 ** (labels % 2)
        ),
        "mmsb": models.mmsb(shares, P),
        "mmsb below half": models.mmsb(shares, P * 0.45),
        "dcmm": models.dcmm(shares, P, theta),
        "directed dcmm": models.dcmm(shares, skew, theta, directed=True),
        "coblock": models.coblock(labels % 2, labels, skew[:2], theta, theta[::-1]),
        "mixed senders": models.coblock(shares, labels % 2, skew[:, :2]),
        "bipartite": models.coblock(labels, shares, skew, np.arange(n) < 9, np.arange(n) >= 9),
        "saturated hubs": models.planted(n, 150, 2),
    }


@pytest.mark.parametrize("name", small_models())
def test_each_pair_has_its_exact_probability(name, monkeypatch):
    monkeypatch.setattr(sampler, "TASK_SIZE", 128)
    model, draws = small_models()[name], 3000
    drawer = sampler.Sampler(model._rates, model.directed)
    rng = np.random.default_rng(1)
    counts, totals = np.zeros((model.n, model.n)), []
    for _ in range(draws):
        source, target = np.hstack([drawer.draw(rows, rng) for rows in drawer.tasks])
        np.add.at(counts, (source, target), 1)
        totals.append(len(source))
    p = model.expected()
    np.fill_diagonal(p, 0)
    if not model.directed:
        counts, p = np.triu(counts + counts.T), np.triu(p)
    certain = (p < 1e-12) | (p > 1 - 1e-12)
    assert np.array_equal(counts[certain], draws * p[certain].round())
    counts, p = counts[~certain], p[~certain]
    tails = np.minimum(stats.binom.cdf(counts, draws, p), stats.binom.sf(counts - 1, draws, p))
    assert tails.min() > 1e-7
    variance = (p * (1 - p)).sum()
    assert abs(counts.sum() - draws * p.sum()) < 5 * (draws * variance) ** 0.5
    # Dependent pairs would show in the spread of the edge count.
    assert np.var(totals) == pytest.approx(variance, rel=0.13)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_block_rates_and_degrees_with_heavy_tails(mixed, directed, monkeypatch):
    monkeypatch.setattr(sampler, "TASK_SIZE", 10_000)
    rng = np.random.default_rng(0)
    n = 1500
    shares = rng.dirichlet([0.2] * 3, n) if mixed else np.eye(3)[rng.integers(3, size=n)]
    theta = np.minimum(1 + rng.pareto(1.5, n), 15) / 15
    model = models.dcmm(shares, 0.1 + 0.9 * np.eye(3), theta, directed=directed)
    A = np.zeros((n, n))
    np.add.at(A, ends(model), 1)
    A = A if directed else A + A.T
    assert A.max() == 1
    assert not A.diagonal().any()
    p = model.expected()
    np.fill_diagonal(p, 0)
    for axis in (0, 1):
        z = (A - p).sum(axis) / (p * (1 - p)).sum(axis) ** 0.5
        assert abs(z.mean()) < 0.15
        assert z.std() == pytest.approx(1, abs=0.1)
    Z = np.eye(3)[model.labels]
    variances = Z.T @ (p * (1 - p)) @ Z * (1 if directed else 1 + np.eye(3))
    assert np.abs(Z.T @ (A - p) @ Z / variances**0.5).max() < 4.5


def test_the_edges_depend_on_the_seed_and_not_on_the_threads(monkeypatch):
    monkeypatch.setattr(sampler, "TASK_SIZE", 5000)
    model = models.planted(3000, 30_000, 4).weighted()
    assert model.edges(3, threads=1).equals(model.edges(3, threads=4))
    assert not model.edges(3).equals(model.edges(4))


def test_a_full_buffer_does_not_change_the_draw(monkeypatch):
    drawer = sampler.Sampler(models.erdos_renyi(200, 0.6)._rates, directed=False)
    roomy = drawer.draw(slice(0, 200), np.random.default_rng(0))
    monkeypatch.setattr(sampler, "TASK_SIZE", 1)
    assert np.array_equal(drawer.draw(slice(0, 200), np.random.default_rng(0)), roomy)


@pytest.mark.parametrize(
    "model",
    [models.erdos_renyi(1, 1), models.erdos_renyi(9, 0), models.dcsbm([0, 0], np.eye(2), 0)],
)
def test_a_model_without_edges(model):
    assert model.edges().num_rows == 0
