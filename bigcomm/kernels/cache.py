"""Compiled kernels on disk, one file for each kernel, signature, code and processor.

Numba's own cache does not suit a nightly job: it runs a damaged entry, fails at import without a
writable folder, ignores a warmed folder that is read-only, misses changes to the intrinsics, and
shares one index file between signatures, over which cold processes race. This one leans on Numba's
internals instead, which is why pyproject.toml bounds Numba's version.
"""

import logging
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

from bigcomm.kernels.fingerprint import fingerprint

HERE = Path(__file__).parent
SUM = sha256().digest_size  # an entry starts with the sum of the rest


def cache_folders() -> list[Path]:
    """Kernels are read from any of these folders, and written to the first that allows it."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR) / "bigcomm"]
    return [HERE / "__pycache__", Path(user_cache_dir("bigcomm"))]


@cache
def _announce_compiling() -> None:
    logging.getLogger("bigcomm.compile").info(
        "compiling kernels for this machine; later runs reuse them"
    )


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _file_name(self, signature: Any, codegen: Any) -> str:
        module, name = self._function.__module__, self._function.__name__
        versions = numba.__version__, llvmlite.__version__, sys.implementation.cache_tag
        target = codegen.magic_tuple(), numba.config.BOUNDSCHECK
        key = repr((module, fingerprint(module), str(signature), versions, target))
        return f"{name}-{sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Compiled code needs only the runtime, not the typing tables, which take 0.3 s to load.
        rtsys.initialize(context)
        name = self._file_name(signature, context.codegen())
        for folder in cache_folders():
            with suppress(OSError):
                entry = (folder / name).read_bytes()
                if sha256(entry[SUM:]).digest() == entry[:SUM]:
                    return CompileResult._rebuild(context, *pickle.loads(entry[SUM:]))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._file_name(signature, compiled.codegen)
        code = serialize.dumps(compiled._reduce())
        for folder in cache_folders():
            draft = folder / f"{uuid.uuid4().hex}.draft"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(sha256(code).digest() + code)
                os.replace(draft, folder / name)
                return
            except OSError:
                continue
            finally:
                with suppress(OSError):
                    draft.unlink()
