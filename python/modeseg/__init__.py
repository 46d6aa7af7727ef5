"""Fast unsupervised image segmentation.

Arrays go in, and label arrays come out. Regions are 1 to n, and 0 is left out or the ground.

>>> import numpy as np, modeseg
>>> image = np.kron([[0, 255], [255, 90]], np.ones((40, 40)))
>>> labels = modeseg.segment(image)
>>> modeseg.measure(labels, image)["mean_0"].tolist()
[0.0, 255.0, 255.0, 90.0]

Finding regions
    `segment` and `hierarchy` are the default method, and `fit` teaches it your labels. `sup` and
    `mma` are the two papers' methods, and `classify` gives exactly k classes.
Using them
    `measure`, `outlines`, `palette`, `adjacency`, `connected`, `score` and `score_objects`.
Tables of points
    `cluster`, and the scikit-learn estimator `SUP`.
Scenes larger than memory
    `modeseg.dask.segment` and `modeseg.dask.measure`.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ._methods import Levels, classify, mma, mma_levels, sup
from ._native import VERSION as _VERSION
from ._points import Clusters, cluster
from ._regions import (
    Polygon,
    adjacency,
    connected,
    measure,
    outlines,
    palette,
    score,
    score_objects,
)
from ._tree import Hierarchy, Model, Summary, fit, hierarchy, segment

if TYPE_CHECKING:
    from . import dask as dask
    from ._estimator import SUP as SUP

__version__: str = _VERSION
__all__ = [
    "Clusters",
    "Hierarchy",
    "Levels",
    "Model",
    "Polygon",
    "Summary",
    "adjacency",
    "classify",
    "cluster",
    "connected",
    "fit",
    "hierarchy",
    "measure",
    "mma",
    "mma_levels",
    "outlines",
    "palette",
    "score",
    "score_objects",
    "segment",
    "sup",
]


def __getattr__(name: str) -> Any:
    # These two need an extra, and are slow to import.
    if name == "SUP":
        return _import_module("._estimator", __name__).SUP
    if name == "dask":
        return _import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
