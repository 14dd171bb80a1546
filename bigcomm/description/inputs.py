"""A result in any of its forms, joined to its graph."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.errors import InputError
from bigcomm.graph.graph import Graph
from bigcomm.graph.mixing import weight_inside
from bigcomm.io.tables import match_nodes, sides_of
from bigcomm.result import Result
from bigcomm.stored import Stored


def report_of(result: Any, stored: Stored) -> dict[str, Any]:
    """The record of the run, which a `Result` and its Parquet file have; else an empty one."""
    if isinstance(result, Result):
        return result.report
    return json.loads((stored.table.schema.metadata or {}).get(b"bigcomm.report", "{}"))


def implied_options(stored: Stored) -> dict[str, Any]:
    """The reading options that a result's columns show `detect` to have had."""
    columns = {"directed": "sender", "bipartite": "side"}
    return {option: True for option, name in columns.items() if name in stored.table.column_names}


def _without_views(table: pa.Table) -> pa.Table:
    """Polars gives text as views, from which Arrow cannot take rows."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    for at, field in enumerate(table.schema):
        coded = pa.types.is_dictionary(field.type)
        if kind := plain.get(field.type.value_type if coded else field.type):
            kind = pa.dictionary(field.type.index_type, kind) if coded else kind
            table = table.set_column(at, field.name, table.column(at).cast(kind))
    return table


@dataclass(frozen=True, eq=False)
class Joined:
    """Either may have nodes that the other lacks. Directions of edges are ignored."""

    stored: Stored
    graph: Graph
    positions: Ints  # of each row of the table among the graph's nodes, or -1

    @classmethod
    def of(cls, stored: Stored, graph: Graph, run: Run) -> "Joined":
        if not graph.n_edges:
            raise InputError(f"{graph.report['source']} has no edge; is it the right graph?")
        stored = stored._replace(table=_without_views(stored.table))
        positions = match_nodes(stored.ids, sides_of(stored.table), graph.ids, graph.sides)
        rows = np.bincount(positions + 1, minlength=graph.n_nodes + 1)[1:]
        if not (stored.labels[positions >= 0] >= 0).any():
            raise InputError(
                "the communities label no node of this graph; are they the right ones?"
            )
        if rows.max() > 1:
            twice = graph.ids[int(rows.argmax())].as_py()
            raise InputError(f"the result has several rows for the node {twice!r:.60}; keep one")
        if unknown := np.count_nonzero(rows == 0):
            run.warn(f"the result lacks {unknown:,} of the graph's {graph.n_nodes:,} nodes")
        if absent := np.count_nonzero(stored.labels[positions < 0] >= 0):
            run.warn(f"the graph lacks {absent:,} of the nodes that have a community in the result")
        if stored.levels and not any(np.array_equal(stored.labels, each) for each in stored.levels):
            run.warn("the column community is none of the result's levels, so they are left out")
            stored = stored._replace(levels=[])
        return cls(stored, graph, positions)

    def beside_nodes(self, column: Ints) -> Ints:
        """A column of the table in the graph's order, with -1 for a node that has no row."""
        values = np.full(self.graph.n_nodes + 1, -1, column.dtype)
        values[self.positions] = column
        return values[:-1]

    def _beside_rows(self, values: Array) -> Floats:
        return np.append(values, 0.0).take(self.positions)

    @property
    def volume(self) -> float:
        """Twice the weight of all edges."""
        return self.graph.adjacency.volume * (2 if self.graph.directed else 1)

    @cached_property
    def degrees(self) -> Floats:
        """The weight of each row's edges."""
        matrix = self.graph.adjacency
        return self._beside_rows(matrix.degrees + (matrix.reverse.degrees if matrix.reverse else 0))

    def inner_degrees(self, labels: Ints, run: Run) -> Floats:
        """The weight of each row's edges within its community; 0 if it has none."""
        matrix, placed = self.graph.adjacency, self.beside_nodes(labels)
        inside = weight_inside(matrix, placed, run)
        if matrix.reverse:
            inside += weight_inside(matrix.reverse, placed, run)
        return np.minimum(self._beside_rows(inside), self.degrees) * (labels >= 0)
