"""Replicating an analysis in another study."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from pages.widgets import shelf
from pages.widgets.access import signed_in
from pages.widgets.context import Opened, choose_named, study_of
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.progress import offer
from pages.widgets.state import remember
from pages.widgets.tables import numbers
from pages.widgets.text import md, say, show_warnings
from pages.widgets.verdicts import verdict_box
from pages.widgets.view import choose
from ttt_core.base.wording import counted, listed
from ttt_core.composites.composite import Composite
from ttt_core.data.choices import Measure
from ttt_core.demo.study import DEMO_NAMES
from ttt_core.readers.matching.cohort import join
from ttt_core.replication.pairing import Pairs, same_runs, same_tests
from ttt_core.replication.record import LEGEND, METHOD, Replication
from ttt_core.replication.task import ReplicationTask, latest_tasks
from ttt_core.workspace.studies import DEMO, DEMOS, SECOND_DEMO, Study, study_names

_NONE = "(none)"
_OUTDATED = "What follows is from before a change to the pairs, the saved composites or that study."
_SAVE_FIRST = "First save the composites that you want to test: they are fixed before that cohort is read."


def show_second_cohort(opened: Opened) -> None:
    """The address holds `cohort`, and `row` for the test or composite whose networks are shown."""
    own, earlier = opened.analysis.study, latest_tasks(opened.context, not signed_in())
    studies = {SECOND_DEMO: DEMO_NAMES[SECOND_DEMO]}
    if own != DEMO:
        studies = {key: name for key, name in study_names().items() if key != own}
        studies = {key: name for key, name in studies.items() if opened.result.simulated or key not in DEMOS}
    if not (names := {key: task.cohort for key, task in earlier.items()} | studies):
        st.info(
            "Add the second cohort as a study of its own. It needs the same atlas, and some shared tests."
        )
        link("data", "Add another study", new="1")
        return
    chosen = choose_named("Second cohort", "cohort", names)
    latest = earlier.get(chosen)
    task = _task(opened, study_of(chosen), latest) if chosen in studies else None
    found = task.outcome(opened.context) if task else None
    if task and not found:
        offer(task, opened.analysis, "Replicate again" if latest else "Replicate")
        st.caption(_OUTDATED if latest else _SAVE_FIRST)
    if found := found or (latest.outcome(opened.context) if latest else None):
        _show(opened, found)


def _task(opened: Opened, study: Study, latest: ReplicationTask | None) -> ReplicationTask | None:
    result = opened.result

    def read() -> tuple[list[str], tuple[str, ...]]:
        return list(join(study.connectomes, study.read_tables(), study.choices).columns), study.runs()

    columns, runs = remember("second", study.revision, read)
    labels = {column: study.measures.get(column, Measure()).label for column in columns}
    tests = latest.tests if latest else same_tests(result, labels)
    paired_runs = latest.runs if latest else same_runs(result.run_names, runs)
    key = f"pairs.{opened.analysis.id}.{study.id}"
    with st.expander("Pair the tests and runs", expanded=not tests):
        left, right = st.columns(2, gap="large")
        with left:
            tests = _pairs("Test", result.tests, columns, tests, key)
        if len(result.run_names) > 1 or len(runs) > 1:
            with right:
                paired_runs = _pairs("Run", result.run_names, runs, paired_runs, key)
                st.caption("With no run paired, each cohort's runs are averaged.")
    if not tests:
        st.info("No column of that study has the name of one of these tests. Pair them above.")
        return None
    unpaired = [test for test in result.tests if test not in dict(tests)]
    st.caption(
        md(f"{counted(len(tests), 'test')} paired" + (f"; not {listed(unpaired)}." if unpaired else "."))
    )
    # A visitor's composites touch no file.
    composites = tuple(shelf.saved(opened, Composite).values()) if signed_in() else ()
    return ReplicationTask(study.id, study.name, study.modelled_revision, tests, paired_runs, composites)


def _pairs(noun: str, own: Sequence[str], others: Sequence[str], first: Pairs, key: str) -> Pairs:
    known = {name: other for name, other in first if other in others}
    table = pd.DataFrame({"own": own, "other": [known.get(name, _NONE) for name in own]})
    columns = {
        "own": st.column_config.TextColumn(f"{noun} in this cohort", disabled=True),
        "other": st.column_config.SelectboxColumn("In the second", options=[_NONE, *others], required=True),
    }
    edited = st.data_editor(table, hide_index=True, column_config=columns, key=f"{key}.{noun}")
    return tuple((name, other) for name, other in edited.to_numpy().tolist() if other in others)


def _show(opened: Opened, found: Replication) -> None:
    verdict_box(found.headline, found.failures, found.notes)
    show_warnings(found.warnings)
    left, right = st.columns(2, gap="large")
    with left:
        if len(found.leading):
            st.subheader("Each test's leading finding", anchor=False)
            chart(found.figure(), "replication")
        st.caption(f"{LEGEND} {METHOD}")
    with right:
        st.subheader("Do the networks come in the same order?", anchor=False)
        names = list(dict.fromkeys([*found.leading["test"], *found.table["test"]]))
        row = choose("Test or composite", "row", names, width=320)
        say(*found.sentences(row))
        chart(found.figure(row), "networks in the second cohort", row)
    numbers(found.table, f"replication in {found.cohort}", opened.result.simulated)
