"""The labelled sets, and the modeseg command run on their pictures."""

import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from pictures import DATA
from skimage import io
from timing import Array


@dataclass
class Example:
    path: Path
    image: Array
    truth: Array


def read(path: Path) -> Array:
    """Keeps the file's own axes and sample type."""
    return np.asarray(tifffile.imread(path) if path.suffix == ".tif" else io.imread(path))


def spacing(path: Path) -> tuple[float, ...] | None:
    """That of an ImageJ volume along (z, y, x), in widths of a pixel."""
    if path.suffix != ".tif":
        return None
    with tifffile.TiffFile(path) as file:
        depth = (file.imagej_metadata or {}).get("spacing")
        per_x, per_y = file.pages.first.resolution
    return (depth * per_x, per_x / per_y, 1.0) if depth else None


def examples(name: str, split: str = "val") -> list[Example]:
    folder = DATA / "labelled" / name / split
    truths = {path.stem: path for path in (folder / "truth").iterdir()}
    paths = sorted((folder / "images").iterdir())
    return [Example(path, read(path), read(truths[path.stem])) for path in paths]


@dataclass
class Modeseg:
    program: Path
    reports: list[dict[str, Any]] = field(default_factory=list)
    """What `--json` said of each picture that was last segmented."""

    def run(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.program, *arguments], text=True)

    def segment(self, paths: Sequence[Path], *options: str | Path) -> list[Array]:
        with tempfile.TemporaryDirectory() as folder:
            labels = Path(folder, "{}.npy")
            output = "--classes" if {"--seeds", "--class-count"} & set(options) else "--labels"
            lines = self.run("segment", *paths, output, labels, "--json", *options)
            self.reports = [json.loads(line) for line in lines.splitlines()]
            return [np.load(Path(folder, f"{path.stem}.npy")) for path in paths]

    def segment_arrays(self, images: Sequence[Array], *options: str | Path) -> list[Array]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.npy") for index in range(len(images))]
            for path, image in zip(paths, images, strict=True):
                np.save(path, np.ascontiguousarray(image))
            return self.segment(paths, *options)

    def fit(self, example: Example, model: Path, *options: str) -> float:
        """Returns the seconds that it took."""
        truth, start = example.path.parents[1] / "truth/{}.png", time.perf_counter()
        self.run("fit", example.path, "--truth", truth, *options, "--model", model)
        return time.perf_counter() - start
