"""Delimited text, spreadsheets, SPSS files and data frames to rows of cells."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold
from ttt_core.base.wording import counted, listed
from ttt_core.data.options import TableOptions
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.spelling import cell_text, is_number
from ttt_core.readers.tables.table import Grid
from ttt_core.readers.tables.text import decode, guess_separator, split_rows

_SAMPLE_ROWS = 60
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', re.IGNORECASE)
_FENCE = re.compile(r"^ *```\w* *$", re.MULTILINE)


def damaged(path: Path, kind: str, remedy: str) -> InputError:
    return InputError(
        f"{path.name}: this cannot be opened as {kind}. It may be damaged, cut off or protected by a "
        f"password. {remedy}"
    )


def choose_part(path: Path, wanted: str, parts: list[str], noun: str) -> str:
    """The sheet or variable that the user asked for."""
    found = [part for part in parts if part == wanted] or [p for p in parts if fold(p) == fold(wanted)]
    if not found:
        raise InputError(f"{path.name}: there is no {noun} '{wanted}'. Choose one of {listed(parts, 20)}.")
    return found[0]


def read_text(path: Path, options: TableOptions) -> Grid:
    if (text := decode(path.read_bytes())) is None:
        raise InputError(f"{path.name}: this is not a table that can be read. Save it as CSV UTF-8 or Excel.")
    text, separator = _FENCE.sub("", text), options.separator
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    separator = separator or guess_separator([*filter(str.strip, text.split("\n"))][:_SAMPLE_ROWS])
    rows = split_rows(text, separator, path.name)
    widths = {len(row) for row in rows[-20:-1] if any(row)}
    if not text.endswith("\n") and len(rows) > 3 and len(widths) == 1 and 1 < len(rows[-1]) < min(widths):
        raise InputError(
            f"{path.name}, row {len(rows)}: the file ends after {len(rows[-1])} of {min(widths)} cells, so "
            "it seems to be cut off. Copy or save it again."
        )
    return Grid(rows, replace(options, separator=separator))


def read_spreadsheet(path: Path, options: TableOptions) -> Grid:
    import python_calamine as calamine

    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            hidden = {s.name for s in book.sheets_metadata if s.visible != calamine.SheetVisibleEnum.Visible}
            values = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except calamine.CalamineError:
        raise damaged(path, "a spreadsheet", "Save it again as .xlsx or CSV.") from None
    sheets = {name: [list(map(cell_text, row)) for row in rows] for name, rows in values.items()}
    filled = [name for name, rows in sheets.items() if any(map(any, rows))]
    if options.sheet is not None:
        sheet = choose_part(path, options.sheet, list(sheets), "sheet")
    else:
        sheet = max(sheets, key=lambda name: (name in filled, name not in hidden, *_promise(sheets[name])))
    others = [name for name in filled if name != sheet]
    notes = (f"read the sheet '{sheet}' and not {listed(others)}.",) if others else ()
    return Grid(
        sheets[sheet], replace(options, sheet=sheet, separator=None), notes=notes, parts=tuple(filled)
    )


def _promise(rows: list[list[str]]) -> tuple[bool, bool]:
    """Whether a sheet looks like data and not like a cover or a codebook."""
    has_numbers = sum(any(map(is_number, row)) for row in rows[:100]) > min(len(rows), 100) / 2
    return has_numbers, any(is_id_name(cell) for row in rows[:20] for cell in row)


def read_spss(path: Path, options: TableOptions) -> Grid:
    import pyreadstat

    try:
        frame, meta = pyreadstat.read_sav(str(path), user_missing=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        raise damaged(path, "an SPSS file", "Save it again as .sav or CSV.") from None
    notes = []
    missing_ranges: dict[str, Any] = meta.missing_ranges
    for column, ranges in missing_ranges.items():
        is_missing = pd.concat([frame[column].between(r["lo"], r["hi"]) for r in ranges], axis=1).any(axis=1)
        frame[column] = frame[column].mask(is_missing)
        if count := is_missing.sum():
            notes.append(f"'{column}' has {counted(count, 'value')} that SPSS marks as missing.")
    # Labels on every value make a category, unless the column is an ordered rating.
    categorical = frozenset(
        column
        for column, labels in meta.variable_value_labels.items()
        if meta.variable_measure.get(column) not in ("scale", "ordinal")
        and frame[column].dropna().isin(list(labels)).all()
    )
    coded = {}
    for column in categorical:
        labels = meta.variable_value_labels[column]
        if len({fold(label) for label in labels.values()}) == len(labels) and not is_id_name(column):
            frame[column] = frame[column].map(labels)
            coded[column] = {label.strip(): cell_text(code) for code, label in labels.items()}
    return replace(
        frame_grid(frame, options),
        notes=tuple(notes),
        categorical=categorical,
        coded=coded,
        labels={column: label for column, label in meta.column_names_to_labels.items() if label},
    )


def frame_grid(frame: pd.DataFrame, options: TableOptions) -> Grid:
    names = [" ".join(map(cell_text, c)) if isinstance(c, tuple) else cell_text(c) for c in frame.columns]
    columns = [list(map(cell_text, column.tolist())) for _, column in frame.items()]
    categorical = frozenset(
        name
        for name, dtype in zip(names, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype)
    )
    return Grid(list(map(list, zip(*columns, strict=True))), options, names, categorical=categorical)
