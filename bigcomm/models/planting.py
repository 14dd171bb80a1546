"""A realistic planted graph from a few figures."""

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import whole_number
from bigcomm.errors import ParameterError
from bigcomm.models.model import Model
from bigcomm.models.rates import NODE_BYTES, Rates, Side, count, reserve, side


def planted(
    n: int,
    edges: float,
    K: int,
    mix: float = 0.3,
    *,
    exponent: float | None = 2.5,
    disassortative: bool = False,
    directed: bool = False,
    seed: int = 0,
) -> Model:
    """A degree-corrected block model with `edges` edges on average, its nodes in random order.

    Two hubs get at most one edge, and all the rates are raised by one factor to make up the loss.

    Parameters
    ----------
    n : the number of nodes.
    edges : the mean number of edges.
    K : the number of communities, whose shares of the nodes are drawn from Dirichlet(8).
    mix : the probability that an edge's second end lies anywhere, and not in the first end's
        community.
    exponent : of the Pareto density from which theta is drawn, capped at sqrt(n) / 2; None gives
        equal thetas.
    disassortative : the edges of community k lead to community K - 1 - k instead.
    directed : draw arcs.
    seed : of the communities and the thetas; each sample takes a seed of its own.

    Returns
    -------
    A `Model`, whose `sample()` draws a graph.

    Examples
    --------
    >>> model = planted(1000, 8000, K=4)
    >>> 7700 < model.edges().num_rows < 8300
    True
    """
    n, K = count(n, "n"), count(K, "K")
    if n < K:
        raise ParameterError(f"K is {K:,}, more than the {n:,} nodes")
    if not 0 <= mix <= 1:
        raise ParameterError(f"mix must be from 0 to 1, not {mix}")
    if not 0 < edges < np.inf:
        raise ParameterError(f"edges must be a positive number, not {edges}")
    if exponent is not None and not exponent > 1:
        raise ParameterError(f"exponent must be above 1, not {exponent}")
    reserve(NODE_BYTES * n + 48 * K * K, f"a model of {n:,} nodes in {K:,} communities")
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    sizes = 1 + rng.multinomial(n - K, rng.dirichlet(np.full(K, 8)))
    labels = rng.permutation(np.repeat(np.arange(K), sizes))
    theta = None if exponent is None else np.minimum(1 + rng.pareto(exponent - 1, n), n**0.5 / 2)
    nodes = side(labels, K, theta)
    home = np.eye(K)[::-1] if disassortative else np.eye(K)
    P = (1 - mix) * home / nodes.masses + mix / nodes.masses.sum()
    if not directed:
        P = P + P.T
    P *= _scale(nodes, P, edges if directed else 2 * edges)
    return Model(Rates(nodes, nodes, P), directed)


def _scale(nodes: Side, P: Floats, entries: float) -> float:
    """The factor on P that gives the adjacency matrix this many entries on average."""
    groups = [np.sort(nodes.theta[nodes.kinds == k]) for k in range(len(P))]
    whole = nodes.masses @ P @ nodes.masses
    loops = nodes.theta**2 * P.diagonal()[nodes.kinds]
    peaks = nodes.theta * Rates(nodes, nodes, P).peaks[nodes.kinds]
    scale = entries / whole
    for _ in range(200):
        expected = scale * whole - np.minimum(scale * loops, 1).sum()
        hubs = np.flatnonzero(scale * peaks > 1)
        for k, theta in enumerate(groups):
            rates = scale * nodes.theta[hubs] * P[nodes.kinds[hubs], k]
            rates = rates[rates * theta[-1] > 1]
            over = len(theta) - np.searchsorted(theta, 1 / rates, "right")
            heaviest = np.append(0, np.cumsum(theta[::-1][: over.max(initial=0)]))
            expected -= (rates * heaviest[over] - over).sum()
        if abs(expected - entries) < 1e-4 * entries:
            return float(scale)
        # Past this factor the sums above are all rounding, and every likely pair is long joined.
        if expected <= 0 or scale * whole > 1e6 * entries:
            break
        scale *= entries / expected
    raise ParameterError("too many edges for these nodes and communities: lower edges or raise n")
