"""Where a standard network lies against the classical limits of recovery."""

from dataclasses import dataclass
from math import isfinite, log, sqrt

from bigcomm.errors import ParameterError


@dataclass(frozen=True)
class Separation:
    """The separation of a standard network, beside the limits that it must pass.

    Attributes
    ----------
    separation : |p_in - p_out| / sqrt(max(p_in, p_out)): the left side of Qing's equation 1.
    threshold : sqrt(log(n) / n): the right side of equation 1.
    alternative : their ratio: the left side of equation 2. Consistent estimation needs it well
        above 1.
    sharp_threshold : log(n) / n: the edge probability from which a random graph is connected
        (equation 3).
    connected : whether the mean edge probability reaches the sharp threshold.
    exact_recovery : whether |sqrt(p_in) - sqrt(p_out)| > sqrt(K log(n) / n), so that every label
        can be found.
    signal_to_noise : the Kesten-Stigum ratio. Below 1, no known fast method beats a guess in a
        sparse graph.

    Examples
    --------
    >>> separation(1000, 0.09, 0.01).connected
    True
    """

    separation: float
    threshold: float
    alternative: float
    sharp_threshold: float
    connected: bool
    exact_recovery: bool
    signal_to_noise: float


def separation(n: int, p_in: float, p_out: float, K: int = 2) -> Separation:
    """Place a network of K equal communities against the limits of recovery.

    Equations 1 to 3 of Qing, "A Useful Criterion on Studying Consistent Estimation in Community
    Detection".

    Parameters
    ----------
    n : the number of nodes.
    p_in, p_out : the probability of an edge inside a community, and between two.
    K : the number of communities.

    Returns
    -------
    The `separation` beside its `threshold`, whether the graph is `connected` and allows
    `exact_recovery`, and its `signal_to_noise` ratio.

    Examples
    --------
    >>> found = separation(1000, 0.09, 0.01)
    >>> round(found.separation, 3), round(found.alternative, 2), found.exact_recovery
    (0.267, 3.21, True)
    """
    if not (isfinite(n) and n >= 2 and 1 <= K <= n):
        raise ParameterError(f"n must be at least 2 and K from 1 to n, not n={n} and K={K}")
    for name, probability in (("p_in", p_in), ("p_out", p_out)):
        if not 0 <= probability <= 1:
            raise ParameterError(f"{name} must be a probability from 0 to 1, not {probability}")
    n, p_in, p_out = int(n), float(p_in), float(p_out)
    sharp = log(n) / n
    gap = abs(p_in - p_out) if K > 1 else 0.0
    mean = (p_in + (K - 1) * p_out) / K
    left = gap / sqrt(max(p_in, p_out)) if gap else 0.0
    return Separation(
        separation=left,
        threshold=sqrt(sharp),
        alternative=left / sqrt(sharp),
        sharp_threshold=sharp,
        connected=bool(mean >= sharp),
        exact_recovery=bool(gap and abs(sqrt(p_in) - sqrt(p_out)) > sqrt(K * sharp)),
        signal_to_noise=float(n * (gap / K) ** 2 / mean) if gap else 0.0,
    )
