from typing import Any

import streamlit as st

from pages.widgets.context import Opened, results_page
from pages.widgets.display import chart, download_table
from pages.widgets.progress import offer
from pages.widgets.tables import numbers, show_table
from pages.widgets.text import md, say
from pages.widgets.view import choose, choose_between, choose_some
from ttt_core.base.errors import InputError
from ttt_core.controls import Control, missed_most
from ttt_core.controls.running import INSTANT, ControlTask, most_thorough

REPEATS = (1, 2, 5, 10, 20, 50, 100)
KINDS = {
    "runs": (
        "Do the runs matter?",
        "Would rest alone, or any other choice of runs, have given the same answer?",
    ),
    "whole-brain": (
        "Do the networks miss something?",
        "If the whole brain predicts a test better than all the networks together, they miss something.",
    ),
    "errors": (
        "Whom do the models miss?",
        "Are the predictions worse for some people, such as the older ones or those of one site?",
    ),
    "grid": (
        "Do the settings matter?",
        "The model has two settings, σ and λ. A ranking that you can rely on should not depend on them much.",
    ),
    "reliability": (
        "Is a test just noisy?",
        "No network can predict a test's measurement error, so a less reliable test is at a disadvantage.",
    ),
}


def control_choice(opened: Opened, kind: str) -> ControlTask:
    """The control's options. They start at those of a finished run, if there is one."""
    result = opened.result
    done = next((task for task in most_thorough(opened.context) if task.kind == kind), None)
    usual = done or ControlTask.usual(result, kind)
    chosen: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if kind == "runs":
            chosen["first"] = choose_some("These runs", "first", result.run_names, usual.first, wrap=True)
            chosen["second"] = choose_some("Against", "second", result.run_names, usual.second, wrap=True)
        most = result.settings.repeats
        counts = [str(count) for count in sorted({*REPEATS, usual.repeats, most}) if count <= most]
        meaning = "How many of the analysis's splits to use, on both sides of the comparison."
        chosen["repeats"] = int(
            choose("Repeats", "repeats", counts, first=str(usual.repeats), help=meaning, width=160)
        )
    return ControlTask.checked(result, kind, **chosen)


def show(control: Control, opened: Opened) -> None:
    st.info(md(control.reading))
    chart(control.figure, control.title)
    st.caption(md(control.settings))
    numbers(control.table, f"check {control.kind}", opened.result.simulated)


def show_slow(kind: str, opened: Opened) -> None:
    task = control_choice(opened, kind)
    if arrays := task.stored(opened.context):
        show(task.describe(opened.result, arrays), opened)
    else:
        offer(task, opened.analysis, "Run this check")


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


opened = results_page("Checks")
questions = {kind: question for kind, (question, _) in KINDS.items()}
if len(opened.result.run_names) == 1:
    del questions["runs"]
kind = choose_between(
    "Check", "control", questions, resets=["repeats", "first", "second"], label_visibility="collapsed"
)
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
