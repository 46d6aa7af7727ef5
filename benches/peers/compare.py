"""Prints a Markdown table of modeseg's times beside its peers', on one thread each."""

import sys
from functools import partial

import cv2
import numpy as np
import recipes
import steering
from everywhere import files, inputs, operations
from labelled import examples, read
from pictures import DATA, patterns, photographs
from products import large, memory, regions
from skimage import segmentation
from sklearn.cluster import MeanShift
from timing import Array, Rust, Timer, python_timer, row


def floats(image: Array) -> Array:
    return image.astype(np.float32)


def histograms_and_table(image: Array) -> Array:
    for channel in range(3):
        cv2.calcHist([image], [channel], None, [256], [0, 256])
    return cv2.LUT(image, np.zeros((1, 256, 3), np.uint8))


def k_means(image: Array, count: int = 3) -> object:
    points = image.reshape(-1, 3)
    labels = np.zeros((len(points), 1), np.int32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0.0)
    return cv2.kmeans(points, count, labels, stop, 1, cv2.KMEANS_PP_CENTERS)


def mma(rust: Rust) -> None:
    apply, labels = rust.timer("mma-apply"), rust.timer("mma-labels")
    table, clusters = python_timer(histograms_and_table), python_timer(k_means, floats)
    for size, images in photographs().items():
        row("MMA fit and apply", size, "OpenCV `calcHist` x3, `LUT`", apply, table, images)
        row("MMA fit and apply", size, "quantette, k = 8", apply, rust.timer("quantette"), images)
        row("MMA to labels", size, "OpenCV `kmeans`, k = 3", labels, clusters, images)


def sup(rust: Rust) -> None:
    step, one, two = rust.timer("sup-step"), rust.timer("sup"), rust.timer("sup", threads=2)
    bilateral = python_timer(lambda image: cv2.bilateralFilter(image, 21, 40, 10), floats)
    filtering = python_timer(lambda image: cv2.pyrMeanShiftFiltering(image, 10, 16))
    for size, images in photographs().items():
        row("One SUP step", size, "OpenCV `bilateralFilter`", step, bilateral, images)
        row("`Sup`", size, "OpenCV `pyrMeanShiftFiltering`", one, filtering, images)
        row("`Sup` on two threads", size, "itself on one", two, one, images)


def graph_segmentation(image: Array) -> object:
    method = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 500, 500)
    return method.processImage(cv2.cvtColor(image, cv2.COLOR_RGB2Lab))


def hfs(image: Array) -> float:
    method = cv2.hfs.HfsSegment.create(*image.shape[:2])
    return python_timer(lambda image: method.performSegmentCpu(image, False))(image)


def tree(rust: Rust) -> None:
    one, two, graph = (
        rust.timer("tree"),
        rust.timer("tree", threads=2),
        python_timer(graph_segmentation),
    )
    for size, images in photographs().items():
        row("`SupTree`", size, "OpenCV `GraphSegmentation`", one, graph, images)
        row("`SupTree`", size, "OpenCV `hfs`", one, hfs, images)
        row("`SupTree`", size, "itself with the subject given", one, rust.timer("photo"), images)
        row("`SupTree` on two threads", size, "itself on one", two, one, images)


def scan_segment(image: Array) -> float:
    height, width = image.shape[:2]
    method = cv2.ximgproc.createScanSegment(width, height, 600, 1, True)

    def label(image: Array) -> object:
        method.iterate(cv2.cvtColor(image, cv2.COLOR_RGB2Lab))
        return method.getLabels()

    return python_timer(label)(image)


def superpixels(rust: Rust) -> None:
    ours, images = rust.timer("regions", number=600), photographs()["481x321"]
    row("600 superpixels", "481x321", "OpenCV `ScanSegment`", ours, scan_segment, images)


