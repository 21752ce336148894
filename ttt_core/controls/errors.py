"""Whom the models miss: errors against each covariate, and the participants with the largest errors."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.controls.figures import cell_figure
from ttt_core.controls.record import Control
from ttt_core.figures.style import plain
from ttt_core.results.result import Result
from ttt_core.stats.chance import LEVEL, fdr
from ttt_core.stats.intervals import sampling_error
from ttt_core.stats.power import Array

SMALLEST_GROUP = 5  # a smaller one supports no test, and its mean comes close to being one person's row


def errors_control(result: Result) -> Control:
    table = _error_table(result)
    if table.empty:
        raise InputError(
            "This analysis has no covariates to check its errors against. Run it again with some, such as "
            "age, sex and head motion."
        )
    terms = table["covariate"] + table["group"].map(lambda group: group and f": {group}")
    found = table.assign(term=terms)[table["q"] < LEVEL].sort_values("p")
    if found.empty:
        reading = (
            "Neither the direction nor the size of the errors is clearly related to any covariate "
            f"({counted(len(table), 'comparison')})."
        )
    else:
        top = found.iloc[0]
        reading = (
            f"Errors are related to {listed(found['covariate'].unique())} in {len(found):,} of "
            f"{counted(len(table), 'comparison')}; most clearly, their {top['aspect']} for {top['test']} "
            f"with {top['term']} (r {top['r']:z.2f})."
        )
    settings = (
        "An error is the observed less the predicted score, averaged over the analysis's repeats. Its "
        "direction is correlated with each covariate as published, and has little room to differ, because "
        "the covariates were removed from the scores. Its size, as a rank, shows for whom predictions are "
        f"less accurate. Each group of a category is set against the others, if both have {SMALLEST_GROUP} "
        "or more people. Stars allow for the whole table (false discovery rate). The figure shows each "
        "cell's clearest network."
    )
    cells = table.assign(Test=table["test"], Covariate=table["aspect"].str.title() + ", " + terms)
    cells = cells.loc[cells.groupby(["Covariate", "Test"], sort=False)["p"].idxmin()]
    hover = [
        f"<b>{plain(row.test)}</b> from {plain(row.network)}<br>{plain(row.Covariate)}: r {row.r:z.2f}, "
        f"adjusted p {row.q:.3g}"
        for row in cells.itertuples()
    ]
    cells = cells[["Test", "Covariate", "q"]].assign(value=cells["r"], hover=hover)
    figure = cell_figure(cells, "Correlation with the errors (r)", 0.4, result.simulated)
    return Control("errors", reading, settings, figure, table)


def missed_most(result: Result, count: int = 20) -> pd.DataFrame:
    """List the participants with the largest root mean square error over tests and networks.

    This table names participants, and so is no part of a `Control`.

    Parameters
    ----------
    result : Result
        The analysis.
    count : int, default=20
        How many participants to list.

    Returns
    -------
    DataFrame
        `participant`, their number of `tests`, their `typical_error`, their `worst_test` and `its_error`.
        Errors are in SDs of the scores.
    """
    errors = _errors(result)
    squares = pd.DataFrame(np.square(errors).mean(axis=0).T, columns=list(result.tests))
    worst = squares.fillna(-1).to_numpy().argmax(axis=1)
    table = pd.DataFrame(
        {
            "participant": result.sample.participants,
            "tests": squares.count(axis=1),
            "typical_error": np.sqrt(squares.mean(axis=1)),
            "worst_test": squares.columns[worst],
            "its_error": errors.mean(axis=0)[worst, np.arange(len(worst))],
        }
    )
    return table.dropna().nlargest(count, "typical_error").reset_index(drop=True)


def _errors(result: Result) -> Array:
    """networks × tests × participants."""
    observed, predicted = result.arrays.observed, result.arrays.predicted
    return observed.mean(axis=0, dtype=np.float64) - predicted.mean(axis=0, dtype=np.float64)


def _error_table(result: Result) -> pd.DataFrame:
    errors, groups = _errors(result), result.sample.group_codes
    have = ~np.isnan(errors[0])
    ranks = pd.DataFrame(np.abs(errors).reshape(-1, len(groups))).rank(axis=1).to_numpy()
    aspects = {"size": (np.abs(errors), ranks.reshape(errors.shape)), "direction": (errors, errors)}
    cells, parts = result.statistics[["network", "test"]], []
    for aspect, (shown, tested) in aspects.items():
        for covariate, group, values in _terms(result.sample.covariates):
            members = have & (values == 1) if group else have
            n = members.sum(axis=1)
            enough = np.minimum(n, have.sum(axis=1) - n if group else n) >= SMALLEST_GROUP
            r, p = _correlation(tested, np.where(have, values, np.nan), groups)
            mean = shown.sum(axis=-1, where=members) / np.maximum(n, 1)
            numbers = {"n": np.broadcast_to(n, r.shape), "mean": mean, "r": r, "p": p}
            part = cells.assign(covariate=covariate, group=group, aspect=aspect)
            part = part.assign(**{name: column.ravel() for name, column in numbers.items()})
            parts.append(part[(enough & np.isfinite(r)).ravel()])
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, ignore_index=True)
    return table.assign(q=fdr(table["p"].to_numpy()))


def _terms(covariates: pd.DataFrame) -> Iterator[tuple[str, str, Array]]:
    """A number as it is, with no group; a category as an indicator for each group."""
    for name, values in covariates.items():
        if pd.api.types.is_float_dtype(values):
            yield str(name), "", values.to_numpy()
        else:
            for group in sorted(values.unique()):
                yield str(name), str(group), (values == group).to_numpy(np.float64)


def _correlation(a: Array, b: Array, groups: NDArray[np.intp]) -> tuple[Array, Array]:
    """Pearson r, NaN where either is constant, and its two-sided p. Both have NaN in the same places."""
    with np.errstate(invalid="ignore"):
        # A constant becomes exactly 0.
        a, b = (one - np.nanmin(one, axis=-1, keepdims=True) for one in (a, b))
        a, b = (
            (one - np.nanmean(one, -1, keepdims=True)) / np.nanstd(one, -1, keepdims=True) for one in (a, b)
        )
        n = (~np.isnan(a * b)).sum(axis=-1)
        r = np.nansum(a * b, axis=-1) / n
    products = np.where(np.isnan(r)[..., None], 0, a * b)
    # Relatives and unequal spreads can widen the textbook error.
    error = np.maximum(sampling_error(products, groups), np.maximum(n - 1, 1) ** -0.5)
    return r, 2 * ndtr(-np.abs(r) / error)
