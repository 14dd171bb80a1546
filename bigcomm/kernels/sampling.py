"""Draw edges with probability p(i, j) = theta_i theta_j (profile_i . shares_j), exactly.

The receivers are sorted by falling theta and listed once for each community in which they have
a share. Such a part has the weight theta * share, and the parts of a community lie end to end on
a line. For one sender:

- The pairs that may have p > 1/2 are a prefix of the lists. Each is a candidate, kept with
  probability p.
- On the rest of the line falls a Poisson process that hits node j at the rate c p. A node that
  is hit, which has probability 1 - exp(-c p), is kept with probability p / (1 - exp(-c p)). The
  factor c <= 2 ln 2 is the least that keeps this ratio at most 1.

So a sender costs K steps and a few for each of its edges, however uneven theta is. The work is
bound by random reads, so it runs in three passes over many senders: propose, locate, accept.
"""

import math

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import prefetch
from bigcomm.kernels.jit import kernel

DENSE = 0.5
AHEAD = 24


@kernel
def fill_guide(line: Floats, guide: Ints) -> None:
    """Set guide[x] to the part that covers the whole number x of the line."""
    part = 0
    for x in range(len(guide)):
        while part + 2 < len(line) and line[part + 1] <= x:
            part += 1
        guide[x] = part


@kernel
def propose(
    rng: np.random.Generator,
    first: int,
    senders: tuple[Floats, Ints, Floats, Floats],
    profiles: Floats,
    theta: Floats,
    lists: tuple[Ints, Floats, Ints, Floats],
    stops: Ints,
    directed: bool,
    points: Floats,
    totals: Ints,
) -> bool:
    """Write the candidates of some senders, the first of which has the rank `first`.

    A candidate is a point of the line, or -1 - part. `totals` gets their running count after
    each sender. `stops` holds the end of each list; an undirected pair is drawn by its later
    node, so there the ends move on with the sender. Return False if `points` is too short.
    """
    scales, kinds, peaks, factors = senders
    starts, units, members, line = lists
    found = 0
    gap = rng.standard_exponential()
    for row in range(len(scales)):
        for k in range(len(stops)):
            low, high = starts[k], stops[k]
            while not directed and high < starts[k + 1] and members[high] < first + row:
                high += 1
            stops[k] = high
            rate = scales[row] * profiles[kinds[row], k]
            while peaks[row] > DENSE and low < high and rate * theta[members[low]] > DENSE:
                if found == len(points):
                    return False
                points[found] = -1 - low
                found += 1
                low += 1
            speed = factors[row] * rate * units[k]
            x, end = line[low], line[high]
            while gap < (end - x) * speed:
                if found == len(points):
                    return False
                x += gap / speed
                points[found] = x
                found += x < end  # rounding could carry it into the next list
                gap = rng.standard_exponential()
            gap -= (end - x) * speed
        totals[row] = found
    return True


@kernel
def locate(points: Floats, guide: Ints, line: Floats, members: Ints, candidates: Ints) -> None:
    """Find the receiver of each point."""
    for at in range(len(points)):
        x = int(points[at])
        candidates[at] = guide[x] if x >= 0 else -1 - x
    for at in range(len(points)):
        ahead = candidates[min(at + AHEAD, len(points) - 1)]
        prefetch(line, ahead + 1)
        prefetch(members, ahead)
        part = candidates[at]
        while line[part + 1] <= points[at]:
            part += 1
        candidates[at] = members[part]


@kernel
def accept(
    rng: np.random.Generator,
    sources: Ints,
    senders: tuple[Floats, Ints, Floats, Floats],
    profiles: Floats,
    receivers: tuple[Ints, Floats, Ints, Floats],
    totals: Ints,
    candidates: Ints,
    seen: Ints,
    edges: Ints,
) -> int:
    """Decide once on each distinct candidate, write the edges, and return their number.

    `seen` has a zero for each receiver if they are mixed. It is empty if they are pure, since
    the repeats of a candidate then follow it directly.
    """
    scales, sender_kinds, peaks, factors = senders
    ids, theta, kinds, shares = receivers
    mixed = len(seen) > 0
    count = 0
    for row in range(len(sources)):
        kind, c, dense, last = sender_kinds[row], factors[row], peaks[row] > DENSE, -1
        for at in range(totals[row - 1] if row else 0, totals[row]):
            j, ahead = candidates[at], candidates[min(at + AHEAD, len(candidates) - 1)]
            prefetch(ids, ahead)
            if j == last or ids[j] == sources[row]:
                continue
            last = j
            if mixed:
                prefetch(seen, ahead)
                if seen[j] > row:
                    continue
                seen[j] = row + 1
            chance = rng.random()
            # A hit is kept with probability at least 1 / c, so most need no p.
            if dense or chance * c >= 1:
                p = top = 0.0 if mixed else profiles[kind, kinds[j]]
                for k in range(shares.shape[1] if mixed else 0):
                    if shares[kinds[j], k] > 0:
                        p += profiles[kind, k] * shares[kinds[j], k]
                        top = max(top, profiles[kind, k])
                p = scales[row] * p * theta[j]
                # The same arithmetic as in `propose`, so that both agree on what is dense.
                if not (dense and scales[row] * top * theta[j] > DENSE):
                    chance *= -math.expm1(-c * p)
                if chance >= p:
                    continue
            edges[0, count], edges[1, count] = sources[row], ids[j]
            count += 1
    return count
