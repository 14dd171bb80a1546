"""From coordinates to memberships, and the odds that a node is pure."""

import numpy as np

from bigcomm.arrays import Floats, Ints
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
    K = counts.shape[1]
    strength, constant = 0.0, 0.0
    for k in range(K):
        strength += alpha[k]
        constant -= _log_gamma(alpha[k]) - np.log(alpha[k])
    constant += _log_gamma(strength) - np.log(strength)
    for row in range(counts.shape[0]):
        total, mixed, steps = strength, constant, 1.0
        for k in range(K):
            total += counts[row, k]
            mixed += _log_gamma(counts[row, k] + alpha[k])
            steps *= counts[row, k] + alpha[k]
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
