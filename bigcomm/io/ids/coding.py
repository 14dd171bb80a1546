"""The exact mapping from ids to node numbers.

Each reading worker gives ids provisional codes with its own `Coder`. Merging the coders'
vocabularies then sorts the ids, so the numbers do not depend on who read what.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.buffers import allocate, copied
from bigcomm.errors import InputError
from bigcomm.io.columns import as_arrow, as_numpy
from bigcomm.io.edges import Batch, Stray
from bigcomm.io.ids.hashing import (
    Afford,
    IntegerTable,
    TextTable,
    parse_integers,
    text_order,
    unlimited,
)
from bigcomm.io.ids.kinds import as_bytes, id_kind
from bigcomm.io.limits import check_node_count
from bigcomm.kernels.ids import code_dense

SOURCE, TARGET = 1, 2  # the bits of `ends`


class CodedEdges(NamedTuple):
    """Edges as provisional int32 codes; `weights` has size 0 if the source is unweighted."""

    source: Ints
    target: Ints
    weights: Floats


class Tally(NamedTuple):
    """The rows that were read. `missing` includes those of weight `zero`."""

    rows: int = 0
    missing: int = 0
    zero: int = 0
    stray: Stray | None = None  # the first

    def plus(self, other: "Tally") -> "Tally":
        strays = filter(None, (self.stray, other.stray))
        first = min(strays, key=lambda stray: stray.order, default=None)
        return Tally(
            self.rows + other.rows, self.missing + other.missing, self.zero + other.zero, first
        )


@dataclass(frozen=True)
class Vocabulary:
    """The ids that one coder met. Codes run through `seen`, then `integers`, then `texts`.

    `kinds` holds the `id_kind`s met, and "uint64", "huge" (2^63 and above) and "negative".
    `ends` says for each code whether it was a source, a target or both; it may be cut short.
    """

    seen: Ints
    integers: pa.Array | None
    texts: pa.Array | None
    kinds: frozenset[str]
    tally: Tally
    ends: Ints


class Coder:
    """Gives ids provisional codes, in the cheapest way that has suited every id so far.

    Small integers are their own codes. From the first that is not, integers go through a hash
    table, and from the first text all ids do. An id may so get several codes, all of which
    the merge maps to one node. A `sided` coder notes at which ends of edges each id stood.
    """

    def __init__(self, afford: Afford = unlimited, *, sided: bool = False) -> None:
        self._afford = afford
        self._seen = np.zeros(0, np.uint8)
        self._integers: IntegerTable | None = None
        self._texts: TextTable | None = None
        self._kinds: set[str] = set()
        self._tally = Tally()
        self._sided = sided
        self._ends: Ints = np.zeros(0, np.uint8)

    def encode(self, batch: Batch) -> CodedEdges:
        """The rows that are edges; the ids of the other rows still count as nodes."""
        source = self.add(batch.source, spelled=batch.spelled)
        target = self.add(batch.target, spelled=batch.spelled)
        weights = np.empty(0) if batch.weights is None else copied(batch.weights)
        self.mark(source, SOURCE)
        self.mark(target, TARGET)
        rows, zero = len(source), 0
        gaps = batch.source.null_count or batch.target.null_count or self._texts is not None
        if (gaps and min(source.min(initial=0), target.min(initial=0)) < 0) or not weights.all():
            kept = (source >= 0) & (target >= 0)
            if len(weights):
                zero = int(np.count_nonzero(kept & (weights == 0)))
                kept &= weights > 0
                weights = weights[kept]
            source, target = source[kept], target[kept]
        self._tally = self._tally.plus(Tally(rows, rows - len(source), zero, batch.stray))
        return CodedEdges(source, target, weights)

    def mark(self, codes: Ints, ends: int | Ints) -> None:
        """Note the `ends` at which these codes stood: one for all, or one for each."""
        if self._sided:
            if (more := int(codes.max(initial=-1)) + 1 - len(self._ends)) > 0:
                self._ends = np.pad(self._ends, (0, more))
            present = codes >= 0
            self._ends[codes[present]] |= ends if isinstance(ends, int) else ends[present]

    def add(self, ids: pa.Array, *, spelled: bool = False) -> Ints:
        """The codes of ids in a type of `exact_ids`; -1 for a null or an empty text."""
        if ids.null_count or not len(ids):
            codes: Ints = np.full(len(ids), -1, np.int32)
            if ids.null_count < len(ids):
                codes[as_numpy(ids.is_valid())] = self.add(ids.drop_null(), spelled=spelled)
            return codes
        spelled = spelled and self._texts is None and ids.type != pa.int64()
        if spelled and (integers := parse_integers(ids)) is not None:
            ids = integers
        self._kinds.add(str(id_kind(ids.type)))
        if self._texts is None and pa.types.is_integer(ids.type):
            return self._add_integers(ids)
        self._texts = self._texts or TextTable(afford=self._afford)
        codes = self._texts.encode(as_bytes(ids))
        first = len(self._seen) + (self._integers.count if self._integers else 0)
        return _shifted(codes, first, self._texts.count)

    def finish(self) -> Vocabulary:
        """All that the merge needs to know."""
        integers, texts = (table and table.ids() for table in (self._integers, self._texts))
        kinds = frozenset(self._kinds)
        return Vocabulary(self._seen, integers, texts, kinds, self._tally, self._ends)

    def _add_integers(self, ids: pa.Array) -> Ints:
        unsigned = ids.type == pa.uint64()
        if unsigned:
            self._kinds.add("uint64")
            ids = ids.view(pa.int64())
        values = as_numpy(ids)
        if self._integers is None:
            codes = allocate(len(values), np.int32)
            done = code_dense(values, self._seen, codes)
            if done < len(values) and self._widen(values):
                done += code_dense(values[done:], self._seen, codes[done:])
            if done == len(values):
                return codes
            self._integers = IntegerTable()
        if values.min() < 0:
            self._kinds.add("huge" if unsigned else "negative")
        codes = self._integers.encode(ids)
        return _shifted(codes, len(self._seen), self._integers.count)

    def _widen(self, values: Ints) -> bool:
        """Extend the range of direct codes to `values`, if it stays in step with the nodes."""
        size = int(values.view(np.uint64).max()) + 1
        allowed = max(1 << 16, min(128 * len(values), 1 << 25))
        if size > allowed and size > min(16 * int(np.count_nonzero(self._seen)), 1 << 30):
            return False
        self._seen = np.concatenate([self._seen, np.zeros(size - len(self._seen), np.uint8)])
        return True


def _shifted(codes: Ints, first: int, count: int) -> Ints:
    check_node_count(first + count, "the input")
    if first:
        np.add(codes, first, out=codes, where=codes >= 0)
    return codes


def merge_vocabularies(
    every: Sequence[Vocabulary], afford: Afford = unlimited
) -> tuple[pa.Array, list[Ints]]:
    """The sorted ids, and for each vocabulary the position of each code among them.

    An empty lookup means that the codes are the positions already.
    """
    kinds = frozenset().union(*(vocabulary.kinds for vocabulary in every))
    if kinds & {"text", "binary", "UUID"}:
        return _merge_hashed(every, _text_type(kinds), afford)
    if {"huge", "negative"} <= kinds:
        raise InputError(
            "the ids include negative numbers and numbers of 2^63 and above, which no "
            "64-bit type holds together; store them as text"
        )
    kind = pa.uint64() if "uint64" in kinds and "negative" not in kinds else pa.int64()
    dense = all(vocabulary.integers is None for vocabulary in every)
    return _merge_dense(every, kind) if dense else _merge_hashed(every, kind, afford)


def vocabulary_of(
    ids: pa.Array, others: Sequence[Vocabulary] = (), ends: Ints | None = None
) -> Vocabulary:
    """Further ids. Given as text, they do not turn a graph's integer ids into text needlessly."""
    integers = any("integer" in other.kinds for other in others)
    coder = Coder(sided=ends is not None)
    codes = coder.add(ids, spelled=integers and ids.type == pa.large_string())
    coder.mark(codes, 0 if ends is None else ends)
    return coder.finish()


