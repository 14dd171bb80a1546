"""Running a recipe on each large component, with its share of the communities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.linalg.pairs import Eigenpairs, is_mirrored
from bigcomm.linalg.singular import leading_singular_pairs
from bigcomm.methods.fit import Fit
from bigcomm.methods.table import Method
from bigcomm.pipeline.components import Component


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


def fit_component(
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
        fit.theta = graph.degrees / np.sqrt(graph.volume)
    return fit
