"""From a path or a URL to a place on a `pyarrow.fs` file system, local or not."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from bigcomm.errors import InputError, ParameterError

Item = TypeVar("Item")
Value = TypeVar("Value")
Location = str | os.PathLike[str]

_URL = re.compile(r"([A-Za-z][\w+.-]+://)([^/?]*)([^?]*)(.*)", re.DOTALL)
_PASSWORD = re.compile(r"(?<=://)[^/@]*:.*@", re.DOTALL)


@dataclass(frozen=True)
class File:
    """A file or a folder. `name` is for messages, and holds no credentials."""

    name: str
    path: str = field(repr=False)
    filesystem: Any = field(repr=False, compare=False)
    size: int | None = None  # known for a regular file that has been found, unlike a pipe
    modified: int | None = None
    partitions: tuple[str, ...] = ()  # the keys of the `key=value` folders that hold it

    def __str__(self) -> str:
        return self.name

    def __fspath__(self) -> str:
        if not self.is_local:
            raise TypeError(f"{self.name} is not a local file")
        return self.path

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    @property
    def base_name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for two names of one file."""
        path = os.path.realpath(self.path) if self.is_local else self.path
        return self.filesystem.type_name, path

    @property
    def parent(self) -> "File":
        name = posixpath.dirname(self.name.rstrip("/"))
        return File(name, posixpath.dirname(self.path), self.filesystem)

    def child(self, relative: str) -> "File":
        name, path = (posixpath.join(each, relative) for each in (self.name, self.path))
        return File(name, path, self.filesystem)

    def info(self) -> fs.FileInfo:
        with reaching(self):
            return self.filesystem.get_file_info(self.path)

    def found(self, info: fs.FileInfo) -> "File":
        """This file with the size and the time that `info` gives."""
        return replace(self, size=info.size, modified=info.mtime_ns) if info.is_file else self


STANDARD_STREAM = File("standard input", "-", fs.LocalFileSystem())


def shown(location: Location) -> str:
    """A location as messages and reports give it: a URL loses its keys and its options.

    >>> shown("s3://key:secret@bucket/edges?region=eu-west-1")
    's3://bucket/edges'
    """
    text = os.fsdecode(location)
    return _PASSWORD.sub("", text).partition("?")[0] if _URL.fullmatch(text) else text


def check_filesystem(filesystem: Any) -> None:
    if not (filesystem is None or isinstance(filesystem, fs.FileSystem)):
        raise ParameterError(
            f"filesystem must be a pyarrow.fs.FileSystem, not {type(filesystem).__name__}; wrap "
            "one of fsspec's as PyFileSystem(FSSpecHandler(...))"
        )


def locate(
    location: Location | File,
    filesystem: Any = None,
    connect: Callable[[str], tuple[Any, str]] = fs.FileSystem.from_uri,
) -> File:
    """The place that a location names on `filesystem`, else on its URL's, else on this machine."""
    if isinstance(location, File):
        return location
    check_filesystem(filesystem)
    text = os.fsdecode(location)
    name = shown(text)
    if text == "-":
        return STANDARD_STREAM
    if not text:
        raise InputError("the path is empty; check the path")
    if url := _URL.fullmatch(text):
        scheme, authority, path, options = url.groups()
        if _PASSWORD.search(text) and "@" not in authority:
            raise InputError(f"{name}: write a / or ? in the URL's password as %2F or %3F")
        root = authority.rpartition("@")[2]
        if filesystem is None:
            store = f"{scheme}{authority}/{options}"
            try:
                filesystem, root = connect(store)
            except (OSError, ValueError, ImportError, pa.ArrowException) as error:
                # Arrow quotes the URL, so its error is not chained.
                cause = str(error).replace(store, name)
                raise InputError(f"{name} cannot be reached: {cause}; check the URL") from None
        text = root.rstrip("/") + unquote(path) if root else unquote(path)
    filesystem = filesystem or STANDARD_STREAM.filesystem
    if isinstance(filesystem, fs.LocalFileSystem):
        # Dask's workers have their own working folder.
        text = os.path.join(os.getcwd(), os.path.expanduser(text)).replace(os.sep, "/")
    path = "/".join(part for part in text.split("/") if part != ".").rstrip("/")
    return File(name, path or "/" * text.startswith("/"), filesystem)


@contextmanager
def reaching(file: File) -> Iterator[None]:
    """Turn a file system's failure to look at `file` into an error that names it."""
    try:
        yield
    except (OSError, ValueError, pa.ArrowException) as error:
        remedy = "the path" if file.is_local else "the bucket, the credentials and the connection"
        cause = str(error).rstrip(". ")
        raise InputError(f"{file} cannot be reached: {cause}; check {remedy}") from error


def overlapped(function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """Calls that mostly wait for a store, as many at a time as Arrow itself would make."""
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(pa.io_thread_count(), "bigcomm-io") as pool:
        return list(pool.map(function, items))
