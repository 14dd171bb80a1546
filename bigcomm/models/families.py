"""The named block models. Each joins two distinct nodes independently, with no loops.

With `directed=True` each ordered pair is drawn, and P need not be symmetric. `Model.weighted`
gives the weighted form of any of them.
"""

import numpy as np
from numpy.typing import ArrayLike

from bigcomm.errors import ParameterError
from bigcomm.models.model import Distribution, Model
from bigcomm.models.rates import NODE_BYTES, Rates, block_matrix, count, numbers, reserve, side


def erdos_renyi(n: int, p: float, *, directed: bool = False) -> Model:
    """Join each pair of n nodes with probability p (Gilbert, "Random Graphs").

    Parameters
    ----------
    n : the number of nodes.
    p : the probability of each edge.
    directed : draw each ordered pair by itself.

    Returns
    -------
    A `Model`, whose `sample()` draws a graph.

    Examples
    --------
    >>> erdos_renyi(5, 1).edges().num_rows
    10
    """
    return sbm([count(n, "n")], [[p]], directed=directed)


def sbm(sizes: ArrayLike, P: ArrayLike, *, directed: bool = False) -> Model:
    """The stochastic block model: the first `sizes[0]` nodes are community 0, and so on.

    Holland, Laskey and Leinhardt, "Stochastic blockmodels: First steps".

    Parameters
    ----------
    sizes : the number of nodes in each community.
    P : the K x K probabilities of an edge between the communities.
    directed : draw each ordered pair by itself; P need not be symmetric then.

    Returns
    -------
    A `Model`, whose `sample()` draws a graph.

    Examples
    --------
    >>> sbm([2, 3], [[0.9, 0.1], [0.1, 0.9]]).labels.tolist()
    [0, 0, 1, 1, 1]
    """
    matrix = block_matrix(P, directed=directed)
    if numbers(sizes, "sizes").shape != (len(matrix),):
        raise ParameterError(f"sizes must hold one number for each of P's {len(matrix)} rows")
    counts = [count(size, "a community's size") for size in np.asarray(sizes).tolist()]
    n = count(sum(counts), "the number of nodes")
    reserve(NODE_BYTES * n, f"a model of {n:,} nodes")
    return dcsbm(np.repeat(np.arange(len(counts)), counts), matrix, 1, directed=directed)


def dcsbm(labels: ArrayLike, P: ArrayLike, theta: ArrayLike, *, directed: bool = False) -> Model:
    """The degree-corrected block model: theta_i theta_j P[label_i, label_j].

    Karrer and Newman, "Stochastic blockmodels and community structure in networks".

    Parameters
    ----------
    labels : each node's community, from 0 to K - 1.
    P : the K x K rates between the communities.
    theta : each node's factor on its probabilities, or one number for all.
    directed : draw each ordered pair by itself; P need not be symmetric then.

    Returns
    -------
    A `Model`, whose `sample()` draws a graph.

    Examples
    --------
    >>> dcsbm([0, 0, 1], [[1, 0.5], [0.5, 1]], [1, 0.5, 0.5]).expected()[0].tolist()
    [1.0, 0.5, 0.25]
    """
    return dcmm(labels, P, theta, directed=directed)


def mmsb(memberships: ArrayLike, P: ArrayLike, *, directed: bool = False) -> Model:
    """The mixed-membership block model: pi_i P pi_j', where each row pi_i sums to 1.

    Airoldi, Blei, Fienberg and Xing, "Mixed Membership Stochastic Blockmodels".

    Parameters
    ----------
    memberships : n x K shares, with rows that sum to 1.
    P : the K x K probabilities of an edge between the communities.
    directed : draw each ordered pair by itself; P need not be symmetric then.

    Returns
    -------
    A `Model`, whose `sample()` draws a graph.

    Examples
    --------
    >>> mmsb([[1, 0], [0.5, 0.5]], [[0.75, 0.25], [0.25, 0.75]]).expected().tolist()
    [[0.75, 0.5], [0.5, 0.5]]
    """
    return dcmm(memberships, P, 1, directed=directed)


