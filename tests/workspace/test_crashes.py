import subprocess
import sys
import time

import numpy as np
import pandas as pd

from tests.cohorts import analysed, simulate
from tests.dashboard import ROOT
from ttt_core import load_result
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.studies import open_study, study_names


def test_kill_9_at_20_random_moments(tmp_path, workspace):
    cohort, rng = simulate(), np.random.default_rng(0)
    cohort.save(tmp_path)
    first = cohort.study()
    earlier = load_result(analysed(first).folder).summary
    for activity in ["run"] * 8 + ["import", "save"] * 6:
        command = [sys.executable, "-m", "tests.workspace.busy", tmp_path, first.id, activity]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline().strip() == b"ready"
            time.sleep(rng.uniform(0, 0.7 if activity == "run" else 0.15))
            assert process.poll() is None
            process.kill()
        for study_id in study_names():
            np.testing.assert_array_equal(open_study(study_id).connectomes.edges, first.connectomes.edges)
        assert len(open_study(first.id).cohort().rows) == 60
    assert len(study_names()) > 1
    summaries = [load_result(analysis.folder).summary for analysis in list_analyses()]
    assert any(summary.equals(earlier) for summary in summaries)
    resumed = load_result(analysed(open_study(first.id), repeats=150, permutations=300).folder)
    pd.testing.assert_frame_equal(
        resumed.summary, cohort.rank(repeats=150, permutations=300).summary, atol=1e-6
    )
    cohort.study()
    assert not list((workspace / "scratch").iterdir())
