"""The results that `previous` and `fixed` name, laid beside the graph's nodes."""

import hashlib
import zlib
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.errors import InputError
from bigcomm.graph.graph import Graph
from bigcomm.io.columns import as_numpy
from bigcomm.io.tables import match_nodes, sides_of
from bigcomm.methods.fit import Fit
from bigcomm.methods.table import METHODS
from bigcomm.partition.levels import compact
from bigcomm.pipeline.job import Job
from bigcomm.stored import Stored


class Earlier(NamedTuple):
    stored: Stored
    labels: Ints  # -1 for a node that had none, or is new
    levels: list[Ints]
    known: int  # how many of the graph's nodes it has


def lay_beside(graph: Graph, stored: Stored, role: str) -> Earlier:
    rows = match_nodes(graph.ids, graph.sides, stored.ids, sides_of(stored.table))
    if np.array_equal(rows, np.arange(len(stored.labels))):
        return Earlier(stored, stored.labels, stored.levels, graph.n_nodes)
    if not (known := int(np.count_nonzero(rows >= 0))):
        raise InputError(f"{role} shares no node id with this graph; is it the right one?")
    labels, *levels = (
        np.append(each, np.int32(-1))[rows] for each in (stored.labels, *stored.levels)
    )
    if known < len(stored.labels) and not stored.origin:  # a table made by hand may repeat a node
        nodes = match_nodes(stored.ids, sides_of(stored.table), graph.ids, graph.sides)
        for row in np.flatnonzero((nodes >= 0) & (labels[nodes] != stored.labels))[:1]:
            raise InputError(
                f"{role} repeats the node {stored.ids[row].as_py()!r:.60} with another community; "
                "give one row for each node"
            )
    return Earlier(stored, labels, levels, known)


def digest(graph: Graph, job: Job, run: Run) -> str:
    """A checksum of the edges, and of the options that shape the communities."""
    options = job.method, job.K, job.resolution, bool(job.hierarchy), job.max_size
    shaping = *options, job.min_component_size, bool(job.whole_graph), job.fixed is None
    return hashlib.sha256(
        repr((shaping, graph.adjacency.map(run, _checksums))).encode()
    ).hexdigest()


def _checksums(block: Block) -> list[int]:
    return [zlib.crc32(array.data) for array in block[1:]]


def sealed(checksum: str, columns: list[Ints]) -> str:
    """With that of the communities, since a table keeps its metadata when it is edited."""
    return "-".join([checksum, *(f"{zlib.crc32(column.data):x}" for column in columns)])


def unchanged(graph: Graph, job: Job, previous: Earlier, checksum: str) -> Fit | None:
    """The previous result as it is, if it is of this very graph and job.

    A search is never complete, so another would find some small gain, and move nodes for it.
    """
    stored, confident = previous.stored, METHODS[job.method].kind == "confidence"
    if job.fixed or previous.labels is not stored.labels:
        return None
    if stored.origin.get("digest") != sealed(checksum, [stored.labels, *stored.levels]):
        return None
    if confident and "confidence" not in stored.table.column_names:
        return None
    kind = stored.origin["structure"]
    fit = Fit(
        compact(stored.labels), detectable=kind != "none", disassortative=kind == "disassortative"
    )
    fit.fine = stored.origin["fine"]
    fit.levels = [
        fit.labels if np.array_equal(each, stored.labels) else compact(each)
        for each in stored.levels
    ]
    fit.confidence = (
        np.array(as_numpy(stored.table["confidence"]), np.float32) if confident else None
    )
    return fit
