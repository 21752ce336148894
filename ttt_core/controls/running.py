"""Running the controls, and finding those that have been run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.controls import edge_sets, grid, random_sets
from ttt_core.controls.errors import errors_control
from ttt_core.controls.options import ControlOptions
from ttt_core.controls.record import TITLES, Control
from ttt_core.controls.reliability import reliability_control
from ttt_core.results.result import Result
from ttt_core.workspace.tasks import Arrays, Context, DerivedTask

INSTANT = {"errors": errors_control, "reliability": reliability_control}
_KINDS: dict[str, tuple[Callable[..., Arrays], Callable[..., Control]]] = {
    "random": (random_sets.compute, random_sets.describe),
    "runs": (edge_sets.compute_runs, edge_sets.describe_runs),
    "whole-brain": (edge_sets.compute_whole_brain, edge_sets.describe_whole_brain),
    "grid": (grid.compute, grid.describe),
}


@dataclass(frozen=True)
class ControlTask(ControlOptions, DerivedTask):
    """A control that needs the edges."""

    name = "control"

    @property
    def title(self) -> str:
        return f"Control: {TITLES[self.kind]}"

    def compute(self, context: Context) -> Arrays:
        given = context.cohort, context.result, self, context.progress, self.steps(context)
        if self.kind == "random":
            return random_sets.compute(*given, context.scheduler)
        return _KINDS[self.kind][0](*given)

    def describe(self, result: Result, arrays: Arrays) -> Control:
        return _KINDS[self.kind][1](result, self, arrays)


def run_control(
    folder: str | Path,
    kind: str,
    *,
    repeats: int | None = None,
    sets: int | None = None,
    first: Sequence[str] | None = None,
    second: Sequence[str] | None = None,
    connectomes: str | Path | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Control:
    """Run a control analysis on a result. One that needs the edges is computed once, and kept beside it.

    Parameters
    ----------
    folder : str or Path
        A result's folder.
    kind : {"random", "runs", "whole-brain", "errors", "grid", "reliability"}
    repeats : int, optional
        How many of the analysis's repeats to use.
    sets : int, optional
        How many random sets each network is compared with: by default 200, or as many as the verdicts have.
    first, second : list of str, optional
        The runs to compare. By default those with "rest" in their names, and all.
    connectomes : str or Path, optional
        Where the connectomes are, if they have moved or came from an array.
    scheduler : str, optional
        The address of a Dask cluster to compute the random sets on. Participants' data are sent to it.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    Control
        Its `title`, `reading`, `settings`, `figure` and `table`.
    """
    context = Context(folder, connectomes=connectomes, scheduler=scheduler, progress=progress)
    if kind in INSTANT:
        return INSTANT[kind](context.result)
    task = ControlTask.checked(context.result, kind, repeats=repeats, sets=sets, first=first, second=second)
    if kind == "random" and sets is None:
        task = random_networks(context)
    return task.describe(context.result, task.run(context))


def most_thorough(context: Context) -> list[ControlTask]:
    """Of the runs of one comparison, only that with the most sets and repeats counts, whatever it found."""
    ascending = sorted(ControlTask.finished(context), key=lambda task: (task.sets, task.repeats))
    return list({(task.kind, task.first, task.second): task for task in ascending}.values())


def random_networks(context: Context) -> ControlTask:
    """The control that the verdicts go by: the most thorough that has been run, or else the usual one."""
    done = (task for task in most_thorough(context) if task.kind == "random")
    return next(done, None) or ControlTask.usual(context.result, "random")


def finished_controls(folder: str | Path, result: Result) -> list[Control]:
    """List the controls that have been run on a result, and the instant ones that apply to it.

    Parameters
    ----------
    folder : str or Path
        The result's folder.
    result : Result
        What `load_result(folder)` gives.

    Returns
    -------
    list of Control
    """
    context = Context(folder, result)
    found = [
        task.describe(result, arrays) for task in most_thorough(context) if (arrays := task.stored(context))
    ]
    for instant in INSTANT.values():
        with suppress(InputError):
            found.append(instant(result))
    return sorted(found, key=lambda control: list(TITLES).index(control.kind))
