"""A new study: where its connectomes are, what they were taken for, and the import."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from pages.widgets.display import chart
from pages.widgets.links import go
from pages.widgets.questions import Answered, show_questions
from pages.widgets.state import button, forget, remember, renew, turn, typed_path, upload
from pages.widgets.text import bullets, explained, md, say, show_error
from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_ARCHIVE_BYTES, MAX_NODES, MAX_PARTICIPANTS, MAX_RUNS, MAX_TESTS
from ttt_core.base.questions import OpenQuestions, Question
from ttt_core.base.wording import counted, listed
from ttt_core.figures.quality import mean_matrix_figure
from ttt_core.readers.connectomes import ConnectomeOptions, Survey, survey
from ttt_core.readers.connectomes.files import FORMATS
from ttt_core.readers.connectomes.findings import describe_ignored
from ttt_core.workspace.importing import import_study

_SLOT = "connectomes"
_FILES, _FOLDER, _PATH = "Upload files or a zip", "Upload a folder", "Give a path on this computer"
_WRONG_PLACE = (
    "Is this a table of scores, an atlas or a mask? Then nothing need be wrong with it: take it out, and "
    "give the connectomes first. Scores are asked for next, and atlases and masks on the Networks page."
)
_CHOSEN = {
    "kind": (
        "What the numbers are (`kind`)",
        {"matrix": "Connectivity matrices", "timeseries": "Time series", "edges": "Edge vectors"},
    ),
    "values": (
        "Their scale (`values`)",
        {
            "r": "r: convert to Fisher z",
            "z": "Fisher z, or to be used as they are",
            "covariance": "Covariance: convert to Fisher z",
        },
    ),
    "nodes_in": ("A time series has its nodes in (`nodes_in`)", {"columns": "Columns", "rows": "Rows"}),
    "triangle": (
        "Order of edge vectors (`triangle`)",
        {"upper": "upper: 1-2, 1-3, 1-4 (NumPy)", "lower": "lower: 2-1, 3-1, 3-2 (nilearn)"},
    ),
}
_TYPED = {
    "pattern": ("Only files named like (`pattern`)", "such as *_relmat.tsv"),
    "names": ("How files are named (`names`)", "such as {participant}_{run}.txt"),
    "axes": ("A stack's axes (`axes`)", "such as nodes,nodes,runs,participants"),
    "variable": ("Which array of a MATLAB or .npz file (`variable`)", "such as res_mat"),
}


def new_study() -> None:
    st.subheader("1. Connectomes", anchor=False)
    say(
        "Start with the connectivity matrices or time series. Scores come next. Nothing leaves this computer."
    )
    source, name = _source()
    st.caption(
        f"{md(FORMATS[0].upper() + FORMATS[1:])}: a file for each run, or one stack of everyone. Up to "
        f"{MAX_PARTICIPANTS:,} participants, {MAX_RUNS} runs, {MAX_NODES:,} nodes and {MAX_TESTS:,} tests; a "
        f"zip may expand to {MAX_ARCHIVE_BYTES // 2**30} GiB. For gigabytes, give a path."
    )
    if source is None:
        forget("survey")
        return
    understood, overrides, saving = st.container(), st.container(), st.container()
    keys = {field: f"import.{turn(_SLOT)}.{field}" for field in (*_CHOSEN, *_TYPED)}
    keys["files"] = f"import.{turn(_SLOT)}.files.{source}"  # the answer holds for this source alone
    options = ConnectomeOptions(
        **{f: (st.session_state.get(k) or "").strip() or None for f, k in keys.items()}
    )

    def take(answered: Answered) -> None:
        st.session_state.update({keys[answer.option]: answer.value for _, answer in answered})

    found, is_asking = None, False
    with understood:
        try:
            with st.spinner("Looking at the files…"):
                found = remember("survey", (source, options), lambda: survey(source, options))
            _preview(found)
            _other_kinds(found, take)
        except OpenQuestions as asked:
            show_questions(asked.questions, take, _SLOT)
            is_asking = True
        except InputError as error:
            show_error(error)
            if source.is_file() and source.suffix.lower() != ".zip":
                st.info(_WRONG_PLACE)
            with st.container(horizontal=True):
                st.button("Look again", on_click=forget, args=["survey"])
                if options.files:
                    st.button("Choose other files", on_click=st.session_state.pop, args=[keys["files"], None])
    with overrides, st.expander("Change how the files are read", expanded=not (found or is_asking)):
        _overrides(keys)
    if found:
        with saving:
            _save(source, options, name, take)


def _source() -> tuple[Path | None, str]:
    route = st.radio(
        "Where they are", (_FILES, _FOLDER, _PATH), horizontal=True, label_visibility="collapsed"
    )
    if route == _PATH:
        forget(_SLOT)
        path = typed_path("Path of a file, folder or zip", f"import.{turn(_SLOT)}.path")
        return path, path.name if path else ""
    several = "directory" if route == _FOLDER else True
    files = upload("Connectomes", _SLOT, accept_multiple_files=several, label_visibility="collapsed")
    return (files.source, files.name) if files else (None, "")


def _preview(found: Survey) -> None:
    words, picture = st.columns([3, 2])
    mark = " (simulated)" if found.simulated else ""
    with words:
        st.success(
            f"{_CHOSEN['kind'][1][found.kind]} of {counted(found.n_participants, 'participant')}, with "
            f"{counted(len(found.runs), 'run')} and {found.n_nodes:,} nodes{mark}. "
            "If that is right, save the study below."
        )
        ids = f"IDs: {listed(found.participants, 3)}." if found.participants else ""
        runs = [f"Runs: {listed(found.runs, 12)}."] if len(found.runs) > 1 else []
        arrays = [f"Arrays in the file: {listed(found.variables, 12)}."] if len(found.variables) > 1 else []
        bullets([*filter(None, [ids]), *runs, *found.guesses, *arrays, *describe_ignored(found.ignored)])
        if len(found.files) > 1:
            files = pd.DataFrame(found.files, columns=["File", "Participant", "Run"])
            st.dataframe(files, hide_index=True, height=180)
        if found.ignored:
            with st.expander(f"Not read: {counted(len(found.ignored), 'file')}"):
                st.dataframe(pd.DataFrame(found.ignored, columns=["File", "Reason"]), hide_index=True)
    with picture:
        figure = mean_matrix_figure(found.sample, simulated=found.simulated, title="Connectivity", height=340)
        chart(figure, "first connectome")
        st.caption(f"One connectome as it will be analysed: {md(found.sample_name)}")


def _other_kinds(found: Survey, take: Callable[[Answered], None]) -> None:
    if found.kinds:
        question = Question("", found.kinds)
        with st.expander(f"Read another kind of file ({len(found.kinds):,})"), st.container(horizontal=True):
            for kind in found.kinds:
                button(md(kind.label), kind, partial(take, [(question, kind)]))


def _overrides(keys: dict[str, str]) -> None:
    for column, (field, (label, shown)) in zip(st.columns(4), _CHOSEN.items(), strict=True):
        column.selectbox(
            label, list(shown), None, shown.__getitem__, key=keys[field], placeholder="As the files suggest"
        )
    for column, (field, (label, example)) in zip(st.columns(4), _TYPED.items(), strict=True):
        column.text_input(label, key=keys[field], placeholder=example)


def _save(
    source: Path, options: ConnectomeOptions, suggestion: str, take: Callable[[Answered], None]
) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the study", suggestion.split(".")[0] or "My study", 80, width=360)
        pressed = st.button("Save the study", type="primary")
    if st.session_state.get("import.cancel"):
        st.info("The import was cancelled, and nothing was saved.")
    if not pressed:
        return
    row = st.empty()
    with row.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(0.0, "Reading connectomes")
        # Any click stops this script at its next progress report, and a stopped import cleans up.
        st.button("Cancel", key="import.cancel")
    due = 0.0

    def progress(share: float, step: str) -> None:
        nonlocal due
        if time.monotonic() > due or share >= 1:
            due = time.monotonic() + 0.1
            bar.progress(min(share, 1.0), f"{step}. Keep this page open.")

    with explained():
        try:
            study = import_study(name, source, options, progress)
        except OpenQuestions as asked:  # some come up only once every file has been read
            show_questions(asked.questions, take, _SLOT)
            st.caption("Nothing was saved. Answer, or correct the files, and then save the study again.")
        else:
            renew(_SLOT)
            forget("survey")
            go("data", study=study.id)
    row.empty()
