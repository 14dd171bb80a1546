"""Tables that other libraries hold or compute: data frames, datasets, streams and lists."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.doubts import SAMPLE_ROWS
from bigcomm.io.edges import BATCH_ROWS, Batch, EdgeSource
from bigcomm.io.files import reading
from bigcomm.io.formats.typed import (
    Batches,
    checked_batches,
    column_names,
    describe,
    describe_rows,
    no_rows,
    table_parts,
)
from bigcomm.io.ids.kinds import ids_from_values
from bigcomm.io.options import ReadOptions

NAME = "the table"
_LAZY_ROWS = BATCH_ROWS // 4  # the libraries work several batches ahead


def open_arrow(table: pa.Table, options: ReadOptions) -> EdgeSource:
    source, positions = describe_rows(NAME, table, options)
    source.rows, source.parts = len(table), table_parts(table.select(positions), NAME)
    return source


def open_stream(stream: Any, options: ReadOptions) -> EdgeSource:
    """Anything with the Arrow stream interface."""
    reader = pa.RecordBatchReader.from_stream(stream)
    first = next(filter(len, reader), no_rows(reader.schema))
    source, positions = describe_rows(NAME, first, options)
    source.parts.append(Batches((rows.select(positions) for rows in chain([first], reader)), NAME))
    return source


def open_polars(frame: Any, options: ReadOptions) -> EdgeSource:
    return open_arrow(_from_polars(frame), options)


def _from_polars(frame: Any) -> pa.Table:
    return pa.RecordBatchReader.from_stream(frame).read_all()


def open_scanner(scanner: Any, options: ReadOptions) -> EdgeSource:
    return open_stream(scanner.to_reader(), options)


def open_dataset(dataset: Any, options: ReadOptions) -> EdgeSource:
    """A pyarrow dataset, with any filter that it has; only the chosen columns are scanned."""

    def head(positions: list[int]) -> pa.Table:
        return dataset.head(SAMPLE_ROWS, column_names(NAME, dataset.schema, positions))

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        yield from dataset.to_batches(
            names, batch_size=_LAZY_ROWS, batch_readahead=2, fragment_readahead=1
        )

    source, positions = describe(NAME, dataset.schema, options, head)
    source.parts.append(Batches(batches(column_names(NAME, dataset.schema, positions)), NAME))
    return source


def open_lazy_frame(frame: Any, options: ReadOptions) -> EdgeSource:
    """A Polars query, which runs on its streaming engine for the chosen columns alone."""
    polars = sys.modules["polars"]
    if tuple(map(int, polars.__version__.split(".")[:2])) < (1, 38):
        # Before, a query that failed midway seemed only to have ended.
        raise InputError("a LazyFrame needs Polars 1.38 or later; upgrade, or pass frame.collect()")
    running = partial(reading, NAME, "a Polars query", polars.exceptions.PolarsError)

    def head(positions: list[int]) -> pa.Table:
        return _from_polars(frame.select(polars.nth(positions)).head(SAMPLE_ROWS).collect())

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        with running():
            for rows in frame.select(polars.nth(positions)).collect_batches(chunk_size=_LAZY_ROWS):
                yield from _from_polars(rows).to_batches()

    with running():
        schema = _from_polars(frame.collect_schema().to_frame()).schema
        source, positions = describe(NAME, schema, options, head)
    source.parts.append(Batches(batches(positions), NAME))
    return source


def open_pandas(frame: Any, options: ReadOptions) -> EdgeSource:
    """Only the chosen columns are converted: the others may hold what Arrow cannot."""
    if frame.ndim == 1:
        if list(frame.index.names) == [None, None]:  # as `stack` leaves them
            frame = frame.rename_axis(["source", "target"])
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    source, picks = _describe_frame(frame, options, lambda: frame)
    source.rows, source.parts = len(frame), table_parts(_from_pandas(frame, picks), NAME)
    return source


def open_dask(frame: Any, options: ReadOptions) -> EdgeSource:
    """A Dask data frame, a partition at a time."""
    source, picks = _describe_frame(frame._meta, options, partial(frame.head, SAMPLE_ROWS))
    own = [pick for pick in picks if pick >= 0]
    picks = [own.index(pick) if pick >= 0 else pick for pick in picks]
    partitions = frame.iloc[:, own].to_delayed()
    source.parts = [
        Partition(each, partial(_read_partition, picks, f"partition {at} of {NAME}"))
        for at, each in enumerate(partitions)
    ]
    return source


@dataclass(frozen=True)
class Partition:
    """A part whose rows Dask computes. A cluster can do that itself, and then call `read`."""

    delayed: Any
    read: Callable[[Any], Iterator[Batch]]

    def __call__(self) -> Iterator[Batch]:
        return self.read(self.delayed.compute())


def _read_partition(picks: list[int], name: str, frame: Any) -> Iterator[Batch]:
    with reading(name, "Arrow", OverflowError):
        yield from checked_batches(_from_pandas(frame, picks).to_batches(), name)


def _describe_frame(
    frame: Any, options: ReadOptions, head: Callable[[], Any]
) -> tuple[EdgeSource, list[int]]:
    """The source, and its picks: a column's position, or `~level` for a level of the index."""
    names = list(map(str, frame.columns))
    if (
        options.columns is None
        and len(names) > 2
        and frame.index.equals(frame.columns)
        and frame.index.dtype.kind != "i"
    ):
        raise InputError(
            f"{NAME} is an adjacency matrix, not a list of edges; pass frame.to_numpy(), or "
            "frame.stack() to keep the labels"
        )
    levels = {
        ~level: str(name)
        for level, name in enumerate(frame.index.names)
        if name is not None and str(name) not in names
    }
    picks = [*range(len(names)), *levels]
    types = [_rough_type(_series(frame, pick).dtype) for pick in picks]
    schema = pa.schema(zip([*names, *levels.values()], types, strict=True))

    def first_rows(positions: list[int]) -> pa.Table:
        rows = head().head(SAMPLE_ROWS)
        cells = [_series(rows, picks[at]).astype("string") for at in positions]
        return pa.Table.from_arrays(list(map(pa.array, cells)), list(map(str, positions)))

    def least(position: int) -> float:
        return -float((_series(frame, picks[position]) < 0).any())

    at_levels = tuple(range(len(names), len(picks)))
    source, positions = describe(NAME, schema, options, first_rows, least, at_levels)
    return source, [picks[position] for position in positions]


