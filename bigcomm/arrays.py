"""Names for the array types in annotations, and the one call whose type NumPy has wrong."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def sum_by(labels: Ints, values: Array, least: int = 0) -> Floats:
    """The sum of the values under each label. NumPy's stubs take it for a count."""
    sums: Array = np.bincount(labels, values, least)
    return sums
