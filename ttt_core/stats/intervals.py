"""Uncertainty about the sample, from participants' influences. The spread over repeats tells nothing."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ttt_core.stats.power import Array

Z_95 = 1.959963984540054
SMALL_SAMPLE = 250


def standard_error(influence: Array, groups: NDArray[np.intp] | None = None) -> Array:
    """From influences averaged over repeats: participants on the last axis, NaN for those without a score.

    `groups` numbers the participants' families from 0: relatives are alike, so their influences are added
    before they are squared.
    """
    return widening((~np.isnan(influence)).sum(axis=-1)) * sampling_error(influence, groups)


def widening(n: NDArray[np.intp]) -> Array:
    """For cross-validation among n participants.

    The √2 is there because each participant also trains the other folds' models. In a small sample each
    shapes the models more than that allows for. The rest is empirical: see benchmarks/calibration.py.
    """
    return np.sqrt(2) * np.maximum(SMALL_SAMPLE / n, 1) ** 0.25


def sampling_error(influence: Array, groups: NDArray[np.intp] | None = None) -> Array:
    """The standard error where these participants trained no model, as in a confirmation sample."""
    have = ~np.isnan(influence)
    n = have.sum(axis=-1)
    centred = np.nan_to_num(influence - np.mean(influence, axis=-1, keepdims=True, where=have))
    variance = np.square(centred).sum(axis=-1) * n / (n - 1)
    if groups is not None and len(np.unique(groups)) < len(groups):
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        count = np.logical_or.reduceat(have[..., order], starts, axis=-1).sum(axis=-1)
        squares = np.square(np.add.reduceat(centred[..., order], starts, axis=-1)).sum(axis=-1)
        # With a few large groups, such as sites, this estimate is noisy. Each is set against the others'
        # mean, Student's t takes the place of the normal quantile, and no interval is narrowed.
        freedom = np.maximum(count - 1, 1)
        variance = np.maximum(variance, squares * (count / freedom * stdtrit(freedom, 0.975) / Z_95) ** 2)
    return np.sqrt(variance) / n


def interval(estimate: Array, error: Array) -> tuple[Array, Array]:
    """The 95% interval of an R² or r, which cannot pass 1."""
    return estimate - Z_95 * error, np.minimum(estimate + Z_95 * error, 1)


def fisher(r: Array, error: Array, n: NDArray[np.intp]) -> tuple[Array, Array]:
    """A correlation and its `sampling_error` as Fisher's z, whose error is at least the textbook one."""
    r = np.clip(r, -0.9999, 0.9999)
    return np.arctanh(r), np.maximum(error / (1 - r**2), np.maximum(n - 3, 1) ** -0.5)
