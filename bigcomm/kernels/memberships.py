"""From coordinates to memberships, and the odds that a node is pure."""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.kernels.jit import kernel


@kernel
def clip_to_simplex(rows: Floats, labels: Ints, totals: Floats) -> None:
    """Clip each row at 0 and divide it by its total, in place; its label is its largest entry.

    A row with no positive entry goes whole to its largest, and a row of zeros gets the label -1.
    """
    for row in range(rows.shape[0]):
        label, most, least, total = 0, rows[row, 0], rows[row, 0], np.float32(0)
        for column in range(rows.shape[1]):
            value = rows[row, column]
            label = column if value > most else label
            most, least = max(most, value), min(least, value)
            total += max(value, np.float32(0))
        factor = 1 / np.float64(total) if total > 0 else 0.0
        for column in range(rows.shape[1]):
            rows[row, column] = max(rows[row, column], np.float32(0)) * factor
        if most <= 0 and least < 0:
            rows[row, label] = 1
        labels[row] = label if most > 0 or least < 0 else -1
        totals[row] = total


@kernel
def drop_small(rows: Floats, share: float) -> None:
    """Zero each row's positive entries that are below this share of its largest."""
    for row in range(rows.shape[0]):
        least = rows[row, 0]
        for column in range(rows.shape[1]):
            least = max(least, rows[row, column])
        least *= np.float32(share)
        for column in range(rows.shape[1]):
            rows[row, column] = 0 if 0 < rows[row, column] < least else rows[row, column]


@kernel(fastmath={"contract"})
def add_product(sparse: Floats, matrix: Floats, out: Floats) -> None:
    """out += sparse @ matrix. A node has edges to few communities, however many there are."""
    found = np.empty(len(matrix) + 1, np.uint64)
    for row in range(sparse.shape[0]):
        count, factors, sums = 0, sparse[row], out[row]
        for inner in range(len(matrix)):
            found[count] = inner
            count += factors[inner] != 0
        for at in range(0, count - 3, 4):  # four terms for each store
            a, b, c, d = found[at], found[at + 1], found[at + 2], found[at + 3]
            fa, fb, fc, fd = factors[a], factors[b], factors[c], factors[d]
            for column in range(matrix.shape[1]):
                first = fa * matrix[a, column] + fb * matrix[b, column]
                sums[column] += first + fc * matrix[c, column] + fd * matrix[d, column]
        for a in found[count - count % 4 : count]:
            fa = factors[a]
            for column in range(matrix.shape[1]):
                sums[column] += fa * matrix[a, column]


@kernel(fastmath={"contract"})
def add_gram(sparse: Floats, other: Floats, mask: Mask, out: Floats) -> None:
    """out += sparse[mask].T @ other[mask]."""
    for row in range(sparse.shape[0]):
        for inner in range(sparse.shape[1] if mask[row] else 0):
            factor = sparse[row, inner]
            if factor != 0:
                for column in range(other.shape[1]):
                    out[inner, column] += factor * other[row, column]


@kernel(inline="always")
def _log_gamma(x: float) -> float:
    """Stirling's series at x + 1, to 0.003 and less a constant, with the step back left out."""
    return (x + 0.5) * np.log(x + 1) - x + 1 / (12 * (x + 1))


@kernel(fastmath={"reassoc", "contract", "arcp"})
def kind_chances(counts: Floats, alpha: Floats, priors: Floats, scores: Floats) -> None:
    """Turn `scores` into the chances of the K pure kinds of node, and of the mixed kind last.

    They come in as the pure kinds' log-likelihoods. A mixed node's counts are multinomial with
    shares drawn from Dirichlet(alpha). libm's lgamma writes to a global, which stalls threads.
    """
    K, strength, gammas = counts.shape[1], 0.0, np.empty(len(alpha))
    for k in range(K):
        gammas[k] = _log_gamma(alpha[k])
        strength += alpha[k]
    constant = _log_gamma(strength) - np.log(strength)
    for row in range(counts.shape[0]):
        total, mixed, steps = strength, constant, 1.0
        for k in range(K):
            if counts[row, k] == 0:
                continue
            total += counts[row, k]
            mixed += _log_gamma(counts[row, k] + alpha[k]) - gammas[k]
            steps *= 1 + counts[row, k] / alpha[k]
            if not 1e-200 < steps < 1e200:
                mixed, steps = mixed - np.log(steps), 1.0
        scores[row, K] = mixed - _log_gamma(total) - np.log(steps / total)
        best = scores[row, K]
        for k in range(K):
            best = max(best, scores[row, k])
        total = 0.0
        for k in range(K + 1):
            behind = scores[row, k] - best
            scores[row, k] = priors[k] * np.exp(behind) if behind > -20 else 0.0
            total += scores[row, k]
        for k in range(K + 1):
            scores[row, k] /= total


@kernel(fastmath={"reassoc", "contract"})
def blend(mixed: Floats, chances: Floats, totals: Floats) -> None:
    """Turn a node's coordinates, were it mixed, into their mean over all kinds, times its total."""
    K = mixed.shape[1]
    for row in range(mixed.shape[0]):
        positive = 1e-300
        for k in range(K):
            positive += max(mixed[row, k], 0.0)
        factor = chances[row, K] / positive
        for k in range(K):
            mixed[row, k] = (chances[row, k] + factor * max(mixed[row, k], 0.0)) * totals[row]
