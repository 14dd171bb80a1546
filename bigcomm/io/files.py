"""Finding the files of an input, and opening their bytes."""

import codecs
import glob
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from bigcomm.errors import BigcommError, InputError, ResourceError

STANDARD_STREAM = Path("-")
_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
_CODECS |= {".lz4": "lz4", ".xz": "xz"}
PARQUET_ENDINGS = (".parquet", ".parq", ".pq")
_FORMATS = {
    "parquet": PARQUET_ENDINGS,
    "ipc": (".arrow", ".arrows", ".feather", ".ipc"),
    "mtx": (".mtx",),
    "npz": (".npz",),
    "gml": (".gml",),
    "graphml": (".graphml",),
    "pajek": (".net", ".pajek"),
}
_SIGNATURES = {b"PAR1\x15": "parquet", b"ARROW1\0\0": "ipc", b"%MatrixMarket": "mtx"}


def find_files(location: str | os.PathLike[str]) -> list[Path]:
    """The file at a path, or the data files of a folder or a glob, in order of name."""
    text = os.path.expanduser(os.fsdecode(location))
    if text == "-":
        return [STANDARD_STREAM]
    if os.path.exists(text):
        found = _data_files(Path(text)) if os.path.isdir(text) else [Path(text)]
    elif "://" in text:
        raise InputError(f"{text}: only local files are read; copy or mount the data first")
    elif glob.escape(text) == text:
        raise InputError(f"{text or repr(text)}: no such file or folder; check the path")
    else:
        found = _matching_files(text)
    if not found:
        raise InputError(f"{text}: no data files found; check the path")
    return found


def _matching_files(pattern: str) -> list[Path]:
    # Names that the pattern spells out are wanted, even if they look like bookkeeping.
    spelled = Path(pattern).parts
    found: list[Path] = []
    for path in sorted(map(Path, glob.glob(pattern, recursive=True))):
        names = [name for name in path.parts if name not in spelled]
        if spelled[-1].startswith(("_", ".")):
            names = names[:-1]
        if not any(map(_is_bookkeeping, names)):
            found += _data_files(path) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _data_files(folder: Path) -> list[Path]:
    with reading(folder, "a folder"):
        entries = sorted(folder.iterdir())
    found: list[Path] = []
    for entry in entries:
        if entry.name in ("_delta_log", ".hoodie"):
            raise InputError(
                f"{folder} is a versioned table, whose folder keeps deleted rows too; read it "
                "with its own library and pass the table, or export it to Parquet"
            )
        if not _is_bookkeeping(entry.name):
            found += _data_files(entry) if entry.is_dir() else [entry]
    return found


def _is_bookkeeping(name: str) -> bool:
    """Markers, checksums, notes and unfinished work; `_day=1` is a partition, as in Spark."""
    hidden = name.startswith(".") or (name.startswith("_") and "=" not in name)
    return hidden or name.startswith("README") or name.endswith((".crc", "_$folder$", "_COPYING_"))


def display_name(path: Path) -> str:
    """The name of a file in messages."""
    return "standard input" if path == STANDARD_STREAM else str(path)


def compression(path: Path) -> str | None:
    """The codec that the file's ending names."""
    return _CODECS.get(path.suffix.lower())


def is_regular(path: Path) -> bool:
    """Whether the file can be read more than once, unlike a pipe."""
    return path != STANDARD_STREAM and path.is_file()


def file_format(path: Path) -> str:
    """The format by the ending, else by the first bytes (Hive's parts have no ending)."""
    ending = Path(path.stem if compression(path) else path.name).suffix.lower()
    for name, endings in _FORMATS.items():
        if ending in endings:
            return name
    if not is_regular(path):
        return "text"
    with reading(path, "a file"), path.open("rb") as file:
        start = file.read(16).replace(b"%%", b"%")
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), "text")


def open_bytes(path: Path, encoding: str = "utf-8") -> Any:
    """The file as a stream of UTF-8 bytes, decompressed."""
    codec = compression(path)
    if path == STANDARD_STREAM:
        stream: Any = _Unclosed(sys.stdin.buffer)
    elif codec == "xz":
        stream = lzma.open(path)  # noqa: SIM115
    else:
        stream = pa.CompressedInputStream(str(path), codec) if codec else path.open("rb")
    return stream if encoding == "utf-8" else codecs.EncodedFile(stream, "utf-8", encoding)


class _Unclosed:
    """A view of standard input that leaves it open."""

    def __init__(self, stream: Any) -> None:
        self.read = stream.read

    def close(self) -> None:
        pass


@contextmanager
def reading(name: Path | str, form: str, *more: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read `name` as `form` into an error that names the file."""
    name = display_name(name) if isinstance(name, Path) else name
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
        cause = str(error).strip().rstrip(".")
        raise InputError(f"{name} cannot be read as {form}: {cause:.300}{remedy}") from error
