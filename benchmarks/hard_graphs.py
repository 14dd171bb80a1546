"""Kinds of graph on which community detection goes wrong, each at any scale.

A generator takes a scale, at which 1 has about 100,000 edges where the kind allows, and a random
generator. It returns the edges, and the true label of each id from 0.
"""

import numpy as np
import pyarrow as pa
from scipy.spatial import KDTree


def _table(rng, ends, truth, weights=None):
    """Under shuffled ids, so that their order tells nothing."""
    names = rng.permutation(len(truth))
    labels = np.empty_like(truth)
    labels[names] = truth
    columns = dict(zip(("source", "target"), names[np.asarray(ends)], strict=True))
    return pa.table(columns if weights is None else columns | {"weight": weights}), labels


def _members(rng, truth, groups):
    """A random node of each of these groups."""
    sizes = np.bincount(truth)
    return np.argsort(truth, kind="stable")[
        (sizes.cumsum() - sizes)[groups] + rng.integers(sizes[groups])
    ]


def _blocks(rng, truth, degree, mix):
    """Edges that stay in their first end's group, but for the share `mix`."""
    first, anywhere = rng.integers(len(truth), size=(2, len(truth) * degree // 2))
    stays = rng.random(len(first)) >= mix
    return np.array([first, np.where(stays, _members(rng, truth, truth[first]), anywhere)])


def _cliques(count, size):
    return (np.array(np.triu_indices(size, 1))[:, None] + size * np.arange(count)[:, None]).reshape(
        2, -1
    )


def uneven_density(scale, rng, parts=2):
    """Two dense communities with weaker parts inside, and two sparse ones."""
    size, degrees = int(2000 * scale) // parts * parts, np.array([40, 40, 12, 12])
    truth = np.arange(4 * size) // size
    part = truth * parts + np.arange(4 * size) % parts
    own, other = rng.choice(4, (2, size * degrees.sum() // 2), p=degrees / degrees.sum())
    first, kind = _members(rng, truth, own), rng.random(len(own))
    second = _members(rng, truth, np.where(kind < 0.1, other, own))
    second = np.where((own < 2) & (kind > 0.55), _members(rng, part, part[first]), second)
    return _table(rng, [first, second], truth)


def rotating_ids(scale, rng):
    """Twelve communities that were dealt their ids in turn."""
    truth = np.arange(int(12_000 * scale)) % 12
    return pa.table(list(_blocks(rng, truth, 16, 0.3)), ["source", "target"]), truth


def small_groups(scale, rng):
    truth = np.arange(int(800 * scale)).repeat(20)
    return _table(rng, _blocks(rng, truth, 12, 0.25), truth)


def challenge(scale, rng):
    """Like the Graph Challenge's hardest sets: blocks of very unequal size and equal density."""
    n = int(50_000 * scale)
    K = int(n**0.35)
    truth = np.sort(np.r_[:K, rng.choice(K, n - K, p=rng.dirichlet([2] * K))])
    sizes = np.bincount(truth).astype(float)
    pairs = np.outer(sizes, sizes) * (np.eye(K) + (1 - np.eye(K)) / (1.9 * (K - 1)))
    cells = rng.choice(K * K, 24 * n, p=pairs.ravel() / pairs.sum())
    return _table(rng, [_members(rng, truth, side) for side in np.divmod(cells, K)], truth)


def ring_of_cliques(scale, rng):
    count = max(int(10_000 * scale), 30)
    firsts = 5 * np.arange(count)
    ends = np.c_[_cliques(count, 5), [firsts, (firsts + 6) % (5 * count)]]
    return _table(rng, ends, np.arange(count).repeat(5))


def many_components(scale, rng):
    """Four communities in one component, beside many cliques of five."""
    body, count = np.arange(int(6000 * scale)) % 4, int(3000 * scale)
    ends = np.c_[_blocks(rng, body, 20, 0.3), len(body) + _cliques(count, 5)]
    return _table(rng, ends, np.r_[body, 4 + np.arange(count).repeat(5)])


def teams(scale, rng):
    """Spokes with one to three edges to their team's few hubs, which are all linked."""
    count = max(int(100 * scale), 4)
    hubs, spokes = np.arange(count).repeat(10), np.arange(count).repeat(400)
    first = np.arange(len(spokes)).repeat(rng.integers(1, 4, len(spokes)))
    team = np.where(
        rng.random(len(first)) < 0.9, spokes[first], rng.integers(count, size=len(first))
    )
    ends = np.c_[
        [len(hubs) + first, _members(rng, hubs, team)],
        rng.integers(len(hubs), size=(2, 75 * count)),
    ]
    return _table(rng, ends, np.r_[hubs, spokes])


def few_items(scale, rng):
    """Many users with about three edges each, to 200 items of skewed popularity."""
    users = np.arange(int(33_000 * scale)) % 5
    user, popularity = (
        rng.integers(len(users), size=3 * len(users)),
        rng.pareto(1.5, 40).clip(0, 299) + 1,
    )
    taste = np.where(rng.random(len(user)) < 0.9, users[user], rng.integers(5, size=len(user)))
    item = 40 * taste + rng.choice(40, len(user), p=popularity / popularity.sum())
    return _table(rng, [user, len(users) + item], np.r_[users, np.arange(200) // 40])


def mixed_tastes(scale, rng):
    """Users and items with blended tastes; the truth is the strongest."""
    users, items = int(800 * scale**0.5), int(1200 * scale**0.5)
    tastes = rng.dirichlet([0.7] * 5, users + items)
    weights = tastes * np.r_[rng.lognormal(0, 0.8, users), rng.lognormal(0, 1, items)][:, None] / 2
    user, item = np.nonzero(rng.random((users, items)) < weights[:users] @ weights[users:].T)
    return _table(rng, [user, users + item], tastes.argmax(axis=1))


def blobs(scale, rng):
    """Each point's 15 nearest neighbours in eight Gaussian clouds."""
    truth = np.arange(int(7000 * scale)) % 8
    points = rng.normal(0, 2.2, (8, 10))[truth] + rng.normal(size=(len(truth), 10))
    neighbours = KDTree(points).query(points, range(2, 17), workers=-1)[1]
    return _table(rng, [np.arange(len(truth)).repeat(15), neighbours.ravel()], truth)


def noisy_weights(scale, rng):
    """Heavy-tailed weights that say nothing about the communities."""
    truth = np.arange(int(200 * scale) + 1).repeat(60)
    ends = _blocks(rng, truth, 16, 0.2)
    return _table(rng, ends, truth, rng.lognormal(0, 3, ends.shape[1]))


def one_heavy_edge(scale, rng):
    truth = np.arange(int(12_000 * scale)) % 8
    ends = _blocks(rng, truth, 16, 0.3)
    return _table(rng, ends, truth, np.where(np.arange(ends.shape[1]), 1, 1e8))


def correlations(scale, rng):
    """A complete graph of the absolute correlations between noisy copies of four series."""
    truth = np.arange(int(450 * scale**0.5)) % 4
    series = rng.normal(size=(4, 200))[truth] + rng.normal(size=(len(truth), 200))
    ends = np.triu_indices(len(truth), 1)
    return _table(rng, ends, truth, np.abs(np.corrcoef(series)[ends]))


def disassortative(scale, rng):
    """Three groups that keep a tenth of the edges that chance would put inside them."""
    truth = np.arange(int(10_000 * scale)) % 3
    ends = rng.integers(len(truth), size=(2, 15 * len(truth)))
    kept = (np.diff(truth[ends], axis=0)[0] != 0) | (rng.random(ends.shape[1]) < 0.1)
    return _table(rng, ends[:, kept], truth)


def noise(scale, rng):
    """Heavy-tailed degrees, and no communities."""
    n = int(20_000 * scale)
    weights = (1 + rng.pareto(1.5, n)).clip(max=n**0.5 / 2)
    return _table(rng, rng.choice(n, (2, 5 * n), p=weights / weights.sum()), np.zeros(n, int))


def lattice(scale, rng):
    """A square grid. Its labels are ten strips, which only set K."""
    side = int(224 * scale**0.5)
    cells = np.arange(side * side)
    right, down = cells[cells % side < side - 1], cells[:-side]
    return _table(rng, np.c_[[right, right + 1], [down, down + side]], cells * 10 // len(cells))


# The least ARI that the default must reach, with the true K and without. None stands for that of
# igraph's Leiden, less 0.03. `noise` and `lattice` are judged otherwise.
NEEDED = {
    uneven_density: 0.98,
    rotating_ids: 0.98,
    small_groups: 0.98,
    challenge: 0.99,
    ring_of_cliques: 0.99,
    many_components: 0.99,
    teams: None,
    few_items: None,
    mixed_tastes: None,
    blobs: None,
    noisy_weights: 0.98,
    one_heavy_edge: 0.98,
    correlations: 0.99,
    disassortative: 0.98,
}
