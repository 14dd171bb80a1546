"""Sweeps of belief propagation over packed beliefs.

A node's belief is one small integer, its code: `label * LEVELS + level`. The level counts the
log-likelihood ratio in favour of the label in fixed steps, and 0 means that nothing is known.
"""

import math

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import agree, prefetch
from bigcomm.kernels.jit import kernel

LEVEL_BITS = 5
LEVELS = 1 << LEVEL_BITS
_AHEAD = 32


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def sweep(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    codes: Ints,
    messages: Floats,
    coupling: Floats,
    priors: Floats,
    step: float,
    mean_weight: float,
    dispersion: float,
    ceiling: int,
    updated: Ints,
) -> int:
    """Write each row's next code to `updated`, and return how many labels changed.

    `messages[level, code]`, flattened, is the evidence for its label that a neighbour gives to a
    node with the same label at that level; a node with another label reads row 0. Evidence for l
    adds `coupling[l]` to the scores, or only adds to l's score where `coupling` is empty. `priors`
    holds each community's log size, the log odds from which its levels count, and its cost per
    edge. Rows at level `ceiling` or above keep their code.
    """
    K = priors.shape[1]
    evidence = np.zeros(K, np.float32)
    scores = np.zeros(K, np.float32)
    last = np.uint64(len(indices) - 1)
    per_weight, sharpness = 1 / mean_weight, np.float32(1 / dispersion)
    per_step = 1 / step
    changed = 0
    for row in range(len(updated)):
        code = codes[start + row]
        label, level = np.int64(code >> LEVEL_BITS), np.int64(code & (LEVELS - 1))
        updated[row] = code
        if level >= ceiling:
            continue
        degree = np.float32(0 if len(weights) else indptr[row + 1] - indptr[row])
        own_row = np.uint64(level * K * LEVELS)
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            prefetch(codes, indices[min(entry + np.uint64(_AHEAD), last)])
            theirs = np.uint64(codes[np.uint32(indices[entry])])
            their_label = theirs >> np.uint64(LEVEL_BITS)
            message = messages[theirs + (own_row & np.uint64(-agree(their_label, label)))]
            if len(weights):
                weight = np.float32(weights[entry] * per_weight)
                message *= weight
                degree += weight
            evidence[their_label] += message

        if len(coupling):
            for k in range(K):
                scores[k] = 0
            for other in range(K):
                if evidence[other] != 0:
                    for k in range(K):
                        scores[k] += evidence[other] * coupling[other, k]
            for k in range(K):
                evidence[k] = scores[k]
        best, top = 0, np.float32(-3e38)
        for k in range(K):
            score = (evidence[k] - degree * priors[2, k]) * sharpness + priors[0, k]
            evidence[k] = 0
            scores[k] = score
            best = k if score > top else best
            top = max(top, score)
        scores[best] = -3e38
        rivals = np.float32(1e-30)
        for k in range(K):
            # (1 + x / 256) ** 256 is as near to exp(x) as a level can tell, and much cheaper.
            power = max(np.float32(1) + (scores[k] - top) * np.float32(1 / 256), np.float32(0.75))
            for _ in range(8):
                power *= power
            rivals += power
        strength = max((-math.log(rivals) - priors[1, best]) * per_step, 0.0)

        # All rows move at once, which makes neighbours swap labels for ever unless damped.
        if level > 0:
            strength = (strength + level * (best == label)) / 2
        updated[row] = best * LEVELS + int(min(strength + 0.49, LEVELS - 1))
        changed += best != label
    return changed


@kernel
def tally(
    sources: Ints, targets: Ints, weights: Floats, codes: Ints, volumes: Floats, pairs: Floats
) -> float:
    """Add to each code the weight of the edges that start there; return the weight inside.

    Unless `pairs` is empty, it takes the weight between every two labels. Only edges with both ends
    above level 0 count.
    """
    inside = 0.0
    for edge in range(len(sources)):
        source, target = codes[np.uint32(sources[edge])], codes[np.uint32(targets[edge])]
        weight = weights[edge] * (1 - agree((source % LEVELS) * (target % LEVELS), 0))
        volumes[source] += weight
        inside += weight * agree(source >> LEVEL_BITS, target >> LEVEL_BITS)
        if len(pairs):
            pairs[source >> LEVEL_BITS, target >> LEVEL_BITS] += weight
    return inside
