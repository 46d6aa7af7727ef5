"""Checks what modeseg reads against Pillow, tifffile, nibabel and NumPy.

Usage: check_files.py TO_NPY FOLDER, where TO_NPY is the built example of that name. It covers every
file under FOLDER, and further forms that it writes itself.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import tifffile
from PIL import Image, ImageOps

# Pillow cannot read this one, which holds the same picture as its twin.
TWINS = {"rgb32bf.bmp": "rgb24.bmp"}


def without(values, left_out):
    values = values.astype(float)
    values[left_out] = np.nan
    return values


def by_pillow(path):
    """The values, and how far another decoder's may be from them on average."""
    picture = Image.open(path)
    if picture.format == "PNG":
        values = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
    else:
        values = np.array(ImageOps.exif_transpose(picture).convert("RGBA"))
    if values.shape[2] in (2, 4):
        values = without(values[..., :-1], values[..., -1] == 0)
    return values, {"PNG": 0, "BMP": 0.5}.get(picture.format, 1.5)


def by_tifffile(path):
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        pages = [other.asarray() for other in file.pages if other.shape == page.shape]
        values = np.stack([p if "S" in page.axes else p[..., None] for p in pages]).astype(float)
        masks = [other.asarray() for other in file.pages if other.subfiletype == 4]
        nodata = page.tags.valueof("GDAL_NODATA")
    if page.axes == "SYX":
        values = np.moveaxis(values, 1, -1)
    if page.photometric.name in ("PALETTE", "SEPARATED", "YCBCR", "MINISWHITE"):
        shown = Image.open(path).convert("L" if page.photometric.name == "MINISWHITE" else "RGB")
        values = without(np.array(shown), ~masks[0]) if masks else np.array(shown)
        return values, 1.5 if page.compression.name == "JPEG" else 0.01
    if set(page.extrasamples) & {1, 2}:
        values, alpha = values[..., :-1], values[..., -1:]
        if page.extrasamples[-1] == 1:
            values = np.minimum(np.floor(values * 255 / np.maximum(alpha, 1) + 0.5), 255)
        values = without(values, alpha[..., 0] == 0)
    if nodata is not None:
        needs_all = page.photometric.name == "RGB" or float(nodata) == 0
        hits = values == np.array(float(nodata)).astype(page.dtype)
        values = without(values, hits.all(-1) if needs_all else hits.any(-1))
    return values, 0.01 if 1 in page.extrasamples else 0


def by_nibabel(path):
    image = nibabel.load(path)
    return np.swapaxes(image.get_fdata(), 0, 2), 1e-5, list(image.header.get_zooms()[2::-1])


def public_files(folder):
    for path in sorted(folder.glob("*/*")):
        readers = {".tif": by_tifffile, ".tiff": by_tifffile, ".nii": by_nibabel, ".gz": by_nibabel}
        read = readers.get(path.suffix, by_pillow)
        yield path, *read(path.with_name(TWINS.get(path.name, path.name)))


def written_files(folder):
    random = np.random.default_rng(1)
    values = random.integers(0, 100, (70, 150, 5))
    for kind in ["u1", "i1", "u2", ">i2", "u4", "i8", "f2", ">f2", "f4", ">f8"]:
        np.save(folder / "a.npy", np.asfortranarray(values[..., :3].astype(kind)))
        yield folder / "a.npy", values[..., :3], 0
    np.save(folder / "a.npy", values[..., 0] > 50)
    yield folder / "a.npy", 255 * (values[..., 0] > 50), 0

    path = folder / "a.tif"
    for kind, compression, tile in [
        ("u1", "lzw", (64, 64)),
        ("i2", "zlib", (32, 16)),
        ("f4", "packbits", None),
    ]:
        for is_planar in (False, True):
            data = (np.moveaxis(values, 2, 0) if is_planar else values).astype(kind)
            layout = {
                "planarconfig": "separate" if is_planar else "contig",
                "tile": tile,
                "extrasamples": [0, 0],
            }
            tifffile.imwrite(
                path,
                data,
                photometric="rgb",
                compression=compression,
                bigtiff=is_planar,
                byteorder=">",
                **layout,
            )
            yield path, values, 0

    tile = values[:16, :16, 0].astype("u1") + 100
    nodata = [(42113, "s", 0, "7")]
    tifffile.imwrite(
        path, iter([tile, None]), shape=(16, 32), dtype="u1", tile=(16, 16), extratags=nodata
    )
    yield path, np.hstack([tile, np.full((16, 16), np.nan)]), 0

    with tifffile.TiffWriter(path) as file:
        file.write(values[::4, ::4, :3].astype("u1"), subfiletype=1)
        file.write(values[..., 0].astype("u2"))
    yield path, values[..., 0], 0
    side_file = folder / "a.tif.msk"
    tifffile.imwrite(side_file, 255 * (values[..., 1] > 9).astype("u1"))
    yield path, without(values[..., 0], values[..., 1] <= 9), 0
    side_file.unlink()

    stack = random.integers(0, 999, (4, 2, 9, 8), dtype="u2")
    tifffile.imwrite(
        path, stack, imagej=True, resolution=(2, 4), metadata={"axes": "ZCYX", "spacing": 3}
    )
    yield path, np.moveaxis(stack, 1, -1), 0, [3, 0.25, 0.5]
    tifffile.imwrite(path, stack, ome=True, photometric="minisblack", metadata={"axes": "CZYX"})
    yield path, np.moveaxis(stack, 0, -1), 0
    tifffile.imwrite(path, stack, photometric="minisblack", metadata={"axes": "ZCYX"})
    yield path, np.moveaxis(stack, 1, -1), 0

    path = folder / "a.nii"
    header = nibabel.Nifti1Header()
    header.set_data_shape(stack.shape)
    header.set_data_dtype("u2")
    header["vox_offset"], header["scl_slope"] = 416, np.nan
    path.write_bytes(header.binaryblock.ljust(416, b"\0") + stack.tobytes("F"))
    yield path, *by_nibabel(path)


def check(program, output, path, expected, tolerance, spacing=None):
    run = subprocess.run([program, path, output], capture_output=True, text=True)
    if run.returncode != 0:
        return run.stderr
    found, expected = np.squeeze(np.load(output)), np.squeeze(expected)
    if found.shape != expected.shape or (np.isnan(found) != np.isnan(expected)).any():
        return f"shape {found.shape} against {expected.shape}, or other pixels left out"
    if spacing and not np.allclose(json.loads(run.stdout), spacing):
        return f"spacing {run.stdout}"
    error = np.nan_to_num(abs(found - expected)).mean()
    return None if error <= tolerance else f"mean error {error}"


def main():
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for cases in (public_files(Path(sys.argv[2])), written_files(Path(scratch))):
            for case in cases:
                if problem := check(sys.argv[1], Path(scratch) / "found.npy", *case):
                    print(f"{case[0]}: {problem}")
                passed, failed = passed + (not problem), failed + bool(problem)
    print(f"{passed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    sys.exit(main() > 0)
