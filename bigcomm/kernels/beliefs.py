"""Sweeps of belief propagation over packed beliefs.

A node's belief is one integer, its code: `label * LEVELS + level`. The level counts the
log-likelihood ratio in favour of the label in fixed steps, and 0 means that nothing is known.
"""

import math

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.kernels.intrinsics import agree, probe, table_bits
from bigcomm.kernels.jit import kernel

LEVEL_BITS = 5
LEVELS = 1 << LEVEL_BITS


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def sweep(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    codes: Ints,
    kinds: Ints,
    messages: Floats,
    terms: Floats,
    coupling: Floats,
    step: float,
    unit: float,
    active: Mask,
    updated: Ints,
) -> int:
    """Write each active row's next code to `updated`, and return how many labels changed.

    `messages[kind of label, our level, their level]` is what a neighbour with our label says, as a
    share of what a sure one would; other neighbours are read at our level 0. `terms` holds, for
    each label, its share of the nodes and the logarithm of that, the evidence of a sure neighbour
    with that label and of one with any, and a cost for each edge. A `coupling` between all labels
    replaces that evidence.
    """
    longest = len(coupling)
    for row in range(len(active)):
        longest = max(longest, indptr[row + 1] - indptr[row] + 1)
    keys = np.empty(1 << table_bits(longest), np.int32)
    heard, slots = np.empty(len(keys), np.float32), np.empty(longest + len(coupling), np.uint32)
    for each in range(len(keys)):
        keys[each], heard[each] = -1, 0
    scores, changed = np.empty(len(slots)), 0
    for row in range(len(active)):
        if not active[row]:
            continue
        code = codes[start + row]
        label, level = np.int32(code >> LEVEL_BITS), np.uint32(code & (LEVELS - 1))
        bits = table_bits(max(indptr[row + 1] - indptr[row] + 1, len(coupling)))
        filled, degree, everyone = np.uint64(0), 0.0, 0.0
        for candidate in range(len(coupling)) if len(coupling) else range(label, label + 1):
            slots[filled] = probe(keys, np.int32(candidate), bits)
            keys[slots[filled]], filled = candidate, filled + np.uint64(1)
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            theirs = codes[np.uint32(indices[entry])]
            other, weight = (
                np.int32(theirs >> LEVEL_BITS),
                weights[entry] / unit if len(weights) else 1 / unit,
            )
            ours = np.uint32(level * agree(other, label))
            message = (
                weight * messages[kinds[np.uint32(other)], ours, np.uint32(theirs & (LEVELS - 1))]
            )
            slot = slots[filled] = probe(keys, other, bits)
            filled += np.uint64(np.uint32(keys[slot]) >> 31)
            keys[slot] = other
            heard[slot] += message
            degree, everyone = degree + weight, everyone + message

        best, top, unseen = label, -np.inf, 1.0
        for at in range(filled):
            own = np.uint32(keys[slots[at]])
            score = heard[slots[at]] * terms[own, 2] + everyone * terms[own, 3]
            for each in range(len(coupling)):
                score += heard[slots[each]] * coupling[own, each]
            scores[at] = score = score - degree * terms[own, 4] + terms[own, 1]
            unseen -= terms[own, 0]
            if score > top:
                best, top = np.int32(own), score
        rivals = max(unseen, 1e-9) * math.exp(min(-top, 50.0)) * (not len(coupling)) + 1e-30
        for at in range(filled):
            if keys[slots[at]] != best and scores[at] > top - 25:
                rivals += math.exp(scores[at] - top)
            keys[slots[at]], heard[slots[at]] = -1, 0
        share = terms[np.uint32(best), 0]
        strength = max(-math.log(rivals * share / (1 - share)) / step, 0.0)
        # All rows move at once, which makes neighbours swap labels for ever unless damped.
        if level > 0:
            strength = (strength + level * (best == label)) / 2
        updated[row] = best * LEVELS + int(min(strength + 0.49, LEVELS - 1))
        changed += best != label
    return changed
