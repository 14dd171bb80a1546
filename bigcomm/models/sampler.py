"""Lay a model out for the sampling kernel, and cut its senders into independent tasks."""

from itertools import pairwise, starmap

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.sampling import DENSE, accept, fill_guide, locate, propose
from bigcomm.models.rates import Rates, Side

# The expected sum of degrees in one task. It decides the random streams, as the seed does.
TASK_SIZE = 1 << 19


class Sampler:
    """Draws each pair of distinct nodes with probability min(1, rate)."""

    def __init__(self, rates: Rates, directed: bool) -> None:
        self.rates, self.directed = rates, directed
        receivers = _by_falling_theta(rates.receivers)
        same = rates.senders is rates.receivers
        self.senders = receivers if same else _by_falling_theta(rates.senders)
        self.receivers = (*receivers, rates.receivers.shares)
        self.lists = _lists(*self.receivers[1:], pure=rates.receivers.pure)
        line = self.lists[-1]
        self.guide = np.empty(int(line[-1]) + 1, np.int64)
        fill_guide(line, self.guide)
        _, theta, kinds = self.senders
        degrees = theta * (rates.profiles @ rates.receivers.masses)[kinds]
        work = np.cumsum(np.minimum(degrees, len(theta)) + 1)
        self.rough_edges = (work[-1] - len(theta)) / (1 if directed else 2)
        cuts = np.searchsorted(work, np.arange(TASK_SIZE, work[-1], TASK_SIZE))
        self.tasks = list(starmap(slice, pairwise(sorted({0, *cuts.tolist(), len(theta)}))))

    def draw(self, rows: slice, rng: np.random.Generator) -> Ints:
        """The 2 x m ends of the edges of one task."""
        ids, theta, kinds = self.senders
        sources, theta, kinds = ids[rows], theta[rows], kinds[rows]
        peaks = theta * self.rates.peaks[kinds]
        bounds = np.clip(peaks, 1e-300, DENSE)
        senders = theta, kinds, peaks, -np.log1p(-bounds) / bounds
        points, totals = self._propose(rng, rows.start, senders)
        _, _, members, line = self.lists
        candidates = np.empty(len(points), np.int64)
        locate(points, self.guide, line, members, candidates)
        seen = np.zeros(0 if self.rates.receivers.pure else len(self.senders[0]), np.int32)
        edges = np.empty((2, len(points)), np.int64)
        model = sources, senders, self.rates.profiles, self.receivers
        return edges[:, : accept(rng, *model, totals, candidates, seen, edges)]

    def _propose(
        self, rng: np.random.Generator, first: int, senders: tuple[Floats, Ints, Floats, Floats]
    ) -> tuple[Floats, Ints]:
        starts, _, members, _ = self.lists
        model = first, senders, self.rates.profiles, self.receivers[1], self.lists
        totals = np.empty(len(senders[0]), np.int64)
        room, state = min(2 * TASK_SIZE, 1 + len(members) * len(totals)), rng.bit_generator.state
        while True:
            stops = starts[1:].copy()
            if not self.directed:
                for k, (low, high) in enumerate(pairwise(starts)):
                    stops[k] = low + members[low:high].searchsorted(np.int32(first))
            points = np.empty(room)
            if propose(rng, *model, stops, self.directed, points, totals):
                return points[: totals[-1]], totals
            # The same draw again: a fresh one would favour graphs with few edges.
            room, rng.bit_generator.state = 2 * room, state


def _by_falling_theta(side: Side) -> tuple[Ints, Floats, Ints]:
    if side.theta.min() == side.theta.max():
        return np.arange(len(side.theta), dtype=np.int32), side.theta, side.kinds
    order = np.argsort(-side.theta, kind="stable")
    return order.astype(np.int32), side.theta[order], side.kinds[order]


def _lists(
    theta: Floats, kinds: Ints, shares: Floats, *, pure: bool
) -> tuple[Ints, Floats, Ints, Floats]:
    """Each community's first part and weight per unit of line; the members; the line."""
    K = shares.shape[1]
    if pure:
        # NumPy sorts narrow integers by radix.
        members = np.argsort(kinds.astype(np.min_scalar_type(K)), kind="stable")
        communities, weights = kinds[members], theta[members]
    else:
        communities, members = np.nonzero((shares > 0)[kinds].T)
        weights = theta[members] * shares[kinds[members], communities]
    starts = np.searchsorted(communities, np.arange(K + 1, dtype=communities.dtype))
    # A part is 1 long on average in every list, so that light communities lose no precision
    # and the guide leads to within a step or two of any point.
    units = np.bincount(communities, weights, K) / np.maximum(np.diff(starts), 1)
    units[units == 0] = 1
    line = np.zeros(len(members) + 1)
    np.cumsum(weights / units[communities], out=line[1:])
    return starts, units, members.astype(np.int32), line
