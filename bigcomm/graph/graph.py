"""A loaded graph: its node ids, its matrix and the ledger of its input."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Ints
from bigcomm.engine.run import start_run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.io.columns import as_numpy


@dataclass(frozen=True, eq=False)
class Graph:
    """What `bigcomm.load` returns. Load once, and detect many times.

    Attributes
    ----------
    nodes, ids : the ids as a NumPy array and as an Arrow array, sorted. A bipartite graph lists the
        nodes of its first side, then those of its second, so an id may stand twice.
    sides : of a bipartite graph, the name of the column that each id came from; else None.
    n_nodes, n_edges, directed : its size and kind.
    component, component_sizes : each node's connected component, 0 for the largest; their sizes.
    report : the count of the rows that were read (`input`), `source`, `directed`, `bipartite` (None
        unless the caller or the format said), `weighted` and `warnings`.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.load([("a", "b"), ("b", "c"), ("x", "y")])
    >>> graph.n_nodes, graph.n_edges, graph.component_sizes.tolist()
    (5, 3, [3, 2])
    """

    ids: pa.Array = field(repr=False)
    adjacency: Adjacency = field(repr=False)
    component: Ints = field(repr=False)  # of each node; 0 is the largest
    component_sizes: Ints = field(repr=False)
    two_coloured: bool = field(repr=False)  # it has no odd cycle, whether or not it has `sides`
    report: dict[str, Any]
    sides: pa.DictionaryArray | None = field(default=None, repr=False)

    @cached_property
    def nodes(self) -> Array:
        """The ids, sorted within each side."""
        return as_numpy(self.ids)

    @property
    def n_nodes(self) -> int:
        """The number of nodes, with or without an edge."""
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        """The number of edges, without loops and repeats."""
        return self.adjacency.entries // (1 if self.directed else 2)

    @property
    def directed(self) -> bool:
        """Whether `a,b` and `b,a` are different edges."""
        return self.adjacency.reverse is not None

    def to_scipy(self) -> Any:
        """Copy the adjacency matrix into this process.

        Returns
        -------
        A SciPy `csr_array` of the weights, or of ones, in the order of `nodes`.

        Examples
        --------
        >>> import bigcomm
        >>> bigcomm.load([("a", "b")]).to_scipy().toarray().tolist()
        [[0.0, 1.0], [1.0, 0.0]]
        """
        from scipy.sparse import csr_array

        with start_run() as run:
            _, indptr, indices, weights = self.adjacency.gather(run)
        values = weights if self.adjacency.weighted else np.ones(len(indices))
        offsets = indptr.astype(np.int32) if len(indices) < 2**31 else indptr
        return csr_array((values, indices, offsets), shape=(self.n_nodes, self.n_nodes))

    def to_igraph(self) -> Any:
        """Copy the graph into igraph.

        Returns
        -------
        An `igraph.Graph` with the ids as `name` and any weights as `weight`. A bipartite graph has
        `side`, and igraph's own `type`, which is True on the second side.

        Examples
        --------
        >>> import bigcomm
        >>> bigcomm.load([("b", "a")]).to_igraph().vs["name"]
        ['a', 'b']
        """
        import igraph

        matrix = self.to_scipy().tocoo()
        once = slice(None) if self.directed else matrix.row < matrix.col
        edges = np.column_stack([matrix.row[once], matrix.col[once]])
        graph = igraph.Graph(n=self.n_nodes, edges=edges, directed=self.directed)
        graph.vs["name"] = self.nodes.tolist()
        if self.sides is not None:
            graph.vs["side"] = self.sides.to_pylist()
            graph.vs["type"] = (as_numpy(self.sides.indices) == 1).tolist()
        if self.adjacency.weighted:
            graph.es["weight"] = matrix.data[once].tolist()
        return graph
