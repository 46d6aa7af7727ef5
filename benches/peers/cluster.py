"""A scene of over 2^32 pixels on a local cluster, generated lazily and written to Zarr."""

import hashlib
import os
import resource
import signal
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import dask.array as da
import modeseg
import modeseg.dask
import numpy as np
from dask.utils import key_split
from distributed import Client, LocalCluster, get_task_stream
from timing import Array

PERIOD, PITCH, CHUNK = 2600, 40, 4096


@cache
def pattern() -> Array:
    """A noisy disc of 14 to 24 pixels somewhere in each square of a lattice."""
    random, across = np.random.default_rng(1), PERIOD // PITCH
    places = random.uniform([13, 13, 7], [27, 27, 12], (across, across, 3)).astype(np.float32)
    top, left, radius = np.moveaxis(places, -1, 0)[:, :, None, :, None]
    steps = np.arange(PITCH, dtype=np.float32)
    inside = (steps[:, None, None] - top) ** 2 + (steps - left) ** 2 < radius**2
    noise = random.standard_normal((PERIOD, PERIOD), np.float32)
    return np.asarray(50 + 90 * inside.reshape(PERIOD, PERIOD) + 8 * noise, np.uint8)


def chunk(block_info: dict[None, Any]) -> Array:
    rows, columns = (np.arange(*ends) % PERIOD for ends in block_info[None]["array-location"])
    return np.asarray(pattern()[rows].take(columns, axis=1))


def scene(side: int) -> Any:
    chunks = da.core.normalize_chunks(CHUNK, (side, side))
    return da.map_blocks(chunk, chunks=chunks, meta=np.empty((0, 0), np.uint8))


@dataclass
class Outcome:
    seconds: float
    survey_seconds: float
    peak_bytes: int
    objects: int
    digest: str
    steps: Counter[str]
    scheduler_seconds: float


def run(side: int, workers: int, kill_after: float | None = None) -> Outcome:
    settings = {"threads_per_worker": 1, "memory_limit": "2GB", "dashboard_address": None}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=workers, host="127.0.0.1", **settings) as cluster,
        Client(cluster) as client,
    ):
        if kill_after is not None:
            victim = min(client.run(os.getpid).values())
            threading.Timer(kill_after, os.kill, [victim, signal.SIGKILL]).start()
        start = time.perf_counter()
        labels = modeseg.dask.segment(scene(side), objects=True)
        surveyed, own_time = time.perf_counter(), time.process_time()
        with get_task_stream() as stream:
            labels.to_zarr(folder)
        end, own_time = time.perf_counter(), time.process_time() - own_time

        steps: Counter[str] = Counter()
        for task in stream.data:
            for span in task["startstops"]:
                name = key_split(task["key"]) if span["action"] == "compute" else span["action"]
                steps[name] += span["stop"] - span["start"]
        peaks = client.run(lambda: 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        if kill_after is not None:
            assert victim not in client.run(os.getpid).values(), "no worker was killed"
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            digest.update(path.read_bytes())
        objects = int(da.from_zarr(folder)[-2 * CHUNK :, -2 * CHUNK :].max())
    times = end - start, surveyed - start
    return Outcome(*times, max(peaks.values()), objects, digest.hexdigest()[:8], steps, own_time)


def one_call() -> float:
    """Seconds per pixel on one thread, at 67 megapixels and with the size known."""
    image = scene(8192).compute()
    size = modeseg.segment(image[:4096, :4096], objects=True, return_summary=True)[1].size
    start = time.perf_counter()
    modeseg.segment(image, objects=True, size=size, threads=1)
    return (time.perf_counter() - start) / float(image.size)


def cluster(periods: int = 26) -> None:
    side = periods * PERIOD
    print(f"{side}x{side} pixels with {(side // PITCH) ** 2:,} discs")
    print(f"One call: {1e9 * one_call():.1f} ns per pixel\n")
    print("| Workers | Seconds | ns per pixel | Largest worker, GB | Objects | Hash |")
    print("|---|--:|--:|--:|--:|---|")
    one, two = run(side, 1), run(side, 2)
    killed = run(side, 2, kill_after=two.seconds / 2)
    for name, each in [("1", one), ("2", two), ("2, one killed midway", killed)]:
        speed = f"{each.seconds:.0f} | {1e9 * each.seconds / side**2:.1f}"
        print(
            f"| {name} | {speed} | {each.peak_bytes / 1e9:.2f} | {each.objects:,} | {each.digest} |"
        )
    print(f"\nOn two workers, the survey took {two.survey_seconds:.1f} s,", end=" ")
    print(f"the scheduler {two.scheduler_seconds:.1f} s, and the tasks:")
    print(", ".join(f"{name} {seconds:.2f} s" for name, seconds in two.steps.most_common()))
    print(f"One call, again: {1e9 * one_call():.1f} ns per pixel")
