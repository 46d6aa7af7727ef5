"""Scores of labels against a truth, which share no code with modeseg's own."""

import numpy as np
from scipy import sparse
from skimage import metrics
from sklearn.metrics import adjusted_rand_score
from timing import Array


def overlaps(labels: Array, truth: Array) -> Array:
    """The pixels that each label (row) shares with each of the truth's (column)."""
    pairs = (labels.ravel().astype(int), truth.ravel().astype(int))
    return np.asarray(sparse.coo_array((np.ones(labels.size), pairs)).toarray())


def average_precision(labels: Array, truth: Array, threshold: float) -> float:
    """Matched / (ours + theirs - matched), at an IoU threshold of 0.5 or more. 0 is the ground."""
    table = overlaps(labels, truth)
    ours, theirs, shared = table.sum(axis=1)[1:], table.sum(axis=0)[1:], table[1:, 1:]
    matched = np.count_nonzero(shared > threshold * (ours[:, None] + theirs - shared))
    either = np.count_nonzero(ours) + np.count_nonzero(theirs) - matched
    return float(matched / either) if either else 1.0


def recall(labels: Array, truth: Array) -> float:
    """The share of the truth's objects that some region matches, at an IoU above 0.5."""
    table = overlaps(labels, truth)
    ours, theirs, shared = table.sum(axis=1), table.sum(axis=0)[1:], table[:, 1:]
    matched = np.count_nonzero(3 * shared > ours[:, None] + theirs)
    return float(matched / np.count_nonzero(theirs))


def ari(labels: Array, others: Array) -> float:
    return float(adjusted_rand_score(labels.ravel(), others.ravel()))


def rand_f(labels: Array, truth: Array) -> float:
    """Pixels whose truth is 0 are not scored."""
    return float(1 - metrics.adapted_rand_error(truth, labels)[0])


def purity(labels: Array, truth: Array) -> float:
    """The share of the pixels whose truth is not 0 that carry their region's commonest class."""
    table = overlaps(labels, truth)[:, 1:]
    return float(table.max(axis=1).sum() / table.sum())


def areas(labels: Array) -> Array:
    return np.asarray(np.unique(labels, return_counts=True)[1])


def diameter(area: Array) -> Array:
    """That of a disc of the same area."""
    return np.asarray(2 * np.sqrt(area / np.pi))
