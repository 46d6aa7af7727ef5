"""What goes in, and what comes out."""

import doctest
import pickle
import tracemalloc

import dask.array as da
import modeseg
import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster


def test_examples_in_docstrings():
    names, runner = {"np": np, "da": da, "SUP": modeseg.SUP}, doctest.DocTestRunner()
    functions = [getattr(modeseg, name) for name in modeseg.__all__]
    for item in [modeseg, modeseg.SUP, modeseg.dask.segment, *functions]:
        scope = {**names, item.__name__: item}
        runner.run(doctest.DocTestParser().get_doctest(item.__doc__, scope, item.__name__, None, 0))
    assert runner.tries > 10 and runner.failures == 0


def test_any_strides(photo):
    expected = modeseg.segment(photo.copy())
    record = np.zeros(photo.shape, [("flag", "u1"), ("value", "u2")])
    record["value"] = 257 * photo.astype("u2")
    for view, options in [
        (np.asfortranarray(photo), {}),
        (photo[::-1, ::-1].copy()[::-1, ::-1], {}),
        (photo.transpose(2, 0, 1).copy(), {"channel_axis": 0}),
        (photo[..., ::-1], {"channels": "bgr"}),
        (np.dstack([photo, 255 + 0 * photo[..., 0]]), {"channels": "rgba"}),
        (record["value"], {}),
        (photo.tolist(), {}),
    ]:
        assert_array_equal(modeseg.segment(view, **options), expected)


