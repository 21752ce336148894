"""The Controls page's pieces."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.context import Opened
from pages.widgets.display import download_table
from ttt_core.controls.running import ControlTask, most_thorough

_SETS = (100, 200, 500, 1000)
_HEADINGS = {
    **{"n": "Participants", "r2": "R²", "r": "r", "p": "p", "q": "Adjusted p", "p_adjusted": "Adjusted p"},
    **{"random_median": "Random sets, median", "random_low": "95% of them, from", "random_high": "to"},
    **{"r2_first": "R², first", "r2_second": "R², second", "low": "95% from", "high": "95% to"},
    **{"r2_networks": "R², networks", "r2_whole_brain": "R², whole brain", "mean_r2": "Mean R²"},
    **{"corrected": "R², corrected", "corrected_low": "95% from", "corrected_high": "95% to"},
    **{"sigma": "σ", "ridge": "λ", "node_a": "Node", "node_b": "Other node"},
}


def plan_choice(opened: Opened, kind: str) -> ControlTask:
    """The control's options. They start at those of a finished run, if there is one."""
    result = opened.result
    done = next((task for task in most_thorough(opened.context) if task.kind == kind), None)
    usual = done or ControlTask.usual(result, kind)

    def kept(name: str) -> dict[str, Any]:
        return {"key": f"controls.{opened.analysis.id}.{kind}.{name}", "persist_state": "session"}

    chosen: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if kind == "runs":
            starts = usual.first, usual.second
            for name, label, start in zip(
                ("first", "second"), ("These runs", "Against"), starts, strict=True
            ):
                chosen[name] = st.multiselect(label, result.run_names, start, **kept(name))
        if kind == "random":
            sets = sorted({*_SETS, usual.sets})
            meaning = "More sets allow a smaller p, and take longer."
            chosen["sets"] = st.selectbox(
                "Random sets", sets, sets.index(usual.sets), help=meaning, width=160, **kept("sets")
            )
        meaning = "How many of the analysis's splits to use, on both sides of the comparison."
        chosen["repeats"] = st.number_input(
            "Repeats", 1, result.settings.repeats, usual.repeats, help=meaning, width=160, **kept("repeats")
        )
    return ControlTask.checked(result, kind, **chosen)


def numbers(table: pd.DataFrame, name: str, simulated: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.toggle("Show the numbers", key="show_numbers", persist_state="session")
        download_table("Download the table", name, table, simulated)
    if wanted:
        show_table(table)


def show_table(table: pd.DataFrame) -> None:
    """Columns get headings in plain words."""
    columns: dict[str, Any] = {}
    for name in table:
        heading = _HEADINGS.get(name, name.replace("_", " ").capitalize())
        decimals = pd.api.types.is_float_dtype(table[name])
        columns[name] = st.column_config.NumberColumn(heading, format="%.3f") if decimals else heading
    st.dataframe(table, hide_index=True, column_config=columns)
