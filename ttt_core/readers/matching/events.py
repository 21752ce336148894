"""Tables with a row for each participant and event, in which a form is filled in at some events only."""

from dataclasses import replace

import pandas as pd

from ttt_core.base.wording import listed
from ttt_core.readers.matching.column_names import ends_in_id, names_category, names_covariate, names_family
from ttt_core.readers.matching.id_columns import is_row_counter
from ttt_core.readers.pipelines import known
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.spelling import is_number, level_key
from ttt_core.readers.tables.table import Table

_STATES = {"", "0", "1", "2", "incomplete", "unverified", "complete"}
_UNTICKED = {"", "0", "unchecked"}


def is_about_forms(table: Table, column: str) -> bool:
    """Whether a column says which event a row is from, or how far a form was filled in."""
    if known("event_columns").search(column) or known("visit_columns").search(column):
        return True
    return (
        bool(known("state_columns").search(column))
        and set(map(level_key, set(table.texts[column]))) <= _STATES
    )


def is_checkbox(table: Table, column: str) -> bool:
    return bool(known("checkbox_columns").search(column)) and len(set(table.texts[column])) <= 3


def _is_lasting(table: Table, column: str) -> bool:
    """Whether a column describes the person, and not the visit at which it was entered."""
    tests = names_covariate, names_category, names_family, is_id_name, ends_in_id
    return is_checkbox(table, column) or any(is_named(column) for is_named in tests)


def with_single_entries_spread(table: Table) -> Table:
    """The table with what was entered once, such as age at enrolment, in all of that participant's rows.

    A score of one visit stays there, so that it is never taken for another visit's. A visit is an event that
    shares a column of numbers with another.
    """
    event_columns = list(filter(known("event_columns").search, table.texts))
    places = [*event_columns, *filter(known("visit_columns").search, table.texts)]
    if not event_columns or not (record_column := _record_column(table, places)):
        return table
    records, arm = table.texts[record_column], known("arm")
    events = [tuple(arm.sub("", text) for text in row) for row in table.cells[event_columns].to_numpy()]
    once, visits = {}, set()
    for column in (name for name in table.texts if name not in (record_column, *places)):
        texts, no_entry = table.texts[column], _UNTICKED if is_checkbox(table, column) else {""}
        entries = {text for text in set(texts) if level_key(text) not in no_entry}
        filled = [row for row, text in enumerate(texts) if text in entries]
        entered, at = {records[row]: texts[row] for row in filled}, {events[row] for row in filled}
        if len(at) < 2 and all(entered[records[row]] == texts[row] for row in filled):
            # An unticked box holds for the whole record too, unless it is ticked somewhere.
            unticked = {record: text for record, text in zip(records, texts, strict=True) if text}
            once[column] = at, unticked | entered
        elif any(map(is_number, entries)) and not (
            is_about_forms(table, column) or is_row_counter(table, column)
        ):
            visits |= at
    spread = {
        column: texts
        for column, (at, entered) in once.items()
        if not at & visits or _is_lasting(table, column)
        if (texts := [entered.get(record, "") for record in records]) != table.texts[column]
    }
    names = listed((column for column in spread if not is_about_forms(table, column)), 12)
    notes = (
        [f"{table.name}: what was entered at one event only holds for all events: {names}."] if names else []
    )
    cells = pd.DataFrame(table.texts | spread, index=table.cells.index, dtype=object)
    return replace(table, cells=cells, notes=(*table.notes, *notes))


def _record_column(table: Table, places: list[str]) -> str | None:
    """An export's first column names the record, unless the columns were moved."""
    first = [name for name in table.texts if name not in places and not is_row_counter(table, name)][:1]
    for column in (*filter(is_id_name, table.texts), *first):
        if all(table.texts[column]) and not table.cells.duplicated([column, *places]).any():
            return column
    return None