def _text_type(kinds: frozenset[str]) -> pa.DataType:
    if "UUID" not in kinds:
        return pa.large_binary() if "binary" in kinds else pa.large_string()
    if len(kinds) > 1:
        raise InputError("some ids are UUIDs and others are not; store all of them in one type")
    return pa.uuid()


def _merge_dense(every: Sequence[Vocabulary], kind: pa.DataType) -> tuple[pa.Array, list[Ints]]:
    seen = np.zeros(max((len(vocabulary.seen) for vocabulary in every), default=0), np.bool_)
    for vocabulary in every:
        seen[: len(vocabulary.seen)] |= vocabulary.seen.view(np.bool_)
    ids = np.flatnonzero(seen)
    lookup = np.cumsum(seen[: 0 if len(ids) == len(seen) else None], dtype=np.int32) - 1
    return as_arrow(ids).view(kind), [lookup] * len(every)


def _merge_hashed(
    every: Sequence[Vocabulary], kind: pa.DataType, afford: Afford
) -> tuple[pa.Array, list[Ints]]:
    integers = pa.types.is_integer(kind)
    lists = [_listed(vocabulary, integers) for vocabulary in every]
    most = max(map(len, lists))
    table = IntegerTable(most) if integers else TextTable(most, afford)
    codes = [table.encode(ids) for ids in lists]
    ids = table.ids()
    del table, lists
    if integers:
        values = as_numpy(ids.view(kind))
        order: Ints = np.argsort(values)
        nodes = as_arrow(values[order])
    else:
        afford(ids.nbytes + 32 * len(ids))  # a sorted copy, and the keys and the order
        order = text_order(ids)
        nodes = ids.take(as_arrow(order))
        nodes = nodes.cast(pa.binary(16)).view(kind) if kind == pa.uuid() else nodes.view(kind)
        _check_text(nodes)
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    return nodes, [_lookup(one, position[code]) for one, code in zip(every, codes, strict=True)]


def _check_text(nodes: pa.Array) -> None:
    """Parquet's text columns are not checked as they are read; here each id is checked once."""
    try:
        nodes.validate(full=True)
    except pa.ArrowInvalid:
        raise InputError(
            "a text column of ids holds bytes that are not UTF-8; store it as binary, or mend it"
        ) from None


def _listed(vocabulary: Vocabulary, integers: bool) -> pa.Array:
    """The ids of the codes that are in use, in the order of the codes."""
    pieces = [as_arrow(np.flatnonzero(vocabulary.seen)), vocabulary.integers]
    if not integers:
        spelling = pa.uint64() if "huge" in vocabulary.kinds else pa.int64()
        pieces = [as_bytes(ids.view(spelling)) for ids in pieces if ids is not None]
    filled = [ids for ids in (*pieces, vocabulary.texts) if ids is not None and len(ids)]
    return filled[0] if len(filled) == 1 else pa.concat_arrays(filled or pieces[:1])


def _lookup(vocabulary: Vocabulary, positions: Ints) -> Ints:
    direct = np.flatnonzero(vocabulary.seen)
    lookup = np.zeros(len(vocabulary.seen), np.int32)
    lookup[direct] = positions[: len(direct)]
    return np.concatenate([lookup, positions[len(direct) :]])
