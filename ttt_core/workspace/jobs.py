"""Slow work in processes of its own, which outlive a reload of the page and a restart of the server."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import PACKAGE, area, entry, workspace
from ttt_core.workspace import migrations
from ttt_core.workspace.files import remove_folder
from ttt_core.workspace.store import Json, read_json, write_json

State = Literal["queued", "running", "finished", "failed", "cancelled"]
ANALYSIS = "analysis"
"""The name of the task that ranks a study's tests."""
NO_ANALYSIS = ""
"""The `analysis` of a job that makes a study."""
MOST_WAITING = 12
_KILLED = "The job's process was stopped, by a restart or a lack of memory or disk space. It can be resumed."
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    # A hidden console of its own, so that closing the dashboard's does not end the job.
    _DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS}
_BY_VISITOR = "visitor"


@dataclass(frozen=True)
class Request:
    """A `Task` by its name and parameters, as `Task.request` gives it.

    `study` is the ID of the study that the job reads or makes, if there is one, and `analysis` that of the
    analysis which it makes or adds to, or `NO_ANALYSIS`.
    """

    task: str
    parameters: Json
    title: str
    study: str | None
    analysis: str
    scheduler: str | None = None

    @property
    def id(self) -> str:
        """Identical requests are one job, wherever it is computed."""
        return content_hash(self.task, self.parameters, self.analysis)[:16]


@dataclass(frozen=True)
class Job:
    id: str
    task: str
    title: str
    study: str | None
    analysis: str
    submitted: float
    pid: int
    process_started: float
    """With `pid`, this tells the job's process from a later one of the same number."""
    state: State = "queued"
    share: float = 0.0
    step: str = "Starting"
    started: float | None = None
    ended: float | None = None
    error: str | None = None
    refused: bool = False
    """Whether it failed for its input, and not for the state of the computer."""

    @property
    def folder(self) -> Path:
        return entry("jobs", self.id)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def ranks_tests(self) -> bool:
        return self.task == ANALYSIS

    @property
    def makes_study(self) -> bool:
        return self.analysis == NO_ANALYSIS

    @property
    def by_visitor(self) -> bool:
        """Whether only people who had not signed in asked for it."""
        return (self.folder / _BY_VISITOR).exists()

    def save(self, **changes: Any) -> "Job":
        job = replace(self, **changes)
        write_json(self.folder / "job.json", job, durable=False)
        return job


def submit(request: Request, by_visitor: bool = False) -> Job:
    """Queue the request, unless it is queued or running already."""
    with FileLock(area("locks") / "jobs"):
        active = {job.id: job for job in list_jobs() if job.active}
        folder = entry("jobs", request.id)
        if not by_visitor:
            (folder / _BY_VISITOR).unlink(missing_ok=True)
        if request.id in active:
            return active[request.id]
        if len(active) >= MOST_WAITING:
            raise InputError(f"{len(active)} jobs are waiting already. Let some finish, or cancel some.")
        folder.mkdir(exist_ok=True)
        if by_visitor:
            (folder / _BY_VISITOR).touch()
        write_json(folder / "request.json", request)
        process = subprocess.Popen(
            [sys.executable, "-m", "ttt_core.commands.worker", request.id],
            cwd=PACKAGE.parent,
            env=os.environ | {"TTT_WORKSPACE": str(workspace())},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **_DETACHED,
        )
        born = psutil.Process(process.pid).create_time()
        threading.Thread(target=process.wait, daemon=True).start()
        about = request.id, request.task, request.title, request.study, request.analysis
        return Job(*about, submitted=time.time(), pid=process.pid, process_started=born).save()


def request_of(job: Job) -> Request:
    return read_json(job.folder / "request.json", Request, migrations.request)


def find_job(job_id: str) -> Job | None:
    job = _read(job_id)
    if job and job.active and _process(job) is None:
        job = _read(job_id)  # it may have ended properly since the first look
        if job and job.active and _process(job) is None:
            return replace(job, state="failed", error=_KILLED)
    return job


def list_jobs() -> list[Job]:
    """Newest first."""
    jobs = (find_job(path.parent.name) for path in area("jobs").glob("*/job.json"))
    return sorted(filter(None, jobs), key=lambda job: job.submitted, reverse=True)


def cancel(job_id: str) -> None:
    """Stop the job at once. All that a job writes is written atomically, so this damages nothing."""
    with FileLock(area("locks") / "jobs"):
        job = find_job(job_id)
        if job and job.active and (process := _process(job)):
            with suppress(psutil.Error):
                for child in process.children():  # in a virtual environment on Windows, one does the work
                    child.kill()
            with suppress(psutil.NoSuchProcess):
                process.kill()
            while _process(job):
                time.sleep(0.01)
            if (last := _read(job_id)) and last.active:
                last.save(state="cancelled", ended=time.time())


def forget(job_id: str) -> None:
    cancel(job_id)
    remove_folder(entry("jobs", job_id))


def _read(job_id: str) -> Job | None:
    try:
        return read_json(entry("jobs", job_id) / "job.json", Job, migrations.job)
    except (OSError, InputError):
        return None


def _process(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        if abs(process.create_time() - job.process_started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
