"""A study's confirmation sample, and the record of all that was done with it."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area
from ttt_core.base.progress import Progress, silent
from ttt_core.base.wording import counted
from ttt_core.composites.advice import advise
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.saved import composite_from, nameless
from ttt_core.confirmation.judging import draw_third, judge, predict_set_aside
from ttt_core.data.cohort import Cohort
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.workspace.analyses import Analysis, list_analyses, open_analysis, uses_set_aside
from ttt_core.workspace.files import read_json, write_json
from ttt_core.workspace.jobs import Request, list_jobs
from ttt_core.workspace.results import load_result
from ttt_core.workspace.studies import Study, open_study, update_study

RECORD_FILE = "confirmation.json"


@dataclass(frozen=True)
class Look:
    composite: Composite
    network: str
    """The network that was named beforehand."""
    result_key: str
    n_trained: int
    table: pd.DataFrame
    """A row for each network."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Event:
    kind: Literal["drawn", "released", "look"]
    time: float
    sample: str
    """Names who was set aside then."""
    size: int
    analysed_before: bool = False
    look: Look | None = None


def history(study: Study) -> list[Event]:
    """Oldest first. Nothing is ever taken out of it."""
    try:
        return [
            replace(Event(**event), look=event["look"] and _look(event["look"])) for event in _events(study)
        ]
    except (KeyError, TypeError) as error:
        raise InputError(f"{study.folder / RECORD_FILE} is damaged. Restore it from a backup.") from error


def sample_name(study: Study) -> str:
    return content_hash(study.set_aside)[:16]


def set_aside(study_id: str) -> Study:
    """Set a random third aside. Nobody can choose the seed, and so nobody the sample."""
    with FileLock(area("locks") / "confirmation"):
        study = open_study(study_id)
        if study.set_aside:
            raise InputError("This study has a confirmation sample already. Release it to draw another.")
        cohort = study.cohort()
        places = np.sort(cohort.rows[draw_third(cohort.group_codes, np.random.default_rng())])
        study = replace(study, set_aside=tuple(places.tolist()))
        # The record comes first, so that a crash between the two can never hide a draw.
        _record(study, "drawn", analysed_before=has_been_analysed(study))
        return update_study(study_id, set_aside=study.set_aside)


def release(study_id: str) -> Study:
    with FileLock(area("locks") / "confirmation"):
        if (study := open_study(study_id)).set_aside:
            _record(study, "released")
        return update_study(study_id, set_aside=())


def has_been_analysed(study: Study) -> bool:
    """Whether any result of the study can have been seen, even in part."""
    started = any(job.study == study.id and job.ranks_tests for job in list_jobs())
    known = any(event.analysed_before or event.look for event in history(study))
    return started or known or any(analysis.study == study.id for analysis in list_analyses())


def find_look(study: Study, result: Result, composite: Composite) -> Event | None:
    """Under whatever name and network: a look shows every network, so no other can be named after it."""
    for event in history(study):
        look = event.look
        if (
            look
            and (event.sample, look.result_key) == (sample_name(study), result.key)
            and nameless(look.composite) == nameless(composite)
        ):
            return event
    return None


def confirm(result: Result, composite: Composite, network: str, progress: Progress = silent) -> Event:
    """Train on the result's participants and judge the composite on those set aside.

    The look is on record before it is returned. Asking about the same composite again gives that look.
    """
    network = result.network_names[place_of(result, "network", network)]
    study = open_study(result.inputs["study"]) if "study" in result.inputs else None
    if study is None or not study.set_aside:
        raise InputError("Nobody is set aside for confirmation. Set a sample aside in the study first.")
    if uses_set_aside(result):
        raise InputError("This analysis includes those who are set aside. Run it again without them.")
    if known := find_look(study, result, composite):
        return known
    evaluation = evaluate_composite(result, composite)
    best = [advise(evaluation, name).best_member for name in result.network_names]
    training, aside, notes = _both_parts(study, result, composite.tests)
    arrays = predict_set_aside(training, aside, composite, result.networks, result.settings, progress)
    table = judge(*arrays, list(map(composite.tests.index, best)), aside.group_codes, result.settings.seed)
    table.insert(0, "network", result.network_names)
    table["best_member"] = best
    if lacking := len(aside.rows) - table["n"][0]:
        notes.append(f"Left out for lack of a member's score: {lacking} of those set aside.")
    look = {"composite": asdict(composite), "network": network, "result_key": result.key, "notes": notes}
    with FileLock(area("locks") / "confirmation"):
        _record(study, "look", look=look | {"n_trained": len(training.rows), "table": table.to_dict("list")})
        return history(study)[-1]


def confirm_request(analysis: Analysis, study: Study, composite: Composite, network: str) -> Request:
    arguments = {"analysis_id": analysis.id, "composite": asdict(composite), "network": network}
    title = f"Confirm a composite of {study.name}"
    return Request("confirmation.record:confirm_job", arguments, title, study.id, analysis.id)


def confirm_job(analysis_id: str, composite: dict[str, Any], network: str, progress: Progress) -> None:
    progress(0, "Preparing the connections")
    confirm(load_result(open_analysis(analysis_id).folder), composite_from(composite), network, progress)


def _both_parts(study: Study, result: Result, tests: tuple[str, ...]) -> tuple[Cohort, Cohort, list[str]]:
    """The result's cohort, those set aside as that analysis would have read them, and who was left out."""
    sample, tables = result.sample, study.read_tables()
    columns = {measure.label: column for column, measure in study.measures.items() if measure.label}
    choices = replace(
        study.choices,
        tests=tuple(columns.get(test, test) for test in tests),
        covariates=tuple(sample.covariates),
        categories=tuple(sample.covariates.select_dtypes(exclude="number")),
        groups=study.choices.groups if sample.groups is None else str(sample.groups.name),
        fold_column=None if sample.folds is None else str(sample.folds.name),
        runs=result.run_names,
    )

    def cohort(excluded: Any) -> Cohort:
        built = build_cohort(study.connectomes, tables, choices, excluded)
        return replace(built, scores=built.scores.set_axis(list(tests), axis=1))

    training, everyone = cohort(study.set_aside), set(range(len(study.connectomes.present)))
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
        shared = counted(int(related.sum()), "set-aside participant")
        notes.append(f"Left out for sharing a '{aside.groups.name}' with those analysed: {shared}.")
        aside = cohort(everyone - set(aside.rows[~related].tolist()))
    return training, aside, notes


def _events(study: Study) -> list[dict[str, Any]]:
    path = study.folder / RECORD_FILE
    return read_json(path)["events"] if path.exists() else []


def _record(study: Study, kind: str, **more: Any) -> None:
    """The caller holds the lock."""
    event = {"kind": kind, "time": time.time(), "sample": sample_name(study), "size": len(study.set_aside)}
    write_json(study.folder / RECORD_FILE, {"events": [*_events(study), event | {"look": None} | more]})


def _look(stored: dict[str, Any]) -> Look:
    composite, table = composite_from(stored["composite"]), pd.DataFrame(stored["table"])
    return replace(Look(**stored), composite=composite, table=table, notes=tuple(stored["notes"]))
