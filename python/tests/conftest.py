import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from skimage import data


@pytest.fixture(scope="session")
def photo():
    return data.astronaut()[::3, ::3]


@pytest.fixture(scope="session")
def spots():
    """Noisy discs of 14 pixels, 20 across and 20 down, and their labels."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[:560, :560]
    shifts = random.integers(-5, 6, (2, 20, 20)).repeat(28, 1).repeat(28, 2)
    inside = (y % 28 - 14 - shifts[0]) ** 2 + (x % 28 - 14 - shifts[1]) ** 2 < 49
    image = random.normal(400 + 1500 * inside, 90).astype(np.uint16)
    return image, inside * (1 + y // 28 * 20 + x // 28)


@pytest.fixture
def command(tmp_path):
    """Runs the command in a folder of its own, with arrays saved there as .npy."""
    program = os.environ.get("MODESEG", Path(__file__).parents[2] / "target/debug/modeseg")

    def run(*arguments):
        words = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                np.save(tmp_path / f"{len(words)}.npy", argument)
                argument = f"{len(words)}.npy"
            words.append(str(argument))
        return subprocess.check_output([program, *words], cwd=tmp_path, text=True)

    return run
