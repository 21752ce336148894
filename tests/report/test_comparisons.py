import io
from dataclasses import astuple
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, ttest_ind

from benchmarks import calibration
from tests.cohorts import simulate
from ttt_core import InputError, compare, write_outputs
from ttt_core.cli import main
from ttt_core.composites.composite import Composite
from ttt_core.composites.saved import save_composite
from ttt_core.report.comparisons import against, clear, pair_sentences
from ttt_core.stats import pairs
from ttt_core.stats.differences import difference
from ttt_core.stats.intervals import standard_error

BOTH = Composite((("memory", 1), ("speed", 1)), name="both")


@pytest.fixture(scope="module")
def result():
    cohort = simulate(n=120)
    cohort.table["sum"] = cohort.table["memory"] + cohort.table["speed"]
    return cohort.rank(tests=["memory", "speed", "noise", "sum"], repeats=4)


@given(seed=st.integers(0, 999), tile=st.sampled_from([240, 10**6]), family=st.sampled_from([1, 3]))
def test_all_pairs_at_once_equal_one_pair_at_a_time(seed, tile, family):
    rng, groups = np.random.default_rng(seed), np.arange(60) // family
    observed = rng.normal(1, 1, (3, 5, 60))
    observed[:, (rng.random((5, 60)) < 0.15) & (rng.random((5, 1)) < 0.6)] = np.nan
    predicted = 0.4 * observed + rng.normal(0, 0.3, observed.shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "_TILE_VALUES", tile)
        found = pairs.differences_within((observed, predicted), groups)
    a, b = ((observed[:, some], predicted[:, some]) for some in np.triu_indices(5, 1))
    expected = difference(a, b, groups)
    np.testing.assert_allclose(astuple(found), astuple(expected), atol=1e-10)


@pytest.mark.parametrize(("n", "widening"), [(100, 2.5**0.25), (250, 1), (302, 1)])
def test_only_small_samples_get_a_wider_error(n, widening):
    influence = np.random.default_rng(0).normal(size=n)
    assert standard_error(influence) == pytest.approx(widening * (2 / n) ** 0.5 * influence.std(ddof=1))


def test_equals_are_seldom_told_apart_and_intervals_cover():
    design = calibration.Design(100, "families", cohorts=25, repeats=3)
    rates = calibration.judge(
        [calibration.simulate(design, number) for number in range(design.cohorts)]
    ).mean()
    assert 0.01 < rates[calibration.ERRORS].min() <= rates[calibration.ERRORS].max() < 0.06
    assert rates[calibration.COVERAGES].min() > 0.92
    assert rates["published"] > 0.5


def test_the_table_follows_from_the_repeats(result):
    table = compare(result, "tests", "front")
    r2 = result.repeats.query("network == 'front'").pivot(index="repeat", columns="test", values="r2")
    assert list(zip(table["a"], table["b"], strict=True)) == list(combinations(result.tests, 2))
    a, b = r2[table["a"]].to_numpy(), r2[table["b"]].to_numpy()
    np.testing.assert_allclose(table["difference"], (a - b).mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(table["p_published"], ttest_ind(a, b, equal_var=False).pvalue, rtol=1e-6)
    np.testing.assert_allclose(table["q"], false_discovery_control(table["p"]))


def test_the_planted_difference_is_stated_from_either_side(result):
    table = compare(result, "networks", "memory")
    for name, sign in ("front", 1), ("back", -1):
        pair = against(table, name).iloc[0]
        assert pair["low"] < pair["difference"] < pair["high"]
        assert np.sign(pair["low"]) == np.sign(pair["high"]) == sign
        assert (
            pair_sentences(result, "networks", pair, 1)[0] == "front predicts memory better than back does."
        )
    assert clear(table).all()
    assert not clear(table.assign(higher_r2=-0.01)).any()
    pair["higher_r2"] = -0.01
    assert pair_sentences(result, "networks", pair, 1)[0].startswith(
        "Neither back nor front has an R² above 0"
    )
    pair["difference"] = 0.002
    assert pair_sentences(result, "networks", pair, 1)[0] == "back and front differ by too little to matter."


def test_a_composite_equals_the_column_of_its_sum(result):
    summed = Composite(BOTH.weights, raw_points=True, name="sum")
    table = compare(result, "composites", "front", [summed]).set_index("b")
    assert set(table["a"]) == {"sum (composite)"}
    assert abs(table.loc["sum", "difference"]) < 0.01 < table.loc["noise", "low"]
    networks = compare(result, "networks", composites=[summed]).set_index("within")["difference"]
    assert networks["sum (composite)"] == pytest.approx(networks["sum"], abs=0.01)


def test_tests_of_different_people_are_not_compared():
    cohort = simulate(n=80)
    cohort.table.loc[:39, "memory"] = cohort.table.loc[45:, "speed"] = np.nan
    result = cohort.rank(repeats=1)
    table = compare(result, "tests", "front")
    assert table["n"].tolist() == [5, 40, 45]
    assert table["q"].isna().tolist() == [True, False, False]
    assert table["p_published"].isna().all()
    assert pair_sentences(result, "tests", table.iloc[0], 2)[0] == "memory and speed cannot be compared."
    assert compare(result, "composites", composites=[BOTH])["p"].isna().all()


def test_refusals(result):
    with pytest.raises(InputError, match=r"no network 'side'\. Choose from 'front' and 'back'"):
        compare(result, "tests", "side")
    with pytest.raises(InputError, match="There is no composite to compare"):
        compare(result, "composites")
    with pytest.raises(InputError, match="only one network, so there is no pair"):
        compare(simulate().rank({"front": [1, 2]}), "networks")


def test_the_command(result, tmp_path, capsys):
    write_outputs(result, tmp_path)
    save_composite(tmp_path, result, BOTH, "=both")
    for words, rows in (["tests"], 12), (["networks"], 4), (["networks", "--within", "=both"], 1):
        assert main(["compare", str(tmp_path), "--between", *words]) == 0
        out = capsys.readouterr().out
        assert out.startswith("within,a,b,difference,low,high,p,q,p_published,n,r2_a,r2_b\n")
        assert len(out.splitlines()) == rows + 1
    assert main(["compare", str(tmp_path), "--between", "composites"]) == 0
    out, err = capsys.readouterr()
    assert pd.read_csv(io.StringIO(out))["a"].tolist() == ["'=both"] * 8
    assert "unfair advantage" in err


def test_a_pair_says_when_it_rests_on_fewer_people_than_the_ranking():
    cohort = simulate(n=120)
    cohort.table.loc[:29, "speed"] = np.nan
    result = cohort.rank(tests=["memory", "noise", "speed"], repeats=2)
    table = compare(result, "tests", "front").set_index(["a", "b"], drop=False)
    whole, part = (pair_sentences(result, "tests", table.loc["memory", b], 3)[1] for b in ("noise", "speed"))
    assert whole.endswith("in 120 participants.")
    assert "in 90 participants. Only those with both scores count here" in part
