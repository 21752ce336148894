"""Nested tuning of σ and λ."""

import numpy as np
import pytest

from tests import plain
from tests.cohorts import COVARIATES, NETWORKS, simulate
from ttt_core import InputError, Settings, load_result
from ttt_core.cli import main
from ttt_core.results.sentences import settings_sentence


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_tuning_equals_a_plain_nested_loop(kernel):
    cohort = simulate(n=45, signal=1.5)
    table = cohort.table
    table["fold"] = np.arange(45) % 3
    table.loc[[2, 7, 11], "speed"] = np.nan
    table.loc[table.index[table["site"] == "east"][1:], "noise"] = np.nan  # one person is left of this site
    result, choices = cohort.rank(fold_column="fold", tune=True, kernel=kernel), set()
    edges = plain.network_edges(cohort.matrices, NETWORKS["front"])
    for test, ours in zip(result.tests, result.arrays.predicted[0, 0], strict=True):
        expected, chosen = plain.tuned(
            edges, table[test].to_numpy(), plain.curved(table[COVARIATES]), table["fold"].to_numpy(), kernel
        )
        np.testing.assert_allclose(ours, expected, atol=2e-5)
        choices |= chosen
    assert len(choices) > 2


@pytest.mark.parametrize("who", [0, 31])
def test_a_score_never_changes_its_own_tuned_prediction(who):
    cohort = simulate()
    cohort.table.loc[[3, 8], "memory"] = np.nan
    before = cohort.rank(tune=True, repeats=1).arrays.predicted
    cohort.table.loc[who, "memory"] += 80
    after = cohort.rank(tune=True, repeats=1).arrays.predicted
    np.testing.assert_array_equal(after[..., who], before[..., who])
    assert np.nanmax(np.abs(after - before)) > 0.01


def test_tuned_p_values_are_calibrated_on_confounded_noise():
    p = []
    for seed in range(30):
        cohort, rng = simulate(seed, n=50, signal=0, confound=3), np.random.default_rng([seed, 1])
        tests = [f"null {number}" for number in range(20)]
        for test in tests:
            cohort.table[test] = cohort.table["age"] / 5 + rng.normal(size=50)
        options = {"repeats": 1, "folds": 4, "permutations": 39, "tune": True, "jobs": 1}
        p += cohort.rank({"front": [1, 2, 3]}, tests=tests, **options).summary["p"].tolist()
    assert 0.025 < np.mean(np.array(p) <= 0.05) < 0.075
    assert 0.44 < np.mean(np.array(p) <= 0.5) < 0.56


def test_tuning_rescues_a_poor_ridge_and_spares_noise():
    cohort = simulate(n=120, n_nodes=30, signal=2.5)
    fixed, tuned = (cohort.rank(tune=tune).arrays.r2.mean(axis=0) for tune in (False, True))
    assert tuned[0, 0] > fixed[0, 0] + 0.03
    assert tuned[:, 2].min() > -0.05


def test_the_command_tunes_and_says_so(tmp_path):
    files = simulate().save(tmp_path)
    options = ["--tests", "memory", "--repeats", "1", "--permutations", "0"]
    for name, more in ("fixed", []), ("tuned", ["--tune"]):
        assert main(["run", *files, *options, "--out", str(tmp_path / name), *more]) == 0
    fixed, tuned = load_result(tmp_path / "fixed"), load_result(tmp_path / "tuned")
    assert (fixed.linear, tuned.linear) == (True, False)
    assert not np.allclose(fixed.arrays.predicted, tuned.arrays.predicted)  # nor did the cache mix them up
    assert "σ (0.05, 0.2, 0.8) and λ (0.1, 0.3, 1, 3, 10) chosen for each score" in settings_sentence(tuned)


def test_the_grid_stays_in_range_and_tune_is_checked():
    assert Settings(ridge=0.01).ridge_grid == pytest.approx((0.01, 0.03, 0.1))
    with pytest.raises(InputError, match="'tune' must be True or False, but is 'no'"):
        Settings(tune="no")
