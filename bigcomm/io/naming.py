"""Deciding which columns of a table are the edge."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from bigcomm.errors import InputError
from bigcomm.io.options import Column, ReadOptions

# Ends that are clear alone, and ends that are so only with a word for "node": a bare `start`
# and `end` are as likely to be times.
_ENDS = "source target, src dst, from to, src dest, src tgt, src trg, src target, source dest, "
_ENDS += "source destination, origin destination, sender receiver, sender recipient, head tail"
_WEAK_ENDS = "start end, 1 2, a b, 0 1, u v, i j"
_NODE_WORDS = (
    "id node nodeid vertex vertexid user userid name index account ip address protein gene"
)


def _usual_pairs() -> dict[str, list[tuple[int, str]]]:
    """For each usual name of a source column, the rank and the name of its targets."""
    ends, weak = ([pair.split() for pair in text.split(", ")] for text in (_ENDS, _WEAK_ENDS))
    pairs = list(ends)
    for (first, second), word in product(ends + weak, _NODE_WORDS.split()):
        pairs += [[first + word, second + word], [word + first, word + second]]
    usual: dict[str, list[tuple[int, str]]] = {}
    for rank, (first, second) in enumerate([*pairs, ["u", "v"]]):
        usual.setdefault(first, []).append((rank, second))
    return usual


_USUAL = _usual_pairs()
_WEIGHT_NAMES = ("weight", "weights", "edgeweight")
_INDEX_NAMES = ("", "unnamed0", "indexlevel0")


class Choice(NamedTuple):
    """The positions of the source, the target and, if there is one, the weight."""

    positions: tuple[int, ...]
    warnings: list[str]


def plain_name(name: str) -> str:
    """A name without case, punctuation, or Neo4j's id space and type: `:START_ID(User)`."""
    if ":" in name:
        name = re.sub(r".*:((START|END)_ID).*|:(int|long|float|double)$", r"\1", name)
    return re.sub(r"[\W_]", "", name.lower())


def usual_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of a pair of columns that is named as the ends of an edge usually are."""
    plain = list(map(plain_name, names))
    found = [
        (rank, position, plain.index(second))
        for position, first in enumerate(plain)
        for rank, second in _USUAL.get(first, ())
        if second in plain
    ]
    return min(found)[1:] if found else None


def usual_weight(names: Sequence[str]) -> int | None:
    """The position of the column that is called weight."""
    plain = list(map(plain_name, names))
    return next((plain.index(name) for name in _WEIGHT_NAMES if name in plain), None)


def choose_columns(
    name: str, names: Sequence[str] | None, width: int, options: ReadOptions
) -> Choice:
    """Pick the edge from `width` columns, which have no `names` in a file without a header."""
    if width < 2:
        raise InputError(f"{name} has {width} column(s); an edge needs a source and a target")
    weight = usual_weight(names or ())
    if not isinstance(options.weight, bool | None):
        weight = find_column(options.weight, name, names, width)
    named = usual_ends(names or ())
    if options.columns is not None:
        ends = tuple(find_column(column, name, names, width) for column in options.columns)
    else:
        ends = named or _first_two(name, names, width, weight)
    further = [position for position in range(width) if position not in ends]
    if options.weight is True and weight is None:
        if not further:
            raise InputError(f"{name} has no column of weights; leave weight= out")
        weight = further[0]
    if options.weight is False or (options.weight is None and weight in ends):
        weight = None
    positions = (*ends, weight) if weight is not None else ends
    if len(set(positions)) < len(positions):
        raise InputError(f"{name}: the source, the target and the weight must be different columns")
    unexplained = names is None or not (named or options.columns)
    further = [position for position in further if position > max(ends)]
    if further and unexplained and weight is None and options.weight is None:
        return Choice(positions, [_left_out(name, names, ends, further[0])])
    return Choice(positions, [])


def find_column(column: Column, name: str, names: Sequence[str] | None, width: int) -> int:
    """The position of a column given by name (exactly, else in any case) or by position."""
    if isinstance(column, str):
        for spell in (str, str.casefold):
            spelled = [spell(each) for each in names or ()]
            if spell(column) in spelled:
                return spelled.index(spell(column))
    if str(column).isdecimal() and int(column) < width:
        return int(column)
    if names is None:
        known = f"it has no header, so give a position from 0 to {width - 1}, or pass header=True"
    else:
        known = f"its columns are {', '.join(map(repr, names)):.500}"
    raise InputError(f"{name} has no column {column!r}; {known}")


def _first_two(
    name: str, names: Sequence[str] | None, width: int, weight: int | None
) -> tuple[int, ...]:
    """The first two columns, passing over the weight and a data frame's index."""
    if width == 2 and weight is not None:
        raise InputError(
            f"{name} has one column beside the weight, but an edge needs a source and a target; "
            "if both columns hold ids, pass columns=(0, 1)"
        )
    positions = [
        position
        for position in range(min(width, 5))
        if position != weight and not (names and plain_name(names[position]) in _INDEX_NAMES)
    ]
    return tuple(positions[:2]) if len(positions) > 1 else (0, 1)


def _left_out(name: str, names: Sequence[str] | None, ends: Sequence[int], further: int) -> str:
    first, second, third = (repr(names[at]) if names else str(at) for at in (*ends, further))
    return (
        f"{name}: columns {first} and {second} are the edge, and the further column {third} is "
        f"left out, as it may be a time stamp; pass weight={third} to use it as the weight, or "
        "weight=False to silence this"
    )
