"""Tables as files that spreadsheets open safely."""

import io
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

# A spreadsheet runs a cell that starts like this. A plain signed number is harmless.
_FORMULA = r"^(?![+-]\d+\.?\d*$)(\s*[=+\-@]|[\t\r])"
_SHEET_ROWS = 2**20 - 1  # below the header


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which text that would run as a formula has an apostrophe before it."""
    safe = table.rename(columns=_defused(table.columns))
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].replace(_defused(safe[column]))
    return safe.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx file with a sheet for each table. Text is stored as text, never as a formula or a link.

    The keys must be valid sheet names. A table too long for a sheet goes on in further ones.
    """
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            for part, start in enumerate(range(0, max(len(table), 1), _SHEET_ROWS), 1):
                sheet = book.add_worksheet(name if part == 1 else f"{name} {part}")
                sheet.freeze_panes(1, 0)
                for column, (title, values) in enumerate(table.iloc[start : start + _SHEET_ROWS].items()):
                    sheet.write_string(0, column, str(title), bold)
                    sheet.set_column(column, column, 13 if pd.api.types.is_numeric_dtype(values) else 28)
                    _write_column(sheet, column, values)
    return file.getvalue()


def _write_column(sheet: Any, column: int, values: pd.Series) -> None:
    # The library's own choice of a cell's type takes `{=…}` for a formula, whatever its options say.
    for row, (value, missing) in enumerate(zip(values.tolist(), values.isna().tolist(), strict=True), 1):
        if missing:
            continue
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float) and math.isfinite(value):
            sheet.write_number(row, column, value)
        else:
            sheet.write_string(row, column, str(value))


def _defused(texts: pd.Series | pd.Index) -> dict[str, str]:
    distinct = pd.Series([text for text in texts.unique() if isinstance(text, str)], dtype=object)
    return {text: f"'{text}" for text in distinct[distinct.str.match(_FORMULA)]}
