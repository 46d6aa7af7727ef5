"""The Python package: its cost over Rust's, its tiles against one call, and a cluster."""

import sys
from functools import partial

import modeseg
import numpy as np
from cluster import cluster
from pictures import photographs
from seams import agreement
from timing import Rust, python_timer

PAIRS = 200


def overhead() -> None:
    """The machine drifts by more than the difference, so each call is set against its neighbour."""
    rust, images = Rust(), photographs()["481x321"]
    print("| Threads | Python, ms | Rust, ms | Median ratio | Quartiles |\n|--:|--:|--:|--:|---|")
    for threads in [1, 2]:
        ours = python_timer(partial(modeseg.segment, threads=None if threads > 1 else 1))
        timers = [ours, rust.timer("tree", threads)]
        inputs = (images[pair % len(images)] for pair in range(PAIRS))
        times = 1e3 * np.array([[timer(image) for timer in timers] for image in inputs])
        low, middle, high = np.quantile(times[:, 0] / times[:, 1], [0.25, 0.5, 0.75])
        python, native = np.median(times, axis=0)
        print(
            f"| {threads} | {python:.1f} | {native:.1f} | {middle:.3f} | {low:.2f} to {high:.2f} |"
        )


if __name__ == "__main__":
    suites = {"overhead": overhead, "agreement": agreement, "cluster": cluster}
    for name in sys.argv[1:] or suites:
        suites[name]()
