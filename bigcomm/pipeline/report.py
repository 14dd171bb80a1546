"""The record of a run, and the quality gates that read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run
from bigcomm.errors import ParameterError, QualityError
from bigcomm.graph.graph import Graph
from bigcomm.graph.mixing import mixing_counts, modularity
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.methods.fit import Fit
from bigcomm.pipeline.components import Component
from bigcomm.significance.signal import assess_signal, combine_signals, trust_sentence


def assess(
    graph: Graph,
    components: Sequence[Component],
    fits: Sequence[Fit],
    shares: Sequence[int],
    run: Run,
) -> dict[str, Any]:
    """Modularity and signal, from one pass over each component."""
    total, score, signals = graph.adjacency.volume, 0.0, []
    for component, fit, K in zip(components, fits, shares, strict=True):
        with run.stage("modularity"):
            counts = mixing_counts(component.adjacency, fit.labels, K, run)
            score += modularity(counts, total)
        with run.stage("signal"):
            vectors = fit.pairs.vectors
            signals.append(assess_signal(component.adjacency, fit.labels, counts, run, vectors))
    signal = combine_signals(signals)
    if not signal["detectable"] and sum(shares) > 1:
        run.warn(trust_sentence(signal))
    return {"modularity": score, "signal": signal}


def solver_record(pairs: Eigenpairs, run: Run) -> dict[str, Any]:
    residual = float(pairs.residuals.max())
    # A solver that has not converged raises, so no report is made of one.
    return {"name": pairs.solver, "converged": True, "residual": residual, "products": run.products}


def churn_record(labels: Ints, earlier: Ints, known: Ints, earlier_nodes: int) -> dict[str, Any]:
    """`earlier` and `known` give each node's earlier label and row, or -1."""
    both = (labels >= 0) & (earlier >= 0)
    moved, kept = int((labels != earlier)[both].sum()), int((known >= 0).sum())
    return {
        "compared": int(both.sum()),
        "moved": moved,
        "churn": moved / max(int(both.sum()), 1),
        "new_nodes": len(labels) - kept,
        "dropped_nodes": earlier_nodes - kept,
        "new_communities": np.setdiff1d(labels[labels >= 0], earlier).tolist(),
    }


@dataclass(frozen=True)
class Gates:
    min_coverage: float | None = None
    min_modularity: float | None = None
    require_signal: bool = False

    def __post_init__(self) -> None:
        for name in ("min_coverage", "min_modularity"):
            least = getattr(self, name)
            if least is not None and not (isinstance(least, Real) and abs(float(least)) <= 1):
                raise ParameterError(f"{name} must be a number from -1 to 1, not {least!r}")

    def check(self, report: dict[str, Any]) -> None:
        failures = [
            f"{name} is {report[name]:.4f}, below min_{name} = {least}"
            for name, least in (
                ("coverage", self.min_coverage),
                ("modularity", self.min_modularity),
            )
            if least is not None and report[name] < least
        ]
        if self.require_signal and not report["signal"]["detectable"]:
            failures.append("the communities do not stand out from the noise (require_signal)")
        if failures:
            report["failed_gates"] = failures
            raise QualityError("quality gate failed: " + "; ".join(failures), report)
