"""Several tables joined on the participants who have a connectome. No edge is read here."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices
from ttt_core.data.cohort import LeftOut
from ttt_core.readers.matching.events import with_single_entries_spread
from ttt_core.readers.matching.filters import Filter, first_failure, kept_rows, own_column, read_filters
from ttt_core.readers.matching.id_columns import find_id_column, named_id_column, no_match
from ttt_core.readers.matching.joined_column import JoinedColumn
from ttt_core.readers.matching.rows import TableRows, rows_by_id, rows_by_order
from ttt_core.readers.tables.ids import id_key, id_order
from ttt_core.readers.tables.spelling import level_key
from ttt_core.readers.tables.table import Table

NO_CONNECTOME = "no connectome"
NO_ROW = "no table row"


@dataclass(frozen=True, eq=False)
class Joined:
    """Everyone who has a connectome and a table row that passes the filter."""

    participants: Mapping[int, str]
    """From each one's place among the connectomes to their ID, in the order of the IDs."""
    columns: Mapping[str, JoinedColumn]
    """Without the ID columns."""
    source: str
    """The tables' names, to begin a message."""
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    selection: tuple[str, ...]
    """Each filter in words that hold nobody's ID."""
    rows: tuple[TableRows, ...]
    """Each table's own."""

    @property
    def id_columns(self) -> tuple[str, ...]:
        """A table that is matched by order may have none."""
        return tuple(rows.id_column for rows in self.rows if rows.id_column)

    @property
    def names(self) -> dict[tuple[str, str], str]:
        """For each (table, column): its name here, which carries the table's where another's differs."""
        return {(rows.table.name, own): c.name for c in self.columns.values() for rows, own in c.sources}

    def column(self, name: str) -> JoinedColumn:
        if name not in self.columns and fold(name) in map(fold, self.id_columns):
            raise InputError(f"{self.source}: '{name}' is the ID column and can have no other role.")
        return self.columns[find_name(self.columns, name, self.source)]


def join_tables(
    ids: Sequence[str] | None,
    count: int,
    tables: Sequence[Table],
    choices: Choices,
    positions: Sequence[int] | None = None,
) -> Joined:
    """Match tables to the connectomes of `count` participants, whose `ids` may be unknown.

    `positions` gives each one's row, from 1, for matching by order. By default none is skipped.
    """
    order = positions or range(1, count + 1)
    if ids is None and tables and not choices.match_by_order:
        why = " CONN's numbers, as in Subject004, are positions in its project." if positions else ""
        raise InputError(
            f"{', '.join(table.name for table in tables)}: the connectomes carry no IDs to match the rows "
            f"with.{why} If the rows are in the same order as the connectomes, say so by choosing to match "
            "by order (--match-by-order, or match_by_order=True in Python)."
        )
    if not tables:
        raise InputError("There is no table of scores. Add one, with a row for each participant.")
    source = ", ".join(table.name for table in tables)
    tables = list(map(with_single_entries_spread, tables))
    filters = read_filters(tables, choices.where, source)
    matched = _match_tables(ids, order, tables, choices, filters, source)
    names = _spell_ids(ids, order, matched)
    reasons, on_filters = _apply_filters(count, matched, filters)
    places = sorted((place for place in reasons if not reasons[place]), key=lambda p: id_order(names[p]))
    left_out = [LeftOut(names[place], reason) for place, reason in reasons.items() if reason]
    left_out += [LeftOut(name, NO_CONNECTOME) for name in _strangers(matched)]
    notes = [note for rows in matched for note in (*rows.table.notes, *rows.notes)] + on_filters
    return Joined(
        participants={place: names[place] for place in places},
        columns=_join_columns(matched, places, notes),
        source=source,
        left_out=tuple(left_out),
        notes=tuple(notes),
        warnings=tuple(dict.fromkeys(warning for rows in matched for warning in rows.warnings)),
        selection=tuple(dict.fromkeys(one.wording(matched, " ") for one in filters)),
        rows=tuple(matched),
    )


def _match_tables(
    ids: Sequence[str] | None,
    order: Sequence[int],
    tables: Sequence[Table],
    choices: Choices,
    filters: Sequence[Filter],
    source: str,
) -> list[TableRows]:
    chosen = [own_column(table, choices.id_column) if choices.id_column else None for table in tables]
    if choices.id_column and not any(chosen):
        find_name((column for table in tables for column in table.texts), choices.id_column, source)
    matched: list[TableRows] = []
    for table, column in zip(tables, chosen, strict=True):
        own = kept_rows(table, filters)
        found = find_id_column(table, ids, column) if ids is not None else None
        if found and (matched or not choices.match_by_order):
            rows = rows_by_id(table, *found, own)
        elif choices.match_by_order:
            rows = rows_by_order(table, column or named_id_column(table), order, own)
            if found:
                _check_order(rows, rows_by_id(table, *found, own))
            elif rows.id_column and not matched:
                ids = _spell_ids(None, order, [rows])  # later tables join on the first one's IDs
        else:
            raise no_match(table, ids or (), column)
        matched.append(rows)
    return matched


