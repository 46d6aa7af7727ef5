"""Scores modeseg beside its peers on the val split of the labelled sets.

Usage: MODESEG_DATA=DIR quality.py MODESEG [SET...], where MODESEG is the built command.
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import default
import numpy as np
import pages
import recipes
import scores
import sizes
import steering
from labelled import Example, Modeseg, examples, spacing
from timing import Array

Score = Callable[[Array, Array], float]

SPECTRAL_REGIONS = 100


def row(
    name: str,
    score_name: str,
    score: Score,
    val: Sequence[Example],
    ours: Sequence[Array],
    theirs: Sequence[Array],
    peer: str,
) -> None:
    mine, other = (
        np.mean([score(labels, example.truth) for labels, example in zip(each, val, strict=True)])
        for each in (ours, theirs)
    )
    print(f"| {name} | {score_name} | {mine:.3f} | {other:.3f} | {peer} |", flush=True)


def objects(modeseg: Modeseg, name: str) -> None:
    val = examples(name)
    ours = modeseg.segment([example.path for example in val], "--objects")
    theirs = [recipes.nuclei(example.image, spacing(example.path)) for example in val]
    for percent in (50, 75):
        score = partial(scores.average_precision, threshold=percent / 100)
        row(f"`{name}`", f"AP{percent}", score, val, ours, theirs, "Otsu, then watershed")


def membranes(modeseg: Modeseg, name: str) -> None:
    val, peer = examples(name), "watershed from h-maxima"
    paths = [example.path for example in val]
    theirs = [recipes.membranes(example.image) for example in val]
    ours = modeseg.segment(paths, "--subject", "membranes")
    row(f"`{name}`", "Rand F", scores.rand_f, val, ours, theirs, peer)

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        seconds = modeseg.fit(examples(name, "train")[0], model, "--subject", "membranes")
        ours = modeseg.segment(paths, "--model", model)
    fitted = f"`{name}`, fitted to one slice in {seconds:.1f} s"
    row(fitted, "Rand F", scores.rand_f, val, ours, theirs, peer)


def spectral(modeseg: Modeseg, name: str) -> None:
    val = examples(name)
    ours = modeseg.segment([example.path for example in val], "--regions", str(SPECTRAL_REGIONS))
    # The files hold a plane per band.
    cubes = [np.moveaxis(example.image, 0, -1) for example in val]
    theirs = [recipes.spectral(cube, SPECTRAL_REGIONS) for cube in cubes]
    peer = f"PCA, then SLIC: {np.mean([labels.max() for labels in theirs]):.0f} regions"
    row(
        f"`{name}`", f"purity at {SPECTRAL_REGIONS} regions", scores.purity, val, ours, theirs, peer
    )


SCORED = {
    "nuclei": objects,
    "stained": objects,
    "tissue": objects,
    "nuclei-3d": objects,
    "membranes": membranes,
    "spectral": spectral,
}
STEERED = {job.__name__: job for job in [steering.seeds, steering.classes, steering.superpixels]}
SETS = [*SCORED, "aerial", "default", "pages", *STEERED]


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SETS):
        sys.exit(f"Usage: quality.py MODESEG [{'|'.join(SETS)}]...")
    modeseg, names = Modeseg(Path(sys.argv[1]).resolve()), sys.argv[2:] or SETS
    if scored := [name for name in names if name in SCORED]:
        print("| Set | Score | modeseg | Peer | Peer's method |\n|---|---|--:|--:|---|")
        for name in scored:
            SCORED[name](modeseg, name)
        print()
    if "aerial" in names:
        sizes.table(modeseg, examples("aerial"))
    if "default" in names:
        default.sets(modeseg)
        default.stability(modeseg)
    if "pages" in names:
        pages.pages(modeseg)
    for name in names:
        if name in STEERED:
            STEERED[name](modeseg)


if __name__ == "__main__":
    main()
