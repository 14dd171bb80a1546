"""A rough look at the leading eigenpairs, and what they say about a split into K communities."""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.embedding.kmeans import kmeans, nearest_centres
from bigcomm.embedding.rows import unit_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import Operator, regularized_laplacian
from bigcomm.linalg.pairs import GAP, Eigenpairs, is_mirrored
from bigcomm.membership.vertex_hunting import successive_projection

WEAK_GAP = 1.05  # noise does not open so wide a gap
ROUGH = 1 << 17  # entries from which the vectors are found only roughly


@dataclass(frozen=True)
class Spectrum:
    pairs: Eigenpairs  # K + 1 of them
    K: int
    gap: float  # the K-th eigenvalue over the next
    surplus: float  # that next one over the edge of the noise
    bipartite: bool = False

    @property
    def clear(self) -> bool:
        """The graph looks like a block model with K communities."""
        return self.gap > GAP

    @property
    def crowded(self) -> bool:
        """It has more structure than K communities can hold, as most real networks do."""
        return not self.clear and self.surplus > GAP

    @property
    def faint(self) -> bool:
        """The K-th community is lost in the noise, or nearly so."""
        return not self.clear and not self.crowded

    @property
    def distinct(self) -> bool:
        """Just K eigenvalues stand out, if only a little."""
        return self.gap > WEAK_GAP and not self.crowded

    def narrowest(self, run: Run) -> float:
        """The fewest nodes over which one of the vectors is spread: 1 / sum(v ** 4)."""
        vectors = self.pairs.vectors

        def fourth_powers(rows: slice) -> Floats:
            squares = np.square(vectors[rows])
            return np.einsum("ij,ij->j", squares, squares)

        return 1 / float(np.sum(run.threads.rows(fourth_powers, len(vectors)), 0)[: self.K].max())

    def partitions(self, run: Run) -> list[Ints]:
        """Starts from k-means on the directions of the rows."""
        if self.clear:
            return [_fill_empty(self._by_right_angles(run), self.K)]
        # Without a wide gap the next vector may matter as much (Jin, Ke and Luo, "Improvements on
        # SCORE, especially for weak signals").
        return [_fill_empty(self._by_kmeans(self.K + extra, run), self.K) for extra in (0, 1)]

    def _by_right_angles(self, run: Run) -> Ints:
        """A block model's K directions are at right angles, so pick such ones from spare centres.

        This avoids the optima of k-means in which two communities share a centre.
        """
        vectors = self.pairs.leading(self.K).vectors
        points = unit_rows(vectors, run)
        # Drawn by squared length, the rows come equally from all communities, and not from tails.
        step = len(points) // (2000 * self.K) + 1
        lengths = np.cumsum(np.einsum("ij,ij->i", vectors[::step], vectors[::step]), dtype=float)
        marks = np.linspace(0, lengths[-1], 200 * self.K + 2)[1:-1]
        some = points[np.unique(np.searchsorted(lengths, marks)) * step]
        centres = kmeans(some, min(2 * self.K, len(some)), run, starts=1).centres
        chosen = centres[successive_projection(centres, self.K, run)]
        return nearest_centres(points, unit_rows(chosen, run), run)

    def _by_kmeans(self, columns: int, run: Run) -> Ints:
        points = self.pairs.vectors[:, :columns] * self.pairs.values[:columns].astype(np.float32)
        starts = int(np.clip(2e6 / (points.size * self.K), 1, 10))
        return kmeans(unit_rows(points, run), self.K, run, starts=starts).labels


def _fill_empty(labels: Ints, K: int) -> Ints:
    """Where fewer than K rows differ, nodes with company are moved to the empty groups."""
    empty = np.flatnonzero(np.bincount(labels, minlength=K) == 0)
    if len(empty):
        firsts = np.unique(labels, return_index=True)[1]
        labels[np.delete(np.arange(len(labels)), firsts)[: len(empty)]] = empty
    return labels


def look_at_spectrum(graph: Adjacency, K: int, run: Run) -> Spectrum:
    """The pairs of largest magnitude, or the positive ones where the negative would mislead."""
    operator = regularized_laplacian(graph)
    spectrum = _measure(operator, K, run, positive=False)
    values = spectrum.pairs.values
    if is_mirrored(values):
        # The mirrored half only parts users from items: the answer only if there is no other.
        positive = _measure(operator, K, run, positive=True, bipartite=True)
        noise = positive.faint and not positive.distinct
        return spectrum if spectrum.clear and noise else positive
    if spectrum.faint and not spectrum.distinct and values[:K].min() < 0:
        # Negative pairs of noise may have pushed out weak positive ones.
        positive = _measure(operator, K, run, positive=True)
        return positive if positive.distinct or values[1] > 0 else spectrum
    return spectrum


def _measure(
    operator: Operator, K: int, run: Run, *, positive: bool, bipartite: bool = False
) -> Spectrum:
    # Refinement makes up for rough vectors, and of the next pair only the size is needed.
    tolerance, spare = (0.1, np.inf) if operator.graph.entries > ROUGH else (0.01, 0.01)
    pairs = leading_eigenpairs(
        operator, K, run, tolerance=tolerance, positive=positive, spare=1, spare_tolerance=spare
    )
    sizes = np.append(pairs.values if positive else pairs.sizes, 0)
    following = max(sizes[K], 1e-4 * sizes[0])  # less is rounding error
    return Spectrum(pairs, K, sizes[K - 1] / following, following / operator.bulk[1], bipartite)
