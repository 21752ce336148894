from dataclasses import replace

import streamlit as st

from pages.run_parts.settings import advanced_settings, network_choice
from pages.widgets.access import signed_in
from pages.widgets.context import may_see, start, study_page
from pages.widgets.display import chart
from pages.widgets.links import go, link
from pages.widgets.progress import duration, say_why_stopped, watch
from pages.widgets.questions import is_asking
from pages.widgets.rankings import legend
from pages.widgets.text import explained, say
from pages.widgets.view import choose
from ttt_core.base.errors import InputError
from ttt_core.figures.rankings import ranking_figure
from ttt_core.model.cost import Size, seconds
from ttt_core.model.memory import threads_that_fit
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, is_finished, partial_folder
from ttt_core.workspace.reopening import uses_set_aside
from ttt_core.workspace.results import RESULT_FILE, load_result

VISITOR_SECONDS = 900


def show_job(job: jobs.Job, analysis_id: str) -> None:
    st.title("Run", anchor=False)
    if is_finished(analysis_id):
        go("by_network", analysis=analysis_id)
    say(job.title)
    partial = partial_folder(analysis_id)

    def written() -> int | None:
        try:
            return (partial / RESULT_FILE).stat().st_mtime_ns
        except FileNotFoundError:
            return None

    drawn = written()
    if job.active:
        watch(job.id, lambda: written() != drawn)
    else:
        say_why_stopped(job)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Resume", type="primary"):
                start(jobs.request_of(job))
            link("run", "Change the settings", study=job.study or "")
    if drawn is None:
        if job.active:
            st.caption(
                "Box plots appear after the first repeats. You can reload or leave this page meanwhile."
            )
        return
    try:
        result = load_result(partial)
    except (InputError, FileNotFoundError):  # the job has just finished and cleared it away
        return
    if uses_set_aside(result):
        st.info("The plots are hidden: they include people who have since been set aside for confirmation.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        network = choose("Network", "network", result.network_names, width=360)
        st.warning(
            f"Partial: {len(result.arrays.r2)} of {result.settings.repeats} repeats. Stars come at the end."
        )
    chart(ranking_figure(result, "network", [network], "r2"), "partial ranking", network)
    legend(result, "network")


def show_settings() -> None:
    study = study_page("Run")
    if not study.tables:
        st.info("This study has no scores yet. Add a table, and mark which columns are tests.")
        link("data", "Add scores", study=study.id)
        return
    if not study.choices.tests:
        st.info("No column of this study's table is chosen as a test yet.")
        link("data", "Choose the tests", study=study.id)
        return
    networks = network_choice(study)
    if not networks:
        st.info("There is no network to analyse yet. Choose at least one.")
        link("networks", "Define networks", study=study.id)
        return
    summary = st.container()
    choices, settings, scheduler = advanced_settings(study)
    connectomes = study.connectomes
    runs = len(choices.runs or connectomes.runs)
    edges = [network.edge_mask(connectomes.n_nodes) for network in networks]
    size = Size.of(len(connectomes.present) - len(study.set_aside), len(choices.tests or ()), runs, edges)
    if choices.fold_column:
        settings = replace(settings, repeats=1)
    with summary:
        say(
            f"Tests: {size.tests}. Networks: {size.networks}. Runs: {runs}.",
            f"Participants: up to {size.participants:,}.",
            f"Effects removed first: {', '.join(choices.covariates) or 'none'}.",
        )
        say(
            f"{settings.repeats} × {settings.folds}-fold cross-validation with {settings.permutations:,} "
            f"permutations will take about {duration(seconds(size, settings))} on this computer.",
            "The cluster may be quicker." if scheduler else "",
        )
        with explained():
            threads_that_fit(size, settings, 0 if scheduler else None)
            if not signed_in() and seconds(size, settings) > VISITOR_SECONDS:
                raise InputError(
                    "That would keep this computer busy for long. Sign in, or choose fewer repeats."
                )
            chosen = replace(study, choices=choices, networks=networks)
            pressed = st.button("Run the analysis", type="primary", disabled=not size.tests)
            if not is_asking(study, "run", chosen.cohort, pressed) and pressed:
                start(analysis_request(chosen, settings, scheduler))


own_jobs = [job for job in jobs.list_jobs() if job.ranks_tests and may_see(job.study)]
wanted = st.query_params.get("job")
if wanted is None and "study" not in st.query_params:
    wanted = next((job.id for job in reversed(own_jobs) if job.active), None)
if job := next((job for job in own_jobs if job.id == wanted), None):
    if st.query_params.get("job") != job.id:
        st.query_params["job"] = job.id
    show_job(job, job.analysis)
    if job.active:
        link("run", "Set up another analysis", study=job.study or "")
else:
    show_settings()
    for job in (job for job in own_jobs if job.active):
        link("run", "An analysis is under way. Watch it", job=job.id)
