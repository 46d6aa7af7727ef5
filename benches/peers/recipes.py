"""What a user of scikit-image would write for each kind of picture. Labels count from 1."""

import cv2
import numpy as np
from scipy import ndimage
from skimage import color, feature, filters, measure, morphology, segmentation
from sklearn.decomposition import PCA
from timing import Array

SMALLEST_NUCLEUS = {2: 12, 3: 42}
"""By the number of axes: a square, and a cube of the same side."""
PEAK_DISTANCE = 0.8
"""In median radii."""
WALL_DEPTH = 40
"""In 8-bit levels."""
COMPONENTS = 5


def nuclei(image: Array, spacing: tuple[float, ...] | None = None) -> Array:
    """Otsu's threshold, then a watershed of the distance transform. The ground is 0.

    Takes bright nuclei in a grey image or volume, or stained ones in an RGB image. `spacing` is
    in widths of a pixel.
    """
    is_rgb = image.ndim == 3 and image.shape[-1] == 3
    signal = color.rgb2hed(image)[..., 0] if is_rgb else image
    smooth = filters.gaussian(signal, 1)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    mask = morphology.remove_small_objects(mask, max_size=SMALLEST_NUCLEUS[mask.ndim] - 1)
    pieces, count = ndimage.label(mask)
    if count == 0:
        return np.asarray(pieces)

    size = np.median(np.bincount(pieces.ravel())[1:])
    radius = np.sqrt(size / np.pi) if mask.ndim == 2 else np.cbrt(size * 3 / (4 * np.pi))
    # Unsmoothed, a ragged outline gives one nucleus several peaks.
    distance = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask, spacing), 1)
    peaks = feature.peak_local_max(
        distance, max(3, int(PEAK_DISTANCE * radius)), labels=pieces, exclude_border=False
    )
    markers = np.zeros_like(pieces)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return np.asarray(segmentation.watershed(-distance, markers, mask=mask))


def nuclei_in_opencv(image: Array) -> Array:
    """The steps of `nuclei` in OpenCV's calls, for an 8-bit grey image."""
    smooth = cv2.GaussianBlur(image, (0, 0), 1)
    _, mask = cv2.threshold(smooth, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    kept = [outline for outline in outlines if cv2.contourArea(outline) >= SMALLEST_NUCLEUS[2]]
    mask = cv2.drawContours(np.zeros_like(mask), kept, -1, (255,), cv2.FILLED)
    radius = np.sqrt(np.median([cv2.contourArea(outline) for outline in kept] or [0]) / np.pi)
    distance = cv2.GaussianBlur(cv2.distanceTransform(mask, cv2.DIST_L2, 5), (0, 0), 1)
    window = np.ones((2 * max(3, int(PEAK_DISTANCE * radius)) + 1,) * 2, np.uint8)
    peaks = (distance == cv2.dilate(distance, window)) & (mask > 0)
    _, markers = cv2.connectedComponents(peaks.astype(np.uint8))
    markers = np.where(mask > 0, np.where(peaks, markers + 1, 0), 1).astype(np.int32)
    return np.asarray(cv2.watershed(cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR), markers) - 1).clip(0)


def membranes(image: Array) -> Array:
    """A watershed from the h-maxima of an 8-bit image of bright cells with dark walls."""
    smooth = filters.gaussian(image, 2, preserve_range=True)
    markers = measure.label(morphology.h_maxima(smooth, WALL_DEPTH))
    return np.asarray(segmentation.watershed(-smooth, markers))


def spectral(image: Array, regions: int) -> Array:
    """SLIC on the first principal components of an image with axes (y, x, band)."""
    pixels = image.reshape(-1, image.shape[-1]).astype(float)
    components = PCA(COMPONENTS, random_state=0).fit_transform(pixels)
    return slic(components.reshape(*image.shape[:2], -1), regions, 0.1, convert2lab=False)


def slic(image: Array, regions: int, compactness: float = 10, convert2lab: bool = True) -> Array:
    """SLIC with as near to `regions` regions as a few tries come.

    It gives fewer than it is asked for, which would count against it.
    """
    asked, tries = regions, []
    for _ in range(6):
        labels = segmentation.slic(image, asked, compactness, convert2lab=convert2lab)
        tries.append(np.asarray(labels))
        if abs(labels.max() - regions) <= 0.02 * regions:
            break
        asked = max(1, round(asked * regions / labels.max()))
    return min(tries, key=lambda labels: abs(int(labels.max()) - regions))
