"""The one jit decorator."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

import numba

from bigcomm.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function as a serial, cached kernel that releases the GIL.

    Threads come from `engine.threads`, because `parallel=True` survives neither a fork nor two
    callers at once.
    """
    if function is None:
        return partial(kernel, **options)
    function.options = dict(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = numba.njit(**function.options)(function)
    compiled._cache = KernelCache(function)
    return compiled
