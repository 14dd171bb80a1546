"""Telling the format of a file, and opening its bytes."""

import codecs
import lzma
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from bigcomm.errors import BigcommError, InputError, ResourceError
from bigcomm.io.locations import STANDARD_STREAM, File

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
_CODECS |= {".lz4": "lz4", ".xz": "xz"}
PARQUET_ENDINGS = (".parquet", ".parq", ".pq")
_FORMATS = {
    "parquet": PARQUET_ENDINGS,
    "ipc": (".arrow", ".arrows", ".feather", ".ipc"),
    "orc": (".orc",),
    "json": (".json", ".jsonl", ".ndjson"),
    "mtx": (".mtx",),
    "npz": (".npz",),
    "gml": (".gml",),
    "graphml": (".graphml",),
    "pajek": (".net", ".pajek"),
}
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0\0": "ipc",
    b"%MatrixMarket": "mtx",
    b'{"': "json",
}


def compression(file: File) -> str | None:
    """The codec that the file's ending names."""
    return _CODECS.get(PurePosixPath(file.path).suffix.lower())


def ending(file: File) -> str:
    """The ending of the name, before that of any compression."""
    path = PurePosixPath(file.path)
    return (PurePosixPath(path.stem) if compression(file) else path).suffix.lower()


def file_format(file: File) -> str:
    """The format by the ending, else by the first bytes (Hive's parts have no ending)."""
    for name, endings in _FORMATS.items():
        if ending(file) in endings:
            return name
    if not file.size:
        return "text"
    with reading(file, "a file"), open_seekable(file) as opened:
        start = opened.read(16).replace(b"%%", b"%")
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), "text")


def open_seekable(file: File) -> pa.NativeFile:
    """The file's bytes as they are stored."""
    return file.filesystem.open_input_file(file.path)


class Reopener:
    """Opens a file for each of several readers, which must read at offsets of their own.

    On an object store opening costs a request and holds no resource, so one handle serves all.
    A file of at most `kept` bytes is fetched whole, in one request, and kept.
    """

    def __init__(self, file: File, kept: int = 0) -> None:
        self.file, self._kept = file, kept
        self._shared: pa.NativeFile | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Reopener, (self.file,)

    def __call__(self) -> AbstractContextManager[pa.NativeFile]:
        if self.file.filesystem.type_name not in ("s3", "gcs", "abfs"):
            return open_seekable(self.file)
        if self._shared is None:
            opened = open_seekable(self.file)
            small = opened.size() <= self._kept
            self._shared = pa.BufferReader(opened.read_buffer()) if small else opened
        return nullcontext(self._shared)


def open_bytes(file: File, encoding: str = "utf-8", request: int = 8 << 20) -> Any:
    """The file as a stream of UTF-8 bytes, decompressed, and fetched `request` at a time."""
    codec = compression(file)
    if file == STANDARD_STREAM:
        stream: Any = _Unclosed(sys.stdin.buffer)
    elif file.size is None:
        stream = open(file.path, "rb")  # noqa: SIM115  (Arrow cannot open a pipe)
    else:
        stream = file.filesystem.open_input_stream(file.path, None, min(request, file.size))
    if codec:
        stream = lzma.open(stream) if codec == "xz" else pa.CompressedInputStream(stream, codec)  # noqa: SIM115
    return stream if encoding == "utf-8" else codecs.EncodedFile(stream, "utf-8", encoding)


class _Unclosed:
    """A view of standard input that leaves it open."""

    def __init__(self, stream: Any) -> None:
        self.read = stream.read

    def close(self) -> None:
        pass


@contextmanager
def reading(name: File | str, form: str, *more: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read `name` as `form` into an error that names the file."""
    try:
        yield
    except BigcommError:
        raise
    except MemoryError as error:
        raise ResourceError(f"{name}: not enough memory to read it ({error})") from error
    except UnicodeError as error:
        raise InputError(
            f"{name} holds bytes that are not in its encoding ({error}); name the right one "
            "with encoding=, such as encoding='latin-1'"
        ) from error
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{name} cannot be opened: {error}") from error
    except (OSError, EOFError, pa.ArrowException, lzma.LZMAError, zlib.error, *more) as error:
        remedy = "" if name == "the table" else "; if it is cut short or damaged, write it again"
        if isinstance(error, OSError) and isinstance(name, File) and not name.is_local:
            remedy = f"; check the credentials and the connection, or{remedy[1:]}"
        cause = str(error).strip().rstrip(".")
        raise InputError(f"{name} cannot be read as {form}: {cause:.300}{remedy}") from error
