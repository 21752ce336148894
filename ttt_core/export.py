"""Tables as files that spreadsheets open safely."""

import pandas as pd

# A spreadsheet runs a cell that starts like this. A plain signed number is harmless.
_FORMULA = r"^(?![+-]\d+\.?\d*$)(\s*[=+\-@]|[\t\r])"


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which text that would run as a formula has an apostrophe before it."""
    safe = table.rename(columns=_defused(table.columns))
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].replace(_defused(safe[column]))
    return safe.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def _defused(texts: pd.Series | pd.Index) -> dict[str, str]:
    distinct = pd.Series([text for text in texts.unique() if isinstance(text, str)], dtype=object)
    return {text: f"'{text}" for text in distinct[distinct.str.match(_FORMULA)]}
