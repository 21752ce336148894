import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from tests.cohorts import simulate
from ttt_core.stats.chance import fdr, permutation_p, stars
from ttt_core.stats.power import power, r2_influence, r_influence


@given(seed=st.integers(0, 999), axis=st.sampled_from([0, 1]))
def test_fdr_equals_scipy(seed, axis):
    p = np.random.default_rng(seed).integers(1, 40, (6, 16)) / 39
    np.testing.assert_allclose(fdr(p, axis), false_discovery_control(p, axis=axis))


def test_permutation_p_counts_ties_and_is_never_zero():
    null = np.array([[0.0, 0.0], [0.1, 0.1], [0.2, 0.2]])
    assert permutation_p(np.array([0.1, 0.5]), null).tolist() == [3 / 4, 1 / 4]


def test_stars():
    assert [stars(q) for q in (0.0005, 0.001, 0.03, 0.05, np.nan)] == ["***", "**", "*", "", ""]


@pytest.mark.parametrize(("metric", "influence"), [(0, r2_influence), (1, r_influence)])
def test_influence_equals_the_jackknife(metric, influence):
    rng = np.random.default_rng(0)
    observed = rng.normal(size=4000)
    predicted = 0.2 * observed + 0.4 * rng.normal(size=4000)
    observed[-50:] = np.nan
    without = [power(np.delete(observed, i), np.delete(predicted, i))[metric] for i in range(20)]
    jackknife = 3949 * (power(observed, predicted)[metric] - np.array(without))
    np.testing.assert_allclose(influence(observed, predicted)[:20], jackknife, atol=0.01)


def test_summary_follows_from_the_predictions():
    result = simulate().rank(repeats=3, permutations=40)
    observed, predicted = result.arrays.observed[:, 0], result.arrays.predicted[:, 1, 0]
    e, t = (observed - predicted) ** 2, (observed - observed.mean(axis=1, keepdims=True)) ** 2
    ratio = e.mean(axis=1, keepdims=True) / t.mean(axis=1, keepdims=True)
    influence = (-(e - t * ratio) / t.mean(axis=1, keepdims=True)).mean(axis=0)
    summary = result.summary
    row = summary.set_index(["network", "test"]).loc["back", "memory"]
    assert row["r2"] == pytest.approx(1 - ratio.mean(), abs=1e-6)
    assert row["r2_high"] - row["r2"] == pytest.approx(
        1.96 * (250 / 60) ** 0.25 * (2 / 60) ** 0.5 * influence.std(ddof=1), rel=1e-4
    )
    for column, family in ("q_tests", "network"), ("q_networks", "test"):
        np.testing.assert_allclose(
            summary[column], summary.groupby(family)["p"].transform(false_discovery_control)
        )
