"""The columns of a node list or coordinate table: which is which, and their cells."""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import letters_and_digits
from ttt_core.base.wording import counted
from ttt_core.readers.tables import columns
from ttt_core.readers.tables.spelling import is_number, is_word
from ttt_core.readers.tables.table import Table

NODE = r"(shen(268)?)?(node|roi|parcel|region)(s|numbers?|num|no|nr|id|index)?"
LABEL = r"(node|roi|parcel|region|atlas)?label(s|value|id)?"
NETWORK = r"(network|net|construct|system|community|module)(s|name|label|id|number)?"


def named(table: Table, pattern: str, numeric: bool = False) -> str | None:
    """The first column whose name, without case and punctuation, matches."""
    for column in table.texts:
        matches = re.fullmatch(pattern, letters_and_digits(column))
        if matches and (not numeric or holds_numbers(table, column)):
            return column
    return None


def has_header(table: Table) -> bool:
    return not all(re.fullmatch(r"column \d+", column) for column in table.texts)


def holds_numbers(table: Table, column: str) -> bool:
    texts = table.texts[column]
    return sum(map(is_number, texts)) >= max(1, sum(map(is_word, texts)))


def values(table: Table, column: str) -> NDArray[np.float64]:
    """A column's numbers, NaN where blank. Here 99 is a node or a coordinate, never a code for missing."""
    return columns.numbers(table, column, find_codes=columns.no_codes).values


def whole_values(table: Table, column: str, blanks: bool = False) -> NDArray[np.float64]:
    """A column of node numbers or labels."""
    found = values(table, column)
    wrong = (found != np.rint(found)) | (np.abs(found) > 2**31)
    if len(rows := np.flatnonzero(wrong & ~np.isnan(found) if blanks else wrong)):
        text = table.texts[column][rows[0]]
        cause = f"'{text}' is not a node number" if text else "the node is missing"
        raise InputError(
            f"{table.place(column, int(rows[0]))}: {cause}. Write one whole number in each cell."
        )
    return found


def network_rows(table: Table, column: str | None, default: str) -> tuple[dict[str, list[int]], list[str]]:
    """Each network's rows (from 0), and notes. Without a column, all rows are the network `default`."""
    if column is None:
        return {default: list(range(len(table.cells)))}, []
    names = columns.one_spelling(columns.levels(table, column)[0])
    if "" in names and len(set(names)) - 1 == len(names) - names.count(""):
        raise InputError(
            f"{table.place(column, names.index(''))}: the network is missing. Write its name in every row."
        )
    sets = table.texts[found] if (found := named(table, "set")) else [""] * len(names)
    rows = defaultdict(list)
    for row, (name, group) in enumerate(zip(names, sets, strict=True)):
        if name not in ("", "0"):
            rows[f"{default} {name}" if is_number(name) else name, group].append(row)
    if not rows:
        raise InputError(f"{table.name}: column '{column}' names no network. Write a name in every row.")
    plain = [name for name, _ in rows]
    skipped = len(names) - sum(map(len, rows.values()))
    notes = [f"{table.name}: {counted(skipped, 'row')} with a blank or 0 for the network joined none."]
    return (
        {name if plain.count(name) == 1 else f"{name} ({group})": own for (name, group), own in rows.items()},
        notes if skipped else [],
    )
