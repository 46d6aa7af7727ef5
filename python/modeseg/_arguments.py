"""The arguments that many functions share: images, labels, threads and progress."""

import os
import textwrap
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol, TypedDict, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as check

Labels = NDArray[np.uint32]
Columns = dict[str, NDArray[Any]]
Function = TypeVar("Function", bound=Callable[..., Any])

# The samples of a pixel that each meaning needs. Bands may be any number.
CHANNELS = {"grey": 1, "grey_alpha": 2, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "bands": None}
# The types that the crate lacks are widened as the command widens them.
WIDENED = {"i1": "i2", "i8": "f8", "u8": "f8", "f2": "f4", "f12": "f8", "f16": "f8"}


@runtime_checkable
class ProgressBar(Protocol):
    total: Any
    n: Any

    def update(self, n: Any = ...) -> Any: ...


class RunOptions(TypedDict, total=False):
    threads: int | None
    progress: Callable[[float], object] | ProgressBar | None


class ImageOptions(TypedDict, total=False):
    channel_axis: int | None
    channels: Literal["grey", "grey_alpha", "rgb", "bgr", "rgba", "bgra", "bands"] | None
    mask: ArrayLike | None
    nodata: float | None
    value_range: ArrayLike | None
    spacing: ArrayLike | None
    weights: ArrayLike | None


class Options(ImageOptions, RunOptions, total=False):
    pass


SHARED_DOCS = {
    "{image}": """\
image : array_like
    (y, x) is grey, and (y, x, 3) is RGB. Any other shape needs `channel_axis`. Masked, NaN and
    infinite pixels are left out: they get label 0, and affect nothing.""",
    "{image options}": """\
channel_axis : int or None, optional
    The axis of the channels, or None if there is none, as in a grey (z, y, x) volume.
channels : {'grey', 'grey_alpha', 'rgb', 'bgr', 'rgba', 'bgra', 'bands'}, optional
    What they mean. By default one is grey, three are RGB, and any other number are bands.
mask : array_like of bool, optional
    True for the pixels to keep. It has the image's shape without the channels.
nodata : float, optional
    Pixels of this value are left out.
value_range : (float, float) or sequence of them, optional
    The lowest and highest value that matter, for all channels or for each. Methods clip the
    others, and statistics do not.
spacing : sequence of float, optional
    The distance between pixels along (y, x) or (z, y, x).
weights : sequence of float, optional
    How much each band counts.""",
    "{run options}": """\
threads : int, optional
    One per core by default. The result does not depend on it.
progress : callable or tqdm.tqdm, optional
    A function to call with the fraction done, from 0 to 1, or a bar to advance.""",
}


def documented(function: Function) -> Function:
    """Fills the shared parameters into a docstring."""
    lines = (function.__doc__ or "").splitlines()
    for index, line in enumerate(lines):
        if line.strip() in SHARED_DOCS:
            lines[index] = textwrap.indent(SHARED_DOCS[line.strip()], line[: line.index("{")])
    function.__doc__ = "\n".join(lines)
    return function


class Run(NamedTuple):
    threads: int | None
    progress: Callable[[float], object] | None


class Picture(NamedTuple):
    samples: NDArray[Any]
    channels: str
    mask: NDArray[np.bool_] | None
    nodata: float | None
    ranges: list[list[float]] | None
    spacing: list[float] | None
    weights: list[float] | None


def as_run(options: RunOptions, known: type = RunOptions) -> Run:
    """Also refuses any option that is not `known`."""
    check.keywords(options, known.__annotations__)
    threads, progress = options.get("threads"), options.get("progress")
    if isinstance(progress, ProgressBar):
        progress = advancing(progress)
    elif isinstance(progress, type) or not (progress is None or callable(progress)):
        raise TypeError(f"progress must be a function or a tqdm bar, not {progress!r}")
    return Run(None if threads is None else check.whole("threads", threads, 1, 1024), progress)


def advancing(bar: ProgressBar) -> Callable[[float], object]:
    bar.total = bar.total or 100
    return lambda done: bar.update(round(done * bar.total, 2 if bar.total < 100 else None) - bar.n)


def as_array(name: str, values: Any) -> NDArray[Any]:
    """Keeps the masks of a list's items and of a Dask array's chunks, which NumPy would drop."""
    if isinstance(values, str | os.PathLike):
        raise TypeError(f"{name} must be an array, not a path: read the file first")
    if hasattr(values, "__dask_graph__"):
        values = values.compute()
    return np.ma.asanyarray(values) if isinstance(values, list | tuple) else np.asanyarray(values)


def check_numbers(name: str, array: Any) -> None:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array of real numbers or bool, not of {array.dtype}")


