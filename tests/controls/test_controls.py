"""The other controls, their store and their command."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.cohorts import Simulated, simulate
from ttt_core import InputError, Measure, load_result
from ttt_core.cli import main
from ttt_core.controls import finished_controls, missed_most, run_control
from ttt_core.controls.errors import errors_control
from ttt_core.controls.options import ControlOptions, quick_sentence
from ttt_core.controls.reliability import reliability_control


def test_runs_are_compared_as_two_analyses_would_be(run_to_folder):
    cohort = simulate(n=200, signal=2)
    cohort.matrices[:, 0] = simulate(1, n=200, signal=0, confound=0).matrices[:, 0]
    control = run_control(run_to_folder(cohort), "runs", first=["run0"])
    table, alone = control.table, Simulated(cohort.matrices[:, :1], cohort.table)
    for column, source in ("r2_first", alone), ("r2_second", cohort):
        np.testing.assert_allclose(table[column], source.rank(edge_scaling="cohort").summary["r2"], atol=1e-5)
    assert table.loc[table["clear"], "test"].tolist() == ["memory", "speed"]
    assert "clearly in favour of run0 in 0 and of all runs in 2" in control.reading
    front = table[:3]
    assert front["rank_correlation"][0] == pytest.approx(
        stats.spearmanr(front["r2_first"], front["r2_second"])[0]
    )


def test_the_whole_brain_wins_where_the_networks_miss_the_signal(run_to_folder):
    cohort, cause = simulate(n=200), np.random.default_rng(5).normal(size=200)
    for a, b in (4, 5), (4, 6), (5, 6), (6, 7), (7, 8), (8, 9):
        cohort.set_edge(a, b, cause)
    cohort.table["noise"] = cause
    table = run_control(run_to_folder(cohort), "whole-brain").table
    expected = cohort.rank({"all": [1, 2, 3, 10, 11], "whole": range(1, 13)}, edge_scaling="cohort")
    np.testing.assert_allclose(
        table[["r2_networks", "r2_whole_brain"]].T, expected.arrays.r2.mean(0), atol=1e-5
    )
    assert table.query("clear and difference < 0")["test"].tolist() == ["noise"]


def test_each_point_of_the_grid_is_an_analysis_at_that_setting(run_to_folder):
    cohort = simulate()
    control = run_control(run_to_folder(cohort, "--tune"), "grid")
    table, usual = (
        control.table.set_index(["sigma", "ridge"]),
        cohort.rank(edge_scaling="cohort").arrays.r2.mean(0),
    )
    assert len(table) == 15
    for sigma, ridge in (0.05, 10), (0.8, 0.1), (0.2, 1):
        r2 = cohort.rank(edge_scaling="cohort", sigma=sigma, ridge=ridge).arrays.r2.mean(axis=0)
        order = np.mean([stats.spearmanr(*pair)[0] for pair in zip(r2, usual, strict=True)])
        assert table.loc[sigma, ridge].tolist() == pytest.approx([r2.mean(), order], abs=1e-5)
    assert "networks within a test" not in control.reading  # two make no ranking
    assert "without tuning" in control.settings


def test_errors_are_larger_where_scores_are_noisier():
    cohort = simulate(n=200)
    table = cohort.table
    table["speed"] += 40 * np.random.default_rng(3).normal(size=200) * (table["site"] == "west")
    table.loc[:1, "site"] = "tiny"
    result = cohort.rank()
    control = errors_control(result)
    assert set(control.table.query("q < 0.05")["test"]) == {"speed"}
    assert "their size for speed with site: west" in control.reading
    assert "tiny" not in set(control.table["group"])
    own = result.predictions.query("network == 'front' and test == 'speed'")
    errors = (own["observed"] - own["predicted"]).to_numpy()
    rows = control.table.query("network == 'front' and test == 'speed'").set_index(["aspect", "group"])
    assert rows.loc[("direction", ""), "r"] == pytest.approx(stats.pearsonr(errors, table["age"])[0])
    assert rows.loc[("size", "west"), "mean"] == pytest.approx(np.abs(errors[table["site"] == "west"]).mean())
    np.testing.assert_allclose(control.table["q"], stats.false_discovery_control(control.table["p"]))


def test_even_errors_are_rarely_flagged():
    tables = [errors_control(simulate(seed, n=90).rank(repeats=1)).table for seed in range(30)]
    assert sum(table["q"].min() < 0.05 for table in tables) <= 2
    assert 0.02 < np.mean(pd.concat(tables).query("aspect == 'size'")["p"] < 0.05) < 0.08


def test_a_mistyped_score_heads_the_missed():
    cohort = simulate()
    cohort.table.loc[17, "speed"] -= 300
    cohort.table.loc[17, "noise"] = cohort.table.loc[4, ["memory", "speed", "noise"]] = np.nan
    kept = f"speed={cohort.table.loc[17, 'speed']}"  # as by someone who answered the question wrongly
    first = missed_most(cohort.rank(true_values=[kept])).iloc[0]
    assert (first["participant"], first["tests"], first["worst_test"]) == ("sub-018", 2, "speed")
    assert first["its_error"] < -5


def test_reliability_divides_r2_where_it_is_given():
    result = simulate(n=120, signal=2).rank()
    with pytest.raises(InputError, match="No test of this analysis has a reliability"):
        reliability_control(result)
    measures = {"memory": Measure(reliability=0.8), "speed": Measure(reliability=0.1)}
    control = reliability_control(replace(result, measures=measures))
    expected = result.summary.query("test != 'noise'")[["r2", "r2_low"]] / np.c_[[0.8, 0.1, 0.8, 0.1]]
    np.testing.assert_allclose(control.table[["corrected", "corrected_low"]], expected)
    assert "the reliability given is too low: 'speed'" in control.reading
    assert "No reliability was given for 'noise'" in control.settings


def test_finished_controls_are_kept_for_their_own_result_and_name_nobody(run_to_folder, tmp_path):
    folder = run_to_folder(simulate())
    result = load_result(folder)
    assert [control.kind for control in finished_controls(folder, result)] == ["errors"]
    for kind, options in (
        ("grid", {}),
        ("grid", {"repeats": 1}),
        ("whole-brain", {}),
        ("runs", {"first": ["run1"]}),
    ):
        run_control(folder, kind, **options)
    (tmp_path / "connectomes.npz").rename(tmp_path / "moved.npz")
    found = finished_controls(folder, result)
    assert [control.kind for control in found] == ["runs", "whole-brain", "errors", "grid"]
    assert found[3].settings == run_control(folder, "grid").settings  # the more thorough, and needs no edges
    for control in found:
        assert "sub-0" not in control.table.to_csv() + control.figure.to_json() + control.reading

    for path in (folder / "derived").iterdir():
        path.write_bytes(path.read_bytes()[:200])
    assert len(finished_controls(folder, result)) == 1
    with pytest.raises(InputError, match="name their new place with --connectomes"):
        run_control(folder, "grid")
    assert run_control(folder, "grid", connectomes=tmp_path / "moved.npz").reading == found[3].reading
    assert len(finished_controls(folder, load_result(run_to_folder(simulate(), "--seed", "1")))) == 1


def test_the_command_prints_a_table_and_a_reading(run_to_folder, capsys):
    folder = str(run_to_folder(simulate()))
    capsys.readouterr()
    assert main(["control", folder, "--kind", "runs", "--first", "run0", "--second", "run1"]) == 0
    printed = capsys.readouterr()
    assert len(pd.read_csv(io.StringIO(printed.out))) == 6
    assert "from run0 and" in printed.err
    assert main(["control", folder, "--kind", "missed"]) == 0
    assert capsys.readouterr().out.startswith("participant,tests,typical_error")
    for words, message in (
        ("runs", "Choose at least one run for each side, from 'run0' and 'run1'"),
        ("runs --first rest", "no run named 'rest'"),
        ("runs --first run1,run0", "Both sides have the same runs"),
        ("random --sets 20", "'sets' must be from 100 to 10,000, but is 20"),
        ("grid --repeats 0", "'repeats' must be from 1 to the analysis's 2, but is 0"),
        ("errors --repeats 0", "--repeats does not apply to --kind errors"),
        ("map --test memory", "A map needs --network, and one of"),
        ("map --test memory --network frnt", "Did you mean 'front'?"),
        ("map --test memory --network front --nifti a.nii", "must end in .nii.gz"),
    ):
        assert main(["control", folder, "--kind", *words.split()]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("options", [("--groups", "family"), ("--fold-column", "fold", "--groups", "none")])
def test_one_patchy_test_with_groups_or_given_folds(run_to_folder, options):
    cohort = simulate(n=90)
    table = cohort.table
    table["family"], table["fold"] = np.arange(90) // 3, np.arange(90) % 4
    table.loc[table["site"] != "east", "memory"] = np.nan  # site is then the same for all who have it
    folder = run_to_folder(cohort, "--tests", "memory", *options)
    for kind in "whole-brain", "grid", "errors":
        assert "nan" not in run_control(folder, kind).reading
    assert set(run_control(folder, "errors").table["covariate"]) == {"age"}
    runs = run_control(folder, "runs", first=["run0"])
    assert "rankings" not in runs.reading
    np.testing.assert_allclose(runs.table["r2_second"], load_result(folder).summary["r2"], atol=1e-5)


def test_repeated_scans_are_not_counted_as_participants():
    cohort = simulate()
    cohort.table["person_id"] = [f"p{row // 2}" for row in range(60)]
    assert "60 scans of 30 people" in quick_sentence(cohort.rank(), ControlOptions("grid", 1))
