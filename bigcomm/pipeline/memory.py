"""The memory that a job needs apart from its edges, which can go to disk."""

from bigcomm.linalg.subspace import solver_width
from bigcomm.methods.table import Method

LOADING = 56  # bytes a node: ids, degrees, components and the passes that find them
FIXED = 90_000_000  # compiled code and late imports
EACH_THREAD = 40_000_000  # a batch of rows being read or split


def memory_needed(n: int, K: int | None, method: Method | None, threads: int) -> int:
    """Bytes for n nodes; without a method, only to load them."""
    needed = FIXED + n * LOADING + min(threads * EACH_THREAD, n * 400)
    if method is not None:
        blocks = {"labels": 2, "confidence": 2, "mixed": 4, "directed": 5}[method.kind]
        K = K or 12
        needed += n * blocks * 4 * solver_width(K + 1) + (threads + 4) * 8 * K * K
    return needed
