"""Covariates as the columns of a regression: curves for numbers, and indicators for categories."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.cohort import Sample
from ttt_core.data.settings import CovariateShape
from ttt_core.model.covariates import Floats

WITHIN_LEVELS = (
    "Some categories of {} are held out whole, so each was centred on its own people. R² is within them: it "
    "tells people of one category apart, and says nothing of differences between categories."
)
_FEWEST_VALUES = 10
_KNOTS = {60: (5, 35, 65, 95), 30: (10, 50, 90)}
"""The knots' percentiles, from this many participants on."""


def design_matrix(covariates: pd.DataFrame, shape: CovariateShape, n_train: int | None = None) -> Floats:
    """participants × columns: each number with its spline terms, and an indicator for every level.

    With `n_train`, the first so many rows alone place the knots.
    """
    columns: list[NDArray[Any]] = [np.empty((len(covariates), 0))]
    for _, values in covariates.items():
        if pd.api.types.is_float_dtype(values):
            numbers = values.to_numpy()
            knots = knots_of(numbers[:n_train], shape)
            columns += [numbers[:, None], cubes(numbers, knots) @ spline_terms(knots)]
        else:
            columns.append(indicators(values))
    return np.hstack(columns, dtype=np.float64)


def knots_of(values: Floats, shape: CovariateShape) -> Floats:
    """A straight line has none. Small samples get fewer, and tied percentiles count once."""
    percentiles = next((own for least, own in _KNOTS.items() if len(values) >= least), ())
    if shape == "linear" or len(np.unique(values)) < _FEWEST_VALUES:
        percentiles = ()
    knots = np.unique(np.percentile(values, percentiles))
    return knots if len(knots) > 2 else knots[:0]


def cubes(values: Floats, knots: Floats) -> Floats:
    """values × knots: how far each value lies above each knot, cubed."""
    return np.maximum(values[:, None] - knots, 0) ** 3


def spline_terms(knots: Floats) -> Floats:
    """knots × terms: the sums of `cubes` that are straight past the last knot, in the values' units."""
    if not len(knots):
        return np.empty((0, 0))
    inner, before, last = knots[:-2], knots[-2], knots[-1]
    tail = np.array([inner - last, before - inner]) / (last - before)
    return np.vstack([np.eye(len(inner)), tail]) / (last - knots[0]) ** 2


def indicators(values: pd.Series) -> NDArray[np.bool_]:
    """participants × levels, in the order in which the levels first appear."""
    codes, levels = pd.factorize(values)
    return codes[:, None] == np.arange(len(levels))


def levels_to_centre(covariates: pd.DataFrame, grouped: bool) -> NDArray[np.bool_]:
    """participants × levels: those that are centred on themselves in a fold whose training rows lack them.

    That takes groups or fixed folds. A level of one person has nothing to compare within.
    """
    categories = covariates.select_dtypes(exclude="number") if grouped else covariates[[]]
    members = np.hstack(
        [np.empty((len(covariates), 0), bool), *(indicators(one) for _, one in categories.items())]
    )
    return members[:, members.sum(axis=0) > 1]


def held_out_whole(sample: Sample) -> str:
    """The categories with a level that lies wholly in one group or fixed fold, as a list in words, or ''."""
    units = sample.groups if sample.folds is None else sample.folds
    if units is None:
        return ""
    categories = sample.covariates.select_dtypes(exclude="number").items()
    spread = {str(name): units.groupby(values).agg(["size", "nunique"]) for name, values in categories}
    return listed(name for name, one in spread.items() if ((one["size"] > 1) & (one["nunique"] == 1)).any())


def check_levels(covariates: pd.DataFrame) -> None:
    for name, levels in covariates.select_dtypes(exclude="number").nunique().items():
        if levels > len(covariates) / 2:
            raise InputError(
                f"The covariate '{name}' has {levels} different values among {len(covariates)} participants, "
                "and removing so many categories would leave little to predict. Give it as a number, or "
                "leave it out."
            )
