"""Scenes larger than memory, on Dask's arrays and any of its schedulers.

The scene is cut into overlapping tiles that do not depend on its chunks, so the labels do not
either.
"""

from collections.abc import Sequence
from functools import partial
from operator import getitem
from typing import Any, Literal, NamedTuple, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    import dask.array as da
    from dask.base import compute, get_scheduler, tokenize
    from dask.delayed import delayed
    from dask.highlevelgraph import HighLevelGraph
except ImportError as error:
    raise ImportError("modeseg.dask needs dask[array]: the extra 'dask'") from error

from . import _checks as check
from . import _native
from ._arguments import (
    Columns,
    ImageOptions,
    Picture,
    Run,
    as_array,
    as_columns,
    as_labels,
    as_picture,
    channels_last,
    check_labels,
    check_mask,
    check_numbers,
    documented,
    with_label_axes,
)
from ._tree import ModelLike, Subject, Summary, as_tree

__all__ = ["measure", "segment"]

_MEASURED_TILES = {2: [2048, 2048], 3: [128, 256, 256]}
# Dask runs tiles side by side, so each has one thread.
_ONE_THREAD, _ALL_THREADS = Run(1, None), Run(None, None)

Sides = int | Sequence[int] | None


class _Source(NamedTuple):
    """A scene with its channels last, its mask, and the options that each part of it shares."""

    image: Any
    mask: Any
    options: ImageOptions

    @classmethod
    def of(cls, image: ArrayLike, options: ImageOptions) -> "_Source":
        check.keywords(options, ImageOptions.__annotations__)
        array, channels = channels_last(_as_lazy("the image", image), options)
        mask = check.optional(_as_lazy, "mask", options.get("mask"))
        if mask is not None:
            check_mask(mask, array.shape[:-1])
        shared: Any = {**options, "channel_axis": -1, "channels": channels, "mask": None}
        return cls(array, mask, shared)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.image.shape[:-1])

    def part(self, window: list[tuple[int, int]]) -> tuple[Any, Any]:
        slices = tuple(slice(*ends) for ends in window)
        return self.image[slices], None if self.mask is None else self.mask[slices]


def _as_lazy(name: str, array: Any) -> Any:
    if not isinstance(array, da.Array):
        array = (
            array if hasattr(array, "shape") and hasattr(array, "dtype") else as_array(name, array)
        )
        check_numbers(name, array)
        # A store's chunks are followed. xarray may hold a Dask array already.
        inner = getattr(array, "data", None) if hasattr(array, "dims") else None
        array = array if inner is None else inner
        array = array if isinstance(array, da.Array) else da.from_array(array, asarray=None)
    if np.isnan(array.shape).any():
        raise ValueError(f"the shape of {name} is unknown: call its compute_chunk_sizes() first")
    return array


def _picture(options: ImageOptions, window: NDArray[Any], mask: NDArray[Any] | None) -> Picture:
    return as_picture(window, {**options, "mask": mask})


def _sides(name: str, sides: Sides, axes: int) -> list[int] | None:
    if sides is None:
        return None
    each = list(sides) if np.iterable(sides) else [sides] * axes
    if len(each) != axes:
        raise ValueError(f"{name} is {sides!r}, but must be one number or {axes}")
    return [check.whole(name, side, 1) for side in each]


def _windows(array: Any, tiling: _native.Tiling) -> Any:
    """The array with a chunk for each tile's window. Any channels are whole."""
    chunks = [tuple(sides) for sides in tiling.chunks()]
    depth = {axis: reach * (len(chunks[axis]) > 1) for axis, reach in enumerate(tiling.overlap())}
    tiles = array.rechunk((*chunks, *array.shape[len(chunks) :]))
    return da.overlap.overlap(tiles, depth, boundary="none", allow_rechunk=False)


def _is_blank(options: ImageOptions, window: NDArray[Any], mask: NDArray[Any] | None) -> bool:
    return _native.is_blank(_picture(options, window, mask), _ONE_THREAD)


def _sample(source: _Source) -> Picture:
    is_blank = delayed(partial(_is_blank, source.options))

    def are_blank(batch: list[list[tuple[int, int]]]) -> Sequence[bool]:
        return list(compute(*(is_blank(*source.part(window)) for window in batch)))

    windows = _native.sample_windows(source.shape, are_blank)
    images, masks = zip(*compute(*map(source.part, windows)), strict=True)
    axis = int(np.argmax(source.shape))
    mask = None if source.mask is None else np.ma.concatenate(masks, axis)
    return _picture(source.options, np.ma.concatenate(images, axis), mask)


