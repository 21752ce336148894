"""What is asked of a control that needs edges, and the lighter settings that both of its sides share."""

from dataclasses import dataclass, replace
from typing import Any, Self

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.controls.record import TITLES
from ttt_core.results.result import Result
from ttt_core.results.sentences import model_words

REPEATS = {"random": 0, "runs": 10, "whole-brain": 10, "grid": 5}
"""Each kind's default, where the analysis has as many. Random sets hold each person out in turn instead."""
SETS, SET_RANGE = 200, (100, 10_000)


@dataclass(frozen=True)
class ControlOptions:
    """Fields that the kind does not use are empty."""

    kind: str
    repeats: int
    sets: int = 0
    first: tuple[str, ...] = ()
    second: tuple[str, ...] = ()

    @classmethod
    def usual(cls, result: Result, kind: str) -> Self:
        """The defaults. The first runs are those with "rest" in their names, unless all or none have it."""
        if kind not in REPEATS:
            raise InputError(f"'{kind}' is not a control. Choose from {listed(TITLES)}.")
        repeats, runs = min(REPEATS[kind], result.settings.repeats), result.run_names
        if kind != "runs":
            return cls(kind, repeats, SETS if kind == "random" else 0)
        if len(runs) == 1:
            raise InputError("This analysis has only one run, so there are no runs to compare.")
        rest = tuple(run for run in runs if "rest" in run.casefold())
        return cls(kind, repeats, first=rest if rest != runs else (), second=runs)

    @classmethod
    def checked(cls, result: Result, kind: str, **given: Any) -> Self:
        """With these fields, and the defaults for those that are None."""
        options = replace(
            cls.usual(result, kind), **{name: one for name, one in given.items() if one is not None}
        )
        most, known, sides = result.settings.repeats, result.run_names, (options.first, options.second)
        if kind != "random" and not 1 <= options.repeats <= most:
            raise InputError(f"'repeats' must be from 1 to the analysis's {most}, but is {options.repeats}.")
        if kind == "random" and not SET_RANGE[0] <= options.sets <= SET_RANGE[1]:
            raise InputError(
                f"'sets' must be from {SET_RANGE[0]} to {SET_RANGE[1]:,}, but is {options.sets}."
            )
        if unknown := [run for side in sides for run in side if run not in known]:
            raise InputError(
                f"This analysis has no run named '{unknown[0]}'. Its runs are {listed(known, 12)}."
            )
        if kind == "runs" and not all(sides):
            raise InputError(f"Choose at least one run for each side, from {listed(known, 12)}.")
        first, second = (tuple(run for run in known if run in side) for side in sides)
        if kind == "runs" and first == second:
            raise InputError("Both sides have the same runs. Choose two different sets.")
        return replace(options, repeats=options.repeats if REPEATS[kind] else 0, first=first, second=second)


def quick_sentence(result: Result, options: ControlOptions) -> str:
    settings, untuned = result.settings, ", without tuning" if result.settings.tune else ""
    model = "" if options.kind == "grid" else f", {model_words(replace(settings, tune=False))}"
    return (
        f"Everything compared shares the analysis's {result.sample.headcount()} and "
        f"{counted(options.repeats, 'repeat')} of its {settings.folds}-fold splits, with quick edge "
        f"scaling{model}{untuned}. R² can therefore differ from the analysis's."
    )
