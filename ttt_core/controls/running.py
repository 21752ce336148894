"""Running the controls, and finding those that have been run."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.controls import edge_sets, grid, random_sets
from ttt_core.controls.errors import errors_control
from ttt_core.controls.plan import Plan, plan_control
from ttt_core.controls.record import TITLES, Control
from ttt_core.controls.reliability import reliability_control
from ttt_core.results.result import Result
from ttt_core.workspace.analyses import Analysis, open_analysis, reopen_cohort
from ttt_core.workspace.derived import Arrays, derived_path, load_arrays, save_arrays
from ttt_core.workspace.jobs import Request
from ttt_core.workspace.results import DERIVED, load_result

INSTANT = {"errors": errors_control, "reliability": reliability_control}
_STEPS = {
    "random": (random_sets.compute, random_sets.describe),
    "runs": (edge_sets.compute_runs, edge_sets.describe_runs),
    "whole-brain": (edge_sets.compute_whole_brain, edge_sets.describe_whole_brain),
    "grid": (grid.compute, grid.describe),
}


def run_control(
    folder: str | Path,
    kind: str,
    *,
    repeats: int | None = None,
    sets: int | None = None,
    first: Sequence[str] | None = None,
    second: Sequence[str] | None = None,
    connectomes: Path | None = None,
    progress: Progress = silent,
) -> Control:
    """A control of the result in this folder. One that needs edges is computed once and kept there.

    kind: random, runs, whole-brain, errors, grid or reliability.
    repeats: how many of the analysis's repeats to use. sets: how many random sets.
    first, second: the runs to compare; by default those named "rest", and all.
    connectomes: their new place, if they have moved.
    """
    folder = Path(folder).expanduser()
    result = load_result(folder)
    if kind in INSTANT:
        return INSTANT[kind](result)
    plan = plan_control(result, kind, repeats=repeats, sets=sets, first=first, second=second)
    if (arrays := stored_arrays(folder, result, plan)) is None:
        arrays = _STEPS[kind][0](reopen_cohort(result, connectomes, progress), result, plan, progress)
        save_arrays(_path(folder, result, plan), vars(plan), arrays)
    return describe(result, plan, arrays)


def describe(result: Result, plan: Plan, arrays: Arrays) -> Control:
    return _STEPS[plan.kind][1](result, plan, arrays)


def stored_arrays(folder: Path, result: Result, plan: Plan) -> Arrays | None:
    stored = load_arrays(_path(folder, result, plan))
    return stored[1] if stored else None


def finished_plans(folder: Path, result: Result) -> dict[Plan, Arrays]:
    """Of the runs of one comparison, only that with the most sets and repeats counts, whatever it found."""
    found = {}
    for path in sorted((folder / DERIVED).glob(f"control-{result.key}-*.npz")):
        if (stored := load_arrays(path)) and path == _path(folder, result, plan := Plan(**stored[0])):
            found[plan] = stored[1]
    ascending = sorted(found, key=lambda plan: (plan.sets, plan.repeats))
    best = {(plan.kind, plan.first, plan.second): plan for plan in ascending}
    return {plan: found[plan] for plan in best.values()}


def finished_controls(folder: str | Path, result: Result) -> list[Control]:
    """Each control that has been run on the result in this folder, and the instant ones that apply to it."""
    plans = finished_plans(Path(folder).expanduser(), result)
    found = [describe(result, plan, arrays) for plan, arrays in plans.items()]
    for instant in INSTANT.values():
        with suppress(InputError):
            found.append(instant(result))
    return sorted(found, key=lambda control: list(TITLES).index(control.kind))


def control_request(analysis: Analysis, plan: Plan) -> Request:
    arguments = {"analysis_id": analysis.id, "plan": vars(plan)}
    title = f"Control: {TITLES[plan.kind]}"
    return Request("controls.running:control_job", arguments, title, analysis.study, analysis.id)


def control_job(analysis_id: str, plan: dict[str, Any], progress: Progress) -> None:
    run_control(open_analysis(analysis_id).folder, **plan, progress=progress)


def _path(folder: Path, result: Result, plan: Plan) -> Path:
    return derived_path(folder, "control", result, vars(plan))
