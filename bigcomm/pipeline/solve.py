"""From a loaded graph to a `Result`: choose components and K, fit, number and record."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm import __version__
from bigcomm.arrays import Ints
from bigcomm.engine.machine import peak_memory
from bigcomm.engine.run import Run
from bigcomm.errors import InputError
from bigcomm.graph.graph import Graph
from bigcomm.graph.mixing import community_sizes
from bigcomm.io.tables import match_ids
from bigcomm.methods.fit import Fit
from bigcomm.methods.table import METHODS
from bigcomm.pipeline.components import Component, count_large, largest_components
from bigcomm.pipeline.joining import Part, join_fits, join_labels
from bigcomm.pipeline.memory import method_memory
from bigcomm.pipeline.numbering import numbers_as_before, numbers_by_size
from bigcomm.pipeline.report import assess, churn_record, solver_record
from bigcomm.pipeline.shares import fit_component, share_communities
from bigcomm.result import STATUSES, Embedding, Result
from bigcomm.significance.estimate_k import MAX_K, choose_k

EMBEDDING_ROWS = 20_000


@dataclass(frozen=True)
class Job:
    """The checked arguments of `detect` that say what to solve."""

    K: int | None
    method: str
    parameters: Mapping[str, Any]
    previous: tuple[pa.Array, Ints] | None
    min_component_size: int | None
    whole_graph: bool
    owns_graph: bool  # nobody else will use it


def solve(graph: Graph, job: Job, run: Run) -> Result:
    large = count_large(graph, job.K, job.min_component_size)
    components = _components(graph, job, large, run)
    shares = (
        _estimate(components, run) if job.K is None else share_communities(components, job.K, run)
    )
    engine = components[0].adjacency.store.engine
    K, method = sum(shares), METHODS[job.method]
    if job.K is None:
        run.reserve(method_memory(graph.n_nodes, K, method, run.threads.count), f"K = {K}")
    with run.stage("method"):
        fits = [
            fit_component(component.adjacency, share, method, job.parameters, run)
            for component, share in zip(components, shares, strict=True)
        ]
    quality = assess(graph, components, fits, shares, run)
    with run.stage("result"):
        embedding = _embedding(fits[0], components[0], run)
        fit, numbers, churn = _joined(graph, fits, components, shares, job)
        del fits, components
        sizes = community_sizes(fit.labels, int(numbers[-1]) + 1)
        if method.kind != "directed" and (filled := np.count_nonzero(sizes)) < K:
            run.warn(f"only {filled} of the {K} communities have nodes; try a smaller K")
        statuses = _statuses(graph, fit.labels, large)
    report = {
        "version": __version__,
        "method": job.method,
        "parameters": {name: np.array(value).item() for name, value in job.parameters.items()},
        "K": K,
        "K_estimated": job.K is None,
        "seed": run.seed,
        **graph.report,
        "input": dict(graph.report["input"]),
        "coverage": int(sizes.sum()) / graph.n_nodes,
        "sizes": sizes.tolist(),
        **quality,
        **churn,
        "eigenvalues": fit.pairs.values.tolist(),
        "solver": solver_record(fit.pairs, run),
        "engine": engine,
        "threads": run.threads.count,
        "seconds": run.seconds,
        "peak_memory": peak_memory(),
        "warnings": run.warnings,
    }
    return Result(
        ids=graph.ids,
        labels=fit.labels,
        K=K,
        numbers=numbers,
        eigenvalues=fit.pairs.values,
        report=report,
        status_codes=statuses,
        component=graph.component.copy(),
        embedding=embedding,
        memberships=fit.memberships,
        confidence=fit.confidence,
        sender=fit.sender,
        receiver=fit.receiver,
        corner_rows=fit.corners,
        P=fit.P,
        theta=fit.theta,
    )


def _components(graph: Graph, job: Job, large: int, run: Run) -> list[Component]:
    usable = graph.n_nodes if job.whole_graph else int(graph.component_sizes[:large].sum())
    if job.K is not None and usable < job.K:
        raise InputError(
            f"K = {job.K} is more than the {usable} usable nodes of {graph.report['source']} "
            f"({graph.n_nodes - usable} more are isolated or in small components); lower K"
        )
    if job.whole_graph:
        return [Component(slice(None), graph.adjacency)]
    solved = min(large, job.K or MAX_K["auto"])
    if solved < large:
        left_out = int(graph.component_sizes[solved:large].sum())
        run.warn(
            f"{large} components are large enough to be communities, but only the {solved} largest "
            f"are solved, and the other {left_out} nodes get -1 with the status surplus_component; "
            f"K = {large} or more would cover them"
        )
    return largest_components(graph, solved, run, consume=job.owns_graph)


def _estimate(components: list[Component], run: Run) -> list[int]:
    with run.stage("estimate K"):
        return [max(choose_k(component.adjacency, run).K, 1) for component in components]


def _joined(
    graph: Graph,
    fits: list[Fit],
    components: list[Component],
    shares: list[int],
    job: Job,
) -> tuple[Fit, Ints, dict[str, Any]]:
    """The fit of the whole graph, its communities' numbers, and the record of any churn."""
    K, n = sum(shares), graph.n_nodes

    def parts(numbers: Ints) -> list[Part]:
        own = (numbers[first:stop] for first, stop in pairwise([0, *accumulate(shares)]))
        return list(map(Part, fits, (component.rows for component in components), own))

    if job.previous is None:
        sizes = np.concatenate(list(map(community_sizes, (fit.labels for fit in fits), shares)))
        return join_fits(parts(numbers_by_size(sizes)), n), np.arange(K), {}
    ids, labels = job.previous
    known = match_ids(graph.ids, ids)
    if (known < 0).all():
        raise InputError(
            "the previous result shares no node id with this graph; is it the right one?"
        )
    earlier = np.where(known >= 0, labels[known], -1)
    numbers = numbers_as_before(join_labels(parts(np.arange(K)), n), earlier, K)
    fit = join_fits(parts(numbers), n)
    return fit, np.sort(numbers), {"previous": churn_record(fit.labels, earlier, known, len(ids))}


def _statuses(graph: Graph, labels: Ints, large: int) -> Ints:
    statuses = np.zeros(len(labels), np.int8)
    rest = np.flatnonzero(labels < 0)
    component = graph.component[rest]
    statuses[rest] = STATUSES.index("surplus_component")
    statuses[rest[component >= large]] = STATUSES.index("small_component")
    statuses[rest[graph.component_sizes[component] == 1]] = STATUSES.index("isolated")
    return statuses


def _embedding(fit: Fit, component: Component, run: Run) -> Embedding:
    vectors = fit.pairs.vectors
    rows = np.arange(len(vectors) if len(vectors) == component.adjacency.n else 0)
    if len(rows) > EMBEDDING_ROWS:
        kept = np.zeros(len(rows), bool)
        kept[run.rng("embedding").integers(len(rows), size=EMBEDDING_ROWS)] = True
        if fit.corners is not None:
            kept[fit.corners] = True
        rows = np.flatnonzero(kept)
    nodes = rows if isinstance(component.rows, slice) else component.rows[rows]
    return Embedding(nodes, vectors.take(rows, axis=0))
