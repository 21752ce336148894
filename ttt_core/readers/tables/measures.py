"""A table that describes tests: `test`, and a column for any field of `Measure`."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold
from ttt_core.base.wording import listed
from ttt_core.data.choices import Measure
from ttt_core.readers.tables import read_table
from ttt_core.readers.tables.columns import find_column, numbers


def read_measures(path: Path, tests: Sequence[str]) -> tuple[dict[str, Measure], tuple[str, ...]]:
    """The measures of these tests, and notes on the rows and columns that are not used."""
    table = read_table(path)
    key = find_column(table, "test")
    given: dict[str, list[Any]] = {}
    known = [part.name for part in fields(Measure)]
    others = [column for column in table.texts if column != key and fold(column) not in known]
    for column in (column for column in table.texts if fold(column) in known):
        if (name := fold(column)) in ("label", "instrument"):
            given[name] = [" ".join(text.split()) or None for text in table.texts[column]]
        else:
            given[name] = [
                None if np.isnan(value) else value for value in numbers(table, column).values.tolist()
            ]
    measures, unused = {}, []
    for position, text in enumerate(table.texts[key]):
        if fold(text) not in map(fold, tests):
            unused.append(text)
            continue
        if (test := find_name(tests, text, table.name, "test")) in measures:
            raise InputError(f"{table.place(key, position)}: '{text}' is described twice. Keep one row.")
        said = {name: values[position] for name, values in given.items() if values[position] is not None}
        try:
            measures[test] = Measure(**said)
        except InputError as error:
            raise InputError(f"{table.place(key, position)}: {error}") from None
    notes = [f"{table.name} also describes {listed(unused)}, not analysed here."] if unused else []
    if others:
        notes.append(f"{table.name}: ignored {listed(others)}; the columns read are {listed(known)}.")
    return measures, tuple(notes)
