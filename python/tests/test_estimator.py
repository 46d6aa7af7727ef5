import pickle

import modeseg
import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

POINTS, TRUTH = make_blobs(600, centers=[[0, 0], [12, 0], [0, 12], [14, 14]], random_state=0)


@parametrize_with_checks([modeseg.SUP()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_stands_in_for_k_means():
    pipeline = make_pipeline(StandardScaler(), modeseg.SUP()).fit(POINTS[:400])
    pipeline = pickle.loads(pickle.dumps(pipeline))
    assert adjusted_rand_score(pipeline.predict(POINTS[400:]), TRUTH[400:]) == 1
    assert (pipeline.transform(POINTS).argmin(axis=1) == pipeline.predict(POINTS)).all()


def test_too_few_steps_warn():
    with pytest.warns(ConvergenceWarning):
        modeseg.SUP(max_iter=1).fit(POINTS)


def test_rows_have_weights_and_may_be_left_out():
    found = modeseg.cluster([[0], [1], [np.nan], [50]], radius=9, weights=[1, 1, 1, 0])
    assert found.labels.tolist() == [1, 1, 0, 0] and found.centres.tolist() == [[0.5]]
