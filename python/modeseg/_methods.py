"""The two papers' methods, and exactly k classes."""

from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as check
from . import _native
from ._arguments import Labels, Options, as_picture, as_run, documented


@documented
def sup(
    image: ArrayLike,
    *,
    radius: float = 40.0,
    ratio: float = 3.0,
    window: int | None = None,
    steps: int = 10,
    temperature: float | Literal["static", "dynamic"] = "static",
    distance: Literal["l1", "l2"] = "l1",
    color: Literal["yuv", "rgb", "oklab"] = "yuv",
    min_size: int = 20,
    **options: Unpack[Options],
) -> Labels:
    """Find flat regions under noise, by the self-updating process.

    Parameters
    ----------
    {image}
    radius : float, optional
        Pixels farther apart than this do not attract, in 255ths of the value range.
    ratio : float, optional
        How many pixels of distance count as one 255th.
    window : int, optional
        How far attraction reaches, in pixels: 10 by default, and 3 in a volume.
    steps : int, optional
        How often the pixels move.
    temperature : float or {'static', 'dynamic'}, optional
        How slowly attraction fades. 'static' is a fifth of the radius, and 'dynamic' rises.
    distance : {'l1', 'l2'}, optional
    color : {'yuv', 'rgb', 'oklab'}, optional
        The space that RGB is converted to.
    min_size : int, optional
        The smallest region, in pixels.
    {image options}
    {run options}

    Returns
    -------
    ndarray of uint32
        Connected regions, from 1 in the order of their first pixels.
    """
    run, picture = as_run(options, Options), as_picture(image, options)
    settings = {
        "radius": check.number("radius", radius),
        "ratio": check.number("ratio", ratio),
        "window": check.optional(check.whole, "window", window),
        "steps": check.whole("steps", steps),
        "temperature": check.temperature(temperature),
        "distance": check.choice("distance", distance, ["l1", "l2"]),
        "color": check.choice("color", color, ["yuv", "rgb", "oklab"]),
        "min_size": check.whole("min_size", min_size),
    }
    return _native.sup(picture, settings, run)


@documented
def mma(
    image: ArrayLike,
    *,
    threshold: int = 5,
    bits: int = 4,
    min_size: int = 1,
    **options: Unpack[Options],
) -> Labels:
    """Find regions of the dominant levels, by modal and mutational agglomeration.

    Parameters
    ----------
    {image}
    threshold : int, optional
        How far a value may be from its group's leader, in 255ths of the value range.
    bits : int, optional
        How many leading bits two groups' modes must share to merge.
    min_size : int, optional
        The smallest region, in pixels.
    {image options}
    {run options}

    Returns
    -------
    ndarray of uint32
        Connected regions, from 1 in the order of their first pixels.

    See Also
    --------
    mma_levels : The levels themselves, and their classes.
    """
    run, picture = as_run(options, Options), as_picture(image, options)
    return _native.mma(
        picture, *mma_settings(threshold, bits), check.whole("min_size", min_size), run
    )


def mma_settings(threshold: int, bits: int) -> tuple[int, int]:
    return check.whole("threshold", threshold, 0, 255), check.whole("bits", bits, 0, 8)


class Levels:
    """The dominant levels that `mma_levels` has found, to apply to any image. It pickles.

    Parameters
    ----------
    json : str
        The form in which the Rust crate stores them.
    """

    def __init__(self, json: str) -> None:
        self._native = _native.Levels(json)

    @property
    def centroids(self) -> list[NDArray[np.float64]]:
        """Each channel's levels, in the image's units."""
        return [np.array(channel) for channel in self._native.centroids()]

    @documented
    def classify(self, image: ArrayLike, **options: Unpack[Options]) -> Labels:
        """A class for each combination of levels that occurs.

        Parameters
        ----------
        {image}
        {image options}
        {run options}
        """
        run = as_run(options, Options)
        return self._native.classify(as_picture(image, options), run)

    def __reduce__(self) -> tuple[Any, ...]:
        return Levels, (self._native.json(),)


# Pickles name this, and must outlive the private modules.
Levels.__module__ = "modeseg"


@documented
def mma_levels(
    image: ArrayLike, *, threshold: int = 5, bits: int = 4, **options: Unpack[Options]
) -> Levels:
    """Find each channel's dominant levels.

    Parameters
    ----------
    {image}
    threshold, bits : int, optional
        As for `mma`.
    {image options}
    {run options}

    Returns
    -------
    Levels
    """
    run, picture = as_run(options, Options), as_picture(image, options)
    return Levels(_native.Levels.fit(picture, *mma_settings(threshold, bits), run).json())


@documented
def classify(image: ArrayLike, count: int, **options: Unpack[Options]) -> Labels:
    """Sort the pixels into exactly `count` classes, despite noise and smooth shading.

    Parameters
    ----------
    {image}
    count : int
        From 1 to 4096, and at most the number of distinct values.
    {image options}
    {run options}

    Returns
    -------
    ndarray of uint32
        Classes from 1, dark to bright. They need not be connected.

    See Also
    --------
    palette, connected

    Examples
    --------
    >>> classify([[200, 200, 10, 10, 90, 90, 200, 200]], 3).tolist()
    [[3, 3, 1, 1, 2, 2, 3, 3]]
    """
    run, picture = as_run(options, Options), as_picture(image, options)
    return _native.classify(picture, check.whole("count", count), run)
