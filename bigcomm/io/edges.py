"""What every reader gives: a source made of parts that yield batches of edges."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Floats, Ints
from bigcomm.errors import InputError
from bigcomm.io.columns import as_numpy
from bigcomm.io.ids.kinds import exact_ids
from bigcomm.io.locations import File

BATCH_ROWS = 1 << 19
BATCH_BYTES = 1 << 24


class Stray(NamedTuple):
    """An id of a text file that is no integer, in a column of them."""

    order: tuple[str, int]  # the file and its part
    value: str
    place: Callable[[], str]  # counting lines may mean reading the file again


class Batch(NamedTuple):
    """Rows of edges. Ids are in a type of `exact_ids`, and `weights` are checked.

    `spelled` ids come from a text file, so they are integers if all are written as such.
    """

    source: pa.Array
    target: pa.Array
    weights: Floats | None = None
    spelled: bool = False
    stray: Stray | None = None


Part = Callable[[], Iterator[Batch]]


@dataclass
class EdgeSource:
    """An opened source. Its parts are independent and may run at the same time."""

    name: str
    parts: list[Part]
    weighted: bool
    rows: int | None
    files: list[File] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    declared_nodes: pa.Array | None = None
    bipartite: bool | None = None  # None unless the caller or the format said
    # The names of the two sides, where the columns are separate spaces of ids.
    sides: tuple[str, str] | None = None
    declared_ends: Ints | None = None  # of the declared nodes of such a source; see `Coder`
    # Whether the names of the columns leave it open that they are separate spaces.
    may_have_sides: bool = False
    counted: bool = False  # each row is to weigh 1, so that repeats add up
    # What the files of one input must agree on, where the format tells it.
    column_names: tuple[str, ...] | None = None
    id_kind: str | None = None

    @property
    def sided(self) -> bool:
        """Whether it matters at which end of an edge an id stands."""
        return self.sides is not None or self.may_have_sides


def make_batch(
    columns: list[pa.Array], place: Callable[[int], str], *, spelled: bool = False
) -> Batch:
    """Check the source, target and optional weight columns; `place` names a row in errors."""
    source, target = (exact_ids(column, place) for column in columns[:2])
    if len(columns) == 2:
        return Batch(source, target, None, spelled)
    weights = _as_floats(columns[2], place)
    if len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
        # A row without an id is no edge, whatever its weight.
        weights = np.where(as_numpy(source.is_valid()) & as_numpy(target.is_valid()), weights, 0)
        for row in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1].tolist():
            found = "missing or NaN" if np.isnan(weights[row]) else f"{weights[row]:g}"
            raise InputError(
                f"{place(row)}: the weight is {found}, but weights must be finite and not "
                "negative; mend the row, or pass weight=False to ignore weights"
            )
    return Batch(source, target, weights, spelled)


def _as_floats(column: pa.Array, place: Callable[[int], str]) -> Floats:
    if column.type == pa.float64():
        return as_numpy(column)
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    try:
        return as_numpy(column.cast(pa.float64(), safe=False))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        row = first_failure(column, pa.float64())
    raise InputError(
        f"{place(row)}: the weight {column[row].as_py()!r:.60} is not a number; name another "
        "column with weight=, or pass weight=False to ignore weights"
    )


def first_failure(column: pa.Array, kind: pa.DataType) -> int:
    """The first row that cannot be cast to `kind`, by bisection: Arrow does not tell it."""
    low, high = 0, len(column)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            column[low:middle].cast(kind, safe=False)
            low = middle
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            high = middle
    return low


def row_place(name: str, first: int = 0) -> Callable[[int], str]:
    """Names the rows of a batch that starts at row `first` of a table, counting from 1."""
    return lambda row: f"{name}, row {first + row + 1}"