@pytest.mark.parametrize("dtype", "u1 u2 i2 u4 i4 f4 f8".split())
def test_the_crates_types_are_not_copied(dtype):
    view = np.ones((3, 900, 900), dtype)[:, ::-2, ::3]
    view.flags.writeable = False
    tracemalloc.start()
    modeseg.mma(view, channel_axis=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < view.nbytes / 10


def test_masked_arrays_are_masks(photo):
    keep = np.ones(photo.shape[:2], bool)
    keep[30:60, 20:] = False
    expected = modeseg.segment(photo, mask=keep)
    assert_array_equal(expected == 0, ~keep)

    masked = np.ma.array(photo.copy())
    masked[~keep, 1] = np.ma.masked
    masked.data[~keep] = 77
    for image in [masked, list(masked), da.from_array(masked, 50)]:
        assert_array_equal(modeseg.segment(image), expected)
    halves = np.where(keep, photo[..., 0], 0.1).astype(np.float16)
    assert_array_equal(modeseg.segment(halves, nodata=0.1) == 0, ~keep)
    assert_array_equal(modeseg.segment(np.where(keep[..., None], photo, np.nan)), expected)
    assert_array_equal(modeseg.segment(photo, mask=(255 * keep.astype("u1")).view(bool)), expected)


def test_a_hierarchy(photo):
    tree = modeseg.hierarchy(photo)
    assert_array_equal(tree.cut(), modeseg.segment(photo))
    assert tree.cut(0).max() == tree.counts[-1] and tree.cut_to(12).max() == 12
    clusters = fcluster(tree.linkage(), 0.3, "distance")
    assert modeseg.score(clusters[tree.cut(0) - 1], tree.cut(0.3))["ari"] == 1
    assert_array_equal(tree.border_strength()[0, 1:] > 0.5, np.diff(tree.cut()[0]) != 0)

    start = modeseg.sup(photo)
    assert_array_equal(modeseg.hierarchy(photo, over=start).cut(0), start)


def test_outlines_and_adjacency():
    labels = np.ones((5, 6), int)
    labels[1:3, 1:4], labels[:, 5] = 7, 2
    shapes = {each.label: shapely.geometry.shape(each) for each in modeseg.outlines(labels)}
    assert shapes[7].equals(shapely.box(1, 1, 4, 3))
    assert shapes[1].equals(shapely.box(0, 0, 5, 5) - shapes[7])
    columns = {name: column.tolist() for name, column in modeseg.adjacency(labels).items()}
    assert columns == {"label": [1, 1], "neighbour": [2, 7], "length": [5, 10]}
    assert (
        modeseg.outlines(0 * labels) == [] and modeseg.measure(0 * labels, labels)["area"].size == 0
    )


def test_models_and_levels_pickle(spots):
    image, truth = (array[:112, :112] for array in spots)
    model = pickle.loads(pickle.dumps(modeseg.fit([image], [truth], objects=True)))
    assert modeseg.segment(spots[0], model=model, objects=True).max() == 400

    levels = modeseg.mma_levels(image, bits=1)
    copy = pickle.loads(pickle.dumps(levels))
    assert_array_equal(copy.centroids, levels.centroids)
    assert_array_equal(modeseg.connected(copy.classify(image)), modeseg.mma(image, bits=1))


GREY = np.zeros((8, 9))
LABELS = np.ones((8, 9), int)


@pytest.mark.parametrize(
    "error, message, call",
    [
        (TypeError, "read the file", lambda: modeseg.segment("photo.png")),
        (TypeError, "complex128", lambda: modeseg.segment(GREY + 1j)),
        (ValueError, r"\(8, 9, 4\) needs channel_axis", lambda: modeseg.sup(np.zeros((8, 9, 4)))),
        (ValueError, r"must be \(y, x\)", lambda: modeseg.segment(np.zeros(9))),
        (ValueError, "besides the channel", lambda: modeseg.segment(GREY, channel_axis=0)),
        (ValueError, "is empty", lambda: modeseg.segment(np.zeros((0, 9)))),
        (ValueError, "limit", lambda: modeseg.segment(np.broadcast_to(0.0, (70_000, 70_000)))),
        (ValueError, "needs 3 channels", lambda: modeseg.segment(GREY, channels="rgb")),
        (ValueError, r"mask is \(9, 8\)", lambda: modeseg.segment(GREY, mask=LABELS.T)),
        (ValueError, "lower first", lambda: modeseg.segment(GREY, value_range=(3, 1))),
        (TypeError, "spacing", lambda: modeseg.segment(GREY, spacing=2)),
        (ValueError, "size is NaN", lambda: modeseg.segment(GREY, size=np.nan)),
        (TypeError, "size must be a number", lambda: modeseg.segment(GREY, size="9")),
        (ValueError, "regions is -1", lambda: modeseg.segment(GREY, regions=-1)),
        (ValueError, "from 1 to 72", lambda: modeseg.segment(GREY, regions=73)),
        (ValueError, "'cells'", lambda: modeseg.segment(GREY, subject="cells")),
        (ValueError, "objects and level", lambda: modeseg.segment(GREY, objects=True, level=0)),
        (TypeError, "n_segments", lambda: modeseg.segment(GREY, n_segments=9)),
        (ValueError, "threads", lambda: modeseg.segment(GREY, threads=0)),
        (TypeError, "progress", lambda: modeseg.segment(GREY, progress=True)),
        (ValueError, "seeds", lambda: modeseg.segment(GREY, seeds=0 * LABELS)),
        (ValueError, "seeds", lambda: modeseg.hierarchy(GREY).cut_by_seeds(LABELS.T)),
        (ValueError, "at most 255", lambda: modeseg.mma(GREY, threshold=256)),
        (ValueError, "from -1 to -1", lambda: modeseg.measure(-LABELS, GREY)),
        (TypeError, "integers", lambda: modeseg.measure(GREY, LABELS)),
        (ValueError, "the labels'", lambda: modeseg.measure(LABELS, GREY.T)),
        (TypeError, "list of arrays", lambda: modeseg.fit(GREY, LABELS)),
        (ValueError, "no valid model", lambda: modeseg.Model("{}")),
        (ValueError, "2-dimensional", lambda: modeseg.cluster([1, 2, 3])),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call()
