"""Running a recipe: a multilevel one on the whole graph, any other on each large component."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.errors import InputError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.graph import Graph
from bigcomm.graph.mixing import community_sizes
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.linalg.pairs import Eigenpairs, is_mirrored
from bigcomm.linalg.singular import leading_singular_pairs
from bigcomm.methods.fit import Fit, Goal
from bigcomm.methods.table import METHODS, Method
from bigcomm.pipeline.components import Component, largest_components
from bigcomm.pipeline.earlier import Earlier
from bigcomm.pipeline.job import Job
from bigcomm.pipeline.joining import Part
from bigcomm.pipeline.memory import method_memory
from bigcomm.significance.estimate_k import MAX_K, choose_k


def fit_whole(
    graph: Graph, job: Job, previous: Earlier | None, fixed: Earlier | None, run: Run
) -> tuple[list[Part], Ints | None]:
    """The fit of all nodes with an edge, and the numbers that `fixed` gives its communities."""
    least = min(max(job.min_component_size or 2, 2), graph.component_sizes[0])
    kept = graph.component < np.count_nonzero(graph.component_sizes >= least)
    rows = slice(None) if kept.all() else np.flatnonzero(kept)
    adjacency = graph.adjacency.subgraph(kept, run)
    _check_room(graph, job.K, adjacency.n)
    goal, given = Goal(job.resolution, bool(job.hierarchy), job.max_size), None
    if previous and job.warm_start and (start := previous.labels[rows]).max() >= 0:
        goal = replace(goal, start=start, start_levels=[level[rows] for level in previous.levels])
        goal = replace(goal, fine=previous.stored.origin.get("fine", False))
    if fixed:
        given = np.flatnonzero(community_sizes(labels := fixed.labels[rows], 0))
        _check_fixed(len(given), int(np.count_nonzero(labels < 0)), job.K)
        places = np.where(labels < 0, -1, given.searchsorted(labels))
        goal = replace(goal, fixed=places.astype(np.int32))
    fit = METHODS[job.method].recipe(adjacency, job.K, run, goal)
    if job.whole_graph:
        fit, rows = _covering(fit, rows, graph.n_nodes), slice(None)
    return [Part(fit, rows, np.arange(fit.labels.max() + 1))], given


def _check_fixed(communities: int, free: int, K: int | None) -> None:
    found = f"fixed puts nodes with an edge into {communities} communities"
    if not communities:
        raise InputError(f"{found}; is it the right one?")
    if K and not communities <= K <= communities + free:
        raise InputError(f"{found} and leaves {free} free, so K = {K} cannot be met; leave K out")


def _covering(fit: Fit, rows: Ints | slice, n: int) -> Fit:
    """The fit of all n nodes, where those without a label join community 0 at no confidence."""
    source = np.full(n, -1)
    source[rows] = np.where(fit.labels < 0, -1, np.arange(len(fit.labels)))
    known = source >= 0
    source[~known] = np.argmax(fit.labels == 0)
    labels = fit.labels[source]
    levels = [labels if level is fit.labels else level[source] for level in fit.levels]
    confidence = None if fit.confidence is None else fit.confidence[source] * known
    return replace(fit, labels=labels, levels=levels, confidence=confidence)


def fit_by_component(
    graph: Graph, job: Job, parameters: Mapping[str, Any], large: int, run: Run
) -> list[Part]:
    components = [Component(slice(None), graph.adjacency)]
    if job.whole_graph:
        _check_room(graph, job.K, graph.n_nodes)
    else:
        _check_room(graph, job.K, int(graph.component_sizes[:large].sum()))
        components = largest_components(graph, min(large, job.K or MAX_K["auto"]), run)
    if job.K is None:
        with run.stage("estimate K"):
            shares = [choose_k(component.adjacency, run).K for component in components]
        needed = method_memory(graph.n_nodes, sum(shares), METHODS[job.method], run.threads.count)
        run.reserve(needed, f"K = {sum(shares)}")
    else:
        shares = share_communities(components, job.K, run)
    method, ends = METHODS[job.method], accumulate(shares)
    return [
        Part(_fit_component(adjacency, K, method, parameters, run), rows, np.arange(end - K, end))
        for (rows, adjacency), K, end in zip(components, shares, ends, strict=True)
    ]


def _check_room(graph: Graph, K: int | None, usable: int) -> None:
    if K is not None and usable < K:
        raise InputError(
            f"K = {K} is more than the {usable} usable nodes of {graph.report['source']} "
            f"({graph.n_nodes - usable} more are isolated or in small components); lower K"
        )


def share_communities(components: Sequence[Component], K: int, run: Run) -> list[int]:
    """Each gets one; the rest go to the eigenvalues that stand highest above their noise."""
    extra = K - len(components)
    if len(components) == 1 or extra == 0:
        return [1 + extra] * len(components)
    claims = [_claims(component.adjacency, extra, run) for component in components]
    owners = np.repeat(np.arange(len(components)), [len(claim) for claim in claims])
    winners = owners[np.argsort(-np.concatenate(claims), kind="stable")[:extra]]
    return (1 + np.bincount(winners, minlength=len(components))).tolist()


def _claims(graph: Adjacency, count: int, run: Run) -> Floats:
    values = _rough_pairs(graph, min(count + 1, graph.n), run).values
    if is_mirrored(values):
        values = np.maximum(values, 0)
    return np.abs(values[1:]) / regularized_laplacian(graph).bulk[1]


def _rough_pairs(graph: Adjacency, count: int, run: Run) -> Eigenpairs:
    operator = regularized_laplacian(graph)
    if graph.reverse:
        return leading_singular_pairs(operator, regularized_laplacian(graph.reverse), count, run)[1]
    return leading_eigenpairs(operator, 1, run, spare=count - 1)


def _fit_component(
    graph: Adjacency, K: int, method: Method, parameters: Mapping[str, Any], run: Run
) -> Fit:
    if K > 1:
        return method.recipe(graph, K, run, **parameters)
    fit = Fit(np.zeros(graph.n, np.int32), _rough_pairs(graph, 1, run))
    if method.kind == "directed":
        fit.sender, fit.receiver = ((side.counts > 0) - 1 for side in (graph, graph.transpose))
    elif method.kind == "mixed":
        fit.memberships, fit.P = np.ones((graph.n, 1), np.float32), np.ones((1, 1))
        fit.corners = np.array([graph.degrees.argmax()])
        fit.theta = graph.degrees / np.sqrt(graph.volume)
    return fit
