"""The options of `detect` that say what to solve, once they are checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from bigcomm.engine.run import whole_number
from bigcomm.errors import ParameterError, ResourceError
from bigcomm.methods.table import Method, find_method

MAX_K = 10_000  # for the methods that keep K numbers for each node


@dataclass
class Job:
    K: int | None = None
    method: str = "auto"
    resolution: float | None = None
    hierarchy: bool = False
    max_size: int | None = None
    previous: Any = None
    warm_start: bool = True
    fixed: Any = None
    min_component_size: int | None = None
    whole_graph: bool = False

    def check(self, parameters: Mapping[str, Any]) -> Method:
        """The method, if it takes these options and its own `parameters`."""
        self.method = name = str(self.method).lower()
        method = find_method(name, parameters)
        for option in ("K", "max_size", "min_component_size"):
            if getattr(self, option) is not None:
                setattr(self, option, whole_number(option, getattr(self, option), 1))
        if self.resolution is not None:
            if not (isinstance(self.resolution, Real) and 0 <= float(self.resolution) < math.inf):
                raise ParameterError(
                    f"resolution must be a number of at least 0, not {self.resolution!r}"
                )
            self.resolution = float(self.resolution)
        given = [o for o in ("resolution", "max_size", "fixed") if getattr(self, o) is not None]
        given += ["hierarchy"] * bool(self.hierarchy)
        if given and not method.multilevel:
            raise ParameterError(f"{given[0]} is for the methods auto and leiden, not for {name}")
        if self.K and name == "leiden":
            raise ParameterError("leiden chooses its own K; leave K out, or use the method auto")
        for option in {"resolution", "max_size"}.intersection(given):
            if self.K or "fixed" in given:
                raise ParameterError(f"give {option} or {'K' if self.K else 'fixed'}, not both")
        if self.max_size and self.whole_graph:
            raise ParameterError("give max_size or whole_graph, not both")
        if self.K and self.K > MAX_K and not method.multilevel:
            raise ResourceError(
                f"K = {self.K:,} is above the limit of {MAX_K:,} communities for {name}; "
                "the method auto has none"
            )
        return method
