"""The stated limits on input."""

import io
from contextlib import closing

from bigcomm.engine.machine import describe_size
from bigcomm.errors import ResourceError
from bigcomm.io.files import open_bytes
from bigcomm.io.locations import File

MAX_NODES = 2**31 - 1
MAX_LINE_BYTES = 4 << 20


def check_node_count(count: int, name: str) -> None:
    """Refuse more nodes than 32-bit indices can number."""
    if count > MAX_NODES:
        raise ResourceError(f"{name} has {count:,} nodes; the limit is {MAX_NODES:,}")


def check_declared_size(name: str, nodes: int, node_bytes: int, room: int) -> None:
    """Refuse the nodes that a header declares, at `node_bytes` each."""
    check_node_count(nodes, name)
    check_room(f"{name} declares a graph of {nodes:,} nodes", nodes * node_bytes, room)


def check_room(
    claim: str,
    needed: int,
    room: int,
    remedy: str = "save the graph as an edge list, which is streamed",
) -> None:
    """Refuse before anything is allocated. `room` is the memory that the run may still take."""
    if needed > room:
        raise ResourceError(
            f"{claim}, which needs at least {describe_size(needed)} of memory, but the limit "
            f"leaves {describe_size(max(room, 0))}; raise memory_limit, or {remedy}"
        )


def read_whole(file: File, encoding: str, growth: int, room: int, *, lines: bool = False) -> bytes:
    """All the text of a file that takes `growth` times its size to parse.

    With `lines`, a line above the limit is refused too.
    """
    whole, unbroken = io.BytesIO(), 0
    with closing(open_bytes(file, encoding)) as stream:
        while block := stream.read(MAX_LINE_BYTES // 4):
            unbroken = 0 if b"\n" in block else unbroken + len(block)
            if lines and unbroken > MAX_LINE_BYTES:
                line = whole.getvalue().count(b"\n") + 1
                raise line_too_long(f"{file}, line {line}")
            check_room(f"{file} is read whole", growth * (whole.tell() + len(block)), room)
            whole.write(block)
    return whole.getvalue()


def line_too_long(place: str) -> ResourceError:
    """The refusal of a line above the limit."""
    return ResourceError(
        f"{place} is longer than the limit of {MAX_LINE_BYTES:,} bytes ({MAX_LINE_BYTES >> 20} MB) "
        "for a line; write one edge a line"
    )
