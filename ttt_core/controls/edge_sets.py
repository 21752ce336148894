"""Two sets of edges compared: one set of runs with another, and the networks with the whole brain."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.progress import Progress
from ttt_core.base.wording import counted
from ttt_core.controls.figures import paired_figure, runs_figure
from ttt_core.controls.options import ControlOptions, quick_sentence
from ttt_core.controls.record import Control
from ttt_core.data.cohort import Cohort
from ttt_core.data.network import Network
from ttt_core.results.problem import network_columns, quick_problem
from ttt_core.results.repeats import run_repeats
from ttt_core.results.result import Result
from ttt_core.stats.chance import LEVEL, fdr
from ttt_core.stats.differences import difference
from ttt_core.stats.power import rank_correlation
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.tasks import Arrays, Step, afresh

Columns = list[NDArray[np.intp]]
_NUMBERS = ("r2_first", "r2_second", "difference", "low", "high", "p")
_TESTED = (
    "Differences are tested over participants, allowing for the whole table (false discovery rate). One "
    "between two values of R² below 0 is not counted as clear."
)


def compute_runs(
    cohort: Cohort, result: Result, options: ControlOptions, progress: Progress, _: Step = afresh
) -> Arrays:
    def columns(runs: Sequence[str]) -> Columns:
        kept = np.array([run in runs for run in result.run_names])
        part = replace(cohort, runs=cohort.runs[kept], usable_edges=cohort.usable_edges[kept])
        return [network_columns(part, network) for network in result.networks]

    return _compare(cohort, result, options, columns(options.first), columns(options.second), progress)


def compute_whole_brain(
    cohort: Cohort, result: Result, options: ControlOptions, progress: Progress, _: Step = afresh
) -> Arrays:
    combined = np.unique(np.concatenate([network_columns(cohort, network) for network in result.networks]))
    whole = network_columns(cohort, Network("Whole brain", tuple(range(1, result.n_nodes + 1))))
    share = np.array(len(combined) / len(whole))
    return _compare(cohort, result, options, [combined], [whole], progress) | {"share": share}


def describe_runs(result: Result, options: ControlOptions, arrays: Arrays) -> Control:
    first, second = (
        "all runs" if runs == result.run_names else " + ".join(runs)
        for runs in (options.first, options.second)
    )
    agreement = rank_correlation(arrays["r2_first"], arrays["r2_second"])
    table = _table(result.statistics[["network", "test"]], arrays)
    table["rank_correlation"] = np.repeat(agreement, len(result.tests))
    reading = (
        f"Mean R² is {table['r2_first'].mean():z.3f} from {first} and {table['r2_second'].mean():z.3f} from "
        f"{second}; {_verdict(table, 'comparison', first, second)}"
    )
    if np.isfinite(agreement).all():
        reading += f" The two rankings of the tests correlate at {agreement.mean():z.2f}"
        spread = f" on average ({agreement.min():z.2f} to {agreement.max():z.2f} by network)."
        reading += spread if len(agreement) > 1 else "."
    settings = (
        f"First: {', '.join(options.first)}. Second: {', '.join(options.second)}. "
        f"{quick_sentence(result, options)} {_TESTED} "
        "The rank correlation (Spearman's ρ) has no p, because both rankings come from the same "
        "people's scores, and shared runs make them more alike still."
    )
    return Control("runs", reading, settings, runs_figure(table, first, second, result.simulated), table)


def describe_whole_brain(result: Result, options: ControlOptions, arrays: Arrays) -> Control:
    table = _table(pd.DataFrame({"test": result.tests}), arrays)
    table = table.rename(columns={"r2_first": "r2_networks", "r2_second": "r2_whole_brain"})
    share = float(arrays["share"])
    reading = (
        f"Mean R² is {table['r2_networks'].mean():z.3f} from the networks combined ({share:.0%} of the "
        f"edges) and {table['r2_whole_brain'].mean():z.3f} from the whole brain; "
        + _verdict(table, "test", "the networks", "the whole brain")
    )
    if share == 1:
        reading = (
            "The networks combined have every edge, so they are the whole brain and cannot differ from it."
        )
    settings = f"Every edge of any network, against all edges. {quick_sentence(result, options)} {_TESTED}"
    shown = table.sort_values("r2_networks", ascending=False)
    sides = shown["r2_networks"].rename("Networks combined"), shown["r2_whole_brain"].rename("Whole brain")
    figure = paired_figure(shown["test"], *sides, shown["q"].where(shown["clear"]), result.simulated)
    return Control("whole-brain", reading, settings, figure, table)


def _compare(
    cohort: Cohort,
    result: Result,
    options: ControlOptions,
    first: Columns,
    second: Columns,
    progress: Progress,
) -> Arrays:
    """Each array is pairs of edge sets × tests. It resumes from the cache of repeats, not from steps."""
    progress(0, "Preparing the connections")
    problem = replace(quick_problem(cohort, result, options.repeats), networks=[*first, *second])
    repeats = list(run_repeats(problem, cache_for(cohort.connectomes), None, progress))
    observed = np.stack([repeat.observed for repeat in repeats])[:, None]
    a, b = np.split(np.stack([repeat.predicted for repeat in repeats]), 2, axis=1)
    found = difference((observed, a), (observed, b), result.sample.group_codes)
    numbers = found.first, found.second, found.estimate, found.low, found.high, found.p
    return dict(zip(_NUMBERS, numbers, strict=True))


def _table(cells: pd.DataFrame, arrays: Arrays) -> pd.DataFrame:
    table = cells.assign(**{name: arrays[name].ravel() for name in _NUMBERS}, q=fdr(arrays["p"].ravel()))
    # Where neither side predicts, the one that guesses more timidly wins, which favours nothing.
    return table.assign(clear=(table["q"] < LEVEL) & (table[["r2_first", "r2_second"]].max(axis=1) > 0))


def _verdict(table: pd.DataFrame, unit: str, first: str, second: str) -> str:
    clear = table.loc[table["clear"], "difference"]
    if clear.empty:
        return (
            f"no difference is clear in {counted(len(table), unit)}, which does not show that they are equal."
        )
    return (
        f"of {counted(len(table), unit)}, the difference is clearly in favour of {first} in "
        f"{(clear > 0).sum()} and of {second} in {(clear < 0).sum()}."
    )
