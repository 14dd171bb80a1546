"""bigcomm as a scikit-learn clusterer. Only this module needs scikit-learn."""

from importlib.util import find_spec
from numbers import Integral
from typing import Any, Self

import numpy as np

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "bigcomm.sklearn needs scikit-learn: install bigcomm with the extra sklearn", name="sklearn"
    )

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_non_negative, validate_data

from bigcomm.api import detect
from bigcomm.errors import InputError, ParameterError


class CommunityDetection(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Find the communities of a precomputed affinity matrix, such as a graph of neighbours.

    Parameters
    ----------
    n_clusters : the number of communities; by default it is chosen.
    method : any of `detect`'s.
    random_state : the seed, a `RandomState` to draw one from, or None for NumPy's global one.
    resolution, max_size : as for `detect`.
    n_jobs : the number of threads; None or -1 takes every CPU that the process may use.
    options : a dict of further options for `detect`, such as `{"tau": 1.0}`.

    Attributes
    ----------
    labels_ : the community of each row, or -1 if it has none, as when it has no neighbour.
    n_clusters_ : the number of communities.
    result_ : the whole `Result`, with its report.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.neighbors import kneighbors_graph
    >>> points, _ = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> labels = CommunityDetection(3).fit_predict(kneighbors_graph(points, 15))
    >>> np.bincount(labels).tolist()
    [100, 100, 100]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        method: str = "auto",
        random_state: Any = 0,
        *,
        resolution: float | None = None,
        max_size: int | None = None,
        n_jobs: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.random_state = random_state
        self.resolution = resolution
        self.max_size = max_size
        self.n_jobs = n_jobs
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the communities.

        Parameters
        ----------
        X : a square matrix, sparse or dense, in which larger means more alike and 0 means no edge.
            Its diagonal is ignored, and it need not be symmetric.
        y : ignored.

        Returns
        -------
        The estimator, with its `labels_`.

        Examples
        --------
        >>> CommunityDetection().fit(np.kron(np.eye(2), np.ones((4, 4)))).n_clusters_
        2
        """
        X = validate_data(self, X, accept_sparse="csr", ensure_min_samples=2)
        check_non_negative(X, type(self).__name__)
        if X.shape[0] != X.shape[1]:
            raise ParameterError(
                f"X must be a square matrix of affinities, but has {X.shape[0]} rows and "
                f"{X.shape[1]} feature(s); make one with sklearn.neighbors.kneighbors_graph"
            )
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        options = {
            "method": self.method,
            "seed": seed,
            "resolution": self.resolution,
            "max_size": self.max_size,
            "threads": None if self.n_jobs == -1 else self.n_jobs,
        }
        try:
            self.result_ = detect(X, self.n_clusters, **options | (self.options or {}))
        except InputError as error:  # scikit-learn's callers expect a ValueError
            raise ParameterError(str(error)) from error
        self.labels_, self.n_clusters_ = self.result_.labels, self.result_.K
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