def dcmm(
    memberships: ArrayLike, P: ArrayLike, theta: ArrayLike, *, directed: bool = False
) -> Model:
    """The degree-corrected mixed-membership model: theta_i theta_j pi_i P pi_j'.

    Jin, Ke and Luo, "Mixed membership estimation for social networks". It covers OCCAM and
    SBMO: scale their rows to sum to 1, and multiply theta by the sums.

    Parameters
    ----------
    memberships : n x K shares, with rows that sum to 1.
    P : the K x K rates between the communities.
    theta : each node's factor on its probabilities, or one number for all.
    directed : draw each ordered pair by itself; P need not be symmetric then.

    Returns
    -------
    A `Model`, whose `sample()` draws a graph.

    Examples
    --------
    >>> dcmm([[1, 0], [0.5, 0.5]], np.eye(2), [1, 0.5]).expected()[0].tolist()
    [1.0, 0.25]
    """
    matrix = block_matrix(P, directed=directed)
    nodes = side(memberships, len(matrix), theta)
    return _checked(Rates(nodes, nodes, matrix), directed)


def general(
    labels: ArrayLike,
    P: ArrayLike,
    theta: ArrayLike,
    distribution: str | Distribution = "exponential",
    *,
    directed: bool = False,
) -> Model:
    """A real-valued matrix whose entries have the means theta_i theta_j P[label_i, label_j].

    Liu et al., "Community Detection Based on the L-infinity convergence of eigenvectors in
    DCBM". A pair is joined with probability P, and its weight has the mean theta_i theta_j; so
    `"constant"` gives theta_i theta_j Bernoulli(P).

    Parameters
    ----------
    labels : each node's community, from 0 to K - 1.
    P : the K x K probabilities of an edge between the communities.
    theta : each node's factor on the weights of its edges.
    distribution : of the weights, as for `Model.weighted`.
    directed : draw each ordered pair by itself; P need not be symmetric then.

    Returns
    -------
    A weighted `Model`.

    Examples
    --------
    >>> general([0, 0], [[1]], [2, 3], "constant").edges()["weight"].to_pylist()
    [6.0]
    """
    return dcsbm(labels, P, 1, directed=directed).weighted(1, distribution, theta=theta)


def coblock(
    senders: ArrayLike,
    receivers: ArrayLike,
    P: ArrayLike,
    theta_out: ArrayLike | None = None,
    theta_in: ArrayLike | None = None,
) -> Model:
    """The directed co-block model: each node sends in one community and receives in another.

    Rohe, Qin and Yu, "Co-clustering directed graphs to discover asymmetries and directional
    communities". The arc from i to j has the probability
    theta_out[i] theta_in[j] P[senders[i], receivers[j]].

    Parameters
    ----------
    senders, receivers : for the same nodes, a vector of labels or a matrix of memberships each.
    P : the rates from the sending communities to the receiving ones; it may be rectangular.
    theta_out, theta_in : each node's factor as a sender and as a receiver (default: 1). For a
        bipartite graph, give every node a zero in one of the two.

    Returns
    -------
    A directed `Model`.

    Examples
    --------
    >>> coblock([0, 1], [1, 0], [[1, 0], [0, 0]]).edges().to_pydict()
    {'source': [0], 'target': [1]}
    """
    matrix = block_matrix(P, directed=True, square=False)
    first = side(senders, matrix.shape[0], theta_out)
    second = side(receivers, matrix.shape[1], theta_in)
    if len(first.theta) != len(second.theta):
        raise ParameterError(
            f"senders and receivers must describe the same nodes, not {len(first.theta):,} and "
            f"{len(second.theta):,}; a node with a theta of 0 takes no part on that side"
        )
    return _checked(Rates(first, second, matrix), directed=True)


def _checked(rates: Rates, directed: bool) -> Model:
    rates.check_probabilities()
    return Model(rates, directed)
