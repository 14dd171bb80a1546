"""Opening any source of edges."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.errors import InputError, ParameterError
from bigcomm.io.edges import EdgeSource, Part
from bigcomm.io.files import file_format, find_files, is_regular
from bigcomm.io.formats.arrow import open_ipc, open_parquet, open_table
from bigcomm.io.formats.graphs import open_graph_file, open_igraph, open_networkx
from bigcomm.io.formats.matrices import open_matrix, open_matrix_market, open_npz
from bigcomm.io.ids.kinds import ids_from_values
from bigcomm.io.naming import plain_name
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.edge_lists import open_edge_list, shared_header

__all__ = ["EdgeSource", "Part", "input_files", "open_edges"]

_TABLES = {"parquet": open_parquet, "ipc": open_ipc}
_WHOLE_GRAPHS = {"mtx": open_matrix_market, "npz": open_npz}


def open_edges(source: Any, options: ReadOptions) -> EdgeSource:
    """Look at a source's header and split it into parts, without reading its rows."""
    if files := input_files(source):
        name = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
        return _open_files(files, options, name or f"{files[0]} and the other files")
    if hasattr(source, "__arrow_c_stream__"):
        return open_table(source, options)
    if isinstance(source, np.ndarray):
        return _open_array(source, options)
    # A library that has not been imported has made no objects.
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        return open_matrix(source, options)
    for library, opener in (("igraph", open_igraph), ("networkx", open_networkx)):
        if library in sys.modules and isinstance(source, sys.modules[library].Graph):
            return opener(source, options)
    raise ParameterError(
        f"cannot read edges from {type(source).__name__} {source!r:.60}; give a path or a list of "
        "paths, a table (pyarrow, pandas, Polars, DuckDB), a matrix, or an igraph or NetworkX graph"
    )


def input_files(source: Any) -> list[Path]:
    """The files that a source names, each once; none if it is not a path or a list of paths."""
    locations = source if isinstance(source, list) or type(source) is tuple else [source]
    if not all(isinstance(location, str | os.PathLike) for location in locations):
        return []
    found = [path for location in locations for path in find_files(location)]
    return list({os.path.realpath(path): path for path in found}.values())


def _open_array(array: Any, options: ReadOptions) -> EdgeSource:
    if array.ndim != 2 or array.shape[1] != 2 or len(array) == 2:
        return open_matrix(array, options)
    columns = [ids_from_values(column, "the array") for column in np.asarray(array).T]
    return open_table(pa.Table.from_arrays(columns, names=["source", "target"]), options)


def _open_files(files: list[Path], options: ReadOptions, name: str) -> EdgeSource:
    forms = {path: file_format(path) for path in files}
    if len(files) == 1:
        return replace(_open_file(files[0], forms[files[0]], options, []), files=files)
    for path, form in forms.items():
        if form not in (*_TABLES, "text"):
            raise InputError(f"{path} holds a whole graph, not a part of a table; load it alone")
    header = shared_header([path for path in files if forms[path] == "text"], options)
    opened = [_open_file(path, form, options, header) for path, form in forms.items()]
    opened = [source for source in opened if source.parts]
    _check_agreement(opened)
    known = [source.rows for source in opened if source.rows is not None]
    return EdgeSource(
        name,
        [part for source in opened for part in source.parts],
        any(source.weighted for source in opened),
        sum(known) if len(known) == len(opened) else None,
        files,
        # The parts of one export have the same things to say.
        next((source.warnings for source in opened if source.warnings), []),
    )


def _open_file(path: Path, form: str, options: ReadOptions, header: list[str]) -> EdgeSource:
    if is_regular(path) and path.stat().st_size == 0:
        return EdgeSource(str(path), [], False, 0)
    if form == "text":
        return open_edge_list(path, options, header)
    if form in _TABLES:
        return _TABLES[form](path, options)
    if form in _WHOLE_GRAPHS:
        return _WHOLE_GRAPHS[form](path, options)
    return open_graph_file(path, options, form)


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
