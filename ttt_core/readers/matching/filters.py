"""The rules that keep some of the tables' rows, and whom each one leaves out."""

import operator
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold, names
from ttt_core.base.questions import ask
from ttt_core.base.wording import listed
from ttt_core.data.choices import Rule
from ttt_core.readers.matching import column_names
from ttt_core.readers.matching.joined_column import is_numeric
from ttt_core.readers.matching.rows import TableRows
from ttt_core.readers.tables import columns
from ttt_core.readers.tables.ids import id_order, is_id_name
from ttt_core.readers.tables.spelling import has_two_readings, level_key, read_typed_number
from ttt_core.readers.tables.table import Table

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
Meets = list[bool | None]
"""For each row of a table: whether it meets a rule, or None where it has no value to judge."""


@dataclass(frozen=True, eq=False)
class Filter:
    """A rule as applied to the tables. All `=` rules on one column make one filter."""

    column: str
    operator: str
    values: tuple[str, ...]
    meets: dict[Table, Meets]
    """For each table that has the column."""

    def passing(self, table: Table, positions: Sequence[int]) -> list[int]:
        """A missing value is not the one that `!=` names, but it meets no other rule."""
        if table not in self.meets:
            return list(positions)
        accepted = (True, None) if self.operator == "!=" else (True,)
        return [position for position in positions if self.meets[table][position] in accepted]

    def has_value(self, place: int, matched: Sequence[TableRows]) -> bool:
        return any(
            self.meets[rows.table][rows.positions[place]] is not None
            for rows in matched
            if rows.table in self.meets and place in rows.positions
        )

    def wording(self, matched: Sequence[TableRows], gap: str = "") -> str:
        """`site=A or B`, or the column's name alone where the values could be someone's ID."""
        if any(self._could_identify(rows) for rows in matched if rows.table in self.meets):
            return self.column
        values = (" and " if self.operator == "!=" else " or ").join(self.values)
        return gap.join([self.column, self.operator, values])

    def _could_identify(self, rows: TableRows) -> bool:
        column, texts = own_column(rows.table, self.column) or "", rows.table.texts
        named = is_id_name, column_names.names_person, column_names.names_family, column_names.names_date
        if column == rows.id_column or any(is_named(column) for is_named in named):
            return True
        distinct = set(texts[column]) - {""}
        n_people = len(set(texts[rows.id_column])) if rows.id_column else len(texts[column])
        if self.operator in _COMPARISONS:  # a threshold gives nobody away, unless it is among serial numbers
            return len(distinct) > n_people / 2 and all(
                text.isdecimal() and len(text) > 3 for text in distinct
            )
        return len(distinct) > max(5, n_people / 10)


def own_column(table: Table, name: str) -> str | None:
    """A table's column of that name, which may carry the table's name as joined columns do."""
    name = name.removesuffix(f" ({table.name})")
    return columns.find_column(table, name) if fold(name) in map(fold, table.texts) else None


def read_filters(tables: Sequence[Table], where: Sequence[Rule], source: str) -> list[Filter]:
    """In the order given, but sessions first, so that other rules are judged on that session's rows."""
    alike: defaultdict[object, list[Rule]] = defaultdict(list)
    for rule in sorted(where, key=lambda rule: not column_names.names_occasion(rule.column)):
        alike[fold(rule.column), rule.operator, "" if rule.operator == "=" else rule.value].append(rule)
    return [_read_filter(tables, rules, source) for rules in alike.values()]


def kept_rows(table: Table, filters: Sequence[Filter]) -> list[int]:
    kept = list(range(len(table.cells)))
    for one in filters:
        kept = one.passing(table, kept)
    return kept


def first_failure(
    place: int, matched: Sequence[TableRows], filters: Sequence[Filter]
) -> tuple[Filter, bool] | None:
    """The first filter that leaves a participant out, and whether that is for lack of a value.

    A row of the wanted kind is needed in just one of the tables that have the column.
    """
    remaining = {rows.table: rows.unfiltered.get(place, []) for rows in matched}
    for one in filters:
        said = {meets[row] for table, meets in one.meets.items() for row in remaining[table]}
        remaining = {table: one.passing(table, rows) for table, rows in remaining.items()}
        if one.operator == "!=":
            passes = True in said or False not in said
        else:
            passes = any(remaining[table] for table in one.meets)
        if not passes:
            return one, one.operator != "=" and False not in said
    return None


def _read_filter(tables: Sequence[Table], rules: Sequence[Rule], source: str) -> Filter:
    rule = rules[0]
    holders = {table: column for table in tables if (column := own_column(table, rule.column))}
    if not holders:
        find_name((column for table in tables for column in table.texts), rule.column, source)
    if rule.operator in _COMPARISONS:
        values = [rule.value]
        meets = {table: _compare(table, column, rule) for table, column in holders.items()}
    else:
        held = {text for table, column in holders.items() for text in table.texts[column]}
        values = list(dict.fromkeys(value for one in rules for value in _named_values(one, held, source)))
        meets = {table: _equal(table, column, rule, values) for table, column in holders.items()}
    return Filter(next(iter(holders.values())), rule.operator, tuple(values), meets)


def _named_values(rule: Rule, held: set[str], source: str) -> Sequence[str]:
    """`A,B` is two values, unless the column holds that very text. A value that no row has may be a typo."""
    keys = set(map(level_key, held))
    values = [rule.value] if level_key(rule.value) in keys else names(rule.value) or [rule.value]
    for value in values:
        if level_key(value) not in keys:
            shown = listed(sorted(held - {""}, key=id_order), 12) or "nothing"
            raise InputError(f"{source}: no row has {rule.column}={value}. The column holds {shown}.")
    return values


def _equal(table: Table, column: str, rule: Rule, values: Sequence[str]) -> Meets:
    named = set(map(level_key, values))
    is_named = {text: level_key(text) in named for text in set(table.texts[column])}
    return [
        is_named[text] == (rule.operator == "=") if level or is_named[text] else None
        for text, level in zip(table.texts[column], columns.levels(table, column)[0], strict=True)
    ]


def _compare(table: Table, column: str, rule: Rule) -> Meets:
    threshold = read_typed_number(rule.value)
    if threshold is None or ("," in rule.value and has_two_readings(rule.value)):
        raise InputError(
            f"The filter '{rule}' needs a plain number after {rule.operator}, such as 0.2 or 1500."
        )
    read = columns.try_numbers(table, column)
    if not is_numeric(read):
        raise InputError(
            f"{table.name}: the filter '{rule}' needs numbers, which '{column}' does not hold. Use = or !=."
        )
    ask(read.questions)
    passes = _COMPARISONS[rule.operator](read.values, threshold).tolist()
    return [
        None if is_missing else one for one, is_missing in zip(passes, np.isnan(read.values), strict=True)
    ]
