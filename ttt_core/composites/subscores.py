"""A published composite against its parts, and against itself less each part (the paper's Figure 4)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.composites.composite import Composite, composite_arrays, parse_composite, who_has
from ttt_core.composites.evaluate import Evaluation, check_composite, evaluation_of
from ttt_core.model.covariates import Floats
from ttt_core.results.result import Result
from ttt_core.stats.centring import on_shared
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.differences import difference, published_p

WHOLE, SUM, PART, WITHOUT = "whole", "sum of parts", "part", "without"
SAME = 0.999
"""A column that correlates this well with its formula is taken to be that formula."""
MOST_PARTS = 40


@dataclass(frozen=True)
class Scale:
    """A published composite."""

    parts: Composite
    """Its formula, which carries its name."""
    column: str | None = None
    """The test that holds the published total, if there is one."""

    def __post_init__(self) -> None:
        if not 2 <= len(self.parts.weights) <= MOST_PARTS:
            raise InputError(
                f"A published composite needs from 2 to {MOST_PARTS} parts, and this has "
                f"{len(self.parts.weights)}."
            )
        if self.column in self.parts.tests:
            raise InputError(f"'{self.column}' cannot be both the whole and one of its parts.")

    @property
    def name(self) -> str:
        return self.parts.name or self.column or "Whole composite"

    @property
    def tests(self) -> tuple[str, ...]:
        return (*self.parts.tests, *filter(None, [self.column]))


@dataclass(frozen=True, eq=False)
class Subscores:
    """A published composite, its parts, and the composite less each part, in every network.

    Attributes
    ----------
    scale : Scale
        The published composite.
    table : DataFrame
        For each network and version: its R², and its difference from the whole.
    repeats : ndarray of shape (repeats, rows of the table)
        R² in each repeat.
    comparisons : int
        How many comparisons the Bonferroni correction allows for.
    agreement : float or None
        The size of the correlation between the published column and the formula.
    simulated : bool
        Whether the data are simulated.
    unit : str
        What the table's `n` counts: participants, or scans where people have several.
    verdicts : DataFrame
        For each network and part: the R² that it adds, and whether it helps.
    """

    scale: Scale
    table: pd.DataFrame
    repeats: Floats
    comparisons: int
    agreement: float | None
    simulated: bool
    unit: str

    @property
    def best_whole(self) -> pd.Series:
        """The whole's row for the network that predicts it best."""
        wholes = self.table[self.table["version"] == WHOLE]
        return wholes.iloc[wholes["r2"].argmax()]

    @property
    def verdicts(self) -> pd.DataFrame:
        """For each network and part: the R² that it adds, a verdict, and the R² with and without it.

        A part `helps` or `hurts` where the whole clearly differs from the whole without it. Short of that, it
        looks like `noise` where the whole does no worse without it, and alone it is not predicted and is
        clearly worse than a whole that is.
        """
        less, alone = (self.table[self.table["version"] == one].reset_index() for one in (WITHOUT, PART))
        whole = self.table[self.table["version"] == WHOLE].set_index("network").loc[less["network"]]
        clear, better = less["p_bonferroni"] < LEVEL, less["difference"] > 0
        noise = better & (alone["p_bonferroni"] < LEVEL) & (alone["difference"] < 0) & (alone["r2_low"] <= 0)
        noise &= whole["r2_low"].to_numpy() > 0
        verdict = np.select([clear & better, clear, noise], ["hurts", "helps", "noise"], "unclear")
        columns = less[["network", "part", "p", "p_bonferroni"]]
        both = {"r2_with": less["r2"] - less["difference"], "r2_without": less["r2"]}
        return columns.assign(adds=-less["difference"], verdict=verdict, **both)


def compare_subscores(result: Result, scale: Scale | str, column: str | None = None) -> Subscores:
    """Compare a published composite with each of its parts, and with itself less each part.

    Everything is judged on those who have the whole and every part. Where the column is not simply its
    formula, the whole less a part is compared with the formula, so that the two differ in that part alone.

    Parameters
    ----------
    result : Result
        The analysis.
    scale : Scale or str
        The composite, or its formula in raw points, such as ``"a,b,c=-1"``.
    column : str, optional
        With a formula, the test that holds the published total.

    Returns
    -------
    Subscores
        The R² of every version in `table`, and a verdict on each part in `verdicts`.
    """
    if isinstance(scale, str):
        scale = Scale(replace(parse_composite(scale, result), raw_points=True), column)
    versions, agreement = _versions(result, scale)
    whole, groups = versions[WHOLE, ""], result.sample.group_codes
    # Of two parts, the whole less one is the other: one comparison, shown twice.
    n_parts = len(scale.parts.weights)
    distinct = n_parts if n_parts == 2 and (SUM, "") not in versions else 2 * n_parts
    comparisons = distinct * len(result.networks)
    tables = []
    for (version, part), own in versions.items():
        table = own.table.drop(columns="isolated_difference").assign(version=version, part=part)
        if part:
            base = versions.get((SUM, ""), whole) if version == WITHOUT else whole
            found = difference(
                (own.observed[:, None], own.predicted), (base.observed[:, None], base.predicted), groups
            )
            table = table.assign(
                **{"difference": found.estimate, "low": found.low, "high": found.high, "p": found.p},
                p_bonferroni=np.minimum(found.p * comparisons, 1),
                p_as_published=np.minimum(published_p(own.r2, base.r2) / 2 * comparisons, 1),  # one-tailed
            )
        tables.append(table)
    table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
    table = table[list(dict.fromkeys(["network", "version", "part", *table]))]
    repeats = np.stack([own.r2 for own in versions.values()], axis=-1).reshape(len(whole.r2), -1)
    return Subscores(scale, table, repeats, comparisons, agreement, result.simulated, result.sample.unit)


def without(composite: Composite, test: str) -> Composite:
    return Composite(tuple(pair for pair in composite.weights if pair[0] != test), composite.raw_points)


def _versions(result: Result, scale: Scale) -> tuple[dict[tuple[str, str], Evaluation], float | None]:
    parts = scale.parts
    # Unequal weights, because this asks only who has them all.
    check_composite(result, Composite(tuple((test, np.pi + at) for at, test in enumerate(scale.tests))))
    have = who_has(result, scale.tests)

    def judged(composite: Composite) -> Evaluation:
        check_composite(result, composite)
        observed, predicted = composite_arrays(result, composite)
        return evaluation_of(result, composite, on_shared(observed, have), on_shared(predicted, have))

    formula, agreement = judged(parts), None
    versions = {(WHOLE, ""): formula}
    if scale.column:
        versions[WHOLE, ""] = whole = judged(Composite(((scale.column, 1),)))
        pair = [one.observed.mean(axis=0)[have.all(axis=0)] for one in (whole, formula)]
        if (agreement := abs(float(np.corrcoef(pair)[0, 1]))) < SAME:
            versions[SUM, ""] = formula
    versions |= {(PART, test): judged(Composite(((test, 1),))) for test in parts.tests}
    versions |= {(WITHOUT, test): judged(without(parts, test)) for test in parts.tests}
    return versions, agreement
