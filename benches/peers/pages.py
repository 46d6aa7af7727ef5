"""The share of a page's glyphs that the default finds, in Debian's fonts-urw-base35."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import scores
from labelled import Modeseg
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from timing import Array

FOLDER = Path("/usr/share/fonts/opentype/urw-base35")
FONTS = ["NimbusRoman-Regular", "P052-Roman", "C059-Roman", "NimbusSans-Regular", "URWGothic-Book"]
SIZES = [14, 17, 22, 30]
SHAPE = (480, 720)
MIN_PIXELS = 6
"""Dots and commas may be smaller, and are not scored."""


def typeset(font: ImageFont.FreeTypeFont) -> Array:
    """How much of each pixel is ink."""
    words = (Path(__file__).parents[2] / "LICENSE-APACHE").read_text().split()[::-1]
    page = Image.new("L", SHAPE[::-1])
    for top in range(20, SHAPE[0] - 2 * int(font.size), int(1.5 * font.size)):
        line = ""
        while font.getlength(line + words[-1]) < SHAPE[1] - 50:
            line += words.pop() + " "
        ImageDraw.Draw(page).text((24, top), line, font=font, fill=255)
    return np.asarray(np.asarray(page) / 255)


def glyphs(cover: Array) -> Array:
    """The pixels that are half ink, by the runs of fainter ink that they lie in."""
    runs = ndimage.label(cover > 0.35, np.ones((3, 3)))[0] * (cover >= 0.5)
    return np.asarray(runs * (np.bincount(runs.ravel()) >= MIN_PIXELS)[runs])


def clean(cover: Array) -> Array:
    return np.asarray((255 - 255 * cover).round(), np.uint8)


def compressed(cover: Array) -> Array:
    _, file = cv2.imencode(".jpg", clean(cover), [cv2.IMWRITE_JPEG_QUALITY, 70])
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))


def scanned(cover: Array) -> Array:
    levels = (235 - 200 * ndimage.gaussian_filter(cover, 0.6)) * np.linspace(1, 0.85, SHAPE[1])
    return np.asarray(np.random.default_rng(1).normal(levels, 4).round().clip(0, 255), np.uint8)


FORMS: dict[str, Callable[[Array], Array]] = {
    "Anti-aliased": clean,
    "JPEG of quality 70": compressed,
    "Blur of 0.6, noise of 4 and shading": scanned,
}


def pages(modeseg: Modeseg) -> None:
    print("| Page |", *(f"{size} px |" for size in SIZES))
    print("|---|" + "--:|" * len(SIZES))
    covers = [
        [typeset(ImageFont.truetype(FOLDER / f"{font}.otf", size)) for font in FONTS]
        for size in SIZES
    ]
    for name, form in FORMS.items():
        print(f"| {name} |", end="")
        for fonts in covers:
            pairs = zip(
                modeseg.segment_arrays([form(cover) for cover in fonts]), fonts, strict=True
            )
            recalls = [scores.recall(labels, glyphs(cover)) for labels, cover in pairs]
            print(f" {np.mean(recalls):.2f} ({min(recalls):.2f}) |", end="")
        print(flush=True)
