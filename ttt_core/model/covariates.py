"""Covariate regression, fitted on training rows and applied to all rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_COLLINEAR = 1e-11  # an eigenvalue of the covariates' correlation matrix
_NO_VARIANCE = 1e-18  # the share of a sum of squares that the regression leaves


def training_bases(design: Floats, train: NDArray[np.bool_]) -> Floats:
    """For each training set, the intercept and covariates turned to be orthonormal on its rows.

    design: participants × k, without an intercept and with an indicator for every level.
    train: sets × participants.
    Returns sets × participants × (k + 1), with zero columns for what a set cannot estimate. The fitted values
    of `y` are `basis @ (basis[train].T @ y[train])`. No level is a reference, so a level that the training
    rows lack gets an average of the others whatever its name.
    """
    if len(train) > 1 and (train == train[0]).all():  # as for tests that everyone has
        return np.repeat(training_bases(design, train[:1]), len(train), axis=0)
    weights = train[:, None, :].astype(np.float64)
    count = np.maximum(weights.sum(axis=2, keepdims=True), 1)
    # Taking a training row away first makes a constant column exactly zero.
    centred = np.ascontiguousarray(design.T) - design[train.argmax(axis=1), :, None]
    centred -= centred @ weights.mT / count
    products = (centred * weights) @ centred.mT
    scale = _inverse_root(np.diagonal(products, axis1=1, axis2=2), 0)[:, :, None]
    strength, directions = np.linalg.eigh(products * scale * scale.mT)
    turn = directions * scale * _inverse_root(strength, _COLLINEAR)[:, None, :]
    return np.concatenate([np.broadcast_to(count**-0.5, weights.shape), turn.mT @ centred], axis=1).mT


def standardised_residuals(values: Floats, basis: Floats, train: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Everyone's residuals over the training rows' residual SD, and that SD.

    values: … × variables × participants, all finite. basis: … × participants × k. train: … × participants.
    A variable with no training variance gets zeros and an SD of 0.
    """
    weights = train[..., None].astype(np.float64)
    residuals = values - np.take_along_axis(values, train.argmax(axis=-1)[..., None, None], axis=-1)
    fit = residuals @ (basis * weights)
    residuals -= fit @ basis.mT
    left = np.square(residuals) @ weights
    left[left <= _NO_VARIANCE * np.square(fit).sum(axis=-1, keepdims=True)] = 0
    variance = left / np.maximum(weights.sum(axis=-2, keepdims=True) - 1, 1)
    residuals *= _inverse_root(variance, 0)
    return residuals, np.sqrt(variance[..., 0])


def expected_scores(scores: Floats, design: Floats, others: Floats) -> Floats:
    """tests × others: each test's regression among all who have it, at the rows of another design."""
    n, level = len(design), np.nanmean(scores, axis=1, keepdims=True)
    bases = training_bases(np.vstack([design, others]), np.pad(~np.isnan(scores), ((0, 0), (0, len(others)))))
    return level + np.matvec(bases[:, n:], np.vecmat(np.nan_to_num(scores - level), bases[:, :n]))


def unseen_levels(
    levels: NDArray[np.bool_] | None, train: NDArray[np.bool_], rows: NDArray[np.bool_]
) -> Floats:
    """participants × k: orthonormal columns Q for the levels that some of `rows` have and `train` lacks.

    The regression cannot remove such a level's mean, so these rows' residuals r become r − Q · Qᵀ · r. That
    equals centring the level's edges, scores and covariates first, and no training row is touched by it.
    """
    if levels is None or not (unseen := levels[rows].any(axis=0) & ~levels[train].any(axis=0)).any():
        return np.empty((len(train), 0))
    directions, strength, _ = np.linalg.svd(
        (levels[:, unseen] & rows[:, None]).astype(np.float64), full_matrices=False
    )
    return directions[:, strength > 1e-8] * rows[:, None]


def _inverse_root(values: Floats, floor: float) -> Floats:
    return np.divide(1, np.sqrt(np.abs(values)), out=np.zeros(values.shape), where=values > floor)
