import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.cohorts import simulate, update_study
from tests.dashboard import app_test, text_of, wait_until
from ttt_core import Settings, load_result
from ttt_core.data.choices import Choices
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, open_analysis, partial_folder
from ttt_core.workspace.store import read_json, write_json

LONG = Settings(repeats=300, permutations=300)


@pytest.fixture(autouse=True)
def no_job_outlives_its_test(workspace):
    yield
    for job in jobs.list_jobs():
        jobs.cancel(job.id)


def ended(job):
    return wait_until(lambda: not (now := jobs.find_job(job.id)).active and now)


def test_jobs_take_turns_and_identical_requests_share_one(signed_in):
    study = simulate().study()
    first = jobs.submit(analysis_request(study, Settings(repeats=1000, folds=60)))
    second = jobs.submit(analysis_request(study, Settings(repeats=2, permutations=0)))
    assert jobs.submit(analysis_request(study, Settings(repeats=1000, folds=60))).pid == first.pid
    wait_until(lambda: jobs.find_job(first.id).share > 0)
    assert [job.state for job in jobs.list_jobs()] == ["queued", "running"]
    assert "Queued" in text_of(app_test("studies"))
    jobs.cancel(first.id)
    assert (ended(first).state, ended(second).state) == ("cancelled", "finished")


def test_a_killed_job_says_so_shows_its_partial_result_and_resumes(signed_in):
    cohort = simulate()
    request = analysis_request(cohort.study(), LONG)
    job = jobs.submit(request)
    wait_until((partial_folder(request.analysis) / "result.npz").exists)
    psutil.Process(job.pid).kill()
    assert ended(job).state == "failed"
    partial = load_result(partial_folder(request.analysis))
    assert partial.partial
    assert partial.summary["p"].isna().all()
    page = app_test("run", job=job.id)
    assert "process was stopped" in page.error[0].value
    assert "Partial:" in page.warning[0].value
    next(button for button in page.button if button.label == "Resume").click().run()
    assert ended(job).state == "finished"
    resumed = load_result(open_analysis(request.analysis).folder)
    pd.testing.assert_frame_equal(
        resumed.summary, cohort.rank(repeats=300, permutations=300).summary, atol=1e-6
    )
    assert not partial_folder(request.analysis).exists()


def test_a_failure_is_listed_with_its_cause(signed_in):
    study = replace(simulate().study(), choices=Choices(tests=("absent",)))
    assert ended(jobs.submit(analysis_request(study, LONG))).state == "failed"
    assert "there is no column 'absent'" in text_of(app_test("studies"))


def test_an_unexpected_failure_quotes_no_data():
    job = jobs.submit(jobs.Request("sub-0042", {}, "Broken", None, "none"))
    assert ended(job).error.startswith("The program met a fault of its own (KeyError in worker.py")
    assert "sub-0042" not in ended(job).error


@pytest.mark.posix("a limit on the size of files")
def test_a_full_disk_is_a_message_and_damages_nothing(tmp_path):
    """A limit on the size of files stands in for the disk."""
    arguments = ["run", *simulate(n_nodes=12, n_runs=1).save(tmp_path), "--out", str(tmp_path / "out")]
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)); "
    command = "import sys; from ttt_core.cli import main; sys.exit(main())"
    subprocess.run(
        [sys.executable, "-c", command, *arguments, "--repeats", "2"], check=True, capture_output=True
    )
    before = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    done = subprocess.run(
        [sys.executable, "-c", limited + command, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "ttt: The disk is full." in done.stderr
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_file_can_be_replaced_while_it_is_read(tmp_path):
    """As a job's is by a page. Windows denies access to whichever comes second."""
    write_json(path := tmp_path / "job.json", {"share": 0})
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [write_json(path, {"share": n}, durable=False) for n in range(100)])
        while not writing.done():
            assert "share" in read_json(path, dict)
            time.sleep(0.001)
        writing.result()


def test_a_job_has_a_terminal_of_its_own():
    """So that closing the dashboard's does not end it."""
    job = jobs.submit(analysis_request(simulate().study(), LONG))
    if os.name == "posix":
        assert os.getsid(job.pid) != os.getsid(0)
        return
    jobs.cancel(job.id)
    dashboard = f"""
import ctypes, os, time
from ttt_core.workspace import jobs
job = jobs.submit(jobs.request_of(jobs.find_job("{job.id}")))
while jobs.find_job(job.id).state == "queued":
    time.sleep(0.1)
ctypes.windll.kernel32.GetConsoleProcessList(sharing := (ctypes.c_ulong * 64)(), 64)
assert os.getpid() in sharing and job.pid not in sharing, list(sharing)
"""
    subprocess.run([sys.executable, "-c", dashboard], check=True, creationflags=subprocess.CREATE_NO_WINDOW)


@pytest.mark.posix("sessions")
@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="cores are not shared by session")
def test_a_job_gives_way_to_the_pages_in_other_sessions_too():
    job = jobs.submit(analysis_request(simulate().study(), LONG))
    wait_until(lambda: jobs.find_job(job.id).state == "running")
    assert psutil.Process(job.pid).nice() >= 10
    assert Path(f"/proc/{job.pid}/autogroup").read_text().split()[-1] == "10"


def test_partial_plots_are_hidden_once_their_people_are_set_aside(signed_in):
    study = simulate().study()
    job = jobs.submit(request := analysis_request(study, LONG))
    wait_until((partial_folder(request.analysis) / "result.npz").exists)
    jobs.cancel(job.id)
    assert app_test("run", job=job.id).get("plotly_chart")
    update_study(study.id, set_aside=(3,))
    page = app_test("run", job=job.id)
    assert not page.get("plotly_chart")
    assert "since been set aside" in text_of(page)
