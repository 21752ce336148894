"""The slow part of the verdicts: the random networks, and what the sample can detect."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ttt_core.base.progress import Progress, silent
from ttt_core.base.threads import threads
from ttt_core.controls.running import random_networks
from ttt_core.model.detection import detectable_shares
from ttt_core.results.problem import build_problem
from ttt_core.results.result import Result
from ttt_core.results.verdicts import (
    USUAL_SHARE,
    awaits_random_networks,
    findings,
    people_needed,
    verdict_file,
)
from ttt_core.workspace.subgroups import with_study_subgroups
from ttt_core.workspace.tasks import Arrays, Context, DerivedTask, Task


@dataclass(frozen=True)
class PowerTask(DerivedTask):
    """Its one array is `detectable`, as networks × tests."""

    name = "power"
    title = "Find what the sample can detect"

    def compute(self, context: Context) -> Arrays:
        result = context.result
        with threads(context.jobs) as pool:
            problem = build_problem(context.cohort, result.networks, result.tests, result.settings)
            return {"detectable": detectable_shares(problem, pool)}


@dataclass(frozen=True)
class VerdictsTask(Task[Result]):
    """Gives the result with all that its verdicts need. The dashboard runs it after every analysis."""

    name = "verdicts"
    title = "Set the networks against random parts of the brain"

    def stored(self, context: Context) -> Result | None:
        result = with_verdicts(context)
        return result if is_complete(result) else None

    def compute(self, context: Context) -> Result:
        PowerTask().run(context)
        if awaits_random_networks(context.result):
            random_networks(context).run(context)
        return with_verdicts(context)

    def store(self, context: Context, output: Result) -> None:
        """Its two parts have stored themselves."""


def with_verdicts(context: Context) -> Result:
    """The result, with as much of what its verdicts need as has been computed, and its study's subgroups."""
    random, power = random_networks(context).stored(context) or {}, PowerTask().stored(context) or {}
    result = with_study_subgroups(context.result)
    return replace(result, random_r2=random.get("r2"), detectable=power.get("detectable"))


def is_complete(result: Result) -> bool:
    return result.detectable is not None and not awaits_random_networks(result)


def verdicts(
    folder: str | Path,
    *,
    connectomes: str | Path | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Say of each test whether it is specific to a network, general, or not shown to be predicted.

    The random networks that this needs are computed once, and kept beside the result.

    Parameters
    ----------
    folder : str or Path
        A result's folder.
    connectomes : str or Path, optional
        Where the connectomes are, if they have moved or came from an array.
    scheduler : str, optional
        The address of a Dask cluster to compute the random networks on. Participants' data are sent to it.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    DataFrame
        `test`, `n`, `verdict`, `networks` (with `;` between them), the best network's `r2`, `r2_low` and
        `r2_high`, `detectable`, and `between`, which names the subgroups that mostly account for a finding.
    """
    context = Context(folder, connectomes=connectomes, scheduler=scheduler, progress=progress)
    return verdict_file(VerdictsTask().run(context))


def detectable_effects(
    folder: str | Path,
    share: float = USUAL_SHARE,
    *,
    connectomes: str | Path | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Find the weakest link that the sample would detect four times in five, and the people that one needs.

    Parameters
    ----------
    folder : str or Path
        A result's folder.
    share : float, default 0.1
        The share of a score's variance, held by a network, for which the people needed are forecast.
    connectomes : str or Path, optional
        Where the connectomes are, if they have moved or came from an array.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    DataFrame
        `network`, `test`, `n`, `detectable`, `needed_low` and `needed_high`. The last three are empty where
        even a score that is all signal would often be missed.
    """
    context = Context(folder, connectomes=connectomes, progress=progress)
    result = replace(context.result, detectable=PowerTask().run(context)["detectable"])
    table = findings(result)[["network", "test", "n", "detectable"]]
    low, high = people_needed(table["detectable"].to_numpy(), table["n"].to_numpy(), share)
    return table.assign(needed_low=low, needed_high=high).astype(
        {"needed_low": "Int64", "needed_high": "Int64"}
    )
