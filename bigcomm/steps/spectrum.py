"""A rough look at the leading eigenpairs, and what they say about a split into K communities."""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.eigen.leading import leading_eigenpairs
from bigcomm.eigen.operators import Operator, regularized_laplacian
from bigcomm.eigen.pairs import Eigenpairs
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.steps.kmeans import kmeans
from bigcomm.steps.rows import unit_rows

GAP = 1.2  # the ratio at which one eigenvalue stands out from another
MIRRORED = 0.97  # of the first eigenvalue: a negative one so large marks a bipartite graph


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

    def partition(self, columns: int, run: Run) -> Ints:
        """k-means on the directions of the rows; a vector counts as much as its eigenvalue."""
        points = self.pairs.vectors[:, :columns] * self.pairs.values[:columns].astype(np.float32)
        starts = int(np.clip(2e6 / (points.size * self.K), 2, 10))
        return kmeans(unit_rows(points, run), self.K, run, starts=starts).labels


def look_at_spectrum(graph: Adjacency, K: int, run: Run) -> Spectrum:
    """The pairs of largest magnitude, or the positive ones where the negative would mislead."""
    operator = regularized_laplacian(graph)
    spectrum = _measure(operator, K, run, positive=False)
    values = spectrum.pairs.values
    if values.min() < -MIRRORED * values[0]:
        # The mirrored half only parts users from items: the answer only if there is no other.
        positive = _measure(operator, K, run, positive=True, bipartite=True)
        return spectrum if spectrum.clear and positive.faint else positive
    if spectrum.faint and values[1] > 0 > values[:K].min() > GAP * operator.bulk[0]:
        return _measure(operator, K, run, positive=True)  # the negative pairs are noise
    return spectrum


def _measure(
    operator: Operator, K: int, run: Run, *, positive: bool, bipartite: bool = False
) -> Spectrum:
    # Refinement makes up for rough vectors, so only small graphs get better ones.
    tolerance = 0.1 if operator.graph.entries > 1 << 17 else 0.02
    pairs = leading_eigenpairs(operator, K, run, tolerance=tolerance, positive=positive, spare=1)
    sizes = np.append(pairs.values if positive else np.abs(pairs.values), 0)
    following = max(sizes[K], 1e-4 * sizes[0])  # less is rounding error
    return Spectrum(pairs, K, sizes[K - 1] / following, following / operator.bulk[1], bipartite)
