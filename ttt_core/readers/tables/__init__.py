"""The one place that reads tables: scores, node lists and coordinates."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_TABLE_BYTES, check_limit
from ttt_core.base.wording import counted, listed
from ttt_core.data.options import TableOptions
from ttt_core.readers.tables.formats import frame_grid, read_spreadsheet, read_spss, read_text
from ttt_core.readers.tables.layout import find_layout
from ttt_core.readers.tables.matlab import matlab_name_lists, read_matlab
from ttt_core.readers.tables.table import Grid, Table

__all__ = ["TABLE_SUFFIXES", "Table", "TableOptions", "read_table", "table_from_frame"]

_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_text),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_spreadsheet),
    **dict.fromkeys((".sav", ".zsav"), read_spss),
    ".mat": read_matlab,
}
TABLE_SUFFIXES = tuple(_READERS)
_GUESS = TableOptions()


def read_table(path: str | Path, options: TableOptions = _GUESS) -> Table:
    """Read a table from a CSV, TSV, Excel, ODS, SPSS or MATLAB file.

    Parameters
    ----------
    path : str or Path
        The file. One with any other suffix is taken for delimited text.
    options : TableOptions, optional
        Overrides for the sheet, header row, separator and whatever else is otherwise guessed.

    Returns
    -------
    Table
        Every cell as text, with the column names, the options that were used and notes on what was skipped.

    Raises
    ------
    InputError
        If the file cannot be read as a table. The message gives the cause and the remedy.
    """
    path = Path(path)
    grid = _read_grid(path, options)
    row_numbers: Sequence[int] = range(1, len(grid.rows) + 1)
    if grid.names is None:
        grid, row_numbers = find_layout(path.name, grid)
    if options.names_file is not None:
        names = _read_names(Path(options.names_file), len(grid.names or ()), path.name)
        grid = replace(grid, names=names)
    return _table(path.name, grid, row_numbers)


def table_from_frame(frame: pd.DataFrame, name: str = "scores", options: TableOptions = _GUESS) -> Table:
    """A data frame as a table, with every float exact. A named or non-default index becomes a column."""
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        repeats_a_column = frame.index.name in frame.columns
        frame = frame.reset_index(drop=repeats_a_column, allow_duplicates=True)
    return _table(name, frame_grid(frame, options), range(1, len(frame) + 1))


def _read_grid(path: Path, options: TableOptions) -> Grid:
    _check_file(path)
    try:
        return _READERS.get(path.suffix.lower(), read_text)(path, options)
    except OSError as error:
        raise InputError(
            f"{path.name}: the file cannot be opened ({error.strerror}). Close it in other programs and "
            "check that you may read it."
        ) from None


def _check_file(path: Path) -> None:
    if not path.is_file():
        cause = "this is a folder" if path.is_dir() else "there is no such file"
        raise InputError(f"{path}: {cause}. Give the path of a table.")
    size = path.stat().st_size
    if not size:
        raise InputError(f"{path.name}: the file is empty. Check that it was saved in full.")
    check_limit(path.name, size, MAX_TABLE_BYTES, "bytes", "Save only the columns that you need.")


def _read_names(path: Path, count: int, table_name: str) -> list[str]:
    if path.suffix.lower() == ".mat":
        _check_file(path)
        lists = matlab_name_lists(path)
    else:
        lists = [[cell for row in _read_grid(path, _GUESS).rows for cell in row if cell]]
    fitting = [names for names in lists if len(names) == count]
    if len(fitting) != 1:
        found = " and ".join(counted(len(names), "name") for names in lists) or "no names"
        raise InputError(
            f"{path.name}: it lists {found}, and {table_name} has {counted(count, 'column')}. Give a file "
            "with one list that has a name for each column."
        )
    return fitting[0]


def _table(name: str, grid: Grid, row_numbers: Sequence[int]) -> Table:
    if not grid.rows or not grid.names:
        raise InputError(f"{name}: the table is empty. It needs a row for each participant.")
    names = [" ".join(text.split()) or f"column {place}" for place, text in enumerate(grid.names, 1)]
    notes = list(grid.notes)
    if repeated := [text for text, count in Counter(names).items() if count > 1]:
        notes.append(f"several columns are named {listed(repeated)}, so each has its position added.")
        names = [
            f"{text} (column {place})" if text in repeated else text for place, text in enumerate(names, 1)
        ]
    options = grid.options
    content = [names, grid.rows, sorted(grid.categorical), options.decimal]
    content += [options.missing_codes, options.true_values, grid.coded]
    cells = np.array(grid.rows, dtype=object)
    return Table(
        name=name,
        cells=pd.DataFrame(cells, index=pd.Index(row_numbers, name="row"), columns=names, dtype=object),
        notes=tuple(f"{name}: {note}" for note in notes),
        digest=hashlib.sha256(json.dumps(content).encode()).hexdigest(),
        options=options,
        parts=grid.parts,
        categorical=grid.categorical,
        labels=grid.labels,
        coded=grid.coded,
    )
