"""Operators are data: the adjacency matrix, a diagonal and a rank-one term."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike

from bigcomm.arrays import Floats, Mask
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.errors import ParameterError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.product import block_product
from bigcomm.kernels.tall import mix_columns, scale_rows
from bigcomm.linalg.tall import lanes, tall_block, unscaled


class Pencil(Protocol):
    """All that a solver sees: the problem B y = λ M y, with M diagonal and B symmetric.

    Its pairs are those of the symmetric scale M^(-1/2) B M^(-1/2), whose vectors are M^(1/2) y.
    Working on y spares the product a second random read, of M, for each edge.
    """

    @property
    def mass(self) -> Floats:
        """The diagonal of M, in float32."""

    @property
    def scale(self) -> float: ...

    @property
    def bulk(self) -> tuple[float, float]:
        """A guess at the interval that holds the noise eigenvalues, before `scale`."""

    @property
    def work_blocks(self) -> int:
        """The tall blocks that a product needs beside its input and output."""

    def apply(
        self, x: Floats, out: Floats, run: Run, a: float = 1.0, b: float = 0.0, c: float = 0.0
    ) -> Floats:
        """Set out = a M^(-1) B x + b x + c out on tall blocks; return its squared M-norms."""


@dataclass(frozen=True, eq=False)
class Operator:
    """scale M^(-1/2) (unit A + uniform 11') M^(-1/2).

    M has mean 1 and `unit` makes up for that, so weights of any size suit float32.
    """

    graph: Adjacency
    mass: Floats
    unit: float
    uniform: float = 0.0
    scale: float = 1.0

    work_blocks = 0

    @cached_property
    def bulk(self) -> tuple[float, float]:
        # Twice the root of the spectral radius of the entries' variances, taken as rank one.
        variances = np.square(self.graph.degrees * self.unit) / np.maximum(self.graph.counts, 1)
        scaled = variances / self.mass
        radius = scaled @ scaled / max(variances.sum(), 1e-300)
        edge = max(2 * float(np.sqrt(radius)), 1e-3)
        return -edge, edge

    def apply(
        self, x: Floats, out: Floats, run: Run, a: float = 1.0, b: float = 0.0, c: float = 0.0
    ) -> Floats:
        offset = np.zeros(x.shape[1], x.dtype)
        if self.uniform:
            sums = run.threads.rows(lambda rows: np.ones(len(x[rows]), x.dtype) @ x[rows], len(x))
            offset += self.uniform * np.sum(sums, axis=0, dtype=float)
        run.products += 1
        factors = (self.unit, float(a), float(b), float(c))
        norms = self.graph.map(run, _product, x, offset, factors, rows=(self.mass, out))
        return sum(norms[1:], norms[0].astype(float))

    def largest_star(self) -> float:
        """About the eigenvalue that the greatest hub makes with its neighbours, before `scale`."""
        hub = self.graph.counts.argmax()
        squares = (self.graph.degrees[hub] * self.unit) ** 2 / self.graph.counts[hub]
        lightness = (self.graph.degrees / self.mass).sum() / self.graph.volume
        return float(np.sqrt(squares / self.mass[hub] * lightness))

    def within(self, hubs: Adjacency, mask: Mask) -> Self:
        """The rows and columns of `mask`, given their graph. Its eigenvalues interlace these."""
        return replace(self, graph=hubs, mass=self.mass[mask])

    def multiply(self, x: Floats, run: Run) -> Floats:
        """The symmetric operator times a vector or a matrix of any width."""
        return multiply(self, x, run) * np.float32(self.scale)


@dataclass(frozen=True)
class Gram:
    """L'L for L = O^(-1/2) A P^(-1/2): `out` holds A and O, and `into` holds A' and P."""

    out: Operator
    into: Operator
    scale: float = 1.0
    _halfway: list[Floats] = field(default_factory=list)  # kept, as fresh pages are slow to touch

    work_blocks = 1

    @property
    def mass(self) -> Floats:
        return self.into.mass

    @property
    def bulk(self) -> tuple[float, float]:
        return 0.0, self.out.bulk[1] * self.into.bulk[1]

    def apply(
        self, x: Floats, out: Floats, run: Run, a: float = 1.0, b: float = 0.0, c: float = 0.0
    ) -> Floats:
        if b:
            own, others = (np.full(x.shape[1], factor, x.dtype) for factor in (c, b))
            run.threads.rows(lambda rows: mix_columns(out[rows], own, x[rows], others), len(x))
        if [(kept.shape, kept.dtype) for kept in self._halfway] != [(x.shape, x.dtype)]:
            self._halfway[:] = [tall_block(len(x), x.shape[1], x.dtype)]
        self.out.apply(x, self._halfway[0], run)
        return self.into.apply(self._halfway[0], out, run, a, 0.0, 1.0 if b else c)


def _product(
    block: Block, x: Floats, offset: Floats, factors: Any, mass: Floats, out: Floats
) -> Floats:
    unit, a, b, c = factors
    own, norms = x[block.start : block.start + len(out)], np.zeros(x.shape[1], x.dtype)
    _, indptr, indices, weights = block
    block_product(
        indptr, indices, weights, unit, x, lanes(x), offset, own, mass, a, b, c, out, norms
    )
    return norms


def multiply(
    pencil: Pencil,
    x: Floats,
    run: Run,
    column_mass: Floats | None = None,
    dtype: DTypeLike = np.float32,
) -> Floats:
    """The pencil's symmetric form, before `scale`, times a vector or a matrix of any width."""
    columns = x.reshape(len(x), -1)
    block = unscaled(columns, pencil.mass if column_mass is None else column_mass, run, dtype)
    out = tall_block(len(x), block.shape[1], dtype)
    pencil.apply(block, out, run)
    del block
    product = np.empty(columns.shape, dtype)

    def rescale(rows: slice) -> None:
        scale_rows(out[rows], np.sqrt(pencil.mass[rows], dtype=dtype), product[rows])

    run.threads.rows(rescale, len(x))
    return product.reshape(x.shape)


def adjacency(graph: Adjacency) -> Operator:
    """A itself."""
    mean = graph.mean_degree
    return Operator(graph, np.ones(graph.n, np.float32), 1 / mean, scale=mean)


def regularized_laplacian(
    graph: Adjacency, tau: float | None = None, *, complete: bool = False
) -> Operator:
    """(D + tau I)^(-1/2) A (D + tau I)^(-1/2); by default tau is the mean degree.

    With `complete`, tau / n is also added to every entry of A.
    """
    mean = graph.mean_degree
    tau = mean if tau is None else tau
    if not 0 <= tau < np.inf:
        raise ParameterError(f"tau must be a finite number of at least 0, not {tau!r}")
    unit = 1 / (mean + tau)
    mass = ((graph.degrees + tau) * unit).astype(np.float32)
    np.maximum(mass, 1e-24, out=mass)  # an isolated node, where tau is 0
    return Operator(graph, mass, unit, tau * unit / graph.n if complete else 0.0)
