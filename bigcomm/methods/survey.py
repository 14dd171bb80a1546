"""The search for the part of a graph whose spectrum shows the communities best."""

from dataclasses import dataclass, replace

import numpy as np

from bigcomm.arrays import Floats, Mask
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.hubs import LARGE, find_hub_subgraph
from bigcomm.membership.whiskers import SMALL, find_whiskers
from bigcomm.methods.spectrum import Spectrum, look_at_spectrum
from bigcomm.partition.louvain import GATHERED
from bigcomm.significance.noise_edge import calibrated_noise, views
from bigcomm.significance.ritz_bounds import stars_stand_out

COSTLY = 64  # communities, above which the whole spectrum takes many times as long as Louvain
CORE_DEGREE = 5  # a sparser core is not worth trying
PLENTY = 1000  # nodes a community, with which a narrow gap is enough for k-means
LEAST_CONTRAST = 0.05  # below it, sampled rates are too rough to spread the core's labels
CHANCE_GAP = 3  # times n^(-2/3): among a few dozen nodes, noise opens wide gaps too
LEAST_BODY = 1 / 16  # of the nodes: with less beside them, the whiskers are the graph


@dataclass(frozen=True)
class Survey:
    graph: Adjacency
    spectrum: Spectrum  # the part's, if there is one
    part: "tuple[Mask, Survey] | None" = None
    peeled: bool = False  # the part is the graph without its whiskers, not its core
    mostly_whiskers: bool = False


def survey_graph(graph: Adjacency, K: int, run: Run) -> Survey:
    """The core, if that will do; else the graph, without its whiskers if they mislead."""
    return _survey(graph, K, run, np.broadcast_to(np.float32(SMALL * graph.n / K), graph.n))


def _survey(graph: Adjacency, K: int, run: Run, limits: Floats | None) -> Survey:
    """`limits` is the largest whisker that each node may be in; None once whiskers are gone."""
    if graph.entries > LARGE and (survey := _through_core(graph, K, run, limits)):
        return survey
    spectrum = look_at_spectrum(graph, K, run)
    return Survey(graph, spectrum) if limits is None else _peeled(graph, spectrum, run, limits)


def _through_core(graph: Adjacency, K: int, run: Run, limits: Floats | None) -> Survey | None:
    mask, core = find_hub_subgraph(graph, run)
    if core.n <= K or core.n == graph.n or core.entries < CORE_DEGREE * core.n:
        return None
    if limits is not None:
        # Communities shrink on the way into the core, but a whisker that comes whole does not.
        nodes = np.flatnonzero(mask)
        whole = core.counts > 0.8 * graph.counts[nodes]
        limits = np.where(whole, limits[nodes], SMALL * core.n / K)
    survey = _survey(core, K, run, limits)
    spectrum = survey.spectrum
    legible = not spectrum.faint or (spectrum.distinct and core.n >= PLENTY * K)
    first, second = np.abs(spectrum.pairs.values[:2])
    if legible and not survey.mostly_whiskers and second >= LEAST_CONTRAST * first:
        return Survey(graph, spectrum, (mask, survey))
    if COSTLY < K and graph.entries <= GATHERED and _has_tight_groups(graph, K, run):
        return Survey(graph, replace(spectrum, gap=1.0, surplus=np.inf), (mask, survey))
    return None


def _has_tight_groups(graph: Adjacency, K: int, run: Run) -> bool:
    """Whether the graph is plainly crowded, which leaves the start to Louvain."""
    return stars_stand_out(calibrated_noise(*views(graph, run)[-1], run), K + 1, run)


def _peeled(graph: Adjacency, spectrum: Spectrum, run: Run, limits: Floats) -> Survey:
    K, n = spectrum.K, graph.n
    if graph.entries > LARGE and spectrum.distinct and spectrum.narrowest(run) > SMALL * n / K:
        return Survey(graph, spectrum)
    whiskers = find_whiskers(graph, limits, run)
    captured = np.square(spectrum.pairs.vectors[whiskers]).sum()  # in whole vectors
    share = float(whiskers.mean())
    as_it_is = Survey(graph, spectrum, mostly_whiskers=share > 0.5)
    if (captured < 0.25 and share < 0.01) or 1 - share <= max(LEAST_BODY, (K + 0.5) / n):
        return as_it_is
    rest = graph.subgraph(~whiskers, run)
    if rest.entries < rest.n:
        return as_it_is
    survey = _survey(rest, K, run, None)
    distinct = survey.spectrum.distinct and survey.spectrum.gap > 1 + CHANCE_GAP * rest.n ** (
        -2 / 3
    )
    # Whiskers stay in where they are some of the K communities, or a few groups among many.
    if distinct or (spectrum.crowded and survey.spectrum.faint):
        return Survey(graph, survey.spectrum, (~whiskers, survey), peeled=True)
    return as_it_is
