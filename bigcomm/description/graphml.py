"""GraphML, written a block of edges at a time.

igraph's writer needs the whole graph in memory, renames the nodes n0, n1, ... and turns whole
numbers into floats.
"""

from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bigcomm.arrays import Floats, Ints
from bigcomm.description.inputs import Joined
from bigcomm.description.text import printable, printable_array
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.graph import Graph
from bigcomm.io.columns import as_arrow, one_chunk, text_buffers

BATCH = 1 << 16
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}


def graphml_chunks(joined: Joined, table: pa.Table, run: Run) -> Iterator[bytes | memoryview]:
    """The bytes of the graph, with the columns of `table` on its nodes."""
    graph = joined.graph
    table = table.select([at for at, field in enumerate(table.schema) if not field.type.num_fields])
    keys = [
        f'<key id="d{at}" for="node" attr.name={quoteattr(printable(field.name))} '
        f'attr.type="{_type_name(field.type)}"/>\n'
        for at, field in enumerate(table.schema)
    ]
    if graph.adjacency.weighted:
        keys.append('<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n')
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n{"".join(keys)}'
        f'<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n'
    ).encode()
    names, rows = _node_names(graph), joined.beside_nodes(np.arange(len(table)))
    for start in range(0, graph.n_nodes, BATCH):
        own = rows[start : start + BATCH]
        columns = table.take(pa.array(own, mask=own < 0)).columns
        cells = [_data(f"d{at}", one_chunk(column)) for at, column in enumerate(columns)]
        yield _lines('<node id="', names[start : start + BATCH], '">', *cells, "</node>\n")
    for index in range(len(graph.adjacency.store.bounds)):
        (edges,) = graph.adjacency.map(run, _edges, graph.directed, blocks=[index])
        for start in range(0, len(edges[0]), BATCH):
            sources, targets, weights = (as_arrow(each[start : start + BATCH]) for each in edges)
            ends = '<edge source="', names.take(sources), '" target="', names.take(targets)
            rest = ('">', _data("weight", weights), "</edge>\n") if len(weights) else ('"/>\n',)
            yield _lines(*ends, *rest)
    yield b"</graph>\n</graphml>\n"


def _edges(block: Block, directed: bool) -> tuple[Ints, Ints, Floats]:
    rows = block.start + np.arange(len(block.indptr) - 1).repeat(np.diff(block.indptr))
    once = directed | (rows < block.indices)
    weights = block.weights[once] if len(block.weights) else block.weights
    return rows[once], block.indices[once], weights


def _node_names(graph: Graph) -> pa.Array:
    """The ids; if they do not tell the nodes apart, with their sides, or else n0, n1, ..."""
    names = _escaped(graph.ids)
    if graph.sides is not None and len(names.unique()) < len(names):
        names = _joined(_escaped(graph.sides), ":", names)
    if len(names.unique()) < len(names):
        names = _joined("n", _escaped(as_arrow(np.arange(len(names)))))
    return names


def _type_name(kind: pa.DataType) -> str:
    if pa.types.is_signed_integer(kind):
        return "long"
    if pa.types.is_floating(kind):
        return "double"
    return "boolean" if pa.types.is_boolean(kind) else "string"


def _data(key: str, values: pa.Array) -> pa.Array:
    return _joined(f'<data key="{key}">', _escaped(values), "</data>").fill_null("")


def _escaped(values: pa.Array) -> pa.Array:
    if _type_name(values.type) != "string":
        return values.cast(pa.large_string())
    texts = printable_array(values)
    for character, entity in ENTITIES.items():
        texts = pc.replace_substring(texts, character, entity)
    return texts


def _joined(*pieces: str | pa.Array) -> pa.Array:
    """Element by element; null where any piece is."""
    return pc.binary_join_element_wise(
        *(pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*pieces, ""))
    )


def _lines(*pieces: str | pa.Array) -> memoryview:
    starts, text = text_buffers(_joined(*pieces))
    return text[starts[0] : starts[-1]].data
