"""Turning a compressed sparse matrix into a list of edges."""

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.jit import kernel


@kernel
def is_symmetric(indptr: Ints, indices: Ints, values: Floats, cursors: Ints) -> bool:
    """Whether a square matrix with sorted rows equals its transpose, up to rounding.

    `values` may be empty. `cursors` starts as the row starts. Going down the rows meets the
    mirror images of each row's entries in that row's own order.
    """
    for row in range(len(indptr) - 1):
        for entry in range(cursors[row], indptr[row + 1]):
            column = indices[entry]
            mirror = cursors[column]
            if column == row:
                continue
            if column < row or mirror == indptr[column + 1] or indices[mirror] != row:
                return False
            if len(values) and not abs(values[mirror] - values[entry]) <= 1e-6 * values[entry]:
                return False
            cursors[column] += 1
    return True


@kernel
def list_entries(
    indptr: Ints, indices: Ints, first_row: int, upper: bool, ends: Ints, entries: Ints
) -> int:
    """Write the row, the column and the position of each entry, or each of the upper triangle."""
    count = 0
    for row in range(first_row, first_row + len(indptr) - 1):
        for entry in range(indptr[row - first_row], indptr[row - first_row + 1]):
            ends[0, count] = row
            ends[1, count] = indices[entry]
            entries[count] = entry
            count += 1 if not upper or indices[entry] >= row else 0
    return count
