"""A job's process: it waits its turn, then runs the job's task."""

import os
import pkgutil
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ttt_core.base.errors import InputError, Unreachable, explain
from ttt_core.base.paths import area, entry
from ttt_core.base.progress import Progress, silent
from ttt_core.workspace.jobs import Job, Request, find_job, list_jobs, request_of, submit
from ttt_core.workspace.store import from_json

TASKS = {
    "analysis": "workspace.analyses:AnalysisTask",
    "verdicts": "controls.verdicts:VerdictsTask",
    "splits": "composites.split_store:SplitsTask",
    "composite-test": "composites.refit:PermutationTask",
    "control": "controls.running:ControlTask",
    "map": "brain_map.running:MapTask",
    "confirmation": "confirmation.task:ConfirmationTask",
    "replication": "replication.task:ReplicationTask",
    "fetch": "public_cohorts.task:FetchTask",
}
"""Where each task's class is. It is imported when its turn comes, so a waiting job takes little memory."""
_NICENESS = 10  # the pages come first


def carry_out(request: Request, progress: Progress = silent) -> None:
    from ttt_core.workspace.tasks import Context

    task = from_json(request.parameters, pkgutil.resolve_name(f"ttt_core.{TASKS[request.task]}"))
    folder = entry("analyses", request.analysis) if request.analysis else entry("studies", str(request.study))
    task.run(Context(folder, scheduler=request.scheduler, progress=progress))


def work(job: Job) -> None:
    while any(_goes_first(other, job) for other in list_jobs()):
        time.sleep(0.2)
    job, saved = job.save(state="running", started=time.time()), 0.0

    def progress(share: float, step: str) -> None:
        nonlocal job, saved
        if time.monotonic() > saved + 0.2:
            job, saved = job.save(share=float(share), step=step), time.monotonic()

    try:
        carry_out(request_of(job), progress)
        if job.ranks_tests:
            _queue_verdicts(job)
    except Exception as error:
        may_come_back = isinstance(error, Unreachable) or request_of(job).scheduler
        refused = isinstance(error, InputError) and not may_come_back
        job.save(
            state="failed", ended=time.time(), error=explain(error) or _unexpected(error), refused=refused
        )
    else:
        job.save(state="finished", ended=time.time(), share=1.0)


def _goes_first(other: Job, job: Job) -> bool:
    """A download mostly waits for the network, so it holds up only other downloads."""
    return other.active and other.submitted < job.submitted and other.makes_study == job.makes_study


def _queue_verdicts(job: Job) -> None:
    from ttt_core.controls.verdicts import VerdictsTask

    with suppress(InputError):  # with the queue full, the analysis's pages offer them
        submit(VerdictsTask().request(job.analysis, job.study, request_of(job).scheduler))


def _unexpected(error: Exception) -> str:
    """The error's own text is left out, because it could quote a participant's data."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
    return f"The program met a fault of its own ({where}). Please report it."


if __name__ == "__main__":
    os.umask(0o077)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
        with suppress(OSError):  # Linux first shares the cores between sessions, and a job has its own
            Path("/proc/self/autogroup").write_text(str(_NICENESS))
    with FileLock(area("locks") / "jobs"):  # `submit` holds it until the job is on file
        own = find_job(sys.argv[1])
    if own and own.pid in (os.getpid(), os.getppid()):  # a virtual environment on Windows adds a process
        work(own)
