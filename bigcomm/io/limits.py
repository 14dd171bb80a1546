"""The stated limits on input."""

from bigcomm.errors import ResourceError

MAX_NODES = 2**31 - 1
MAX_LINE_BYTES = 4 << 20

# The least that loading needs for a node: its id, offset, degree and component.
_BYTES_PER_NODE = 48


def check_node_count(count: int, name: str) -> None:
    """Refuse more nodes than 32-bit indices can number."""
    if count > MAX_NODES:
        raise ResourceError(f"{name} has {count:,} nodes; the limit is {MAX_NODES:,}")


def check_declared_size(name: str, nodes: int, entries: int = 0) -> None:
    """Refuse the size that a header declares before anything is allocated for it."""
    check_node_count(nodes, name)
    needed = nodes * _BYTES_PER_NODE + entries * 16
    if needed < 1 << 27:
        return
    import psutil

    free = psutil.virtual_memory().available
    if needed > free:
        raise ResourceError(
            f"{name} declares {nodes:,} nodes and {entries:,} entries, which need at least "
            f"{needed / 1e9:,.1f} GB; the limit is the {free / 1e9:,.1f} GB of free memory"
        )


def line_too_long(place: str) -> ResourceError:
    """The refusal of a line above the limit."""
    return ResourceError(
        f"{place} is longer than the limit of {MAX_LINE_BYTES:,} bytes ({MAX_LINE_BYTES >> 20} MB) "
        "for a line; write one edge a line"
    )
