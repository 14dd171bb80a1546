"""The quality gates, which read the record of a run."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from bigcomm.errors import ParameterError, QualityError


@dataclass(frozen=True)
class Gates:
    min_coverage: float | None = None
    min_modularity: float | None = None
    max_churn: float | None = None
    require_signal: bool = False

    def __post_init__(self) -> None:
        for name, lowest in (("min_coverage", -1), ("min_modularity", -1), ("max_churn", 0)):
            limit = getattr(self, name)
            if limit is not None and not (isinstance(limit, Real) and lowest <= float(limit) <= 1):
                raise ParameterError(f"{name} must be a number from {lowest} to 1, not {limit!r}")

    def check(self, report: dict[str, Any]) -> None:
        failures = [
            f"{name} is {report[name]:.4f}, below min_{name} = {least}"
            for name, least in (
                ("coverage", self.min_coverage),
                ("modularity", self.min_modularity),
            )
            if least is not None and report[name] < least
        ]
        churn = report.get("previous", {}).get("churn", 0)
        if self.max_churn is not None and churn > self.max_churn:
            failures.append(f"churn is {churn:.4f}, above max_churn = {self.max_churn}")
        if self.require_signal and not report["signal"]["detectable"]:
            failures.append("the communities do not stand out from the noise (require_signal)")
        if failures:
            report["failed_gates"] = failures
            raise QualityError("quality gate failed: " + "; ".join(failures), report)