def subjects(rust: Rust) -> None:
    for name, every, work, recipe in [
        ("nuclei", 9, "objects", recipes.nuclei),
        ("tissue", 1, "objects", recipes.nuclei),
        ("membranes", 2, "membranes", recipes.membranes),
    ]:
        images = [np.atleast_3d(example.image) for example in examples(name)[::every]]
        peer = python_timer(recipe, np.squeeze)
        row(f"`SupTree`, {work}", f"`{name}`", "the usual recipe", rust.timer(work), peer, images)
        if name == "nuclei":
            peer = python_timer(recipes.nuclei_in_opencv, np.squeeze)
            row("`SupTree`, objects", "`nuclei`", "it in OpenCV", rust.timer(work), peer, images)
    slic = python_timer(lambda image: segmentation.slic(image, image.size // 3 // 707))
    images = [example.image for example in examples("aerial")[::2]]
    sized = rust.timer("size", number=30)
    row("`SupTree`, size 30", "`aerial`", "scikit-image `slic`", sized, slic, images)


def volumes(rust: Rust) -> None:
    """Per voxel, beside a grey picture per pixel."""
    title, images = "`SupTree` on a grey volume", photographs()["1920x1080"]
    ours, flat = rust.timer("tree:grey-volume"), rust.timer("tree:grey")
    row(title, "48 crops of 1920x1080", "itself on the picture", ours, flat, images)

    stack = examples("nuclei-3d")[0].image
    stack = (stack[: len(stack) // 8 * 8] / stack.max() * 255).astype(np.uint8)
    sheet = np.hstack([np.vstack(list(slices)) for slices in np.split(stack, 8)])[..., None]
    ours, flat = rust.timer("volume"), rust.timer("tree")
    row(title, "`nuclei-3d`", "itself on its slices", ours, lambda _: flat(sheet), [stack])


def steer(rust: Rust) -> None:
    for size, images in photographs().items():
        for count in [3, 8]:
            ours = rust.timer("classes", number=count)
            theirs = python_timer(partial(k_means, count=count), floats)
            row(f"`classify`, K = {count}", size, "OpenCV `kmeans`", ours, theirs, images)
    marked = [
        np.dstack([each.image[..., :3], read(each.path.parents[1] / f"few/{each.path.stem}.png")])
        for each in examples("scribbles")[::5]
    ]
    peer = python_timer(lambda data: steering.grab_cut(data[..., :3].copy(), data[..., 3]))
    for name, work in [("Picture to cut-out", "seeds"), ("One more stroke", "stroke")]:
        row(name, "`scribbles`", "OpenCV `grabCut`", rust.timer(work), peer, marked)


def per_two_megapixels(timer: Timer, image: Array) -> Timer:
    return lambda _: timer(image) * 1920 * 1080 / (image.shape[0] * image.shape[1])


def scaling(rust: Rust) -> None:
    small, large = patterns(1080, 1920), patterns(3648, 5472)
    for name in small:
        timers = [per_two_megapixels(rust.timer("tree"), images[name]) for images in (large, small)]
        row(
            "`SupTree` per 2 MP",
            f"{name}, 20 MP",
            "itself at 2 MP",
            timers[0],
            timers[1],
            [small[name]],
        )


def gaussians(count: int, centres: Array) -> Array:
    random = np.random.default_rng(1)
    noise = random.standard_normal((count, centres.shape[1]))
    return np.asarray(centres[random.integers(len(centres), size=count)] + noise)


def mean_shift(radius: float) -> Timer:
    return python_timer(MeanShift(bandwidth=radius, bin_seeding=True).fit)


def points(rust: Rust) -> None:
    peer = "scikit-learn `MeanShift`"
    for columns, radius in [(2, 2), (5, 4)]:
        data = [gaussians(10_000, np.random.default_rng(2).uniform(0, 40, (10, columns)))]
        for kind in ["static", "dynamic"]:
            ours = rust.timer(f"points-{kind}", number=radius)
            row(
                f"`Points`, {kind}",
                f"10,000 x {columns}, r = {radius}",
                peer,
                ours,
                mean_shift(radius),
                data,
            )

    golub = [np.loadtxt(DATA / "supc/inputs/golub.csv", delimiter=",", skiprows=1)]
    row(
        "`Points`, dynamic",
        "golub, 3,051 x 38",
        peer,
        rust.timer("points-dynamic", number=4.335),
        mean_shift(4.335),
        golub,
    )

    lattice = 20.0 * np.array([divmod(index, 100) for index in range(10_000)])
    few, ours = gaussians(100_000, lattice[:1000]), rust.timer("points-static", number=4)
    row(
        "`Points`, static",
        "100,000 in 1,000 clusters",
        "itself on ten times as many",
        lambda _: ours(few),
        ours,
        [gaussians(1_000_000, lattice)],
    )


SUITES = {
    suite.__name__: suite
    for suite in [
        mma,
        sup,
        tree,
        superpixels,
        subjects,
        volumes,
        memory,
        steer,
        scaling,
        points,
        files,
        regions,
        large,
        operations,
        inputs,
    ]
}


def main() -> None:
    cv2.setNumThreads(1)
    rust = Rust()
    print("| Work | Input | Peer | modeseg, ms | Peer, ms | Ratio |\n|---|---|---|--:|--:|--:|")
    for name in sys.argv[1:] or SUITES:
        SUITES[name](rust)


if __name__ == "__main__":
    main()
