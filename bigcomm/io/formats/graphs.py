"""igraph and NetworkX graphs, and the graph formats that igraph parses."""

import html
import re
import tempfile
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Ints
from bigcomm.errors import InputError, ParameterError
from bigcomm.io.columns import as_arrow
from bigcomm.io.edges import EdgeSource
from bigcomm.io.files import open_bytes, reading
from bigcomm.io.formats.arrow import table_parts
from bigcomm.io.ids.hashing import parse_integers
from bigcomm.io.ids.kinds import ids_from_values
from bigcomm.io.limits import check_declared_size
from bigcomm.io.naming import usual_weight
from bigcomm.io.options import ReadOptions

_READERS = {"gml": "GML", "graphml": "GraphML", "pajek": "Pajek"}


def open_graph_file(path: Path, options: ReadOptions, form: str) -> EdgeSource:
    """A GML, GraphML or Pajek file."""
    import igraph

    faults = igraph.InternalError, ValueError, NotImplementedError, OverflowError, SystemError
    with reading(path, _READERS[form], *faults):
        with closing(open_bytes(path, options.encoding)) as stream:
            # Decoding is a check too: igraph aborts the process on bytes that are not UTF-8.
            text = stream.read().decode("utf-8-sig")
        if form == "pajek" and (
            declared := re.search(r"(?im)^[ \t]*\*vertices\s+(\d{1,30})", text)
        ):
            check_declared_size(str(path), int(declared[1]))
        # igraph reads only from a real file.
        with tempfile.TemporaryFile() as copy:
            copy.write(text.encode())
            del text
            copy.seek(0)
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                graph = getattr(igraph.Graph, f"Read_{_READERS[form]}")(copy)
        if form == "pajek" and "weight" in graph.es.attributes():
            # The format's default, for which igraph gives NaN.
            graph.es["weight"] = [1 if np.isnan(each) else each for each in graph.es["weight"]]
        source = open_igraph(graph, options, str(path), _file_ids(graph, form, str(path)))
    if "value" in graph.es.attributes() and not source.weighted and options.weight is None:
        source.warnings.append(
            f"{path}: the edge attribute 'value' is left out; pass weight='value' to use it as "
            "the weight, or weight=False to silence this"
        )
    return source


def _file_ids(graph: Any, form: str, name: str) -> pa.Array:
    """The file's own ids, unless they only count the nodes, and names tell all nodes apart."""
    count = graph.vcount()
    ids = _distinct(graph, "id") or list(range(1, count + 1))
    counting = [*range(count)], [*range(1, count + 1)], [f"n{at}" for at in range(count)]
    if ids in counting:
        label = _distinct(graph, "label") if form == "gml" else None
        ids = label or _distinct(graph, "name") or ids
    column = ids_from_values(ids, name)
    integers = parse_integers(column) if column.type == pa.large_string() else None
    return column if integers is None else integers


def _distinct(graph: Any, key: str) -> list[Any] | None:
    """A node attribute that could serve as ids."""
    values = list(map(_unescaped, graph.vs[key])) if key in graph.vs.attributes() else []
    usable = {value for value in values if (value if isinstance(value, str) else value % 1 == 0)}
    return values if len(usable) == graph.vcount() else None


def _unescaped(value: Any) -> Any:
    """igraph leaves numeric entities, as in the GML of NetworkX and for & in GraphML ids."""
    if not isinstance(value, str):
        return value
    return re.sub(r"&#\d{1,7};", lambda entity: html.unescape(entity[0]), value)


def open_igraph(
    graph: Any, options: ReadOptions, name: str = "the graph", ids: pa.Array | None = None
) -> EdgeSource:
    """An igraph graph; its ids are the `name` attribute if there is one, else 0..n-1."""
    if ids is None and "name" in graph.vs.attributes():
        names = graph.vs["name"]
        if None in names or len(set(names)) < len(names):
            raise InputError(
                f"{name} has vertices whose names are missing or repeated; mend them, or delete "
                "the attribute 'name' to use the vertex numbers"
            )
        ids = ids_from_values(names, name)
    key = _weight_key(graph.es.attributes(), options, name)
    return _from_positions(
        name,
        as_arrow(np.arange(graph.vcount())) if ids is None else ids,
        np.array(graph.get_edgelist(), np.int64),
        None if key is None else graph.es[key],
        both_ways=options.directed and not graph.is_directed(),
    )


def open_networkx(graph: Any, options: ReadOptions) -> EdgeSource:
    """A NetworkX graph of any class."""
    name = "the graph"
    position = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    keys = {key for _, _, data in edges for key in data if isinstance(key, str)}
    key = _weight_key(sorted(keys), options, name)
    return _from_positions(
        name,
        ids_from_values(position, name),
        np.array([position[node] for edge in edges for node in edge[:2]], np.int64),
        None if key is None else [data.get(key, 1) for _, _, data in edges],
        both_ways=options.directed and not graph.is_directed(),
    )


def _weight_key(keys: list[str], options: ReadOptions, name: str) -> str | None:
    if options.columns is not None:
        raise ParameterError(f"{name} has no columns to name; leave out columns=")
    if options.weight is False:
        return None
    usual = usual_weight(keys)
    key = options.weight
    if key is None or key is True:
        key = keys[usual] if usual is not None else key and "weight"
    if key is not None and key not in keys:
        raise InputError(f"{name} has no edge attribute {key!r}; it has {keys}")
    return None if key is None else str(key)


def _from_positions(
    name: str, ids: pa.Array, ends: Ints, weights: list[Any] | None, *, both_ways: bool
) -> EdgeSource:
    ends = ends.reshape(-1, 2)
    rows = np.arange(len(ends))
    if both_ways:
        mirrored = np.flatnonzero(ends[:, 0] != ends[:, 1])
        ends, rows = np.concatenate([ends, ends[mirrored, ::-1]]), np.concatenate([rows, mirrored])
    columns = [ids.take(as_arrow(end)) for end in ends.T]
    if weights is not None:
        with reading(name, "a graph with numbers for weights", ValueError, TypeError):
            columns.append(as_arrow(np.array(weights, np.float64)[rows]))
    table = pa.Table.from_arrays(columns, names=["source", "target", "weight"][: len(columns)])
    source = EdgeSource(name, table_parts(table, name), weights is not None, len(table))
    return replace(source, declared_nodes=ids)