def _check_order(by_order: TableRows, by_id: TableRows) -> None:
    for place, position in by_id.positions.items():
        if by_order.positions.get(place) != position:
            raise InputError(
                f"{by_id.table.place(by_id.id_column or '', position)}: this ID belongs to another "
                "connectome than the row's order says. Match by ID and not by order."
            )


def _spell_ids(ids: Sequence[str] | None, order: Sequence[int], matched: Sequence[TableRows]) -> list[str]:
    """Everyone's ID as the first table that has them spells it."""
    own = list(ids) if ids is not None else list(map(str, order))
    names = own.copy()
    for rows in reversed(matched):
        if rows.id_column:
            texts = rows.table.texts[rows.id_column]
            for place, (position, *_) in rows.unfiltered.items():
                names[place] = texts[position] or f"row {rows.table.cells.index[position]}"
    return names


def _apply_filters(
    count: int, matched: Sequence[TableRows], filters: Sequence[Filter]
) -> tuple[dict[int, str], list[str]]:
    """Why each connectome is not used, or '', and a note on each filter."""
    wordings = {one: one.wording(matched) for one in filters}
    reasons, failures = {}, Counter[tuple[Filter, bool]]()
    for place in range(count):
        reasons[place] = "" if any(place in rows.positions for rows in matched) else NO_ROW
        has_row = any(place in rows.unfiltered for rows in matched)
        if has_row and (failure := first_failure(place, matched, filters)):
            failures[failure] += 1
            one, lacks_value = failure
            reasons[place] = f"{'no value for the filter' if lacks_value else 'did not meet'} {wordings[one]}"
    notes = []
    for one in filters:
        note = f"The filter {one.wording(matched, ' ')} left out {failures[one, False]:,}"
        if failures[one, True]:
            note += f", and {failures[one, True]:,} more who have no value"
        unjudged = [place for place in reasons if not reasons[place] and not one.has_value(place, matched)]
        notes.append(note + (f", and kept {len(unjudged):,} who have no value." if unjudged else "."))
    return reasons, notes


def _strangers(matched: Sequence[TableRows]) -> list[str]:
    names: list[str] = []
    for rows in matched:
        known = set(map(id_key, names))
        names += [name for name in rows.strangers if id_key(name) not in known]
    return names


def _join_columns(
    matched: Sequence[TableRows], places: list[int], notes: list[str]
) -> dict[str, JoinedColumn]:
    """A name in several tables is one column where they agree, and one for each table where they do not."""
    by_name = defaultdict(list)
    for rows in matched:
        spellings = Counter(map(fold, rows.table.texts))
        for column in rows.table.texts:
            if column != rows.id_column:
                by_name[fold(column) if spellings[fold(column)] == 1 else column].append((rows, column))
    joined = {}
    for sources in by_name.values():
        name = sources[0][1]
        tables = [rows.table.name for rows, _ in sources]
        if len(sources) == 1 or _agree([JoinedColumn(name, (source,)) for source in sources], places):
            joined[name] = JoinedColumn(name, tuple(sources))
            if len(sources) > 1:
                notes.append(f"'{name}' is in {listed(tables)}, which never disagree, so it is one column.")
            continue
        if len(set(tables)) < len(tables):
            tables = [f"table {matched.index(rows) + 1}" for rows, _ in sources]
        names = [f"{name} ({table})" for table in tables]
        joined |= {new: JoinedColumn(new, (source,)) for new, source in zip(names, sources, strict=True)}
        notes.append(f"'{name}' differs between tables, so it is kept apart as {listed(names)}.")
    return joined


def _agree(versions: Sequence[JoinedColumn], places: list[int]) -> bool:
    values = np.array([version.numbers(places).values for version in versions]).T.tolist()
    texts = zip(*(version.texts(places) for version in versions), strict=True)
    for numbers, cells in zip(values, texts, strict=True):
        said = {
            level_key(cell) if np.isnan(number) else number
            for number, cell in zip(numbers, cells, strict=True)
        }
        if len(said - {""}) > 1:
            return False
    return True
