"""Draws the manual's picture of each subject beside its peer.

Usage: `subjects.py PATH_TO_MODESEG OUT.jpg`. The pictures are CC0 or generated.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import recipes
from labelled import Modeseg, examples
from scipy import ndimage, spatial
from skimage import color, data, segmentation
from timing import Array

SIDE = 256
GAP = 4


def membranes() -> Array:
    """Packed cells whose walls fade here and there, under noise."""
    random = np.random.default_rng(1)

    def clouds(sigma: float) -> Array:
        field = ndimage.gaussian_filter(random.standard_normal((SIDE, SIDE)), sigma)
        return np.asarray(field / field.std())

    places = np.stack(np.indices((SIDE, SIDE)) + [3 * clouds(12), 3 * clouds(12)], axis=-1)
    distances, _ = spatial.KDTree(random.uniform(0, SIDE, (45, 2))).query(places, 2)
    walls = np.exp(-(((distances[..., 1] - distances[..., 0]) / 3) ** 2)) * (85 + 20 * clouds(8))
    levels = 160 + 10 * clouds(2) - walls + 12 * random.standard_normal((SIDE, SIDE))
    return np.asarray(levels.clip(0, 255), np.uint8)


def outlined(image: Array, labels: Array | None) -> Array:
    picture = np.array(color.gray2rgb(image) if image.ndim == 2 else image, np.float64)
    picture *= 255 / picture.max()
    if labels is not None:
        picture[segmentation.find_boundaries(labels, mode="inner")] = (255, 220, 0)
    return np.pad(picture[:SIDE, :SIDE], ((0, GAP), (0, GAP), (0, 0)), constant_values=255)


def main() -> None:
    modeseg = Modeseg(Path(sys.argv[1]))
    nuclei = next(example for example in examples("nuclei") if example.truth.max() > 50).image
    stained = next(example for example in examples("stained") if example.truth.max() > 50).image
    cells, cup = membranes(), data.coffee()[20:276, 150:406]
    [pieces] = modeseg.segment_arrays([cup], "--size", "30")
    columns = [
        (nuclei, recipes.nuclei(nuclei), *modeseg.segment_arrays([nuclei], "--objects")),
        (stained, recipes.nuclei(stained), *modeseg.segment_arrays([stained], "--objects")),
        (cells, recipes.membranes(cells), *modeseg.segment_arrays([cells], "--subject=membranes")),
        (cup, recipes.slic(cup, int(pieces.max())), pieces),
    ]
    rows = [np.hstack([outlined(column[0], column[row]) for column in columns]) for row in (1, 2)]
    sheet = np.vstack(rows)[:-GAP, :-GAP, ::-1].astype(np.uint8)
    cv2.imwrite(sys.argv[2], sheet, [cv2.IMWRITE_JPEG_QUALITY, 62])


if __name__ == "__main__":
    main()
