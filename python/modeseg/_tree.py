"""SupTree, the default method: its regions, hierarchies and models."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as check
from . import _native
from ._arguments import Labels, Options, RunOptions, as_labels, as_picture, as_run, documented

Subject = Literal["auto", "photo", "blobs", "membranes", "graphics"]
SUBJECTS = ["auto", "photo", "blobs", "membranes", "graphics"]


class Summary(NamedTuple):
    """What `segment` worked with, whether it was given or found.

    Attributes
    ----------
    subject : {'photo', 'blobs', 'membranes', 'graphics'}
    size : float or None
        The diameter of a typical object or region, in pixels.
    value_range : list of (float, float)
        One for each channel.
    """

    subject: Subject
    size: float | None
    value_range: list[tuple[float, float]]


class Model:
    """What `fit` has learnt, for ``segment(image, model=model)``. It pickles.

    Parameters
    ----------
    json : str
        The text of a model file.
    """

    def __init__(self, json: str) -> None:
        self._native = _native.Model(json)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file from `save`, or from the command ``modeseg fit``."""
        return cls(Path(path).read_text(encoding="utf-8"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as JSON, which every later version and the command can read."""
        Path(path).write_text(self._native.json(), encoding="utf-8")

    @property
    def subject(self) -> str:
        """What its pictures showed."""
        return self._native.subject()

    @property
    def has_objects(self) -> bool:
        """Whether it tells objects from the ground."""
        return self._native.has_objects()

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._native.json(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._native.json() == other._native.json()

    def __hash__(self) -> int:
        return hash(self._native.json())

    def __repr__(self) -> str:
        return f"<modeseg.Model of {self.subject}>"


# Pickles name this, and must outlive the private modules.
Model.__module__ = Summary.__module__ = "modeseg"
ModelLike = Model | str | os.PathLike[str] | None


def as_tree(
    subject: Subject,
    size: float | None,
    model: ModelLike,
    compactness: float,
    min_size: int,
    *,
    objects: bool = False,
    regions: int | None = None,
    leaves: int = 1,
) -> _native.Tree:
    if isinstance(model, str | os.PathLike):
        model = Model.load(model)
    if model is not None and not isinstance(model, Model):
        raise TypeError(f"model must be a modeseg.Model or a path, not {model!r}")
    settings = {
        "subject": check.choice("subject", subject, SUBJECTS),
        "size": check.optional(check.number, "size", size),
        "objects": check.flag("objects", objects),
        "model": None if model is None else model._native,
        "regions": None if regions is None else check.whole("regions", regions, 1),
        "compactness": check.number("compactness", compactness),
        "min_size": check.whole("min_size", min_size),
        "leaves": check.whole("leaves", leaves),
    }
    return _native.Tree(settings)


class SegmentOptions(Options, total=False):
    subject: Subject
    size: float | None
    objects: bool
    model: ModelLike
    regions: int | None
    compactness: float
    level: float | None
    seeds: ArrayLike | None
    min_size: int


@overload
def segment(
    image: ArrayLike, *, return_summary: Literal[False] = False, **options: Unpack[SegmentOptions]
) -> Labels: ...
@overload
def segment(
    image: ArrayLike, *, return_summary: Literal[True], **options: Unpack[SegmentOptions]
) -> tuple[Labels, Summary]: ...
@overload
def segment(
    image: ArrayLike, *, return_summary: bool, **options: Unpack[SegmentOptions]
) -> Labels | tuple[Labels, Summary]: ...
@documented
def segment(
    image: ArrayLike,
    *,
    subject: Subject = "auto",
    size: float | None = None,
    objects: bool = False,
    model: ModelLike = None,
    regions: int | None = None,
    compactness: float = 0.0,
    level: float | None = None,
    seeds: ArrayLike | None = None,
    min_size: int = 1,
    return_summary: bool = False,
    **options: Unpack[Options],
) -> Labels | tuple[Labels, Summary]:
    """Find the things in an image or volume, with no parameter needed.

    Parameters
    ----------
    {image}
    subject : {'auto', 'photo', 'blobs', 'membranes', 'graphics'}, optional
        What it shows: a scene, like objects on a ground, packed cells, or flat colours.
    size : float, optional
        The diameter of a typical object or cell in pixels, which is otherwise found. Without
        `objects` or such a subject, it asks for regions of about this diameter.
    objects : bool, optional
        Give the ground label 0. The subject is then 'blobs', unless one or a model is given.
    model : Model or path, optional
        From `fit`, in place of the built-in one.
    regions : int, optional
        Exactly this many regions.
    compactness : float, optional
        With `regions` or `size`, from 0 to 1 for evener and rounder regions.
    level : float, optional
        The height of the cut, from 0 for the finest regions to 1. The default is 0.5.
    seeds : array_like of int, optional
        Clicks or strokes on a ground of 0. Every pixel then gets the value of one of them.
    min_size : int, optional
        The smallest region, in pixels.
    return_summary : bool, optional
        Also return the subject, size and value range that were used.
    {image options}
    {run options}

    Returns
    -------
    labels : ndarray of uint32
        Connected regions, from 1 in the order of their first pixels.
    summary : Summary
        Only with `return_summary`.

    Examples
    --------
    >>> y, x = np.mgrid[:96, :96] % 24 - 12
    >>> int(segment(y**2 + x**2 < 40, objects=True).max())
    16
    """
    run, picture = as_run(options, Options), as_picture(image, options)
    tree = as_tree(subject, size, model, compactness, min_size, objects=objects, regions=regions)
    check.exclusive(objects=objects or None, regions=regions, level=level, seeds=seeds)
    check.exclusive(seeds=seeds, return_summary=check.flag("return_summary", return_summary))
    if seeds is not None:
        seeds = as_labels("seeds", seeds)
        return tree.hierarchy(picture, None, run).cut_by_seeds(seeds, run._replace(progress=None))
    labels, summary = tree.segment(picture, check.optional(check.number, "level", level), run)
    return (labels, Summary(*summary)) if return_summary else labels


class Hierarchy:
    """Nested regions from `hierarchy`, to cut as often as you like. It does not pickle."""

    def __init__(self, native: _native.Hierarchy) -> None:
        self._native = native

    @property
    def counts(self) -> range:
        """The numbers of regions that `cut_to` can give."""
        fewest, most = self._native.counts()
        return range(fewest, most + 1)

    @documented
    def cut(self, level: float = 0.5, **options: Unpack[RunOptions]) -> Labels:
        """The regions at a level.

        Parameters
        ----------
        level : float, optional
            From 0 for the finest regions to 1 for the coarsest. `segment` cuts at 0.5.
        {run options}
        """
        return self._native.cut(check.number("level", level), as_run(options))

    @documented
    def cut_to(self, count: int, **options: Unpack[RunOptions]) -> Labels:
        """An exact number of regions.

        Parameters
        ----------
        count : int
            One of `counts`.
        {run options}
        """
        return self._native.cut_to(check.whole("count", count), as_run(options))

    @documented
    def cut_by_seeds(self, seeds: ArrayLike, **options: Unpack[RunOptions]) -> Labels:
        """Give every pixel the value of a seed, fast enough to follow each stroke.

        Parameters
        ----------
        seeds : array_like of int
            Clicks or strokes of any values on a ground of 0, in the shape of the labels.
        {run options}
        """
        return self._native.cut_by_seeds(as_labels("seeds", seeds), as_run(options))

    def linkage(self) -> NDArray[np.float64]:
        """The merges as SciPy's linkage matrix. Its cluster i is label i + 1 of ``cut(0)``."""
        return self._native.linkage(as_run({}))

    def border_strength(self, **options: Unpack[RunOptions]) -> NDArray[np.float32]:
        """An image of the level up to which each pixel is on a border."""
        return self._native.border_strength(as_run(options))

    def __repr__(self) -> str:
        return f"<modeseg.Hierarchy of {self.counts.start} to {self.counts.stop - 1} regions>"


@documented
def hierarchy(
    image: ArrayLike,
    *,
    subject: Subject = "auto",
    size: float | None = None,
    model: ModelLike = None,
    compactness: float = 0.0,
    min_size: int = 1,
    leaves: int = 1,
    over: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Hierarchy:
    """Build the whole order of merges once, to cut at any level, count or seeds.

    Parameters
    ----------
    {image}
    subject, size, model, compactness, min_size : optional
        As for `segment`.
    leaves : int, optional
        The finest cut has at least this many regions.
    over : array_like of int, optional
        Anyone's labels, whose connected pieces are then the finest regions. 0 is left out.
    {image options}
    {run options}

    Returns
    -------
    Hierarchy

    Examples
    --------
    >>> stripes = np.repeat([[20, 50, 240]] * 40, 20, axis=1)
    >>> hierarchy(stripes).cut_to(2)[0, ::20].tolist()
    [1, 1, 2]
    """
    run, picture = as_run(options, Options), as_picture(image, options)
    tree = as_tree(subject, size, model, compactness, min_size, leaves=leaves)
    return Hierarchy(tree.hierarchy(picture, check.optional(as_labels, "over", over), run))


@documented
def fit(
    images: Sequence[ArrayLike],
    truths: Sequence[ArrayLike],
    *,
    subject: Subject = "auto",
    objects: bool = False,
    **options: Unpack[Options],
) -> Model:
    """Learn regions like those that you have labelled. One image is enough.

    Parameters
    ----------
    images : list of array_like
        Each as for `segment`. Give each its own mask as a masked array.
    truths : list of array_like of int
        Their labels, in which 0 is unlabelled.
    subject : {'auto', 'photo', 'blobs', 'membranes', 'graphics'}, optional
        By default it is chosen from the labels.
    objects : bool, optional
        In the labels, 0 is the ground and the others are objects.
    {image options}
    {run options}

    Returns
    -------
    Model
    """
    run = as_run(options, Options)
    for name, arrays in [("images", images), ("truths", truths)]:
        if not isinstance(arrays, Sequence):
            raise TypeError(f"{name} must be a list of arrays, even of one")
    if len(images) != len(truths):
        raise ValueError(f"there are {len(images)} images, but {len(truths)} truths")
    examples = [
        (as_picture(image, options), as_labels("truths", truth))
        for image, truth in zip(images, truths, strict=True)
    ]
    name = check.choice("subject", subject, SUBJECTS)
    return Model(_native.Model.fit(examples, name, check.flag("objects", objects), run).json())
