"""A digest of all that a module's kernels are compiled from.

It is taken from the code in memory. The files may hold another version by now, if the package was
upgraded under a running process.
"""

import inspect
import sys
from functools import cache
from hashlib import sha256
from types import CodeType, FunctionType
from typing import Any

import numpy as np

CONSTANTS = (int, float, str, bytes, range, np.generic, type(None))


@cache
def fingerprint(module: str) -> str:
    """It covers the module's functions and constants, and every module whose kernels it imports."""
    modules, parts = [module], []
    for name in modules:  # which grows on the way
        parts.append(_describe(vars(sys.modules[name]), modules))
    return sha256(repr(parts).encode()).hexdigest()


def _describe(value: Any, modules: list[str]) -> Any:
    """Nested lists of texts that are the same in every process."""
    if isinstance(value, CONSTANTS):
        return repr(value)
    if isinstance(value, np.ndarray):
        return [str(value.dtype), value.shape, value.tobytes()]
    if isinstance(value, tuple | list):
        return [_describe(item, modules) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, dict):
        named = sorted((str(name), item) for name, item in value.items() if str(name)[:2] != "__")
        return _describe(named, modules)
    if isinstance(value, CodeType):
        names = value.co_argcount, value.co_varnames, value.co_names
        return _describe([value.co_code, value.co_consts, names], modules)
    value = inspect.unwrap(value) if callable(value) else value  # a kernel or an intrinsic
    home = getattr(value, "__module__", None) or ""
    if not home.startswith(f"{__package__}.") or home.endswith(".jit"):
        return getattr(value, "__name__", None)
    if home not in modules:
        modules.append(home)
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        cells = [cell for cell in cells if not isinstance(cell, type)]  # `super()` makes a cycle
        return _describe([value.__code__, value.__defaults__, cells, vars(value)], modules)
    methods = [item for item in vars(value).values() if isinstance(item, FunctionType)]
    return _describe([methods, getattr(value, "_fields", None)], modules)
