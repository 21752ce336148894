"""A table's columns by name, as numbers or as categories."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold
from ttt_core.base.wording import quoted
from ttt_core.readers.tables import spelling
from ttt_core.readers.tables.missing_codes import SURE_CODES, judge_codes
from ttt_core.readers.tables.spelling import level_key
from ttt_core.readers.tables.table import Table

_SURE_CODE_KEYS = frozenset(map(str, SURE_CODES))


@dataclass(frozen=True, eq=False)
class Numbers:
    """Some cells of a column, read as numbers."""

    values: NDArray[np.float64]
    """NaN where missing or unreadable."""
    codes: Mapping[str, int]
    """How many cells each missing-value code accounts for. Blanks are not counted."""
    doubtful: Mapping[str, int]
    """Values that were kept although they might be codes."""
    unreadable: NDArray[np.bool_]
    problems: tuple[str, ...]
    """A message for each unreadable cell."""
    n_words: int
    """How many of those cells are no number at all."""


def find_column(table: Table, name: str) -> str:
    return find_name(table.texts, name, table.name)


def numbers(table: Table, column: str, positions: Sequence[int] | None = None) -> Numbers:
    """A column as numbers, or the cells at `positions` (from 0) alone. An unreadable cell is an error."""
    read = try_numbers(table, find_column(table, column), positions)
    raise_problems(read.problems)
    return read


def raise_problems(problems: Sequence[str]) -> None:
    if problems:
        more = f" Cells like this in the column: {len(problems):,}." if len(problems) > 1 else ""
        raise InputError(problems[0] + more)


def try_numbers(table: Table, column: str, positions: Sequence[int] | None = None) -> Numbers:
    """As `numbers`, but unreadable cells are listed. Codes and decimal marks are judged on all rows."""
    texts = table.texts[column]
    if column in table.coded:
        texts = [table.coded[column].get(text, text) for text in texts]
    declared = _declared(table.options.missing_codes, column)
    distinct = set(texts) - {""}
    coded = {text for text in distinct if text.casefold() in spelling.MISSING_AMONG_NUMBERS}
    if declared:
        coded |= {text for text in distinct if level_key(text) in declared}
    readings, unclear = _read_distinct(table, distinct - coded)
    values = np.array([readings.get(text, np.nan) for text in texts])
    true_values = _declared(table.options.true_values, column)
    missing, doubtful = (
        {code for code in found if f"{code:g}" not in true_values} for found in judge_codes(values)
    )
    chosen = range(len(texts)) if positions is None else positions
    values = values[np.asarray(chosen, dtype=np.intp)]
    unread = [chosen[place] for place in np.flatnonzero(np.isnan(values)).tolist() if texts[chosen[place]]]
    codes = Counter(texts[position] for position in unread if texts[position] in coded)
    codes.update(_count(values, missing))
    values[np.isin(values, list(missing))] = np.nan
    bad = [position for position in unread if texts[position] not in coded]
    problems = tuple(
        f"{table.place(column, position)}: {unclear.get(texts[position]) or _not_a_number(texts[position])}"
        for position in sorted(bad)
    )
    n_words = sum(texts[position] not in unclear for position in bad)
    return Numbers(values, dict(codes), _count(values, doubtful), np.isin(chosen, bad), problems, n_words)


def levels(
    table: Table, column: str, positions: Sequence[int] | None = None
) -> tuple[list[str], Counter[str]]:
    """A column's cells with '' where missing, and how many cells each missing-value code accounts for."""
    texts = table.texts[column]
    texts = texts if positions is None else [texts[position] for position in positions]
    keys = spelling.MISSING_WORDS | _SURE_CODE_KEYS | _declared(table.options.missing_codes, column)
    keys -= _declared(table.options.true_values, column)
    coded = {text for text in set(texts) if level_key(text) in keys}
    return ["" if text in coded else text for text in texts], Counter(t for t in texts if t and t in coded)


def one_spelling(texts: Sequence[str]) -> list[str]:
    """`F` and `f` as whichever is commoner. The order of the rows plays no part."""
    spellings = defaultdict(list)
    for text, count in Counter(texts).items():
        spellings[level_key(text)].append((-count, text))
    chosen = {text: min(group)[1] for group in spellings.values() for _, text in group}
    return [chosen[text] for text in texts]


def _declared(entries: Sequence[str], column: str) -> set[str]:
    """The level keys of those entries, `99` or `span=99`, that apply to a column."""
    keys = set()
    for entry in entries:
        target, _, value = entry.rpartition("=")
        if fold(target) == fold(column):
            keys.add(level_key(value))
        elif not target.strip("<> "):
            keys.add(level_key(entry))
    return keys


def _count(values: NDArray[np.float64], codes: set[float]) -> dict[str, int]:
    return {f"{code:g}": count for code in sorted(codes) if (count := int((values == code).sum()))}


def _read_distinct(table: Table, texts: set[str]) -> tuple[dict[str, float], dict[str, str]]:
    """The value of each text that has just one, and what is unclear about those that have two."""
    if table.options.decimal != "," and (plain := spelling.read_plain_numbers(texts)) is not None:
        return plain, {}
    readings, twofold = {}, []
    marks = (table.options.decimal,) if table.options.decimal else (".", ",")
    for text in texts:
        if len(marks) > 1 and spelling.has_two_readings(text):
            twofold.append(text)
            continue
        for mark in marks:
            if (value := spelling.read_number(text, mark)) is not None:
                readings[text] = value
                break
    unclear = {}
    proven = (spelling.proven_decimal_marks(readings) or table.decimal_marks) if twofold else set()
    for text in twofold:
        if len(proven) == 1:
            readings[text] = spelling.read_number(text, min(proven)) or 0.0
        elif not proven and "." in text and table.options.separator != ";":
            readings[text] = spelling.read_number(text, ".") or 0.0
        else:
            as_decimal, as_whole = text.replace(",", "."), text.replace(",", "").replace(".", "")
            unclear[text] = f"'{text}' could mean {as_decimal} or {as_whole}. Set the table's decimal mark."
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
