"""A job on a page: starting it, watching it, cancelling it and resuming it."""

import time
from collections.abc import Callable

import streamlit as st

from pages.widgets.access import may_stop, submit
from pages.widgets.text import md
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import Analysis, why_not_resumable
from ttt_core.workspace.tasks import Task


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, round(seconds / 5) * 5)} seconds"
    return f"{round(seconds / 60)} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def offer(task: Task, analysis: Analysis, label: str, hold: Callable[[bool], bool] = lambda _: False) -> None:
    """For work not yet done: a button that starts it, or its progress. The page reruns when it ends.

    `hold` is told whether the button was pressed, and may keep the work from starting.
    """
    request = task.request(analysis.id, analysis.study)
    # An analysis is on show a moment before its job has queued the verdicts, so that job is looked at first.
    making = (one for one in jobs.list_jobs() if one.ranks_tests and one.analysis == analysis.id)
    job = next((one for one in making if one.active), None) or jobs.find_job(request.id)
    if job and job.active:
        watch(job.id)
        return
    if job and job.state == "finished" and st.session_state.get(f"seen.{job.id}") != job.ended:
        st.session_state[f"seen.{job.id}"] = job.ended
        st.rerun()  # it may have ended since this page looked for its output
    if job:
        say_why_stopped(job)
    pressed = st.button(label, type="primary", key=f"start.{request.id}")
    if not hold(pressed) and pressed:
        submit(request)
        st.rerun()


@st.fragment(run_every=0.5)
def watch(job_id: str, changed: Callable[[], bool] = lambda: False) -> None:
    """A progress bar with a cancel button. The whole page reruns when the job ends or `changed()` says so."""
    job = jobs.find_job(job_id)
    if job is None or not job.active or changed():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(job.share, 1.0), md(_state(job)))
        if may_stop(job) and st.button("Cancel", key=f"cancel.{job_id}"):
            jobs.cancel(job_id)
            st.rerun()


def say_why_stopped(job: jobs.Job) -> None:
    if job.state == "failed":
        st.error(md(job.error or ""))
    elif job.state == "cancelled":
        st.info("Cancelled. Whatever had been finished is kept, and is not computed again.")


def resume_pressed(job: jobs.Job) -> bool:
    """A button for a stopped job, or the reason why there is none."""
    if reason := why_not_resumable(job):
        st.caption(f"It cannot be resumed. {reason}")
        return False
    return st.button("Resume", key=f"resume.{job.id}")


def _state(job: jobs.Job) -> str:
    if job.started is None:
        return "Waiting for an earlier job to finish" if time.time() > job.submitted + 2 else "Starting"
    elapsed = time.time() - job.started
    if job.share > 0.1 and elapsed > 3:
        return f"{job.step}, about {duration(elapsed * (1 - job.share) / job.share)} to go"
    return job.step
