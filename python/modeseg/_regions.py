"""What is done with anyone's labels: statistics, outlines and scores."""

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as check
from . import _native
from ._arguments import (
    Columns,
    Labels,
    Options,
    RunOptions,
    as_array,
    as_columns,
    as_labels,
    as_picture,
    as_run,
    documented,
    with_label_axes,
)


@documented
def measure(labels: ArrayLike, image: ArrayLike, **options: Unpack[Options]) -> Columns:
    """Measure an image under anyone's labels.

    Parameters
    ----------
    labels : array_like of int
        They need not be consecutive or connected. 0 is left out.
    image : array_like
        Of the labels' shape, with any channels last or at `channel_axis`.
    {image options}
    {run options}

    Returns
    -------
    dict of ndarray
        Columns for ``pandas.DataFrame``, with a row for each label, rising. Lengths are in the
        unit of `spacing`, and values in the image's.

        - ``label``, ``area``, ``pixels``, and ``perimeter`` along the pixels' sides
        - ``centroid_y``, ``start_y`` and ``end_y``, and likewise for x and z
        - ``mean_0``, ``variance_0``, ``min_0``, ``max_0`` and ``median_0``, for each channel
        - ``major_axis``, ``minor_axis``, ``eccentricity``, ``orientation`` and ``solidity``
        - ``border_strength``, the mean step in value across the region's border

    Examples
    --------
    >>> table = measure([[1, 1, 7]], [[10, 20, 90]])
    >>> table["label"].tolist(), table["mean_0"].tolist()
    ([1, 7], [15.0, 90.0])
    """
    run, labels = as_run(options, Options), as_labels("labels", labels)
    image = as_array("the image", image)
    picture = as_picture(image, with_label_axes(options, labels.shape, image.shape))
    return as_columns(*_native.measure(labels, picture, run))


@documented
def palette(labels: ArrayLike, image: ArrayLike, **options: Unpack[Options]) -> Columns:
    """Give each class a typical value that the image really has.

    Parameters
    ----------
    labels, image : array_like
        As for `measure`.
    {image options}
    {run options}

    Returns
    -------
    dict of ndarray
        The columns ``class``, ``pixels``, and ``value_0`` and so on for each channel.
    """
    run, labels = as_run(options, Options), as_labels("labels", labels)
    image = as_array("the image", image)
    picture = as_picture(image, with_label_axes(options, labels.shape, image.shape))
    classes, pixels, channels = _native.palette(labels, picture, run)
    values = {f"value_{index}": np.array(channel) for index, channel in enumerate(channels)}
    return {"class": np.array(classes, np.int64), "pixels": np.array(pixels, np.int64), **values}


@documented
def connected(labels: ArrayLike, **options: Unpack[RunOptions]) -> Labels:
    """Make a region of each connected piece of each class.

    Parameters
    ----------
    labels : array_like of int
        0 is left out. Pixels touch through 4 neighbours, or 6 in a volume.
    {run options}

    Returns
    -------
    ndarray of uint32
    """
    return _native.connected(as_labels("labels", labels), as_run(options))


@documented
def adjacency(labels: ArrayLike, **options: Unpack[RunOptions]) -> Columns:
    """List which regions touch.

    Parameters
    ----------
    labels : array_like of int
        0 is left out.
    {run options}

    Returns
    -------
    dict of ndarray
        A row for each pair: ``label``, the higher ``neighbour``, and their border's ``length``
        in sides of pixels.
    """
    rows = _native.adjacency(as_labels("labels", labels), as_run(options))
    return dict(zip(["label", "neighbour", "length"], rows.T.astype(np.int64), strict=True))


class Polygon(NamedTuple):
    """One connected piece of a label. ``shapely.geometry.shape`` and GeoPandas take it as it is.

    Attributes
    ----------
    label : int
    exterior : ndarray of shape (corners, 2)
        A closed ring of (x, y), in which pixel (0, 0) spans from (0, 0) to (1, 1).
    holes : list of ndarray
    """

    label: int
    exterior: NDArray[np.float64]
    holes: list[NDArray[np.float64]]

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        rings = [ring.tolist() for ring in [self.exterior, *self.holes]]
        return {"type": "Polygon", "coordinates": rings}


Polygon.__module__ = "modeseg"


@documented
def outlines(
    labels: ArrayLike, *, simplify: float | None = None, **options: Unpack[RunOptions]
) -> list[Polygon]:
    """Trace an image's regions as valid polygons, with no gap or overlap between neighbours.

    Parameters
    ----------
    labels : array_like of int, of shape (y, x)
        0 is left out.
    simplify : float, optional
        Straighten the borders by up to this many pixels.
    {run options}

    Returns
    -------
    list of Polygon
        By rising label.
    """
    tolerance = check.optional(check.number, "simplify", simplify)
    corners, found = _native.outlines(as_labels("labels", labels), tolerance, as_run(options))
    polygons, start = [], 0
    for label, ends in found:
        rings = [corners[first:end] for first, end in zip([start, *ends], ends, strict=False)]
        polygons.append(Polygon(label, rings[0], rings[1:]))
        start = ends[-1]
    return polygons


def score(
    labels: ArrayLike, truth: ArrayLike, *more: ArrayLike, keep_zero: bool = False
) -> dict[str, float]:
    """Compare regions with a reference, or on average with several.

    Parameters
    ----------
    labels, truth, *more : array_like of int
        Pixels that are 0 in the labels or in a reference are left out.
    keep_zero : bool, optional
        Score 0 like any other label, as for a ground or for labels that count from 0.

    Returns
    -------
    dict of float
        ``pri`` is the Rand index, ``vi`` the variation of information in bits, ``covering`` that
        of the reference, ``ari`` the adjusted Rand index, and ``rand_f`` the Rand F-score.
    """
    arrays = [as_labels("labels", array) for array in [labels, truth, *more]]
    if check.flag("keep_zero", keep_zero):
        arrays = [as_labels("labels plus 1", array.astype(np.int64) + 1) for array in arrays]
    return dict(_native.score(arrays[0], arrays[1:]))


def score_objects(labels: ArrayLike, truth: ArrayLike) -> dict[str, float]:
    """Match objects with those of a reference.

    Parameters
    ----------
    labels, truth : array_like of int
        In both, 0 is the ground.

    Returns
    -------
    dict of float
        ``ap50`` and ``ap75`` are the matches over the matches, misses and false objects, at an
        intersection over union of 0.5 and 0.75. Also ``f1_50``, ``f1_75``, ``recall50`` and
        ``precision50``.
    """
    return dict(_native.score_objects(as_labels("labels", labels), as_labels("truth", truth)))