def _segment_tile(
    options: ImageOptions,
    run: Run,
    scene: _native.Scene,
    index: int,
    window: NDArray[Any],
    mask: NDArray[Any] | None,
) -> tuple[bytes, bytes]:
    return scene.segment(index, _picture(options, window, mask), run)


def _window_keys(array: Any, tiling: _native.Tiling) -> tuple[list[Any], list[Any]]:
    """The key of each tile's window in order, and the arrays that they are from."""
    if array is None:
        return [None] * len(tiling.next()), []
    windows = _windows(array, tiling)
    return [(windows.name, *place) for place in np.ndindex(windows.numblocks)], [windows]


def _labels(source: _Source, scene: _native.Scene) -> da.Array:
    tiling = scene.tiling()
    places = list(np.ndindex(*map(len, tiling.chunks())))
    (windows, image), (masks, mask) = (_window_keys(array, tiling) for array in source[:2])
    is_wide = np.prod(source.shape, dtype=float) >= 2**32
    segment_tile = partial(
        _segment_tile, source.options, _ONE_THREAD if len(places) > 1 else _ALL_THREADS
    )

    token = tokenize(image, mask, source.options, scene.__getnewargs__())
    steps = ["survey", "segment", "pieces", "edges", "stitch", "join", "numbers", "paint"]
    survey, found, pieces, edges, seams, joined, numbers, labels = (
        f"modeseg_{step}-{token}" for step in steps
    )
    tasks: dict[Any, Any] = {survey: scene}
    tasks[joined] = (_native.Scene.join, survey, [(seams, index) for index in range(len(places))])
    for index, (place, after) in enumerate(zip(places, tiling.next(), strict=True)):
        tasks[found, index] = (segment_tile, survey, index, windows[index], masks[index])
        tasks[pieces, index] = (getitem, (found, index), 0)
        tasks[edges, index] = (getitem, (found, index), 1)
        next_edges = [(edges, other) for other in after]
        tasks[seams, index] = (_native.Scene.stitch, survey, (edges, index), next_edges)
        tasks[numbers, index] = (getitem, joined, index)
        tasks[labels, *place] = (_native.paint, (pieces, index), (numbers, index), bool(is_wide))

    graph = HighLevelGraph.from_collections(labels, tasks, image + mask)
    chunks = tuple(map(tuple, tiling.chunks()))
    tiles = da.Array(graph, labels, chunks, dtype=np.uint64 if is_wide else np.uint32)
    return cast(da.Array, tiles.rechunk(source.image.chunks[:-1]))


class SegmentOptions(ImageOptions, total=False):
    subject: Subject
    size: float | None
    objects: bool
    model: ModelLike
    compactness: float
    level: float | None
    min_size: int
    tile: Sides
    overlap: Sides


