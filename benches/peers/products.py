"""Statistics, outlines, and the memory of large images."""

import cv2
import numpy as np
from labelled import examples, read
from pictures import DATA, mirrored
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


def tiled(image: Array, height: int, width: int) -> Array:
    margins = [(0, max(0, height - image.shape[0])), (0, max(0, width - image.shape[1])), (0, 0)]
    return np.pad(np.atleast_3d(image), margins, mode="symmetric")[:height, :width]


def memory(rust: Rust) -> None:
    """At 24 megapixels, and at a tenth of that."""
    photograph, page = mirrored(1080, 1920), read(DATA / "faults/scenes/page.png")
    print("\n| Work | Bytes per pixel | ns per pixel | At 2.4 MP | Ratio |\n|---|--:|--:|--:|--:|")
    for title, work, image in [
        ("`--regions 100000`, or 10000", "regions", photograph),
        ("`--size 12`", "size", photograph),
        ("`--objects` on `tissue`", "objects", examples("tissue")[0].image),
        ("`--subject membranes`", "membranes", examples("membranes")[0].image),
        ("A page", "tree", page),
        ("`--method mma --regions 10`", "mma-merged", photograph),
    ]:
        small, huge = tiled(image, 1265, 1897), tiled(image, 4000, 6000)
        before, _ = cold(f"into-{work}", 1, small, 3, rust.build)
        seconds, peak = cold(f"into-{work}", 1, huge, 1, rust.build)
        now, then = seconds / 24e-3, before / 24e-4
        print(f"| {title} | {peak / 24e6:.1f} | {now:.0f} | {then:.0f} | {now / then:.2f} |")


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
