"""Compiled kernels on disk, one file for each kernel, signature, source and processor.

Numba's own cache does not suit a nightly job: it fails at import without a writable folder,
ignores a warmed folder that is read-only, misses changes to the intrinsics, and shares one index
file between signatures, over which cold processes race.
"""

import hashlib
import logging
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

HERE = Path(__file__).parent


def cache_folders() -> list[Path]:
    """Kernels are read from any of these folders, and written to the first that allows it."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR) / "bigcomm"]
    return [HERE / "__pycache__", Path(user_cache_dir("bigcomm"))]


@cache
def _fingerprint(source: str) -> str:
    files = (Path(source), HERE / "intrinsics.py", HERE / "jit.py")
    setting = (numba.__version__, numba.config.BOUNDSCHECK, sys.implementation.cache_tag)
    return repr((setting, [hashlib.sha256(file.read_bytes()).digest() for file in files]))


@cache
def _announce_compiling() -> None:
    logging.getLogger("bigcomm.compile").info(
        "compiling kernels for this machine; later runs reuse them"
    )


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _file_name(self, signature: Any, codegen: Any) -> str:
        source = _fingerprint(self._function.__code__.co_filename)
        key = repr((self._function.__module__, source, str(signature), codegen.magic_tuple()))
        return f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Compiled code needs only the runtime, not the typing tables, which take 0.3 s to load.
        rtsys.initialize(context)
        name = self._file_name(signature, context.codegen())
        for folder in cache_folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return CompileResult._rebuild(context, *pickle.loads((folder / name).read_bytes()))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._file_name(signature, compiled.codegen)
        for folder in cache_folders():
            draft = folder / f"{uuid.uuid4().hex}.draft"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(serialize.dumps(compiled._reduce()))
                os.replace(draft, folder / name)
                return
            except OSError:
                continue
            finally:
                with suppress(OSError):
                    draft.unlink()
