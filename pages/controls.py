from typing import Any

import streamlit as st

from pages.widgets.context import Opened, results_page
from pages.widgets.display import chart, download_table
from pages.widgets.progress import offer
from pages.widgets.tables import numbers, show_table
from pages.widgets.text import md, say
from pages.widgets.view import choose
from ttt_core.base.errors import InputError
from ttt_core.controls import Control, missed_most
from ttt_core.controls.figures import random_sets_figure
from ttt_core.controls.random_sets import random_reading
from ttt_core.controls.record import TITLES
from ttt_core.controls.running import INSTANT, ControlTask, most_thorough
from ttt_core.stats.power import Array

KINDS = {
    "random": (
        "Random networks",
        "Almost any part of the brain predicts some tests. A network is special for a test only if it does "
        "better than randomly chosen nodes.",
    ),
    "runs": ("Runs", "Would rest alone, or any other choice of runs, have given the same answer?"),
    "whole-brain": (
        "Whole brain",
        "If the whole brain predicts a test better than all the networks together, they miss something.",
    ),
    "errors": (
        "Errors",
        "Are the predictions worse for some people, such as the older ones or those of one site?",
    ),
    "grid": (
        "Model settings",
        "The model has two settings, σ and λ. A ranking that you can rely on should not depend on them much.",
    ),
    "reliability": (
        "Reliability",
        "No network can predict a test's measurement error, so a less reliable test is at a disadvantage.",
    ),
}
ALL = "(all)"
SETS = (100, 200, 500, 1000)


def control_choice(opened: Opened, kind: str) -> ControlTask:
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
            sets = sorted({*SETS, usual.sets})
            meaning = "More sets allow a smaller p, and take longer."
            chosen["sets"] = st.selectbox(
                "Random sets", sets, sets.index(usual.sets), help=meaning, width=160, **kept("sets")
            )
        meaning = "How many of the analysis's splits to use, on both sides of the comparison."
        chosen["repeats"] = st.number_input(
            "Repeats", 1, result.settings.repeats, usual.repeats, help=meaning, width=160, **kept("repeats")
        )
    return ControlTask.checked(result, kind, **chosen)


def show(control: Control, opened: Opened) -> None:
    st.info(md(control.reading))
    chart(control.figure, control.title)
    explain(control, opened)


def explain(control: Control, opened: Opened) -> None:
    st.caption(md(control.settings))
    numbers(control.table, control.title, opened.result.simulated)


def show_random(control: Control, r2: Array, opened: Opened) -> None:
    names = list(control.table["network"].unique())
    shown = {ALL: "All networks"}
    network = choose("Network", "shown", [ALL, *names], format_func=lambda n: shown.get(n, n), width=360)
    if network == ALL:
        show(control, opened)
        return
    rows = control.table[control.table["network"] == network]
    st.info(md(random_reading(rows, len(r2) - 1)))
    chart(
        random_sets_figure(rows, r2[1:, names.index(network)], opened.result.simulated),
        "random sets",
        network,
    )
    explain(control, opened)


def show_slow(kind: str, opened: Opened) -> None:
    task = control_choice(opened, kind)
    arrays = task.stored(opened.context)
    if arrays is None:
        offer(task, opened.analysis, "Run this control")
    elif kind == "random":
        show_random(task.describe(opened.result, arrays), arrays["r2"], opened)
    else:
        show(task.describe(opened.result, arrays), opened)


def show_missed(opened: Opened) -> None:
    missed = st.expander("The participants whom the models miss most", key="missed", on_change="rerun")
    if missed.open:
        with missed:
            say(
                "Errors are in standard deviations of the scores; a positive one is a score above its",
                "prediction. Check these people's scores and scans for mistakes, but do not drop them for",
                "being missed: that would make the models look better than they are.",
            )
            table = missed_most(opened.result)
            show_table(table)
            download_table("Download this list", "missed most", table, opened.result.simulated)


opened = results_page("Controls")
kind = choose(
    "Control",
    "control",
    list(KINDS),
    st.segmented_control,
    format_func=lambda kind: KINDS[kind][0],
    required=True,
    label_visibility="collapsed",
)
st.subheader(TITLES[kind], anchor=False)
say(KINDS[kind][1])
try:
    if kind in INSTANT:
        show(INSTANT[kind](opened.result), opened)
    else:
        show_slow(kind, opened)
except InputError as error:  # the control does not apply, or a choice is still to be made
    st.info(md(str(error)))
if kind == "errors":
    show_missed(opened)
