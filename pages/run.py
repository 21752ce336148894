from dataclasses import replace

import streamlit as st

from pages.run_parts.checks import check, forecast
from pages.run_parts.settings import advanced_settings, network_choice
from pages.widgets.access import offer_sign_in, signed_in
from pages.widgets.context import may_see, show_analysis, start, study_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.progress import duration, resume_pressed, say_why_stopped, watch
from pages.widgets.questions import table_questions
from pages.widgets.state import button
from pages.widgets.text import say, show_error
from pages.widgets.view import choose, hold
from ttt_core.base.errors import InputError
from ttt_core.base.questions import OpenQuestions
from ttt_core.data.settings import Settings
from ttt_core.figures.rankings import ranking_figure, ranking_legend
from ttt_core.model.cost import seconds
from ttt_core.model.memory import threads_that_fit
from ttt_core.readers.matching.cohort import count_reasons
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, is_finished, partial_folder
from ttt_core.workspace.reopening import uses_set_aside
from ttt_core.workspace.results import RESULT_FILE, load_result
from ttt_core.workspace.studies import Study, open_study

VISITOR_SECONDS = 900
PRESSED = st.session_state.pop("run.pressed", False)


def show_job(job: jobs.Job, analysis_id: str) -> None:
    st.title("Run", anchor=False)
    if is_finished(analysis_id):
        show_analysis(analysis_id, st.query_params.get("then"))
    hold("study", job.study, in_address=False)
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
            if resume_pressed(job):
                start(jobs.request_of(job), st.query_params.get("then"))
            link("run", "Change the settings", study=job.study or "")
    if drawn is None:
        if job.active:
            st.caption(
                "Rankings appear after the first repeats. You can reload or leave this page meanwhile."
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
        st.warning(f"Partial: {len(result.arrays.r2)} of {result.settings.repeats} repeats. Verdicts follow.")
    chart(ranking_figure(result, "network", [network], "r2"), "partial ranking", network)
    st.caption(ranking_legend(result, "network"))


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
    chosen = replace(study, choices=choices, networks=networks)
    with summary:
        try:
            offer_run(study, chosen, settings, scheduler)
        except OpenQuestions as asked:
            table_questions(study, study.read_tables(), asked.questions)
        except InputError as refusal:
            show_error(refusal)
            link("data", "Check the data", study=study.id)


def offer_run(study: Study, chosen: Study, settings: Settings, scheduler: str | None) -> None:
    """`chosen` is the study with this page's choices."""
    if not chosen.choices.tests:
        raise InputError("Every test is left out. Keep at least one, under Advanced.")
    prepared, size, settings = check(chosen, settings)
    record, cohort = prepared.provenance, prepared.cohort
    fewest = int(cohort.scores[list(prepared.tests)].count().min())
    say(
        f"Tests: {size.tests}. Networks: {size.networks}. Runs: {len(cohort.runs)}.",
        (f"Participants: {size.participants:,}" if cohort.people is None else cohort.headcount())
        + (f" (as few as {fewest:,} for a test with missing scores)." if fewest < size.participants else "."),
        f"Effects removed first: {', '.join(cohort.covariates) or 'none'}.",
    )
    left_out = (
        [f"Left out: {len(record.left_out):,} ({count_reasons(record.left_out)})."] if record.left_out else []
    )
    left_out += [f"The test '{test.name}' is left out: {test.reason}." for test in record.tests_left_out]
    if left_out:
        say(*left_out)
    design = f"{settings.repeats} × {settings.folds}-fold cross-validation"
    design = f"Holding out each of {settings.folds} sites" if chosen.choices.new_sites else design
    say(
        f"{design} with {settings.permutations:,} "
        f"permutations will take about {duration(seconds(size, settings))} on this computer.",
        "The cluster may be quicker." if scheduler else "",
    )
    threads_that_fit(size, settings, 0 if scheduler else None)
    if not signed_in() and seconds(size, settings) > VISITOR_SECONDS:
        raise InputError("That would keep this computer busy for long. Sign in, or choose fewer repeats.")

    def press() -> None:
        if open_study(study.id).setup != study.setup:
            raise InputError("The study has changed since this page was drawn. Check it, and start again.")
        st.session_state["run.pressed"] = True

    button("Run the analysis", study.id, press, type="primary")
    if PRESSED:
        start(analysis_request(chosen, settings, scheduler))
    say(*forecast(chosen, prepared, settings))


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
elif wanted:
    st.title("Run", anchor=False)
    st.warning("This run is not here. It may have been deleted with its study, or may need you to sign in.")
    link("overview", "See the results")
    if not signed_in():
        offer_sign_in()
else:
    show_settings()
    for job in (job for job in own_jobs if job.active):
        link("run", "An analysis is under way. Watch it", job=job.id)
