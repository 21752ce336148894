"""Predictions against the authors' functions and against the plain implementation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel

import ttt_core
from tests import plain
from tests.cohorts import COVARIATES, NETWORKS, REFERENCE, TESTS, simulate
from ttt_core.model import crossval, fold_kernels
from ttt_core.model.folds import draw_folds
from ttt_core.model.permutations import donors, draw_orders
from ttt_core.model.solvers import Solver


@pytest.mark.parametrize("case", ["none", "age,sex,education,site"])
def test_reference_predictions(case):
    stored = np.load(REFERENCE / "connectomes.npz")
    result = ttt_core.rank_tests(
        stored["connectomes"],
        pd.read_csv(REFERENCE / "scores.csv"),
        pd.read_csv(REFERENCE / "networks.csv").groupby("network")["node"].apply(list).to_dict(),
        participants=stored["participants"],
        tests=["naming", "reading", "span", "errors", "recall"],
        covariates=[] if case == "none" else case.split(","),
        fold_column="fold",
        covariate_shape="linear",
        permutations=0,
    )
    expected = pd.read_csv(REFERENCE / "expected_predictions.csv").query("covariates == @case")
    expected = expected[expected["test"] != "naming+reading-errors"]
    both = expected.merge(result.predictions, on=["network", "test", "participant"], how="outer")
    assert len(both) == 2 * (4 * 83 + 74)
    np.testing.assert_allclose(both["observed_y"], both["observed_x"], atol=1e-5, equal_nan=False)
    np.testing.assert_allclose(both["predicted_y"], both["predicted_x"], atol=1e-5, equal_nan=False)


def assert_matches_plain(
    cohort, networks=NETWORKS, covariates=COVARIATES, repeats=2, folds=10, answers=None, **model
):
    options = model | (answers or {})
    result = cohort.rank(networks, covariates=covariates, repeats=repeats, folds=folds, **options)
    assert list(result.tests) == TESTS
    last = repeats - 1
    drawn = draw_folds(np.arange(len(cohort.table)), folds, 0, last)
    for i, nodes in enumerate(networks.values()):
        edges = plain.network_edges(cohort.matrices, nodes)
        for j, test in enumerate(TESTS):
            score = cohort.table[test].to_numpy()
            observed, predicted = plain.cross_validate(
                edges, score, plain.curved(cohort.table[covariates]), drawn, **model
            )
            np.testing.assert_allclose(result.arrays.observed[last, j], observed, atol=1e-5, rtol=1e-6)
            np.testing.assert_allclose(result.arrays.predicted[last, i, j], predicted, atol=2e-5, rtol=1e-6)
            pair = observed[~np.isnan(score)], predicted[~np.isnan(score)]
            assert result.arrays.r2[last, i, j] == pytest.approx(r2_score(*pair), abs=1e-5, rel=1e-6)
            assert result.arrays.r[last, i, j] == pytest.approx(pearsonr(*pair)[0], abs=1e-4)


def constant_edges(cohort, rng):
    cohort.set_edge(1, 5, 0.3)
    cohort.set_edge(3, 11, 0.0)


def lone_edge(cohort, rng):
    cohort.set_edge(1, 5, 0.7 * (np.arange(60) == 17))


def large_mean(cohort, rng):
    cohort.set_edge(1, 5, 1000 + 1e-3 * rng.normal(size=60))
    cohort.table["memory"] = 1e6 + cohort.table["memory"] / 1000
    cohort.table["age"] += 2e7


def outliers(cohort, rng):
    cohort.set_edge(1, 5, np.where(np.arange(60) == 3, 1e6, rng.normal(size=60)))
    cohort.set_edge(2, 6, np.where(np.arange(60) == 4, 25, rng.normal(size=60)))
    cohort.matrices[9] *= 30
    cohort.table.loc[5, "speed"] = 900
    return {"values": "z", "true_values": ["speed=900"]}


def missing_scores(cohort, rng):
    for test, count in zip(TESTS, (24, 3, 12), strict=True):
        cohort.table.loc[rng.choice(60, count, replace=False), test] = np.nan


def all_scores_sparse(cohort, rng):
    cohort.table.loc[:23, TESTS] = np.nan


def missing_edges(cohort, rng):
    cohort.set_edge(1, 5, np.where(np.arange(60) < 31, np.nan, rng.normal(size=60)))
    cohort.set_edge(2, 6, np.where(np.arange(60) % 7, rng.normal(size=60), np.nan))
    cohort.set_edge(3, 7, np.where(np.arange(60) % 9, 0.1, np.nan))


def rare_levels(cohort, rng):
    cohort.table.loc[[7, 30], "site"] = ["annex", "zoo"]


def edges_made_of_covariates(cohort, rng):
    age = cohort.table["age"].to_numpy()
    cohort.set_edge(1, 5, 0.01 * age)
    cohort.set_edge(2, 6, age + 0.01 * rng.normal(size=60))


AWKWARD = [constant_edges, lone_edge, large_mean, outliers, missing_scores, all_scores_sparse, missing_edges]


@pytest.mark.parametrize("spoil", [outliers, missing_scores, rare_levels])
@pytest.mark.parametrize("model", [{}, {"ridge": 0.01}, {"kernel": "linear"}, {"folds": 2}], ids=str)
def test_kernels_of_several_panels_in_either_precision(monkeypatch, spoil, model):
    monkeypatch.setattr("ttt_core.model.kernels.PANEL", 7)
    monkeypatch.setattr("ttt_core.model.fold_kernels._STACKED_VALUES", 1)
    monkeypatch.setattr("ttt_core.model.solvers._SAMPLED_ROWS", 9)
    cohort = simulate()
    assert_matches_plain(cohort, repeats=1, answers=spoil(cohort, np.random.default_rng(1)), **model)


@pytest.mark.parametrize("columns", [2, None], ids=["direct", "smoother"])
def test_single_precision_keeps_five_digits_in_a_large_cohort(columns):
    rng, n, train = np.random.default_rng(0), 1500, np.arange(1500) < 1350
    have = rng.random((3, n)) > [[0], [0.02], [0.5]]
    solver = Solver(have, train)
    edges, have = rng.normal(size=(n, 400)), have[:, solver.order[:1350]]
    kernel, scores = rbf_kernel(edges, gamma=0.2 / 400), rng.normal(size=(3, 2, 1350)) * have[:, None]
    predicted = solver.fit(np.triu(kernel)[None].astype(np.float32), 1.0, columns)(scores.astype(np.float32))[
        0
    ]
    for ours, own, rows in zip(predicted, scores, map(np.flatnonzero, have), strict=True):
        model = KernelRidge(kernel="precomputed").fit(kernel[np.ix_(rows, rows)], own[:, rows].T)
        np.testing.assert_allclose(ours, model.predict(kernel[1350:, rows]).T, atol=8e-6)


@pytest.mark.parametrize("options", [{"repeats": 1}, {"repeats": 4}, {"edge_scaling": "cohort"}], ids=str)
@pytest.mark.parametrize("spoil", [*AWKWARD, rare_levels, edges_made_of_covariates])
def test_awkward_cohorts(spoil, options):
    cohort = simulate()
    answers = spoil(cohort, np.random.default_rng(1))  # to the questions that it raises
    assert_matches_plain(cohort, answers=answers, **options)


def test_networks_that_share_many_edges():
    cohort = simulate(n=40, n_nodes=50, n_runs=4)
    lone = 0.7 * (np.arange(40) == 17)
    cohort.set_edge(3, 5, lone)
    assert_matches_plain(cohort, {"a": range(1, 12), "b": range(3, 20), "c": [3, 50]}, repeats=8, folds=5)


def test_batches_that_split_a_repeat(monkeypatch):
    monkeypatch.setattr(fold_kernels, "BATCH_BYTES", 50_000)
    assert_matches_plain(simulate())


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(40, 70),
    folds=st.integers(2, 6),
    sigma=st.floats(0.05, 2),
    ridge=st.floats(0.1, 10),
    missing=st.floats(0, 0.35),
    covariates=st.sampled_from([[], ["age"], ["site"], COVARIATES]),
)
def test_any_cohort_and_settings(seed, n, folds, sigma, ridge, missing, covariates):
    cohort, rng = simulate(seed, n), np.random.default_rng(seed)
    for test in TESTS:
        cohort.table.loc[rng.choice(n, int(n * missing * rng.random()), replace=False), test] = np.nan
    assert_matches_plain(cohort, covariates=covariates, folds=folds, sigma=sigma, ridge=ridge)


@pytest.mark.parametrize("values_at_once", [10**6, 400])
def test_each_null_is_a_refit_on_shuffled_residuals(monkeypatch, values_at_once):
    monkeypatch.setattr(crossval, "_TARGET_VALUES", values_at_once)
    cohort, everyone = simulate(), np.arange(60)
    missing_scores(cohort, np.random.default_rng(1))
    result = cohort.rank(repeats=2, permutations=7)
    edges, covariates = (
        plain.network_edges(cohort.matrices, NETWORKS["back"]),
        plain.curved(cohort.table[COVARIATES]),
    )
    for j, test in enumerate(TESTS):
        have, expected = cohort.table[test].notna().to_numpy(), []
        left = np.where(
            have, plain.residuals(cohort.table[test].fillna(0).to_numpy(), covariates, have), np.nan
        )
        for repeat, count in enumerate((4, 3)):
            for source in donors(draw_orders(everyone, 0, repeat, range(count)), everyone, have):
                pair = plain.cross_validate(
                    edges, left[source], covariates, draw_folds(everyone, 10, 0, repeat)
                )
                expected.append(r2_score(*np.array(pair)[:, have]))
        np.testing.assert_allclose(result.arrays.null_r2[:, 1, j], expected, atol=1e-5)
