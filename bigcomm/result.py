"""What `detect` returns, and its table."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.errors import InputError
from bigcomm.io.columns import as_arrow, as_numpy, one_chunk, text_array
from bigcomm.io.output import write_table
from bigcomm.io.tables import read_table

FORMAT_VERSION = 1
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
    numbers: Ints  # of the communities, rising: 0..K-1 unless `previous` had more
    eigenvalues: Floats
    report: dict[str, Any]
    status_codes: Ints  # positions in STATUSES
    component: Ints
    embedding: Embedding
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
            "community": as_arrow(self.labels),
            "status": pa.DictionaryArray.from_arrays(
                as_arrow(self.status_codes), text_array(STATUSES)
            ),
            "component": as_arrow(self.component),
        }
        if self.memberships is not None:
            for number, column in zip(self.numbers, self.memberships.T, strict=True):
                columns[f"membership_{number}"] = as_arrow(column)
        for name in ("confidence", "sender", "receiver"):
            if (column := getattr(self, name)) is not None:
                columns[name] = as_arrow(column)
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write Parquet, CSV or TSV, by the ending. A failure leaves `path` as it was."""
        metadata = {
            "bigcomm.format": str(FORMAT_VERSION),
            "bigcomm.report": json.dumps(self.report),
        }
        write_table(self.to_arrow(), path, metadata, self.report["threads"])


def read_communities(previous: Any) -> tuple[pa.Array, Ints]:
    """The ids and labels of a `Result`, of its table, or of the file that it wrote."""
    if isinstance(previous, Result):
        return previous.ids, previous.labels
    if isinstance(previous, str | os.PathLike):
        table, name = read_table(previous), os.fspath(previous)
    elif hasattr(previous, "__arrow_c_stream__"):
        table, name = pa.table(previous), "the table given as previous"
    else:
        raise InputError(f"previous must be a Result, its table or its file, not {previous!r}")
    version = (table.schema.metadata or {}).get(b"bigcomm.format", b"1").decode()
    if version != str(FORMAT_VERSION):
        raise InputError(f"{name} has result format {version}; upgrade bigcomm to read it")
    if not {"node", "community"} <= set(table.column_names):
        raise InputError(f"{name} needs the columns node and community, as a result has them")
    labels = as_numpy(table["community"])
    if labels.dtype.kind not in "iuf" or (labels % 1 > 0).any() or (labels >= 2**20).any():
        raise InputError(f"the column community of {name} does not hold community numbers")
    return one_chunk(table["node"]), np.nan_to_num(labels, nan=-1).astype(np.int32)
