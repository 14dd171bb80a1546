"""A random graph model: its truth, its mean, and its samples in memory or on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.engine.run import Run, start_run
from bigcomm.errors import ParameterError, ResourceError
from bigcomm.io.columns import as_arrow
from bigcomm.io.output import Location, write_table
from bigcomm.models.rates import Rates, Side, block_matrix, spread
from bigcomm.models.sampler import Sampler

if TYPE_CHECKING:
    from bigcomm.graph.graph import Graph

Distribution = Callable[[np.random.Generator, Floats], Array]
DISTRIBUTIONS: dict[str, Distribution] = {
    "constant": lambda rng, means: means,
    "exponential": lambda rng, means: rng.exponential(means),
    "poisson": lambda rng, means: rng.poisson(means),
    "uniform": lambda rng, means: rng.uniform(0, 2 * means),
}
MAX_DENSE_NODES = 10_000
ROW_GROUP = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A distribution over graphs on the nodes 0..n-1. The functions of `bigcomm.models` make one.

    The same seed gives the same edges in the same order, whatever the number of threads.

    Attributes
    ----------
    n, directed : the number of nodes, and whether each ordered pair is drawn by itself.
    labels, receiver_labels, memberships, P, theta : the truth, to score a result against.

    Examples
    --------
    >>> from bigcomm import models
    >>> model = models.sbm([3, 2], [[1, 0], [0, 1]])
    >>> model.labels.tolist(), model.sample().n_edges
    ([0, 0, 0, 1, 1], 4)
    """

    _rates: Rates
    directed: bool
    _weights: tuple[Rates, Distribution] | None = None

    def __repr__(self) -> str:
        return f"Model(n={self.n}, K={len(self._rates.P)}, directed={self.directed})"

    @property
    def n(self) -> int:
        """The number of nodes."""
        return len(self._rates.senders.theta)

    @property
    def P(self) -> Floats:
        """The rates between communities."""
        return self._rates.P.copy()

    @property
    def theta(self) -> Floats:
        """Each node's factor on its probabilities; the sender's in a co-block model."""
        return self._rates.senders.theta.copy()

    @property
    def labels(self) -> Ints:
        """Each node's community, or that of its largest share; the sender's in a co-block model."""
        return _labels(self._rates.senders)

    @property
    def receiver_labels(self) -> Ints:
        """The communities in which the nodes receive; `labels`, except in a co-block model."""
        return _labels(self._rates.receivers)

    @property
    def memberships(self) -> Floats:
        """The n x K shares; the sender's in a co-block model."""
        return self._rates.senders.shares[self._rates.senders.kinds]

    def expected(self) -> Floats:
        """The dense population matrix: the mean of the adjacency matrix, for small n.

        As in the papers, the diagonal follows the same formula, which keeps the rank at K,
        though samples have no loops.

        Returns
        -------
        An n x n array, for up to 10,000 nodes.

        Examples
        --------
        >>> from bigcomm.models import erdos_renyi
        >>> erdos_renyi(2, 0.25).expected().tolist()
        [[0.25, 0.25], [0.25, 0.25]]
        """
        if self.n > MAX_DENSE_NODES:
            raise ResourceError(
                f"expected() is n x n and takes up to {MAX_DENSE_NODES:,} nodes, not {self.n:,}"
            )
        nodes = np.arange(self.n)
        matrix = self._rates.at(nodes[:, None], nodes)
        diagonal = matrix.diagonal().copy()
        np.minimum(matrix, 1, out=matrix)
        np.fill_diagonal(matrix, diagonal)
        return matrix * self._weights[0].at(nodes[:, None], nodes) if self._weights else matrix

    def weighted(
        self,
        means: ArrayLike = 1,
        distribution: str | Distribution = "exponential",
        *,
        theta: ArrayLike | None = None,
    ) -> "Model":
        """The same model with a random weight on each edge.

        Parameters
        ----------
        means : the mean weight between each pair of communities, or one number for all.
        distribution : `constant`, `exponential`, `poisson`, `uniform`, or a function from a NumPy
            generator and an array of means to the weights. A weight of zero is no edge.
        theta : each node's factor on the means of its edges.

        Returns
        -------
        A new `Model`.

        Examples
        --------
        >>> from bigcomm.models import erdos_renyi
        >>> erdos_renyi(3, 1).weighted(2.5, "constant").edges()["weight"].to_pylist()
        [2.5, 2.5, 2.5]
        """
        draw = DISTRIBUTIONS.get(distribution) if isinstance(distribution, str) else distribution
        if not callable(draw):
            raise ParameterError(
                f"distribution must be a function or one of {', '.join(DISTRIBUTIONS)}, "
                f"not {distribution!r}"
            )
        matrix = spread(means, self._rates.P.shape, "means")
        block_matrix(matrix, directed=self.directed, square=False, name="means")
        factors = spread(theta, (self.n,), "theta")
        senders = replace(self._rates.senders, theta=factors)
        receivers = replace(self._rates.receivers, theta=factors)
        return replace(self, _weights=(Rates(senders, receivers, matrix), draw))

    def sample(self, seed: int = 0, *, threads: int | None = None) -> "Graph":
        """Draw a graph. All the nodes are in it, with or without an edge.

        Parameters
        ----------
        seed : the same one gives the same edges.
        threads : by default, all that this process may use.

        Returns
        -------
        A `Graph`, which `detect` takes.

        Examples
        --------
        >>> from bigcomm.models import erdos_renyi
        >>> erdos_renyi(4, 1).sample().n_edges
        6
        """
        from bigcomm.api import load

        edges = self.edges(seed, threads=threads)
        return load(edges, nodes=np.arange(self.n), directed=self.directed, threads=threads)

    def edges(self, seed: int = 0, *, threads: int | None = None) -> pa.Table:
        """Draw the same graph as an Arrow table: `source`, `target` and perhaps `weight`.

        Parameters
        ----------
        seed, threads : as for `sample`.

        Returns
        -------
        A table with one row for each edge, grouped by `source`.

        Examples
        --------
        >>> from bigcomm.models import erdos_renyi
        >>> erdos_renyi(2, 1).edges().num_rows
        1
        """
        size = self._sampler.rough_edges * (24 if self._weights else 16)
        with start_run(seed=seed, threads=threads) as run:
            run.reserve(int(size), "a table of the edges", "stream them to a file with write()")
            return pa.Table.from_batches(self._draw(range(len(self._sampler.tasks)), run))

    def write(
        self,
        path: Location,
        seed: int = 0,
        *,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        """Stream the same edges to a Parquet, CSV or TSV file, atomically.

        Memory follows the nodes and not the edges. A node without an edge is not in the file.

        Parameters
        ----------
        path : a file or a URL, whose ending gives the format.
        seed, threads : as for `sample`.
        progress : show a bar (default: on a terminal).

        Examples
        --------
        >>> import tempfile, bigcomm
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     bigcomm.models.erdos_renyi(4, 1).write(f"{folder}/edges.csv")
        ...     bigcomm.load(f"{folder}/edges.csv").n_edges
        6
        """
        columns = dict.fromkeys(("source", "target"), pa.int64())
        schema = pa.schema(columns | ({"weight": pa.float64()} if self._weights else {}))
        with start_run(seed=seed, threads=threads, progress=progress) as run:
            batches = pa.RecordBatchReader.from_batches(schema, self._stream(schema, run))
            write_table(batches, path)

    def _stream(self, schema: pa.Schema, run: Run) -> Iterator[pa.RecordBatch]:
        """The edges in batches of ROW_GROUP rows."""
        tasks, step = range(len(self._sampler.tasks)), 8 * run.threads.count
        rest = pa.Table.from_batches([], schema)
        with run.bar("sampling", len(tasks), "blocks") as advance:
            for start in tasks[::step]:
                drawn = self._draw(tasks[start : start + step], run)
                rest = pa.Table.from_batches(rest.to_batches() + drawn)
                while rest.num_rows >= (ROW_GROUP if start + step < len(tasks) else 1):
                    yield from rest[:ROW_GROUP].combine_chunks().to_batches()
                    rest = rest[ROW_GROUP:]
                advance(len(drawn))

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._rates, self.directed)

    def _draw(self, tasks: range, run: Run) -> list[pa.RecordBatch]:
        sampler = self._sampler

        def draw(task: int) -> pa.RecordBatch:
            rng = run.rng(f"edges {task}")
            source, target = sampler.draw(sampler.tasks[task], rng)
            columns = {"source": source, "target": target}
            if self._weights:
                means, distribution = self._weights
                columns["weight"] = _checked(distribution(rng, means.at(source, target)), source)
                columns = {name: data[columns["weight"] > 0] for name, data in columns.items()}
            return pa.RecordBatch.from_arrays(list(map(as_arrow, columns.values())), list(columns))

        return run.threads.map(draw, tasks)


def _checked(weights: Array, source: Ints) -> Floats:
    weights = np.asarray(weights, np.float64)
    if weights.shape != source.shape or not ((weights >= 0) & (weights < np.inf)).all():
        raise ParameterError("the distribution must give one finite weight >= 0 for each mean")
    return weights


def _labels(side: Side) -> Ints:
    return side.shares.argmax(axis=1).astype(np.int32)[side.kinds]
