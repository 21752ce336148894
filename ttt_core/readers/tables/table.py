"""A table as read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ttt_core.data.options import TableOptions
from ttt_core.readers.tables.spelling import proven_decimal_marks


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: pd.DataFrame
    """Stripped text, '' for blank, indexed by the row number that the user sees in the file."""
    notes: tuple[str, ...]
    digest: str
    """SHA-256 of the names and cells, and of the options that change how cells are read."""
    options: TableOptions = field(default_factory=TableOptions)
    """The options given, with the sheet, header row, separator and variable that were used."""
    parts: tuple[str, ...] = ()
    """The sheets or MATLAB variables that could be chosen."""
    categorical: frozenset[str] = frozenset()
    """Columns that the source itself marks as categories."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """Columns' descriptions, from SPSS or from the row under an NDA header."""
    coded: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For columns whose cells show SPSS value labels, the code behind each label."""

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """Each column's cells as a list, which is much quicker to go through than `cells`."""
        return dict(zip(self.cells.columns, self.cells.to_numpy().T.tolist(), strict=True))

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some cell proves to be in use."""
        return proven_decimal_marks(text for column in self.texts.values() for text in column)

    @property
    def part(self) -> str | None:
        """Which of the `parts` was read."""
        return self.options.sheet or self.options.variable

    def place(self, column: str, position: int) -> str:
        """Where a cell is, to begin a message."""
        return f"{self.name}, row {self.cells.index[position]}, column '{column}'"


@dataclass(frozen=True)
class Grid:
    """A file's rows of text, before its header is found."""

    rows: list[list[str]]
    options: TableOptions
    names: list[str] | None = None
    """The column names, where the format keeps them apart from the rows."""
    notes: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    categorical: frozenset[str] = frozenset()
    labels: Mapping[str, str] = field(default_factory=dict)
    coded: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
