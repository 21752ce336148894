"""A table's columns by name, as numbers or as categories."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold
from ttt_core.base.questions import Question, ask
from ttt_core.base.wording import quoted
from ttt_core.data.options import TableOptions
from ttt_core.readers.tables import spelling
from ttt_core.readers.tables.missing_codes import SURE_CODES, certain_codes
from ttt_core.readers.tables.questions import decimal_question
from ttt_core.readers.tables.spelling import level_key
from ttt_core.readers.tables.table import Table

_SURE_CODE_KEYS = frozenset(map(str, SURE_CODES))
_TWO_READINGS = "two readings"
FindCodes = Callable[[NDArray[np.float64]], Iterable[float]]
"""From a column's values to those that mean missing without the user's saying so."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """Some cells of a column, read as numbers."""

    values: NDArray[np.float64]
    """NaN where missing or unreadable."""
    codes: Mapping[str, int]
    """How many cells each missing-value code accounts for. Blanks are not counted."""
    unreadable: NDArray[np.bool_]
    problems: tuple[str, ...]
    """A message for each unreadable cell, but those that `questions` would settle."""
    n_words: int
    """How many of those cells are no number at all."""
    questions: tuple[Question, ...]


def find_column(table: Table, name: str) -> str:
    return find_name(table.texts, name, table.name)


def numbers(
    table: Table, column: str, positions: Sequence[int] | None = None, find_codes: FindCodes = certain_codes
) -> Numbers:
    """A column as numbers, or the cells at `positions` (from 0) alone. An unreadable cell is an error."""
    read = try_numbers(table, find_column(table, column), positions, find_codes)
    raise_problems(read.problems)
    ask(read.questions)
    return read


def no_codes(values: NDArray[np.float64]) -> Iterable[float]:
    """For columns in which no number means missing unless the user says so."""
    return ()


def raise_problems(problems: Sequence[str]) -> None:
    if problems:
        more = f" Cells like this in the column: {len(problems):,}." if len(problems) > 1 else ""
        raise InputError(problems[0] + more)


def try_numbers(
    table: Table, column: str, positions: Sequence[int] | None = None, find_codes: FindCodes = certain_codes
) -> Numbers:
    """As `numbers`, but unreadable cells are listed. Other rows play no part in which numbers are codes."""
    texts = table.texts[column]
    if column in table.coded:
        texts = [table.coded[column].get(text, text) for text in texts]
    missing, true = declared(table.options, table.name, column)
    distinct = set(texts) - {""}
    coded = {text for text in distinct if text.casefold() in spelling.MISSING_AMONG_NUMBERS}
    if missing:
        coded |= {text for text in distinct if level_key(text) in missing}
    readings, unclear = _read_distinct(table, distinct - coded)
    chosen = range(len(texts)) if positions is None else positions
    values = np.array([readings.get(texts[position], np.nan) for position in chosen], dtype=np.float64)
    unread = [chosen[place] for place in np.flatnonzero(np.isnan(values)).tolist() if texts[chosen[place]]]
    codes = Counter(texts[position] for position in unread if texts[position] in coded)
    is_code = np.isin(values, [*{*find_codes(values), *as_numbers(missing)} - {*as_numbers(true)}])
    codes.update(f"{code:g}" for code in np.sort(values[is_code]).tolist())
    values[is_code] = np.nan
    bad = sorted(position for position in unread if texts[position] not in coded)
    twofold = [position for position in bad if unclear.get(texts[position]) == _TWO_READINGS]
    problems = tuple(
        f"{table.place(column, position)}: {unclear.get(texts[position]) or _not_a_number(texts[position])}"
        for position in bad
        if unclear.get(texts[position]) != _TWO_READINGS
    )
    n_words = sum(texts[position] not in unclear for position in bad)
    questions = tuple(decimal_question(table, column, position) for position in twofold[:1])
    return Numbers(values, dict(codes), np.isin(chosen, bad), problems, n_words, questions)


def levels(
    table: Table, column: str, positions: Sequence[int] | None = None
) -> tuple[list[str], Counter[str]]:
    """A column's cells with '' where missing, and how many cells each missing-value code accounts for."""
    texts = table.texts[column]
    texts = texts if positions is None else [texts[position] for position in positions]
    missing, true = declared(table.options, table.name, column)
    keys = (spelling.MISSING_WORDS | _SURE_CODE_KEYS | missing) - true
    coded = {text for text in set(texts) if level_key(text) in keys}
    return ["" if text in coded else text for text in texts], Counter(t for t in texts if t and t in coded)


