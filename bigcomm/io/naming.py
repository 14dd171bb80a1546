"""What the usual names of columns mean."""

import re
from collections.abc import Sequence
from itertools import product

# Ends that are clear alone, and ends that are so only with a word for "node": a bare `start`
# and `end` are as likely to be times.
_ENDS = "source target, src dst, from to, src dest, src tgt, src trg, src target, source dest, "
_ENDS += "source destination, origin destination, sender receiver, sender recipient, head tail, "
_ENDS += "subject object"
_WEAK_ENDS = "start end, 1 2, a b, 0 1, u v, i j, l r, left right"
_NODE_WORDS = (
    "id node nodeid vertex vertexid user userid name index account ip address protein gene url "
    "entity person author uniqueid"
)
_WEIGHT_NAMES = ("weight", "weights", "edgeweight")
_AMOUNT_NAMES = ("value", "count")
_INDEX_NAMES = ("", "unnamed0", "indexlevel0")
_TIME_WORDS = "time timestamp ts date datetime dt day week month year at"
_THING_WORDS = (
    "item product sku asin isbn movie film book song track artist album video game app article "
    "paper document doc page post question tag hashtag word term topic category course job repo "
    "recipe device card merchant business restaurant hotel store shop venue place location event "
    "group ad"
)

_CLEAR, _WEAK = ([pair.split() for pair in text.split(", ")] for text in (_ENDS, _WEAK_ENDS))


def _usual_pairs() -> dict[str, list[tuple[int, str]]]:
    """For each usual name of a source column, the rank and the name of its targets."""
    pairs = list(_CLEAR)
    for (first, second), word in product(_CLEAR + _WEAK, _NODE_WORDS.split()):
        pairs += [[first + word, second + word], [word + first, word + second]]
    usual: dict[str, list[tuple[int, str]]] = {}
    for rank, (first, second) in enumerate([*pairs, ["u", "v"]]):
        usual.setdefault(first, []).append((rank, second))
    return usual


_USUAL = _usual_pairs()


def plain_name(name: str) -> str:
    """A name without case, punctuation, or Neo4j's id space and type: `:START_ID(User)`."""
    if ":" in name:
        name = re.sub(r".*:((START|END)_ID).*|:(int|long|float|double)$", r"\1", name)
    return re.sub(r"[\W_]", "", name.lower())


def _words(name: str) -> list[str]:
    """The words of `movie_id`, `movieId` or `Movie ID`, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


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


def twins(names: Sequence[str], *, clear: bool = False) -> list[tuple[int, int]]:
    """The pairs of names that differ only as two ends do, such as `from_page` and `to_page`.

    Unless they must be `clear`, `A` and `B` or `item1` and `item2` count too.
    """
    kept = [(at, name) for at, name in enumerate(names) if not names_a_time(name)]
    plain = {plain_name(name).removesuffix("id"): at for at, name in kept}
    return [
        (plain[name], plain[other])
        for (first, second), name in product(_CLEAR if clear else [*_CLEAR, *_WEAK, "xy"], plain)
        for other in (
            name.startswith(first) and second + name.removeprefix(first),
            name.endswith(first) and name.removesuffix(first) + second,
        )
        if other in plain
    ]


def usual_weight(names: Sequence[str]) -> int | None:
    """The position of the column that is called weight."""
    plain = list(map(plain_name, names))
    return next((plain.index(name) for name in _WEIGHT_NAMES if name in plain), None)


def usual_amounts(names: Sequence[str]) -> list[int]:
    """The positions of the columns that are weights if they hold numbers."""
    plain = list(map(plain_name, names))
    return [plain.index(name) for name in _AMOUNT_NAMES if name in plain]


def names_an_index(name: str) -> bool:
    """Whether a data frame's row numbers are saved under this name."""
    return plain_name(name) in _INDEX_NAMES


def names_an_id(name: str) -> bool:
    return _words(name)[-1] == "id"


def names_an_end(name: str) -> bool:
    return any(plain_name(name) in pair for pair in _CLEAR) or plain_name(name) in _USUAL


def names_a_time(name: str) -> bool:
    return _words(name)[-1] in _TIME_WORDS.split()


def names_a_thing(name: str) -> bool:
    """Whether the name is a usual word for what users buy, write or visit."""
    words = {word.removesuffix("id").removesuffix("s") for word in _words(name)}
    return not {*words, *_words(name)}.isdisjoint(_THING_WORDS.split())


def differ_in_kind(first: str, second: str) -> bool:
    """Whether two columns are named for two kinds of node, each of which may have an id 1."""
    spaces = [re.search(r":(?:START|END)_ID\((.*)\)", name) for name in (first, second)]
    if spaces[0] and spaces[1]:
        return spaces[0][1] != spaces[1][1]
    return names_a_thing(first) != names_a_thing(second)


def may_differ_in_kind(first: str, second: str) -> bool:
    """Whether nothing in the names says that the two columns hold the same kind of node."""
    unusual_ids = names_an_id(first) and names_an_id(second) and not twins([first, second])
    return unusual_ids or differ_in_kind(first, second)
