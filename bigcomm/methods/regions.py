"""Running a recipe on each large component, and joining the fits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bigcomm.arrays import Array, Floats
from bigcomm.eigen.leading import leading_eigenpairs
from bigcomm.eigen.operators import regularized_laplacian
from bigcomm.eigen.pairs import Eigenpairs, is_mirrored
from bigcomm.eigen.singular import leading_singular_pairs
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.regions import Region
from bigcomm.methods.fit import Fit
from bigcomm.methods.table import Method


def share_communities(regions: Sequence[Region], K: int, run: Run) -> list[int]:
    """Each region gets one; the rest go to the eigenvalues that stand highest above their noise."""
    extra = K - len(regions)
    if len(regions) == 1 or extra == 0:
        return [1 + extra] * len(regions)
    claims = [_claims(region.adjacency, extra, run) for region in regions]
    owners = np.repeat(np.arange(len(regions)), [len(claim) for claim in claims])
    winners = owners[np.argsort(-np.concatenate(claims), kind="stable")[:extra]]
    return (1 + np.bincount(winners, minlength=len(regions))).tolist()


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


def fit_region(
    graph: Adjacency, K: int, method: Method, parameters: Mapping[str, Any], run: Run
) -> Fit:
    if K > 1:
        return method.recipe(graph, K, run, **parameters)
    fit = Fit(np.zeros(graph.n, np.int32), _rough_pairs(graph, 1, run))
    if method.kind == "confidence":
        fit.confidence = np.ones(graph.n, np.float32)
    elif method.kind == "directed":
        fit.sender, fit.receiver = ((side.counts > 0) - 1 for side in (graph, graph.transpose))
    elif method.kind == "mixed":
        fit.memberships, fit.P = np.ones((graph.n, 1), np.float32), np.ones((1, 1))
        fit.corners = np.array([graph.degrees.argmax()])
        fit.theta = graph.degrees / np.sqrt(graph.degrees.sum())
    return fit


def join_fits(fits: Sequence[Fit], regions: Sequence[Region], shares: Sequence[int], n: int) -> Fit:
    """One fit for all n nodes. Its vectors are those of the first, largest region alone."""
    if isinstance(regions[0].rows, slice):
        return fits[0]
    ends = np.cumsum(shares)
    spans = [slice(int(end - share), int(end)) for end, share in zip(ends, shares, strict=True)]
    parts = list(zip(fits, regions, spans, strict=True))

    def gathered(name: str, blank: Any) -> Any:
        if any(getattr(fit, name) is None for fit in fits):
            return None
        whole = np.full(n, blank)
        for fit, region, span in parts:
            part: Array = getattr(fit, name)
            whole[region.rows] = np.where(part < 0, -1, part + span.start) if blank == -1 else part
        return whole

    values = np.concatenate([fit.pairs.values for fit in fits])
    residuals = np.concatenate([fit.pairs.residuals for fit in fits])
    order = np.argsort(-np.abs(values) * np.where(values > 0, 1.001, 1), kind="stable")
    joined = Fit(
        gathered("labels", np.int32(-1)),
        replace(fits[0].pairs, values=values[order], residuals=residuals[order]),
        confidence=gathered("confidence", np.float32(0)),
        theta=gathered("theta", 0.0),
        sender=gathered("sender", np.int32(-1)),
        receiver=gathered("receiver", np.int32(-1)),
    )
    if fits[0].memberships is not None:
        joined.memberships = np.zeros((n, ends[-1]), fits[0].memberships.dtype)
        for fit, region, span in parts:
            joined.memberships[region.rows, span] = fit.memberships
    if all(fit.corners is not None for fit in fits):
        rows = np.arange(n)
        joined.corners = np.concatenate(
            [rows[region.rows][fit.corners] for fit, region, _ in parts]
        )
    if all(fit.P is not None for fit in fits):
        joined.P = np.zeros((ends[-1], ends[-1]))
        for fit, _, span in parts:
            joined.P[span, span] = fit.P
            if joined.theta is None and fit.theta is not None:
                joined.P[span, span] *= fit.theta.mean() ** 2
    return joined
