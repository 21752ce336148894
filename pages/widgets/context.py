"""The study or analysis that a page is about. A visitor is only ever given the demo's."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import streamlit as st

from pages.widgets import display
from pages.widgets.access import offer_sign_in, signed_in, submit
from pages.widgets.links import go, link
from pages.widgets.view import choose
from ttt_core.data.settings import Settings
from ttt_core.demo.study import DEMO_NAME, demo_study
from ttt_core.results.result import Result
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import Analysis, analysis_request, is_finished, list_analyses
from ttt_core.workspace.reopening import uses_set_aside
from ttt_core.workspace.results import RESULT_FILE, load_result
from ttt_core.workspace.studies import DEMO, Study, open_study, study_names
from ttt_core.workspace.tasks import Context


@dataclass(frozen=True)
class Opened:
    analysis: Analysis
    result: Result
    """Shared between sessions: never change it."""

    @property
    def context(self) -> Context:
        return Context(self.analysis.folder, self.result)


def may_see(study: str | None) -> bool:
    return study == DEMO or signed_in()


def start(request: jobs.Request) -> NoReturn:
    """Show an analysis, running it first if need be."""
    if is_finished(request.analysis):
        go("overview", analysis=request.analysis)
    go("run", job=submit(request).id)


def demo_button() -> None:
    if st.button("Try the demo", type="primary"):
        start(analysis_request(_open(DEMO), Settings()))


def study_page(title: str) -> Study:
    """The page's heading, with the choice of study."""
    names = (study_names() if signed_in() else {}) | {DEMO: DEMO_NAME}
    with _heading(title):
        study_id = _choose_from("Study", "study", names)
    return _open(study_id)


def results_page(title: str) -> Opened:
    """The page's heading, with the choice of analysis. Without one, it says what to do and stops."""
    analyses = {analysis.id: analysis for analysis in list_analyses() if may_see(analysis.study)}
    wanted = st.query_params.get("analysis")
    if not analyses or (wanted and wanted not in analyses):
        st.title(title, anchor=False)
        _nothing_to_show(bool(wanted))
    names = {
        key: f"{one.name}, {time.strftime('%d %b %H:%M', time.localtime(one.created))}"
        for key, one in analyses.items()
    }
    with _heading(title):
        analysis = analyses[_choose_from("Analysis", "analysis", names)]
        display.settings()
    result = stored_result(analysis.folder)
    if uses_set_aside(result):
        st.info("This analysis is hidden: it includes people who have since been set aside for confirmation.")
        link("run", "Run the analysis without them", study=analysis.study or "")
        st.stop()
    return Opened(analysis, result)


def stored_result(folder: Path) -> Result:
    return _load(str(folder), (folder / RESULT_FILE).stat().st_mtime_ns)


@st.cache_resource(max_entries=3, show_spinner="Opening the results…")
def _load(folder: str, modified: int) -> Result:
    return load_result(folder)


def _open(study_id: str) -> Study:
    if study_id != DEMO:
        return open_study(study_id)
    with st.spinner("Simulating 302 participants…"):
        return demo_study()


def _heading(title: str) -> st.delta_generator.DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="center")
    row.title(title, anchor=False)
    return row


def _choose_from(label: str, key: str, names: dict[str, str]) -> str:
    # Streamlit tells options apart by what they show.
    repeated = len(set(names.values())) < len(names)
    shown = {one: f"{name} [{one[:4]}]" if repeated else name for one, name in names.items()}
    return choose(label, key, list(names), format_func=shown.get, label_visibility="collapsed", width=480)


def _nothing_to_show(linked: bool) -> NoReturn:
    running = [job for job in jobs.list_jobs() if job.active and job.ranks_tests and may_see(job.study)]
    if linked:
        st.info(
            "This link's analysis is not here. It may be unfinished or deleted, or may need you to sign in."
        )
        link("overview", "See the available results")
    elif running:
        st.info("An analysis is running. Its results will be here when it has finished.")
        link("run", "Watch it fill in", job=running[0].id)
    else:
        st.info("There are no results yet. Try the demo, or add your own data and run an analysis.")
        demo_button()
        link("data", "Add your own data")
    if not signed_in():
        offer_sign_in()
    st.stop()
