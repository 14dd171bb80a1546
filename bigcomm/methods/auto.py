"""The default method: spectral starts, refinement by likelihood, and a choice by fit.

`_survey` looks for the part of the graph whose spectrum shows the communities best. `_solve`
partitions that part and carries the answer back to the whole.
"""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Ints, Mask
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.pattern import pattern
from bigcomm.methods.fit import Fit
from bigcomm.steps.beliefs import Beliefs
from bigcomm.steps.consensus import consensus
from bigcomm.steps.edge_sample import EdgeSample, sample_edges
from bigcomm.steps.louvain import louvain
from bigcomm.steps.pockets import find_pockets
from bigcomm.steps.rates import likelihoods
from bigcomm.steps.refine import refine
from bigcomm.steps.spectrum import Spectrum, look_at_spectrum

LARGE = 1 << 20  # entries from which a graph is tried through its core, and refined in a hurry
GATHERED = 1 << 24  # the most entries that are copied into this process for Louvain starts
LOUVAIN_STARTS = 8  # at most; together they get LARGE entries
CORE_DEGREE = 5  # a sparser core is not worth trying
SMALL = 1 / 4  # of the mean community: a pocket has fewer nodes
LEAST_PART = 1 / 16  # of the nodes: pockets cannot be more than the rest
UNEVEN = 2.5  # the weights' mean square over their squared mean, from which they may be noise


@dataclass(frozen=True)
class Survey:
    graph: Adjacency
    spectrum: Spectrum  # the part's, if there is one
    labels: Ints | None = None  # from the K leading vectors, where they were needed already
    part: "tuple[Mask, Survey] | None" = None
    peeled: bool = False  # the part is the graph without its pockets, not its core


def auto(graph: Adjacency, K: int, run: Run) -> Fit:
    """Refine spectral and Louvain starts under the degree-corrected block model; keep the best.

    The model is from Karrer and Newman, "Stochastic blockmodels and community structure in
    networks". docs/auto.md explains the steps.
    """
    survey, sample = _survey(graph, K, run, peel=True), sample_edges(graph, run)
    if not survey.spectrum.clear and np.mean(sample.weights**2) > UNEVEN:
        # A few heavy edges can drown communities that the edges alone show.
        bare = _survey(pattern(graph), K, run, peel=True)
        if bare.spectrum.distinct and bare.spectrum.gap > survey.spectrum.gap:
            survey, sample = bare, sample_edges(bare.graph, run)
    beliefs = _solve(survey, sample, run)
    return Fit(beliefs.labels, survey.spectrum.pairs.leading(K), confidence=beliefs.confidence())


def _survey(graph: Adjacency, K: int, run: Run, *, peel: bool) -> Survey:
    if graph.entries > LARGE:
        mask = _core(graph, run)
        core = _survey_part(graph, mask, CORE_DEGREE, K, run, peel=peel)
        if core and not core.spectrum.faint:
            return Survey(graph, core.spectrum, part=(mask, core))
        del core

    spectrum, small = look_at_spectrum(graph, K, run), SMALL * graph.n / K
    labels = spectrum.partition(K, run) if spectrum.clear else None
    if peel and (labels is None or np.bincount(labels, minlength=K).min() < small):
        mask = ~find_pockets(graph, small, run)
        some = LEAST_PART <= mask.mean() < 1
        rest = _survey_part(graph, mask, 1, K, run, peel=False) if some else None
        # Pockets stay in where they are some of the K communities, or a few groups among many.
        if rest and (rest.spectrum.distinct or (spectrum.crowded and rest.spectrum.faint)):
            return Survey(graph, rest.spectrum, part=(mask, rest), peeled=True)
    return Survey(graph, spectrum, labels)


def _survey_part(
    graph: Adjacency, mask: Mask, least_degree: int, K: int, run: Run, *, peel: bool
) -> Survey | None:
    if np.count_nonzero(mask) <= K:
        return None
    with run.stage("subgraph"):
        part = graph.subgraph(mask, run)
    return _survey(part, K, run, peel=peel) if part.entries >= least_degree * part.n else None


def _core(graph: Adjacency, run: Run) -> Mask:
    """The nodes with most neighbours, which hold a third of the edge ends."""
    ranks = run.rng("core").random(graph.n, np.float32)  # breaks ties
    ranks += graph.counts
    some = np.sort(ranks[:: graph.n // 50_000 + 1])
    ends = np.cumsum(np.floor(some), dtype=float)
    return ranks >= some[np.searchsorted(ends, ends[-1] * 2 / 3)]


def _solve(survey: Survey, sample: EdgeSample, run: Run) -> Beliefs:
    graph, spectrum, K = survey.graph, survey.spectrum, survey.spectrum.K
    large = graph.entries > LARGE
    moves = not survey.peeled and graph.entries <= GATHERED
    moves &= spectrum.crowded or (spectrum.faint and not large)

    def refined(start: Beliefs) -> Beliefs:
        simple = spectrum.bipartite or survey.peeled
        return refine(graph, start, sample, run, simple=simple, hurry=large)

    partitions, candidates = [], []
    if survey.part is None:
        partitions.append(spectrum.partition(K, run) if survey.labels is None else survey.labels)
        if not spectrum.clear:
            partitions.append(spectrum.partition(K + 1, run))
        candidates = [refined(Beliefs.of(labels, K)) for labels in partitions]
    elif not moves or spectrum.pairs.values.min() < 0:  # Louvain sees no disassortative blocks
        mask, part = survey.part
        start = _solve(part, sample_edges(part.graph, run), run).extended(mask)
        candidates = [refined(start)]
        if survey.peeled:  # dense pockets distort the rates, so they have no say in the rest
            candidates[0].codes[mask] = start.codes[mask]
    if moves:
        partitions += _louvain_starts(graph, K, run)
        best = max(partitions, key=lambda labels: likelihoods(Beliefs.of(labels, K), sample).simple)
        if len(partitions) > 2 and graph.n * K <= 4 * LARGE:
            best = consensus(partitions, best, K)
        candidates.append(refined(Beliefs.of(best, K)))
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda beliefs: max(likelihoods(beliefs, sample)))


def _louvain_starts(graph: Adjacency, K: int, run: Run) -> list[Ints]:
    with run.stage("Louvain"):
        block, count = graph.gather(run), min(max(2 * LARGE // graph.entries, 1), LOUVAIN_STARTS)
        streams = run.rng("Louvain").spawn(count)
        return run.threads.map(lambda rng: louvain(block, graph.degrees, K, rng), streams)
