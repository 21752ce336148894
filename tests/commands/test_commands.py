import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import REFERENCE, simulate
from ttt_core import Measure, demo, load_result
from ttt_core.base.table_files import csv_text
from ttt_core.cli import main

QUICK = ["--repeats", "2", "--permutations", "20"]
ABIDE_TESTS = "FIQ,VIQ,PIQ,ADOS_TOTAL,SRS_RAW_TOTAL"


def ttt(*words):
    return main(list(map(str, words)))


def test_run_writes_the_documented_files(tmp_path, capsys):
    cohort, out = simulate(), tmp_path / "out"
    cohort.table.loc[4, "age"] = cohort.table.loc[7, "speed"] = np.nan
    assert ttt("run", *cohort.save(tmp_path), "--covariates", "age, SITE", *QUICK, "--out", out) == 0
    printed = capsys.readouterr()
    assert printed.out == (out / "summary.csv").read_text()
    assert "Using 59 participants; left out 1 (missing covariate age: 1)." in printed.err
    tables = {name: pd.read_csv(out / f"{name}.csv") for name in ("summary", "repeats", "predictions")}
    assert {name: (",".join(table), len(table)) for name, table in tables.items()} == {
        "summary": ("network,test,n,r2,r2_low,r2_high,r,p,q_tests,q_networks", 6),
        "repeats": ("network,test,repeat,r2,r", 12),
        "predictions": ("network,test,participant,observed,predicted", 2 * (3 * 59 - 1)),
    }
    pd.testing.assert_frame_equal(tables["summary"], cohort.rank(permutations=20).summary, atol=1e-6)
    pd.testing.assert_frame_equal(tables["summary"], load_result(out).summary, atol=1e-7)
    record = json.loads((out / "run.json").read_text())
    assert record["left_out"]["participants"] == [
        {"participant": "sub-005", "reason": "missing covariate age"}
    ]
    assert record["settings"]["permutations"] == 20
    assert (
        len(record["inputs"]["connectomes"]["sha256"]) == len(record["inputs"]["scores"][0]["sha256"]) == 64
    )


def test_the_order_of_files_and_rows_changes_nothing(tmp_path, capsys):
    cohort, order, printed = simulate(), np.random.default_rng(0).permutation(60), []
    for _ in range(2):
        ttt("run", *cohort.save(tmp_path), "--covariates", "site,age", *QUICK, "--out", tmp_path / "out")
        printed.append(capsys.readouterr().out)
        cohort.matrices, cohort.table = cohort.matrices[order], cohort.table.iloc[order]
    assert printed[0] == printed[1] != ""


def test_reference_files_with_fixed_folds(tmp_path):
    files = {"connectomes": "connectomes.npz", "scores": "scores.csv", "networks": "networks.csv"}
    given = [word for option, name in files.items() for word in (f"--{option}", REFERENCE / name)]
    options = "--covariates", "age,sex,education,site", "--fold-column", "fold", "--permutations", 0
    assert ttt("run", *given, *options, "--covariate-shape", "linear", "--out", tmp_path) == 0
    expected = pd.read_csv(REFERENCE / "expected_predictions.csv").query("covariates != 'none'")
    both = pd.read_csv(tmp_path / "predictions.csv").merge(expected, on=["network", "test", "participant"])
    assert len(both) == 812
    np.testing.assert_allclose(both["predicted_x"], both["predicted_y"], atol=1e-5)
    assert pd.read_csv(tmp_path / "summary.csv")[["p", "q_tests", "q_networks"]].isna().all(axis=None)


def test_abide_as_downloaded(real_data, tmp_path, capsys):
    abide = real_data / "abide"
    ttt(
        *("run", "--connectomes", abide / "timeseries.zip", "--networks", abide / "networks.csv"),
        *("--scores", abide / "phenotypes.csv", "--scores", abide / "folds.csv", "--fold-column", "fold"),
        *("--tests", ABIDE_TESTS, "--covariates", "AGE_AT_SCAN,SEX,SITE_ID", "--out", tmp_path),
        *("--covariate-shape", "linear"),
    )
    printed = capsys.readouterr()
    summary, expected = pd.read_csv(io.StringIO(printed.out)), pd.read_csv(abide / "expected_r2.csv")
    pd.testing.assert_frame_equal(summary[list(expected)], expected, atol=2e-6, rtol=0)
    assert "Read -9999 as missing in 51 cells: ADOS_TOTAL (15), SRS_RAW_TOTAL (36)." in printed.err


