from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from tests import plain
from tests.cohorts import COVARIATES, simulate
from ttt_core import card, compare, load_result
from ttt_core.figures.rankings import ranking_figure
from ttt_core.report.card_figures import fit_figure
from ttt_core.report.cards import covariate_share
from ttt_core.report.comparisons import against, clear
from ttt_core.results.verdicts import findings
from ttt_core.stats.chance import fdr, permutation_p, table_q


def test_leader_marks_never_claim_more_than_the_comparisons(demo_analysis):
    result = load_result(demo_analysis.folder)
    for network in result.network_names:
        table = card(result, network=network).table.set_index("test")
        pairs = against(compare(result, "tests", network), table.index[0]).set_index("b")
        assert 1 < table["tied_with_leader"].sum() < len(table) - 2
        assert clear(pairs)[table.index[~table["tied_with_leader"]]].all()
        assert (table["q_leader"][pairs.index] >= pairs["q"] - 1e-9).all()
    bands = ranking_figure(result, "network", [network]).to_dict()["layout"]["shapes"]
    assert sum(band["y1"] - band["y0"] for band in bands) == table["tied_with_leader"].sum()


def test_cards_find_nothing_in_confounded_noise():
    results = [simulate(seed, signal=0).rank(permutations=99) for seed in range(20)]
    quiet = [result for result in results if not findings(result)["found"].any()]
    assert len(quiet) >= 18
    assert card(quiet[0], network="back").headline == "back was not shown to predict any test."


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
    design = pd.get_dummies(plain.curved(cohort.table[COVARIATES]).loc[have.index])
    expected = LinearRegression().fit(design, have["memory"]).score(design, have["memory"])
    result = cohort.rank()
    assert covariate_share(result, "memory") == pytest.approx(expected)
    assert f"removed {expected:.0%} of the test's variance" in card(result, test="memory").basis[1]


def test_few_groups_and_no_covariates_are_pointed_out():
    basis = card(simulate().rank(covariates=[], groups="site", folds=3), test="memory").basis
    assert basis[1].startswith("No covariates were removed")
    assert basis[2].endswith("allow for new groups of 'site', and are wide with only 3 groups.")


def test_only_the_sites_that_gave_a_test_count_for_it():
    cohort = simulate(n=120)
    cohort.table.loc[cohort.table["site"] == "east", "speed"] = np.nan
    result = cohort.rank(new_sites="site")
    assert "only 2 groups" in " ".join(card(result, test="speed").basis)
    assert "only 3 groups" in " ".join(card(result, test="memory").basis)


@pytest.mark.parametrize(("n", "bins"), [(29, 2), (150, 10)])
def test_binned_points_are_means_of_ten_or_more(n, bins):
    result = simulate(n=n).rank()
    means = fit_figure(result, "front", "memory", participants=False).to_dict()["data"][-1]
    people = result.predictions.query("network == 'front' and test == 'memory'").sort_values("predicted")
    expected = [part.mean() for part in np.array_split(people["observed"].to_numpy(), bins)]
    np.testing.assert_allclose(means["y"], expected, atol=1e-3)
