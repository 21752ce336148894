"""Tables of results on a page."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.display import download_table
from pages.widgets.view import switch
from ttt_core.base.column_titles import column_title, is_p_value


def show_table(table: pd.DataFrame, **titles: str | None) -> None:
    """Columns get their titles in plain words. `titles` overrides these, and None hides a column."""
    columns: dict[str, Any] = {}
    for name in table:
        columns[name] = title = titles.get(name, column_title(name))
        if title and pd.api.types.is_float_dtype(table[name]):
            columns[name] = st.column_config.NumberColumn(
                title, format="%.4f" if is_p_value(name) else "%.3f"
            )
    st.dataframe(table, hide_index=True, column_config=columns)


def numbers(
    table: pd.DataFrame, name: str, simulated: bool, folded: bool = True, **titles: str | None
) -> bool:
    """A table with its download, and whether it is on show. One toggle opens every page's folded table."""
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = not folded or switch("Show the numbers", "numbers")
        download_table("Download the table", name, table, simulated)
    if shown:
        show_table(table, **titles)
    return shown
