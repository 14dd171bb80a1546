"""The parameters of the degree-corrected block model, fitted to a sample of the edges.

A rate is relative to a random graph with the same degrees. The simple model has one parameter: an
edge stays in its community, except that with probability `mixing` it goes anywhere. The full
model has a rate for each pair of communities (Karrer and Newman, "Stochastic blockmodels and
community structure in networks").
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.blockmodel.beliefs import Beliefs
from bigcomm.blockmodel.edge_sample import EdgeSample
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.beliefs import LEVELS, tally

FULL_GAIN = 1.1  # how much better the full model must fit to be used


@dataclass(frozen=True)
class Rates:
    shares: Floats  # of the volume, by community
    mixing: float  # the rate between communities; above 1 in a disassortative graph
    inside: Floats
    by_level: Floats  # K x LEVELS: the shares, split by level
    pairs: Floats | None = None  # K x K, in the full model

    def between(self, first: Ints, second: Ints) -> Floats:
        if self.pairs is not None:
            return self.pairs[first, second]
        return np.where(first == second, self.inside[first], self.mixing)


def fit_rates(beliefs: Beliefs, sample: EdgeSample, full: bool = False) -> Rates:
    # One imagined edge from each community to anywhere keeps every rate finite.
    K = beliefs.K
    volumes, matrix = np.zeros((K, LEVELS)), np.zeros((K * full, K))
    volumes[:, 1] = 1
    inside = tally(
        sample.sources, sample.targets, sample.weights, beliefs.codes, volumes.ravel(), matrix
    )
    total = volumes.sum()
    shares = volumes.sum(axis=1) / total
    mixing = float((1 - (inside + 1) / total) / (1 - shares @ shares))
    if not full:
        inside_rates = np.maximum(mixing + (1 - mixing) / shares, 1 / total)
        return Rates(shares, mixing, inside_rates, volumes / total)
    matrix += matrix.T + 2 / K
    sums = matrix.sum(axis=1)
    pairs = matrix * sums.sum() / np.outer(sums, sums)
    return Rates(shares, mixing, np.diag(pairs), volumes / total, pairs)


class Likelihoods(NamedTuple):
    """Log-likelihoods per edge end, above that of a graph without communities.

    The full model's is the mutual information of the labels at an edge's two ends. It pays for its
    parameters, and is discounted, as it also gains by splitting a community by degree.
    """

    simple: float
    full: float

    @property
    def favours_full(self) -> bool:
        return self.full > max(self.simple, 0)


def likelihoods(beliefs: Beliefs, sample: EdgeSample) -> Likelihoods:
    K, known = beliefs.K, _known_edges(beliefs, sample)
    rows, columns, shares = known.cells(beliefs.labels, K)
    simple = shares @ np.log(fit_rates(beliefs, sample).between(rows, columns))
    chance = np.bincount(rows, shares)[rows] * np.bincount(columns, shares)[columns]
    edges = len(known.weights) / 2
    price = (K * (K - 1) / 2 - 1) * math.log(edges + 1) / 2 / edges  # Schwarz's criterion
    return Likelihoods(float(simple), float(shares @ np.log(shares / chance) - price) / FULL_GAIN)


def is_too_weak(beliefs: Beliefs, sample: EdgeSample) -> bool:
    """Whether the sample is too small to show the contrast, as with nearly even weights."""
    error = ((beliefs.K - 1) * len(sample.weights)) ** -0.5
    return sample.partial and abs(1 - fit_rates(beliefs, sample).mixing) < 5 * error


def dispersion(graph: Adjacency, beliefs: Beliefs, sample: EdgeSample) -> float:
    """The entries' variance over their mean, in mean weights: what counts as one Poisson edge.

    Uneven weights raise it. In a dense graph, whose edges are less of a surprise, it is below 1.
    """
    rates = fit_rates(beliefs, sample)
    some = sample.take(slice(None, None, len(sample.weights) // 10_000 + 1))
    means = rates.between(*(beliefs.labels_of(end) for end in some.ends))
    means *= graph.degrees[some.sources] / graph.volume
    means *= graph.degrees[some.targets] / sample.mean_weight
    return max(float(np.average(np.maximum(some.weights - means, 0), weights=some.weights)), 0.01)


def _known_edges(beliefs: Beliefs, sample: EdgeSample) -> EdgeSample:
    """The edges with both ends above level 0, if there are any."""
    known = beliefs.known(sample.sources) & beliefs.known(sample.targets)
    return sample.take(np.flatnonzero(known)) if known.any() and not known.all() else sample
