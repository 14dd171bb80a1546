"""Guesses at the leading vectors, which the block solver reads a few rows at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints


class Start(NamedTuple):
    columns: int
    rows: Callable[[slice], Floats]  # float32, of vectors of about unit length
    partial: bool = False  # from a part of the graph, so a leading vector may be missing
    noise: float = 0.0  # how far unwanted eigenvalues are expected to reach


def from_vectors(vectors: Floats, most: int | None = None) -> Start:
    leading = vectors[:, :most]
    return Start(leading.shape[1], lambda rows: np.ascontiguousarray(leading[rows]))


def from_part(nodes: Ints, vectors: Floats, noise: float) -> Start:
    """`vectors` on the sorted `nodes`, and zero elsewhere."""

    def extended(rows: slice) -> Floats:
        held = slice(*nodes.searchsorted([rows.start, rows.stop]))
        block = np.zeros((rows.stop - rows.start, vectors.shape[1]), np.float32)
        block[nodes[held] - rows.start] = vectors[held]
        return block

    return Start(vectors.shape[1], extended, True, noise)
