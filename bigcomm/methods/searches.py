"""The default method's search from nothing: for K communities, or for as many as there are."""

from dataclasses import dataclass, replace

import numpy as np

from bigcomm.arrays import Ints, Mask
from bigcomm.blockmodel.exact_k import at_least, exactly, find_whiskers, regroup, split_across
from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.blockmodel.propagation import Rates
from bigcomm.blockmodel.scales import STRANGERS, Scales, find_scales, first_labels
from bigcomm.blockmodel.splitting import split
from bigcomm.engine.run import Run
from bigcomm.graph.components import find_components
from bigcomm.methods.faint import (
    SPECTRAL_K,
    disassortative,
    faint,
    overwhelms,
    spectral_start,
)
from bigcomm.methods.found import Found
from bigcomm.methods.hub_start import hub_start
from bigcomm.partition.label_propagation import connect
from bigcomm.partition.leiden import ascend
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.louvain import uncoarsen
from bigcomm.partition.matching import overlaps
from bigcomm.partition.moves import move_nodes
from bigcomm.significance.partition_test import count_groups, is_proven, stands_out

EFFORT = 1 << 20  # entries: the search is repeated as often as the graph's fit into these
RESOLUTIONS = (1, 4, 8, 2) * 2  # of each search's first moves, relative to the first search's
ECONOMY = 0.98  # of the best modularity, at which the likelihood's scale is as good
BLURRED = 0.7  # the rate between communities, over that of a random graph


