"""Which row of one table belongs to which connectome."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed, quoted
from ttt_core.readers.matching.column_names import mentions_occasion
from ttt_core.readers.matching.events import is_about_forms
from ttt_core.readers.matching.id_columns import is_row_counter
from ttt_core.readers.pipelines import known
from ttt_core.readers.tables.ids import IdIndex, id_order, number_key
from ttt_core.readers.tables.spelling import level_key
from ttt_core.readers.tables.table import Table

_BY_NUMBER = (
    "IDs were matched by their numbers alone, without the letters. Check that they are the same people."
)
_BY_ORDER = "Rows were matched to connectomes by their order, which nothing can check."


class SeveralRows(InputError):
    """One ID has several rows. `column`, if there is one, tells them apart by its `values`."""

    def __init__(self, message: str, column: str | None = None, values: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.column, self.values = column, tuple(values)


@dataclass(frozen=True, eq=False)
class TableRows:
    table: Table
    id_column: str | None
    positions: dict[int, int]
    """For each connectome's place, the position of its row, from 0."""
    unfiltered: dict[int, list[int]]
    """The positions of all of each one's rows, even those that the filters take out."""
    strangers: list[str]
    """The IDs of rows that have no connectome."""
    notes: list[str]
    warnings: list[str]


def rows_by_id(table: Table, column: str, index: IdIndex, kept: Sequence[int]) -> TableRows:
    """`kept` holds the positions of the rows that pass the filters."""
    texts = table.texts[column]
    places = index.match(texts[position] for position in kept)
    rows = defaultdict(list)
    strangers = []
    for position in kept:
        found = places.get(texts[position], [])
        if len(found) > 1:
            raise InputError(
                f"{table.place(column, position)}: {quoted(texts[position])} could be "
                f"{' or '.join(quoted(index.ids[place]) for place in found)}. "
                "Spell it exactly as one of them."
            )
        if found:
            rows[found[0]].append(position)
        else:
            strangers.append(_owner(table, column, position))
    notes = [f"{table.name}: column '{column}' matches {counted(len(rows), 'connectome')}."]
    if repeated := [positions for positions in rows.values() if len(positions) > 1]:
        _check_copies(table, column, repeated)
        notes.append(
            f"{table.name}: rows that say the same count once, for {counted(len(repeated), 'participant')}."
        )
    everyone = (index.match(texts) if len(kept) < len(texts) else {}) | places
    unfiltered = defaultdict(list)
    for row in dict.fromkeys([*kept, *range(len(texts))]):
        if len(found := everyone.get(texts[row], [])) == 1:
            unfiltered[found[0]].append(row)
    warnings = [_BY_NUMBER] if index.key is number_key else []
    # Messages name one row. In a table of events, the scores were entered after the enrolment.
    which = -1 if any(map(known("event_columns").search, table.texts)) else 0
    positions = {place: positions[which] for place, positions in rows.items()}
    return TableRows(
        table, column, positions, dict(unfiltered), list(dict.fromkeys(strangers)), notes, warnings
    )


def rows_by_order(table: Table, column: str | None, order: Sequence[int], kept: Sequence[int]) -> TableRows:
    """`order` gives each connectome's row, from 1."""
    count = max(order)
    if count not in (len(table.cells), len(kept)):
        found = f"connectomes of {counted(count, 'participant')}"
        if count > len(order):
            found = f"the connectomes are numbered up to {count:,}, with {count - len(order):,} skipped"
        raise InputError(
            f"{table.name}: there are {counted(len(table.cells), 'row')} and {found}. Matching by order "
            f"needs one row for each{' number' if count > len(order) else ''}, in the same order."
        )
    rows, passing = range(count) if len(table.cells) == count else kept, set(kept)
    unfiltered = {place: rows[number - 1] for place, number in enumerate(order)}
    positions = {place: position for place, position in unfiltered.items() if position in passing}
    strangers = [_owner(table, column, position) for position in sorted(passing - set(unfiltered.values()))]
    if column and (repeated := _repeated(table.texts[column], unfiltered)):
        raise _several_rows(table, column, repeated)
    each = {place: [position] for place, position in unfiltered.items()}
    return TableRows(table, column, positions, each, strangers, [], [_BY_ORDER])


def _owner(table: Table, id_column: str | None, position: int) -> str:
    """A row's ID, or else its number."""
    text = table.texts[id_column][position] if id_column else ""
    return text or f"row {table.cells.index[position]} of {table.name}"


def _differ(texts: Sequence[str], rows: Sequence[int]) -> bool:
    return len({level_key(texts[position]) for position in rows}) > 1


def _repeated(texts: Sequence[str], positions: Mapping[int, int]) -> list[list[int]]:
    groups = defaultdict(list)
    for position in positions.values():
        if texts[position]:
            groups[texts[position]].append(position)
    return [rows for rows in groups.values() if len(rows) > 1]


def _differing(table: Table, id_column: str, repeated: list[list[int]]) -> list[str]:
    return [
        column
        for column, texts in table.texts.items()
        if column != id_column and not is_row_counter(table, column)
        if any(_differ(texts, rows) for rows in repeated)
    ]


def _check_copies(table: Table, id_column: str, repeated: list[list[int]]) -> None:
    """Several rows for one person are fine only where they say the same."""
    names = [name for name in _differing(table, id_column, repeated) if not is_about_forms(table, name)]
    if conflicts := [rows for rows in repeated if any(_differ(table.texts[name], rows) for name in names)]:
        raise _several_rows(table, id_column, conflicts)


def _several_rows(table: Table, id_column: str, repeated: list[list[int]]) -> InputError:
    rows = min(repeated, key=lambda rows: id_order(table.texts[id_column][rows[0]]))
    numbers = ", ".join(str(table.cells.index[position]) for position in rows[:6])
    others = f", as for {counted(len(repeated) - 1, 'other ID')}" if len(repeated) > 1 else ""
    remedy = "Keep one row for each participant, or choose another ID column."
    values: list[str] = []
    if column := _occasion_column(table, id_column, repeated):
        values = sorted({text for text in table.texts[column] if text}, key=id_order)
        filled = Counter[str]()
        for text, count in zip(table.texts[column], (table.cells != "").sum(axis=1), strict=True):
            filled[text] += count
        remedy = (
            f"They differ in '{column}', which holds {listed(values)}. Keep one of these with a filter, "
            f"such as {column}={max(values, key=filled.__getitem__)} (in a command, after --where)."
        )
    return SeveralRows(
        f"{table.name}: there are several rows for {quoted(table.texts[id_column][rows[0]])} "
        f"(rows {numbers}){others}. {remedy}",
        column,
        values,
    )


def _occasion_column(table: Table, id_column: str, repeated: list[list[int]]) -> str | None:
    """The column that tells a person's rows apart, such as a session or a REDCap event."""
    most_rows = max(map(len, repeated))
    merits = {}
    for column in _differing(table, id_column, repeated):
        texts = table.texts[column]
        told_apart = sum(len({texts[position] for position in rows}) == len(rows) for rows in repeated)
        is_named = mentions_occasion(column) or bool(known("visit_columns").search(column))
        n_values = len(set(texts))
        if is_named or (told_apart == len(repeated) > 2 and n_values <= 2 * most_rows):
            merits[column] = (is_named, told_apart, -n_values)
    return max(merits, key=merits.__getitem__, default=None)
