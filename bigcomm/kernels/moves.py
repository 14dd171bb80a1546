"""Local moves: proposed for each block, and then committed in order.

A row's weight towards each label is added up in a small hash table, which stays in the nearest
cache however many labels there are.
"""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.kernels.intrinsics import choose, prefetch, probe, table_bits
from bigcomm.kernels.jit import kernel

AHEAD = 24
ALONE = -1  # the target of a node that leaves for a community of its own
TIE = 1e-9  # of a node's volume: rounding must not decide ties, which could go on for ever


@kernel(fastmath={"reassoc", "nnan", "nsz"})
def propose_moves(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    labels: Ints,
    totals: Floats,
    parents: Ints,
    price: float,
    order: Ints,
    volumes: Floats,
    anchors: Floats,
    active: Mask,
    woken: Mask,
    movers: Ints,
    links: Floats,
) -> int:
    """Find the best community for each active row, and return how many rows should move.

    A row sees the moves before it in this block, and the snapshot `labels` elsewhere. Joining a
    community costs `price` times the two volumes, and a move must gain more than the row's
    `anchors`. With `parents`, a row stays among the labels that have its label's parent.
    `movers` takes (node, target), and `links` the weights towards the old label and the new.
    Their neighbours are `woken`; where that is empty, only rows that are alone may move.
    """
    rows, longest = len(active), 0
    mine = np.empty(rows + 1, np.int32)
    for each in range(rows):
        mine[each] = labels[start + each]
        longest = max(longest, indptr[each + 1] - indptr[each])
    changes = np.empty(rows + 1)  # to the totals of the labels in this block's range
    keys = np.empty(1 << table_bits(longest), np.int32)
    sums, slots = np.empty(len(keys)), np.empty(longest, np.uint32)
    for each in range(rows + 1):  # np.zeros and np.full take far longer to compile
        changes[each] = 0
    for each in range(len(keys)):
        keys[each], sums[each] = -1, 0
    seen = np.empty(longest, np.int32)
    last, beyond, count = np.uint64(max(len(indices), 1) - 1), np.uint32(rows), 0
    for signed_row in order:
        row = np.uint64(signed_row)
        if signed_row >= rows or not active[row]:
            continue
        active[row] = False
        if not len(woken) and changes[row] > 0:
            continue
        first = np.uint64(indptr[row])
        length = np.uint64(indptr[row + np.uint64(1)]) - first
        own, volume, same = mine[row], volumes[row], 0
        for at in range(length):
            prefetch(labels, indices[min(first + at + np.uint64(AHEAD), last)])
            neighbour = np.uint32(indices[first + at])
            place = min(np.uint32(neighbour - start), beyond)
            seen[at] = choose(place == beyond, labels[neighbour], mine[place])
            same += seen[at] == own
            prefetch(totals, seen[at])
            if len(parents):
                prefetch(parents, seen[at])
        own_link, elsewhere = float(same), float(length - same)
        if len(weights):
            own_link = elsewhere = 0.0
            for at in range(length):
                own_link += weights[first + at] * (seen[at] == own)
                elsewhere += weights[first + at] * (seen[at] != own)
        cost, own_place = price * volume, min(np.uint32(own - start), beyond)
        stay = own_link - cost * (totals[np.uint32(own)] + changes[own_place] - volume)
        stay += TIE * volume + (anchors[row] if len(anchors) else 0.0)
        if stay >= elsewhere:  # most nodes of a settled partition need no table
            continue

        bits = table_bits(np.int64(length))
        for at in range(length):
            slot = slots[at] = probe(keys, seen[at], bits)
            keys[slot] = seen[at]
            sums[slot] += weights[first + at] if len(weights) else 1.0
        top, best, best_link = max(stay, 0.0), own, 0.0
        for at in range(length):
            label, link = np.uint32(seen[at]), sums[slots[at]]
            keys[slots[at]], sums[slots[at]] = -1, 0.0
            gain = link - cost * (totals[label] + changes[min(np.uint32(label - start), beyond)])
            if len(parents):
                gain *= parents[label] == parents[np.uint32(own)]
            if not len(woken):  # ties go to the larger group, so that the next level is smaller
                gain = (gain > 0) * (link + 1e-3 * (link - gain))
            best = choose(gain > top, seen[at], best)
            top = max(top, gain)
        if best != own:
            place = min(np.uint32(best - start), beyond)
            best_link = top + cost * (totals[np.uint32(best)] + changes[place])
            if not len(woken):
                best_link = top - 1e-3 * (best_link - top)
            mine[row] = best
            changes[own_place] -= volume
            changes[place] += volume
            changes[rows] = 0
        elif stay < 0 and not len(parents):
            best = ALONE
        else:
            continue
        movers[count, 0], movers[count, 1] = start + signed_row, best
        links[count, 0], links[count, 1] = own_link, best_link
        count += 1
        if len(woken):
            others = np.uint64(0)
            for at in range(length):
                slots[others] = indices[first + at]
                others += np.uint64(seen[at] != best)
            for at in range(others):
                woken[slots[at]] = True
    return count


@kernel
def commit_moves(
    movers: Ints,
    links: Floats,
    volumes: Floats,
    price: float,
    keep_count: bool,
    labels: Ints,
    totals: Floats,
    members: Ints,
    woken: Mask,
) -> float:
    """Make the moves that still gain under the true totals; return their gain in weight."""
    gained, free = 0.0, 0
    for move in range(len(movers)):
        prefetch(totals, movers[min(move + 8, len(movers) - 1), 1])
        prefetch(members, movers[min(move + 8, len(movers) - 1), 1])
        node, target = movers[move, 0], movers[move, 1]
        own, volume = labels[node], volumes[node]
        if keep_count and (target == ALONE or members[own] == 1):
            continue
        if target == ALONE and members[own] > 1:
            while members[free]:
                free = (free + 1) % len(members)
            target = free
        elif target == ALONE or members[target] == 0:
            woken[node] = True
            continue
        gain = links[move, 1] - links[move, 0]
        gain -= price * volume * (totals[target] - totals[own] + volume)
        if gain <= 0:
            woken[node] = True
            continue
        labels[node] = target
        totals[own], members[own] = totals[own] - volume, members[own] - 1
        totals[target], members[target] = totals[target] + volume, members[target] + 1
        gained += gain
    return gained


@kernel
def commit_merges(
    movers: Ints,
    links: Floats,
    price: float,
    labels: Ints,
    totals: Floats,
    slack: Floats,
    parents: Ints,
    founders: Mask,
    active: Mask,
) -> None:
    """Let nodes that are still alone join groups that are still there and well connected.

    A group bears the number of its founder. Its `slack` is its weight towards the rest of its
    community, less the price of that rest; below 0, it takes the parent -1, so that none joins it.
    """
    barred = np.empty(len(movers), np.int32)
    count = 0
    for move in range(len(movers)):
        node, target = movers[move, 0], movers[move, 1]
        gain = links[move, 1] - price * totals[node] * totals[target]
        if founders[node] or gain <= 0 or labels[target] != target or parents[target] < 0:
            active[node] = not founders[node]
            # A later mover may be tied to the group only through this one.
            if parents[target] >= 0:
                barred[count], count = target, count + 1
                parents[target] = -2 - parents[target]
            continue
        labels[node], active[target], founders[target] = target, False, True
        totals[target] += totals[node]
        slack[target] += slack[node] - 2 * gain
        if slack[target] < 0:
            parents[target] = -1
    for position in range(count):
        parents[barred[position]] = -2 - parents[barred[position]]
