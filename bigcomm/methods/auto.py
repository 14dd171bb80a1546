"""The default method: spectral starts, refinement by likelihood, and a choice by fit."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.beliefs import Beliefs
from bigcomm.blockmodel.edge_sample import EdgeSample, sample_edges
from bigcomm.blockmodel.propagation import refine
from bigcomm.blockmodel.rates import likelihoods
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.hubs import LARGE
from bigcomm.graph.pattern import pattern
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.methods.fit import Fit
from bigcomm.methods.survey import Survey, survey_graph
from bigcomm.partition.consensus import consensus
from bigcomm.partition.louvain import GATHERED, louvain

LOUVAIN_STARTS = 8  # at most; several are run only while they total 2 * LARGE entries
MANY = 200  # with more communities, Louvain gives the only start
UNEVEN = 2.5  # the weights' mean square over their squared mean, from which they may be noise


def auto(graph: Adjacency, K: int, run: Run) -> Fit:
    """Refine spectral and Louvain starts under the degree-corrected block model; keep the best.

    The model is from Karrer and Newman, "Stochastic blockmodels and community structure in
    networks". docs/auto.md explains the steps.

    >>> import bigcomm
    >>> graph = bigcomm.models.sbm([60, 40], [[0.4, 0.02], [0.02, 0.4]]).sample()
    >>> bigcomm.detect(graph, 2, method="auto").report["sizes"]
    [60, 40]
    """
    survey, sample = survey_graph(graph, K, run), sample_edges(graph, run)
    if not survey.spectrum.clear and np.mean(sample.weights**2) > UNEVEN:
        # A few heavy edges can drown communities that the edges alone show.
        bare = survey_graph(pattern(graph), K, run)
        if bare.spectrum.distinct and bare.spectrum.gap > survey.spectrum.gap:
            survey, sample = bare, sample_edges(bare.graph, run)
    beliefs = _solve(survey, sample, run, active_set=graph.entries > LARGE)
    pairs = survey.spectrum.pairs.leading(K)
    return Fit(beliefs.labels, pairs, confidence=beliefs.confidence(sample.sources))


def auto_at_any_k(graph: Adjacency, K: int, run: Run) -> Fit:
    """`auto`, but with one eigenpair only where communities are very many.

    A spectral start costs n K², and there it adds nothing.
    """
    if K <= MANY or graph.entries > GATHERED:
        return auto(graph, K, run)
    sample = sample_edges(graph, run)
    start = Beliefs.of(_agreed(_louvain_starts(graph, K, run), K, sample), K)
    beliefs = refine(graph, start, sample, run, simple=True, active_set=graph.entries > LARGE)
    pairs = leading_eigenpairs(regularized_laplacian(graph), 1, run, tolerance=0.1)
    return Fit(beliefs.labels, pairs, confidence=beliefs.confidence(sample.sources))


def _solve(survey: Survey, sample: EdgeSample, run: Run, active_set: bool) -> Beliefs:
    """The likeliest of the refined starts; a part is solved first, and is the whole's start."""
    graph, spectrum, K = survey.graph, survey.spectrum, survey.spectrum.K

    def refined(start: Beliefs) -> Beliefs:
        simple = spectrum.bipartite or survey.peeled
        return refine(graph, start, sample, run, simple=simple, active_set=active_set)

    with_louvain = _wants_louvain(survey, active_set)
    partitions, candidates = [], []
    if survey.part is None:
        partitions = spectrum.partitions(run)
        candidates = [refined(Beliefs.of(labels, K)) for labels in partitions]
    elif not with_louvain or spectrum.pairs.values[1] < 0:  # Louvain is for assortative graphs
        mask, part = survey.part
        start = _solve(part, sample_edges(part.graph, run), run, active_set).extended(mask)
        candidates = [refined(start)]
        if survey.peeled:  # dense whiskers distort the rates, so they have no say in the rest
            candidates[0].codes[mask] = start.codes[mask]
    if with_louvain:
        partitions += _louvain_starts(graph, K, run)
        candidates.append(refined(Beliefs.of(_agreed(partitions, K, sample), K)))
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda beliefs: max(likelihoods(beliefs, sample)))


def _wants_louvain(survey: Survey, active_set: bool) -> bool:
    if survey.peeled or survey.graph.entries > GATHERED:
        return False
    return survey.spectrum.crowded or (survey.spectrum.faint and not active_set)


def _louvain_starts(graph: Adjacency, K: int, run: Run) -> list[Ints]:
    with run.stage("Louvain"):
        block, count = graph.gather(run), min(max(2 * LARGE // graph.entries, 1), LOUVAIN_STARTS)
        streams = run.rng("Louvain").spawn(count)
        return run.threads.map(lambda rng: louvain(block, graph.degrees, K, rng), streams)


def _agreed(partitions: list[Ints], K: int, sample: EdgeSample) -> Ints:
    best = max(partitions, key=lambda labels: likelihoods(Beliefs.of(labels, K), sample).simple)
    affordable = max(len(best), K) * K <= 4 * LARGE
    return consensus(partitions, best, K) if len(partitions) > 2 and affordable else best
