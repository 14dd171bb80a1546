"""Community numbers: by size, or as they were in an earlier result; and what has changed since."""

from collections import defaultdict
from typing import Any

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.errors import ResourceError
from bigcomm.graph.mixing import community_sizes
from bigcomm.partition.matching import best_matching, overlaps
from bigcomm.stored import MAX_NUMBER

KINSHIP = 1 / 4  # of the old community or the new one, which the two must share to be the same


def choose_numbers(
    labels: Ints, K: int, earlier: Ints | None = None, unused: int = 0, given: Ints | None = None
) -> Ints:
    """A number for each of K communities, under which most nodes keep their `earlier` label.

    The first have the `given` numbers. Those that match none take numbers from `unused` on, the
    largest first.
    """
    sizes, numbers = community_sizes(labels, K), np.full(K, -1)
    given = numbers[:0] if given is None else given
    numbers[: len(given)] = given
    if earlier is not None:
        both = (labels >= len(given)) & (earlier >= 0)
        new, old, shared = overlaps(labels[both], earlier[both])
        kin = shared >= KINSHIP * np.minimum(sizes[new], np.bincount(old, shared)[old])
        kin &= ~np.isin(old, given)
        new, old, shared = new[kin], old[kin], shared[kin]
        matched = best_matching(new, old, shared)
        numbers[new[matched]] = old[matched]
    unmatched = np.flatnonzero(numbers < 0)
    if unused + len(unmatched) > MAX_NUMBER:
        raise ResourceError(
            f"community numbers have reached {MAX_NUMBER:,}; run once without previous"
        )
    numbers[unmatched[(-sizes[unmatched]).argsort(kind="stable")]] = unused + np.arange(
        len(unmatched)
    )
    return numbers


def churn_record(labels: Ints, earlier: Ints, known: int, stored: Ints) -> dict[str, Any]:
    """`earlier` has each node's label in the `stored` result, which holds `known` of the nodes."""
    both = (labels >= 0) & (earlier >= 0)
    new, old, shared = overlaps(labels[both], earlier[both])
    compared, moved = int(shared.sum()), int(shared[new != old].sum())
    sizes, then = np.bincount(labels + 1)[1:], np.flatnonzero(np.bincount(stored + 1)[1:])
    now = np.flatnonzero(sizes)
    went = 2 * shared > np.bincount(old, shared)[old]
    came = 2 * shared > sizes[new]
    return {
        "compared": compared,
        "moved": moved,
        "churn": moved / max(compared, 1),
        "new_nodes": len(labels) - known,
        "dropped_nodes": len(stored) - known,
        "new_communities": np.setdiff1d(now, then, assume_unique=True).tolist(),
        "retired": np.setdiff1d(then, now, assume_unique=True).tolist(),
        "merged": [{"from": many, "into": one} for one, many in _several(new[went], old[went])],
        "split": [{"from": one, "into": many} for one, many in _several(old[came], new[came])],
    }


def _several(keys: Ints, values: Ints) -> list[tuple[int, list[int]]]:
    """The keys that have more than one value, with those."""
    repeated, found = np.bincount(keys)[keys] > 1, defaultdict(list)
    for key, value in zip(keys[repeated].tolist(), values[repeated].tolist(), strict=True):
        found[key].append(value)
    return sorted(found.items())
