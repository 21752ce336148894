"""Two analyses side by side: what was set differently, and which verdicts changed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.base.hashing import content_hash
from ttt_core.base.progress import Progress, silent
from ttt_core.base.wording import counted, listed, with_interval
from ttt_core.controls.verdicts import VerdictsTask
from ttt_core.data.network import Network
from ttt_core.figures import marks
from ttt_core.figures.style import ACCENT, CONTRAST
from ttt_core.results.result import Result
from ttt_core.results.verdict_sentences import verdict_label
from ttt_core.results.verdicts import verdict_table
from ttt_core.workspace.reopening import columns_of_tests
from ttt_core.workspace.tasks import Context

CAUTION = (
    "A changed verdict does not show that the setting matters: a test near the line can cross it on a small "
    "change. Look at how far its R² moved."
)
_SIDES = "first", "second"
_ABSENT = "Not analysed"
_SETTINGS = {"sigma": "Kernel scale σ", "ridge": "Ridge λ", "tune": "σ and λ tuned"}


@dataclass(frozen=True, eq=False)
class TwoAnalyses:
    """Two analyses side by side.

    Attributes
    ----------
    settings : DataFrame
        `setting`, `first` and `second`, for all that differs.
    verdicts : DataFrame
        A row for each test of either, changed ones first: `changed`, and the `verdict`, `n`, `r2`, `r2_low`
        and `r2_high` of each analysis, ending in `_first` and `_second`.
    simulated : bool
        Whether either is of simulated data.
    """

    settings: pd.DataFrame
    verdicts: pd.DataFrame
    simulated: bool

    @property
    def headline(self) -> str:
        both = self.verdicts.dropna(subset=["r2_first", "r2_second"])
        if both.empty:
            return "These analyses have no test in common."
        if not (changed := both.loc[both["changed"], "test"].tolist()):
            return f"No verdict changed, of the {counted(len(both), 'test')} that both have."
        return f"{len(changed)} of {counted(len(both), 'verdict')} changed: {listed(changed)}."

    def figure(self, names: tuple[str, str]) -> go.Figure:
        """Each test's best network in both analyses, which the legend calls by these names."""
        traces, everything = [], []
        styles = (-0.17, ACCENT, "circle"), (0.17, CONTRAST, "square")
        for side, name, (shift, colour, symbol) in zip(_SIDES, names, styles, strict=True):
            ends = self.verdicts[[f"{column}_{side}" for column in marks.R2_INTERVAL]].dropna()
            hover = [f"R² {with_interval(*values)}" for values in ends.to_numpy().tolist()]
            trace = marks.intervals(ends, ends.index + shift, hover, color=colour, symbol=symbol, size=8)
            traces.append(trace | {"name": name, "showlegend": True})
            everything.append(ends.set_axis(marks.R2_INTERVAL, axis=1))
        rows = np.where(self.verdicts["changed"], self.verdicts["test"] + " (changed)", self.verdicts["test"])
        layout = marks.LEGEND | {"height": 130 + 32 * len(rows)}
        return marks.row_figure(traces, rows, marks.r2_axis(pd.concat(everything)), self.simulated, **layout)


def compare_analyses(first: str | Path, second: str | Path, *, progress: Progress = silent) -> TwoAnalyses:
    """Show what two analyses set differently, and which verdicts changed.

    Parameters
    ----------
    first, second : str or Path
        The results' folders. Their verdicts are computed if need be.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    TwoAnalyses
    """
    return two_analyses(
        *(VerdictsTask().run(Context(folder, progress=progress)) for folder in (first, second))
    )


def two_analyses(first: Result, second: Result) -> TwoAnalyses:
    shared = set(first.sample.covariates) & set(second.sample.covariates)
    own, other = _settings(first, shared), _settings(second, shared)
    rows = [(name, *_apart(own[name], other[name])) for name in own if own[name] != other[name]]
    a, b = _verdicts(first), _verdicts(second)
    columns = a.index.union(b.index, sort=False)
    table = a.reindex(columns).add_suffix("_first").join(b.add_suffix("_second"))
    table.insert(0, "test", table.pop("test_first").fillna(table.pop("test_second")))
    claims = table.pop("claim_first"), table.pop("claim_second")
    table.insert(1, "changed", claims[0].notna() & claims[1].notna() & (claims[0] != claims[1]))
    table = table.fillna({f"verdict_{side}": _ABSENT for side in _SIDES})
    table = table.astype({f"n_{side}": "Int64" for side in _SIDES})
    return TwoAnalyses(
        pd.DataFrame(rows, columns=["setting", *_SIDES]),
        table.sort_values("changed", ascending=False, kind="stable", ignore_index=True),
        first.simulated or second.simulated,
    )


def _verdicts(result: Result) -> pd.DataFrame:
    """By each test's column, since a label may have changed. `claim` is NaN until the verdict is known."""
    table = verdict_table(result)
    rows = list(table.itertuples())
    claims = [repr((row.verdict, sorted(row.networks), row.between)) for row in rows]
    table = table.assign(
        claim=pd.Series(claims).where(~table["verdict"].isin(["pending", "untested"])),
        verdict=list(map(verdict_label, rows)),
    )
    table.index = table["test"].map(columns_of_tests(result)).rename("column")
    return table[["test", "claim", "verdict", "n", *marks.R2_INTERVAL]]


def _settings(result: Result, shared_covariates: set[str]) -> dict[str, str | frozenset[str]]:
    """A set stands for a list whose order does not matter."""
    choices, inputs = result.provenance.choices, result.provenance.inputs
    tables = (
        f"{one.name} {one.options.sheet or ''}".strip() + f" [{one.sha256[:6]}]" for one in inputs.scores
    )
    answers = (
        f"{value} is {meaning}"
        for one in inputs.scores
        for meaning, values in (("missing", one.options.missing_codes), ("true", one.options.true_values))
        for value in values
    )
    return {
        "Participants": result.sample.headcount(),
        "Connectomes": f"[{inputs.connectomes.sha256[:6]}]",
        "Tables": frozenset(tables),
        "Answers about values": frozenset(answers),
        "Rows": " and ".join(result.provenance.selection) or "all",
        "Left out by name": f"{len(choices.exclude):,}",
        "Runs": frozenset(result.run_names),
        "Tests": frozenset(columns_of_tests(result).values()),
        "Covariates": frozenset(choices.covariates),
        "Covariates read as categories": frozenset(choices.categories) & shared_covariates,
        "Kept in one fold": choices.groups or "none",
        "Folds from": choices.fold_column or "none",
        "Networks": frozenset(map(_network, result.networks)),
        **{
            _SETTINGS.get(name, name.replace("_", " ").capitalize()): str(value)
            for name, value in vars(result.settings).items()
        },
    }


def _network(network: Network) -> str:
    """The mark in brackets tells an edited network from its earlier self."""
    mark = content_hash(repr((network.nodes, network.rule, network.pairs)))[:4]
    return f"{network.name} ({counted(len(network.nodes), 'node')}) [{mark}]"


def _apart(own: str | frozenset[str], other: str | frozenset[str]) -> tuple[str, str]:
    """Of two lists, what each has beyond the other."""
    if isinstance(own, str) or isinstance(other, str):
        return str(own), str(other)

    def beyond(more: frozenset[str]) -> str:
        if not own & other:
            return ", ".join(sorted(more)) or "none"
        return f"also {', '.join(sorted(more))}" if more else "no others"

    return beyond(own - other), beyond(other - own)
