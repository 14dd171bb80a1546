"""Opening any source of edges."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from bigcomm.engine.machine import free_memory
from bigcomm.errors import InputError, ParameterError
from bigcomm.io.edges import BATCH_ROWS, Batch, EdgeSource, Part
from bigcomm.io.files import file_format, reading
from bigcomm.io.formats import frames
from bigcomm.io.formats.foreign import refuse_foreign
from bigcomm.io.formats.graphs import open_graph_file, open_igraph, open_networkx
from bigcomm.io.formats.matrices import open_matrix, open_matrix_market, open_npz
from bigcomm.io.formats.parquet import open_parquet
from bigcomm.io.formats.records import open_records
from bigcomm.io.listing import find_files
from bigcomm.io.locations import File, Location, overlapped, shown
from bigcomm.io.naming import may_differ_in_kind, plain_name
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.edge_lists import open_edge_list, shared_header

__all__ = ["EdgeSource", "Part", "check_unchanged", "input_files", "open_edges"]

_TOGETHER = 8
_TABLE_FORMATS = ("parquet", "ipc", "orc", "json", "text")
# By module and class, since a library that has not been imported has made no objects.
_TABLES: dict[tuple[str, str], Callable[[Any, ReadOptions], EdgeSource]] = {
    ("pyarrow", "Table"): frames.open_arrow,
    ("pyarrow.dataset", "Dataset"): frames.open_dataset,
    ("pyarrow.dataset", "Scanner"): frames.open_scanner,
    ("pandas", "DataFrame"): frames.open_pandas,
    ("pandas", "Series"): frames.open_pandas,
    ("polars", "DataFrame"): frames.open_polars,
    ("polars", "LazyFrame"): frames.open_lazy_frame,
    ("dask.dataframe", "DataFrame"): frames.open_dask,
    ("igraph", "Graph"): open_igraph,
    ("networkx", "Graph"): open_networkx,
}


def open_edges(source: Any, options: ReadOptions, room: int | None = None) -> EdgeSource:
    """Look at a source's header and split it into parts, without reading its rows.

    A format that must be read whole is refused if it would take more than `room` bytes.
    """
    room = free_memory() if room is None else room
    if files := find_files(_locations(source), options.filesystem):
        name = shown(source) if isinstance(source, str | os.PathLike) else None
        opened = _open_files(files, options, room, name or f"{files[0]} and the other files")
    else:
        with reading(frames.NAME, "Arrow", OverflowError):
            opened = _open_object(source, options, room)
    names = opened.column_names
    if options.bipartite and opened.sides is None:
        distinct = names and names[0] != names[1] and all(names[:2])
        opened.sides = (names[0], names[1]) if names and distinct else ("source", "target")
    opened.may_have_sides = bool(
        options.bipartite is None and names and may_differ_in_kind(*names[:2])
    )
    opened.bipartite = opened.sides is not None or options.bipartite
    opened.counted = options.count_repeats
    opened.weighted |= opened.counted
    return opened


def input_files(source: Any, filesystem: Any = None) -> list[File]:
    """The files that a source names, each once; none if it is not a path or a list of paths."""
    return find_files(_locations(source), filesystem, vetted=False)


def _locations(source: Any) -> Sequence[Location]:
    items = source if isinstance(source, list) or type(source) is tuple else [source]
    return items if all(isinstance(item, str | os.PathLike) for item in items) else []


def check_unchanged(source: Any, opened: EdgeSource, filesystem: Any = None) -> None:
    """Parts open their file anew, so one that was replaced meanwhile gives a mix of two graphs."""
    if regular := [file for file in opened.files if file.size is not None]:
        now = {file.path: (file.size, file.modified) for file in input_files(source, filesystem)}
        for file in regular:
            if now.get(file.path) != (file.size, file.modified):
                raise InputError(
                    f"{file} changed while it was being read; run again once it is written"
                )


def _open_object(source: Any, options: ReadOptions, room: int) -> EdgeSource:
    for (module, name), opener in _TABLES.items():
        if isinstance(source, getattr(sys.modules.get(module), name, ())):
            return opener(source, options)
    if hasattr(source, "__arrow_c_stream__"):
        return frames.open_stream(source, options)
    if isinstance(source, np.ndarray):
        if source.ndim == 2 and source.shape[1] == 2 and len(source) != 2:
            return frames.open_pairs(source, options)
        return open_matrix(source, options, room)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        return open_matrix(source, options, room)
    if (
        isinstance(source, list | tuple)
        and source
        and all(isinstance(row, list | tuple) for row in source)
    ):
        return frames.open_pairs(source, options)
    shape = "" if isinstance(source, list | tuple) else f" {source!r:.60}"  # a list may hold a URL
    raise ParameterError(
        f"cannot read edges from {type(source).__name__}{shape}; give a path or a list of paths, "
        "a table (pyarrow, pandas, Polars, Dask, DuckDB), a list of pairs, a matrix, or an igraph "
        "or NetworkX graph"
    )


def _open_files(files: list[File], options: ReadOptions, room: int, name: str) -> EdgeSource:
    forms = dict(zip(files, overlapped(file_format, files), strict=True))
    for file, form in forms.items():
        refuse_foreign(file, options)
        if form not in _TABLE_FORMATS and len(files) > 1:
            raise InputError(f"{file} holds a whole graph, not a part of a table; load it alone")
    if len(files) == 1:
        return replace(_open_file(files[0], forms[files[0]], options, room, []), files=files)
    header = shared_header([file for file in files if forms[file] == "text"], options)
    opened = overlapped(
        lambda file: _open_file(file, forms[file], options, room, header, len(files)), files
    )
    opened = [source for source in opened if source.parts]
    _check_agreement(opened)
    known = [source.rows for source in opened if source.rows is not None]
    return EdgeSource(
        name,
        list(_parts(opened, remote=not files[0].is_local)),
        any(source.weighted for source in opened),
        sum(known) if len(known) == len(opened) else None,
        files,
        # The parts of one export have the same things to say, or some have more.
        max((source.warnings for source in opened), key=_gravity, default=[]),
        column_names=next((source.column_names for source in opened if source.column_names), None),
    )


def _parts(opened: list[EdgeSource], *, remote: bool) -> Iterator[Part]:
    """The files' parts. Small files on a store are mostly waiting, so several make one part."""
    small: list[Part] = []
    for source in opened:
        if remote and source.rows is not None and source.rows < BATCH_ROWS // _TOGETHER:
            small += source.parts
        else:
            yield from source.parts
    for start in range(0, len(small), _TOGETHER):
        yield partial(_read_together, small[start : start + _TOGETHER])