@dataclass(frozen=True)
class Survey:
    """What the searches found, and what kind of graph that makes it."""

    scales: list[Scales]
    fine: Level  # the best at the likelihood's scale
    coarse: Level  # and at modularity's
    giant: Mask  # the fine groups of the component with most edges, if one has most; else all
    proven: bool  # those plainly stand out from the noise
    blocklike: bool  # modularity would only join them to strangers

    @classmethod
    def of(cls, base: Level, K: int | None, rng: np.random.Generator, run: Run) -> "Survey":
        repeats = min(max(EFFORT // base.graph.entries, 1), len(RESOLUTIONS))
        first = hub_start(base, K, rng, run)
        starts = [first_labels(base, 1, rng, run) if first is None else first]
        starts += [first_labels(base, finer, rng, run) for finer in RESOLUTIONS[1:repeats]]
        scales = [find_scales(base, start, K, rng, run) for start in starts]
        fine, _, joined, kinship = max(scales, key=lambda each: Blocks.of(each.fine).saving)
        coarse = max([joined, *(each.coarse for each in scales)], key=_modularity)
        component = find_components(fine.graph, run).numbers
        volumes = np.bincount(component, fine.volumes)
        giant = (component == volumes.argmax()) | (volumes.max() <= volumes.sum() / 2)
        proven = is_proven(Blocks.of(fine).only(giant))
        return cls(scales, fine, coarse, giant, proven, proven and kinship <= STRANGERS)

    @property
    def faint(self) -> bool:
        """Whether moves may have missed communities: they found none, or blocks that barely differ,
        or fewer blocks than modularity, which is then fitting noise."""
        fine, coarse = Blocks.of(self.fine), Blocks.of(self.coarse)
        doubtful = fine.mixing > BLURRED or fine.chance > 1.05 * coarse.chance
        return not self.proven or (self.blocklike and doubtful)

    @property
    def spare(self) -> int:
        """How many further passes the effort allows."""
        return len(self.scales) // 2


def search_free(base: Level, rng: np.random.Generator, run: Run) -> Found:
    """Take modularity's scale, or the likelihood's where modularity only joins strangers."""
    survey = Survey.of(base, None, rng, run)
    fine = survey.fine
    if survey.proven and (whiskers := find_whiskers(fine, 1)).any():
        body = (~whiskers & (fine.graph.counts > 0))[fine.labels()]
        part = search_free(_part(base, body, run), rng, run)
        found = Found.given(base, connect(base.graph, fine.labels(), run), None, run)
        if part.stands_out:
            return found.with_part(body, part, None, run)
    if survey.blocklike and not survey.faint:
        return _at_fine_scale(survey, rng, run)
    tops = {survey.coarse: 0} | {each.coarse: 0 for each in survey.scales if survey.spare}
    starts = [uncoarsen(top, 1.0, rng, run) for top in tops]
    labels = (
        max(starts, key=lambda each: _modularity_of(base, each, run)) if survey.spare else starts[0]
    )
    if survey.blocklike and _modularity(fine) >= ECONOMY * _modularity_of(base, labels, run):
        found = _at_fine_scale(survey, rng, run)
        if Blocks.of(fine).mixing <= BLURRED:
            return found
        labels = found.labels
    for _ in range(survey.spare):
        move_nodes(base, labels := ascend(base, labels, 1.0, rng, run), 1.0, rng, run)
    labels = renumber(labels)[0]
    labels = split(base, labels, rng, run, 1.0, _undivided(survey.fine, labels))
    if not survey.faint:
        return Found.refined(base, labels, None, "modular", run).passed()
    found = Found.given(base, connect(base.graph, labels, run), None, run)
    giant = survey.giant[survey.fine.labels()]
    part = _part(base, giant, run)
    modular = Found.given(part, renumber(found.labels[giant])[0], None, run)
    return found.with_part(giant, faint(part, modular, rng, run), None, run)


def search_k(
    base: Level, K: int, rng: np.random.Generator, run: Run, spectral: bool = True
) -> Found:
    """Bring the natural scale to K communities; with effort to spare, the other too."""
    survey = Survey.of(base, K, rng, run)
    fine, giant = survey.fine, survey.giant[survey.fine.labels()]
    if (whiskers := find_whiskers(fine, K)).any():
        body = ~whiskers[fine.labels()]
        part = search_k(_part(base, body, run), K, rng, run, spectral) if body.sum() >= K else None
        groups = Blocks.of(fine).only(~whiskers & (fine.graph.counts > 0))
        if part and _holds_k(part, groups, K, run):
            return Found.around(base, body, part, K, run)
    modular = not survey.proven or (not survey.blocklike and fine.n >= K)
    levels = [at_least(survey.coarse, K, rng, run)] if modular else [fine]
    if survey.spare:
        levels += [level for each in survey.scales for level in each[:2] if level.n >= K]
    starts = [exactly(level, K, rng, run) for level in dict.fromkeys(levels)]
    if (spectral and survey.faint) or K * base.graph.entries <= EFFORT:
        starts.append(spectral_start(base, K, True, rng, run))
    own = not modular and np.count_nonzero(fine.graph.counts) <= K
    rates: Rates = "each" if own else "modular" if survey.proven and not survey.spare else "one"
    candidates = (Found.refined(base, start, K, rates, run) for start in starts)
    found = _regrouped(max(candidates, key=Found.evidence), K, rates, survey.spare, rng, run)
    across = split_across(fine, K, rng, run) if survey.proven else None
    if across is None and (
        survey.proven or not spectral or not 1 < K <= min(SPECTRAL_K, giant.sum())
    ):
        return found
    part = _part(base, giant, run)
    if across is None and _has_communities(part, survey.scales[0].coarse, giant, K, rng, run):
        return found
    other = disassortative(
        part, K, None if across is None else renumber(across[giant])[0], rng, run
    )
    wins = overwhelms(other, found, run) if across is None else other.disassortative
    return found.with_part(giant, other, K, run) if wins else found


def _holds_k(body: Found, groups: Blocks, K: int, run: Run) -> bool:
    """Whether the body's K communities are real, and not its fewer `groups` cut at random."""
    if K == 1 or np.count_nonzero(groups.sizes > groups.sizes.sum() / (10 * K)) >= K:
        return True
    return (
        not body.disassortative
        and body.test(run)
        and (len(groups.sizes) == 1 or body.blocks.saving > groups.saving)
    )


def _has_communities(
    part: Level, coarse: Level, nodes: Mask, K: int, rng: np.random.Generator, run: Run
) -> bool:
    """Whether modularity's own communities pass the test there, or an eigenvalue speaks of some."""
    labels = renumber(uncoarsen(coarse, 1.0, rng, run)[nodes])[0]
    if stands_out(part, labels, Blocks.under(part, labels, run), run):
        return True
    count, assortative = count_groups(part.graph, K, run)
    return count == 1 or assortative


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
        found = max(found, other, key=Found.evidence if K else lambda each: each.blocks.saving)
    return found


def _modularity(level: Level) -> float:
    return Blocks.of(level).modularity


def _modularity_of(base: Level, labels: Ints, run: Run) -> float:
    return Blocks.under(base, labels, run).modularity


def _part(base: Level, nodes: Mask, run: Run) -> Level:
    return base_level(base.graph.subgraph(nodes, run), run)