def channels_last(image: Any, options: ImageOptions) -> tuple[Any, str]:
    """A NumPy or Dask array with an axis of channels at its end, and what they mean."""
    check_numbers("the image", image)
    if 0 in image.shape:
        raise ValueError(f"the image is empty: its shape is {image.shape}")
    name = options.get("channels")
    count = None if name is None else CHANNELS[check.choice("channels", name, CHANNELS)]
    if "channel_axis" in options:
        axis = options["channel_axis"]
    elif image.ndim != 3 and image.ndim != 4:
        axis = None
    elif image.ndim == 3 and image.shape[-1] == (count or 3):
        axis = -1
    else:
        raise ValueError(
            f"an image of shape {image.shape} needs channel_axis: "
            "-1 or 0 if the channels are last or first, or None for a grey (z, y, x) volume"
            + (", or channels='rgba'" if image.shape[2:] == (4,) else "")
        )
    if image.ndim - (axis is not None) not in (2, 3):
        raise ValueError(
            f"the image's shape is {image.shape}, but must be (y, x) or (z, y, x)"
            + (" besides the channel axis" if axis is not None else "")
        )
    if axis is None:
        image = image[..., None]
    else:
        axis = check.whole("channel_axis", axis, -image.ndim, image.ndim - 1) % image.ndim
        image = image.transpose([*range(axis), *range(axis + 1, image.ndim), axis])
    if count not in (None, image.shape[-1]):
        raise ValueError(f"channels={name!r} needs {count} channels, not {image.shape[-1]}")
    return image, name or {1: "grey", 3: "rgb"}.get(image.shape[-1], "bands")


def as_picture(image: ArrayLike, options: ImageOptions) -> Picture:
    image = as_array("the image", image)
    samples, channels = channels_last(np.asarray(image), options)
    nodata = check.optional(check.number, "nodata", options.get("nodata"))
    if nodata is not None and samples.dtype.str[1:] == "f2":
        nodata = float(np.float16(nodata))
    if samples.dtype.kind == "b":
        samples = as_bool(samples).view(np.uint8)
    kind = samples.dtype.str[1:]
    samples = np.require(samples, WIDENED.get(kind, kind), "A")

    mask = options.get("mask")
    keep = None if mask is None else as_mask(mask, samples.shape[:-1])
    if (hidden := np.ma.getmask(image)) is not np.ma.nomask:
        shown = ~channels_last(hidden, options)[0].any(axis=-1)
        keep = shown if keep is None else keep & shown
    return Picture(
        samples,
        channels,
        keep,
        nodata,
        check.optional(as_ranges, "value_range", options.get("value_range")),
        check.optional(check.several, "spacing", options.get("spacing")),
        check.optional(check.several, "weights", options.get("weights")),
    )


def as_bool(array: NDArray[Any]) -> NDArray[np.bool_]:
    # Pillow stores True as 255, which Rust's bool cannot hold.
    return np.asarray((array.view(np.uint8) if array.dtype.kind == "b" else array) != 0)


def as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    array = np.asarray(np.ma.filled(as_array("mask", mask), 0))
    check_mask(array, shape)
    return as_bool(array)


def check_mask(mask: Any, shape: tuple[int, ...]) -> None:
    if mask.dtype.kind not in "biu":
        raise TypeError(f"mask must be an array of bool or integers, not of {mask.dtype}")
    if mask.shape != shape:
        raise ValueError(f"the shape of the mask is {mask.shape}, but must be {shape}")


def as_ranges(name: str, ranges: Any) -> list[list[float]]:
    is_nested = np.iterable(ranges) and any(map(np.iterable, ranges))
    pairs = [check.several(name, pair) for pair in (ranges if is_nested else [ranges])]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"{name} is {ranges!r}, but must be (low, high), or one per channel")
    return pairs


def check_labels(name: str, labels: Any) -> None:
    if labels.dtype.kind not in "biu":
        raise TypeError(f"{name} must be an array of integers, not of {labels.dtype}")
    if labels.ndim not in (2, 3):
        raise ValueError(f"the shape of {name} is {labels.shape}, but must be (y, x) or (z, y, x)")


def as_labels(name: str, labels: ArrayLike, dtype: type = np.uint32) -> NDArray[Any]:
    array = np.asarray(np.ma.filled(as_array(name, labels), 0))
    check_labels(name, array)
    if array.size and not np.can_cast(array.dtype, dtype):
        low, high, most = int(array.min()), int(array.max()), np.iinfo(dtype).max
        if low < 0 or high > most:
            raise ValueError(f"{name} run from {low} to {high}, but must be from 0 to {most}")
    return np.require(array, dtype, "A")


def as_columns(labels: NDArray[np.uint64], columns: list[tuple[str, NDArray[Any]]]) -> Columns:
    fits = not labels.size or labels[-1] <= np.iinfo(np.int64).max
    table: Columns = {"label": labels.astype(np.int64) if fits else labels}
    for name, values in columns:
        is_count = name.startswith(("pixels", "start_", "end_"))
        table[name] = values.astype(np.int64) if is_count else values
    return table


def with_label_axes(
    options: ImageOptions, labels: tuple[int, ...], image: tuple[int, ...]
) -> ImageOptions:
    """The options with the channel axis that the shapes of labels and their image settle."""
    if "channel_axis" in options:
        return options
    if image != labels and image[:-1] != labels:
        raise ValueError(
            f"the image's shape is {image}, but must be the labels', {labels}, with any channels"
            " last or at channel_axis"
        )
    return {**options, "channel_axis": None if image == labels else -1}
