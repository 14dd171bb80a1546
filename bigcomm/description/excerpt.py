"""The communities and nodes that fit on a page, as the columns that its script reads."""

import base64
import json
import zlib
from bisect import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Ints
from bigcomm.description.communities import (
    Communities,
    most_central,
    ranks_in_runs,
    weight_between,
)
from bigcomm.description.inputs import Joined
from bigcomm.description.tables import KEY_MEMBERS
from bigcomm.description.text import printable_array
from bigcomm.engine.run import Run
from bigcomm.io.columns import as_arrow, as_numpy
from bigcomm.io.tables import sides_of

MAX_COMMUNITIES = 6000  # on all levels together
MAX_NODES = 250_000
MAX_ID_LENGTH = 200
MAX_DIRECTORY_NODES, MAX_DIRECTORY_BYTES = 2_000_000, 3_800_000
EXACT = 1 << 52  # differences of smaller integers are exact in JavaScript
MEMBERS = 20  # of each listed community, which come before any other node
NEIGHBOURS = 8


@dataclass(frozen=True, eq=False)
class Candidates:
    """The largest communities of a level, largest first."""

    level: Communities
    codes: Ints
    members: Ints  # the rows of their most central members
    owners: Ints  # for each of those, its community's place in `codes`
    ranks: Ints  # and its rank there
    linked: Ints  # how many communities each is linked to
    between: Any  # the sparse matrix of the weight among them

    @classmethod
    def of(cls, joined: Joined, level: Communities, count: int, run: Run) -> "Candidates":
        codes = np.argsort(-level.sizes, kind="stable")[:count]
        owners = _places(codes, len(level.sizes))[level.codes]
        members, ranks = most_central(owners, level.inner_degrees, joined.degrees, MEMBERS)
        rows = weight_between(joined, level, run)[codes]
        linked = np.diff(rows.indptr)
        return cls(level, codes, members, owners[members], ranks, linked, rows[:, codes])


def count_for_each(counts: list[int], total: int) -> int:
    """The most that each level may list, if all together may list `total`.

    >>> count_for_each([10, 500, 9000], 1000)
    495
    """
    fitting = bisect(range(total + 1), total, key=lambda most: np.minimum(counts, most).sum())
    return max(fitting - 1, 1)


def excerpt(joined: Joined, levels: list[Candidates], room: int) -> dict[str, Any]:
    """At most `room` nodes, and as many communities as can have their key members among them."""
    total = MAX_COMMUNITIES if room >= len(joined.degrees) else room // KEY_MEMBERS
    count = count_for_each([len(each.codes) for each in levels], total)
    rows = _choose_rows(joined, levels, count, room)
    places = _places(rows, len(joined.degrees))
    columns, above = [], np.array([-1])
    for each in levels:
        columns.append(_level_columns(each, count, rows, places, above))
        above = _places(each.codes[:count], len(each.level.sizes))
    nodes = {"id": _names(joined.stored.ids.take(as_arrow(rows))), **_sides(joined, rows)}
    nodes |= {"total": len(joined.degrees), "degree": _short(joined.degrees[rows])}
    return {"levels": columns, "nodes": nodes}


def directory(joined: Joined) -> str:
    """Every node's id and community as packed JSON, for the search; empty if that is too large."""
    ids = joined.stored.ids
    if len(ids) > MAX_DIRECTORY_NODES or ids.nbytes > 16 * MAX_DIRECTORY_BYTES:
        return ""
    columns = {"community": joined.stored.labels.tolist(), **_sides(joined, slice(None))}
    numbers = as_numpy(ids) if pa.types.is_int64(ids.type) and not ids.null_count else None
    if numbers is not None and numbers.min() > -EXACT and numbers.max() < EXACT:
        columns["steps"] = np.diff(numbers, prepend=0).tolist()  # which pack far better
    else:
        columns["id"] = _names(ids)
    text = json.dumps(columns, separators=(",", ":"), ensure_ascii=False)
    packed = base64.b64encode(zlib.compress(text.encode())).decode()
    return packed if len(packed) <= MAX_DIRECTORY_BYTES else ""


def _names(ids: pa.Array) -> list[str]:
    texts = printable_array(ids).fill_null("").to_pylist()
    return [text if len(text) <= MAX_ID_LENGTH else text[:MAX_ID_LENGTH] + "…" for text in texts]


def _sides(joined: Joined, rows: Ints | slice) -> dict[str, Any]:
    if (sides := sides_of(joined.stored.table)) is None:
        return {}
    coded = printable_array(sides).fill_null("").dictionary_encode()
    return {"side": as_numpy(coded.indices)[rows].tolist(), "sideNames": _names(coded.dictionary)}


def _choose_rows(joined: Joined, levels: list[Candidates], count: int, room: int) -> Ints:
    """The central members, rank by rank, then the nodes of highest degree; in the table's order."""
    if len(joined.degrees) <= room:
        return np.arange(len(joined.degrees))
    turn = np.full(len(joined.degrees), MEMBERS, np.int8)
    for each in levels:
        listed = each.owners < count
        turn[each.members[listed]] = np.minimum(turn[each.members[listed]], each.ranks[listed])
    rows = np.union1d(np.flatnonzero(turn < MEMBERS), np.argpartition(-joined.degrees, room)[:room])
    return np.sort(rows[np.lexsort((-joined.degrees[rows], turn[rows]))[:room]])


def _level_columns(
    candidates: Candidates, count: int, rows: Ints, places: Ints, above: Ints
) -> dict[str, Any]:
    level, codes = candidates.level, candidates.codes[:count]
    key = (candidates.owners < count) & (candidates.ranks < KEY_MEMBERS)
    pairs = candidates.between[: len(codes), : len(codes)].tocoo()
    order = np.lexsort((pairs.col, -pairs.data, pairs.row))
    order = order[ranks_in_runs(pairs.row[order]) < NEIGHBOURS]
    links = list(zip(pairs.col[order].tolist(), _short(pairs.data[order]), strict=True))
    return {
        "total": len(level.sizes),
        "number": level.numbers[codes].tolist(),
        "size": level.sizes[codes].tolist(),
        "inner": _short(level.inner[codes]),
        "outer": _short(level.outer[codes]),
        "parent": above[level.parents[codes]].tolist(),
        "key": _grouped(places[candidates.members[key]].tolist(), candidates.owners[key], codes),
        "linked": candidates.linked[:count].tolist(),
        "links": _grouped(links, pairs.row[order], codes),
        "nodeCommunity": np.append(level.numbers, -1)[level.codes[rows]].tolist(),
        "nodeInner": _short(level.inner_degrees[rows]),
    }


def _places(chosen: Ints, total: int) -> Ints:
    """The place of each of `total` things among the `chosen`, or -1; also -1 for the index -1."""
    places = np.full(total + 1, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def _grouped(items: list[Any], owners: Ints, codes: Ints) -> list[list[Any]]:
    groups: list[list[Any]] = [[] for _ in codes]
    for owner, item in zip(owners.tolist(), items, strict=True):
        groups[owner].append(item)
    return groups


def _short(values: Array) -> list[float]:
    """Whole or large numbers without a point, and others to five digits."""
    whole = ((values % 1 == 0) | (values > 1e4)) & (values < EXACT)
    pairs = zip(values.tolist(), whole.tolist(), strict=True)
    return [round(value) if is_whole else float(f"{value:.5g}") for value, is_whole in pairs]
