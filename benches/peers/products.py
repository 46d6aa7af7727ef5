"""Statistics, outlines, and the memory of large images."""

import cv2
import numpy as np
from pictures import mirrored
from rasterio import features
from skimage import measure
from timing import Array, Rust, cold, python_timer, row

# Its perimeter is another quantity, and it finds no neighbours, so it is spared both.
COLUMNS = ["label", "area", "bbox", "centroid"] + [
    f"intensity_{name}" for name in ["mean", "std", "min", "max", "median"]
]
COLUMNS += ["axis_major_length", "axis_minor_length", "eccentricity", "orientation", "solidity"]


def labelled(height: int, width: int, count: int) -> Array:
    """The photograph with a fourth channel: about `count` cells around random seeds."""
    ground = np.ones((height, width), np.uint8)
    ground.flat[np.random.default_rng(1).choice(ground.size, count, replace=False)] = 0
    _, cells = cv2.distanceTransformWithLabels(
        ground, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.dstack([mirrored(height, width), cells]).astype(np.uint32)


def table(data: Array) -> float:
    pixels = data[..., :3].astype(np.uint8)
    timer = python_timer(lambda labels: measure.regionprops_table(labels, pixels, COLUMNS))
    return timer(data[..., 3].astype(np.int32))


def shapes(data: Array) -> float:
    timer = python_timer(lambda labels: sum(1 for _ in features.shapes(labels)))
    return timer(data[..., 3].astype(np.int32))


def regions(rust: Rust) -> None:
    stats, outlines = rust.timer("stats"), rust.timer("outlines")
    for count in [10, 1000, 30_000]:
        size, data = f"{count:,} regions", [labelled(1080, 1920, count)]
        row("Statistics", size, "scikit-image `regionprops_table`", stats, table, data)
        row("Outlines", size, "rasterio `features.shapes`", outlines, shapes, data)

    print("\n| Megapixels | Regions | Statistics, ns per pixel | Outlines, ns per pixel |")
    print("|--:|--:|--:|--:|")
    for side, counts in [(1000, [10, 1000, 62_500]), (4000, [10, 16_000, 1_000_000])]:
        for count in counts:
            cells = labelled(side, side, count)
            times = [cold(work, 1, cells, 5, rust.build)[0] for work in ["stats", "outlines"]]
            figures = " | ".join(f"{1e9 * time / side**2:.1f}" for time in times)
            print(f"| {side**2 // 10**6} | {count:,} | {figures} |", flush=True)


def large(rust: Rust) -> None:

    small, huge = mirrored(1080, 1920), mirrored(10_000, 10_000)
    print("\n| Method | Threads | Bytes per pixel | ns per pixel | At 2 MP | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for method, rounds in [("tree", 5), ("mma", 5), ("sup", 1)]:
        for threads in [1, 2]:
            # The sizes take turns, so that both meet the same machine.
            work = f"into-{method}"
            runs = [
                [cold(work, threads, small, 3), cold(work, threads, huge, 1)] for _ in range(rounds)
            ]
            (before, _), (seconds, memory) = np.median(runs, axis=0)
            now, then = 3e9 * seconds / huge.size, 3e9 * before / small.size
            figures = f"{3 * memory / huge.size:.1f} | {now:.1f} | {then:.1f} | {now / then:.2f}"
            print(f"| {method} | {threads} | {figures} |", flush=True)
