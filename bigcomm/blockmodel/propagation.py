"""Each node's most likely community and the chance of it, by belief propagation.

After Decelle, Krzakala, Moore and Zdeborová, "Asymptotic analysis of the stochastic block model
for modular networks and its algorithmic applications". To cost four bytes a node and nothing an
edge, a belief keeps only its best label and the odds of it, and the message along an edge is
recovered from the beliefs at its ends.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.mixing import mixing_counts, weight_inside
from bigcomm.kernels.beliefs import LEVEL_BITS, LEVELS, sweep
from bigcomm.partition.levels import Level

FITS, SWEEPS = 20, 3  # of the rates at most, and for each fit
TOP_ODDS = 8.0  # the log odds of a label at the highest level
MISFIT = 10.0  # a log-likelihood ratio that chance does not reach
SETTLED = 0.002  # the share of nodes that may still change label in the last sweep
STEADY = 2e-4  # or the change in modularity from one fit to the next


# How edges leave communities: at one rate; at a rate for each community, as the score has it; or at
# a rate for each pair, which takes K x K numbers. "modular" is one rate, fitted only once, for
# labels that modularity has settled.
Rates = Literal["modular", "one", "each", "pairs"]


class Beliefs(NamedTuple):
    labels: Ints
    confidence: Floats
    start: Blocks | None = None  # of the labels from which they were reached


def propagate(
    level: Level, labels: Ints, run: Run, rates: Rates, frozen: Mask | None = None
) -> Beliefs:
    """Fit the rates and update the beliefs in turn. No community is lost.

    Only nodes in doubt are visited. Those that are `frozen` keep their label, and are believed.
    """
    with run.stage("belief propagation"):
        graph, K = level.graph, int(labels.max()) + 1
        if K == 1:
            return Beliefs(labels, np.ones(graph.n, np.float32))
        step = (TOP_ODDS + math.log(K)) / (LEVELS - 1)
        codes = labels.astype(np.uint32) << LEVEL_BITS | LEVELS // 3
        start: Blocks | None = None
        now = math.inf
        for _ in range(1 if rates == "modular" else FITS):
            model, active = _fit(level, codes, K, step, rates, run)
            start = start or model.blocks
            if frozen is not None:
                active &= ~frozen
                codes[frozen] |= LEVELS - 1
            doubtful = np.flatnonzero(active)
            for _ in range(SWEEPS):
                tables = model.tables(codes[doubtful], graph.degrees[doubtful])
                updated = codes.copy()
                changed = graph.map(run, _sweep, codes, tables, rows=(active, updated))
                codes = updated
            before, now = now, model.blocks.modularity
            if sum(changed) <= SETTLED * graph.n or abs(now - before) < STEADY:
                break
        _restore_lost(codes, labels)
        confidence = _confidence(codes, model.sizes, step, graph.degrees)
        return Beliefs(_labels(codes), confidence, start)


def _labels(codes: Ints) -> Ints:
    return (codes >> LEVEL_BITS).view(np.int32)


def _sweep(block: Block, codes: Ints, tables: Any, active: Mask, updated: Ints) -> int:
    kinds, messages, terms, coupling, step, unit = tables
    return sweep(*block, codes, kinds, messages, terms, coupling, step, unit, active, updated)


class _Model(NamedTuple):
    """Rates are relative to a random graph with the same degrees."""

    kinds: Ints  # communities of about equal volume share their tables
    purities: Floats  # [kind, level]: the belief is this share of the label, and the rest the prior
    messages: Floats
    terms: Floats
    coupling: Floats
    blocks: Blocks
    step: float
    unit: float

    @property
    def sizes(self) -> Floats:
        return self.terms[:, 0]

    def tables(self, codes: Ints, degrees: Floats) -> tuple[Any, ...]:
        """What `sweep` takes, given the beliefs of the nodes in doubt.

        The model keeps the degrees, so missing edges count alike against every label. What is left
        to take off is the extra evidence that chance edges bring from a surer community.
        """
        labels, blocks, terms = _labels(codes), self.blocks, self.terms.copy()
        doubts = degrees * (1 - self.purities[self.kinds[labels], codes & (LEVELS - 1)])
        doubt = np.bincount(labels, doubts / self.unit, len(terms)) / blocks.total
        chance = blocks.mixing * (blocks.volumes / blocks.total * doubt.sum() - doubt)
        terms[:, 4] = chance @ self.coupling if len(self.coupling) else chance * terms[:, 2]
        return self.kinds, self.messages, terms, self.coupling, self.step, self.unit


def _fit(
    level: Level, codes: Ints, K: int, step: float, detail: Rates, run: Run
) -> tuple[_Model, Mask]:
    """The model of these labels, and the nodes in doubt. The others get their level in place."""
    graph, labels = level.graph, _labels(codes)
    inside = weight_inside(graph, labels, run)
    blocks = Blocks.summed(level, labels, inside, K)
    shares, mixing = (blocks.volumes + 1) / (blocks.total + K), blocks.mixing
    if detail != "pairs":
        mixing = min(mixing, 0.999)
    rates = np.maximum(mixing + (1 - mixing) / shares, 1 / blocks.total)
    terms = np.zeros((K, 5))
    terms[:, 0] = (blocks.sizes + 1) / (graph.n + K)
    terms[:, 1] = np.log(terms[:, 0])
    coupling, active = np.zeros((0, 0)), np.ones(graph.n, bool)
    if detail == "pairs":
        counts = mixing_counts(graph, labels, K, run) / level.unit + 1 / K
        coupling = np.log(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=1)))
    else:
        terms[:, 2] = np.log(rates / mixing)
        if detail == "each":
            leaving = (blocks.outside + mixing * 2) / (blocks.volumes + 2)
            mean = leaving @ shares
            pairs = max(1 - ((leaving * shares / mean) ** 2).sum(), 0.5) * mean
            own = (blocks.inside + 2 * rates * shares) / (blocks.volumes + 2) / shares
            terms[:, 2] = np.maximum(np.log(own * pairs / leaving**2), 1e-3)
            terms[:, 3] = np.log(leaving / mean)
        evidence = (terms[:, 2] / level.unit).astype(np.float32).take(labels)
        sure = (2 * inside - graph.degrees) * evidence > LEVELS * step
        codes |= sure * np.uint32(LEVELS - 1)
        # A hub linked to everyone would be sure of some label, and pull doubtful nodes to it.
        misfit = inside * evidence + graph.degrees * (math.log(mixing) / level.unit) < -MISFIT
        misfit &= graph.counts > 20 * graph.entries / graph.n
        codes[misfit] &= ~np.uint32(LEVELS - 1)
        active = ~(sure | misfit)
    typical, kinds = np.unique(np.rint(8 * np.log(shares)), return_inverse=True)
    typical = np.exp(typical / 8)[:, None]
    surplus = typical * np.expm1(np.arange(LEVELS) * step)
    purities = surplus / (1 + surplus)
    own = np.maximum(mixing + (1 - mixing) / typical, 1e-6)
    gains = np.log1p(purities * (own - 1)) - np.log1p(purities * (mixing - 1))
    # In a dense graph an edge counts for more, but the missing edges cancel that much of its echo.
    lent = gains / (step * max(level.unit * graph.entries / graph.volume, 1))
    parts = np.divide(
        gains, np.log(own / mixing), out=purities.copy(), where=abs(own - mixing) > 1e-6
    )
    messages = np.take_along_axis(parts[:, None], _cavity_levels(lent), 2).astype(np.float32)
    kinds = kinds.astype(np.uint8)
    return _Model(kinds, purities, messages, terms, coupling, blocks, step, level.unit), active


def _cavity_levels(lent: Floats) -> Ints:
    """[kind, our level, their level]: a like-minded neighbour's level without what came from us."""
    lent, levels = np.rint(np.maximum(lent, 0)).astype(int)[:, None], np.arange(LEVELS)
    found = np.broadcast_to(levels, (len(lent), LEVELS, LEVELS))
    for _ in range(2):  # what we lent lacked, in turn, what we had from the neighbour
        found = np.maximum(levels - np.take_along_axis(lent, found, 2).transpose(0, 2, 1), 0)
    return found


def _restore_lost(codes: Ints, start: Ints) -> None:
    """Give communities that are down to one node their first members back, at the lowest level."""
    needed = np.minimum(np.bincount(start), 2)
    while (lost := np.bincount(_labels(codes), minlength=len(needed)) < needed).any():
        back = lost[start]
        codes[back] = start[back] * LEVELS + 1


def _confidence(codes: Ints, sizes: Floats, step: float, degrees: Floats) -> Floats:
    """Doubtful neighbours echo a node's own belief in ways that one label and one level cannot
    undo. So the odds are tempered, by the chance that both ends of an edge are right."""
    prior = (sizes / (1 - sizes)).astype(np.float32).take(_labels(codes))
    levels, power = (codes & (LEVELS - 1)).view(np.int32), 1.0
    for _ in range(2):
        odds = prior * np.exp(np.arange(LEVELS) * step * power, dtype=np.float32).take(levels)
        chances = odds / (1 + odds)
        power = float(chances @ degrees / degrees.sum()) ** 2
    return chances
