import io
import time
from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.studies_parts.importing import offer_import
from pages.studies_parts.jobs import show_jobs
from pages.widgets.access import offer_sign_in, signed_in
from pages.widgets.display import download
from pages.widgets.links import link
from pages.widgets.text import as_path, explained, md, say
from pages.widgets.view import held, hold
from ttt_core.base.changes import Change
from ttt_core.base.paths import workspace
from ttt_core.workspace.analyses import Analysis, list_analyses, rename_analysis
from ttt_core.workspace.analysis_titles import analysis_titles
from ttt_core.workspace.removal import delete_analysis, delete_study
from ttt_core.workspace.studies import DEMOS, open_study, rename_study, study_names
from ttt_core.workspace.transfer import SUFFIX, export, export_to, exported_files, study_of

MOST_DOWNLOAD_BYTES = 1e9  # a download is held in memory


def is_gone(item: str) -> bool:
    """A dialog outlives what it was opened for, if another tab deletes that."""
    if gone := item not in (*study_names(), *(one.id for one in list_analyses())):
        st.warning("This study or analysis no longer exists.")
    return gone


@st.dialog("Rename")
def rename(name: str, save: Callable[[Change], object]) -> None:
    with explained(), st.form("rename", border=False):
        new = st.text_input("Name", name, max_chars=120).strip()
        if st.form_submit_button("Save", type="primary") and new:
            save(Change(name, new))
            st.rerun()


@st.dialog("Export")
def offer_export(item: str, name: str) -> None:
    if is_gone(item):
        return
    holds = {item: "the study and its analyses", None: "this result"}.get(
        study_of(item), "this analysis and its study, with the connectomes, tables and composites"
    )
    st.write(f"One file with {holds}. **It holds participants' data.**")
    stats = [path.stat() for path in exported_files(item).values()]
    size = sum(stat.st_size for stat in stats)

    def content() -> bytes:
        export(item, file := io.BytesIO())
        return file.getvalue()

    if size <= MOST_DOWNLOAD_BYTES:
        version = f"{item}{[stat.st_mtime_ns for stat in stats]}"
        download(
            f"Download ({max(size / 1e6, 1):,.0f} MB)", f"{name}{SUFFIX}", content, version, type="primary"
        )
    with st.form("export", border=False):
        folder = st.text_input("Save it in a folder on this computer")
        if st.form_submit_button("Save") and (target := as_path(folder)):
            path = target / f"{item}-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIX}"
            with st.spinner("Writing the file…"):
                export_to(item, path)
            st.success(f"Saved as {md(str(path))}")


@st.dialog("Delete")
def confirm_delete(item: str, question: str, delete: Callable[[], None]) -> None:
    if is_gone(item):
        return
    say(question, "This cannot be undone. Your original files are not touched.")
    if st.button("Delete for good", type="primary", key=f"sure.{item}"):
        delete()
        if held("study") == item:
            hold("study", None)
        if held("analysis") not in [one.id for one in list_analyses()]:
            hold("analysis", None)
        st.cache_resource.clear()
        st.cache_data.clear()
        st.rerun()


def show_analysis(analysis: Analysis, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        made = time.strftime("%d %b %Y %H:%M", time.localtime(analysis.created))
        with st.container():
            link("overview", md(f"{title}, {made}"), analysis=analysis.id)
        if st.button("Rename", key=f"rename.{analysis.id}", type="tertiary"):
            rename(analysis.name, partial(rename_analysis, analysis.id))
        if st.button("Export", key=f"export.{analysis.id}", type="tertiary"):
            offer_export(analysis.id, analysis.name)
        if st.button("Delete", key=f"delete.{analysis.id}", type="tertiary"):
            question = f"Delete '{title}', with its searches and controls?"
            confirm_delete(analysis.id, question, partial(delete_analysis, analysis))


def show_study(study_id: str, name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(md(name), anchor=False)
        if study_id not in DEMOS and st.button("Rename", key=f"rename.{study_id}"):
            rename(name, partial(rename_study, study_id))
        if st.button("Export", key=f"export.{study_id}"):
            offer_export(study_id, name)
        if st.button("Delete", key=f"delete.{study_id}"):
            question = f"Delete '{name}', with its networks, composites, analyses, jobs and cached results?"
            confirm_delete(study_id, question, partial(delete_study, study_id))
    with explained():
        study = open_study(study_id)
        people, runs = study.connectomes.present.shape
        say(
            f"Participants: {people:,}. Runs: {runs}. Nodes: {study.connectomes.n_nodes}.",
            f"Tests: {len(study.choices.tests or ())}. Networks: {len(study.networks)}.",
        )
    with st.container(horizontal=True):
        for page, label in ("data", "Data"), ("networks", "Networks"), ("run", "Run"):
            link(page, label, study=study_id)


def show_studies() -> None:
    names, analyses = study_names(), list_analyses()
    titles = analysis_titles(analyses)
    if not names and not analyses:
        st.info("Nothing is saved yet. Add your own data, or import an exported study below.")
        link("data", "Add your data")
    for key, name in names.items():
        with st.container(border=True):
            show_study(key, name)
            for one in (one for one in analyses if one.study == key):
                show_analysis(one, titles[one.id])
    if loose := [one for one in analyses if one.study not in names]:
        with st.container(border=True):
            st.subheader("Results without a study", anchor=False)
            for one in loose:
                show_analysis(one, titles[one.id])

    offer_import()
    st.caption(f"All of this is kept in {md(str(workspace()))}, which only you can read.")


st.title("Studies", anchor=False)
with st.container(), explained():
    if signed_in():
        show_studies()
    else:
        st.info("You are not signed in, so only the demo's jobs are shown. Any others go on running.")
        offer_sign_in()
show_jobs()
