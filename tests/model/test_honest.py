"""What must not change a result, and what chance must give."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cohorts import NETWORKS, simulate
from ttt_core import InputError, Settings
from ttt_core.data.settings import AS_PUBLISHED
from ttt_core.model.folds import draw_folds
from ttt_core.model.permutations import donors, draw_orders


def test_confounded_noise_is_rejected_at_the_nominal_rate():
    p = []
    for seed in range(40):
        cohort, rng = simulate(seed, signal=0, confound=3), np.random.default_rng([seed, 1])
        tests = [f"null {number}" for number in range(25)]
        for test in tests:
            cohort.table[test] = (
                cohort.table["age"] / 5 + 3 * (cohort.table["site"] == "east") + rng.normal(size=60)
            )
        p += cohort.rank(tests=tests, repeats=1, permutations=199).summary["p"].tolist()
    assert 0.035 < np.mean(np.array(p) <= 0.05) < 0.065
    assert cohort.rank(tests=tests, covariates=[], permutations=99).summary["p"].max() == 0.01


def test_planted_signal_is_found_in_its_network_alone():
    summary = simulate(n=150, signal=1.5).rank(permutations=199).summary.set_index(["network", "test"])
    assert list(summary.index[summary["q_tests"] < 0.05]) == [("front", "memory"), ("back", "speed")]
    assert list(summary.index[summary["r2_low"] > 0]) == [("front", "memory"), ("back", "speed")]


@pytest.mark.parametrize("edge_scaling", ["fold", "cohort"])
@pytest.mark.parametrize("who", [0, 31])
def test_a_score_never_changes_its_own_prediction(edge_scaling, who):
    cohort = simulate()
    cohort.table.loc[[3, 8], "memory"] = np.nan
    before = cohort.rank(edge_scaling=edge_scaling).arrays.predicted
    cohort.table.loc[who, "memory"] += 50
    after = cohort.rank(edge_scaling=edge_scaling).arrays.predicted
    np.testing.assert_array_equal(after[..., who], before[..., who])
    assert np.nanmax(np.abs(after - before)) > 0.01


@pytest.mark.parametrize("repeats", [2, 6])
def test_cores_and_row_order_change_no_bit(repeats):
    cohort, options = simulate(n_nodes=40), {"repeats": repeats, "permutations": 30}
    first = cohort.rank(jobs=1, **options)
    cohort.table = cohort.table.sample(frac=1, random_state=0)
    second = cohort.rank(jobs=3, **options)
    for name, values in vars(first.arrays).items():
        np.testing.assert_array_equal(getattr(second.arrays, name), values)


def test_other_tests_and_networks_change_nothing():
    cohort = simulate()
    cohort.table.loc[[1, 5], "memory"] = cohort.table.loc[[5, 9, 40], "speed"] = np.nan
    every = cohort.rank(permutations=50).summary.query("test == 'speed' and network == 'back'")
    alone = cohort.rank({"back": NETWORKS["back"]}, tests=["speed"], permutations=50).summary
    columns = ["n", "r2", "r2_low", "r2_high", "r", "p"]
    np.testing.assert_allclose(every[columns], alone[columns], atol=1e-7)


def test_names_of_levels_change_nothing_even_for_a_rare_one():
    cohort = simulate()
    cohort.table.loc[0, "site"] = "annex"
    first = cohort.rank().predictions
    cohort.table["site"] = cohort.table["site"].map({"annex": "z", "east": "y", "north": "a", "west": "b"})
    pd.testing.assert_frame_equal(cohort.rank().predictions, first)


def test_families_kept_together_do_not_predict_each_other():
    cohort = simulate(n=120, signal=0, confound=0)
    cohort.table["family"] = np.arange(120) // 2
    cohort.matrices[1::2] = cohort.matrices[::2] + 0.1 * cohort.matrices[1::2]
    cohort.table["noise"] = np.repeat(cohort.table["noise"][::2].to_numpy(), 2)
    options = {"tests": ["noise"], "covariates": [], "permutations": 99}
    assert cohort.rank(groups="none", **options).summary["r2"].min() > 0.15
    assert cohort.rank(**options).summary["p"].min() > 0.05


@given(n=st.integers(20, 200), n_folds=st.integers(2, 20), seed=st.integers(0, 99))
def test_folds_differ_in_size_by_one_at_most(n, n_folds, seed):
    folds = draw_folds(np.arange(n), n_folds, seed, 0)
    assert np.ptp(np.bincount(folds, minlength=n_folds)) <= 1
    assert (folds != draw_folds(np.arange(n), n_folds, seed, 1)).any()


@given(sizes=st.lists(st.integers(1, 4), min_size=10, max_size=40), seed=st.integers(0, 99))
def test_groups_stay_whole_in_folds_and_permutations(sizes, seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    have, folds = rng.random(len(groups)) > 0.2, draw_folds(groups, 5, seed, 0)
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert np.ptp(np.bincount(folds, minlength=5)) <= max(sizes)
    for source in donors(draw_orders(groups, seed, 0, range(5)), groups, have):
        assert sorted(source[have]) == list(np.flatnonzero(have))
        assert pd.Series(groups[source][have]).groupby(groups[have]).nunique().max() == 1


def test_every_allowed_shuffle_is_equally_likely():
    groups = np.array([0, 1, 0, 1, 2, 2, 2])
    drawn = donors(draw_orders(groups, 0, 0, range(4800)), groups, np.ones(7, dtype=bool))
    counts = np.unique(drawn, axis=0, return_counts=True)[1]
    assert len(counts) == 2 * 2 * 2 * 6
    assert counts.min() > 65


def test_unusable_scores_are_left_out_with_the_reason():
    cohort = simulate()
    cohort.table = cohort.table.assign(
        rare=cohort.table["memory"][:19],
        same=5.0,
        once=1.0 * (np.arange(60) == 4),
        months=12 * cohort.table["age"],
    )
    result = cohort.rank(tests=["rare", "same", "once", "months", "speed"], permutations=10)
    assert result.tests == ("speed",)
    assert {test.name: test.reason[:39] for test in result.tests_left_out} == {
        "rare": "only 19 participants have it, and 20 ar",
        "same": "it does not vary: everyone has the same",
        "once": "it does not vary in some training fold,",
        "months": "it does not vary in some training fold,",
    }
    with pytest.raises(InputError, match=r"No test can be analysed\. 'once': it does not vary"):
        cohort.rank(tests=["once"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "'repeats' must be a whole number from 1 to 1,000, but is 0"),
        ({"folds": 2.5}, "'folds' must be a whole number"),
        ({"sigma": float("nan")}, "'sigma' must be a number"),
        ({"edge_scaling": "quick"}, "'edge_scaling' must be 'fold' or 'cohort', but is 'quick'"),
        (
            {"groups": "site", "covariates": []},
            "10 folds need at least as many groups in 'site', but there are 3",
        ),
        (
            {"networks": {"zero": [0, 1]}},
            "Network 'zero' has node 0, but the connectomes' nodes are numbered 1",
        ),
        ({"networks": {"none": []}}, "Network 'none' has no edge"),
        ({"jobs": 0}, "'jobs' must be at least 1, but is 0"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        simulate().rank(**options)


def test_defaults_are_the_papers_but_for_curves():
    assert Settings(100, 10, 1000, 0, 0.2, 1, "fold", False, "gaussian", "linear") == AS_PUBLISHED
    assert Settings() == replace(AS_PUBLISHED, covariate_shape="curved")
