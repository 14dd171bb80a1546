"""igraph and NetworkX graphs, and the graph formats that igraph parses."""

import html
import re
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Ints
from bigcomm.errors import InputError, ParameterError
from bigcomm.io.columns import as_arrow
from bigcomm.io.edges import EdgeSource
from bigcomm.io.files import reading
from bigcomm.io.formats.typed import table_parts
from bigcomm.io.ids.hashing import parse_integers
from bigcomm.io.ids.kinds import ids_from_values
from bigcomm.io.limits import check_declared_size, read_whole
from bigcomm.io.locations import File
from bigcomm.io.naming import usual_amounts, usual_weight
from bigcomm.io.options import ReadOptions

_READERS = {"gml": "GML", "graphml": "GraphML", "pajek": "Pajek"}
# Above measured peaks: times the size of the text, and bytes for each node that Pajek declares.
_GROWTH = {"gml": 20, "graphml": 8, "pajek": 25}
_PAJEK_NODE_BYTES = 300
_PAJEK_SECTION = re.compile(r"(?im)^[ \t]*\*([a-z]+)(.*)\n?((?:\s*%.*)*+\s*[^*\s])?")
_PAJEK_ARCS, _PAJEK_EDGES = {"arcs", "arcslist", "matrix"}, {"edges", "edgeslist"}
_PAJEK_OTHERS = {"network", "vertices", "partition", "vector", "permutation", "cluster"}


def open_graph_file(file: File, options: ReadOptions, room: int, form: str) -> EdgeSource:
    """A GML, GraphML or Pajek file."""
    import igraph

    faults = igraph.InternalError, ValueError, NotImplementedError, OverflowError, SystemError
    with reading(file, _READERS[form], *faults):
        # Decoding is a check too: igraph aborts the process on bytes that are not UTF-8.
        text = read_whole(file, options.encoding, _GROWTH[form], room).decode("utf-8-sig")
        if form == "pajek":
            text = _checked_pajek(file, text, options, room)
        if form == "graphml":
            _check_graphml(file, text, options)
        # igraph reads only from a real file.
        with tempfile.TemporaryFile() as copy:
            copy.write(text.encode())
            del text
            copy.seek(0)
            with warnings.catch_warnings(action="always", record=True) as remarks:
                graph = getattr(igraph.Graph, f"Read_{_READERS[form]}")(copy)
        if form == "pajek" and "weight" in graph.es.attributes():
            # The format's default, for which igraph gives NaN.
            graph.es["weight"] = [1 if np.isnan(each) else each for each in graph.es["weight"]]
        source = open_igraph(graph, options, file.name, _file_ids(graph, form, file.name))
    texts = (str(remark.message).partition(" Location:")[0] for remark in remarks or ())
    # Ids and the weight are single values, and `_unescaped` sees to the entities.
    told = [text for text in texts if not re.search("Composite|entities|'id'", text)]
    source.warnings += [f"{file}: igraph says: {text}" for text in list(dict.fromkeys(told))[:3]]
    return source


def _checked_pajek(file: File, text: str, options: ReadOptions, room: int) -> str:
    """igraph skips unknown sections, and takes the direction from the last, even an empty one."""
    filled, empty = set(), []
    for section in _PAJEK_SECTION.finditer(text):
        name = section[1].lower()
        if name not in _PAJEK_ARCS | _PAJEK_EDGES | _PAJEK_OTHERS:
            raise InputError(
                f"{file} has a section *{section[1]}, which is not Pajek's own; call it *Edges or "
                "*Arcs if it lists the edges, or remove it"
            )
        if name == "vertices" and (
            count := re.match(r"\s*(\d{1,30})", text[section.end(1) :][:99])
        ):
            check_declared_size(file.name, int(count[1]), _PAJEK_NODE_BYTES, room)
        if section[3]:
            filled.add(name)
        elif name not in _PAJEK_OTHERS:
            empty.append(section.start(1) - 1)
    if options.directed and filled & _PAJEK_ARCS and filled & _PAJEK_EDGES:
        raise InputError(
            f"{file} has both *Arcs and *Edges, which can be read together only without "
            "direction; list each edge as two arcs, or read the graph as undirected"
        )
    # Their stars become the marks of comments.
    return "%".join(text[start + 1 : stop] for start, stop in pairwise([-1, *empty, len(text)]))


def _check_graphml(file: File, text: str, options: ReadOptions) -> None:
    """Refuse what igraph would leave out."""
    if len(re.findall(r"<graph[\s>]", text)) > 1 or "<hyperedge" in text:
        raise InputError(
            f"{file} has nested or several graphs, or hyperedges, whose edges would be lost; "
            "export it as one flat graph"
        )
    for key in re.findall(r"<key\s[^>]*", text):
        fields = dict(re.findall(r"""([\w.]+)\s*=\s*["']([^"']*)""", key))
        name = fields.get("attr.name", "")
        usual = usual_weight([name]) is not None or usual_amounts([name])
        wanted = usual if options.weight in (None, True) else name == options.weight
        if wanted and fields.get("for", "all") == "all":
            raise InputError(
                f"{file}: the weights {name!r} would be lost, as their key is for='all'; make it "
                "for='edge', or pass weight=False to ignore weights"
            )
    other = "false" if re.search(r"""edgedefault\s*=\s*["']directed""", text) else "true"
    if options.directed and re.search(rf"""<edge\s[^>]*\bdirected\s*=\s*["']{other}""", text):
        raise InputError(
            f"{file} has edges whose direction is not its edgedefault, which can be read only "
            "without direction; make all edges alike, or read the graph as undirected"
        )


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
    key = _weight_key(graph.es.attributes(), lambda key: graph.es[key], options, name)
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

    def values(key: str) -> list[Any]:
        return [data.get(key, 1) for _, _, data in edges]

    key = _weight_key(sorted(keys), values, options, name)
    return _from_positions(
        name,
        ids_from_values(position, name),
        np.array([position[node] for edge in edges for node in edge[:2]], np.int64),
        None if key is None else values(key),
        both_ways=options.directed and not graph.is_directed(),
    )


def _weight_key(
    keys: list[str], values: Callable[[str], list[Any]], options: ReadOptions, name: str
) -> str | None:
    if options.columns is not None:
        raise ParameterError(f"{name} has no columns to name; leave out columns=")
    if options.bipartite:
        raise ParameterError(f"{name} has one space of ids already; leave out bipartite=")
    if options.weight is False:
        return None
    amounts = (
        at
        for at in usual_amounts(keys)
        if all(isinstance(each, Real | None) for each in values(keys[at]))
    )
    if (usual := usual_weight(keys)) is None:
        usual = next(amounts, None)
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
