"""Threads, processes, signals and progress."""

import io
import multiprocessing
import signal
import subprocess
import sys
import threading

import modeseg
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tqdm import tqdm

NOISE = np.random.default_rng(1).integers(0, 256, (600, 600), np.uint8)
# Minutes of work, which a test must cut short.
ENDLESS = {"steps": 1000, "window": 40, "radius": 200}


def test_other_threads_run_and_ctrl_c_stops_the_work():
    started, fractions = threading.Event(), []

    def interrupt():
        started.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        modeseg.sup(NOISE, **ENDLESS, progress=lambda done: (fractions.append(done), started.set()))
    assert fractions[-1] < 0.5


def test_ctrl_c_needs_no_progress_callback():
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        modeseg.sup(NOISE, **ENDLESS, threads=1)


def test_an_error_in_the_callback_stops_the_work():
    with pytest.raises(ZeroDivisionError):
        modeseg.sup(NOISE, **ENDLESS, progress=lambda done: 1 / 0)


def test_progress_rises_to_1_and_fills_a_bar():
    fractions = []
    modeseg.sup(NOISE, progress=fractions.append)
    assert fractions == sorted(fractions) and fractions.count(1) == 1 == fractions[-1]
    for total in [None, 1, 500]:
        with tqdm(total=total, file=io.StringIO()) as bar:
            modeseg.segment(NOISE, progress=bar)
            assert bar.n == bar.total == (total or 100)


def test_threads_change_nothing(spots):
    assert_array_equal(modeseg.segment(spots[0], threads=1), modeseg.segment(spots[0], threads=3))


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.parametrize("threads", [None, 2])
def test_a_forked_child_has_threads_of_its_own(spots, threads):
    expected = modeseg.segment(spots[0], threads=threads)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(modeseg.segment, [spots[0]], {"threads": threads})
        assert_array_equal(result.get(60), expected)


def test_numpy_is_all_that_is_imported():
    code = "import sys, modeseg; print(*{'dask', 'sklearn', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
