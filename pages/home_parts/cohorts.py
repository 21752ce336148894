"""The public cohorts on offer, each with its download or, once it is a study, its question."""

import streamlit as st

from pages.widgets.access import signed_in, submit
from pages.widgets.cohorts import question_buttons
from pages.widgets.links import link
from pages.widgets.progress import say_why_stopped, watch
from pages.widgets.text import as_path, bullets, explained, md, say
from ttt_core.base.paths import entry
from ttt_core.base.wording import counted
from ttt_core.public_cohorts.catalogue import COHORTS, UNTRIED, PublicCohort
from ttt_core.public_cohorts.task import FetchTask, what_is_contacted
from ttt_core.workspace import jobs
from ttt_core.workspace.studies import Study, open_study


def public_cohorts() -> None:
    st.subheader("Or ask a public cohort", anchor=False)
    fetches = [job for job in jobs.list_jobs() if job.makes_study] if signed_in() else []
    for column, cohort in zip(st.columns(len(COHORTS), border=True), COHORTS.values(), strict=True):
        with column, explained():
            st.markdown(f"**{cohort.name}**")
            say(cohort.contents)
            bullets(f"{name}: {text}." for name, text in cohort.terms.items())
            job = next((job for job in fetches if job.study == cohort.id), None)
            if not signed_in():
                st.caption("Sign in to download it.")
            elif job and job.active:
                watch(job.id)
            elif entry("studies", cohort.id).exists():
                _next_step(open_study(cohort.id))
            else:
                _offer(cohort, job)
    st.caption(UNTRIED)


def _offer(cohort: PublicCohort, stopped: jobs.Job | None) -> None:
    if stopped:
        say_why_stopped(stopped)
    download = FetchTask(cohort.id).job()
    verb = "Resume the download of" if entry("downloads", cohort.id).exists() else "Download"
    request = download if st.button(f"{verb} {cohort.name}") else None
    st.caption(md(what_is_contacted(cohort)))
    with st.expander("I have its files already"), st.form(f"folder.{cohort.id}", border=False):
        files = [str(cohort.reading.pattern), *cohort.tables, *filter(None, [cohort.atlas])]
        say(f"Anywhere in the folder: {', '.join(files)}.")
        folder = st.text_input(f"Folder of {cohort.name} on this computer")
        if st.form_submit_button("Read the folder") and (path := as_path(folder)):
            request = FetchTask(cohort.id, str(path.absolute())).job()
    if request:
        submit(request)
        st.rerun()


def _next_step(study: Study) -> None:
    if study.expected:
        st.info("It has arrived, but some of its columns could not be told from their names.")
        link("data", f"Choose {counted(len(study.expected), 'column')}", study=study.id)
    elif not study.networks:
        st.info("It has arrived, but has no networks yet.")
        link("networks", "Add its atlas and networks", study=study.id)
    else:
        question_buttons(study)