@overload
def segment(
    image: ArrayLike, *, return_summary: Literal[False] = False, **options: Unpack[SegmentOptions]
) -> da.Array: ...
@overload
def segment(
    image: ArrayLike, *, return_summary: Literal[True], **options: Unpack[SegmentOptions]
) -> tuple[da.Array, Summary]: ...
@overload
def segment(
    image: ArrayLike, *, return_summary: bool, **options: Unpack[SegmentOptions]
) -> da.Array | tuple[da.Array, Summary]: ...
@documented
def segment(
    image: ArrayLike,
    *,
    subject: Subject = "auto",
    size: float | None = None,
    objects: bool = False,
    model: ModelLike = None,
    compactness: float = 0.0,
    level: float | None = None,
    min_size: int = 1,
    tile: Sides = None,
    overlap: Sides = None,
    return_summary: bool = False,
    **options: Unpack[ImageOptions],
) -> da.Array | tuple[da.Array, Summary]:
    """Segment a scene of any size, tile by tile.

    A sample is read at once, to settle the subject, size and value range of all tiles: up to
    2**24 pixels, or up to 2**30 in search of a part that is not blank. The rest is lazy. Any part
    of the labels needs every tile, so store them once and work from the store.

    Parameters
    ----------
    image : dask.array.Array or array_like
        With any chunks, and axes as for `modeseg.segment`.
    subject, size, objects, model, compactness, level, min_size, return_summary : optional
        As for `modeseg.segment`, but a photograph of over 2**24 pixels has a size of 64 by
        default. `regions` and `seeds` need the whole scene at once, and are refused.
    tile : int or sequence of int, optional
        A tile's sides in pixels: by default 2048 or 4096, or in a volume 64 to 256. Smaller tiles
        take less memory and more time, and none is smaller than the overlap.
        A photograph of up to 2**24 pixels with no size is one tile.
    overlap : int or sequence of int, optional
        How far a tile is read past its sides. The default is a few times the size.
    {image options}

    Returns
    -------
    labels : dask.array.Array
        Connected regions from 1 to n, numbered tile by tile, in the image's chunks. They are
        uint32, or uint64 for a scene of 2**32 pixels or more.
    summary : modeseg.Summary
        Only with `return_summary`.

    Examples
    --------
    >>> y, x = np.mgrid[:240, :240] % 24 - 12
    >>> spots = da.from_array(y**2 + x**2 < 40, chunks=100)
    >>> int(segment(spots, objects=True).max())
    100
    """
    for name in {"regions", "seeds"} & set(options):
        raise ValueError(f"{name} needs the whole scene at once: give a size or a level instead")
    source = _Source.of(image, options)
    tree = as_tree(subject, size, model, compactness, min_size, objects=objects)
    check.exclusive(objects=objects or None, level=level)
    settings = {
        "level": check.optional(check.number, "level", level),
        "tile": _sides("tile", tile, len(source.shape)),
        "overlap": _sides("overlap", overlap, len(source.shape)),
    }
    scene = _native.Scene.survey(tree, source.shape, _sample(source), settings, _ALL_THREADS)
    labels = _labels(source, scene)
    wants_summary = check.flag("return_summary", return_summary)
    return (labels, Summary(*scene.summary())) if wants_summary else labels


def _measure_tile(
    options: ImageOptions,
    tiling: _native.Tiling,
    index: int,
    labels: NDArray[Any],
    window: NDArray[Any],
    mask: NDArray[Any] | None,
) -> bytes:
    picture = _picture(options, window, mask)
    return tiling.measure(index, as_labels("labels", labels, np.uint64), picture, _ONE_THREAD)


@documented
def measure(
    labels: ArrayLike, image: ArrayLike, *, tile: Sides = None, **options: Unpack[ImageOptions]
) -> Columns:
    """Measure a scene of any size under anyone's labels. This computes at once.

    Parameters
    ----------
    labels : dask.array.Array or array_like of int
        Of up to 64 bits, with any chunks. 0 is left out.
    image : dask.array.Array or array_like
        Of the labels' shape, with any channels last or at `channel_axis`.
    tile : int or sequence of int, optional
        The sides of the parts that are measured at once. They change only the rounding.
    {image options}

    Returns
    -------
    dict of ndarray
        One row for each label, however many chunks it spans. The columns are those of
        `modeseg.measure` but for the medians and ``solidity``, which need all of a region at once.
    """
    regions, image = _as_lazy("labels", labels), _as_lazy("the image", image)
    check_labels("labels", regions)
    source = _Source.of(image, with_label_axes(options, regions.shape, np.shape(image)))
    if source.shape != regions.shape:
        raise ValueError(f"the image's shape is {source.shape}, but the labels' is {regions.shape}")
    sides = _sides("tile", tile, regions.ndim) or _MEASURED_TILES[regions.ndim]
    tiling = _native.Tiling(regions.shape, sides, [1] * regions.ndim)

    keys, arrays = zip(
        *(_window_keys(array, tiling) for array in [regions, *source[:2]]), strict=True
    )
    name = f"modeseg_measure-{tokenize(arrays, source.options)}"
    measure_tile = partial(_measure_tile, source.options, tiling)
    tasks: dict[Any, Any] = {
        (name, index): (measure_tile, index, *windows)
        for index, windows in enumerate(zip(*keys, strict=True))
    }
    # The totals come straight to the client, where `compute` would gather them on one worker.
    graph = HighLevelGraph.from_collections(name, tasks, sum(arrays, []))
    totals = get_scheduler(collections=[regions])(graph, list(tasks))
    return as_columns(*_native.combine(totals))
