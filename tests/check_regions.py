"""Checks statistics, outlines, scores and georeferencing against scikit-image and GIS libraries.

Usage: check_regions.py MODESEG FOLDER, where MODESEG is the built command, with the examples
beside it, and FOLDER has the data sets' files.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import rasterio
import shapely
from PIL import Image
from rasterio import features, warp
from rasterio.crs import CRS
from skimage import filters, measure, metrics

# Systems without an EPSG code, each with a longitude and latitude that it covers.
SYSTEMS = {
    "+proj=tmerc +lat_0=1 +lon_0=9.5 +k=0.9 +x_0=5000 +y_0=70 +datum=WGS84": (10, 50),
    "+proj=utm +zone=33 +south +ellps=intl +towgs84=-87,-98,-121": (15, -20),
    "+proj=merc +lat_ts=30 +lon_0=5 +datum=WGS84": (10, 50),
    "+proj=lcc +lat_1=33 +lat_2=45 +lat_0=23 +lon_0=-96 +x_0=900 +datum=NAD83 +units=us-ft": (
        -90,
        40,
    ),
    "+proj=lcc +lat_1=40 +lat_0=40 +lon_0=3 +k_0=0.99 +datum=WGS84": (5, 42),
    "+proj=laea +lat_0=45 +lon_0=-100 +R=6370997": (-90, 40),
    "+proj=aea +lat_1=29.5 +lat_2=45.5 +lat_0=23 +lon_0=-95 +datum=WGS84": (-90, 40),
    "+proj=aeqd +lat_0=45 +lon_0=10 +datum=WGS84": (12, 50),
    "+proj=stere +lat_0=45 +lon_0=10 +k=0.9 +datum=WGS84": (12, 50),
    "+proj=stere +lat_0=-90 +lat_ts=-70 +lon_0=20 +datum=WGS84": (12, -80),
    "+proj=stere +lat_0=90 +k=0.99 +lon_0=20 +datum=WGS84": (12, 80),
    "+proj=sterea +lat_0=45 +lon_0=10 +k=0.9 +datum=WGS84": (12, 50),
    "+proj=eqc +lat_ts=30 +lon_0=10 +datum=WGS84": (12, 50),
    "+proj=sinu +R=6371007.181": (12, 50),
    "+proj=robin +datum=WGS84": (12, 50),
    "+proj=longlat +a=6370000 +b=6350000": (12, 50),
    "EPSG:4326": (12, 50),
}


def segment(path, *options):
    outputs = ["--labels", "l.tif", "--stats", "s.csv", "--force"]
    subprocess.run(
        [PROGRAM, "segment", path, *outputs, *options],
        cwd=SCRATCH,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    with rasterio.open(SCRATCH / "l.tif") as file, open(SCRATCH / "s.csv") as table:
        return file.read(1), list(csv.DictReader(table))


def polygons_of(labels, transform):
    collection = json.loads((SCRATCH / "o.geojson").read_text())
    numbers = [feature["properties"]["label"] for feature in collection["features"]]
    polygons = [shapely.geometry.shape(feature["geometry"]) for feature in collection["features"]]
    assert numbers == list(range(1, labels.max() + 1))
    assert all(polygon.is_valid and polygon.exterior.is_ccw for polygon in polygons)
    if polygons:
        assert shapely.coverage_is_valid(polygons)
        drawn = features.rasterize(
            zip(polygons, numbers, strict=True), labels.shape, transform=transform
        )
        assert (drawn == labels).all()
    return polygons, collection["crs"]


def check_photograph(path, *options):
    labels, rows = segment(path, "--spacing", "1", "2", "0.5", "--outlines", "o.geojson", *options)
    polygons, _ = polygons_of(labels, rasterio.Affine.identity())
    pixels = np.atleast_3d(Image.open(path))
    regions = measure.regionprops(labels, pixels, spacing=(2, 0.5))
    for region, row, polygon in zip(regions, rows, polygons, strict=True):
        expected = {"label": region.label, "area": region.area, "pixels": region.num_pixels}
        expected |= zip(["start_y", "start_x", "end_y", "end_x"], region.bbox, strict=True)
        expected |= zip(["centroid_y", "centroid_x"], region.centroid, strict=True)
        expected["perimeter"] = shapely.affinity.scale(polygon, 0.5, 2).length
        values = [
            region.intensity_mean,
            region.intensity_std**2,
            region.intensity_min,
            region.intensity_max,
        ]
        for name, numbers in zip(["mean", "variance", "min", "max"], values, strict=True):
            expected |= {
                f"{name}_{channel}": number for channel, number in enumerate(np.ravel(numbers))
            }
        assert np.allclose([float(row[name]) for name in expected], list(expected.values())), row

    segment(path, "--outlines", "o.geojson", *options)
    labels, rows = segment(path, "--outlines", "o.svg", *options)
    polygons, _ = polygons_of(labels, rasterio.Affine.identity())
    crofton = [measure.perimeter_crofton(region.image, 2) for region in measure.regionprops(labels)]
    assert np.allclose([np.pi / 4 * float(row["perimeter"]) for row in rows], crofton)
    for element, polygon in zip(
        ElementTree.parse(SCRATCH / "o.svg").getroot(), polygons, strict=True
    ):
        rings = [
            [corner.split() for corner in ring[1:].split("L")]
            for ring in element.get("d").split("Z")[:-1]
        ]
        assert shapely.Polygon(rings[0], rings[1:]) == polygon


def check_features(labels, values, spacing):
    """`modeseg measure`, on labels with gaps in their numbers."""
    np.save(SCRATCH / "theirs.npy", 7 * labels)
    np.save(SCRATCH / "values.npy", values)
    options = ["--layout", "zyx"[-labels.ndim :], "--spacing", *map(str, (1, *spacing)[-3:])]
    command = [PROGRAM, "measure", "theirs.npy", "values.npy", "--stats", "s.csv", "--force"]
    subprocess.run([*command, *options], cwd=SCRATCH, check=True, stdout=subprocess.DEVNULL)
    with open(SCRATCH / "s.csv") as table:
        rows = list(csv.DictReader(table))
    for region, row in zip(
        measure.regionprops(7 * labels, values, spacing=spacing), rows, strict=True
    ):
        expected = {
            "label": region.label,
            "major_axis": region.axis_major_length,
            "median_0": np.median(values[7 * labels == region.label]),
        }
        # scikit-image has no hull of a flat region in a volume, and may take a negative's root.
        if np.linalg.matrix_rank(region.coords - region.coords[0]) == labels.ndim:
            expected |= {"solidity": region.solidity, "minor_axis": region.axis_minor_length}
        if labels.ndim == 2 and region.eccentricity > 1e-3:
            turn = float(row["orientation"]) - region.orientation
            assert abs(np.sin(turn)) < 1e-6, row
            expected["eccentricity"] = region.eccentricity
        found = [float(row[name]) for name in expected]
        assert np.allclose(found, list(expected.values())), (row, expected)


def check_shapes():
    random = np.random.default_rng(1)
    for shape, spacing in [((150, 170), (1, 1)), ((90, 80), (2, 0.5)), ((24, 40, 44), (3, 1, 1))]:
        field = filters.gaussian(random.standard_normal(shape), 1.5)
        blobs = measure.label(field > field.std(), connectivity=1)
        # Each of the second's labels is in many pieces.
        for labels in [blobs, blobs % 9]:
            check_features(labels, random.integers(0, 5000, shape, "u2"), spacing)
    check_features(blobs[0], random.standard_normal(shape[1:], "f4"), (1, 1))


def check_simplified(path, *options):
    def polygons(*tolerance):
        segment(path, "--outlines", "o.geojson", *tolerance, *options)
        return shapely.get_parts(shapely.from_geojson((SCRATCH / "o.geojson").read_text()))

    exact = polygons()
    for tolerance in [1, 5]:
        simple = polygons("--simplify", str(tolerance))
        assert shapely.is_valid(simple).all() and shapely.coverage_is_valid(simple)
        assert shapely.area(simple).sum() == shapely.area(exact).sum()
        assert (
            shapely.distance(
                shapely.points(shapely.get_coordinates(exact[0])), simple[0].boundary
            ).max()
            <= tolerance + 1e-9
        )
        yield shapely.get_num_coordinates(simple).sum() / shapely.get_num_coordinates(exact).sum()


def check_scene(path):
    labels, rows = segment(path, "--outlines", "o.geojson")
    with rasterio.open(path) as scene, rasterio.open(SCRATCH / "l.tif") as written:
        assert (written.crs, written.transform) == (scene.crs, scene.transform)
    polygons, named = polygons_of(labels, scene.transform)
    if scene.transform.is_identity:
        return
    for row, polygon in zip(rows, polygons, strict=True):
        found = [float(row[name]) for name in ["map_x", "map_y", "map_area"]]
        assert np.allclose(found, [*polygon.centroid.coords[0], polygon.area])
    assert bool(named) == bool(scene.crs)
    if named:
        x, y = ([at] for at in scene.xy(scene.height // 2, scene.width // 2))
        moved = warp.transform(scene.crs, CRS.from_user_input(named["properties"]["name"]), x, y)
        assert np.allclose(moved, (x, y), rtol=0, atol=1e-3 * scene.res[0]), (named, moved, x, y)


def check_rare_system():
    """Its polygons would be taken for degrees, so they are refused."""
    [path] = written_scenes({"+proj=vandg +R=6371000": (12, 50)})
    command = [PROGRAM, "segment", path, "--outlines", SCRATCH / "rare.geojson"]
    assert "neither an EPSG code" in subprocess.run(command, capture_output=True, text=True).stderr


def written_scenes(systems):
    path, pixels = SCRATCH / "in.tif", np.kron(np.eye(3), np.full((8, 9), 200)).astype("u1")
    for index, (system, (longitude, latitude)) in enumerate(systems.items()):
        [x], [y] = warp.transform("EPSG:4326", system, [longitude], [latitude])
        size = 0.01 if CRS.from_user_input(system).is_geographic else 10
        transform = rasterio.Affine(size, 0, x, 0, -size, y) * rasterio.Affine.rotation(
            index % 3 * 20
        )
        with rasterio.open(path, "w", "GTiff", 27, 24, 1, system, transform, "uint8") as file:
            file.update_tags(AREA_OR_POINT=["Area", "Point"][index % 2])
            file.write(pixels, 1)
        yield path


def check_scores():
    random = np.random.default_rng(1)
    truth = random.integers(0, 9, (40, 50), "u1")
    labels = np.where(random.random(truth.shape) < 0.3, 20, truth // 2 + 1)
    np.save(SCRATCH / "truth.npy", truth)
    np.save(SCRATCH / "labels.npy", labels)
    command = [PROGRAM, "score", "labels.npy", "truth.npy", "--json"]
    scores = json.loads(subprocess.check_output(command, cwd=SCRATCH))
    error, _, _ = metrics.adapted_rand_error(truth, labels)
    vi = metrics.variation_of_information(truth[truth > 0], labels[truth > 0]).sum()
    assert np.allclose([scores["rand_f"], scores["vi"]], [1 - error, vi], rtol=0, atol=1e-12)


def example(name, *arguments):
    command = [PROGRAM.parent / "examples" / name, *arguments]
    return subprocess.run(command, cwd=SCRATCH, check=True, capture_output=True, text=True).stdout


def check_examples():
    y, x = np.ogrid[:280, :280]
    discs = (y % 40 - 20) ** 2 + (x % 40 - 20) ** 2 < 70
    np.save(
        SCRATCH / "dapi.npy", np.random.default_rng(1).normal(300 + 900 * discs, 40).astype("u2")
    )
    assert example("count_nuclei", "dapi.npy") == "49 nuclei\n"
    assert "EPSG:31985" in example("scene_to_geojson", FILES / "satellite/L7_ETMs.tif")

    np.save(SCRATCH / "scan.npy", np.array(Image.open(FILES / "photo/coffee.png")))
    example("memory_mapped", "scan.npy", "mapped.npy")
    assert (np.load(SCRATCH / "mapped.npy") == segment("scan.npy")[0]).all()


if __name__ == "__main__":
    PROGRAM, FILES = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        SCRATCH = Path(folder)
        check_photograph(FILES / "photo/chelsea.png")
        check_photograph(FILES / "photo/coffee.png", "--method", "mma", "--bits", "2")
        check_photograph(FILES / "microscopy/cell.png", "--regions", "300")
        for scenes in (sorted(FILES.glob("satellite/*.tif")), written_scenes(SYSTEMS)):
            for scene in scenes:
                check_scene(scene)
        check_shapes()
        assert max(check_simplified(FILES / "photo/coffee.png")) <= 0.25
        assert max(check_simplified(FILES / "photo/coffee.png", "--regions", "600")) <= 0.25
        assert max(check_simplified(FILES / "photo/chelsea.png", "--method", "mma")) < 1
        check_rare_system()
        check_scores()
        check_examples()
    print("statistics, outlines, scores and georeferencing agree")
