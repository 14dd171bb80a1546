"""All the nodes of a source: one space of ids, or one for each side of a bipartite graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Ints
from bigcomm.errors import InputError, ParameterError
from bigcomm.io.columns import as_arrow, text_array
from bigcomm.io.edges import EdgeSource
from bigcomm.io.ids.coding import (
    SOURCE,
    TARGET,
    Tally,
    Vocabulary,
    merge_vocabularies,
    vocabulary_of,
)
from bigcomm.io.ids.hashing import Afford, unlimited
from bigcomm.io.ids.kinds import ids_from_values
from bigcomm.io.limits import check_node_count
from bigcomm.io.naming import differ_in_kind

Listed = tuple[pa.Array, Ints | None]  # ids, and their ends where they have sides


@dataclass(frozen=True)
class Census:
    """The sorted ids of some rows, and the ends at which each stood, or 0 if that was not noted."""

    ids: pa.Array
    ends: Ints
    tally: Tally

    def vocabulary(self) -> Vocabulary:
        """This census, to be merged with others."""
        ends = self.ends if self.ends.any() else None
        return replace(vocabulary_of(self.ids, ends=ends), tally=self.tally)


def take_census(
    vocabularies: Sequence[Vocabulary], further: Sequence[Listed] = (), afford: Afford = unlimited
) -> tuple[Census, list[Ints]]:
    """The census of all, and each vocabulary's lookup, as `merge_vocabularies` gives it."""
    every = list(vocabularies)
    for listed, listed_ends in further:
        every.append(vocabulary_of(listed, every, listed_ends))
    ids, lookups = merge_vocabularies(every, afford)
    ends = np.zeros(len(ids), np.uint8)
    for one, lookup in zip(every, lookups, strict=True):
        for end in (SOURCE, TARGET):  # one at a time, since an id may have several codes
            codes = np.flatnonzero(one.ends & end)
            ends[lookup[codes] if len(lookup) else codes] |= end
    tally = reduce(Tally.plus, (one.tally for one in every), Tally())
    return Census(ids, ends, tally), lookups[: len(vocabularies)]


def further_ids(source: EdgeSource, nodes: Any) -> list[Listed]:
    """The nodes that the source declares and those that the caller adds."""
    further = (
        [] if source.declared_nodes is None else [(source.declared_nodes, source.declared_ends)]
    )
    if nodes is None:
        return further
    if source.sides is None:
        return [*further, (ids_from_values(nodes, "nodes"), None)]
    if not (isinstance(nodes, Mapping) and set(nodes) <= set(source.sides)):
        raise ParameterError(
            f"further nodes of a bipartite graph need their sides, {source.sides[0]!r} or "
            f"{source.sides[1]!r}; pass nodes={{{source.sides[0]!r}: ids}}, or give the file a "
            "column side"
        )
    for side, end in zip(source.sides, (SOURCE, TARGET), strict=True):
        ids = ids_from_values(nodes.get(side, ()), "nodes")
        further.append((ids, np.full(len(ids), end, np.uint8)))
    return further


def list_nodes(census: Census, sides: tuple[str, str] | None) -> tuple[pa.Array, pa.Array | None]:
    """The graph's ids and, with two `sides`, the side of each: the first side's come first."""
    if sides is None:
        return census.ids, None
    members = _members(census)
    check_node_count(sum(map(len, members)), "the input")
    codes = np.repeat(np.arange(2, dtype=np.int8), list(map(len, members)))
    ids = census.ids.take(as_arrow(np.concatenate(members)))
    return ids, pa.DictionaryArray.from_arrays(as_arrow(codes), text_array(sides))


def node_lookups(
    census: Census, two_sided: bool, lookups: Sequence[Ints]
) -> list[tuple[Ints, Ints]]:
    """For each lookup into the census, the node of each code as a source and as a target."""
    if not two_sided:
        return [(lookup, lookup) for lookup in lookups]
    first, second = _members(census)
    nodes = np.zeros((2, len(census.ids)), np.int32)
    nodes[0, first] = np.arange(len(first))
    nodes[1, second] = np.arange(len(first), len(first) + len(second))
    return [
        (nodes[0, lookup], nodes[1, lookup]) if len(lookup) else (nodes[0], nodes[1])
        for lookup in lookups
    ]


def _members(census: Census) -> list[Ints]:
    return [np.flatnonzero(census.ends & end) for end in (SOURCE, TARGET)]


def review(census: Census, source: EdgeSource) -> list[str]:
    """What can be said only once all rows are read: warnings, or a refusal."""
    tally, warnings = census.tally, []
    if tally.zero and tally.missing == tally.rows:
        raise InputError(
            f"{source.name}: all the weights are zero, so there is no edge; name another column "
            "with weight=, or pass weight=False to ignore weights"
        )
    if tally.stray:
        warnings.append(
            f"{tally.stray.place()}: the id {tally.stray.value!r:.60} stands among integers, so it "
            "is a node and all ids are text; remove such rows if they are no edges"
        )
    if source.may_have_sides and source.column_names:
        first, second = source.column_names[:2]
        for shared in np.flatnonzero(census.ends == SOURCE | TARGET)[:1].tolist():
            value = census.ids[shared].as_py()
            fact = f"{source.name}: the id {value!r:.60} is in both {first!r} and {second!r}"
            advice = "pass bipartite=True if they are two kinds of node, or bipartite=False if one"
            if differ_in_kind(first, second) and pa.types.is_integer(census.ids.type):
                raise InputError(f"{fact}; {advice}")
            warnings.append(f"{fact}, and is read as one node; {advice}")
    return warnings
