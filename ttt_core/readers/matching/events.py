"""Tables with a row for each participant and event, in which a form is filled in at some events only."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from ttt_core.base.wording import listed
from ttt_core.readers.matching.column_names import ends_in_id, names_category, names_covariate, names_family
from ttt_core.readers.matching.id_columns import is_row_counter
from ttt_core.readers.pipelines import known
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.spelling import level_key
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
    shares a column with another.
    """
    if not (
        named := [texts for column, texts in table.texts.items() if known("event_columns").search(column)]
    ):
        return table
    events = [tuple(known("arm").sub("", text) for text in row) for row in zip(*named, strict=True)]
    marks = [
        *named,
        *(texts for column, texts in table.texts.items() if known("visit_columns").search(column)),
    ]
    columns = [
        name for name in table.texts if not is_about_forms(table, name) and not is_row_counter(table, name)
    ]
    records = table.texts[columns.pop(0)] if columns else [""]  # an export's first column names the record
    if not all(records) or len(set(zip(records, *marks, strict=True))) < len(records):
        return table
    once, visits = {}, set()
    for column in columns:
        texts, blank = table.texts[column], _UNTICKED if is_checkbox(table, column) else {""}
        blank = {text for text in set(texts) if level_key(text) in blank}
        filled = [row for row, text in enumerate(texts) if text not in blank]
        entries, at = defaultdict(set), {events[row] for row in filled}
        for row in filled:
            entries[records[row]].add(texts[row])
        if len(at) > 1 or any(len(own) > 1 for own in entries.values()):
            visits |= at
        else:
            # An unticked box holds for the whole record too, unless it is ticked somewhere.
            unticked = {record: text for record, text in zip(records, texts, strict=True) if text}
            once[column] = at, unticked | {records[row]: texts[row] for row in filled}
    spread = {
        column: texts
        for column, (at, entered) in once.items()
        if not at & visits or _is_lasting(table, column)
        if (texts := [entered.get(record, "") for record in records]) != table.texts[column]
    }
    if not spread:
        return table
    note = f"{table.name}: what was entered at one event only holds for all events: {listed(spread, 12)}."
    cells = pd.DataFrame(table.texts | spread, index=table.cells.index, dtype=object)
    return replace(table, cells=cells, notes=(*table.notes, note))
