"""Which runs go with the tables' rows: a session's scores go with that session's scans."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold
from ttt_core.base.questions import Answer, OpenQuestions, Question
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices
from ttt_core.data.cohort import Connectomes
from ttt_core.readers.matching.column_names import names_occasion, words
from ttt_core.readers.matching.joined_column import JoinedColumn
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.tables.ids import id_order
from ttt_core.readers.tables.spelling import level_key

_SESSION = re.compile(
    r"(?<![^\W_])(?:ses-[^\W_]+|(?:ses|sess|session|visit|wave|time-?point|tp|year|month|week)[-_ ]?\d+"
    r"|baseline|follow[-_ ]?up\d*|pre|post|retest)(?![^\W_])",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"^(?:(?:session|sess|ses|visit|wave|time ?point|time|tp) |[stvw] (?=\d))+")
_NUMBERED_ALIKE = (
    "The runs are numbered just as the table's sessions are, and all were used. If they are sessions, choose "
    "the run of the scores' session."
)


@dataclass(frozen=True, eq=False)
class Runs:
    places: NDArray[np.intp]
    """On the second axis of the edges, in ascending order."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def select_runs(connectomes: Connectomes, joined: Joined, choices: Choices) -> Runs:
    """The runs that were chosen; or else those of the rows' session, with any that belong to no session."""
    used, places = _sessions_of_rows(joined, choices), list(joined.participants)
    columns = list(used)
    sessions = _sessions_of_runs(connectomes.runs, columns)
    paired = {_paired(column, values, sessions) for column, values in used.items() if values} - {None}
    session = paired.pop() if len(paired) == 1 else None
    others = [run for key, runs in sessions.items() if key != session for run in runs]
    own = [run for run in connectomes.runs if run not in others]

    def at(runs: Iterable[str]) -> NDArray[np.intp]:
        return np.array(sorted(map(connectomes.runs.index, runs)), dtype=np.intp)

    if choices.runs is not None:
        if not choices.runs:
            raise InputError("No run is selected. Choose at least one.")
        chosen = {find_name(connectomes.runs, name, "The connectomes", "run") for name in choices.runs}
        if session and (foreign := [run for run in others if run in chosen]):
            warning = f"Scans of another session than the scores' were chosen: {listed(foreign)}."
            return Runs(at(chosen), warnings=(warning,))
        return Runs(at(chosen))
    if session:
        note = f"The scores are of one session, so only its scans are used: {listed(own, 12)}."
        return Runs(at(own), notes=(note,) if others else ())
    if len(sessions) < 2 and not any(_keys(column) & sessions.keys() for column in columns):
        numbered = len(own) > 1 and any(_keys(column) == set(map(level_key, own)) for column in columns)
        return Runs(at(own), warnings=(_NUMBERED_ALIKE,) if numbered else ())
    has_session = np.array(
        [connectomes.present[places][:, at(runs)].any(axis=1) for runs in sessions.values()]
    )
    if any(used.values()) or not has_session.all():
        raise OpenQuestions([_question(connectomes.runs, sessions, used)])
    warning = (
        f"The scans are from {len(sessions)} sessions, and no table says which one the scores are from, so "
        "all were used. If the sessions were far apart, choose the runs of the scores' session."
    )
    return Runs(at(connectomes.runs), warnings=(warning,))


def other_sessions(connectomes: Connectomes, joined: Joined, choices: Choices) -> dict[int, str]:
    """Where everyone has one session's scans: the reason for each whose row is from another session."""
    if connectomes.sessions is None or choices.runs is not None:
        return {}
    places, scanned = list(joined.participants), list(map(_session_key, connectomes.sessions))
    labels = set(scanned) - {""}
    used = {column: values for column, values in _sessions_of_rows(joined, choices).items() if values}
    if column := next((one for one in used if _counted_alike(_keys(one), labels)), None):
        tested = map(_session_key, column.texts(places))
        return {
            place: "scans are from another session than the scores"
            for place, key in zip(places, tested, strict=True)
            if key and scanned[place] not in (key, "")
        }
    if len(labels) > 1 and (column := next((one for one in used if one.varies_within_participants), None)):
        text = (
            "Participants were scanned in different sessions, whose labels are not those in "
            f"'{column.name}'. Spell them alike, unless each one's scans go with the row that was kept."
        )
        raise OpenQuestions([Question(text, (Answer("They go together", "runs", connectomes.runs),))])
    return {}


