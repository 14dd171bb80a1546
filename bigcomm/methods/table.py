"""The table of methods. It imports no recipe, so the command's help can read it at no cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from numbers import Real
from typing import Any, Literal

from bigcomm.errors import ParameterError


@dataclass(frozen=True)
class Method:
    place: str  # module.function under bigcomm.methods
    kind: Literal["labels", "confidence", "mixed", "directed"] = "labels"
    parameters: Mapping[str, type] = field(default_factory=dict)
    multilevel: bool = False  # it takes the whole graph and a `Goal`, and needs no K

    @property
    def recipe(self) -> Callable[..., Any]:
        module, function = self.place.split(".")
        return getattr(import_module(f"bigcomm.methods.{module}"), function)


METHODS = {
    "auto": Method("auto.auto", "confidence", multilevel=True),
    "leiden": Method("leiden.leiden", multilevel=True),
    "opca": Method("single.opca"),
    "npca": Method("single.npca"),
    "rsc": Method("single.rsc", parameters={"tau": float}),
    "rsc-tau": Method("single.rsc_tau", parameters={"tau": float}),
    "score": Method("single.score", parameters={"threshold": float}),
    "score+": Method("single.score_plus", parameters={"tau": float, "gap": float}),
    "scdre": Method("single.scdre"),
    "mixed": Method("mixed.mixed", "mixed"),
    "spacl": Method("mixed.spacl", "mixed", {"prune": bool}),
    "svm-cone": Method("mixed.svm_cone", "mixed"),
    "mixed-score": Method("mixed.mixed_score", "mixed", {"threshold": float}),
    "occam": Method("mixed.occam", "mixed", {"tau": float}),
    "di-sim": Method("directed.di_sim", "directed", {"tau": float}),
    "d-score": Method("directed.d_score", "directed", {"threshold": float}),
}


def find_method(name: str, parameters: Mapping[str, Any]) -> Method:
    """The method of this name, once it is known to take these parameters."""
    if name not in METHODS:
        raise ParameterError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    method = METHODS[name]
    for parameter, value in parameters.items():
        if parameter not in method.parameters:
            own = ", ".join(method.parameters) or "none"
            raise ParameterError(
                f"{parameter!r} is no option of detect or of the method {name} (its own: {own})"
            )
        if value is not None and not (isinstance(value, Real) and value >= 0):  # type: ignore[operator]
            raise ParameterError(f"{parameter} must be a number of at least 0, not {value!r}")
    return method
