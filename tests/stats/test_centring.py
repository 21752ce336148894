"""R² on shared participants, against scikit-learn's explained variance, which is R² after centring."""

import re

import numpy as np
import pytest
from sklearn.metrics import explained_variance_score

from benchmarks import calibration_subsets
from tests.search_cohorts import simulate, split
from ttt_core import advise, compare, compare_subscores, evaluate_composite
from ttt_core.composites.search_sentences import number_sentences
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.subsets import all_subsets
from ttt_core.report.comparisons import against, pair_sentences

EVERYONE, PATIENTS = "gain 1", "gain 2"


@pytest.fixture(scope="module")
def splits():
    """Patients score 2 SD higher on the first test, and they alone have the second."""
    return split(*simulate(0, 160, ("gain",), patients=True), repeats=1)


def among_patients(result, *weights):
    """Of the second network, for a sum of the first tests."""
    sides = result.arrays.observed[0], result.arrays.predicted[0, 1]
    return explained_variance_score(*(np.array(weights) @ side[: len(weights), :80] for side in sides))


def test_a_pair_gives_both_values_without_the_patients_offset(splits):
    result = splits.result
    pair = against(compare(result, "tests", "second"), PATIENTS).set_index("b", drop=False).loc[EVERYONE]
    a, b = among_patients(result, 0, 1), among_patients(result, 1)
    assert pair[["r2_a", "r2_b", "difference"]].tolist() == pytest.approx([a, b, a - b], abs=1e-6)
    said = pair_sentences(result, "tests", pair, 1)[1]
    assert said.startswith(f"R² is {a:.3f} for gain 2 and {b:.3f} for gain 1, a difference of {a - b:.3f} (")


def test_every_route_gives_a_composite_the_same_r2(splits):
    result, part, both = splits.result, splits.everyone, np.array([1.0, 1, 0, 0, 0, 0, 0, 0])
    assert part.signs[0] == part.signs[1]
    evaluation = evaluate_composite(result, "gain 1,gain 2")
    steps = advise(evaluate_composite(result, EVERYONE), "second").changes.set_index("test")
    versions = compare_subscores(result, "gain 1,gain 2").table.query("network == 'second'")
    gain, expected = advise(evaluation, "second").gain, among_patients(result, 1, 1)
    routes = [evaluation.table["r2"][1], gain.first, steps["r2"][PATIENTS], part.r2(both[None], 1)[0]]
    routes += [part.pairs.r2[1, 0, 1], all_subsets(part, 1)[3]]
    assert routes == pytest.approx([expected] * 6, abs=1e-5)
    alone = [among_patients(result, 1), among_patients(result, 0, 1)]
    assert gain.second == pytest.approx(max(alone), abs=1e-6)
    assert versions.query("version == 'part'")["r2"].tolist() == pytest.approx(alone, abs=1e-6)
    assert part.pairs.base_r2[1, [0, 1], [1, 0]] == pytest.approx(alone, abs=1e-5)


def test_where_nobody_is_left_out_the_rankings_values_stand(splits):
    r2 = splits.result.summary.query("network == 'second'").set_index("test")["r2"]
    pair = compare(splits.result, "tests", "second").set_index(["a", "b"]).loc["gain 2", "gain 4"]
    assert pair[["r2_a", "r2_b"]].tolist() == pytest.approx(r2[["gain 2", "gain 4"]].tolist(), abs=1e-7)
    np.testing.assert_allclose(splits.everyone.singles[1], r2, atol=1e-6)


@pytest.mark.parametrize("kind", SEARCHES)
def test_a_searchs_figures_add_up(splits, kind):
    for network in splits.result.network_names:
        verdict = SEARCHES[kind](splits, network)
        r2, _, single, gain, _ = map(float, re.findall(r"-?\d\.\d+", " ".join(number_sentences(verdict)[:2])))
        assert (r2 - single, r2) == pytest.approx((gain, verdict.r2_held_out), abs=0.0011)


def test_equal_tests_of_different_people_are_seldom_told_apart():
    rates = calibration_subsets.false_differences(calibration_subsets.simulated, "patients", cohorts=6)
    assert rates["centred"].mean() < 0.07
    assert rates["not centred"].mean() > 0.2
