"""One fit for the whole graph, from those of its components."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.methods.fit import Fit


class Part(NamedTuple):
    fit: Fit
    rows: Ints | slice  # its nodes in the whole graph
    numbers: Ints  # what its communities are called there


def join_fits(parts: Sequence[Part], n: int) -> Fit:
    """Its vectors are those of the first part alone. Communities' columns rise by number."""
    joined = Fit(
        join_labels(parts, n),
        _joined_pairs([part.fit.pairs for part in parts if part.fit.pairs]),
        confidence=_gathered(parts, n, "confidence", np.float32(0)),
        theta=_gathered(parts, n, "theta", 0.0),
        sender=join_labels(parts, n, "sender"),
        receiver=join_labels(parts, n, "receiver"),
        detectable=parts[0].fit.detectable,
        disassortative=parts[0].fit.disassortative,
        fine=parts[0].fit.fine,
    )
    if parts[0].fit.memberships is not None:
        _join_mixtures(joined, parts)
    return joined


def join_labels(parts: Sequence[Part], n: int, name: str = "labels") -> Any:
    """Each node's label under its part's numbers, or -1; None if the fits have no such field."""
    return _gathered(parts, n, name, np.int32(-1))


def _gathered(parts: Sequence[Part], n: int, name: str, blank: Any) -> Any:
    if any(getattr(part.fit, name) is None for part in parts):
        return None
    whole = np.full(n, blank)
    for fit, rows, numbers in parts:
        values = getattr(fit, name)
        if blank == -1:
            values = np.concatenate([numbers, [blank]], dtype=np.int32).take(values)
        whole[rows] = values
    return whole


def _joined_pairs(each: list[Eigenpairs]) -> Eigenpairs | None:
    if len(each) < 2:
        return each[0] if each else None
    values = np.concatenate([pairs.values for pairs in each])
    residuals = np.concatenate([pairs.residuals for pairs in each])
    order = np.argsort(-np.abs(values) * np.where(values > 0, 1.001, 1), kind="stable")
    return replace(each[0], values=values[order], residuals=residuals[order])


def _join_mixtures(joined: Fit, parts: Sequence[Part]) -> None:
    rising = np.sort(np.concatenate([part.numbers for part in parts]))
    n, K = len(joined.labels), len(rising)
    joined.memberships = np.zeros((n, K), np.float32)
    joined.corners, joined.P = np.empty(K, np.int64), np.zeros((K, K))
    for fit, rows, numbers in parts:
        assert fit.memberships is not None and fit.P is not None
        nodes = np.arange(n) if isinstance(rows, slice) else rows
        columns = rising.searchsorted(numbers)
        joined.memberships[nodes[:, None], columns] = fit.memberships
        joined.corners[columns] = nodes[fit.corners]
        scale = fit.theta.mean() ** 2 if joined.theta is None and fit.theta is not None else 1
        joined.P[columns[:, None], columns] = fit.P * scale
