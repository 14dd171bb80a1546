"""The arrays that one pass shares, sent as their changes since the pass before.

Local moves share the same few arrays pass after pass, and change little in them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bigcomm.arrays import Array, Ints


class Patch(NamedTuple):
    places: Ints
    values: Array


class Mirror:
    """Copies of the vectors among a pass's arguments. Sender and receiver each have one."""

    def __init__(self) -> None:
        self._copies: dict[int, Array] = {}

    def patches(self, shared: Sequence[Any]) -> list[Any]:
        """The arguments, with a `Patch` for each vector that is much like the last in its place."""
        sent = [self._patch(place, value) for place, value in enumerate(shared)]
        self.apply(sent)
        return sent

    def apply(self, sent: Sequence[Any]) -> list[Any]:
        """The arguments that these stand for."""
        shared = list(sent)
        for place, value in enumerate(sent):
            if isinstance(value, Patch):
                shared[place] = self._copies[place]
                shared[place][value.places] = value.values
            elif _is_vector(value):
                shared[place] = value.copy()
        self._copies = {place: each for place, each in enumerate(shared) if _is_vector(each)}
        return shared

    def _patch(self, place: int, value: Any) -> Any:
        copy = self._copies.get(place)
        if copy is None or not _is_vector(value):
            return value
        if (copy.dtype, len(copy)) != (value.dtype, len(value)):
            return value
        bits = f"u{value.itemsize}"  # -0.0 and NaN compare as they are stored
        places = np.flatnonzero(value.view(bits) != copy.view(bits))
        return Patch(places, value[places]) if 4 * len(places) < len(value) else value


def _is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf"
