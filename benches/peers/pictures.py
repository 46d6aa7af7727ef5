"""The pictures that the benchmarks run on."""

import os
from pathlib import Path

import cv2
import numpy as np
from timing import Array

DATA = Path(os.environ["MODESEG_DATA"])


def read(path: Path) -> Array:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def photographs() -> dict[str, list[Array]]:
    small = sorted((DATA / "bsds/images/val").glob("*.jpg"))[::20]
    large = read(DATA / "large/flower_1920x1080.png")
    return {"1920x1080": [large], "481x321": [read(path) for path in small]}


def mirrored(height: int, width: int) -> Array:
    """The large photograph, tiled with mirroring."""
    photograph = photographs()["1920x1080"][0][:height, :width]
    margins = ((0, height - photograph.shape[0]), (0, width - photograph.shape[1]), (0, 0))
    return np.pad(photograph, margins, mode="symmetric")


def patterns(height: int, width: int) -> dict[str, Array]:
    y, x, channel = np.ogrid[:height, :width, :3]
    pictures = {
        "photograph": mirrored(height, width),
        "noise": np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8),
        "ramp": 255 * (x + y) // (height + width) + 0 * channel,
        "checkerboard of 1": 255 * ((x + y) % 2) + 0 * channel,
        "checkerboard of 8": 255 * ((x // 8 + y // 8) % 2) + 0 * channel,
        "dots": 255 * ((x % 4 == 0) & (y % 4 == 0)) + 0 * channel,
    }
    return {name: picture.astype(np.uint8) for name, picture in pictures.items()}
