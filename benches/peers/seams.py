"""How far tiled labels agree with those of one call, on mosaics of real pictures."""

from collections.abc import Iterator
from typing import Any

import dask.array as da
import modeseg
import modeseg.dask
import numpy as np
from labelled import examples, read, spacing
from pictures import DATA, photographs
from skimage import data
from timing import Array


def mosaic(images: list[Array], across: int) -> Array:
    """Of the commonest shape. Pictures repeat, mirrored, if there are too few."""
    shapes = [image.shape for image in images]
    like = [image for image in images if image.shape == max(shapes, key=shapes.count)]
    like += [image[::-1] for image in like] + [image[:, ::-1] for image in like]
    rows = [[like[(y * across + x) % len(like)] for x in range(across)] for y in range(across)]
    return np.concatenate([np.concatenate(row, axis=1) for row in rows])


def scenes(split: str) -> Iterator[tuple[str, Array, int, dict[str, Any]]]:
    """Each with the side of its tiles, and its options."""
    for name, across in [("nuclei", 8), ("tissue", 3)]:
        images = [example.image for example in examples(name, split)]
        yield f"`{name}`, objects", mosaic(images, across), 300, {"objects": True}
    slide = mosaic([example.image for example in examples("tissue", split)], 7)
    yield "`tissue`, objects", slide, 1024, {"objects": True}
    stain = np.pad(data.immunohistochemistry(), [(0, 3600), (0, 3600), (0, 0)], "symmetric")
    yield "A stain with no distinct objects, size 20", stain, 2048, {"objects": True, "size": 20}
    walls = mosaic([example.image for example in examples("membranes", split)], 4)
    yield "`membranes`", walls, 450, {}
    views = mosaic([read(path) for path in sorted((DATA / "bsds/images" / split).iterdir())], 5)
    for size in [12, 30, 100]:
        yield f"BSDS500, size {size}", views, 400, {"size": size}
    yield "1920x1080, size 30", photographs()["1920x1080"][0], 400, {"size": 30}
    volume = examples("nuclei-3d")[0]
    axes = {"channel_axis": None, "spacing": spacing(volume.path)}
    voxels = np.pad(volume.image, [(0, side) for side in volume.image.shape], mode="symmetric")
    yield "`nuclei-3d`, objects", voxels, 90, {"objects": True, **axes}
    yield "`nuclei-3d`, size 10", voxels[:100, :200, :200], 70, {"size": 10, **axes}


def border_share(labels: Array, tile: int) -> float:
    """The share of neighbouring pixels across the lines of the tiles whose labels differ."""
    differences = [
        np.take(labels, seam - 1, axis) != np.take(labels, seam, axis)
        for axis, extent in enumerate(labels.shape)
        for seam in range(tile, extent - tile // 2, tile)
    ]
    return float(np.concatenate(differences, axis=None).mean())


def agreement(split: str = "val") -> None:
    print("| Scene | Shape | Tile | Agreement | Borders on seams, over one call's there |")
    print("|---|---|--:|---|--:|")
    for name, image, tile, options in scenes(split):
        whole = modeseg.segment(image, **options)
        tiled = modeseg.dask.segment(da.from_array(image), tile=tile, **options).compute()
        if options.get("objects"):
            score = f"AP50 {modeseg.score_objects(tiled, whole)['ap50']:.3f}"
        else:
            score = f"ARI {modeseg.score(tiled, whole)['ari']:.3f}"
        borders = border_share(tiled, tile) / border_share(whole, tile)
        shape = "x".join(map(str, whole.shape))
        print(f"| {name} | {shape} | {tile} | {score} | {borders:.3f} |", flush=True)
