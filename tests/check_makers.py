"""Checks the command on files that tifffile, nibabel, GDAL and Pillow write, and reads its results
with them.

Usage: check_makers.py MODESEG TO_NPY. It needs no data.
"""

import csv
import gzip
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import nibabel
import numpy as np
import rasterio
import tifffile
from PIL import Image
from rasterio.rpc import RPC
from rasterio.transform import Affine

MODESEG, TO_NPY = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
RANDOM = np.random.default_rng(1)
Y, X = np.indices((40, 56))
DISC = np.hypot(Y - 17, X - 20) < 11
PICTURE = np.where(DISC, 200, 20).astype("u1")
GRID = Affine(10, 0, 500_000, 0, -10, 4_000_000)


def run(line, status=0):
    done = subprocess.run([MODESEG, *line.split()], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def refused(line, cause):
    assert cause in (said := run(line, 1).stderr), said


def segment(line, says=""):
    """The report and the statistics. `says` is on standard error, or else nothing is."""
    done = run(f"segment {line} --stats s.csv --json --force")
    assert says in done.stderr and bool(says) == bool(done.stderr), done.stderr
    with open("s.csv") as table:
        rows = list(csv.DictReader(table))
    names = [name for name in rows[0] if name not in ("neighbours", "border_lengths")]
    return json.loads(done.stdout), {name: [float(row[name]) for row in rows] for name in names}


def reads_as(path, expected, tolerance=0):
    done = subprocess.run([TO_NPY, path, "values.npy"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = np.load("values.npy")
    assert found.shape == expected.shape, (path, found.shape)
    assert (np.isnan(found) == np.isnan(expected)).all()
    assert np.nan_to_num(abs(found - expected)).mean() <= tolerance


def by_gdal(path, bands, transform=GRID, crs="EPSG:32633", **options):
    bands = bands.reshape(-1, *bands.shape[-2:])
    count, height, width = bands.shape
    later = {key: options.pop(key) for key in ("scales", "offsets", "rpcs") if key in options}
    size = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with rasterio.open(path, "w", "GTiff", transform=transform, crs=crs, **size, **options) as file:
        file.write(bands)
        for key, value in later.items():
            setattr(file, key, value)


def by_imagej(path, data, lines, **options):
    tifffile.imwrite(path, data, description=f"ImageJ=1.54f\n{lines}", metadata=None, **options)


def check_masks_and_labels_are_stored_values():
    np.save("picture.npy", PICTURE)
    np.save("truth.npy", DISC.astype("u1"))
    indexed = Image.fromarray(DISC.astype("u1"), "P")
    indexed.putpalette([255, 255, 255, 0, 0, 0])
    for name in ("m.png", "m.bmp", "m.gif", "m.tif"):
        indexed.save(name)
    indexed.save("clear.png", transparency=1)
    Image.fromarray(DISC).save("bits.png")
    Image.fromarray(DISC).save("fax.tif", compression="group4")
    tifffile.imwrite("bool.tif", DISC)
    tifffile.imwrite("white.tif", DISC.astype("u2"), photometric="miniswhite")
    for name in "m.png m.bmp m.gif m.tif clear.png bits.png fax.tif bool.tif white.tif".split():
        assert segment(f"picture.npy --mask {name}")[1]["mean_0"] == [200], name
        assert run(f"score {name} truth.npy --objects").stdout.startswith("AP50 1.0"), name
    assert segment("m.png")[1]["mean_2"] == [255, 0]
    assert segment("m.png --bands")[1]["mean_0"] == [0, 1]

    # nibabel scales floats that it stores as integers, so they come back a little off.
    labels = np.dstack([DISC * 3.0, DISC * 7.0]).swapaxes(0, 1)
    nibabel.Nifti1Image(labels, np.eye(4), dtype="i2").to_filename("scaled.nii")
    np.save("exact.npy", labels.T.astype("u1"))
    assert run("score scaled.nii exact.npy --objects").stdout.startswith("AP50 1.0")
    tifffile.imwrite(
        "three.tif", np.stack([DISC] * 3).astype("u1"), photometric="rgb", planarconfig=2
    )
    np.save("volume.npy", np.stack([PICTURE] * 3))
    assert segment("volume.npy --layout zyx --mask three.tif")[1]["pixels"] == [3 * DISC.sum()]


def check_lookup_tables_and_calibration():
    by_imagej("a.tif", PICTURE.astype("u2"), "", photometric="miniswhite")
    reads_as("a.tif", PICTURE)
    by_imagej("a.tif", PICTURE, "", colormap=RANDOM.integers(0, 65536, (3, 256), "u2"))
    reads_as("a.tif", PICTURE)
    heights = np.where(DISC, 40, -1000).astype("i2")
    by_imagej("a.tif", (heights.astype("i4") + 32768).astype("u2"), "cf=0\nc0=-32768.0\nc1=1.0")
    reads_as("a.tif", heights)
    by_imagej("a.tif", PICTURE, "cf=1\nc0=1\nc1=0.5\nc2=0.25")
    reads_as("a.tif", 1 + 0.5 * PICTURE + 0.25 * PICTURE.astype(float) ** 2)
    by_imagej("a.tif", PICTURE, "cf=7\nc0=1")
    refused("segment a.tif", "calibration function 7")

    bands = RANDOM.integers(0, 4, (2, 40, 56), "u2")
    by_gdal("a.tif", bands, scales=[0.5, 2], offsets=[-10, 3], nodata=0)
    with rasterio.open("a.tif") as file:
        values = file.read().transpose(1, 2, 0) * file.scales + file.offsets
        values[file.dataset_mask() == 0] = np.nan
    reads_as("a.tif", values)
    by_gdal("a.tif", PICTURE, scales=[0.5], offsets=[-10], nodata=20)
    assert segment("a.tif --nodata 200")[1]["mean_0"] == [0]
    by_gdal("a.tif", np.stack([PICTURE] * 3 + [DISC * PICTURE]), offsets=[1] * 4, alpha="yes")
    assert segment("a.tif")[1]["mean_0"] == [201]
    for bits in (1, 2, 4, 7, 11):
        values = RANDOM.integers(0, 2**bits, (40, 57), "u1" if bits < 8 else "u2")
        by_gdal("a.tif", values, nbits=bits, tiled=True, blockxsize=32, blockysize=16)
        reads_as("a.tif", values)
    by_gdal("a.tif", DISC.astype("u1") * 3, nbits=4)
    assert segment("a.tif --method mma")[1]["mean_0"] == [0, 3]


def check_axes():
    sizes = {"T": 2, "Z": 3, "C": 4, "Y": 6, "X": 7}
    whole = RANDOM.integers(0, 999, [sizes[axis] for axis in "TZYXC"], "u2")
    orders = ["".join(order) + "YX" for order in itertools.permutations("TZC")]
    for axes, options in [
        *itertools.product(orders, [{}, {"ome": True, "photometric": "minisblack"}]),
        ("TZYXC", {}),
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True}),
        ("TCZYX", {"truncate": True, "photometric": "minisblack"}),
    ]:
        data = whole.transpose(["TZYXC".index(axis) for axis in axes])
        tifffile.imwrite("a.tif", data, metadata={"axes": axes}, **options)
        reads_as("a.tif", whole.reshape(6, 6, 7, 4))
    pages = whole[0].transpose(3, 0, 1, 2).reshape(-1, 6, 7)
    by_imagej("a.tif", pages, "channels=4\nslices=3\norder=zct", photometric="minisblack")
    reads_as("a.tif", whole[0])
    tifffile.imwrite("a.tif", whole[0, ..., 0], metadata={"axes": "ZYX"})
    reads_as("a.tif", whole[0, ..., 0])
    tifffile.imwrite("a.tif", whole[0, 0].transpose(2, 0, 1), ome=True, metadata={"axes": "CYX"})
    reads_as("a.tif", whole[0, 0])
    tifffile.imwrite("a.tif", whole[..., 0], photometric="minisblack", metadata={"axes": "PZYX"})
    refused("segment a.tif", "axis P")
    tifffile.imwrite("a.tif", whole[0, ..., 0], ome=True, photometric=1, metadata={"axes": "EYX"})
    refused("segment a.tif", "ModuloAlongT")
    tifffile.imwrite("a.tif", whole[..., :2], metadata={"axes": "TZYXC"})
    segment("a.tif --output p.tif")
    with tifffile.TiffFile("p.tif") as file:
        assert (file.series[0].axes, file.series[0].shape) == ("TZYXS", (2, 3, 6, 7, 2))
    tifffile.imwrite("a.tif", whole[..., 0], photometric="minisblack")
    refused("segment a.tif", "--layout")

    tifffile.imwrite("a.tif", np.dstack([PICTURE, PICTURE // 2]))
    segment("a.tif", "not for 2 bands")
    assert segment("a.tif --layout yxc")[1]["mean_1"] == [10, 100]
    refused("segment a.tif --layout yx", "layout")
    Image.fromarray(np.dstack([PICTURE] * 3)).save("a.png")
    refused("segment a.png --layout zyx", "layout")


def check_time_series():
    frames = np.stack([np.roll(PICTURE, 3 * time, 1) for time in range(4)]).astype("u2") * 9
    for data, axes in [(frames, "TYX"), (np.stack([frames] * 5, 1), "TZYX")]:
        metadata = {"axes": axes, "finterval": 2.5}
        tifffile.imwrite("a.tif", data, imagej=True, metadata=metadata)
        report, stats = segment("a.tif --labels l.tif --classes c.npy --output p.npy")
        assert (report["regions"], report["frames"]) == (8, 4)
        assert stats["frame"] == [0, 0, 1, 1, 2, 2, 3, 3] and stats["label"] == [*range(1, 9)]
        with tifffile.TiffFile("l.tif") as file:
            assert file.series[0].axes == axes and file.imagej_metadata["finterval"] == 2.5
            assert ((file.asarray() % 2 == 0) == (data > 900)).all()
        assert (np.load("c.npy") == 1 + (data > 900)).all() and np.load("p.npy").shape == data.shape
        segment("a.tif --labels l.nii")
        assert run("score l.nii l.nii").stdout.startswith("PRI 1.0")
    tifffile.imwrite("a.tif", frames, imagej=True, metadata={"axes": "TYX"})
    np.save("mask.npy", X < 5)
    assert segment("a.tif --mask mask.npy --outlines o.json")[1]["pixels"] == [200] * 4
    features = json.loads(Path("o.json").read_text())["features"]
    assert [feature["properties"]["frame"] for feature in features] == [0, 1, 2, 3]
    assert segment("a.tif --layout zyx")[0]["regions"] == 2


def check_series():
    for options in ({"ome": True}, {}):
        with tifffile.TiffWriter("a.tif", **options) as file:
            file.write(np.stack([PICTURE] * 2), metadata={"axes": "ZYX"})
            file.write(PICTURE // 2, metadata={"axes": "YX"})
        assert segment("a.tif", "2 images")[0]["shape"] == [2, 40, 56]
        assert segment("a.tif --series 1")[1]["mean_0"] == [10, 100]
        refused("segment a.tif --series 2", "from 0 to 1")
    with tifffile.TiffWriter("a.tif") as file:
        for _ in range(2):
            file.write(PICTURE)
    reads_as("a.tif", np.stack([PICTURE] * 2))
    with tifffile.TiffWriter("a.svs") as file:
        aperio = {"description": "Aperio Image Library", "metadata": None}
        file.write(PICTURE, tile=(16, 16), **aperio)
        file.write(PICTURE[::4, ::4], **aperio)
        file.write(PICTURE[::2, ::2], tile=(16, 16), **aperio)
    assert segment("a.svs", "2 images")[0]["shape"] == [40, 56]


def check_spacing_and_units():
    stack = np.stack([PICTURE] * 5)
    microns = {"axes": "ZYX", "unit": "um", "spacing": 500, "zunit": "nm"}
    sizes = {"PhysicalSizeX": 0.3, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}
    for data, options in [
        (stack, {"imagej": True, "resolution": ((10, 3), 4), "metadata": microns}),
        (stack, {"ome": True, "metadata": {"axes": "ZYX", "PhysicalSizeZ": 0.5, **sizes}}),
        (stack, {"resolution": ((10, 3), 4), "metadata": {**microns, "spacing": 0.5}}),
        (PICTURE, {"ome": True, "metadata": sizes}),
    ]:
        tifffile.imwrite("a.tif", data, **options)
        spacing = [0.5, 0.25, 0.3][-data.ndim :]
        area = segment("a.tif --labels l.tif --classes c.nii")[1]["area"][1]
        assert np.isclose(area, (data == 200).sum() * np.prod(spacing))
        with tifffile.TiffFile("l.tif") as file:
            about, (across, down) = file.imagej_metadata, file.pages[0].resolution
            assert (file.series[0].axes, about["unit"]) == ("ZYX"[-data.ndim :], "um")
            assert np.allclose([about.get("spacing"), 1 / down, 1 / across][-data.ndim :], spacing)
            assert (file.asarray() == 1 + (data == 200)).all()
        header = nibabel.load("c.nii").header
        assert np.allclose(header.get_zooms(), spacing[::-1])
        assert header.get_xyzt_units()[0] == "micron"


def check_nifti():
    turn = nibabel.eulerangles.euler2mat(0.1, -0.2, 0.3)
    affine = nibabel.affines.from_matvec(turn * [-1, 2, 3], [90, -126, -72])
    values = np.broadcast_to(np.arange(1, 9, dtype="i2")[:, None, None], (8, 8, 5))
    scan = nibabel.Nifti1Image(values, affine)
    scan.set_qform(affine, 1)
    scan.to_filename("scan.nii.gz")
    keep = RANDOM.random(values.shape) < 0.1 * values
    orders, signs = itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)
    for order, flips in zip(orders, signs, strict=False):
        mask = nibabel.Nifti1Image(keep.astype("u1"), affine).as_reoriented(np.c_[order, flips])
        if flips[2] < 0:
            mask.set_qform(mask.affine, 1)
            mask.set_sform(None, 0)
        mask.to_filename("mask.nii")
        run("segment scan.nii.gz --mask mask.nii --labels l.nii.gz --force")
        labels = nibabel.load("l.nii.gz")
        assert ((labels.get_fdata() > 0) == keep).all()
        nibabel.Nifti1Image(keep.astype("u1"), affine).to_filename("own.nii")
        assert run("score own.nii mask.nii --objects").stdout.startswith("AP50 1.0")
    assert np.allclose(labels.get_sform(), affine, atol=1e-5) and labels.get_qform(True)[1] == 1
    assert np.allclose(labels.get_qform(), affine, atol=1e-5)
    nibabel.Nifti1Image(keep.astype("u1"), affine + np.eye(4, k=3) * 5).to_filename("mask.nii")
    refused("segment scan.nii.gz --mask mask.nii", "pixels from the image's")

    np.save("scan.npy", values.T)
    assert segment("scan.nii.gz")[0]["range"] == segment("scan.npy --layout zyx")[0]["range"]
    damaged = bytearray(gzip.compress(scan.to_bytes(), 0))
    damaged[-20] ^= 1
    Path("bad.nii.gz").write_bytes(damaged)
    refused("segment bad.nii.gz", "damaged")


def check_maps():
    by_gdal("scene.tif", PICTURE)
    by_gdal("mask.tif", DISC.astype("u1"), GRID * Affine.translation(1, 0))
    refused("segment scene.tif --mask mask.tif", "1.0 pixels from")
    by_gdal("mask.tif", DISC.astype("u1"), crs="EPSG:32634")
    refused("segment scene.tif --mask mask.tif", "EPSG:32634")
    by_gdal("mask.tif", DISC.astype("u1"), crs="+proj=tmerc +lon_0=100 +datum=WGS84")
    refused("segment scene.tif --mask mask.tif", "tmerc")
    for options in ({}, {"USE_RRD": True}):
        segment("scene.tif --labels l.tif")
        with rasterio.Env(TIFF_USE_OVR=True, **options), rasterio.open("l.tif", "r+") as file:
            file.build_overviews([2])
        segment("scene.tif --labels l.tif")
        with rasterio.open("l.tif") as file:
            assert file.overviews(1) == []
    by_gdal("mask.tif", DISC[::-1].astype("u1"), GRID * Affine(1, 0, 0, 0, -1, 40))
    assert segment("scene.tif --mask mask.tif")[1]["mean_0"] == [200]

    for kind, text in [("f4", "-3.40282e+38"), ("f8", "-1.79769313486232e+308")]:
        values = np.where(Y < 5, np.finfo(kind).min, PICTURE).astype(kind)
        tifffile.imwrite("a.tif", values, extratags=[(42113, "s", 0, text)])
        reads_as("a.tif", np.where(Y < 5, np.nan, PICTURE))

    terms = {
        f"{axis}_{part}_coeff": [0.5] * 20 for axis in ("line", "samp") for part in ("num", "den")
    }
    names = itertools.product(["height", "lat", "line", "long", "samp"], ["off", "scale"])
    rpcs = RPC(**terms, **{"_".join(name): 7.0 for name in names})
    by_gdal(
        "a.tif", np.where(X < 50, PICTURE - 20, 9).astype("u1"), None, None, nodata=9, rpcs=rpcs
    )
    segment("a.tif --labels l.tif --output p.tif --outlines o.json")
    segment("a.tif --method mma --output m.tif")
    for name in ("l.tif", "p.tif", "m.tif"):
        with rasterio.open(name) as file:
            assert file.rpcs.lat_off == 7 and ((file.dataset_mask() > 0) == (X < 50)).all()


def check_coordinate_systems():
    for code, unit, is_own in [(2263, 9003, 1), (2263, 9001, 0), (32118, 9003, 0), (2222, 9002, 1)]:
        keys = [1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, code, 3076, 0, 1, unit]
        tags = [(33550, "d", 3, (1, 1, 0)), (33922, "d", 6, [0] * 6), (34735, "H", 16, keys)]
        tifffile.imwrite("a.tif", PICTURE, extratags=tags)
        with rasterio.open("a.tif") as file:
            assert (file.crs.linear_units == rasterio.CRS.from_epsg(code).linear_units) == is_own
        run("segment a.tif --outlines o.json --force", 1 - is_own)
    by_gdal("a.tif", PICTURE, profile="BASELINE")
    segment("a.tif", "a.tif.aux.xml is not read, so the results lack its coordinate system")
    Image.fromarray(PICTURE).save("b.png")
    Path("b.pgw").write_text("1\n0\n0\n-1\n0\n0\n")
    segment("b.png", "b.pgw")


def check_compressions():
    values = RANDOM.integers(0, 256, (3, 40, 56))
    codecs = ["zstd", "lzma", "lzw", "deflate"]
    for codec, (kind, predictor), tiled in itertools.product(
        codecs, [("u1", 2), ("i2", 2), ("f4", 3), ("f8", 2)], (0, 1)
    ):
        options = {"tile": (16, 32), "byteorder": ">"} if tiled else {"rowsperstrip": 7}
        data = values.transpose(1, 2, 0).astype(kind)
        by_gdal("a.tif", values.astype(kind), compress=codec, predictor=predictor, tiled=tiled)
        reads_as("a.tif", data)
        tifffile.imwrite(
            "a.tif", data, photometric="rgb", compression=codec, predictor=True, **options
        )
        reads_as("a.tif", data)
    by_gdal("a.tif", values.astype("u1"), compress="webp", webp_lossless=True, tiled=True)
    reads_as("a.tif", values.transpose(1, 2, 0))
    wide = np.dstack([np.tile(PICTURE, 300) // divisor for divisor in (1, 2, 3)])
    tifffile.imwrite("a.tif", wide, compression="jpeg", rowsperstrip=16)
    reads_as("a.tif", tifffile.imread("a.tif"), 1.5)
    for photometric in ("rgb", "ycbcr"):
        by_gdal("a.tif", wide[:, :99].transpose(2, 0, 1), compress="jpeg", photometric=photometric)
        reads_as("a.tif", tifffile.imread("a.tif"), 1.5)


def check_gif_and_pnm():
    colors = Image.fromarray(RANDOM.integers(0, 256, (40, 56, 3), "u1"))
    for name, picture in [("a.gif", colors), ("a.ppm", colors), ("a.pgm", colors.convert("L"))]:
        picture.save(name)
        reads_as(name, np.array(Image.open(name).convert(picture.mode)))
    Image.fromarray(DISC).save("a.pbm")
    reads_as("a.pbm", 255 * DISC)
    for white, kind in [(3, "u1"), (4095, ">u2")]:
        values = RANDOM.integers(0, white + 1, (40, 56)).astype(kind)
        Path("a.pgm").write_bytes(f"P5 56 40 {white}\n".encode() + values.tobytes())
        reads_as("a.pgm", values)


def check_damaged_jpeg():
    for options in ({}, {"progressive": True}, {"restart_marker_rows": 1}):
        Image.fromarray(RANDOM.integers(0, 256, (64, 64, 3), "u1")).save(
            file := io.BytesIO(), "jpeg", **options
        )
        whole = file.getvalue()
        Path("a.jpg").write_bytes(whole if "progressive" in options else whole[:-2])
        reads_as("a.jpg", np.array(Image.open(file)), 2)
        size = whole.index(b"\x08\x00\x40\x00\x40") + 1
        taller = whole[:size] + b"\x00\x80" + whole[size + 2 :]
        last_scan = whole[: whole.rindex(b"\xff\xda")]
        vast = whole[:size] + b"\x04\x00" * 2 + whole[size + 4 :]
        for damaged in (whole[:-30], whole[: len(whole) // 2], taller, vast, last_scan):
            Path("a.jpg").write_bytes(damaged)
            run("segment a.jpg --force", 1)


def main():
    warnings.simplefilter("ignore")
    checks, failed = [work for name, work in globals().items() if name.startswith("check_")], 0
    for check in checks:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            try:
                check()
            except Exception:
                failed += 1
                traceback.print_exc()
    print(f"{len(checks) - failed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    sys.exit(main() > 0)