def one_spelling(texts: Sequence[str]) -> list[str]:
    """`F` and `f` as whichever is commoner. The order of the rows plays no part."""
    spellings = defaultdict(list)
    for text, count in Counter(texts).items():
        spellings[level_key(text)].append((-count, text))
    chosen = {text: min(group)[1] for group in spellings.values() for _, text in group}
    return [chosen[text] for text in texts]


def declared(options: TableOptions, table_name: str, column: str) -> tuple[set[str], set[str]]:
    """The level keys of what the user calls missing in a column, and true.

    What is said of the column, as in `span=99`, overrules what is said of all columns, as in `99`.
    """
    names = {fold(column), fold(f"{column} ({table_name})")}
    is_true = {}
    for about_column in (False, True):
        for entries, verdict in ((options.missing_codes, False), (options.true_values, True)):
            for entry in entries:
                target, _, value = entry.rpartition("=")
                applies = fold(target) in names if about_column else not target.strip("<> ")
                if applies:
                    is_true[level_key(value if about_column else entry)] = verdict
    return {key for key in is_true if not is_true[key]}, {key for key in is_true if is_true[key]}


def as_numbers(keys: Iterable[str]) -> list[float]:
    """The numbers among the values that a user has declared."""
    return sorted(value for value in map(spelling.read_typed_number, keys) if value is not None)


def _decimal_mark(table: Table, readings: Mapping[str, float], sign: str) -> str | None:
    """The decimal mark for cells that hold `sign` as 1.364 does, or None if the user must be asked.

    `readings` holds the column's other cells.
    """
    if len(proven := spelling.proven_decimal_marks(readings)) == 1:
        return min(proven)
    if table.options.decimal or proven:
        return table.options.decimal
    largest = max(map(abs, readings.values()), default=0)
    if len(table.decimal_marks) == 1:
        mark = min(table.decimal_marks)
        return None if mark == sign and largest >= 100 else mark  # 956, 889, 1.364 beside ages like 23.5
    # With no whole number beside them, the two readings differ only in the column's unit.
    is_usual = not table.decimal_marks and sign == "." and table.options.separator != ";"
    return "." if is_usual and not largest else None


def _read_distinct(table: Table, texts: set[str]) -> tuple[dict[str, float], dict[str, str]]:
    """The value of each text that has just one, and what is unclear about those that have two."""
    if (plain := spelling.read_plain_numbers(texts)) is not None:
        return plain, {}
    readings, twofold, unclear = {}, [], {}
    for text in texts:
        if spelling.has_two_readings(text):
            twofold.append(text)
            continue
        for mark in ".,":
            if (value := spelling.read_number(text, mark)) is not None:
                readings[text] = value
                break
    marks = {sign: _decimal_mark(table, readings, sign) for sign in ".,"} if twofold else {}
    for text in twofold:
        if decimal := marks["." if "." in text else ","]:
            readings[text] = spelling.read_number(text, decimal) or 0.0
        else:
            unclear[text] = _TWO_READINGS
    percentages = [text for text in readings if text.endswith("%")]
    bare = [abs(value) for text, value in readings.items() if not text.endswith("%")] if percentages else []
    if bare and 0 < max(bare) <= 1:
        for text in percentages:
            del readings[text]
            unclear[text] = f"'{text}' is a percentage among fractions. Write the whole column in one way."
    return readings, unclear


def _not_a_number(text: str) -> str:
    return (
        f"{quoted(text)} is not a number. Correct or empty the cell, add it to the missing-value codes, "
        "or leave this column out."
    )
