"""The jobs that are under way, waiting or ended."""

import time

import streamlit as st

from pages.widgets.access import may_stop, signed_in, submit
from pages.widgets.context import may_see
from pages.widgets.links import link
from pages.widgets.progress import resume_pressed, say_why_stopped, watch
from pages.widgets.text import md
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import is_finished
from ttt_core.workspace.removal import forget_job

MOST_SHOWN = 30
STATES = {
    "running": ":blue-badge[Running]",
    "queued": ":gray-badge[Queued]",
    "finished": ":green-badge[Finished]",
    "failed": ":red-badge[Failed]",
    "cancelled": ":orange-badge[Cancelled]",
}


def _show(job: jobs.Job) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        when = time.strftime("%d %b %H:%M", time.localtime(job.submitted))
        took = f", took {job.ended - job.started:,.0f} s" if job.started and job.ended else ""
        st.markdown(f"{STATES[job.state]} {md(job.title)} :gray[· {md(when + took)}]", width="stretch")
        if job.state == "finished" and job.makes_study:
            link("data", "Open the study", study=job.study or "")
        elif job.state == "finished" and is_finished(job.analysis):
            link("overview", "Open the analysis", analysis=job.analysis)
        elif job.active and job.ranks_tests:
            link("run", "Watch", job=job.id)
        elif job.state in ("failed", "cancelled") and resume_pressed(job):
            submit(jobs.request_of(job))
            st.rerun()
    if job.active:
        watch(job.id, lambda: (jobs.find_job(job.id) or job).state != job.state)
    elif job.state == "failed":
        say_why_stopped(job)


def show_jobs() -> None:
    st.subheader("Jobs", anchor=False)
    listed = [job for job in jobs.list_jobs() if may_see(job.study)]
    ended = [job for job in listed if not job.active]
    if not listed:
        whose = "" if signed_in() else " on the demo"
        st.write(f"No job has been started{whose}. Analyses, searches and checks appear here while they run.")
        return
    st.write(
        "One job runs at a time, beside any download, and goes on if you close the browser. A resumed job "
        "keeps its finished steps."
    )
    for one in [*(job for job in reversed(listed) if job.active), *ended[:MOST_SHOWN]]:
        with st.container(border=True):
            _show(one)
    if len(ended) > MOST_SHOWN:
        st.caption(f"And {len(ended) - MOST_SHOWN} older jobs.")
    own = [job for job in ended if may_stop(job)]
    if own and st.button("Clear the ended jobs from this list", help="Their results are kept."):
        for one in own:
            forget_job(one)
        st.rerun()
