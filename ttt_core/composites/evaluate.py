"""How well each network predicts a composite, from the stored predictions alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.composites.composite import Composite, composite_arrays, parse_composite, places
from ttt_core.composites.minutes import minutes_for
from ttt_core.model.covariates import Floats
from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.results.result import Result
from ttt_core.stats.intervals import interval, standard_error
from ttt_core.stats.power import power, r2_influence


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How well each network predicts one composite.

    Attributes
    ----------
    result : Result
        The analysis.
    composite : Composite
        The composite.
    observed : ndarray of shape (repeats, participants)
        Its observed values, NaN for those who lack a member.
    predicted : ndarray of shape (repeats, networks, participants)
        Its out-of-fold predictions.
    r2, r : ndarray of shape (repeats, networks)
        R² and Pearson r in each repeat.
    table : DataFrame
        A row for each network: `n`, `r2` with its 95% interval, `r` and `isolated_difference`.
    """

    result: Result
    composite: Composite
    observed: Floats
    predicted: Floats
    r2: Floats
    r: Floats

    @property
    def have(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.observed[0])

    @property
    def n(self) -> int:
        return int(self.have.sum())

    @property
    def minutes(self) -> float | None:
        return minutes_for(self.result, self.composite.tests)

    @property
    def best_network(self) -> str:
        return self.table["network"][self.table["r2"].idxmax()]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each network. The isolated difference is its R² less the best other network's."""
        r2 = self.r2.mean(axis=0)
        influence = r2_influence(self.observed[:, None], self.predicted).mean(axis=0)
        low, high = interval(r2, standard_error(influence, self.result.sample.group_codes))
        rivals = np.where(np.eye(len(r2), dtype=bool), -np.inf, r2).max(axis=1)
        return pd.DataFrame(
            {"network": self.result.network_names, "n": self.n, "r2": r2, "r2_low": low, "r2_high": high}
            | {"r": self.r.mean(axis=0), "isolated_difference": r2 - rivals if len(r2) > 1 else np.nan}
        )


def evaluate_composite(result: Result, composite: Composite | str) -> Evaluation:
    """Work out how well each network predicts a composite, without refitting a model.

    Parameters
    ----------
    result : Result
        The analysis.
    composite : Composite or str
        The composite, or its text, such as ``"a,b,c=-1"``.

    Returns
    -------
    Evaluation
        Its `table` has a row for each network, on the participants who have every member.
    """
    if isinstance(composite, str):
        composite = parse_composite(composite, result)
    check_composite(result, composite)
    return evaluation_of(result, composite, *composite_arrays(result, composite))


def evaluation_of(result: Result, composite: Composite, observed: Floats, predicted: Floats) -> Evaluation:
    return Evaluation(result, composite, observed, predicted, *power(observed[:, None], predicted))


def check_composite(result: Result, composite: Composite) -> None:
    """Refuse a composite that too few have, or that is the same for everyone."""
    places(result, composite.tests)
    scores = result.sample.scores[list(composite.tests)].to_numpy(np.float64)
    have = ~np.isnan(scores)
    complete = scores[have.all(axis=1)]
    if len(complete) < MIN_PARTICIPANTS:
        raise InputError(
            f"These tests have only {counted(len(complete), result.sample.unit)} in common, and "
            f"{MIN_PARTICIPANTS} are needed. Leave out '{composite.tests[have.sum(axis=0).argmin()]}', "
            "which the fewest have."
        )
    weights, sds = composite.weight_array, np.nanstd(scores, axis=0)
    per_point = weights if composite.raw_points else weights / sds
    if np.std(complete @ per_point) < 1e-6 * np.abs(per_point * sds).max():
        raise InputError(
            f"With these weights {listed(composite.tests)} give everyone the same composite, so there is "
            "nothing to predict. Change a weight, or leave a test out."
        )
