"""Times two contestants in turns, so that both meet the same machine."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Timer = Callable[[Array], float]
"""Does some work on an input and returns the seconds that it took."""

MIN_ROUNDS = 3
SECONDS_PER_ROW = 3.0
WARM_UP_SECONDS = 0.1
"""Quicker work is done twice, and timed the second time."""


class Rust:
    """The worker in src/main.rs."""

    def __init__(self, *arguments: str, build: str = "target") -> None:
        program = Path(__file__).parent / build / "release/modeseg-peers"
        self.build = build
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program, *arguments], stdin=pipe, stdout=pipe, text=True)
        self.folder = tempfile.TemporaryDirectory()
        self.saved: Array | None = None

    def ask(self, work: str, threads: int, number: float, data: Array) -> list[float]:
        path = Path(self.folder.name) / "input.npy"
        if data is not self.saved:
            np.save(path, np.ascontiguousarray(data))
            self.saved = data
        assert self.process.stdin and self.process.stdout
        print(work, threads, number, path, file=self.process.stdin, flush=True)
        return [float(figure) for figure in self.process.stdout.readline().split()]

    def timer(self, work: str, threads: int = 1, number: float = 0) -> Timer:
        return lambda data: self.ask(work, threads, number, data)[0]


def cold(work: str, threads: int, data: Array, rounds: int, build: str = "target") -> Array:
    """The median figures of one call in a new process.

    Sizes compare only so: a small call that is repeated reuses its memory, and a large one cannot.
    """
    runs = [Rust("--cold", build=build).ask(work, threads, 0, data) for _ in range(rounds)]
    return np.asarray(np.median(runs, axis=0))


def python_timer(
    work: Callable[[Array], object], prepare: Callable[[Array], Array] = np.copy
) -> Timer:
    """Times `work`, but not `prepare`."""

    def once(prepared: Array) -> float:
        start = time.perf_counter()
        work(prepared)
        return time.perf_counter() - start

    def run(data: Array) -> float:
        prepared = prepare(data)
        seconds = once(prepared)
        return once(prepared) if seconds < WARM_UP_SECONDS else seconds

    return run


def medians(
    timers: Sequence[Timer], inputs: Sequence[Array], seconds: float = SECONDS_PER_ROW
) -> list[float]:
    """Each timer's median over the rounds of its mean seconds per input."""
    rounds: list[Array] = []
    end = time.perf_counter() + seconds
    while len(rounds) < MIN_ROUNDS or time.perf_counter() < end:
        rounds.append(np.mean([[timer(data) for timer in timers] for data in inputs], axis=0))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def row(
    work: str, size: str, peer: str, ours: Timer, theirs: Timer, inputs: Sequence[Array]
) -> None:
    mine, other = medians([ours, theirs], inputs)
    times = f"{1e3 * mine:.4g} | {1e3 * other:.4g} | {other / mine:.2f}x"
    print(f"| {work} | {size} | {peer} | {times} |", flush=True)
