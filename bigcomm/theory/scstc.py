"""The separation condition and sharp threshold criterion, derived from an error bound."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from bigcomm.errors import ParameterError
from bigcomm.theory.formulas import Value, read
from bigcomm.theory.orders import LOG, RHO, SIGMA, XI, Exponent, N, Order, Term

# Step 2: each model parameter in the standard network, where K = O(1) and Theta = sqrt(rho) I.
STANDARD_NETWORK = {
    "C": "1",
    "K": "1",
    "kappa": "1",
    "kappa_Omega": "1",
    "P_max": "1",
    "lambda_1": "n",
    "lambda_K": "n",
    "pi_min": "n",
    "n_min": "n",
    "n_max": "n",
    "theta_min": "sqrt(rho)",
    "theta_max": "sqrt(rho)",
    "theta_l1": "sqrt(rho) * n",
    "theta_l2": "sqrt(rho * n)",
    "sigma_P": "sigma * rho",
    "sigma_Omega": "sigma * rho * n",
}
CLASSICAL_THRESHOLD = LOG * N**-1
CLASSICAL_SEPARATION = CLASSICAL_THRESHOLD**0.5


class Verdict(StrEnum):
    """What the criterion says of a bound. Each verdict equals its text.

    Examples
    --------
    >>> criterion("sqrt(log(n) / (rho * n)) / sigma").verdict == Verdict.OPTIMAL == "optimal"
    True
    """

    OPTIMAL = "optimal"
    SUB_OPTIMAL = "sub-optimal"
    REGULARIZED = "rests on a regularised matrix"
    NO_SEPARATION = "lacks the separation parameter"
    NO_SPARSITY = "lacks the sparsity parameter"


@dataclass(frozen=True)
class Criterion:
    """The outcome of the four steps. An order is None where the bound does not give it.

    Attributes
    ----------
    verdict : how the conditions below compare with the classical ones.
    bound : the bound in the standard network.
    separation : what |p_in - p_out| / sqrt(max(p_in, p_out)) must outgrow (Qing's Table 1).
    alternative : the same, over sqrt(log(n) / n) (Table 2).
    sharp_threshold : what the edge probability of an Erdos-Renyi graph must outgrow (Table 1).

    Examples
    --------
    >>> print(criterion("sqrt(log(n) / (rho * n)) / sigma").sharp_threshold)
    log(n)/n
    """

    bound: Order
    separation: Order | None
    alternative: Order | None
    sharp_threshold: Order | None
    verdict: Verdict


def criterion(bound: str, /, **definitions: str | float) -> Criterion:
    """Apply SCSTC to an upper bound on an error rate.

    Section 4 of Qing, "A Useful Criterion on Studying Consistent Estimation in Community
    Detection".

    Parameters
    ----------
    bound : a formula in `n`, `rho`, `sigma` (the separation parameter), `xi` (any exponent above 1)
        and the names of `STANDARD_NETWORK`.
    definitions : further names, or other values for those; each a number, or a formula that may use
        the names before it.

    Returns
    -------
    The `separation` condition and the `sharp_threshold` that the bound implies, and a `verdict` on
    them.

    Examples
    --------
    >>> found = criterion("K^2 * log(n)^xi / (sigma * sqrt(rho * n))")
    >>> print(found.separation, found.sharp_threshold, found.verdict, sep="; ")
    log(n)^xi/sqrt(n); log(n)^(2*xi)/n; sub-optimal
    """
    if not isinstance(bound, str):
        raise ParameterError(f"the bound must be a formula as text, not {type(bound).__name__}")
    reduced = read(bound, _names(definitions))
    try:
        return _judge(Order.of(reduced))
    except ValueError as error:
        raise ParameterError(f"cannot judge the bound {bound!r}: {error}") from None


def _names(definitions: dict[str, str | float]) -> dict[str, Value]:
    names: dict[str, Value] = {"n": N, "rho": RHO, "sigma": SIGMA, "xi": XI}
    for name, formula in STANDARD_NETWORK.items():
        names[name] = Order.of(read(formula, names))
    for name, definition in definitions.items():
        names[name] = read(str(definition), names)
    return names


def _judge(bound: Order) -> Criterion:
    """Steps 1, 3 and 4."""
    least_sigma = _requirement(bound.terms, "sigma")
    separation = least_sigma * RHO**0.5 if least_sigma else None
    # The Erdos-Renyi graph has K = 1, sigma = 1 and p = rho.
    one_community = [term._replace(sigma=Exponent()) for term in bound.terms]
    threshold = _requirement(one_community, "rho")
    if separation is None:
        verdict = Verdict.NO_SEPARATION
    elif threshold is None:
        verdict = Verdict.NO_SPARSITY
    elif not (
        separation <= CLASSICAL_SEPARATION
        and threshold <= CLASSICAL_THRESHOLD
        and all(map(_vanishes_when_dense, one_community))
    ):
        verdict = Verdict.SUB_OPTIMAL
    elif (separation, threshold) == (CLASSICAL_SEPARATION, CLASSICAL_THRESHOLD):
        verdict = Verdict.OPTIMAL
    else:
        verdict = Verdict.REGULARIZED
    alternative = separation * CLASSICAL_SEPARATION**-1 if separation else None
    return Criterion(bound, separation, alternative, threshold, verdict)


def _requirement(terms: Iterable[Term], name: str) -> Order | None:
    """What a parameter must outgrow for the terms that it divides to vanish.

    rest / x^a vanishes when x outgrows rest^(1/a).
    """
    limits = [
        term._replace(**{name: Exponent()}).power(power.inverse())
        for term in terms
        if (power := -getattr(term, name)).can_be_positive()
    ]
    return Order.sum(limits) if limits else None


def _vanishes_when_dense(term: Term) -> bool:
    """A term that stays even at rho = 1 rules out consistency, whatever the others ask."""
    dense = term._replace(rho=Exponent())
    return dense != Term() and dense.is_bounded()
