"""Refinement of a partition by belief propagation under the degree-corrected block model.

After Decelle, Krzakala, Moore and Zdeborová, "Asymptotic analysis of the stochastic block model
for modular networks and its algorithmic applications". To cost two bytes a node and nothing an
edge, a belief keeps only its best label and the odds of it, and the message along an edge is
recovered from the beliefs at its ends.
"""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.blockmodel.beliefs import Beliefs
from bigcomm.blockmodel.edge_sample import EdgeSample
from bigcomm.blockmodel.rates import (
    Rates,
    dispersion,
    fit_rates,
    is_too_weak,
    likelihoods,
)
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.beliefs import LEVELS, sweep

SWEEPS = 12
HUB = 20  # times the mean number of neighbours
MISFIT = 10.0  # a log-likelihood ratio that chance does not reach
SETTLED = 0.002  # the share of nodes that may still change label when sweeps of the active set end
SURE = 3 * LEVELS // 4  # the level from which sweeps of the active set pass a node by

Settings = tuple[Floats, Floats, Floats, float, float, float, int]


def refine(
    graph: Adjacency,
    start: Beliefs,
    sample: EdgeSample,
    run: Run,
    *,
    simple: bool = False,
    active_set: bool = False,
) -> Beliefs:
    """Fit the rates and update the beliefs in turn. No community of `start` is lost.

    `simple` rules out the full model. `active_set` spends the sweeps on the nodes in doubt.
    """
    with run.stage("refinement"):
        full = not simple and likelihoods(start, sample).favours_full
        if not full and is_too_weak(start, sample):
            return start
        beliefs, unit = Beliefs(start.codes.copy(), start.K), dispersion(graph, start, sample)
        of_hubs = graph.counts[sample.sources] > HUB * graph.entries / graph.n
        hub_edges = sample.take(np.flatnonzero(of_hubs))
        scales = (start.step, sample.mean_weight, unit, SURE if active_set else LEVELS)
        for done in range(SWEEPS):
            rates = fit_rates(beliefs, sample, full)
            if _mute_misfits(beliefs, rates, hub_edges):
                rates = fit_rates(beliefs, sample, full)
            settings = (*_tables(beliefs, rates, unit), *scales)
            updated = np.empty_like(beliefs.codes)
            changed = graph.map(run, _sweep, beliefs.codes, settings, rows=(updated,))
            beliefs = Beliefs(updated, start.K)
            if active_set and done >= 2 and sum(changed) <= SETTLED * graph.n:
                break
        return _restore_lost(beliefs, start)


def _sweep(block: Block, codes: Ints, settings: Settings, updated: Ints) -> int:
    return sweep(block.start, block.indptr, block.indices, block.weights, codes, *settings, updated)


def _mute_misfits(beliefs: Beliefs, rates: Rates, edges: EdgeSample) -> bool:
    """Put hubs at level 0 whose `edges` fit no community at all better than they fit their own.

    A hub linked to everyone would be sure of some label, and pull all doubtful nodes to it.
    """
    if not len(edges.sources):
        return False
    fits = np.log(rates.between(*(beliefs.labels_of(end) for end in edges.ends)))
    fits *= edges.weights * beliefs.known(edges.targets)
    firsts = np.flatnonzero(np.diff(edges.sources, prepend=-1))  # a hub's edges lie together
    hubs = edges.sources[firsts]
    misfits = hubs[(np.add.reduceat(fits, firsts) < -MISFIT) & beliefs.known(hubs)]
    beliefs.codes[misfits] -= beliefs.codes[misfits] % LEVELS
    return len(misfits) > 0


def _tables(beliefs: Beliefs, rates: Rates, unit: float) -> tuple[Floats, Floats, Floats]:
    """The messages, coupling and priors that `sweep` takes."""
    purity = beliefs.purities(rates.shares)
    gains = np.log1p(purity * (rates.inside[:, None] - 1)) - np.log1p(purity * (rates.mixing - 1))
    sure = np.log(rates.inside / rates.mixing)
    # In a dense graph an edge counts for more, but the missing edges cancel that much of its echo.
    cavity = _cavity_codes(gains / (max(unit, 1) * beliefs.step))
    # Both models keep the degrees, so missing edges count alike against every label. What is
    # left to take off is the extra evidence that chance edges bring from a surer community.
    pull = (rates.by_level * purity).sum(axis=1)
    chance = rates.mixing * (pull - rates.shares * pull.sum())
    if rates.pairs is None:
        coupling, costs = np.zeros((0, 0)), chance * sure
    else:
        coupling = np.log(rates.pairs)
        costs = chance @ coupling
        # The coupling is that of a sure neighbour, and a message is the part of it that is due.
        gains = np.divide(gains, sure[:, None], out=purity, where=np.abs(sure[:, None]) > 1e-6)
    sizes = beliefs.sizes()
    priors = np.array([np.log(sizes), np.log(sizes / (1 - sizes)), costs], np.float32)
    return gains.astype(np.float32).take(cavity), coupling.astype(np.float32), priors


def _cavity_codes(gains: Floats) -> Ints:
    """[our level, code]: a like-minded neighbour's code without the evidence that came from us.

    `gains` is the number of levels that each label and level lends to a neighbour.
    """
    lent = np.rint(np.maximum(gains, 0)).astype(np.int32).ravel()
    levels = np.arange(LEVELS, dtype=np.int32)
    firsts = np.arange(len(gains), dtype=np.int32)[:, None] * LEVELS
    codes = np.broadcast_to(firsts + levels, (LEVELS, *gains.shape))
    for _ in range(2):  # what we lent lacked, in turn, what we had from the neighbour
        codes = firsts + np.maximum(levels - lent.take(codes).transpose(2, 1, 0), 0)
    return codes.ravel()


def _restore_lost(beliefs: Beliefs, start: Beliefs) -> Beliefs:
    """Give emptied communities their first members back, at the lowest level."""
    codes, K = beliefs.codes, beliefs.K
    # A look at a few nodes mostly shows that none is empty.
    if np.bincount(codes[:: len(codes) // 10_000 + 1] // LEVELS, minlength=K).all():
        return beliefs
    first, known = start.labels, start.known(slice(None))
    while (back := known & (np.bincount(beliefs.labels, minlength=K) == 0)[first]).any():
        codes[back] = first[back] * LEVELS + 1
    return beliefs
