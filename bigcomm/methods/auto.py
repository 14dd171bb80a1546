"""The default method: spectral starts, refinement by likelihood, and a choice by fit."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from bigcomm.arrays import Ints, Mask
from bigcomm.eigen.leading import leading_eigenpairs
from bigcomm.eigen.operators import regularized_laplacian
from bigcomm.eigen.pairs import Eigenpairs
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.methods.fit import Fit
from bigcomm.steps.kmeans import kmeans
from bigcomm.steps.louvain import louvain
from bigcomm.steps.pockets import find_pockets
from bigcomm.steps.refine import Beliefs, refine
from bigcomm.steps.rows import unit_rows
from bigcomm.steps.edge_sample import EdgeSample, sample_edges

LARGE = 1 << 20  # entries from which a graph is first tried through its core
GATHERED = 1 << 24  # the most entries that are copied into this process for Louvain starts
MAX_LOUVAIN_STARTS = 4
GAP = 1.2  # the ratio at which one eigenvalue stands out from another
SMALL = 1 / 4  # of the mean community: a pocket has fewer nodes than this
CORE_DEGREE = 5  # a sparser core is not worth trying


class Verdict(Enum):
    CLEAR = "K eigenvalues stand out from the rest"
    CROWDED = "more than K stand out from the noise"
    FAINT = "the K-th is at or near the noise"


@dataclass(frozen=True)
class Spectrum:
    pairs: Eigenpairs
    verdict: Verdict
    bipartite: bool


@dataclass(frozen=True)
class Solution:
    beliefs: Beliefs
    spectrum: Spectrum


def auto(graph: Adjacency, K: int, run: Run) -> Fit:
    """Refine spectral and Louvain starts under the degree-corrected block model; keep the best.

    The model is from Karrer and Newman, "Stochastic blockmodels and community structure in
    networks". docs/auto.md explains the steps.
    """
    sample = sample_edges(graph, run)
    solution = _solve(graph, K, sample, run)
    beliefs, pairs = solution.beliefs, solution.spectrum.pairs
    return Fit(beliefs.labels, pairs.leading(K), confidence=beliefs.confidence(sample))


def _solve(
    graph: Adjacency,
    K: int,
    sample: EdgeSample,
    run: Run,
    *,
    peel: bool = True,
    trial: bool = False,
) -> Solution:
    if graph.entries > LARGE:
        core = _solve_part(graph, _core(graph, run), K, run, peel=peel, trial=True)
        if core and core.spectrum.verdict != Verdict.FAINT:
            return _best(graph, [core.beliefs], core.spectrum, sample, run)

    spectrum = _spectrum(graph, K, run)
    labels = _cluster(spectrum.pairs, K, K, run)
    clear, small = spectrum.verdict == Verdict.CLEAR, SMALL * graph.n / K
    if peel and not (clear and np.bincount(labels, minlength=K).min() >= small):
        body = ~find_pockets(graph, small, run)
        if SMALL <= body.mean() < 1:
            rest = _solve_part(graph, body, K, run, peel=False, trial=trial)
            if rest and (rest.spectrum.verdict == Verdict.CLEAR or not clear):
                attached = refine(graph, rest.beliefs, sample, run, assortative=True)
                attached.codes[body] = rest.beliefs.codes[body]
                return replace(rest, beliefs=attached)

    starts = [Beliefs.of(labels, K)]
    if trial and spectrum.verdict == Verdict.FAINT:
        return Solution(starts[0], spectrum)
    if not clear:
        starts.append(Beliefs.of(_cluster(spectrum.pairs, K + 1, K, run), K))
    return _best(graph, starts, spectrum, sample, run)


def _solve_part(
    graph: Adjacency, mask: Mask, K: int, run: Run, *, peel: bool, trial: bool
) -> Solution | None:
    """The solution among the nodes of `mask`, unless too little of the graph is there."""
    if np.count_nonzero(mask) <= K:
        return None
    with run.stage("subgraph"):
        part = graph.subgraph(mask, run)
    if part.entries < part.n * (CORE_DEGREE if trial and peel else 1):
        return None
    solution = _solve(part, K, sample_edges(part, run), run, peel=peel, trial=trial)
    return replace(solution, beliefs=solution.beliefs.extended(mask))


def _core(graph: Adjacency, run: Run) -> Mask:
    """The nodes with most neighbours, which hold a third of the edge ends."""
    ranks = run.rng("core").random(graph.n, np.float32)  # breaks ties
    ranks += graph.counts
    some = np.sort(ranks[:: graph.n // 50_000 + 1])
    ends = np.cumsum(np.floor(some), dtype=float)
    return ranks >= some[np.searchsorted(ends, ends[-1] * 2 / 3)]


def _spectrum(graph: Adjacency, K: int, run: Run) -> Spectrum:
    operator = regularized_laplacian(graph)
    tolerance = 0.1 if graph.entries > LARGE / 8 else 0.02

    def look(positive: bool) -> Spectrum:
        pairs = leading_eigenpairs(
            operator, K, run, tolerance=tolerance, positive=positive, spare=1
        )
        last, following = np.append(np.abs(pairs.values), 0)[K - 1 : K + 1]
        if last > GAP * following:
            return Spectrum(pairs, Verdict.CLEAR, positive)
        crowded = following > GAP * operator.bulk[1]
        return Spectrum(pairs, Verdict.CROWDED if crowded else Verdict.FAINT, positive)

    spectrum = look(positive=False)
    values = spectrum.pairs.values
    if values.min() > -0.97 * values[0]:
        return spectrum
    # The mirrored half of a bipartite spectrum only parts users from their items. That is the
    # answer only if it is clear and there is no other.
    positive = look(positive=True)
    sides = positive.verdict == Verdict.FAINT and spectrum.verdict == Verdict.CLEAR
    return spectrum if sides else positive


def _cluster(pairs: Eigenpairs, count: int, K: int, run: Run) -> Ints:
    points = pairs.vectors[:, :count] * pairs.values[:count].astype(np.float32)
    return kmeans(unit_rows(points, run), K, run).labels


def _best(
    graph: Adjacency, starts: list[Beliefs], spectrum: Spectrum, sample: EdgeSample, run: Run
) -> Solution:
    K, large = starts[0].K, graph.entries > LARGE
    wanted = spectrum.verdict == Verdict.CROWDED or (
        spectrum.verdict == Verdict.FAINT and not large
    )
    if wanted and graph.entries <= GATHERED:
        with run.stage("Louvain"):
            block = graph.gather(run)
            count = min(max(LARGE // graph.entries, 1), MAX_LOUVAIN_STARTS)
            found = run.threads.map(
                lambda rng: louvain(block, graph.degrees, K, rng), run.rng("Louvain").spawn(count)
            )
            starts = starts + [Beliefs.of(labels, K) for labels in found]
    refined = [
        refine(graph, start, sample, run, assortative=spectrum.bipartite, hurry=large)
        for start in starts
    ]
    if len(refined) > 1:
        refined.sort(key=lambda beliefs: -sample.information(beliefs.labels, K))
    return Solution(refined[0], spectrum)
