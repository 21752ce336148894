"""What a second cohort showed, as a table, in words and as figures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.base.wording import counted, interval_text, listed, number
from ttt_core.composites.composite import Composite
from ttt_core.figures import marks
from ttt_core.figures.style import CONTRAST
from ttt_core.results.result import Result
from ttt_core.results.verdicts import by_precedence, findings
from ttt_core.stats.power import rank_correlation
from ttt_core.workspace.tasks import Arrays

COLUMNS = ["network", "test", "n", "r", "r_low", "r_high", "r2", "p", "q", "r_first", "finding", "replicates"]
LEGEND = (
    "Points are r, the correlation of predicted with observed scores, in the second cohort, with 95% "
    "intervals. A filled point is a finding that replicates. An orange tick is r in the first cohort."
)
METHOD = (
    "Each cohort had its own covariates removed and was standardised on itself. Models were trained on all "
    "of the first cohort, on the nodes and runs that both have, and predicted all of the second. The "
    "findings were those of the first cohort. One replicates if r is above 0 and beats shuffles of the "
    "second cohort's scores, at a false discovery rate of 5% over those findings and the saved composites."
)


def composite_row(composite: Composite) -> str:
    return f"{composite.name} (composite)"


@dataclass(frozen=True, eq=False)
class Replication:
    """An analysis's models, judged in a second cohort.

    Attributes
    ----------
    cohort : str
        The second cohort's name.
    table : DataFrame
        A row for each network and each paired test or saved composite: `n`, `r` with its 95% interval, `r2`
        and `p` in the second cohort; `r_first`; whether the first cohort made it a `finding`; and for those
        rows, the false discovery rate `q` and whether it `replicates`.
    notes : tuple of str
        How nodes, runs and tests were paired, and what was left out.
    warnings : tuple of str
        What to check before relying on it.
    headline : str
        How many findings replicate.
    """

    result: Result
    cohort: str
    table: pd.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, result: Result, cohort: str, arrays: Arrays) -> "Replication":
        table = pd.DataFrame({name: arrays[name] for name in COLUMNS})
        return cls(result, cohort, table, tuple(arrays["notes"].tolist()), tuple(arrays["warnings"].tolist()))

    @property
    def headline(self) -> str:
        tested = self.table.dropna(subset="q")
        if tested.empty:
            return f"The analysis has no finding or saved composite that '{self.cohort}' could test."
        is_test = tested["test"].isin(self.result.tests)
        counts = [
            f"{rows['replicates'].sum()} of {counted(len(rows), noun)}"
            for noun, rows in (("finding", tested[is_test]), ("composite", tested[~is_test]))
            if len(rows)
        ]
        return f"Replicated in '{self.cohort}': {' and '.join(counts)}."

    @property
    def failures(self) -> list[str]:
        """The tests and composites whose leading finding did not replicate, and their others that did."""
        rows = self.leading.dropna(subset="q")
        failed = rows.loc[~rows["replicates"], "test"].tolist()
        if not failed:
            return []
        others = self.table[self.table["replicates"] & self.table["test"].isin(failed)]
        pairs = listed(others["test"] + " from " + others["network"], quote=False)
        return [
            f"The leading finding was not shown to replicate for {listed(failed, 12)}.",
            *([f"These did replicate: {pairs}."] if pairs else []),
        ]

    @cached_property
    def leading(self) -> pd.DataFrame:
        """For each test with a finding, the row that its verdict leads with; and each composite's."""
        cells = by_precedence(self.result, findings(self.result)).reset_index(drop=True).reset_index()
        rows = self.table[self.table["finding"]].reset_index(names="row")
        rows = rows.merge(cells[["network", "test", "index"]], how="left").sort_values("index")
        return self.table.loc[sorted(rows.drop_duplicates("test")["row"])]

    def sentences(self, test: str, network: str | None = None) -> list[str]:
        """On one test or composite: whether its finding replicates, and then the order of the networks."""
        rows = self.table[self.table["test"] == test].dropna(subset="r")
        if rows.empty:
            return [f"'{self.cohort}' could not test {test}."]
        asked = rows[rows["network"] == network] if network else self.leading.query("test == @test")
        if asked.empty or not asked["finding"].iloc[0]:
            return [f"There was no finding to replicate in '{self.cohort}'.", *self._order(rows)]
        return [self._outcome(next(asked.itertuples())), *self._order(rows)]

    def _outcome(self, row: Any) -> str:
        figures = f"r {number(row.r)}, {interval_text(row.r_low, row.r_high)}"
        figures += f", n = {row.n:,}; {row.r_first:.2f} in the first cohort"
        subject = f"{row.network}'s prediction of {row.test}"
        if row.replicates:
            return f"{subject} replicates in '{self.cohort}' ({figures})."
        why = "It is weaker there" if row.r_high < row.r_first else "That cohort is too small to rule it out"
        return f"{subject} was not shown to replicate in '{self.cohort}' ({figures}). {why}."

    def _order(self, rows: pd.DataFrame) -> list[str]:
        rows = rows[~rows["network"].isin(self.result.references)].set_index("network")
        if len(rows) < 2:
            return []
        first, second = rows["r_first"].idxmax(), rows["r"].idxmax()
        leaders = (
            f"{first} leads in both cohorts"
            if first == second
            else f"{first} leads in the first cohort and {second} in the second"
        )
        if len(rows) < 3:
            return [f"{leaders}."]
        agreement = number(_agreement(rows))
        return [
            f"{leaders}. The two orders of the networks correlate at {agreement}, where 1 is "
            "the same order and 0 is what chance gives on average."
        ]

    @property
    def summary(self) -> pd.DataFrame:
        """The `leading` rows, with the rank correlation between the two cohorts' orders of the networks."""
        proper = self.table[~self.table["network"].isin(self.result.references)].dropna(subset="r")
        order = {test: _agreement(rows) for test, rows in proper.groupby("test") if len(rows) > 2}
        rows = self.leading[["test", "network", "n", "r_first", "r", "r_low", "r_high", "q", "replicates"]]
        return rows.assign(same_order=rows["test"].map(order).astype(float))

    def figure(self, test: str | None = None) -> go.Figure:
        """A test's networks in the first cohort's order, or else every `leading` row."""
        if test is None:
            rows = self.leading
            names = [
                f"{name} · {network}" for name, network in zip(rows["test"], rows["network"], strict=True)
            ]
        else:
            rows = self.table[self.table["test"] == test].sort_values("r_first", ascending=False)
            names = rows["network"].tolist()
        tick = {"symbol": "line-ns-open", "color": CONTRAST, "size": 14, "line": {"width": 2.5}}
        hover = [f"First cohort: r {r:.2f}" for r in rows["r_first"]]
        first = marks.scatter(rows["r_first"], np.arange(len(rows)), hover, marker=tick)
        return marks.forest(rows, names, rows["replicates"], "r", self.result.simulated, first)


def _agreement(rows: pd.DataFrame) -> float:
    return float(rank_correlation(*rows[["r", "r_first"]].to_numpy().T))
