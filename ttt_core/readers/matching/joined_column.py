"""One column of the joined tables, read for any set of participants."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ttt_core.base.names import fold
from ttt_core.base.questions import Question
from ttt_core.readers.matching.column_names import ends_in_id, names_date, names_family, names_person
from ttt_core.readers.matching.events import is_about_forms, is_checkbox
from ttt_core.readers.matching.id_columns import FRACTION, is_row_counter
from ttt_core.readers.matching.rows import TableRows
from ttt_core.readers.tables import columns
from ttt_core.readers.tables.columns import FindCodes, Numbers
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.missing_codes import certain_codes, doubtful_values
from ttt_core.readers.tables.questions import value_questions
from ttt_core.readers.tables.table import Table

_MOST_SHARING = 8
"""More participants than this to a value, on average, make a category and not a family or a person."""


@dataclass(frozen=True, eq=False)
class JoinedColumn:
    """Its methods take `places`: the participants' places among the connectomes."""

    name: str
    sources: tuple[tuple[TableRows, str], ...]
    """Each table that has the column, with its name there."""

    @property
    def own_name(self) -> str:
        """Its name in its own table."""
        return self.sources[0][1]

    def is_among(self, folded_names: Set[str]) -> bool:
        """Whether one of these names means it, with its table's name or without."""
        return not folded_names.isdisjoint({fold(self.name), fold(self.own_name)})

    @cached_property
    def identifies(self) -> Literal["family", "person"] | None:
        """What its values name, if its own name says so and they bear that out."""
        is_family, is_person = names_family(self.own_name), names_person(self.own_name)
        if not (is_family or is_person or is_id_name(self.own_name)):
            return None
        cells = [rows.table.texts[own][row] for rows, own in self.sources for row in rows.positions.values()]
        sizes = sorted(Counter(filter(None, cells)).values())
        if len(sizes) <= 3:  # yes or no, or the first and the second twin
            return None
        is_sure = (is_family or is_person) and ends_in_id(self.own_name)
        is_small = np.mean(sizes[:-1]) <= _MOST_SHARING * len(self.sources)  # the commonest may mean "none"
        if is_sure or (is_small and not any(map(FRACTION.fullmatch, cells))):
            return "family" if is_family else "person"
        return None

    @property
    def varies_within_participants(self) -> bool:
        """Whether it tells apart the rows of someone who has several."""
        return any(
            len({rows.table.texts[own][row] for row in positions}) > 1
            for rows, own in self.sources
            for positions in rows.unfiltered.values()
        )

    @property
    def is_categorical(self) -> bool:
        return any(column in rows.table.categorical for rows, column in self.sources)

    @property
    def is_bookkeeping(self) -> bool:
        """Whether it holds row numbers, further IDs, or dates, which spreadsheets may save as numbers."""
        return (
            names_date(self.own_name)
            or self.identifies is not None
            or any(
                is_row_counter(rows.table, column) or is_id_name(column) or column == "index"
                for rows, column in self.sources
            )
        )

    @property
    def is_form_mark(self) -> bool:
        """Whether it holds a data-entry program's events, form states or checkboxes."""
        return any(
            is_about_forms(rows.table, own) or is_checkbox(rows.table, own) for rows, own in self.sources
        )

    @property
    def true_values(self) -> list[float]:
        """The numbers that the user has vouched for."""
        said = [columns.declared(rows.table.options, rows.table.name, own)[1] for rows, own in self.sources]
        return columns.as_numbers(set().union(*said))

    def numbers(self, places: Sequence[int], find_codes: FindCodes = certain_codes) -> Numbers:
        values = np.full(len(places), np.nan)
        codes: Counter[str] = Counter()
        questions: list[Question] = []
        unreadable = np.zeros(len(places), dtype=bool)
        problems: list[str] = []
        n_words = 0
        for table, column, slots, positions in self._cells(places):
            read = columns.try_numbers(table, column, positions, find_codes)
            values[slots] = np.where(np.isnan(read.values), values[slots], read.values)
            codes.update(read.codes)
            questions += read.questions
            unreadable[slots] |= read.unreadable
            problems += read.problems
            n_words += read.n_words
        return Numbers(values, codes, unreadable, tuple(problems), n_words, tuple(questions))

    def questions(self, places: Sequence[int], read: Numbers) -> Sequence[Question]:
        """What is still open about the numbers that were `read` for these participants."""
        if read.questions:  # until those are answered, some of the values are unknown
            return read.questions
        tables = [rows.table for rows, _ in self.sources]
        if not (doubtful := doubtful_values(read.values[~np.isin(read.values, self.true_values)])):
            return ()
        row_numbers = np.zeros(len(places), dtype=int)
        for table, _, slots, positions in reversed(list(self._cells(places))):
            row_numbers[slots] = table.cells.index[positions]
        name = self.name if self.name == f"{self.own_name} ({tables[0].name})" else self.own_name
        return value_questions(name, read.values, doubtful, tables, row_numbers.tolist())

    def texts(self, places: Sequence[int]) -> list[str]:
        """Each participant's level, '' where missing."""
        return self.levels(places)[0]

    def levels(self, places: Sequence[int]) -> tuple[list[str], Counter[str]]:
        """The `texts`, and the count of each missing-value code."""
        texts = [""] * len(places)
        codes: Counter[str] = Counter()
        for table, column, slots, positions in self._cells(places):
            found, coded = columns.levels(table, column, positions)
            codes.update(coded)
            for slot, text in zip(slots, found, strict=True):
                texts[slot] = texts[slot] or text
        return columns.one_spelling(texts), codes

    def _cells(self, places: Sequence[int]) -> Iterator[tuple[Table, str, list[int], list[int]]]:
        for rows, column in self.sources:
            slots = [slot for slot, place in enumerate(places) if place in rows.positions]
            yield rows.table, column, slots, [rows.positions[places[slot]] for slot in slots]


def is_numeric(read: Numbers) -> bool:
    """Whether a column is meant as numbers, even if a few of its cells are not."""
    n_numbers = int(np.isfinite(read.values).sum()) + int(read.unreadable.sum()) - read.n_words
    return n_numbers > read.n_words
