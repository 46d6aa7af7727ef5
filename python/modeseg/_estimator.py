"""`cluster` as a scikit-learn estimator."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import pairwise_distances
    from sklearn.neighbors import NearestNeighbors
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("modeseg.SUP needs scikit-learn 1.6 or later: the extra 'sklearn'") from error

from . import _checks as check
from ._points import cluster


class SUP(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clustering by the self-updating process, which finds the number of clusters itself.

    It stands in for ``KMeans``: labels count from 0, `predict` labels new rows, and `transform`
    gives the distances to the centres. It needs gaps between the clusters. Groups that overlap,
    as they mostly do in many dimensions, become one cluster unless `quantile` is small.

    Parameters
    ----------
    radius, quantile, temperature, distance, groups : optional
        As for `modeseg.cluster`.
    max_iter : int, optional
        The most steps to take.
    random_state : int, RandomState or None, optional
        For the shuffles of `groups`, and for the pairs that are sampled for the radius.
    threads : int, optional
        One per core by default.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        Where each cluster's points came to rest.
    n_clusters_ : int
    radius_ : float
    n_iter_ : int
    inertia_ : float
        The sum of the rows' squared Euclidean distances to their centres.

    Examples
    --------
    >>> SUP(radius=2).fit_predict([[0, 0], [9, 9], [0.5, 0.2], [9, 8.5]]).tolist()
    [0, 1, 0, 1]
    """

    def __init__(
        self,
        *,
        radius: float | None = None,
        quantile: float | None = None,
        temperature: float | Literal["static", "dynamic"] = "static",
        distance: Literal["l1", "l2"] = "l2",
        groups: int = 1,
        max_iter: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
    ) -> None:
        self.radius = radius
        self.quantile = quantile
        self.temperature = temperature
        self.distance = distance
        self.groups = groups
        self.max_iter = max_iter
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        points = validate_data(self, X, dtype=np.float64)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        found = cluster(
            points,
            radius=self.radius,
            quantile=self.quantile,
            temperature=self.temperature,
            distance=self.distance,
            max_steps=check.whole("max_iter", self.max_iter),
            groups=self.groups,
            seed=check.whole("random_state", seed),
            threads=self.threads,
        )
        if not found.converged:
            message = f"the points still moved after max_iter={self.max_iter} steps"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.labels_ = found.labels.astype(np.intp) - 1
        self.cluster_centers_ = found.centres
        self.n_clusters_ = self._n_features_out = len(found.centres)
        self.radius_, self.n_iter_ = found.radius, found.steps
        self.inertia_ = self._inertia(points, self.labels_)
        self._points = points.copy()
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The label of the nearest row that was clustered, since clusters have any shape."""
        return self._labels_of(self._validated(X))

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each row's distance to each centre."""
        points = self._validated(X)
        return np.asarray(pairwise_distances(points, self.cluster_centers_, metric=self.distance))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the inertia of `X`, as ``KMeans`` gives. It favours more clusters."""
        points = self._validated(X)
        return -self._inertia(points, self._labels_of(points))

    def _validated(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _labels_of(self, points: NDArray[np.float64]) -> NDArray[np.intp]:
        index = NearestNeighbors(n_neighbors=1, metric=self.distance).fit(self._points)
        return np.asarray(self.labels_[index.kneighbors(points, return_distance=False)[:, 0]])

    def _inertia(self, points: NDArray[np.float64], labels: NDArray[np.intp]) -> float:
        return float(np.square(points - self.cluster_centers_[labels]).sum())


# Pickles name this, and must outlive the private modules.
SUP.__module__ = "modeseg"
