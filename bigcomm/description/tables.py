"""The three Arrow tables of a description."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Ints
from bigcomm.description.communities import Communities, most_central
from bigcomm.description.inputs import Joined
from bigcomm.io.columns import as_arrow, one_chunk, text_array
from bigcomm.io.ids.kinds import as_text
from bigcomm.io.tables import sides_of

KEY_MEMBERS = 5


def communities_table(joined: Joined, levels: list[Communities]) -> pa.Table:
    tables = [_level_table(joined, level) for level in levels]
    if joined.stored.levels:
        above: Ints = np.zeros(0, np.int32)
        for depth, level in enumerate(levels):
            depths = np.full(len(level.numbers), depth, np.int32)
            parents = np.append(above, np.int32(-1))[level.parents]
            table = tables[depth].append_column("level", as_arrow(depths))
            tables[depth], above = table.append_column("parent", as_arrow(parents)), level.numbers
    return pa.concat_tables(tables)


def _level_table(joined: Joined, level: Communities) -> pa.Table:
    table = _table(
        community=level.numbers,
        size=level.sizes,
        inner_weight=level.inner,
        outer_weight=level.outer,
        conductance=level.conductance,
    )
    rows, ranks = most_central(level.codes, level.inner_degrees, joined.degrees, KEY_MEMBERS)
    starts = as_arrow(np.append(np.flatnonzero(ranks == 0), len(rows)).astype(np.int32))
    named = {"key_members": joined.stored.ids, "key_sides": sides_of(joined.stored.table)}
    for name, column in named.items():
        if column is not None:
            values = column.take(as_arrow(rows))
            values = as_text(values) if name == "key_sides" else values
            table = table.append_column(name, pa.ListArray.from_arrays(starts, values))
    return table


def links_table(level: Communities, between: Any) -> pa.Table:
    pairs = between.tocoo()
    once = pairs.row < pairs.col
    source, target = level.numbers[pairs.row[once]], level.numbers[pairs.col[once]]
    return _table(source=source, target=target, weight=pairs.data[once])


def nodes_table(joined: Joined, level: Communities) -> pa.Table:
    added = {"degree": joined.degrees, "inner_degree": level.inner_degrees}
    table = joined.stored.table
    table = table.drop_columns([name for name in added if name in table.column_names])
    for name, values in added.items():
        table = table.append_column(name, as_arrow(values))
    return table


def with_lists_as_json(table: pa.Table) -> pa.Table:
    """CSV has no lists, and any separator might occur in an id."""
    for at, field in enumerate(table.schema):
        if pa.types.is_list(field.type):
            lists = one_chunk(table.column(at))
            if not pa.types.is_integer(field.type.value_type):
                lists = pa.ListArray.from_arrays(lists.offsets, as_text(lists.values))
            texts = map(json.JSONEncoder(ensure_ascii=False).encode, lists.to_pylist())
            table = table.set_column(at, field.name, text_array(list(texts)))
    return table


def _table(**columns: Array) -> pa.Table:
    return pa.Table.from_arrays(list(map(as_arrow, columns.values())), list(columns))
