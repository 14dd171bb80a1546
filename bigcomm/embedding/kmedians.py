"""K-medians: centres that the mixed nodes between the clusters do not pull inwards."""

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.embedding.kmeans import kmeans, nearest_centres
from bigcomm.embedding.subsample import weighted_sample
from bigcomm.engine.run import Run
from bigcomm.kernels.vertex_hunting import weiszfeld

MAX_ROUNDS = 100
STEPS = 4  # towards the medians, between two assignments


def kmedians(points: Floats, K: int, run: Run) -> Floats:
    """K centres of least summed Euclidean distance to the points, from a k-means start."""
    labels, start = kmeans(points, K, run)
    rows, weights = weighted_sample(points, K, run)
    points, labels = points[rows], labels[rows]
    centres, sums = start.astype(float), np.empty((K, points.shape[1] + 1))
    cost = np.inf
    for _ in range(MAX_ROUNDS):
        before, cost = cost, weiszfeld(points, weights, labels, STEPS, centres, sums)
        if before - cost <= 1e-6 * cost:
            break
        labels = nearest_centres(points, centres, run)
    return centres
