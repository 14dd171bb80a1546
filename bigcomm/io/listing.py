"""Finding the data files of a path, a folder or a glob."""

import glob
import os
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import Any

from pyarrow import fs

from bigcomm.errors import InputError
from bigcomm.io.lakes import vet
from bigcomm.io.locations import STANDARD_STREAM, File, Location, locate, overlapped, reaching

Entry = tuple[File, fs.FileInfo]

_MARKERS = (".crc", "_$folder$", "_COPYING_", "manifest")


def find_files(
    locations: Sequence[Location | File], filesystem: Any = None, *, vetted: bool = True
) -> list[File]:
    """The files at these locations, each once; those of a folder or a glob in order of name.

    They need not be `vetted` if they are not to be read.
    """
    connect = cache(fs.FileSystem.from_uri)
    places = [locate(each, filesystem, connect) for each in locations]
    searches = overlapped(_search, places)
    files = list({file.identity: file for _, found in searches for file in found}.values())
    empty = [place for place, (_, found) in zip(places, searches, strict=True) if not found]
    if vetted or empty:
        vet(files, [root for root, _ in searches if root])
    if empty:
        raise InputError(f"{empty[0]}: no data files found; check the path")
    roots = [root or found[0].parent for root, found in searches]
    # Folders above all that was named are no part of the table, whatever their names.
    shared = len(os.path.commonprefix([root.path.split("/") for root in roots]))  # noqa: RUF071
    return [replace(file, partitions=_partitions(file, shared)) for file in files]


def _partitions(file: File, depth: int) -> tuple[str, ...]:
    folders = file.path.split("/")[depth:-1]
    return tuple(folder.partition("=")[0] for folder in folders if "=" in folder)


def _search(place: File) -> tuple[File | None, list[File]]:
    """The folder in which the search starts, unless `place` is a file, and the files."""
    if place is STANDARD_STREAM:
        return None, [place]
    info = place.info()
    if info.type == fs.FileType.Directory:
        root, found = place, _data_files(place)
    elif info.type != fs.FileType.NotFound:
        return None, [place.found(info)]
    elif not _is_glob(place):
        kinds = "file or folder" if place.is_local else "bucket, folder or file"
        raise InputError(f"{place}: no such {kinds}; check the path")
    else:
        root, pattern = place, list[str]()
        while _is_glob(root):
            root, pattern = root.parent, [root.base_name, *pattern]
        found = _matching(root, pattern) if root.info().type == fs.FileType.Directory else []
    return root, sorted(found, key=lambda file: file.path.split("/"))


def _is_glob(place: File) -> bool:
    """A local path holds the working folder too, whose name is no pattern."""
    return _is_pattern(place.name if place.is_local else place.path)


def _is_pattern(text: str) -> bool:
    return glob.escape(text) != text


def _matching(folder: File, pattern: list[str]) -> list[File]:
    """Match one level at a time, so that a pattern never lists more than it can match."""
    if not pattern or pattern == ["**"]:
        return _data_files(folder)
    first, rest = pattern[0], pattern[1:]
    # Names that the pattern spells out are wanted, even if they look like bookkeeping.
    spelled = first.startswith(("_", ".")) or not _is_pattern(first)
    entries = [
        (file, info)
        for file, info in _entries(folder, recursive=False)
        if fnmatchcase(file.base_name, first) and (spelled or not _is_bookkeeping(file.base_name))
    ]
    folders = [file for file, info in entries if info.type == fs.FileType.Directory]
    below = overlapped(partial(_matching, pattern=pattern if first == "**" else rest), folders)
    here = _matching(folder, rest) if first == "**" else [] if rest else _files(entries)
    return here + [file for files in below for file in files]


def _data_files(folder: File) -> list[File]:
    return _files(
        [
            (file, info)
            for file, info in _entries(folder, recursive=True)
            if not any(map(_is_bookkeeping, file.path[len(folder.path) :].split("/")))
        ]
    )


def _files(entries: list[Entry]) -> list[File]:
    for file, info in entries:
        if info.type == fs.FileType.NotFound:
            raise InputError(f"{file} is a link that leads nowhere; mend or remove it")
    return [file.found(info) for file, info in entries if info.type != fs.FileType.Directory]


def _entries(folder: File, *, recursive: bool) -> list[Entry]:
    with reaching(folder):
        infos = folder.filesystem.get_file_info(fs.FileSelector(folder.path, recursive=recursive))
        paths = {info.path: info for info in infos}
        if folder.is_local:
            # Arrow leaves out a broken link, which may stand for a part that is missing.
            inner = [path for path in paths if paths[path].type == fs.FileType.Directory]
            for parent in [folder.path, *inner] if recursive else [folder.path]:
                for path in map(partial(posixpath.join, parent), os.listdir(parent)):
                    paths.setdefault(path, fs.FileInfo(path, fs.FileType.NotFound))
    start = len(folder.path)
    return [(folder.child(path[start:].lstrip("/")), info) for path, info in paths.items()]


def _is_bookkeeping(name: str) -> bool:
    """Markers, checksums, notes and unfinished work, but not a partition.

    Spark reads `_day=1`, and Snowflake names the partition of null keys `_NULL_`.
    """
    hidden = name.startswith("_") and "=" not in name and name.strip("_") != "NULL"
    return hidden or name.startswith((".", "README")) or name.endswith(_MARKERS)
