"""What `detect` returns, and its table."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.io.columns import as_arrow, as_numpy, text_array
from bigcomm.io.output import write_table
from bigcomm.stored import FORMAT_VERSION

STATUSES = ("assigned", "isolated", "small_component", "surplus_component")


class Embedding(NamedTuple):
    """Rows of the leading vectors of the largest component: a seeded sample, and the corners."""

    rows: Ints  # positions in `nodes`, rising
    vectors: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Communities, in arrays that run beside `nodes`; docs/reference.md describes each."""

    ids: pa.Array
    labels: Ints
    K: int
    numbers: Ints  # of the communities, rising: 0..K-1 unless `previous` or `fixed` had others
    unused: dict[str, int]  # the lowest number that each column of communities has never used
    origin: dict[str, Any]  # by which a later run knows that nothing has changed
    eigenvalues: Floats
    report: dict[str, Any]
    status_codes: Ints  # positions in STATUSES
    component: Ints
    embedding: Embedding
    sides: pa.DictionaryArray | None = None  # of a bipartite graph: the column of each id
    levels: list[Ints] | None = None
    memberships: Floats | None = None
    confidence: Floats | None = None
    sender: Ints | None = None
    receiver: Ints | None = None
    corner_rows: Ints | None = None
    P: Floats | None = None
    theta: Floats | None = None

    @cached_property
    def nodes(self) -> Array:
        """The ids of the input, sorted."""
        return as_numpy(self.ids)

    @property
    def corners(self) -> Array | None:
        """For the mixed methods, the id of a pure node of each community."""
        return None if self.corner_rows is None else self.nodes[self.corner_rows]

    def __repr__(self) -> str:
        return (
            f"Result(method={self.report['method']!r}, K={self.K}, nodes={len(self.ids)}, "
            f"modularity={self.report['modularity']:.3f})"
        )

    def to_arrow(self) -> pa.Table:
        """One row for each node."""
        columns = {
            "node": self.ids,
            **({} if self.sides is None else {"side": self.sides}),
            "community": as_arrow(self.labels),
            "status": pa.DictionaryArray.from_arrays(
                as_arrow(self.status_codes), text_array(STATUSES)
            ),
            "component": as_arrow(self.component),
        }
        for depth, level in enumerate(self.levels or ()):
            columns[f"level_{depth}"] = as_arrow(level)
        if self.memberships is not None:
            for number, column in zip(self.numbers, self.memberships.T, strict=True):
                columns[f"membership_{number}"] = as_arrow(column)
        for name in ("confidence", "sender", "receiver"):
            if (column := getattr(self, name)) is not None:
                columns[name] = as_arrow(column)
        metadata = {
            "bigcomm.format": str(FORMAT_VERSION),
            "bigcomm.unused": json.dumps(self.unused),
            "bigcomm.origin": json.dumps(self.origin),
        }
        return pa.Table.from_arrays(list(columns.values()), list(columns), metadata=metadata)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def write(self, path: str | os.PathLike[str], *, filesystem: Any = None) -> None:
        """Write Parquet, CSV or TSV, by the ending. A failure leaves `path` as it was."""
        metadata = {"bigcomm.report": json.dumps(self.report)}
        write_table(self.to_arrow(), path, metadata, filesystem=filesystem)
