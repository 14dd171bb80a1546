"""Refusing files that are not the rows of their table: versioned tables and unfinished jobs."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, product

from pyarrow import fs

from bigcomm.errors import InputError
from bigcomm.io.files import PARQUET_ENDINGS, ending
from bigcomm.io.locations import File, overlapped

# The folder that marks each kind of table, and the line that reads its present rows.
_VERSIONED = {
    "_delta_log": ("Delta", "deltalake.DeltaTable(path).to_pyarrow_dataset()"),
    ".hoodie": ("Hudi", "pyarrow.Table.from_batches(hudi.HudiTable(path).read_snapshot())"),
    "metadata": ("Iceberg", "catalog.load_table(name).scan().to_arrow_batch_reader()"),
}
_HIVE_FOLDER = re.compile(r"(base|(?:delete_)?delta_\d+)_(\d+)(_v?\d+)?")


def vet(files: Sequence[File], searched: Sequence[File]) -> None:
    """Refuse `files`, some of them found in the `searched` folders, unless they are a plain table.

    A lone file of text beside such a table is no part of it.
    """
    several = len(files) > 1 or bool(searched)
    parts = [file for file in files if several or file.base_name.startswith("part-")]
    _refuse_unfinished(_table_folders(parts, searched))
    parts = [file for file in files if several or ending(file) in (*PARQUET_ENDINGS, ".orc", "")]
    _refuse_hive(parts)
    _refuse_versioned(_table_folders(parts, searched))


def _refuse_unfinished(folders: list[File]) -> None:
    """Spark and Hadoop keep `_temporary` until a job has moved all its parts into place."""
    marked = overlapped(_exists, [folder.child("_temporary") for folder in folders])
    for folder in compress(folders, marked):
        if not _exists(folder.child("_SUCCESS")):
            raise InputError(
                f"{folder} is unfinished: it has _temporary but no _SUCCESS, so parts may be "
                "missing; wait for the job that writes it, or run that job again"
            )


def _refuse_versioned(tables: list[File]) -> None:
    """The files of such a table keep the rows that were deleted from it."""
    folders = {each.path: each for table in tables for each in _upwards(table)}
    places = [
        (folder, marker)
        for folder, marker in product(folders.values(), _VERSIONED)
        if marker != "metadata" or folder.child("data").path in folders
    ]
    for (folder, marker), marked in zip(places, overlapped(_is_marked, places), strict=True):
        if marked:
            kind, line = _VERSIONED[marker]
            raise InputError(
                f"the input is in the {kind} table at {folder}, whose files keep deleted rows too; "
                f"read the table with its own library, as in bigcomm.load({line})"
            )


def _refuse_hive(files: Sequence[File]) -> None:
    folders = {file.parent.base_name: file.parent for file in files}
    matches = list(filter(None, map(_HIVE_FOLDER.fullmatch, folders)))
    # Hive pads its numbers; a lone `base_2024` is more likely someone's own folder.
    if len(matches) > 1 or (matches and len(matches[0][2]) >= 7):
        raise InputError(
            f"{folders[matches[0][0]]} belongs to a transactional Hive table, whose files keep "
            "deleted rows too; export the table, as in INSERT OVERWRITE DIRECTORY 'edges' STORED "
            "AS PARQUET SELECT * FROM the_table"
        )


def _table_folders(files: Sequence[File], searched: Sequence[File]) -> list[File]:
    """The folders above these files and folders, and above their partitions."""
    found = {}
    for folder in (*searched, *(file.parent for file in files if file.size is not None)):
        while "=" in folder.base_name:
            folder = folder.parent
        found[folder.path] = File(folder.name or folder.path, folder.path, folder.filesystem)
    return list(found.values())


def _upwards(folder: File) -> Iterator[File]:
    path = os.path.realpath(folder.path) if folder.is_local else folder.path
    while True:
        yield File(path, path, folder.filesystem)
        if path == (path := posixpath.dirname(path)):
            return


def _is_marked(place: tuple[File, str]) -> bool:
    folder, marker = place
    if marker != "metadata":
        return _exists(folder.child(marker))
    with suppress(OSError):
        inside = folder.filesystem.get_file_info(fs.FileSelector(folder.child(marker).path))
        return any(".metadata.json" in info.base_name for info in inside)
    return False


def _exists(place: File) -> bool:
    """False too where the caller may not look, as is usual above one's own data."""
    with suppress(InputError):
        return bool(place.info().type != fs.FileType.NotFound)
    return False
