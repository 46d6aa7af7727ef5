"""The self-updating process on the rows of a table."""

from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as check
from . import _native
from ._arguments import Labels, RunOptions, as_array, as_run, check_numbers, documented


class Clusters(NamedTuple):
    """The result of `cluster`.

    Attributes
    ----------
    labels : ndarray of uint32
        Each row's cluster, from 1 in the order of their first rows, or 0 if it was left out.
    centres : ndarray
        A row for each cluster.
    radius : float
        The one that was used.
    steps : int
    converged : bool
        Whether the points came to rest within `max_steps`.
    """

    labels: Labels
    centres: NDArray[np.float64]
    radius: float
    steps: int
    converged: bool


Clusters.__module__ = "modeseg"


def as_floats(name: str, values: ArrayLike, axes: int) -> NDArray[Any]:
    array = as_array(name, values)
    check_numbers(name, array)
    if array.ndim != axes:
        raise ValueError(f"the shape of {name} is {array.shape}, but must be {axes}-dimensional")
    return np.require(np.ma.filled(array.astype(np.float64, copy=False), np.nan), None, ["A", "E"])


@documented
def cluster(
    points: ArrayLike,
    *,
    radius: float | None = None,
    quantile: float | None = None,
    temperature: float | Literal["static", "dynamic"] = "static",
    distance: Literal["l1", "l2"] = "l2",
    max_steps: int = 1000,
    groups: int = 1,
    seed: int = 0,
    weights: ArrayLike | None = None,
    **options: Unpack[RunOptions],
) -> Clusters:
    """Cluster the rows of a table, without giving the number of clusters.

    In each step all points move to the weighted mean of those within the radius, and the points
    that end in one place are a cluster.

    Parameters
    ----------
    points : array_like of shape (rows, features)
        A row with a NaN, an infinity or a masked value is left out.
    radius : float, optional
        Points farther apart do not attract, so a larger one gives fewer clusters. By default it
        is the first clear valley among the distances between rows, or else their median.
    quantile : float, optional
        Take the radius from this quantile of those distances instead.
    temperature : float or {'static', 'dynamic'}, optional
        How slowly attraction fades. 'static' is a fifth of the radius, and 'dynamic' rises.
    distance : {'l1', 'l2'}, optional
    max_steps : int, optional
    groups : int, optional
        More than 1 shuffles the points into this many groups at each step, which is faster.
    seed : int, optional
        That of the shuffles, and of the pairs that are sampled for the radius.
    weights : array_like of shape (rows,), optional
        A row of weight w pulls as w rows do. Weight 0 leaves it out.
    {run options}

    Returns
    -------
    Clusters

    Examples
    --------
    >>> cluster([[0, 0], [9, 9], [0.5, 0.2], [9, 8.5]], radius=2).labels.tolist()
    [1, 2, 1, 2]
    """
    run = as_run(options)
    check.exclusive(radius=radius, quantile=quantile)
    settings = {
        "radius": check.optional(check.number, "radius", radius),
        "quantile": check.optional(check.number, "quantile", quantile),
        "temperature": check.temperature(temperature),
        "distance": check.choice("distance", distance, ["l1", "l2"]),
        "max_steps": check.whole("max_steps", max_steps),
        "groups": check.whole("groups", groups, 1),
        "seed": check.whole("seed", seed, 0, 2**64 - 1),
    }
    masses = None if weights is None else as_floats("weights", weights, 1)
    return Clusters(*_native.cluster(as_floats("points", points, 2), masses, settings, run))
