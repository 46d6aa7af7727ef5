import dask.array as da
import modeseg
import numpy as np
import pandas as pd
import pytest
import zarr
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from skimage import data


@pytest.mark.parametrize("chunks", [-1, 97, (9, 560), ((1, 500, 59), (280, 280))])
def test_objects_are_those_of_one_call_in_any_chunks(spots, chunks):
    image = da.from_array(spots[0], chunks)
    labels, summary = modeseg.dask.segment(image, objects=True, tile=130, return_summary=True)
    whole, expected = modeseg.segment(spots[0], objects=True, return_summary=True)
    assert (labels.chunks, labels.dtype, summary) == (image.chunks, np.uint32, expected)
    assert modeseg.score_objects(labels, whole)["ap75"] == 1 and labels.max() == 400


@pytest.mark.parametrize("options", [{"size": 20}, {"size": 20, "level": 0.2}])
def test_regions_of_a_size(options):
    photo = data.astronaut()
    image = da.from_array(photo.transpose(2, 0, 1), (1, 100, 300))
    labels = modeseg.dask.segment(image, channel_axis=0, tile=170, **options).compute()
    whole = modeseg.segment(photo, **options)
    assert modeseg.score(labels, whole)["ari"] > 0.9
    assert (labels[169] != labels[170]).sum() < 1.1 * (whole[169] != whole[170]).sum() + 5


def test_a_volume_with_a_model(spots):
    z, y, x = np.mgrid[:40, :96, :96] % 16 - 8
    inside = 4 * (z % 8 - 4) ** 2 + y**2 + x**2 < 30
    volume = np.random.default_rng(1).normal(100 * inside, 9)
    axes = {"channel_axis": None, "spacing": (2, 1, 1)}
    model = modeseg.fit([volume[:16, :32, :32]], [inside[:16, :32, :32]], objects=True, **axes)
    options = {"objects": True, "model": model, **axes}
    labels = modeseg.dask.segment(da.from_array(volume, (1, -1, -1)), tile=(20, 40, 40), **options)
    assert (
        modeseg.score_objects(labels.compute(scheduler="processes"), modeseg.connected(inside))[
            "ap50"
        ]
        == 1
    )


def test_masks_and_masked_chunks(spots):
    keep = np.ones((560, 560), bool)
    keep[:300, :300] = False
    masked = da.ma.masked_array(da.from_array(spots[0], 100), ~keep)
    labels = modeseg.dask.segment(masked, tile=140).compute()
    assert_array_equal(labels == 0, ~keep)
    assert_array_equal(
        modeseg.dask.segment(spots[0], mask=da.from_array(keep, 77), tile=140), labels
    )


def test_a_vast_sparse_scene_is_sampled_where_it_has_objects(spots):
    ground = np.random.default_rng(2).normal(400, 90, (1120, 1120)).astype(np.uint16)
    read = set()

    def chunk(block_id):
        read.add(block_id)
        return np.tile(spots[0], (2, 2)) if max(block_id) < 15 else ground

    scene = da.map_blocks(chunk, chunks=((1120,) * 60,) * 2, meta=ground[:0, :0])
    labels, summary = modeseg.dask.segment(scene, objects=True, return_summary=True)
    assert labels.dtype == np.uint64 and 12 < summary.size < 17 and len(read) < 60 * 60 / 4


def test_a_scene_larger_than_its_sample_agrees_with_one_call():
    coins = np.pad(data.coins(), [(0, 3800), (0, 3800)], "symmetric")
    shaded = coins * np.linspace(1, 3, coins.shape[1], dtype=np.float32)
    whole, expected = modeseg.segment(shaded, objects=True, return_summary=True)
    labels, summary = modeseg.dask.segment(shaded, objects=True, return_summary=True)
    assert summary.size == expected.size and whole.max() > 1000
    assert modeseg.score_objects(labels, whole)["ap75"] >= 0.97


def test_a_store_keeps_its_chunks_and_one_slice_is_a_scene(spots):
    store = zarr.create_array({}, shape=(1, 20_000, 20_000), chunks=(1, 560, 560), dtype="u2")
    store[0, 5600:14_560, 5600:14_560] = np.tile(spots[0], (16, 16))
    labels = modeseg.dask.segment(store, channel_axis=None, size=14, objects=True)
    assert labels.npartitions > 4 and labels.chunksize[1] % 560 == 0


def test_measure_has_one_row_for_a_region_of_many_tiles(photo):
    labels = modeseg.segment(photo, regions=25).astype(np.uint64) - 1
    options = {"spacing": (2, 3), "mask": photo[..., 0] > 20}
    expected = pd.DataFrame(modeseg.measure(labels, photo, **options))
    expected = expected.drop(columns=["solidity", "median_0", "median_1", "median_2"])
    expected["label"] *= 2**40
    wide, image = da.from_array(labels << 40, 50), da.from_array(photo, (33, 171, 1))
    table = pd.DataFrame(modeseg.dask.measure(wide, image, tile=40, **options))
    pd.testing.assert_frame_equal(table, expected, rtol=1e-9)


def test_a_cluster_writes_the_same_labels_to_zarr(spots, tmp_path):
    image = da.from_array(spots[0], 140)
    expected = modeseg.dask.segment(image, tile=140).compute()
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster),
    ):
        modeseg.dask.segment(image, tile=140).to_zarr(tmp_path / "labels.zarr")
        stored = da.from_zarr(tmp_path / "labels.zarr")
        assert_array_equal(stored, expected)
        assert len(modeseg.dask.measure(stored, image, tile=200)["label"]) == 401


@pytest.mark.parametrize(
    "error, message, options",
    [
        (ValueError, "whole scene", {"regions": 9}),
        (ValueError, "one number or 2", {"tile": (9, 9, 9)}),
        (ValueError, "overlap is 0", {"overlap": 0}),
        (ValueError, "level is 2.0", {"level": 2}),
        (ValueError, "mask", {"mask": np.ones((3, 3), bool)}),
        (TypeError, "threads", {"threads": 2}),
    ],
)
def test_bad_input_fails_at_once(error, message, options):
    with pytest.raises(error, match=message):
        modeseg.dask.segment(da.zeros((40, 50)), **options)
