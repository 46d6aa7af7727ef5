"""Whether `--size` gives regions of that size, whatever the field of view."""

from collections.abc import Sequence

import numpy as np
import recipes
import scores
from labelled import Example, Modeseg
from timing import Array

SIZES = [12, 20, 35, 60]
MOSAIC = (2, 5)
"""Tiles down and across."""
TILE = (1, 2)
"""Which of them is the picture."""
CROP = np.s_[37:-51, 53:-29]
"""Odd offsets, so that no grid of blocks or of halved pixels lines up with the whole's."""
INNER = np.s_[64:-64, 64:-64]


def mosaic(images: Sequence[Array], index: int) -> Array:
    """Picture `index` among the others, which are cut or mirrored to its shape."""
    height, width = images[index].shape[:2]
    others = [image for other, image in enumerate(images) if other != index]

    def tile(row: int, column: int) -> Array:
        if (row, column) == TILE:
            return images[index]
        other = others[(row * MOSAIC[1] + column) % len(others)][:height, :width]
        margins = ((0, height - other.shape[0]), (0, width - other.shape[1]), (0, 0))
        return np.pad(other, margins, mode="symmetric")

    return np.vstack(
        [np.hstack([tile(row, column) for column in range(MOSAIC[1])]) for row in range(MOSAIC[0])]
    )


def in_mosaic(labels: Array) -> Array:
    """The picture's part of a mosaic's labels. Regions are cut at its rim, as they are alone."""
    return np.hsplit(np.vsplit(labels, MOSAIC[0])[TILE[0]], MOSAIC[1])[TILE[1]]


def diameters(each: Sequence[Array], size: int) -> list[str]:
    """That of a disc of the regions' mean area, and the mean of their own, over `size`."""
    areas = [scores.areas(labels) for labels in each]
    of_mean = np.mean([scores.diameter(area.mean()) for area in areas])
    mean = np.mean([scores.diameter(area).mean() for area in areas])
    return [f"{of_mean / size:.2f}", f"{mean / size:.2f}"]


def impure(each: Sequence[Array], examples: Sequence[Example]) -> float:
    pairs = zip(each, examples, strict=True)
    return 1 - float(np.mean([scores.purity(labels, example.truth) for labels, example in pairs]))


def row(modeseg: Modeseg, examples: Sequence[Example], size: int) -> list[str]:
    # All three come from the same arrays, since two JPEG decoders differ by a level here and there.
    images = [example.image for example in examples]
    options = ["--subject", "photo", "--size", str(size)]
    alone = modeseg.segment_arrays(images, *options)
    mosaics = modeseg.segment_arrays([mosaic(images, at) for at in range(len(images))], *options)
    crops = modeseg.segment_arrays([image[CROP] for image in images], *options)
    agreement = [
        scores.ari(whole[CROP][INNER], crop[INNER])
        for whole, crop in zip(alone, crops, strict=True)
    ]
    counts = [len(scores.areas(labels)) for labels in alone]
    slic = [recipes.slic(image, count) for image, count in zip(images, counts, strict=True)]
    ours, theirs = impure(alone, examples), impure(slic, examples)
    return [
        str(size),
        *diameters(alone, size),
        *diameters([in_mosaic(labels) for labels in mosaics], size),
        f"{np.mean(agreement):.3f}",
        f"{np.mean(counts):.0f}",
        f"{np.mean([labels.max() for labels in slic]):.0f}",
        f"{100 * ours:.2f}",
        f"{100 * theirs:.2f}",
        f"{ours / theirs:.2f}",
    ]


def table(modeseg: Modeseg, examples: Sequence[Example]) -> None:
    columns = [
        "`--size`",
        "Diameter of the mean area / size",
        "Mean diameter / size",
        "The first, in a mosaic",
        "The second, in a mosaic",
        "ARI of a crop",
        "Regions",
        "SLIC's",
        "Impure pixels, %",
        "SLIC's",
        "Ratio",
    ]
    print(f"| {' | '.join(columns)} |\n|{'--:|' * len(columns)}")
    for size in SIZES:
        print(f"| {' | '.join(row(modeseg, examples, size))} |", flush=True)