def test_the_demo_files_give_the_demo_studys_result(tmp_path, demo_analysis, capsys):
    assert ttt("demo", "--out", tmp_path) == 0
    command = capsys.readouterr().err.splitlines()[-1].split()[1:]
    assert ttt(*command, "--edge-scaling", "cohort", "--repeats", 10) == 0
    assert "shen268" in capsys.readouterr().err
    (tmp_path / "connectomes.npz").unlink()
    result, expected = load_result(tmp_path / "results"), load_result(demo_analysis.folder)
    assert result.simulated
    assert result.measures == demo.MEASURES
    pd.testing.assert_frame_equal(result.summary, expected.summary)


def test_the_demo_shows_its_planted_truth(demo_analysis):
    result = load_result(demo_analysis.folder)
    assert (len(result.sample.rows), len(result.run_names), result.n_nodes) == (302, 8, 268)
    assert 0.14 < result.summary["r2"].max() < 0.19
    assert 0 < result.sample.scores.isna().sum(axis=None) < 40
    for test, planted in (demo.TESTS | demo.SCALE_PARTS).items():
        rows = result.summary.query("test == @test").set_index("network")
        if demo.GENERAL not in planted.taps:
            assert set(rows.index[rows["q_networks"] < 0.05]) == set(planted.taps), test
        elif planted.taps[demo.GENERAL] >= 0.3:
            assert (rows["q_networks"] < 0.05).all(), test


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--tests", "memroy"], "scores.csv: there is no column 'memroy'. Did you mean 'memory'?"),
        (["--scores", "absent.csv"], "absent.csv: there is no such file"),
        (["--folds", "1"], "'folds' must be a whole number from 2"),
        (["--networks", "yeo7"], "'yeo7' is for the 268-node Shen atlas, but the connectomes have 12"),
        (["--out", "scores.csv/out"], "Check the path, and that you may read and write there"),
        (["--measures", "measures.csv"], "measures.csv, row 2, column 'test': 'direction' must be 1, or -1"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "measures.csv").write_text("test,direction\nmemory,2\nspeed,1\n")
    assert ttt("run", *simulate().save(tmp_path), *QUICK, "--out", "out", *words) == 2
    printed = capsys.readouterr()
    assert message in printed.err.splitlines()[-1]
    assert printed.out == ""


def test_measures_as_a_spreadsheet_saves_them(tmp_path, capsys):
    (tmp_path / "m.csv").write_text("Test;Label;Minutes;Remarks\nMEMORY;Recall  A;2,5;new\ngone;;4;\n")
    ttt(
        "run", *simulate().save(tmp_path), *QUICK, "--measures", tmp_path / "m.csv", "--out", tmp_path / "out"
    )
    assert load_result(tmp_path / "out").measures == {"Recall A": Measure("Recall A", minutes=2.5)}
    notes = capsys.readouterr().err
    assert "m.csv also describes 'gone', not analysed here." in notes
    assert "m.csv: ignored 'Remarks'" in notes


def test_a_job_that_cannot_fit_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TTT_MEMORY_GB", "0.1")
    assert ttt("run", *simulate().save(tmp_path), "--out", tmp_path / "out") == 2
    assert "needs about 0.3 GB of memory, and 0.1 GB is free. Choose fewer" in capsys.readouterr().err


def test_text_never_becomes_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", "@a", " +b", "-c", "-5", "a=b"], "value": -1.5})
    assert csv_text(table).splitlines() == [
        *("'=name,value", "'=1+1,-1.5", "'@a,-1.5", "' +b,-1.5", "'-c,-1.5", "-5,-1.5", "a=b,-1.5")
    ]


def test_power_refuses_the_option_that_only_verdicts_has(capsys):
    with pytest.raises(SystemExit, match="2"):
        ttt("power", "results", "--against", "other")
    assert "unrecognized arguments: --against" in capsys.readouterr().err
