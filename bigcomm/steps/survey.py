"""The search for the part of a graph whose spectrum shows the communities best."""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Mask
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.steps.core import core_nodes, localized
from bigcomm.steps.pockets import find_pockets
from bigcomm.steps.spectrum import Spectrum, look_at_spectrum

LARGE = 1 << 20  # entries from which a graph is tried through its core
CORE_DEGREE = 5  # a sparser core is not worth trying
PLENTY = 1000  # nodes a community, with which a narrow gap is enough for k-means
SMALL = 1 / 4  # of the mean community: a pocket has fewer nodes
LEAST_BODY = 1 / 16  # of the nodes: with less beside them, the pockets are the graph


@dataclass(frozen=True)
class Survey:
    graph: Adjacency
    spectrum: Spectrum  # the part's, if there is one
    part: "tuple[Mask, Survey] | None" = None
    peeled: bool = False  # the part is the graph without its pockets, not its core


def survey_graph(graph: Adjacency, K: int, run: Run, *, peel: bool = True) -> Survey:
    """The core, if that will do; else the graph, without its pockets if they mislead."""
    if graph.entries > LARGE and (survey := _through_core(graph, K, run, peel)):
        return survey
    spectrum = look_at_spectrum(graph, K, run)
    return (peel and _without_pockets(graph, spectrum, run)) or Survey(graph, spectrum)


def _through_core(graph: Adjacency, K: int, run: Run, peel: bool) -> Survey | None:
    with run.stage("core"):
        mask = core_nodes(graph, run)
        core = graph.subgraph(mask, run)
        if core.n <= K or core.n == graph.n or core.entries < CORE_DEGREE * core.n:
            return None
        core = localized(core, run)
    survey = survey_graph(core, K, run, peel=peel)
    spectrum = survey.spectrum
    if spectrum.faint and not (spectrum.distinct and core.n >= PLENTY * K):
        return None
    return Survey(graph, spectrum, (mask, survey))


def _without_pockets(graph: Adjacency, spectrum: Spectrum, run: Run) -> Survey | None:
    K, vectors = spectrum.K, spectrum.pairs.vectors
    small = SMALL * graph.n / K
    if spectrum.distinct and spectrum.narrowest(run) > small:
        return None
    body = ~find_pockets(graph, small, run)
    captured = np.square(vectors[~body]).sum()  # how many vectors' worth lies in pockets
    if captured < 0.25 or np.count_nonzero(body) <= max(LEAST_BODY * graph.n, K):
        return None
    rest = graph.subgraph(body, run)
    if rest.entries < rest.n:
        return None
    survey = survey_graph(rest, K, run, peel=False)
    # Pockets stay in where they are some of the K communities, or a few groups among many.
    if survey.spectrum.distinct or (spectrum.crowded and survey.spectrum.faint):
        return Survey(graph, survey.spectrum, (body, survey), peeled=True)
    return None
