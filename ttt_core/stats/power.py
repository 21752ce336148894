"""Predictive power: R² and Pearson r, and each participant's influence on them.

Participants are on the last axis, and other axes broadcast.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def moments(observed: Array, predicted: Array, have: NDArray[np.bool_]) -> NDArray[np.float64]:
    """6 × …: the sums that R² and r are made from. They add over folds."""
    a, b = np.where(have, observed, np.float64(0)), np.where(have, predicted, np.float64(0))
    sums = (
        have.sum(axis=-1),
        a.sum(axis=-1),
        b.sum(axis=-1),
        np.vecdot(a, a),
        np.vecdot(b, b),
        np.vecdot(a, b),
    )
    return np.stack(np.broadcast_arrays(*sums))


def power_from(sums: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """R² and r from `moments`. Predictions that do not vary have an r of 0."""
    n, a, b, aa, bb, ab = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        total, spread = aa - a * a / n, bb - b * b / n
        r = (ab - a * b / n) / np.sqrt(total * spread)
        return 1 - (aa - 2 * ab + bb) / total, np.where(spread <= 0, 0.0, r)


def power(observed: Array, predicted: Array) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """R² and r over those whose observed value is not NaN."""
    return power_from(moments(observed, predicted, ~np.isnan(observed)))


def r2_influence(observed: Array, predicted: Array) -> Array:
    """Each participant's influence on one repeat's R², NaN where the observed value is."""
    errors, deviations = np.square(observed - predicted), np.square(observed - _mean(observed))
    total = _mean(deviations)
    return (deviations * (_mean(errors) / total) - errors) / total


def r_influence(observed: Array, predicted: Array) -> Array:
    """Each participant's influence on one repeat's Pearson r, NaN where the observed value is."""
    a, b = _standardised(observed), _standardised(np.where(np.isnan(observed), np.nan, predicted))
    return a * b - _mean(a * b) * (a * a + b * b) / 2


def _standardised(values: Array) -> Array:
    centred = values - _mean(values)
    sd = np.sqrt(_mean(np.square(centred)))
    return centred / np.where(sd > 0, sd, 1)


def _mean(values: Array) -> Array:
    return np.mean(values, axis=-1, keepdims=True, where=~np.isnan(values))


def rank_correlation(a: Array, b: Array) -> Array:
    """Spearman's ρ along the last axis. NaN with fewer than three values, which make no ranking."""
    ranks = [one.argsort(axis=-1).argsort(axis=-1).astype(np.float64) for one in (a, b)]
    return power(*ranks)[1] * (1 if a.shape[-1] > 2 else np.nan)
