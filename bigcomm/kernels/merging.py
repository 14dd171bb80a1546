"""Mergers of whole groups, by how much they shorten the description of the graph.

`groups` has a row of inside weight, volume, size and worth for each, in independent edges. `sums`
holds the graph's volume, the weight that leaves groups, its sum of squares over the groups and
their worth; then the unit, the density, and 1 if naming the members counts.
"""

import math

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.jit import kernel


@kernel(_nrt=False)
def _worth(inside: float, volume: float, size: float, sums: Floats) -> float:
    """A group's own terms in `Blocks.saving`."""
    outside, edges = max(volume - inside, 0.0), inside * sums[4]
    filled = max(min(edges / (size * (size - 1) + 1e-300), 1) - sums[5], 0) / (1 - sums[5] + 1e-9)
    worth = inside * math.log(inside / volume * (sums[0] / volume) + 1e-300) + edges * filled**2
    return (
        worth / 2 + outside * math.log(outside / volume + 1e-300) + sums[6] * size * math.log(size)
    )


@kernel
def _shared_worth(total: float, leaving: float, squares: float) -> float:
    """The terms in `Blocks.saving` that belong to no one group."""
    if leaving <= 1e-12 * total:
        return 0.0
    return -leaving / 2 * math.log(max(1 - squares / leaving**2, 0.5) * leaving / total)


@kernel(_nrt=False)
def _merger(
    groups: Floats, own: int, other: np.int64, link: float, sums: Floats
) -> tuple[float, ...]:
    """The gain, the merged group's row, and the new leaving weight and squares."""
    inside = groups[own, 0] + groups[other, 0] + 2 * link
    volume, size = groups[own, 1] + groups[other, 1], groups[own, 2] + groups[other, 2]
    worth, leaving = _worth(inside, volume, size, sums), sums[1] - 2 * link
    squares = sums[2] + (volume - inside) ** 2
    squares -= (groups[own, 1] - groups[own, 0]) ** 2 + (groups[other, 1] - groups[other, 0]) ** 2
    gain = worth - (groups[own, 3] + groups[other, 3]) + _shared_worth(sums[0], leaving, squares)
    return gain - sums[3], inside, volume, size, worth, leaving, squares


@kernel
def value_groups(groups: Floats, sums: Floats) -> None:
    """Fill in the worths: each group's last column, and the fourth of `sums`."""
    sums[3] = _shared_worth(sums[0], sums[1], sums[2])
    for own in range(len(groups)):
        groups[own, 3] = _worth(groups[own, 0], groups[own, 1] + 1e-300, groups[own, 2], sums)


@kernel(_nrt=False)
def find_partners(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    groups: Floats,
    sums: Floats,
    partners: Ints,
    links: Floats,
    gains: Floats,
) -> None:
    """Each row's best neighbour to merge with, or -1, with the weight towards it and the gain.

    Logarithms are dear, so a neighbour is passed over if it has far less weight towards the row
    than another, both in all and for its volume.
    """
    for row in range(len(partners)):
        first, stop = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        partners[row], gains[row] = -1, -np.inf
        most = its_rate = densest = its_link = 0.0
        for entry in range(first, stop):
            link = weights[entry] if len(weights) else 1.0
            rate = link / groups[np.uint32(indices[entry]), 1]
            if link > most or (link == most and rate > its_rate):
                most, its_rate = link, rate
            if rate > densest:
                densest, its_link = rate, link
        for entry in range(first, stop):
            link, other = weights[entry] if len(weights) else 1.0, indices[entry]
            rate = link / groups[np.uint32(other), 1]
            if (2 * link <= most and rate <= its_rate) or (
                2 * rate <= densest and link <= its_link
            ):
                continue
            gain = _merger(groups, start + row, np.int64(other), link / sums[4], sums)[0]
            if gain > gains[row]:
                partners[row], links[row], gains[row] = other, link / sums[4], gain


@kernel(_nrt=False)
def join_partners(
    order: Ints,
    partners: Ints,
    links: Floats,
    groups: Floats,
    sums: Floats,
    least: Floats,
    most: int,
    labels: Ints,
) -> None:
    """Let up to `most` groups, in order, follow their partner if that still gains `least`."""
    for own in order:
        if most == 0 or partners[own] < 0:
            continue
        other = labels[partners[own]]
        merger = _merger(groups, own, np.int64(other), links[own], sums)
        if merger[0] >= least[own]:
            groups[other, 0], groups[other, 1], groups[other, 2], groups[other, 3] = merger[1:5]
            sums[1], sums[2], sums[3] = merger[5], merger[6], _shared_worth(sums[0], *merger[5:])
            partners[other], labels[own] = -1, other
            most -= 1
