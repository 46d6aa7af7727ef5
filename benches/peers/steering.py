"""Scores seeds, classes and even superpixels beside their peers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import nibabel
import numpy as np
import scores
from labelled import Modeseg, examples, read
from pictures import DATA
from scipy import optimize
from skimage import segmentation
from sklearn.cluster import KMeans
from timing import Array

GROUND, OBJECT = 1, 2
WHITE_MATTER = 3
SUPERPIXELS = 600


def grab_cut(image: Array, strokes: Array) -> Array:
    marks = np.array([cv2.GC_PR_BGD, cv2.GC_BGD, cv2.GC_FGD], np.uint8)[strokes]
    models = np.zeros((2, 1, 65))
    cv2.grabCut(image, marks, (0, 0, 1, 1), models[0], models[1], 5, cv2.GC_INIT_WITH_MASK)
    return np.where(np.isin(marks, [cv2.GC_FGD, cv2.GC_PR_FGD]), OBJECT, GROUND)


def iou(labels: Array, truth: Array, value: int) -> float:
    """Pixels whose truth is 0 are not scored."""
    ours, theirs = labels[truth > 0] == value, truth[truth > 0] == value
    return float(np.sum(ours & theirs) / np.sum(ours | theirs))


def seeds(modeseg: Modeseg) -> None:
    val = examples("scribbles")
    print("| Strokes | IoU | OpenCV `grabCut` |\n|---|--:|--:|")
    for amount in ["few", "many"]:
        figures = []
        for example in val:
            strokes = example.path.parents[1] / amount / f"{example.path.stem}.png"
            [ours] = modeseg.segment([example.path], "--seeds", strokes)
            theirs = grab_cut(np.ascontiguousarray(example.image[..., :3]), read(strokes))
            figures.append([iou(labels, example.truth, OBJECT) for labels in (ours, theirs)])
        print("| {} | {:.3f} | {:.3f} |".format(amount, *np.mean(figures, axis=0)), flush=True)
    print()


def volume(path: Path) -> Array:
    return np.squeeze(nibabel.Nifti1Image.from_filename(path).get_fdata())


def brains() -> Iterator[tuple[Array, Array, Array]]:
    """Each scan, its copy with noise and shading, and its truth. The ground is NaN."""
    random = np.random.default_rng(0)
    for path in sorted((DATA / "labelled/brains/val/images").iterdir()):
        scan, truth = volume(path), volume(path.parents[1] / "truth" / path.name)
        scan[scan == 0] = np.nan
        axes = np.meshgrid(*[np.linspace(-1, 1, side) for side in scan.shape], indexing="ij")
        terms = np.array([*axes, axes[0] * axes[1], axes[2] ** 2])
        shading = np.tensordot(random.standard_normal(len(terms)), terms, 1)
        inside = shading[~np.isnan(scan)]
        shading = np.interp(shading, (inside.min(), inside.max()), (0.8, 1.2))
        white = np.nanmean(scan[truth == WHITE_MATTER])
        yield scan, scan * shading + random.normal(0, 0.09 * white, scan.shape), truth


def k_means(values: Array, count: int) -> Array:
    """The last axis holds the channels. Classes count from 1, from dark to bright."""
    valid = ~np.isnan(values[..., 0])
    fitted = KMeans(count, n_init=3, random_state=0).fit(values[valid])
    labels = np.zeros(valid.shape, int)
    labels[valid] = 1 + fitted.cluster_centers_.mean(axis=1).argsort().argsort()[fitted.labels_]
    return labels


def matched_accuracy(labels: Array, truth: Array) -> float:
    table = scores.overlaps(labels, truth)[:, 1:]
    return float(table[optimize.linear_sum_assignment(-table)].sum() / table.sum())


def classes(modeseg: Modeseg) -> None:
    def dice(scan: Array, truth: Array) -> list[float]:
        options = ["--class-count", "3", "--layout", "zyx"]
        [ours] = modeseg.segment_arrays([scan.astype(np.float32)], *options)
        both = [iou(each, truth, WHITE_MATTER) for each in (ours, k_means(scan[..., None], 3))]
        return [2 * each / (1 + each) for each in both]

    clean, spoilt = np.mean([[dice(a, truth), dice(b, truth)] for a, b, truth in brains()], axis=0)
    [cube] = examples("spectral")
    [ours] = modeseg.segment([cube.path], "--class-count", "16")
    theirs = k_means(np.moveaxis(cube.image, 0, -1).astype(float), 16)
    print("| Set | K | Score | modeseg | k-means |\n|---|--:|---|--:|--:|")
    print("| `brains` | 3 | Dice of white matter | {:.3f} | {:.3f} |".format(*clean))
    print("| with noise and shading | 3 | Dice of white matter | {:.3f} | {:.3f} |".format(*spoilt))
    accuracies = [matched_accuracy(labels, cube.truth) for labels in (ours, theirs)]
    print("| `spectral` | 16 | accuracy | {:.3f} | {:.3f} |\n".format(*accuracies))


def evenness(name: str, results: Sequence[Array], paths: Sequence[Path]) -> None:
    def truths(path: Path) -> list[Array]:
        folder = DATA / "bsds/truth" / path.parent.name
        return [read(truth) for truth in folder.glob(f"{path.stem}_*.png")]

    purities = [
        np.mean([scores.purity(labels, truth) for truth in truths(path)])
        for labels, path in zip(results, paths, strict=True)
    ]
    largest = [areas.max() / areas.mean() for areas in map(scores.areas, results)]
    print(f"| {name} | {np.mean(purities):.4f} | {np.mean(largest):.1f} | {max(largest):.1f} |")


def superpixels(modeseg: Modeseg) -> None:
    paths = sorted((DATA / "bsds/images/val").iterdir())
    print("| Method | Purity | Largest over mean area | In the worst picture |\n|---|--:|--:|--:|")
    for compactness in ["0", "0.5", "1"]:
        ours = modeseg.segment(paths, "--regions", str(SUPERPIXELS), "--compactness", compactness)
        evenness(f"`compactness` {compactness}", ours, paths)
    theirs = [segmentation.slic(read(path), SUPERPIXELS) for path in paths]
    evenness("scikit-image `slic`", theirs, paths)
    print()
