"""Local moves and contraction, the two halves of the Louvain method."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.jit import kernel


@kernel
def move_nodes(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    volumes: Floats,
    resolution: float,
    queue: Ints,
    groups: Ints,
    visits: int,
) -> None:
    """Move nodes between `groups` while that raises the modularity, at most `visits` times.

    `queue` is the order of the first visits, and is overwritten. A node is visited again only
    after a neighbour has moved. `resolution` is per unit of total volume.
    """
    n = len(groups)
    totals = np.zeros(n, np.float64)
    links = np.zeros(n, np.float64)
    touched = np.zeros(n + 1, np.int32)
    resting = np.zeros(n, np.int32)
    for node in range(n):
        totals[groups[node]] += volumes[node]
    head, tail, waiting = 0, 0, n
    for _ in range(visits):
        if waiting == 0:
            break
        node = queue[head]
        head = head + 1 if head + 1 < n else 0
        waiting -= 1
        resting[node] = 1
        count = 0
        for entry in range(indptr[node], indptr[node + 1]):
            neighbour = np.uint32(indices[np.uint64(entry)])
            if neighbour != node:
                group = np.uint32(groups[neighbour])
                touched[np.uint64(count)] = group
                count += links[group] == 0
                links[group] += weights[entry] if len(weights) else 1.0
        own = groups[node]
        totals[own] -= volumes[node]
        cost = resolution * volumes[node]
        # The margin keeps rounding from deciding ties, which could go on for ever.
        margin = 1e-9 * volumes[node]
        best, top = own, links[own] - cost * totals[own]
        for position in range(count):
            candidate = touched[position]
            gain = links[candidate] - cost * totals[candidate]
            links[candidate] = 0
            if gain > top + margin:
                best, top = candidate, gain
        totals[best] += volumes[node]
        if best != own:
            groups[node] = best
            for entry in range(indptr[node], indptr[node + 1]):
                other = indices[entry]
                if resting[other] and groups[other] != best:
                    resting[other] = 0
                    queue[tail] = other
                    tail = tail + 1 if tail + 1 < n else 0
                    waiting += 1


@kernel
def contract(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    groups: Ints,
    new_indptr: Ints,
    new_indices: Ints,
    new_weights: Floats,
) -> None:
    """Write the graph between `groups`, without loops and with unsorted rows."""
    count = len(new_indptr) - 1
    # The members of a group form a linked list. Links are stored plus one, so that 0 ends it.
    first = np.zeros(count, np.int32)
    following = np.zeros(len(groups), np.int32)
    for node in range(len(groups) - 1, -1, -1):
        following[node] = first[groups[node]]
        first[groups[node]] = node + 1
    slots = np.zeros(count, np.int32)
    filled = 0
    for group in range(count):
        row_start = filled
        member = first[group]
        while member:
            for entry in range(indptr[member - 1], indptr[member]):
                other = groups[np.uint32(indices[np.uint64(entry)])]
                if other == group:
                    continue
                if slots[other] <= row_start:
                    new_indices[filled] = other
                    new_weights[filled] = 0
                    filled += 1
                    slots[other] = filled
                new_weights[slots[other] - 1] += weights[entry] if len(weights) else 1.0
            member = following[member - 1]
        new_indptr[group + 1] = filled
