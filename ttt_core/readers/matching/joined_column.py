"""One column of the joined tables, read for any set of participants."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ttt_core.base.questions import Question
from ttt_core.readers.matching.id_columns import is_row_counter
from ttt_core.readers.matching.rows import TableRows
from ttt_core.readers.tables import columns
from ttt_core.readers.tables.columns import FindCodes, Numbers
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.missing_codes import certain_codes, doubtful_values
from ttt_core.readers.tables.questions import value_questions
from ttt_core.readers.tables.table import Table

_DATED = re.compile(r"(.* )?(date|dob|birthdate|timestamp)|date of .*")
_CODED = re.compile(r"sex|gender|race|ethnicity|(site|scanner)( id| name)?|(dx )?group|dx|diagnosis")


@dataclass(frozen=True, eq=False)
class JoinedColumn:
    """Its methods take `places`: the participants' places among the connectomes."""

    name: str
    sources: tuple[tuple[TableRows, str], ...]
    """Each table that has the column, with its name there."""

    @property
    def words(self) -> str:
        """Its name in its own table, as lower-case words."""
        return " ".join(re.split(r"[\W_]+", self.sources[0][1].casefold())).strip()

    @property
    def is_named_as_code(self) -> bool:
        """Whether its name says that any numbers in it stand for categories."""
        return _CODED.fullmatch(self.words) is not None

    @property
    def is_categorical(self) -> bool:
        return any(column in rows.table.categorical for rows, column in self.sources)

    @property
    def is_bookkeeping(self) -> bool:
        """Whether it holds row numbers, further IDs, or dates, which spreadsheets may save as numbers."""
        return _DATED.fullmatch(self.words) is not None or any(
            is_row_counter(rows.table, column) or is_id_name(column) or column == "index"
            for rows, column in self.sources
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
        own_name = self.sources[0][1]
        name = self.name if self.name == f"{own_name} ({tables[0].name})" else own_name
        return value_questions(name, read.values, doubtful, tables, row_numbers.tolist())

    def levels(self, places: Sequence[int]) -> tuple[list[str], Counter[str]]:
        """Each participant's level, '' where missing, and the count of each missing-value code."""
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
