"""An algebra of orders of magnitude: sums of powers of n, log(n), rho and sigma, up to constants.

Orders are compared for large n, with log(n)/n <= rho <= 1 (Qing's assumption A1), sigma <= 1 and
every xi > 1.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

MAX_TERMS = 64


@dataclass(frozen=True, order=True)
class Exponent:
    """constant + slope * xi, exactly."""

    constant: Fraction = Fraction(0)
    slope: Fraction = Fraction(0)

    @staticmethod
    def of(value: Exponent | float) -> Exponent:
        if isinstance(value, Exponent):
            return value
        if not isinstance(value, int | float):
            raise ValueError("an exponent may hold only numbers and xi")
        return Exponent(Fraction(value).limit_denominator(10**6))

    def __add__(self, other: Exponent | float) -> Exponent:
        other = Exponent.of(other)
        return Exponent(self.constant + other.constant, self.slope + other.slope)

    def __mul__(self, other: Exponent | float) -> Exponent:
        other = Exponent.of(other)
        if self.slope and other.slope:
            raise ValueError("an exponent must be linear in xi")
        slope = self.slope * other.constant + self.constant * other.slope
        return Exponent(self.constant * other.constant, slope)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Exponent:
        return self * -1

    def __bool__(self) -> bool:
        return bool(self.constant or self.slope)

    def inverse(self) -> Exponent:
        if self.slope:
            raise ValueError("an exponent must be linear in xi")
        return Exponent(1 / self.constant)

    def can_be_positive(self) -> bool:
        """Whether it is above zero for some xi > 1."""
        return self.slope > 0 or self.constant + self.slope > 0

    def __str__(self) -> str:
        if not self.slope:
            return _number(self.constant)
        text = "xi" if self.slope == 1 else f"{_number(self.slope)}*xi"
        if self.constant:
            text += ("+" if self.constant > 0 else "-") + _number(abs(self.constant))
        return text


def _number(value: Fraction) -> str:
    return f"{float(value):.12g}" if 1000 % value.denominator == 0 else str(value)


class Term(NamedTuple):
    """A product of powers; each field is an exponent."""

    log: Exponent = Exponent()
    sigma: Exponent = Exponent()
    rho: Exponent = Exponent()
    n: Exponent = Exponent()

    def times(self, other: Term) -> Term:
        return Term(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def power(self, exponent: Exponent | float) -> Term:
        return Term(*(mine * exponent for mine in self))

    def is_bounded(self) -> bool:
        """Whether it is O(1) throughout. A power of rho is largest at an end of rho's range."""
        densest = (self.n, self.log)
        sparsest = (self.n + -self.rho, self.log + self.rho)
        grows = any((n or log).can_be_positive() for n, log in (densest, sparsest))
        return not grows and not (-self.sigma).can_be_positive()

    def __str__(self) -> str:
        above, below = [], []
        for name, exponent in zip(("log(n)", "sigma", "rho", "n"), self, strict=True):
            if exponent.can_be_positive():
                above.append(_power(name, exponent))
            elif exponent:
                below.append(_power(name, -exponent))
        text = "*".join(above) or "1"
        if len(below) > 1:
            return f"{text}/({'*'.join(below)})"
        return "/".join([text, *below])


def _power(name: str, exponent: Exponent) -> str:
    text = str(exponent)
    if text == "1":
        return name
    if text == "0.5":
        return f"sqrt({name})"
    return f"{name}^{text}" if text.replace(".", "").isalnum() else f"{name}^({text})"


@dataclass(frozen=True, repr=False)
class Order:
    """A sum of terms, none of which is O(another). `str` gives text that `criterion` can read."""

    terms: frozenset[Term]

    @staticmethod
    def sum(terms: Iterable[Term]) -> Order:
        kept: list[Term] = []
        for term in sorted(set(terms)):
            if not any(_within(term, other) for other in kept):
                kept = [other for other in kept if not _within(other, term)] + [term]
            if len(kept) > MAX_TERMS:
                raise ValueError(f"it expands to more than {MAX_TERMS} terms")
        return Order(frozenset(kept))

    @staticmethod
    def of(value: Order | float) -> Order:
        if isinstance(value, Order):
            return value
        if not isinstance(value, int | float):
            raise ValueError("xi may appear only in an exponent")
        if not value > 0:
            raise ValueError("a term or factor must be positive; drop what is subtracted")
        return Order.sum([Term()])

    def __add__(self, other: Order | float) -> Order:
        return Order.sum(self.terms | Order.of(other).terms)

    def __mul__(self, other: Order | float) -> Order:
        return Order.sum(a.times(b) for a in self.terms for b in Order.of(other).terms)

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: Exponent | float) -> Order:
        # (a + b)^p is of the order of a^p + b^p, but only for p > 0.
        if len(self.terms) > 1 and (-Exponent.of(exponent)).can_be_positive():
            raise ValueError(f"cannot divide by {self}, in which no one term is the largest")
        return Order.sum(term.power(exponent) for term in self.terms)

    def __le__(self, other: Order) -> bool:
        """Whether this is O(other)."""
        return all(any(_within(a, b) for b in other.terms) for a in self.terms)

    def log(self) -> Order:
        """The order of the logarithm of a constant, or of a positive power of n."""
        if self.terms == {Term()}:
            return self
        if any(term.rho or term.sigma or not term.n.can_be_positive() for term in self.terms):
            raise ValueError(f"log takes a constant or a power of n, not {self}")
        return LOG

    def __repr__(self) -> str:
        return " + ".join(map(str, sorted(self.terms)))


def _within(term: Term, other: Term) -> bool:
    return term.times(other.power(-1)).is_bounded()


XI = Exponent(slope=Fraction(1))
LOG, SIGMA, RHO, N = (Order.sum([Term(**{name: Exponent.of(1)})]) for name in Term._fields)