def pairing(connectomes: Connectomes, joined: Joined, choices: Choices) -> dict[str, list[str]]:
    """What a choice of runs answers for: the sessions of the kept rows, if the scans have sessions too."""
    used = _sessions_of_rows(joined, choices)
    has_sessions = _sessions_of_runs(connectomes.runs, list(used)) or len(set(connectomes.sessions or ())) > 1
    return {column.name: values for column, values in used.items()} if has_sessions else {}


def _counted_alike(one: Set[str], other: Set[str]) -> bool:
    """Visits 0 and 1 are not `ses-1` and `ses-2`."""
    return one <= other or one >= other


def _session_key(label: str) -> str:
    """What `1`, `01`, `ses-1` and `Visit 1` have in common, or `ses-followUp` and `follow-up`."""
    return "".join(map(level_key, _PREFIX.sub("", words(level_key(label))).split()))


def _keys(column: JoinedColumn) -> set[str]:
    """The sessions that the column holds in any row, kept or not."""
    return {_session_key(text) for rows, own in column.sources for text in set(rows.table.texts[own]) if text}


def _sessions_of_rows(joined: Joined, choices: Choices) -> dict[JoinedColumn, list[str]]:
    """The kept values of each column that is named as sessions are, or that picks one of a person's rows."""
    places = list(joined.participants)
    picking = {fold(rule.column) for rule in choices.where if rule.operator in ("=", "!=")}
    return {
        column: sorted(set(column.texts(places)) - {""}, key=id_order)
        for column in joined.columns.values()
        if names_occasion(column.own_name) or (column.is_among(picking) and column.varies_within_participants)
    }


def _sessions_of_runs(runs: Sequence[str], columns: Sequence[JoinedColumn]) -> dict[str, list[str]]:
    """Each session's runs. A run's name says its session, or holds a label that the tables use for one."""
    labels = {key for column in columns for key in _keys(column)}
    sessions = defaultdict(list)
    for run in runs:
        # A bare number may be a run's as well as a session's, so it needs a letter, as in T1 or V2.
        parts = [part for part in (run, *run.split("_")) if not part.isdecimal()]
        found = [_session_key(one) for one in _SESSION.findall(run)]
        found = [key for key in map(_session_key, parts) if key in labels] or found
        if found:
            sessions[found[0]].append(run)
    return dict(sessions)


def _paired(column: JoinedColumn, values: Sequence[str], sessions: Mapping[str, object]) -> str | None:
    """The scans' session that all kept rows are from."""
    key, *more = set(map(_session_key, values))
    is_clear = not more and (not key.isdecimal() or _counted_alike(_keys(column), sessions.keys()))
    return key if is_clear and key in sessions else None


def _question(
    runs: Sequence[str], sessions: Mapping[str, Sequence[str]], used: Mapping[JoinedColumn, Sequence[str]]
) -> Question:
    shared = [run for run in runs if not any(run in own for own in sessions.values())]
    answers = [Answer(f"Use {listed(own, 3)}", "runs", (*own, *shared)) for own in sessions.values()]
    answers += [Answer("Use every session's scans", "runs", tuple(runs))] if len(sessions) > 1 else []
    column, values = next(((column, values) for column, values in used.items() if values), (None, ()))
    if column is None:
        cause = "no table says which session the scores are from, and not everyone has every session"
    elif len(values) == 1:
        cause = f"it cannot be told which of them goes with {column.name}={values[0]}"
    else:
        cause = f"the rows are from several too ('{column.name}' holds {listed(values)})"
        answers[:0] = [
            Answer(f"Keep the rows of {value}", "where", (f"{column.name}={value}",)) for value in values[:6]
        ]
    return Question(
        f"The scans are named by session, but {cause}. Which scans go with the scores?", tuple(answers)
    )