def _rough_type(dtype: Any) -> pa.DataType:
    """Enough to choose columns by, without converting any."""
    kinds = {"M": pa.timestamp("ns"), "m": pa.duration("ns"), "b": pa.bool_()}
    return pa.float64() if dtype.kind in "iuf" else kinds.get(dtype.kind, pa.string())


def _series(frame: Any, pick: int) -> Any:
    return frame.iloc[:, pick] if pick >= 0 else frame.index.get_level_values(~pick)


def _from_pandas(frame: Any, picks: list[int]) -> pa.Table:
    columns = [_from_series(_series(frame, pick)) for pick in picks]
    return pa.Table.from_arrays(columns, list(map(str, picks)))


def _from_series(series: Any) -> pa.Array:
    """A column of mixed numbers and text, as `read_csv` makes, is one id space of text."""
    try:
        return pa.array(series)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        if not all(isinstance(value, str | Integral) for value in series.dropna()):
            raise
        return pa.array(series.astype("string"))


def open_pairs(pairs: Any, options: ReadOptions) -> EdgeSource:
    """A list or an array of pairs; in a list, a third item is the weight."""
    if isinstance(pairs, np.ndarray):
        columns = list(pairs.T if hasattr(pairs, "mask") else np.asarray(pairs).T)
    elif set(map(len, pairs)) in ({2}, {3}):
        columns = list(zip(*pairs, strict=True))
    else:
        raise InputError(
            "a list of edges must hold only pairs, or only (source, target, weight); pass an "
            "adjacency matrix as a NumPy array"
        )
    arrays = [*(ids_from_values(ids, NAME) for ids in columns[:2]), *map(pa.array, columns[2:])]
    names = ["source", "target", "weight"][: len(arrays)]
    return open_arrow(pa.Table.from_arrays(arrays, names), options)
