from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from tests.cohorts import COVARIATES, simulate
from ttt_core import card, compare, demo, load_result
from ttt_core.figures.rankings import ranking_figure
from ttt_core.report.card_figures import fit_figure
from ttt_core.report.cards import covariate_share, probes
from ttt_core.report.comparisons import against, clear
from ttt_core.results.ranking import findings
from ttt_core.results.sentences import overview_sentences
from ttt_core.stats.chance import fdr, permutation_p, table_q


def test_the_demos_cards_state_the_planted_truth(demo_analysis):
    result = load_result(demo_analysis.folder)
    for name, planted in (demo.TESTS | demo.SCALE_PARTS).items():
        own = card(result, test=name)
        networks = {factor: tap for factor, tap in planted.taps.items() if factor != demo.GENERAL}
        if not planted.taps:
            assert own.headline == f"Nothing was found. No network predicts {name} better than chance here."
            continue
        best = max(networks, key=networks.get)
        assert own.table["network"].iloc[0] == best
        assert own.table["found"].iloc[0]
        if len(planted.taps) == 1:
            assert own.headline == f"{name} is predicted by 1 of 6 networks better than chance: '{best}'."
            assert own.sentences[-1] == "It stands out from every other network."
    assert "cannot be told from any other network" in card(result, test="Matrix puzzles").sentences[1]
    language = card(result, network="Language")
    readings = dict(probes(result, language))
    assert readings["Picture naming"].endswith("This network predicts it better than any other does.")
    assert readings["Matrix puzzles"].endswith("Other networks may predict it as well.")
    assert language.basis[0] == "Based on 296 to 302 simulated participants."


def test_leader_marks_never_claim_more_than_the_comparisons(demo_analysis):
    result = load_result(demo_analysis.folder)
    for network in result.network_names:
        table = card(result, network=network).table.set_index("test")
        pairs = against(compare(result, "tests", network), table.index[0]).set_index("b")
        assert 1 < table["tied_with_leader"].sum() < len(table) - 2
        assert clear(pairs)[table.index[~table["tied_with_leader"]]].all()
        assert (table["q_leader"][pairs.index] >= pairs["q"] - 1e-9).all()
    (band,) = ranking_figure(result, "test", ["Picture naming"]).to_dict()["layout"]["shapes"]
    assert (band["y0"], band["y1"]) == (-0.5, 0.5)


def test_cards_find_nothing_in_confounded_noise():
    results = [simulate(seed, signal=0).rank(permutations=99) for seed in range(20)]
    quiet = [result for result in results if not findings(result)["found"].any()]
    assert len(quiet) >= 18
    assert card(quiet[0], network="back").headline.startswith("Nothing was found. back predicts no test")


def test_the_whole_tables_rate_holds_in_noise_and_finds_a_lone_cell():
    rng = np.random.default_rng(0)
    tables = (rng.exponential(size=(100, 6, 8)) * rng.uniform(1, 9, 8) for _ in range(600))
    assert 0.02 < np.mean([(table_q(table[0], table[1:]) < 0.05).any() for table in tables]) < 0.07
    table = rng.normal(size=(201, 17, 146))
    table[0, 3, 5] = 9
    assert table_q(table[0], table[1:])[3, 5] < 0.01
    assert fdr(permutation_p(table[0], table[1:]).ravel()).min() > 0.05


def test_a_row_of_noise_does_not_ride_on_the_other_rows():
    tables = np.random.default_rng(0).normal(size=(200, 100, 6, 20))
    tables[:, 0, 1:] += 6
    found = np.array([table_q(table[0], table[1:]) < 0.05 for table in tables])
    assert found[:, 1:].mean() > 0.99
    assert found[:, 0].any(axis=1).mean() < 0.08


def test_a_trivial_lead_is_no_finding():
    result = simulate(n=300).rank()
    predicted = result.arrays.predicted.copy()
    predicted[:, 1] = 0.995 * predicted[:, 0]
    observed = result.arrays.observed[:, None]
    r2 = 1 - np.square(observed - predicted).mean(axis=-1) / observed.var(axis=-1)
    twins = card(replace(result, arrays=replace(result.arrays, predicted=predicted, r2=r2)), test="memory")
    assert twins.table["q_leader"].iloc[1] < 0.01
    assert twins.table["tied_with_leader"].all()


@pytest.mark.parametrize(
    ("permutations", "headline"),
    [(0, "There were no permutations"), (19, "With 19 permutations, nothing can beat chance")],
)
def test_an_untested_card_claims_nothing(permutations, headline):
    own = card(simulate().rank(permutations=permutations), test="memory")
    assert own.headline.startswith(headline)
    assert not own.found


def test_the_covariates_share_equals_scikit_learn():
    cohort = simulate()
    cohort.table.loc[:4, "memory"] = np.nan
    have = cohort.table.dropna()
    design = pd.get_dummies(have[COVARIATES])
    expected = LinearRegression().fit(design, have["memory"]).score(design, have["memory"])
    result = cohort.rank()
    assert covariate_share(result, "memory") == pytest.approx(expected)
    assert f"removed {expected:.0%} of the test's variance" in card(result, test="memory").basis[1]


def test_few_groups_and_no_covariates_are_pointed_out():
    basis = card(simulate().rank(covariates=[], groups="site", folds=3), test="memory").basis
    assert basis[1].startswith("No covariates were removed")
    assert basis[2].startswith(
        "With only 3 groups in 'site', intervals and comparisons speak of other people"
    )


@pytest.mark.parametrize(("n", "bins"), [(29, 2), (150, 10)])
def test_binned_points_are_means_of_ten_or_more(n, bins):
    result = simulate(n=n).rank()
    means = fit_figure(result, "front", "memory", participants=False).to_dict()["data"][-1]
    people = result.predictions.query("network == 'front' and test == 'memory'").sort_values("predicted")
    expected = [part.mean() for part in np.array_split(people["observed"].to_numpy(), bins)]
    np.testing.assert_allclose(means["y"], expected, atol=1e-3)


def test_the_overview_accounts_for_a_starred_test_that_it_does_not_count(monkeypatch):
    cohort = simulate(n=120)
    cohort.table.loc[:29, "speed"] = np.nan
    result = cohort.rank(tests=["memory", "speed", "noise"], repeats=2, permutations=100)
    table = result.statistics.assign(found=lambda t: t["test"] == "memory")
    table["q_tests"] = np.where(table["test"] == "noise", 0.5, 0.02)
    monkeypatch.setattr("ttt_core.results.sentences.findings", lambda _: table)
    assert overview_sentences(result) == [
        "How well each network predicts each test, in 90 to 120 participants.",
        "Some network predicts 1 of 3 tests better than chance.",
        "Starred below, but too weak to count as a finding among all 6 results: 'speed'.",
    ]
