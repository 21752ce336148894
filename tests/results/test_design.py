"""Curved covariates, and levels that are held out whole."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from tests import plain
from tests.cohorts import NETWORKS, analysed, simulate
from tests.dashboard import app_test
from ttt_core import card, run_control, write_outputs
from ttt_core.composites.composite import Composite
from ttt_core.confirmation.task import ConfirmationTask
from ttt_core.data.choices import Choices
from ttt_core.data.settings import AS_PUBLISHED
from ttt_core.report.methods import methods_paragraph
from ttt_core.results.design import knots_of
from ttt_core.workspace.tasks import Context

NULLS = [f"null {number}" for number in range(40)]


def false_share(cohort, confound, seed, **options):
    """The share of p values under 0.05, where only the confound links the edges with the scores."""
    rng = np.random.default_rng([seed, 1])
    pattern = rng.normal(size=(*cohort.matrices.shape[1:], confound.shape[1])) @ confound.T
    cohort.matrices = cohort.matrices + 0.1 * np.moveaxis(pattern + pattern.swapaxes(1, 2), -1, 0)
    scores = 2 * confound @ rng.normal(size=(confound.shape[1], len(NULLS))) + rng.normal(
        size=(len(confound), len(NULLS))
    )
    cohort.table[NULLS] = scores
    return (cohort.rank(tests=NULLS, repeats=1, permutations=99, **options).summary["p"] <= 0.05).mean()


def test_a_growth_curve_is_no_finding_unless_it_is_removed_as_a_line():
    def share(seed, **options):
        cohort = simulate(seed, n=120, signal=0, confound=0)
        growth = 1 - np.exp((18 - cohort.table[["age"]].to_numpy()) / 15)
        return false_share(cohort, growth / growth.std(), seed, covariates=["age"], **options)

    assert np.mean([share(seed) for seed in range(8)]) < 0.08
    assert share(0, covariate_shape="linear") > 0.3


@pytest.mark.parametrize("role", ["groups", "fold_column"])
def test_a_sites_offset_is_no_finding_when_sites_are_held_out(role):
    def share(seed):
        cohort = simulate(seed, n=100, signal=0, confound=0)
        cohort.table["site"] = [f"site {number % 5}" for number in range(100)]
        return false_share(cohort, np.eye(5)[np.arange(100) % 5], seed, folds=5, **{role: "site"})

    assert 0.02 < np.mean([share(seed) for seed in range(8)]) < 0.08


def with_sites(n=90):
    cohort = simulate(n=n)
    cohort.table["site"] = [f"site {number % 3}" for number in range(n)]
    cohort.table["memory"] += 40 * (np.arange(n) % 3)
    cohort.matrices += (np.arange(n) % 3)[:, None, None, None] * cohort.matrices[0]
    return cohort


def centred_first(cohort, edge_scaling="fold", knots_among=slice(None)):
    """The method as it is stated: centre everything in each site, then cross-validate over sites."""
    site, score = cohort.table["site"].to_numpy(), cohort.table["memory"]

    def centred(values, rows):
        values = pd.DataFrame(values)
        return values - values[rows].groupby(site[rows]).mean().loc[site].to_numpy()

    everyone, have, age = (
        np.ones(len(site), bool),
        score.notna().to_numpy(),
        plain.curved(cohort.table[["age"]], knots_among),
    )
    edges = centred(plain.network_edges(cohort.matrices, NETWORKS["front"]), everyone).to_numpy()
    y = centred(score, have)["memory"].to_numpy()
    observed, predicted = np.full((2, len(site)), np.nan)
    for held in (site == one for one in set(site)):
        x = plain.standardised(
            edges, centred(age, everyone), ~held, everyone if edge_scaling == "cohort" else None
        )
        own = plain.standardised(np.nan_to_num(y)[:, None], centred(age, have), ~held & have)[:, 0]
        kernel, fit, test = plain.kernel_of(x, "gaussian", 0.2), ~held & have, held & have
        weights = np.linalg.solve(kernel[np.ix_(fit, fit)] + np.eye(fit.sum()), own[fit])
        observed[test], predicted[test] = own[test], kernel[np.ix_(test, fit)] @ weights
    return observed, predicted


@pytest.mark.parametrize("edge_scaling", ["fold", "cohort"])
def test_held_out_sites_equal_centring_them_first(edge_scaling, tmp_path):
    cohort = with_sites()
    cohort.table.loc[cohort.table["age"].nlargest(12).index, "memory"] = np.nan
    cohort.set_edge(1, 5, np.where(np.arange(90) == 3, 5, np.random.default_rng(0).normal(0, 0.05, 90)))
    result = cohort.rank(groups="site", folds=3, edge_scaling=edge_scaling)
    observed, predicted = centred_first(cohort, edge_scaling)
    np.testing.assert_allclose(result.arrays.observed[0, 0], observed, atol=1e-5)
    np.testing.assert_allclose(result.arrays.predicted[0, 0, 0], predicted, atol=2e-5)
    for text in (
        " ".join(result.notes),
        " ".join(card(result, test="memory").basis),
        methods_paragraph(result),
    ):
        assert "Some categories of 'site' are held out whole" in text
    if edge_scaling == "cohort":
        write_outputs(result, tmp_path / "out")
        cohort.save(tmp_path)
        grid = run_control(tmp_path / "out", "grid", connectomes=tmp_path / "connectomes.npz").table
        own = grid.query("sigma == 0.2 and ridge == 1")["mean_r2"].item()
        assert own == pytest.approx(result.summary["r2"].mean(), abs=1e-5)


def test_a_held_out_sites_mean_changes_nothing_though_other_sites_are_spread_over_folds():
    cohort = with_sites()
    cohort.table["fold"] = np.where(np.arange(90) % 3, 1 + np.arange(90) // 30, 0)
    before = cohort.rank(fold_column="fold").arrays
    cohort.table.loc[::3, "memory"] += 1000
    cohort.matrices[::3] += cohort.matrices[1].copy()
    after = cohort.rank(fold_column="fold").arrays
    np.testing.assert_allclose(after.observed, before.observed, atol=1e-5)
    np.testing.assert_allclose(after.predicted, before.predicted, atol=1e-5)


def test_a_site_that_is_set_aside_is_confirmed_within_itself():
    cohort, held = with_sites(), np.arange(90) % 3 == 0
    choices = Choices(tests=("memory",), covariates=("age", "site"), groups="site")
    study = cohort.study(choices=choices, set_aside=tuple(range(0, 90, 3)))
    context = Context(analysed(study, repeats=1, folds=2, permutations=0).folder)
    found = ConfirmationTask(Composite((("memory", 1),)), "front").run(context).confirmation
    expected = r2_score(*np.array(centred_first(cohort, knots_among=~held))[:, held])
    assert found.table["r2"][0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "count"),
    [
        (np.arange(60), 4),
        (np.arange(59), 3),
        (np.arange(29), 0),
        (np.arange(90) % 9, 0),
        (np.r_[np.zeros(50), np.arange(50)], 3),
        (np.r_[np.zeros(80), np.arange(20)], 0),
    ],
)
def test_small_samples_and_ties_get_fewer_knots(values, count):
    assert len(knots_of(values, "curved")) == count


def test_the_run_page_offers_the_papers_settings(signed_in, monkeypatch):
    requests = []
    monkeypatch.setattr("pages.widgets.context.start", requests.append)
    page = app_test("run", study=simulate().study().id)
    next(radio for radio in page.radio if radio.label == "Kernel").set_value("linear").run()
    for published in False, True:
        next(toggle for toggle in page.toggle if toggle.label == "As published").set_value(published).run()
        next(button for button in page.button if button.label == "Run the analysis").click().run()
    own, papers = (request.parameters["settings"] for request in requests)
    assert (own["kernel"], own["covariate_shape"]) == ("linear", "curved")
    assert papers == vars(AS_PUBLISHED)
