"""A study's confirmation sample, and the record of all that was done with it."""

import time
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ttt_core.base.changes import StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.composites.composite import Composite
from ttt_core.confirmation.judging import draw_third
from ttt_core.workspace import migrations
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.jobs import list_jobs
from ttt_core.workspace.store import Damaged, read_json, write_json
from ttt_core.workspace.studies import DEMOS, Study, copy_study, edit_study, study_lock

RECORD_FILE = "confirmation.json"


@dataclass(frozen=True)
class Confirmation:
    """A composite as judged on those who were set aside."""

    composite: Composite
    network: str
    """The network that was named beforehand."""
    result_key: str
    n_trained: int
    columns: dict[str, list[Any]]
    notes: tuple[str, ...]
    unit: str = "participant"
    """What `n` and `n_trained` count."""

    @property
    def table(self) -> pd.DataFrame:
        """A row for each network."""
        return pd.DataFrame(self.columns)


@dataclass(frozen=True)
class Event:
    kind: Literal["drawn", "released", "look"]
    time: float
    sample: str
    """Names who was set aside then."""
    size: int
    analysed_before: bool = False
    confirmation: Confirmation | None = None

    @classmethod
    def now(cls, kind: Literal["drawn", "released", "look"], study: Study, **more: Any) -> "Event":
        return cls(kind, time.time(), sample_name(study), len(study.set_aside), **more)


@dataclass(frozen=True)
class _Record:
    events: list[Event]


def history(study: Study) -> list[Event]:
    """Oldest first. Nothing is ever taken out of it."""
    path = study.folder / RECORD_FILE
    try:
        return read_json(path, _Record, migrations.confirmations).events if path.exists() else []
    except Damaged as error:
        raise InputError(f"{path} is damaged. Restore it from a backup.") from error


def add_event(study: Study, event: Event) -> None:
    with study_lock():
        write_json(study.folder / RECORD_FILE, _Record([*history(study), event]))


def sample_name(study: Study) -> str:
    return content_hash(study.set_aside)[:16]


def set_aside(study_id: str, analysed_elsewhere: bool = False) -> Study:
    """Set a random third aside. Nobody can choose the seed, and so nobody the sample."""

    if study_id in DEMOS:
        raise InputError("That would hide the demo's results from everyone. Use a copy of the demo.")

    def edit(study: Study) -> Study:
        if study.set_aside:
            raise InputError("This study has a confirmation sample already. Release it to draw another.")
        cohort = study.cohort()
        places = np.sort(cohort.rows[draw_third(cohort.group_codes, np.random.default_rng(), cohort.people)])
        study = replace(study, set_aside=tuple(places.tolist()))
        # The record comes first, so that a crash between the two can never hide a draw.
        add_event(
            study, Event.now("drawn", study, analysed_before=analysed_elsewhere or has_been_analysed(study))
        )
        return study

    return edit_study(study_id, edit)


def set_aside_in_copy(study: Study, name: str, copy_id: str) -> Study:
    """The copy is made once, and a second call leaves it as it is."""
    with study_lock():
        copy = copy_study(study, name, copy_id)
        return copy if copy.set_aside else set_aside(copy.id, has_been_analysed(study))


def release(drawn: Study) -> Study:
    """Release the sample that `drawn` has, and no other."""

    def edit(study: Study) -> Study:
        if not study.set_aside or study.set_aside != drawn.set_aside:
            raise StudyChanged("that sample has been released already")
        add_event(study, Event.now("released", study))
        return replace(study, set_aside=())

    return edit_study(drawn.id, edit)


def has_been_analysed(study: Study) -> bool:
    """Whether any result of the study can have been seen, even in part."""
    started = any(job.study == study.id and job.ranks_tests for job in list_jobs())
    known = any(event.analysed_before or event.confirmation for event in history(study))
    return started or known or any(analysis.study == study.id for analysis in list_analyses())
