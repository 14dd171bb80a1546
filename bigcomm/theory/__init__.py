"""When communities can be recovered: thresholds, error rates, and Qing's criterion for bounds."""

from bigcomm.significance.thresholds import Separation, separation
from bigcomm.theory.rates import BOUNDS, ErrorRates, error_rates
from bigcomm.theory.scstc import STANDARD_NETWORK, Criterion, Verdict, criterion

__all__ = [
    "BOUNDS",
    "STANDARD_NETWORK",
    "Criterion",
    "ErrorRates",
    "Separation",
    "Verdict",
    "criterion",
    "error_rates",
    "separation",
]
