"""The study or analysis that a page is about. A visitor is only ever given the demo's."""

import time
from dataclasses import dataclass
from typing import Any, NoReturn

import streamlit as st

from pages.widgets import display
from pages.widgets.access import offer_sign_in, signed_in, submit
from pages.widgets.links import go, link
from pages.widgets.state import show_messages
from pages.widgets.text import md
from pages.widgets.view import choose, held, hold, show_choice, unlink
from ttt_core.base.paths import entry
from ttt_core.controls.running import ControlTask
from ttt_core.controls.verdicts import PowerTask, with_verdicts
from ttt_core.data.settings import Settings
from ttt_core.demo.study import DEMO_NAMES, demo_study
from ttt_core.results.result import Result
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import Analysis, analysis_request, is_finished, list_analyses
from ttt_core.workspace.analysis_titles import analysis_titles, changed_since
from ttt_core.workspace.reopening import uses_set_aside
from ttt_core.workspace.results import DERIVED, RESULT_FILE
from ttt_core.workspace.studies import DEMO, STUDY_FILE, Study, open_study, study_names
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


def start(request: jobs.Request, test: str | None = None) -> NoReturn:
    """Show an analysis, or one of its tests, running it first if need be."""
    if is_finished(request.analysis):
        show_analysis(request.analysis, test)
    go("run", job=submit(request).id, **({"then": test} if test else {}))


def show_analysis(analysis_id: str, test: str | None) -> NoReturn:
    if test:
        go("test", analysis=analysis_id, test=test)
    go("overview", analysis=analysis_id)


def demo_button() -> None:
    if st.button("Try the demo", type="primary"):
        start(analysis_request(study_of(DEMO), Settings(edge_scaling="cohort")))


def study_page(title: str) -> Study:
    """The page's heading, with the choice of study. If the one that was asked for has gone, it stops."""
    names = (study_names() if signed_in() else {}) | {DEMO: DEMO_NAMES[DEMO]}
    wanted, lack = st.query_params.get("study"), "This study no longer exists. Choose another."
    if wanted is None and (linked := st.query_params.get("analysis")):
        wanted = next((one.study for one in list_analyses() if one.id == linked), None)
        lack = "This link's analysis has no study here. Choose one."
    else:
        wanted = wanted or held("study") or next(iter(names))
    with _heading(title):
        _show_choice("Study", "study", names, wanted)
    show_messages(drop=wanted not in names)
    if wanted not in names:
        _stop(lack if signed_in() else "This link's study may be deleted, or may need you to sign in.")
    unlink("analysis")
    return study_of(wanted)


def results_page(title: str) -> Opened:
    """The page's heading, with the choice of analysis. Without one, it says what to do and stops."""
    analyses = {analysis.id: analysis for analysis in list_analyses() if may_see(analysis.study)}
    study = st.query_params.get("study") or held("study")
    wanted = st.query_params.get("analysis") or _last_analysis(analyses, study)
    names = dated_titles(analyses)
    with _heading(title):
        if analyses:
            _show_choice("Analysis", "analysis", names, wanted)
            display.settings()
    show_messages(drop=wanted not in analyses)
    if wanted not in analyses:
        _nothing_to_show(bool(wanted), study)
    analysis = analyses[wanted]
    hold("study", analysis.study, in_address=False)
    with st.container():
        if changed := changed_since(analysis):
            st.caption(
                f":orange-badge[Study since changed] This analysis is from before a change to the study's "
                f"{'; '.join(changed)}. Run it again to take that in."
            )
    result = stored_result(analysis)
    if uses_set_aside(result):
        st.info("This analysis is hidden: it includes people who have since been set aside for confirmation.")
        link("run", "Run the analysis without them", study=analysis.study or "")
        st.stop()
    return Opened(analysis, result)


def dated_titles(analyses: dict[str, Analysis]) -> dict[str, str]:
    return {
        key: f"{name}, {time.strftime('%d %b %H:%M', time.localtime(analyses[key].created))}"
        for key, name in analysis_titles(list(analyses.values())).items()
    }


def choose_named(label: str, key: str, names: dict[str, str]) -> str:
    """`choose` among the IDs of studies or analyses."""
    return choose(label, key, list(names), **_by_name(names))


def stored_result(analysis: Analysis) -> Result:
    """With as much of its verdicts as has been computed."""
    return _load(str(analysis.folder), version_of(analysis))


def version_of(analysis: Analysis) -> tuple[int, ...]:
    """Changes with the result, when its verdicts fill in, and with its study, which names the subgroups."""
    folder = analysis.folder
    paths = [
        folder / RESULT_FILE,
        *(entry("studies", analysis.study).glob(STUDY_FILE) if analysis.study else ()),
    ]
    paths += [path for task in (ControlTask, PowerTask) for path in (folder / DERIVED).glob(f"{task.name}-*")]
    return tuple(sorted(path.stat().st_mtime_ns for path in paths))


@st.cache_resource(max_entries=3, show_spinner="Opening the results…")
def _load(folder: str, version: tuple[int, ...]) -> Result:
    return with_verdicts(Context(folder))


def study_of(study_id: str) -> Study:
    """A demo's is made if it is not there."""
    if study_id not in DEMO_NAMES:
        return open_study(study_id)
    with st.spinner("Simulating the participants…"):
        return demo_study(study_id)


def _heading(title: str) -> st.delta_generator.DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="center")
    row.title(title, anchor=False)
    return row


def _last_analysis(analyses: dict[str, Analysis], study: str | None) -> str | None:
    """The one that this session last saw, or else the newest. It is never another study's."""
    own = [key for key, one in analyses.items() if study in (None, one.study)]
    last = held("analysis")
    is_gone = last and last not in analyses
    return last if last in own or is_gone else next(iter(own), None)


def _show_choice(label: str, key: str, names: dict[str, str], wanted: str | None) -> None:
    show_choice(label, key, list(names), wanted, label_visibility="collapsed", **_by_name(names))


def _by_name(names: dict[str, str]) -> dict[str, Any]:
    # Streamlit tells options apart by what they show.
    repeated = len(set(names.values())) < len(names)
    shown = {one: f"{name} [{one[:4]}]" if repeated else name for one, name in names.items()}
    return {"format_func": shown.get, "width": 480 if max(map(len, shown.values())) < 65 else 760}


def _nothing_to_show(named: bool, study: str | None) -> NoReturn:
    running = [job for job in jobs.list_jobs() if job.active and job.ranks_tests and may_see(job.study)]
    running = [job for job in running if study in (None, job.study)]
    if named:
        st.session_state.pop("view.analysis", None)  # said once; the address, if it names it, still does
        _stop("This analysis is not here. It may be unfinished or deleted, or may need you to sign in.")
    if running:
        st.info("An analysis is running. Its results will be here when it has finished.")
        link("run", "Watch it fill in", job=running[0].id)
    elif study in (None, DEMO) or not signed_in():
        st.info("There are no results yet. Try the demo, or add your own data and run an analysis.")
        demo_button()
        link("data", "Add your own data", new="1")
    elif name := study_names().get(study):
        st.info(md(f"The study '{name}' has no results yet."))
        link("run", "Run its analysis", study=study)
    else:
        _stop("This study no longer exists.")
    _stop()


def _stop(message: str = "") -> NoReturn:
    if message:
        st.warning(message)
    if not signed_in():
        offer_sign_in()
    st.stop()
