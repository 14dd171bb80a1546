"""The one form that every block model has, and the checks of its parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import start_run
from bigcomm.errors import ParameterError
from bigcomm.io.limits import check_node_count

# The measured peak for each node of a pure model while it is laid out for the sampler.
NODE_BYTES = 80
# Room for the rounding in a parameter that is meant to be exactly 1.
SLACK = 1e-6


@dataclass(frozen=True)
class Side:
    """The nodes as senders or as receivers. Node i has the memberships `shares[kinds[i]]`.

    With pure nodes `shares` is the identity and `kinds` the labels, so nothing is n x K.
    """

    theta: Floats
    kinds: Ints
    shares: Floats
    pure: bool

    @cached_property
    def tops(self) -> Floats:
        """The largest theta among the nodes with a share in each community."""
        largest = np.zeros(len(self.shares))
        np.maximum.at(largest, self.kinds, self.theta)
        return np.where(self.shares > 0, largest[:, None], 0).max(axis=0)

    @cached_property
    def masses(self) -> Floats:
        """The sum of theta * share in each community."""
        return np.bincount(self.kinds, self.theta, len(self.shares)) @ self.shares


@dataclass(frozen=True)
class Rates:
    """The matrix with entries theta_i theta_j (pi_i P pi_j'), kept in factors."""

    senders: Side
    receivers: Side
    P: Floats

    @cached_property
    def profiles(self) -> Floats:
        """The rate from each kind of sender to each community of receivers."""
        return self.P if self.senders.pure else self.senders.shares @ self.P

    @cached_property
    def peaks(self) -> Floats:
        """For each kind of sender, a bound on its entries at theta = 1."""
        return (self.profiles * self.receivers.tops).max(axis=1)

    def at(self, rows: Ints, columns: Ints) -> Floats:
        """The entries at pairs of indices, which are broadcast against each other."""
        first, second = self.senders.kinds[rows], self.receivers.kinds[columns]
        if self.receivers.pure:
            rates = self.profiles[first, second]
        else:
            rates = np.einsum("...k,...k", self.profiles[first], self.receivers.shares[second])
        return rates * self.senders.theta[rows] * self.receivers.theta[columns]

    def check_probabilities(self) -> None:
        """Refuse an entry above 1 off the diagonal, looking only where the bounds allow one."""
        bounds = self.senders.theta * self.peaks[self.senders.kinds]
        suspects = np.flatnonzero(bounds > 1 + SLACK)
        if not suspects.size:
            return
        reach = (self.senders.theta * self.profiles.max(axis=1)[self.senders.kinds]).max()
        columns = np.flatnonzero(self.receivers.theta * reach > 1)
        for row in suspects[np.argsort(-bounds[suspects])]:
            entries = self.at(row, columns) * (columns != row)
            if entries.max() > 1 + SLACK:
                raise ParameterError(
                    f"nodes {row} and {columns[entries.argmax()]} would be joined with "
                    f"probability {entries.max():.6g}, which is above 1: lower P or theta"
                )


def side(communities: ArrayLike, K: int, theta: ArrayLike | None) -> Side:
    """Check a vector of labels or a matrix of memberships, with its degree parameters."""
    values = numbers(communities, "the labels or memberships")
    if values.ndim == 1:
        if (values % 1).any() or values.max() >= K:
            raise ParameterError(f"labels must be whole numbers from 0 to {K - 1}, to match P")
        kinds, shares = values.astype(np.int32), np.eye(K)
    elif values.shape[1:] == (K,):
        sums = values.sum(axis=1)
        row = np.abs(sums - 1).argmax()
        if abs(sums[row] - 1) > SLACK:
            raise ParameterError(
                f"each row of memberships must sum to 1, but row {row} sums to {sums[row]:.7g}"
            )
        kinds, shares = np.arange(len(values), dtype=np.int32), values / sums[:, None]
        if np.count_nonzero(shares) == len(shares):
            return side(shares.argmax(axis=1), K, theta)
    else:
        raise ParameterError(f"memberships must be n x {K}, to match P, not {values.shape}")
    return Side(spread(theta, (len(kinds),), "theta"), kinds, shares, pure=values.ndim == 1)


def block_matrix(P: ArrayLike, *, directed: bool, square: bool = True, name: str = "P") -> Floats:
    """Check a matrix of rates between communities."""
    matrix = numbers(P, name)
    if matrix.ndim != 2 or (square and matrix.shape[0] != matrix.shape[1]):
        raise ParameterError(f"{name} must be a K x K matrix, but has shape {matrix.shape}")
    if not directed and np.abs(matrix - matrix.T).max() > SLACK * matrix.max():
        raise ParameterError(f"{name} must be symmetric, unless the model has directed=True")
    return matrix


def spread(values: ArrayLike | None, shape: tuple[int, ...], name: str) -> Floats:
    """An array of this shape, from one like it or from one number; None stands for 1."""
    array = numbers(1 if values is None else values, name)
    if array.shape not in ((), shape):
        raise ParameterError(f"{name} must be a number or have shape {shape}, not {array.shape}")
    return array if array.ndim else np.full(shape, array)


def numbers(values: ArrayLike, name: str) -> Floats:
    """A private float64 copy of values that must be finite and not negative."""
    try:
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ParameterError(f"{name} must hold numbers only: {error}") from None
    if not array.size:
        raise ParameterError(f"{name} must not be empty")
    if not 0 <= array.min() <= array.max() < np.inf:
        raise ParameterError(f"{name} must be finite and not negative")
    return array


def count(value: float, name: str) -> int:
    """Check a number of nodes or communities."""
    number = numbers(value, name)
    if number.ndim or number % 1 or number < 1:
        raise ParameterError(f"{name} must be a whole number of at least 1, not {value!r}")
    check_node_count(int(number), "the model")
    return int(number)


def reserve(size: float, purpose: str, remedy: str = "use fewer") -> None:
    """Refuse at once what the system would otherwise kill later."""
    with start_run() as run:
        run.reserve(int(size), purpose, remedy)
