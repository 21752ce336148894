"""One column of the joined tables, read for any set of participants."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ttt_core.readers.matching.id_columns import is_row_counter
from ttt_core.readers.matching.rows import TableRows
from ttt_core.readers.tables import columns
from ttt_core.readers.tables.columns import Numbers
from ttt_core.readers.tables.ids import is_id_name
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

    def numbers(self, places: Sequence[int]) -> Numbers:
        values = np.full(len(places), np.nan)
        codes: Counter[str] = Counter()
        doubtful: Counter[str] = Counter()
        unreadable = np.zeros(len(places), dtype=bool)
        problems: list[str] = []
        n_words = 0
        for table, column, slots, positions in self._cells(places):
            read = columns.try_numbers(table, column, positions)
            values[slots] = np.where(np.isnan(read.values), values[slots], read.values)
            codes.update(read.codes)
            doubtful.update(read.doubtful)
            unreadable[slots] |= read.unreadable
            problems += read.problems
            n_words += read.n_words
        return Numbers(values, codes, doubtful, unreadable, tuple(problems), n_words)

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
    n_numbers = int(np.isfinite(read.values).sum()) + len(read.problems) - read.n_words
    return n_numbers > read.n_words
