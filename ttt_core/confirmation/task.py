"""Confirming a composite: train on an analysis's participants, and judge it on those set aside."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted
from ttt_core.composites.advice import advise
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.confirmation.judging import judge, predict_set_aside
from ttt_core.confirmation.record import Confirmation, Event, add_event, history, sample_name
from ttt_core.data.cohort import Cohort
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.workspace.reopening import choices_as_analysed, columns_of_tests, uses_set_aside
from ttt_core.workspace.studies import Study, open_study
from ttt_core.workspace.tasks import Context, Task


@dataclass(frozen=True)
class ConfirmationTask(Task[Event]):
    """Its output goes into the study's record before anyone sees it, and is never computed again."""

    name = "confirmation"
    title = "Confirm a composite"
    composite: Composite
    network: str

    def stored(self, context: Context) -> Event | None:
        return find_confirmation(context.result, self.composite)

    def compute(self, context: Context) -> Event:
        result, composite, study = context.result, self.composite, _study_of(context.result)
        network = result.network_names[place_of(result, "network", self.network)]
        evaluation = evaluate_composite(result, composite)
        best = [advise(evaluation, name).best_member for name in result.network_names]
        training, aside, notes = both_parts(study, result, composite.tests)
        arrays = predict_set_aside(
            training, aside, composite, result.networks, result.settings, context.progress
        )
        table = judge(
            *arrays, list(map(composite.tests.index, best)), aside.group_codes, result.settings.seed
        )
        if lacking := len(aside.rows) - table["n"][0]:
            notes.append(f"Left out for lack of a member's score: {lacking} of those set aside.")
        columns = {"network": list(result.network_names), **table.to_dict("list"), "best_member": best}
        found = Confirmation(
            composite, network, result.key, len(training.rows), columns, tuple(notes), aside.unit
        )
        return Event.now("look", study, confirmation=found)

    def store(self, context: Context, output: Event) -> None:
        add_event(open_study(str(context.result.study)), output)


def find_confirmation(result: Result, composite: Composite) -> Event | None:
    """Under whatever name and network: it shows every network, so no other can be named after it."""
    study = _study_of(result)
    wanted = sample_name(study), result.key, composite.nameless
    for event in history(study):
        found = event.confirmation
        if found and (event.sample, found.result_key, found.composite.nameless) == wanted:
            return event
    return None


def _study_of(result: Result) -> Study:
    study = open_study(result.study) if result.study else None
    if study is None or not study.set_aside:
        raise InputError("Nobody is set aside for confirmation. Set a sample aside in the study first.")
    if uses_set_aside(result):
        raise InputError("This analysis includes those who are set aside. Run it again without them.")
    return study


def both_parts(study: Study, result: Result, tests: tuple[str, ...]) -> tuple[Cohort, Cohort, list[str]]:
    """The result's cohort, those set aside as that analysis would have read them, and who was left out."""
    sample, tables = result.sample, study.read_tables()
    columns = columns_of_tests(result)
    choices = replace(
        choices_as_analysed(result, study),
        tests=tuple(columns[test] for test in tests),
        where=study.choices.where,  # someone who was set aside may have been left out since
        exclude=study.choices.exclude,
        subgroups=(),
        new_sites=None,  # those set aside come from the same sites
    )

    def cohort(excluded: Any) -> Cohort:
        built = build_cohort(study.connectomes, tables, choices, excluded)
        return replace(built, scores=built.scores.set_axis(list(tests), axis=1))

    training, everyone = cohort(study.set_aside), set(range(study.connectomes.n_participants))
    if not (
        np.array_equal(training.rows, sample.rows)
        and np.array_equal(training.scores, sample.scores[list(tests)], equal_nan=True)
        and np.array_equal(training.covariates, sample.covariates)
    ):
        raise InputError("The study's table or choices have changed since this analysis. Run it again.")
    aside, notes = cohort(everyone - set(study.set_aside)), []
    if lost := len(study.set_aside) - len(aside.rows):
        notes.append(f"Left out by this analysis's filters, runs or covariates: {lost} of those set aside.")
    # Groups named after the draw can straddle it, and a relative in training would flatter the model.
    if aside.groups is not None and (related := aside.groups.isin(training.groups).to_numpy()).any():
        if related.all():
            raise InputError(
                f"Everyone set aside shares a '{aside.groups.name}' with those analysed. Release the sample "
                "and draw it again, which will keep groups whole."
            )
        shared = counted(int(related.sum()), f"set-aside {aside.unit}")
        notes.append(f"Left out for sharing a '{aside.groups.name}' with those analysed: {shared}.")
        aside = aside.subset(~related)
    return training, aside, notes
