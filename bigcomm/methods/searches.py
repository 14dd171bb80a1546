"""The default method's search from nothing: for K communities, or for as many as there are."""

from dataclasses import replace

import numpy as np

from bigcomm.arrays import Ints, Mask
from bigcomm.blockmodel.exact_k import at_least, connected, exactly, regroup, split_across
from bigcomm.blockmodel.likelihood import Blocks, part_of
from bigcomm.blockmodel.propagation import Rates
from bigcomm.blockmodel.splitting import split
from bigcomm.blockmodel.whiskers import body_nodes, find_whiskers
from bigcomm.engine.run import Run
from bigcomm.methods.faint import (
    SPECTRAL_K,
    disassortative,
    faint,
    lacks_communities,
    overwhelms,
    spectral_start,
)
from bigcomm.methods.found import Found
from bigcomm.methods.survey import EFFORT, Survey
from bigcomm.partition.leiden import ascend
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.louvain import uncoarsen
from bigcomm.partition.matching import overlaps
from bigcomm.partition.moves import move_nodes
from bigcomm.significance.partition_test import pair_evidence

ECONOMY = 0.98  # of the best modularity, at which the likelihood's scale is as good


def search_free(base: Level, rng: np.random.Generator, run: Run) -> Found:
    """Take the likelihood's scale where modularity only joins strangers, and else modularity's."""
    survey = Survey.of(base, None, rng, run)
    fine = survey.fine
    if survey.proven and (whiskers := find_whiskers(fine, 1, run)).any():
        body = (~whiskers & (fine.graph.counts > 0))[fine.labels()]
        if (part := search_free(part_of(base, body, run), rng, run)).stands_out:
            return Found.connected(base, fine.labels(), run).with_part(body, part, None, run)
    if survey.blocklike and not survey.faint:
        return _at_fine_scale(survey, rng, run)
    if survey.closed and not survey.faint:
        labels = uncoarsen(fine, Blocks.of(fine).resolution, rng, run)
        labels = split(base, labels, rng, run, 1.0, _undivided(fine, labels))
        return replace(Found.refined(base, labels, None, "each", run).passed(), fine=True)
    labels = _at_modular_scale(survey, rng, run)
    if not survey.faint:
        return Found.refined(base, labels, None, "modular", run).passed()
    best = Blocks.under(base, labels, run).modularity
    if survey.blocklike and not survey.blurred and Blocks.of(fine).modularity >= ECONOMY * best:
        return _at_fine_scale(survey, rng, run)
    found = Found.connected(base, labels, run)
    giant = part_of(base, survey.giant, run)
    modular = Found.given(giant, renumber(found.labels[survey.giant])[0], None, run)
    return found.with_part(survey.giant, faint(giant, modular, rng, run), None, run)


def search_k(base: Level, K: int, rng: np.random.Generator, run: Run) -> Found:
    """Bring a natural scale to K communities."""
    survey = Survey.of(base, K, rng, run)
    fine, whiskers = survey.fine, find_whiskers(survey.fine, K, run)
    if K <= (body := body_nodes(fine, whiskers, run)).sum() < base.n:
        part = search_k(part_of(base, body, run), K, rng, run)
        if K == 1 or (part.test(run) and not part.disassortative):
            return Found.around(base, body, part, K, run)
    found = _likeliest(survey, K, rng, run)
    if survey.proven:
        across = split_across(fine, K, rng, run)
        if across is None:
            return found
        start = renumber(across[survey.giant])[0]
        groups = disassortative(part_of(base, survey.giant, run), K, start, rng, run)
        return found.with_part(survey.giant, groups, K, run) if groups.disassortative else found
    if 1 < K <= min(SPECTRAL_K, int(survey.giant.sum())):
        giant = part_of(base, survey.giant, run)
        labels = renumber(uncoarsen(survey.scales[0].coarse, 1.0, rng, run)[survey.giant])[0]
        if lacks_communities(giant, labels, K, run):
            groups = disassortative(giant, K, None, rng, run)
            if overwhelms(groups, found, run):
                return found.with_part(survey.giant, groups, K, run)
    return found


def _likeliest(survey: Survey, K: int, rng: np.random.Generator, run: Run) -> Found:
    """Refine a start from the scale that suits the graph; with effort to spare, all others too."""
    fine, base = survey.fine, survey.fine.base
    modular = not survey.proven or (not survey.blocklike and fine.n >= K)
    first = at_least(survey.coarse, K, rng, run) if modular else fine
    starts = [exactly(first, K, rng, run, 1.0 if modular else None)]
    if survey.spare:
        levels = (level for each in survey.scales for level in each[:2] if level.n >= K)
        starts += [exactly(level, K, rng, run) for level in dict.fromkeys(levels)]
    # Rates for each community suit the graph's own blocks, but not blocks that were cut at random.
    own = not modular and (survey.faint or 1.5 * fine.n > K) and (fine.graph.counts > 0).sum() <= K
    rates: Rates = "each" if own else "modular" if survey.proven and not survey.spare else "one"
    candidates = [Found.refined(base, start, K, rates, run) for start in starts]
    if survey.faint or K * base.graph.entries <= EFFORT:
        start = spectral_start(base, K, True, rng, run)
        candidates.append(Found.refined(base, start, K, rates, run))
        candidates.append(Found.given(base, connected(base, start, K, run), K, run))
    found = _regrouped(max(candidates, key=Found.merit), K, rates, survey.spare, rng, run)
    # Some communities are nearer to each other than to the rest, as school years are.
    affordable = survey.spare and base.n > K * K > 1 and found.blocks.modularity > 0
    if affordable and pair_evidence(base, found.labels, run) > found.evidence():
        return Found.refined(base, found.labels, K, "pairs", run)
    return found


def _at_modular_scale(survey: Survey, rng: np.random.Generator, run: Run) -> Ints:
    base, tops = survey.fine.base, [survey.coarse, *(each.coarse for each in survey.scales)]
    labels = uncoarsen(survey.coarse, 1.0, rng, run)
    if survey.spare:
        others = [uncoarsen(top, 1.0, rng, run) for top in list(dict.fromkeys(tops))[1:]]
        labels = max([labels, *others], key=lambda each: Blocks.under(base, each, run).modularity)
    for _ in range(survey.spare):
        move_nodes(base, labels := ascend(base, labels, 1.0, rng, run), 1.0, rng, run)
    labels = renumber(labels)[0]
    return split(base, labels, rng, run, 1.0, _undivided(survey.fine, labels))


def _at_fine_scale(survey: Survey, rng: np.random.Generator, run: Run) -> Found:
    found = Found.refined(survey.fine.base, survey.fine.labels(), None, "each", run)
    return replace(_regrouped(found, None, "each", survey.spare, rng, run).passed(), fine=True)


def _undivided(fine: Level, labels: Ints) -> Mask:
    """The communities that are mostly one large fine group, in which another may lie hidden."""
    own, groups, shared = overlaps(labels, fine.labels())
    large = (2 * shared > np.bincount(labels)[own]) & (
        fine.volumes[groups] ** 2 > 2 * fine.volumes.sum() * fine.unit
    )
    return np.bincount(own, large) > 0


def _regrouped(
    found: Found, K: int | None, rates: Rates, rounds: int, rng: np.random.Generator, run: Run
) -> Found:
    for _ in range(rounds):
        labels = regroup(found.base, found.labels, K, rng, run)
        other = Found.refined(found.base, labels, K, rates, run)
        found = max(found, other, key=Found.merit if K else lambda each: each.blocks.saving)
    return found
