"""From a loaded graph to a `Result`: fit, number, judge and record."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bigcomm import __version__
from bigcomm.arrays import Ints
from bigcomm.blockmodel.likelihood import base_level
from bigcomm.engine.machine import peak_memory
from bigcomm.engine.run import Run
from bigcomm.graph.graph import Graph
from bigcomm.graph.mixing import community_sizes
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.methods.table import METHODS
from bigcomm.pipeline.components import count_large, statuses
from bigcomm.pipeline.earlier import Earlier, digest, lay_beside, sealed, unchanged
from bigcomm.pipeline.fitting import fit_by_component, fit_whole
from bigcomm.pipeline.job import Job
from bigcomm.pipeline.joining import Part, join_fits, join_labels
from bigcomm.pipeline.numbering import choose_numbers, churn_record
from bigcomm.result import Embedding, Result
from bigcomm.significance.partition_test import roles_stand_out
from bigcomm.significance.signal import assess, trust_sentence

EMBEDDING_ROWS = 20_000


def solve(graph: Graph, job: Job, parameters: Mapping[str, Any], run: Run) -> Result:
    method, n = METHODS[job.method], graph.n_nodes
    large = count_large(graph, job.K, job.min_component_size)
    previous = job.previous and lay_beside(graph, job.previous, "the previous result")
    fixed = job.fixed and lay_beside(graph, job.fixed, "fixed")
    with run.stage("method"):
        checksum = digest(graph, job, run) if method.multilevel else ""
        if (
            checksum
            and previous
            and job.warm_start
            and (fit := unchanged(graph, job, previous, checksum))
        ):
            parts, given = [Part(fit, slice(None), np.arange(fit.labels.max() + 1))], None
        elif method.multilevel:
            parts, given = fit_whole(graph, job, previous, fixed, run)
        else:
            parts, given = fit_by_component(graph, job, parameters, large, run), None
    with run.stage("result"):
        K = sum(len(part.numbers) for part in parts)
        unused = max(
            (each.stored.unused["community"] for each in (previous, fixed) if each), default=0
        )
        earlier = previous.labels if previous else None
        numbers = choose_numbers(join_labels(parts, n), K, earlier, unused, given)
        embedding = _embedding(parts[0], run)
        fit = join_fits([part._replace(numbers=numbers[part.numbers]) for part in parts], n)
        if fixed:  # also those without an edge
            fit.labels = np.where(fixed.labels >= 0, fixed.labels, fit.labels)
            numbers = np.union1d(numbers, fixed.labels[fixed.labels >= 0])
        levels, unused_numbers = _levels(
            parts[0], fit.labels, previous, max(unused, int(numbers.max()) + 1)
        )
        del parts
        sizes = community_sizes(fit.labels, int(numbers.max()) + 1)
        if method.kind != "directed" and (filled := np.count_nonzero(sizes)) < K:
            run.warn(f"only {filled} of the {K} communities have nodes; try a smaller K")
        status_codes = statuses(graph, fit.labels, large, job.min_component_size, run)
        changes = previous and churn_record(
            fit.labels, previous.labels, previous.known, previous.stored.labels
        )
    if fit.sender is not None and fit.receiver is not None:
        base = base_level(graph.adjacency, run)
        fit.detectable = roles_stand_out(base, fit.sender, fit.receiver, run) or None
    quality = assess(graph.adjacency, fit.labels, graph.two_coloured, run, fit.detectable)
    if fit.confidence is not None:
        quality["signal"]["confidence"] = float(fit.confidence.sum(dtype=float) / sizes.sum())
    if fit.disassortative:
        quality["structure"] = "disassortative"
    if not quality["signal"]["detectable"] and K > 1:
        run.warn(trust_sentence(quality["signal"]))
    eigenvalues = fit.pairs.values if fit.pairs else np.zeros(0)
    report = {
        "version": __version__,
        "method": job.method,
        "parameters": _parameters(job, parameters),
        "K": len(numbers),
        "K_estimated": job.K is None,
        "seed": run.seed,
        **graph.report,
        "input": dict(graph.report["input"]),
        "coverage": int(sizes.sum()) / n,
        "sizes": sizes.tolist(),
        **quality,
        **({"previous": changes} if changes else {}),
        "eigenvalues": eigenvalues.tolist(),
        "solver": _solver_record(fit.pairs, run),
        "engine": graph.adjacency.store.engine,
        "threads": run.threads.count,
        "seconds": run.seconds,
        "peak_memory": peak_memory(),
        "warnings": run.warnings,
    }
    return Result(
        ids=graph.ids,
        sides=graph.sides,
        labels=fit.labels,
        K=len(numbers),
        numbers=np.sort(numbers),
        unused=unused_numbers,
        origin={
            "digest": sealed(checksum, [fit.labels, *(levels or [])]),
            "structure": quality["structure"],
            "fine": fit.fine,
        },
        eigenvalues=eigenvalues,
        report=report,
        status_codes=status_codes,
        component=graph.component.copy(),
        embedding=embedding,
        levels=levels,
        memberships=fit.memberships,
        confidence=fit.confidence,
        sender=fit.sender,
        receiver=fit.receiver,
        corner_rows=fit.corners,
        P=fit.P,
        theta=fit.theta,
    )


def _levels(
    part: Part, labels: Ints, previous: Earlier | None, unused: int
) -> tuple[list[Ints] | None, dict[str, int]]:
    """The levels under their numbers, and the lowest unused number of each column."""
    levels: list[Ints] = []
    lowest = dict(previous.stored.unused if previous else {}) | {"community": unused}
    for depth, found in enumerate(part.fit.levels):
        column = f"level_{depth}"
        level: Ints = np.full(len(labels), -1, np.int32)
        if found is part.fit.labels:
            level, lowest[column] = labels, unused
        else:
            level[part.rows] = found
            earlier = previous.levels[depth] if previous and depth < len(previous.levels) else None
            numbers = choose_numbers(level, int(found.max()) + 1, earlier, lowest.get(column, 0))
            level = np.append(numbers, -1).astype(np.int32)[level]
            lowest[column] = max(lowest.get(column, 0), int(numbers.max()) + 1)
        levels.append(level)
    return levels or None, lowest


def _parameters(job: Job, parameters: Mapping[str, Any]) -> dict[str, Any]:
    shared = {name: getattr(job, name) for name in ("resolution", "max_size")}
    given = {name: value for name, value in shared.items() if value is not None} | dict(parameters)
    return {name: np.array(value).item() for name, value in given.items()}


def _solver_record(pairs: Eigenpairs | None, run: Run) -> dict[str, Any]:
    name, residual = (pairs.solver, float(pairs.residuals.max())) if pairs else ("none", 0.0)
    # A solver that has not converged raises, so no report is made of one.
    return {"name": name, "converged": True, "residual": residual, "products": run.products}


def _embedding(part: Part, run: Run) -> Embedding:
    fit = part.fit
    vectors = fit.pairs.vectors if fit.pairs else np.zeros((0, 0), np.float32)
    rows = np.arange(len(vectors))
    if len(rows) > EMBEDDING_ROWS:
        kept = np.zeros(len(rows), bool)
        kept[run.rng("embedding").integers(len(rows), size=EMBEDDING_ROWS)] = True
        if fit.corners is not None:
            kept[fit.corners] = True
        rows = np.flatnonzero(kept)
    nodes = rows if isinstance(part.rows, slice) else part.rows[rows]
    return Embedding(nodes, vectors.take(rows, axis=0))
