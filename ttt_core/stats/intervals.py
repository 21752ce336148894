"""Uncertainty about the sample, from participants' influences. The spread over repeats tells nothing."""

import numpy as np
from numpy.typing import NDArray

from ttt_core.stats.power import Array

Z_95 = 1.959963984540054
SMALL_SAMPLE = 250


def standard_error(influence: Array, groups: NDArray[np.intp] | None = None) -> Array:
    """From influences averaged over repeats: participants on the last axis, NaN for those without a score.

    The √2 is there because each participant also trains the other folds' models. `groups` numbers the
    participants' families from 0: relatives are alike, so their influences are added before they are squared.
    In a small sample each participant shapes the models more than the √2 allows for, so the error is widened
    by (SMALL_SAMPLE / n)^¼. That factor is empirical: see benchmarks/calibration.py.
    """
    n = (~np.isnan(influence)).sum(axis=-1)
    return np.sqrt(2) * sampling_error(influence, groups) * np.maximum(SMALL_SAMPLE / n, 1) ** 0.25


def sampling_error(influence: Array, groups: NDArray[np.intp] | None = None) -> Array:
    """The standard error where these participants trained no model, as in a confirmation sample."""
    have = ~np.isnan(influence)
    n = have.sum(axis=-1)
    centred = np.nan_to_num(influence - np.mean(influence, axis=-1, keepdims=True, where=have))
    variance = np.square(centred).sum(axis=-1) * n / (n - 1)
    if groups is not None and groups.max() + 1 < len(groups):
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        count = np.logical_or.reduceat(have[..., order], starts, axis=-1).sum(axis=-1)
        squares = np.square(np.add.reduceat(centred[..., order], starts, axis=-1)).sum(axis=-1)
        # With a few large groups, such as sites, this estimate is too noisy to narrow an interval by.
        variance = np.maximum(variance, squares * count / np.maximum(count - 1, 1))
    return np.sqrt(variance) / n


def interval(estimate: Array, error: Array) -> tuple[Array, Array]:
    """The 95% interval of an R² or r, which cannot pass 1."""
    return estimate - Z_95 * error, np.minimum(estimate + Z_95 * error, 1)
