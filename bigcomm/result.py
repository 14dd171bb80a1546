"""What `detect` returns, and its table."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.errors import ParameterError
from bigcomm.io.columns import as_arrow, as_numpy, text_array
from bigcomm.io.output import write_table
from bigcomm.io.tables import by_side, match_ids
from bigcomm.stored import FORMAT_VERSION

STATUSES = ("assigned", "isolated", "small_component", "surplus_component")


class Embedding(NamedTuple):
    """Rows of the leading vectors of the largest component: a seeded sample, and the corners."""

    rows: Ints  # positions in `nodes`, rising
    vectors: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `bigcomm.detect` returns. What a method does not give is None.

    Attributes
    ----------
    nodes, ids : the ids of the input as a NumPy array and as an Arrow array, sorted. The other
        arrays of nodes run beside them.
    sides : of a bipartite graph, the name of the column that each id came from.
    labels : each node's community, or -1 for none. Without `previous` or `fixed`, 0 is the largest.
    K, numbers : how many communities there are, and their numbers, rising.
    levels : with `hierarchy=True`, nested arrays of labels, coarsest first; `labels` is one.
    confidence : of `auto`, the chance that a label is right if the block model holds.
    memberships : of the mixed methods, a column of shares for each of `numbers`.
    corners, P, theta : of the mixed methods, a pure node of each community, the rates between
        communities, and each node's factor on those rates.
    sender, receiver : of the directed methods, a node's community in each role.
    component : each node's connected component; 0 is the largest.
    eigenvalues : those that a spectral method used; empty for `auto`, `leiden` and `mixed`.
    report : the record of the run, ready for JSON: `modularity`, `sizes`, `signal`, `warnings`
        and more.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.sbm([60, 40], [[0.4, 0.02], [0.02, 0.4]]).sample()
    >>> result = bigcomm.detect(graph)
    >>> result.nodes[58:62].tolist(), result.labels[58:62].tolist()
    ([58, 59, 60, 61], [0, 0, 1, 1])
    """

    ids: pa.Array
    labels: Ints
    K: int
    numbers: Ints  # of the communities, rising: 0..K-1 unless `previous` or `fixed` had others
    unused: dict[str, int]  # the lowest number that each column of communities has never used
    origin: dict[str, Any]  # by which a later run knows that nothing has changed
    eigenvalues: Floats
    report: dict[str, Any]
    status_codes: Ints  # positions in STATUSES
    component: Ints
    embedding: Embedding
    sides: pa.DictionaryArray | None = None  # of a bipartite graph: the column of each id
    levels: list[Ints] | None = None
    memberships: Floats | None = None
    confidence: Floats | None = None
    sender: Ints | None = None
    receiver: Ints | None = None
    corner_rows: Ints | None = None
    P: Floats | None = None
    theta: Floats | None = None

    @cached_property
    def nodes(self) -> Array:
        """The ids of the input, sorted; those of a bipartite graph within each of its `sides`."""
        return as_numpy(self.ids)

    @property
    def corners(self) -> Array | None:
        """For the mixed methods, the id of a pure node of each community."""
        return None if self.corner_rows is None else self.nodes[self.corner_rows]

    def __repr__(self) -> str:
        return (
            f"Result(method={self.report['method']!r}, K={self.K}, nodes={len(self.ids)}, "
            f"modularity={self.report['modularity']:.3f})"
        )

    def to_arrow(self) -> pa.Table:
        """The result as an Arrow table, with one row for each node.

        DuckDB and Polars also take the `Result` itself.

        Returns
        -------
        The columns `node`, `community`, `status` and `component`, and whichever of `side`,
        `level_0`, ..., `membership_0`, ..., `confidence`, `sender` and `receiver` the result has.

        Examples
        --------
        >>> import bigcomm
        >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
        >>> bigcomm.detect(graph, 3, method="rsc").to_arrow().column_names
        ['node', 'community', 'status', 'component']
        """
        columns = {
            "node": self.ids,
            **({} if self.sides is None else {"side": self.sides}),
            "community": as_arrow(self.labels),
            "status": pa.DictionaryArray.from_arrays(
                as_arrow(self.status_codes), text_array(STATUSES)
            ),
            "component": as_arrow(self.component),
        }
        for depth, level in enumerate(self.levels or ()):
            columns[f"level_{depth}"] = as_arrow(level)
        if self.memberships is not None:
            for number, column in zip(self.numbers, self.memberships.T, strict=True):
                columns[f"membership_{number}"] = as_arrow(column)
        for name in ("confidence", "sender", "receiver"):
            if (column := getattr(self, name)) is not None:
                columns[name] = as_arrow(column)
        metadata = {
            "bigcomm.format": str(FORMAT_VERSION),
            "bigcomm.unused": json.dumps(self.unused),
            "bigcomm.origin": json.dumps(self.origin),
        }
        return pa.Table.from_arrays(list(columns.values()), list(columns), metadata=metadata)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_pandas(self) -> Any:
        """The result as a pandas `DataFrame`, with one row for each node.

        Returns
        -------
        The columns of `to_arrow`.

        Examples
        --------
        >>> import bigcomm
        >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
        >>> bigcomm.detect(graph, 3).to_pandas()["community"].nunique()
        3
        """
        return self.to_arrow().to_pandas()

    def sets(self, threshold: float | None = None) -> list[set[Any]]:
        """The communities as sets of ids, as NetworkX takes them.

        Parameters
        ----------
        threshold : for the mixed methods, the least membership that puts a node in a set, above 0
            and at most 1. A node may then be in several sets, or in none.

        Returns
        -------
        A set for each of `numbers`. Without `threshold`, a set of its own follows for each node
        that has no community, as NetworkX demands a partition of all nodes. Where an id stands on
        both sides of a bipartite graph, all members are pairs `(side, id)`.

        Examples
        --------
        >>> import bigcomm, networkx
        >>> graph = networkx.barbell_graph(6, 0)
        >>> sorted(bigcomm.detect(graph, 2).sets(), key=min)
        [{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9, 10, 11}]
        """
        members = self.nodes.tolist()
        if self.sides is not None and len(set(members)) < len(members):
            members = list(zip(self.sides.to_pylist(), members, strict=True))
        if threshold is None:
            found: dict[int, set[Any]] = {number: set() for number in self.numbers.tolist()}
            alone = found[-1] = set()
            for member, label in zip(members, self.labels.tolist(), strict=True):
                found[label].add(member)
            del found[-1]
            return [*found.values(), *({member} for member in sorted(alone))]
        if self.memberships is None:
            raise ParameterError("threshold needs memberships; use a method such as mixed")
        if not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
            raise ParameterError(f"threshold must be above 0 and at most 1, not {threshold!r}")
        return [set(compress(members, column >= threshold)) for column in self.memberships.T]

    def labels_of(self, ids: Any, side: str | None = None) -> Ints:
        """The labels of some nodes, in their order.

        Parameters
        ----------
        ids : any collection of ids, such as a column, a NetworkX graph or an igraph graph's `vs`.
        side : of a bipartite graph, the name of the column that these ids are from. It is needed
            where an id stands on both sides.

        Returns
        -------
        An int32 array, with -1 for a node that has no community or is not in the result.

        Examples
        --------
        >>> import bigcomm, networkx
        >>> graph = networkx.disjoint_union(networkx.complete_graph(9), networkx.complete_graph(6))
        >>> bigcomm.detect(graph).labels_of([14, 99, 0]).tolist()
        [1, -1, 0]
        """
        if hasattr(ids, "attribute_names") and hasattr(ids, "indices"):  # igraph's vertices
            ids = ids["name"] if "name" in ids.attribute_names() else ids.indices
        known, labels = self.ids, self.labels
        sides = {} if self.sides is None else by_side(as_arrow(np.arange(len(known))), self.sides)
        if side is not None:
            if side not in sides:
                raise ParameterError(f"there is no side {side!r}; the sides are {list(sides)}")
            known, labels = known.take(sides[side]), labels[as_numpy(sides[side])]
        elif sides and len(known.unique()) < len(known):
            raise ParameterError(f"some ids stand on both sides; pass side, one of {list(sides)}")
        return np.append(labels, np.int32(-1))[match_ids(ids, known)]

    def write(self, path: str | os.PathLike[str], *, filesystem: Any = None) -> None:
        """Write the table. A failure leaves `path` as it was.

        Parameters
        ----------
        path : a file or URL that ends in `.parquet`, `.csv` or `.tsv`. Parquet keeps the report.
        filesystem : a `pyarrow.fs` file system that holds `path`.

        Examples
        --------
        >>> import bigcomm, tempfile
        >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     bigcomm.detect(graph, 3).write(f"{folder}/communities.parquet")
        ...     os.listdir(folder)
        ['communities.parquet']
        """
        metadata = {"bigcomm.report": json.dumps(self.report)}
        write_table(self.to_arrow(), path, metadata, filesystem=filesystem)
