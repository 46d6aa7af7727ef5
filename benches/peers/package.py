"""The Python package: its cost over Rust's, its tiles against one call, and a cluster."""

import sys
from functools import partial

import modeseg
from cluster import cluster
from pictures import photographs
from seams import agreement
from timing import Rust, python_timer, row


def overhead() -> None:
    rust, images = Rust(), photographs()["481x321"]
    for threads in [1, 2]:
        ours = python_timer(partial(modeseg.segment, threads=None if threads > 1 else 1))
        work = f"`modeseg.segment`, threads = {threads}"
        row(work, "481x321", "itself in Rust", ours, rust.timer("tree", threads), images)


if __name__ == "__main__":
    suites = {"overhead": overhead, "agreement": agreement, "cluster": cluster}
    for name in sys.argv[1:] or suites:
        suites[name]()
