"""The package gives what the command gives."""

import json

import modeseg
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    "method, options",
    [
        ("tree", {}),
        ("tree", {"size": 15, "compactness": 0.5}),
        ("tree", {"regions": 40, "min_size": 30}),
        ("tree", {"level": 0.2}),
        ("tree", {"subject": "membranes"}),
        ("sup", {}),
        ("sup", {"radius": 30, "ratio": 2, "window": 4, "steps": 3, "temperature": 9}),
        ("sup", {"distance": "l2", "color": "oklab", "min_size": 5}),
        ("mma", {}),
        ("mma", {"threshold": 9, "bits": 2, "min_size": 12}),
    ],
)
def test_methods(command, tmp_path, photo, method, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command("segment", photo, "--method", method, "--labels", "out.npy", *flags)
    function = modeseg.segment if method == "tree" else getattr(modeseg, method)
    assert_array_equal(function(photo, **options), np.load(tmp_path / "out.npy"))


@pytest.mark.parametrize("dtype", "? i1 u1 i2 >u2 i4 u4 i8 u8 f2 f4 >f8".split())
def test_sample_types(command, tmp_path, spots, dtype):
    image = (spots[0][:150, :150] // 20 * (spots[1][:150, :150] > 0)).astype(dtype)
    report = json.loads(command("segment", image, "--objects", "--labels", "out.npy", "--json"))
    labels, summary = modeseg.segment(image, objects=True, return_summary=True)
    assert_array_equal(labels, np.load(tmp_path / "out.npy"))
    assert summary == (report["subject"], report["size"], [tuple(report["range"])])
    assert labels.max() >= 25


def test_volumes_and_bands(command, tmp_path, photo):
    stack = np.stack([np.roll(photo[..., 1], z, 0) for z in range(6)])
    command("segment", stack, "--layout=zyx", "--spacing", 3, 1, 1, "--labels=volume.npy")
    labels = modeseg.segment(stack, channel_axis=None, spacing=(3, 1, 1))
    assert_array_equal(labels, np.load(tmp_path / "volume.npy"))
    command("segment", stack, "--layout=cyx", "--labels=bands.npy")
    assert_array_equal(modeseg.segment(stack, channel_axis=0), np.load(tmp_path / "bands.npy"))


def test_seeds_and_classes(command, tmp_path, photo):
    seeds = np.zeros(photo.shape[:2], int)
    seeds[40, 75], seeds[5, 160], seeds[120, 50] = 7, 3, 900
    command("segment", photo, "--seeds", seeds, "--classes=seeded.npy")
    assert_array_equal(modeseg.segment(photo, seeds=seeds), np.load(tmp_path / "seeded.npy"))

    outputs = ["--classes=classes.npy", "--labels=pieces.npy", "--palette=palette.csv"]
    command("segment", photo, "--class-count=5", *outputs)
    classes = modeseg.classify(photo, 5)
    assert_array_equal(classes, np.load(tmp_path / "classes.npy"))
    assert_array_equal(modeseg.connected(classes), np.load(tmp_path / "pieces.npy"))
    palette = pd.DataFrame(modeseg.palette(classes, photo))
    pd.testing.assert_frame_equal(palette, pd.read_csv(tmp_path / "palette.csv"), check_dtype=False)


def test_statistics(command, tmp_path, photo):
    labels = 3 * modeseg.segment(photo, regions=30)
    command("measure", labels, photo, "--spacing", 1, 2, 0.5, "--stats=stats.csv")
    expected = pd.read_csv(tmp_path / "stats.csv").drop(columns=["neighbours", "border_lengths"])
    table = pd.DataFrame(modeseg.measure(labels, photo, spacing=(2, 0.5)))
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)


def test_scores(command, photo):
    labels, one, other = (modeseg.segment(photo, regions=count) for count in (9, 20, 4))
    assert modeseg.score(labels, one, other) == json.loads(
        command("score", labels, one, other, "--json")
    )
    assert modeseg.score(labels - 1, one - 1, keep_zero=True) == modeseg.score(labels, one)
    assert modeseg.score_objects(labels, one) == json.loads(
        command("score", labels, one, "--objects", "--json")
    )


def test_models(command, tmp_path, spots):
    image, truth = (array[:112, :112] for array in spots)
    command("fit", image, "--truth", truth, "--objects", "--model=theirs.json")
    model = modeseg.fit([image], [truth], objects=True)
    assert model == modeseg.Model.load(tmp_path / "theirs.json")
    model.save(tmp_path / "ours.json")
    command("segment", spots[0], "--model=ours.json", "--objects", "--labels=out.npy")
    labels = modeseg.segment(spots[0], model=tmp_path / "ours.json", objects=True)
    assert_array_equal(labels, np.load(tmp_path / "out.npy"))