def _read_together(parts: list[Part]) -> Iterator[Batch]:
    return chain.from_iterable(overlapped(lambda part: list(part()), parts))


def _gravity(warnings: list[str]) -> tuple[bool, int]:
    return any("negative values" in text for text in warnings), len(warnings)


def _open_file(
    file: File, form: str, options: ReadOptions, room: int, header: list[str], among: int = 1
) -> EdgeSource:
    if file.size == 0:
        return EdgeSource(file.name, [], False, 0)
    match form:
        case "text":
            return open_edge_list(file, options, header)
        case "parquet":
            return open_parquet(file, options, room, among)
        case "ipc" | "orc" | "json":
            return open_records(file, options, form)
        case "mtx":
            return open_matrix_market(file, options, room)
        case "npz":
            return open_npz(file, options, room)
    return open_graph_file(file, options, room, form)


def _check_agreement(sources: list[EdgeSource]) -> None:
    """Refuse parts that cannot belong to one table."""
    named = [source for source in sources if source.column_names]
    spelled = [" and ".join(map(plain_name, source.column_names or ())) for source in named]
    _check_equal("has the columns {}", named, spelled)
    typed = [source for source in sources if source.id_kind]
    _check_equal("has {} ids", typed, (source.id_kind for source in typed))
    _check_equal(
        "has {}", sources, ("weights" if each.weighted else "no weights" for each in sources)
    )


def _check_equal(claim: str, sources: list[EdgeSource], values: Iterable[str | None]) -> None:
    pairs = list(zip(sources, values, strict=True))
    for source, value in pairs:
        if value != pairs[0][1]:
            raise InputError(
                f"{source.name} {claim.format(value)}, but {pairs[0][0].name} "
                f"{claim.format(pairs[0][1])}; write all parts alike, or leave this one out"
            )
