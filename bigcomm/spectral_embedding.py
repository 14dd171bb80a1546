"""`embed`: the rows that a named method clusters, for every node."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.api import open_graph
from bigcomm.arrays import Array, Floats
from bigcomm.engine.run import Run, start_run, whole_number
from bigcomm.errors import InputError, ParameterError
from bigcomm.graph.graph import Graph
from bigcomm.io.columns import as_arrow, as_numpy
from bigcomm.io.options import ReadOptions
from bigcomm.methods.single import Clustered
from bigcomm.methods.table import METHODS, find_method
from bigcomm.options import pick, takes_options_of
from bigcomm.pipeline.components import Component, count_large, largest_components
from bigcomm.pipeline.fitting import share_communities


@dataclass(frozen=True, eq=False)
class SpectralEmbedding:
    """What `embed` returns. As an Arrow stream it has `node`, `vector_0`, `vector_1`, ...

    That of a bipartite graph has `side` too.

    Attributes
    ----------
    nodes, ids : the ids of the input as a NumPy array and as an Arrow array, sorted.
    vectors : a float32 row beside each of `nodes`; zeros for a node that was not solved.
    eigenvalues : one for each column.
    sides : of a bipartite graph, the column that each id came from.

    Examples
    --------
    >>> embed([(1, 2), (2, 3), (3, 4), (4, 1), (1, 3)], 2).vectors.shape
    (4, 2)
    """

    ids: pa.Array = field(repr=False)
    vectors: Floats = field(repr=False)
    eigenvalues: Floats
    sides: pa.DictionaryArray | None = field(default=None, repr=False)

    @cached_property
    def nodes(self) -> Array:
        """The ids of the input, sorted within each side."""
        return as_numpy(self.ids)

    def to_arrow(self) -> pa.Table:
        """The embedding as an Arrow table, with one row for each node.

        Returns
        -------
        The columns `node`, `side` for a bipartite graph, and `vector_0`, `vector_1`, ...

        Examples
        --------
        >>> embed([(1, 2), (2, 3), (3, 4), (4, 1), (1, 3)], 2).to_arrow().column_names
        ['node', 'vector_0', 'vector_1']
        """
        columns = {"node": self.ids} | ({} if self.sides is None else {"side": self.sides})
        columns |= {f"vector_{at}": as_arrow(vector) for at, vector in enumerate(self.vectors.T)}
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)


@takes_options_of(ReadOptions, start_run, but=("directed",))
def embed(
    source: Any,
    K: int,
    method: str = "rsc",
    *,
    min_component_size: int | None = None,
    nodes: Any = None,
    **options: Any,
) -> SpectralEmbedding:
    """Place every node in K dimensions, as a named method does before it runs k-means.

    Parameters
    ----------
    source : a `Graph`, or anything that `load` takes.
    K : the number of leading eigenvectors, and so of columns; `score+` may add one.
    method : `opca`, `npca` and `rsc-tau` give the eigenvectors themselves, and `rsc` and `scdre`
        their rows scaled to length 1. `score` and `score+` give their ratios to the first, whose
        own column is all ones.
    min_component_size, nodes, options : as for `detect`, the method's own (such as `tau`) included.

    Returns
    -------
    An object with `nodes`, `vectors` and `eigenvalues`, which is also an Arrow stream. Large
    components share the columns as they would share K communities, and each is zero in the others'
    columns. Nodes outside them have rows of zeros.

    Examples
    --------
    >>> edges = pa.table({"a": [1, 1, 2, 3, 4, 4, 5], "b": [2, 3, 3, 4, 5, 6, 6]})
    >>> found = embed(edges, 2, nodes=[7])
    >>> found.nodes.tolist(), found.vectors.shape
    ([1, 2, 3, 4, 5, 6, 7], (7, 2))
    >>> np.sign(found.vectors[:, 1] * found.vectors[0, 1]).astype(int).tolist()
    [1, 1, 1, -1, -1, -1, 0]
    """
    reading, resources = ReadOptions(**pick(options, ReadOptions)), pick(options, start_run)
    K, chosen = whole_number("K", K, 1), find_method(str(method).lower(), options)
    if not isinstance(recipe := chosen.recipe, Clustered):
        able = [name for name, each in METHODS.items() if isinstance(each.recipe, Clustered)]
        raise ParameterError(f"{method} has no embedding of its own; choose from {', '.join(able)}")
    if reading.directed or (isinstance(source, Graph) and source.directed):
        raise ParameterError("embed is for undirected graphs; leave out directed")
    with start_run(**resources) as run:
        graph = open_graph(source, replace(reading, directed=False), nodes, run, K, chosen)
        parts = _solved_components(graph, K, min_component_size, run)
        shares = share_communities(parts, K, run)
        found = [
            recipe.embed(part.adjacency, share, run, **options)
            for part, share in zip(parts, shares, strict=True)
        ]
        values = np.concatenate([pairs.values for _, pairs in found])
        run.reserve(4 * graph.n_nodes * len(values), "the embedding")
        vectors, first = np.zeros((graph.n_nodes, len(values)), np.float32), 0
        for part, (rows, pairs) in zip(parts, found, strict=True):
            stop = first + len(pairs.values)
            vectors[part.rows, first] = 1  # ratios leave out the first vector's own
            vectors[part.rows, stop - rows.shape[1] : stop] = rows
            first = stop
    return SpectralEmbedding(graph.ids, vectors, values, graph.sides)


def _solved_components(graph: Graph, K: int, least: int | None, run: Run) -> list[Component]:
    count = min(count_large(graph, K, least), K)
    if (usable := int(graph.component_sizes[:count].sum())) < K:
        raise InputError(f"K = {K} is more than the {usable} usable nodes of this graph; lower K")
    return largest_components(graph, count, run)
