"""Against a real `dask scheduler` with two `dask worker` processes on loopback."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import simulate
from tests.dashboard import ROOT, app_test, wait_until
from ttt_core import load_result, open_splits
from ttt_core.cli import main
from ttt_core.controls.verdicts import VerdictsTask
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.results import DERIVED

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    file, processes = tmp_path / "scheduler.json", []

    def start(*words):
        common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *words, *common, "--scheduler-file", file]
        processes.append(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL))

    start("scheduler", "--port", "0")
    for _ in range(2):
        start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
    try:
        address = json.loads(wait_until(lambda: file.exists() and file.read_text()))["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, processes[1:], client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_cluster_gives_the_local_result_even_if_a_worker_dies(cluster, tmp_path, signed_in):
    address, workers, client = cluster
    cohort, options = simulate(), {"repeats": 120, "permutations": 240}
    cohort.table.loc[[2, 9], "speed"] = None
    local = cohort.rank(**options).summary

    def kill_one(share, step):
        if 0.1 < share < 0.9 and workers[0].poll() is None:
            workers[0].kill()

    remote = cohort.rank(scheduler=address, progress=kill_one, **options)
    assert workers[0].wait(5) == -9
    pd.testing.assert_frame_equal(remote.summary, local, atol=1e-6)

    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_run()
    files = [
        *cohort.save(tmp_path),
        "--covariates",
        "age,site",
        "--folds",
        "3",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(["run", *files, "--repeats", "2", "--permutations", "0", "--scheduler", address]) == 0
    pd.testing.assert_frame_equal(
        load_result(tmp_path / "out").summary, cohort.rank(folds=3).summary, atol=1e-6
    )
    assert tasks_run() > before

    def cancel(share, step):
        if step.startswith("Split") and share > 0.5:
            raise KeyboardInterrupt

    out, twin = tmp_path / "out", shutil.copytree(tmp_path / "out", tmp_path / "twin")
    with pytest.raises(KeyboardInterrupt):
        open_splits(out, 1, scheduler=address, progress=cancel)
    assert len(list(out.glob(f"{DERIVED}/.splits*/part-*.npz"))) > 20
    search = "search", "--kind", "forward", "--repeats", "1"
    for command, *words in ("verdicts",), search, (*search, "--edge-scaling", "cohort"):
        before = tasks_run()
        assert main([command, str(out), *words, "--scheduler", address]) == 0
        assert tasks_run() > before
        assert main([command, str(twin), *words]) == 0
    stored = list(twin.glob(f"{DERIVED}/*.npz"))
    assert len(stored) == 4
    for path in stored:
        with np.load(path) as here, np.load(out / DERIVED / path.name) as there:
            np.testing.assert_equal(dict(there), dict(here))

    before, page = tasks_run(), app_test("run", study=cohort.study().id)
    page.text_input("run.scheduler").set_value(address)
    page.button[0].click().run()
    wait_until(lambda: [job.state for job in jobs.list_jobs()] == ["finished"] * 2)
    verdict_job = jobs.list_jobs()[0]
    assert jobs.request_of(verdict_job).scheduler == address
    assert (
        verdict_job.id == VerdictsTask().request(verdict_job.analysis, verdict_job.study).id
    )  # pages find it
    assert load_result(list_analyses()[0].folder).settings.repeats == 100
    assert tasks_run() > before


def test_a_wrong_address_is_named(tmp_path, capsys):
    assert main(["run", *simulate().save(tmp_path), "--out", str(tmp_path), "--scheduler", "no://such"]) == 2
    assert "No Dask scheduler answers at 'no://such'" in capsys.readouterr().err
