"""The memory that a job needs apart from its edges, which can go to disk."""

from bigcomm.embedding.kmeans import kmeans_memory
from bigcomm.errors import ResourceError
from bigcomm.linalg.subspace import solver_width, subspace_memory
from bigcomm.methods.table import Method

LOADING = 56  # bytes a node: ids, degrees, components and the passes that find them
ALL_CODE = 90_000_000  # compiled code and late imports
LATE_CODE = 30_000_000  # the part that comes after reading
EACH_THREAD = 40_000_000  # a batch of rows being read or split
# Bytes a node for leiden and auto, whatever K is; they take most where communities are tiny.
MULTILEVEL = {"labels": 110, "confidence": 180}
BLOCKS = {"labels": 2, "mixed": 4, "directed": 5}  # tall ones that are held at a time
MAX_DIRECTED_NODES = 2**30 - 1  # each is numbered as a sender and as a receiver, in 32 bits


def memory_needed(n: int, K: int | None, method: Method | None, threads: int) -> int:
    """Bytes still to come once n nodes are counted; without a method, only to load them.

    Without K it is the least that the method needs.
    """
    building = min(threads * EACH_THREAD, n * 400)
    solving = method_memory(n, K or 12, method, threads) if method else 0
    return (LATE_CODE if n else ALL_CODE) + n * LOADING + max(building, solving)


def method_memory(n: int, K: int, method: Method, threads: int) -> int:
    """Bytes for the method itself. A solver that must go on in float64 asks for more then."""
    if method.kind == "directed" and n > MAX_DIRECTED_NODES:
        raise ResourceError(
            f"the directed methods take up to {MAX_DIRECTED_NODES:,} nodes, not {n:,}; "
            "an undirected method takes twice as many"
        )
    if method.multilevel:
        return n * MULTILEVEL[method.kind]
    blocks = BLOCKS[method.kind]
    clustering = 4 * n * K * blocks + kmeans_memory(n, K, K, threads)
    return max(subspace_memory(n, solver_width(K + 1), blocks), clustering)
