import numpy as np
import pandas as pd
import pytest

from ttt_core.composites.totals import find_totals, overlapping


def correlated(rng, tests, n, shared=0.8):
    return rng.normal(size=(tests, n)) + shared * rng.normal(size=n)


@pytest.mark.parametrize("seed", range(12))
def test_a_total_is_found_with_any_signs_mistypes_and_gaps(seed):
    rng, size = np.random.default_rng(seed), 2 + seed % 5
    scores = correlated(rng, 12, 150) * rng.uniform(1, 3, (12, 1)) + 20
    total = scores[:size].sum(axis=0)
    scores = np.vstack([scores, total]).round(1) * rng.choice([-1, 1], (13, 1))
    scores[12, :4] += rng.normal(size=4) * 2 * total.std()
    scores[12, 4] *= 10
    scores[0, 5] *= 10
    scores[rng.random(scores.shape) < 0.03] = np.nan
    assert find_totals(scores, {}) == {12: set(range(size))}


@pytest.mark.parametrize(("tests", "n"), [(8, 27), (60, 30), (30, 200)])
def test_tests_that_are_merely_alike_are_no_totals(tests, n):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        scores = correlated(rng, tests, n, shared=1.2)
        scores[:2], scores[2:4] = scores[:2] > 2.2, np.exp(scores[2:4] / 2)
        scores[4, 5:] = np.nan
        assert find_totals(scores, {}) == {}


def test_subtotals_and_rescaled_totals_overlap_all_that_they_hold():
    parts = correlated(np.random.default_rng(0), 7, 200)
    first, second = parts[:3].sum(axis=0), parts[3:6].sum(axis=0)
    scores = np.vstack([parts, first, second, first + second, (100 - 3 * (first + second)).round()])
    holds = [*({part} for part in range(7)), {0, 1, 2}, {3, 4, 5}, set(range(6)), set(range(6))]
    expected = [[a is not b and bool(a & b) for b in holds] for a in holds]
    assert overlapping(find_totals(scores, {}), 11).tolist() == expected


def test_a_declared_scale_says_which_test_is_the_total():
    a, b = correlated(np.random.default_rng(0), 2, 100, shared=2)
    assert find_totals(np.array([a, b, a - b]), {2: frozenset({0, 1})}) == {2: {0, 1}}


def test_abide(real_data):
    expected = {
        "FIQ": {"VIQ", "PIQ"},
        "ADOS_TOTAL": {"ADOS_COMM", "ADOS_SOCIAL"},
        "ADOS_GOTHAM_TOTAL": {"ADOS_GOTHAM_SOCAFFECT", "ADOS_GOTHAM_RRB"},
        "SRS_RAW_TOTAL": {
            f"SRS_{x}" for x in ("AWARENESS", "COGNITION", "COMMUNICATION", "MOTIVATION", "MANNERISMS")
        },
    }
    tests = [
        *expected,
        *sorted(set().union(*expected.values())),
        "ADOS_STEREO_BEHAV",
        "SCQ_TOTAL",
        "ADI_RRB_TOTAL_C",
    ]
    table = pd.read_csv(real_data / "abide" / "phenotypes.csv")[tests].replace(-9999, np.nan)
    found = find_totals(table.to_numpy().T, {})
    assert {tests[total]: {tests[part] for part in parts} for total, parts in found.items()} == expected
