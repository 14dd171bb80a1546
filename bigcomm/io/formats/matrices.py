"""Adjacency matrices: SciPy, NumPy, `.npz` and Matrix Market. Their ids are 0..n-1."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.errors import InputError, ParameterError
from bigcomm.io.columns import as_arrow, read_only
from bigcomm.io.edges import BATCH_ROWS, Batch, EdgeSource, make_batch
from bigcomm.io.files import open_bytes, reading
from bigcomm.io.limits import check_declared_size
from bigcomm.io.options import ReadOptions
from bigcomm.kernels.matrices import is_symmetric, list_entries

_BANNER = re.compile(rb"(?:\xef\xbb\xbf)?\s*%+\s*MatrixMarket", re.IGNORECASE)


def open_matrix(matrix: Any, options: ReadOptions, name: str = "the matrix") -> EdgeSource:
    """A sparse or dense matrix. If symmetric, it holds each undirected edge twice."""
    if options.columns is not None or not isinstance(options.weight, bool | None):
        raise ParameterError(f"{name} has no columns to name; leave out columns= and weight=")
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers in two dimensions, not {matrix.dtype}")
    height, width = matrix.shape
    if height != width and not options.directed:
        raise InputError(
            f"{name} is {height} x {width}, but an adjacency matrix is square; if rows and "
            "columns are two kinds of node, pass directed=True or use a directed method"
        )
    shift = 0 if height == width else height
    check_declared_size(name, shift + width)
    with reading(name, "a matrix", ValueError):
        indptr, indices, values = _compressed_rows(matrix)
    if options.weight is False or (options.weight is None and (values == 1).all()):
        values = values[:0]
    values = read_only(values.astype(np.float64, copy=False))
    upper = not options.directed and is_symmetric(indptr, indices, values, indptr[:-1].copy())
    rows = len(indices) // (2 if upper else 1)
    source = EdgeSource(name, [], len(values) > 0, rows)
    source.declared_nodes = as_arrow(np.arange(shift + width))
    cuts = np.searchsorted(indptr, range(0, len(indices), BATCH_ROWS), "right") - 1
    for start, stop in pairwise([*dict.fromkeys(cuts.tolist()), height]):
        entries = slice(indptr[start], indptr[stop])
        block = indptr[start : stop + 1] - indptr[start], indices[entries], values[entries]
        source.parts.append(partial(_read_rows, name, *block, start, shift, upper))
    if shift:
        source.warnings.append(
            f"{name} is not square, so its rows are nodes 0 to {height - 1} and its columns "
            f"nodes {height} to {height + width - 1}"
        )
    return source


def _compressed_rows(matrix: Any) -> tuple[Ints, Ints, Any]:
    """Sorted rows without repeats or zeros. The caller's arrays are never written."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        matrix = sparse.csr_array(np.asarray(matrix, np.float64))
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


def open_npz(path: Path, options: ReadOptions) -> EdgeSource:
    """A matrix saved by `scipy.sparse.save_npz`."""
    from scipy import sparse

    faults = ValueError, TypeError, LookupError, RuntimeError, AttributeError, zipfile.BadZipFile
    with reading(path, "a SciPy sparse matrix", *faults), path.open("rb") as file:
        matrix = sparse.load_npz(file)
    return open_matrix(matrix, options, str(path))


def open_matrix_market(path: Path, options: ReadOptions) -> EdgeSource:
    """A Matrix Market file. Row and column 1 of the file are node 0, as in SciPy."""
    from scipy.io import mminfo, mmread
    from threadpoolctl import threadpool_limits

    with reading(path, "Matrix Market", ValueError, OverflowError, RuntimeError):
        with closing(open_bytes(path, options.encoding)) as stream:
            head = stream.read(100)
            if not (banner := _BANNER.match(head)):
                raise InputError(
                    f"{path} lacks the %%MatrixMarket line; if it is a plain edge list, give it "
                    "the ending .txt"
                )
            # The Network Repository's files have one % too few.
            data = b"".join([b"%%MatrixMarket", head[banner.end() :], stream.read(), b"\n"])
        height, width, entries, _, field, _ = mminfo(io.BytesIO(data))
        check_declared_size(str(path), max(height, width), entries)
        if entries > len(data) or b"\0" in data:
            raise ValueError(f"it does not hold the {entries:,} entries that it declares")
        with threadpool_limits(pa.cpu_count(), "scipy"):
            matrix = mmread(io.BytesIO(data))
    if field == "pattern" and options.weight is None:
        options = replace(options, weight=False)
    return open_matrix(matrix, options, str(path))
