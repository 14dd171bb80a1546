"""Refinement of a partition by belief propagation under the degree-corrected block model.

After Decelle, Krzakala, Moore and Zdeborová, "Asymptotic analysis of the stochastic block model
for modular networks and its algorithmic applications". To cost two bytes a node and nothing an
edge, a belief keeps only its best label and the odds of it, and the message along an edge is
recovered from the beliefs at its ends.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.beliefs import LEVEL_BITS, LEVELS, sweep, tally
from bigcomm.steps.edge_sample import EdgeSample

MIN_SWEEPS, MAX_SWEEPS = 3, 16  # damped levels take a few sweeps to forget the start
SETTLED = 0.002  # the share of nodes that may still change label when the sweeps end
TOP_ODDS = 8.0  # the log odds of a label at the highest level
SURE = 3 * LEVELS // 4  # from this level on, a large graph's node is not visited again
FULL_GAIN = 1.1  # how much better a rate for every pair of communities must fit


@dataclass(frozen=True)
class Beliefs:
    """Each node's label and level, packed as `kernels.beliefs` describes."""

    codes: Ints
    K: int

    @classmethod
    def of(cls, labels: Ints, K: int) -> "Beliefs":
        """Labels that are believed, but not firmly."""
        kind = np.uint16 if K * LEVELS <= 1 << 16 else np.uint32
        return cls((labels * LEVELS + LEVELS // 3).astype(kind), K)

    @property
    def labels(self) -> Ints:
        return (self.codes >> LEVEL_BITS).astype(np.int32)

    def extended(self, mask: Mask) -> "Beliefs":
        """These beliefs on the nodes of `mask`, and none on the others."""
        codes = np.zeros(len(mask), self.codes.dtype)
        codes[np.flatnonzero(mask)] = self.codes
        return Beliefs(codes, self.K)

    def confidence(self, sample: EdgeSample) -> Floats:
        """The probability of each node's label."""
        shares = _rates(self, sample).shares[:, None]
        return (shares + (1 - shares) * _purity(shares)).astype(np.float32).take(self.codes)


@dataclass(frozen=True)
class Rates:
    """The fitted model. A rate is relative to a graph with the same degrees and no communities."""

    shares: Floats  # of the volume, by community
    inside: Floats
    outside: float
    by_code: Floats  # the share of the volume at each label and level


def refine(
    graph: Adjacency,
    start: Beliefs,
    sample: EdgeSample,
    run: Run,
    *,
    assortative: bool = False,
    hurry: bool = False,
) -> Beliefs:
    """Alternate between the rates and the beliefs. No community of `start` is lost.

    With `assortative`, all pairs of communities share one rate. With `hurry`, nodes that have
    become sure are left alone.
    """
    with run.stage("refinement"):
        beliefs, known = start, _known_edges(start, sample)
        unit = _dispersion(graph, start, known)
        by_pair = not assortative and _needs_pair_rates(start, known)
        scales = (_step(start.K), unit * sample.mean_weight, SURE if hurry else LEVELS)
        for done in range(1, MAX_SWEEPS + 1):
            pair_rates = _pair_rates(beliefs, _known_edges(beliefs, sample)) if by_pair else None
            settings = (*_tables(beliefs, _rates(beliefs, sample), pair_rates, unit), *scales)
            updated = np.empty_like(beliefs.codes)
            changed = graph.map(run, _sweep, beliefs.codes, settings, rows=(graph.degrees, updated))
            beliefs = Beliefs(updated, start.K)
            if done >= MIN_SWEEPS and sum(changed) <= SETTLED * graph.n:
                break
        return _restore_lost(beliefs, start)


def _sweep(block: Block, codes: Ints, settings: Any, degrees: Floats, updated: Ints) -> int:
    return sweep(*block, degrees, codes, *settings, updated)


def _known_edges(beliefs: Beliefs, sample: EdgeSample) -> EdgeSample:
    codes = beliefs.codes
    known = (codes[sample.sources] % LEVELS > 0) & (codes[sample.targets] % LEVELS > 0)
    if known.all() or not known.any():
        return sample
    edges = np.flatnonzero(known)
    return EdgeSample(
        sample.sources[edges], sample.targets[edges], sample.weights[edges], sample.mean_weight
    )


def _step(K: int) -> float:
    return (TOP_ODDS + math.log(K)) / (LEVELS - 1)


def _purity(shares: Floats) -> Floats:
    """For each label and level, the s for which the belief is s on the label and 1 - s the prior."""
    surplus = shares * np.expm1(np.arange(LEVELS) * _step(len(shares)))
    return surplus / (1 + surplus)


def _rates(beliefs: Beliefs, sample: EdgeSample) -> Rates:
    K = beliefs.K
    by_code, inside = np.zeros((2, K * LEVELS)), np.zeros(K)
    tally(sample.sources, sample.targets, sample.weights, beliefs.codes, by_code, inside)
    # One imagined edge from each community to anywhere keeps every rate finite.
    volumes = by_code[1].reshape(K, LEVELS).sum(axis=1) + 1
    total = volumes.sum()
    shares, inside = volumes / total, (inside + volumes / total) / total
    outside = (1 - inside.sum()) / (1 - shares @ shares)
    return Rates(
        shares, inside / shares**2, outside, by_code[0].reshape(K, -1) / len(sample.weights)
    )


def _pair_rates(beliefs: Beliefs, sample: EdgeSample) -> Floats:
    K = beliefs.K
    rows, columns, shares = sample.cells(beliefs.labels, K)
    matrix = np.full((K, K), 1 / (K * len(sample.weights)))
    matrix[rows, columns] += shares
    matrix += matrix.T
    volumes = matrix.sum(axis=1)
    return matrix * volumes.sum() / np.outer(volumes, volumes)


def _needs_pair_rates(beliefs: Beliefs, sample: EdgeSample) -> bool:
    """Whether a rate for each pair of communities fits much better than one outside rate."""
    K, edges, rates = beliefs.K, len(sample.weights) / 2, _rates(beliefs, sample)
    price = (K * (K - 1) / 2 - 1) * math.log(edges + 1) / 2 / edges  # Schwarz's criterion
    stay = rates.inside * rates.shares**2
    simple = stay @ np.log(rates.inside) + (1 - stay.sum()) * math.log(rates.outside)
    return K > 2 and sample.information(beliefs.labels, K) - price > FULL_GAIN * simple


def _tables(
    beliefs: Beliefs, rates: Rates, pair_rates: Floats | None, unit: float
) -> tuple[Floats, Floats, Floats]:
    """The messages, coupling and terms that `sweep` takes."""
    K, shares = beliefs.K, rates.shares
    purity = _purity(shares[:, None])
    gains = np.log1p(purity * (rates.inside[:, None] - 1)) - np.log1p(purity * (rates.outside - 1))
    pull = (rates.by_code * purity).sum(axis=1)
    cavity = _cavity_codes(gains / (unit * _step(K)))
    if pair_rates is None:
        coupling, cost = np.zeros((0, 0)), (rates.inside - rates.outside) * pull
    else:
        coupling, cost = np.log(pair_rates), pair_rates @ pull
        # The coupling is for a sure neighbour, so a message is the part of that which is due.
        sure = np.log(rates.inside / rates.outside)[:, None]
        gains = np.divide(gains, sure, out=purity, where=np.abs(sure) > 1e-6)
    some = beliefs.codes[:: len(beliefs.codes) // 50_000 + 1]
    sizes = np.bincount(some, minlength=K * LEVELS).reshape(K, LEVELS)[:, 1:].sum(axis=1)
    terms = np.array([np.log1p(sizes), cost, np.log(shares / (1 - shares))], np.float32)
    return gains.astype(np.float32).take(cavity), coupling.astype(np.float32), terms


def _cavity_codes(gains: Floats) -> Ints:
    """[own level, code]: a like-minded neighbour's code without the evidence that came from us.

    `gains` is the number of levels that each label and level lends to a neighbour.
    """
    lent = np.rint(np.maximum(gains, 0)).astype(np.int32).ravel()
    levels = np.arange(LEVELS, dtype=np.int32)
    firsts = np.arange(len(gains), dtype=np.int32)[:, None] * LEVELS
    codes = np.broadcast_to(firsts + levels, (LEVELS, *gains.shape))
    for _ in range(2):  # what we lent lacked, in turn, what we had from the neighbour
        codes = firsts + np.maximum(levels - lent.take(codes).transpose(2, 1, 0), 0)
    return codes.reshape(LEVELS, -1)


def _dispersion(graph: Adjacency, beliefs: Beliefs, sample: EdgeSample) -> float:
    """The entries' variance over their mean, in mean weights: what counts as one Poisson edge.

    Uneven weights raise it. In a dense graph, whose edges are less of a surprise, it is below 1.
    """
    rates = _rates(beliefs, sample)
    some = slice(None, None, len(sample.weights) // 10_000 + 1)
    ends, weights = (sample.sources[some], sample.targets[some]), sample.weights[some]
    first, second = (beliefs.codes[end] >> LEVEL_BITS for end in ends)
    means = (
        graph.degrees[ends[0]] / graph.degrees.sum() * graph.degrees[ends[1]] / sample.mean_weight
    )
    means *= np.where(first == second, rates.inside[first], rates.outside)
    return max(float(weights @ (weights - np.minimum(means, weights)) / weights.sum()), 0.01)


def _restore_lost(beliefs: Beliefs, start: Beliefs) -> Beliefs:
    """Give emptied communities their first members back, at the lowest level."""
    codes, K = beliefs.codes, beliefs.K
    # A look at a few nodes mostly shows that none is empty.
    if np.bincount(codes[:: len(codes) // 10_000 + 1] >> LEVEL_BITS, minlength=K).all():
        return beliefs
    first, known = start.labels, start.codes % LEVELS > 0
    while (back := known & (np.bincount(beliefs.labels, minlength=K) == 0)[first]).any():
        codes[back] = first[back] * LEVELS + 1
    return beliefs
