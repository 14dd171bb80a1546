"""Adjacency matrices: SciPy, NumPy, `.npz` and Matrix Market. Their ids are 0..n-1."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.errors import InputError, ParameterError
from bigcomm.io.columns import as_arrow, read_only
from bigcomm.io.edges import BATCH_ROWS, Batch, EdgeSource, make_batch
from bigcomm.io.files import open_seekable, reading
from bigcomm.io.ids.coding import SOURCE, TARGET
from bigcomm.io.limits import check_declared_size, check_room, read_whole
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions
from bigcomm.kernels.matrices import is_symmetric, list_entries

_BANNER = re.compile(rb"(?:\xef\xbb\xbf)?\s*%+\s*MatrixMarket", re.IGNORECASE)
# The least that reading takes: a node's id, offset, degree and component, and an entry in the
# parsed, the sorted and the listed matrix.
_NODE_BYTES, _ENTRY_BYTES = 48, 48


def open_matrix(
    matrix: Any, options: ReadOptions, room: int, name: str = "the matrix"
) -> EdgeSource:
    """A sparse or dense matrix. If symmetric, it holds each undirected edge twice.

    The rows and the columns of a rectangular one are the two sides of a bipartite graph.
    """
    if options.columns is not None or not isinstance(options.weight, bool | None):
        raise ParameterError(f"{name} has no columns to name; leave out columns= and weight=")
    if options.count_repeats:
        raise ParameterError(f"{name} has no rows of edges to count; leave out count_repeats=")
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers in two dimensions, not {matrix.dtype}")
    height, width = matrix.shape
    two_sided = options.bipartite
    if two_sided is None:
        two_sided = height != width and not options.directed
    shift = 0 if two_sided or height == width else height
    check_declared_size(name, height + width if two_sided or shift else width, _NODE_BYTES, room)
    with reading(name, "a matrix", ValueError):
        indptr, indices, values = _compressed_rows(matrix)
    if options.weight is False or (options.weight is None and (values == 1).all()):
        values = values[:0]
    values = read_only(values.astype(np.float64, copy=False))
    mirrored = height == width and not (options.directed or two_sided)
    upper = mirrored and is_symmetric(indptr, indices, values, indptr[:-1].copy())
    rows = len(indices) // (2 if upper else 1)
    source = EdgeSource(name, [], len(values) > 0, rows)
    ids = np.arange(max(height, shift + width))
    source.declared_nodes = as_arrow(ids)
    if two_sided:
        source.sides = "row", "column"
        source.declared_ends = ((ids < height) * SOURCE | (ids < width) * TARGET).astype(np.uint8)
    cuts = np.searchsorted(indptr, range(0, len(indices), BATCH_ROWS), "right") - 1
    for start, stop in pairwise([*dict.fromkeys(cuts.tolist()), height]):
        entries = slice(indptr[start], indptr[stop])
        block = indptr[start : stop + 1] - indptr[start], indices[entries], values[entries]
        source.parts.append(partial(_read_rows, name, *block, start, shift, upper))
    if shift:
        source.warnings.append(
            f"{name} is not square, so its rows are nodes 0 to {height - 1} and its columns "
            f"nodes {height} to {height + width - 1}; pass bipartite=True to number each from 0"
        )
    return source


def _compressed_rows(matrix: Any) -> tuple[Ints, Ints, Any]:
    """Sorted rows without repeats or zeros. The caller's arrays are never written."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        matrix = sparse.csr_array(np.asarray(np.ma.filled(matrix, 0), np.float64))
    if matrix.format in ("csr", "csc"):
        _check_indices(matrix)
    if matrix.format != "csr" or not matrix.has_canonical_format or not matrix.data.all():
        # Repeats add up, which would overflow a small type; `astype` would sum them in place.
        matrix = matrix.tocoo(copy=False)
        values = matrix.data.astype(bool if matrix.dtype == bool else np.float64)
        matrix = sparse.csr_array((values, matrix.coords), shape=matrix.shape)
        matrix.eliminate_zeros()
    count = matrix.indptr[-1]
    indices = np.ascontiguousarray(matrix.indices[:count], np.int32)
    return matrix.indptr.astype(np.int64), read_only(indices), matrix.data[:count]


