"""A table as read, and the overrides for each guess made in reading it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ttt_core.errors import InputError
from ttt_core.readers.spelling import proven_decimal_marks


@dataclass(frozen=True)
class TableOptions:
    """None means guess. `TableOptions(**json.loads(json.dumps(asdict(options))))` gives them back."""

    sheet: str | None = None
    header_row: int | None = None
    """The row of column names, counted from 1 as in the file. 0 means that there is none."""
    separator: str | None = None
    """One character. A space stands for any run of spaces."""
    decimal: str | None = None
    variable: str | None = None
    """Which variable of a MATLAB file."""
    names_file: str | None = None
    """The path of a MATLAB file or a table that lists the names of the columns."""
    missing_codes: tuple[str, ...] = ()
    """Further values that mean missing: `99` in every column, or `span=99` in one."""
    true_values: tuple[str, ...] = ()
    """Values that look like missing-value codes and are not, written in the same way."""

    def __post_init__(self) -> None:
        for name in ("missing_codes", "true_values"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(map(str, given)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError(f"The header row must be 1 or more, or 0 for none, not {self.header_row}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one character, such as ';', not {self.separator!r}.")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: pd.DataFrame
    """Stripped text, '' for blank, indexed by the row number that the user sees in the file."""
    notes: tuple[str, ...]
    digest: str
    """SHA-256 of the names and cells, and of the options that change how cells are read."""
    options: TableOptions = TableOptions()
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
