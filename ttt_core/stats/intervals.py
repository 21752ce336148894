"""Uncertainty about the sample, from the participants' influences. The spread over repeats says nothing of it."""

import numpy as np

from ttt_core.stats.power import Array

Z_95 = 1.959963984540054


def standard_error(influence: Array) -> Array:
    """From influences averaged over repeats: participants on the last axis, NaN for those without a score.

    The √2 is there because each participant also trains the other folds' models.
    """
    n = (~np.isnan(influence)).sum(axis=-1)
    return np.sqrt(2 / n) * np.nanstd(influence, axis=-1, ddof=1)


def interval(estimate: Array, error: Array) -> tuple[Array, Array]:
    """The 95% interval of an R² or r, which cannot pass 1."""
    return estimate - Z_95 * error, np.minimum(estimate + Z_95 * error, 1)