def _check_indices(matrix: Any) -> None:
    """SciPy's own full check may rewrite the arrays, and its constructor makes none."""
    indices = matrix.indices[: matrix.indptr[-1]]
    size = matrix.shape[matrix.format == "csr"]
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        raise ValueError("an index lies outside the matrix")
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("its index pointers decrease")


def _read_rows(
    name: str, indptr: Ints, indices: Ints, values: Floats, first: int, shift: int, upper: bool
) -> Iterator[Batch]:
    ends, entries = np.empty((2, len(indices)), np.int64), np.empty(len(indices), np.int64)
    count = list_entries(indptr, read_only(indices), first, upper, ends, entries)
    rows, columns = ends[0, :count], ends[1, :count]
    edges: list[Array] = [rows, columns + shift if shift else columns]
    if len(values):
        edges.append(values[entries[:count]])
    yield make_batch(
        list(map(as_arrow, edges)), lambda at: f"{name}, row {rows[at]}, column {columns[at]}"
    )


def open_npz(file: File, options: ReadOptions, room: int) -> EdgeSource:
    """A matrix saved by `scipy.sparse.save_npz`."""
    from scipy import sparse

    faults = ValueError, TypeError, LookupError, RuntimeError, AttributeError, zipfile.BadZipFile
    with reading(file, "a SciPy sparse matrix", *faults), open_seekable(file) as opened:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(opened).infolist())
        check_room(f"{file} is read whole", 2 * unpacked, room)
        opened.seek(0)
        matrix = sparse.load_npz(opened)
    return open_matrix(matrix, options, room, file.name)


def open_matrix_market(file: File, options: ReadOptions, room: int) -> EdgeSource:
    """A Matrix Market file. Row and column 1 of the file are node 0, as in SciPy."""
    from scipy.io import mminfo, mmread
    from threadpoolctl import threadpool_limits

    with reading(file, "Matrix Market", ValueError, OverflowError, RuntimeError):
        data = _mended(file, read_whole(file, options.encoding, 3, room, lines=True))
        height, width, entries, _, field, symmetry = mminfo(io.BytesIO(data))
        check_declared_size(file.name, max(height, width), _NODE_BYTES, room)
        if entries > len(data) or b"\0" in data:
            raise ValueError(f"it does not hold the {entries:,} entries that it declares")
        needed = len(data) + entries * _ENTRY_BYTES * (1 if symmetry == "general" else 2)
        check_room(f"{file} has {entries:,} entries", needed, room)
        with threadpool_limits(pa.cpu_count(), "scipy"):
            matrix = mmread(io.BytesIO(data))
    del data
    if field == "pattern" and options.weight is None:
        options = replace(options, weight=False)
    return open_matrix(matrix, options, room, file.name)


def _mended(file: File, data: bytes) -> bytes:
    """The text as SciPy takes it. The Network Repository's files have one % too few."""
    if not (banner := _BANNER.match(data)):
        raise InputError(
            f"{file} lacks the %%MatrixMarket line; if it is a plain edge list, give it the "
            "ending .txt"
        )
    if re.match(rb"(?i).*coordinate.*\n(?:\s*%.*\n)*+\s*\d+[ \t]+\d+[ \t]*[\r\n]", data):
        raise InputError(
            f"{file} has no size line, or has it as a comment; write its rows, columns and entries "
            "on a line without % above the first entry, or remove the %MatrixMarket line and give "
            "the file the ending .txt"
        )
    return b"".join([b"%%MatrixMarket", memoryview(data)[banner.end() :], b"\n"])
