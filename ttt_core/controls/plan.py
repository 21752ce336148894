"""What is asked of a control that needs edges, and the lighter settings that both of its sides share."""

from dataclasses import dataclass, replace
from typing import Any

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.controls.record import TITLES
from ttt_core.data.cohort import Cohort
from ttt_core.model.crossval import Problem
from ttt_core.results.problem import build_problem
from ttt_core.results.result import Result

REPEATS = {"random": 2, "runs": 10, "whole-brain": 10, "grid": 5}
"""Each kind's default, where the analysis has as many."""
SETS = (100, 10_000)


@dataclass(frozen=True)
class Plan:
    """Made by `plan_control`. Fields that the kind does not use are empty."""

    kind: str
    repeats: int
    sets: int = 0
    first: tuple[str, ...] = ()
    second: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in "first", "second":  # JSON gives lists
            object.__setattr__(self, name, tuple(getattr(self, name)))


def usual_plan(result: Result, kind: str) -> Plan:
    """The defaults. The first runs are those with "rest" in their names, unless all or none have it."""
    if kind not in REPEATS:
        raise InputError(f"'{kind}' is not a control. Choose from {listed(TITLES)}.")
    plan, runs = Plan(kind, min(REPEATS[kind], result.settings.repeats)), result.run_names
    if kind != "runs":
        return replace(plan, sets=SETS[0] if kind == "random" else 0)
    if len(runs) == 1:
        raise InputError("This analysis has only one run, so there are no runs to compare.")
    rest = tuple(run for run in runs if "rest" in run.casefold())
    return replace(plan, first=rest if rest != runs else (), second=runs)


def plan_control(result: Result, kind: str, **options: Any) -> Plan:
    """Check the options, which are fields of `Plan`, and fill in the defaults where they are None."""
    plan = replace(
        usual_plan(result, kind), **{name: one for name, one in options.items() if one is not None}
    )
    most = result.settings.repeats
    if not 1 <= plan.repeats <= most:
        raise InputError(f"'repeats' must be from 1 to the analysis's {most}, but is {plan.repeats}.")
    if kind == "random" and not SETS[0] <= plan.sets <= SETS[1]:
        raise InputError(f"'sets' must be from {SETS[0]} to {SETS[1]:,}, but is {plan.sets}.")
    return _with_checked_runs(plan, result.run_names) if kind == "runs" else plan


def quick_problem(cohort: Cohort, result: Result, repeats: int) -> Problem:
    """The analysis on its first repeats' folds, with quick scaling, and without tuning or permutations."""
    settings = replace(result.settings, repeats=repeats, permutations=0, edge_scaling="cohort", tune=False)
    return build_problem(cohort, result.networks, result.tests, settings)


def quick_sentence(result: Result, plan: Plan) -> str:
    settings = result.settings
    model = "" if plan.kind == "grid" else f", σ {settings.sigma:g} and λ {settings.ridge:g}"
    return (
        f"Everything compared shares the analysis's {counted(len(result.sample.rows), 'participant')} and "
        f"{counted(plan.repeats, 'repeat')} of its {settings.folds}-fold splits, with quick edge "
        f"scaling{model}{', without tuning' * settings.tune}. R² can therefore differ from the analysis's."
    )


def _with_checked_runs(plan: Plan, known: tuple[str, ...]) -> Plan:
    sides = plan.first, plan.second
    if unknown := [run for side in sides for run in side if run not in known]:
        raise InputError(f"This analysis has no run named '{unknown[0]}'. Its runs are {listed(known, 12)}.")
    if not all(sides):
        raise InputError(f"Choose at least one run for each side, from {listed(known, 12)}.")
    first, second = (tuple(run for run in known if run in side) for side in sides)
    if first == second:
        raise InputError("Both sides have the same runs. Choose two different sets.")
    return replace(plan, first=first, second=second)
