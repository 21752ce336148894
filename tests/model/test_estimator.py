"""The one model: against scikit-learn, and against the batched cross-validation that is its fast path."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.connectome import ConnectivityMeasure
from sklearn.covariance import EmpiricalCovariance
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tests import plain
from tests.cohorts import COVARIATES, NETWORKS, TESTS, simulate
from ttt_core import InputError, NetworkKernelRidge, Settings
from ttt_core.model.edges import EdgeSource
from ttt_core.model.kernel_ridge import Model

KERNELS = ["gaussian", "linear"]


def as_columns(cohort):
    edges = cohort.matrices[..., *np.triu_indices(12, 1)].reshape(len(cohort.table), -1)
    return edges, pd.get_dummies(plain.curved(cohort.table[COVARIATES])).to_numpy(float)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_estimator_is_kernel_ridge_on_standardised_edges(kernel):
    cohort, train = simulate(), np.arange(60) < 45
    edges, y = plain.network_edges(cohort.matrices, NETWORKS["front"]), cohort.table["memory"].to_numpy()
    x = (edges - edges[train].mean(axis=0)) / edges[train].std(axis=0, ddof=1) / np.sqrt(edges.shape[1])
    peer = KernelRidge(alpha=0.5, kernel="rbf" if kernel == "gaussian" else "linear", gamma=0.3)
    expected = y[train].mean() + peer.fit(x[train], y[train] - y[train].mean()).predict(x[~train])
    for given_as in cohort.matrices, as_columns(cohort)[0]:
        ours = NetworkKernelRidge(NETWORKS["front"], n_nodes=12, kernel=kernel, sigma=0.3, ridge=0.5)
        np.testing.assert_allclose(
            ours.fit(given_as[train], y[train]).predict(given_as[~train]), expected, atol=1e-8
        )


@given(st.integers(0, 999), st.sampled_from(KERNELS), st.booleans())
def test_batched_cross_validation_equals_the_model_fold_by_fold(seed, kernel, tune):
    cohort, rng = simulate(seed, n=48), np.random.default_rng(seed)
    cohort.table["fold"] = folds = np.arange(48) % 3
    cohort.table.loc[rng.choice(48, 4), "speed"] = np.nan
    cohort.table.loc[rng.choice(48, 20), "noise"] = np.nan
    cohort.set_edge(1, 5, np.where(np.arange(48) == seed % 48, 3, 0.1 + 0.01 * rng.normal(size=48)))
    settings = {"kernel": kernel, "tune": tune}
    batched = cohort.rank(fold_column="fold", **settings).arrays
    (edges, design), scores = as_columns(cohort), cohort.table[TESTS].to_numpy().T
    first, second = np.triu_indices(12, 1)
    networks = [
        np.flatnonzero(np.tile(np.isin(first + 1, own) | np.isin(second + 1, own), 2))
        for own in NETWORKS.values()
    ]
    for fold in range(3):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model = Model(Settings(**settings)).fit(
            EdgeSource(edges, train), networks, design[train], scores[:, train]
        )
        observed = model.observed(scores[:, test], design[test])
        predicted = np.where(np.isnan(observed), np.nan, model.predict(EdgeSource(edges, test), design[test]))
        np.testing.assert_allclose(batched.observed[0][:, test], observed, atol=1e-5)
        np.testing.assert_allclose(batched.predicted[0][..., test], predicted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("edge_scaling", ["fold", "cohort"])
def test_the_linear_analysis_equals_scikit_learn(edge_scaling):
    cohort = simulate()
    cohort.table["fold"] = folds = np.arange(60) % 5
    cohort.table.loc[[2, 9], "memory"] = np.nan
    options = {"kernel": "linear", "edge_scaling": edge_scaling}
    ours = cohort.rank(fold_column="fold", **options).arrays.predicted[0, 0, 0]
    edges, score = plain.network_edges(cohort.matrices, NETWORKS["front"]), cohort.table["memory"].to_numpy()
    _, expected = plain.cross_validate(edges, score, plain.curved(cohort.table[COVARIATES]), folds, **options)
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_covariates_earn_the_network_no_score():
    cohort, split = simulate(n=150, confound=3), PredefinedSplit(np.arange(150) % 3)
    x, y = np.hstack(as_columns(cohort)), cohort.table["noise"]
    model = NetworkKernelRidge(NETWORKS["front"], n_nodes=12, n_covariates=6)
    assert np.corrcoef(cross_val_predict(model, x, y, cv=split), y)[0, 1] > 0.9
    assert cross_val_score(model, x, y, cv=split).mean() < 0.03
    assert cross_val_score(model, x, cohort.table["memory"], cv=split).mean() > 0.15


def test_a_pipeline_from_time_series():
    rng = np.random.default_rng(0)
    trait, series = rng.normal(size=60), rng.normal(size=(60, 100, 10))
    series[:, :, 1:5] += (0.4 + 0.2 * trait)[:, None, None] * series[:, :, :1]
    measure = ConnectivityMeasure(EmpiricalCovariance(), kind="correlation")
    front, back = (
        cross_val_score(
            make_pipeline(measure, NetworkKernelRidge(nodes)), list(series), trait, cv=KFold(3)
        ).mean()
        for nodes in ([1], [10])
    )
    assert back < 0.1 < 0.4 < front


def test_it_keeps_scikit_learns_rules():
    poor_on_toy_data = {"check_regressors_train": "its σ and λ are made for thousands of edges"}
    check_estimator(NetworkKernelRidge(), expected_failed_checks=poor_on_toy_data, on_skip=None)


def test_a_wrong_layout_is_named():
    x, y = np.hstack(as_columns(simulate())), np.arange(60.0)
    with pytest.raises(InputError, match="138 edges, which are no whole number of runs of 12 nodes"):
        NetworkKernelRidge([1], n_nodes=12).fit(x, y)
    with pytest.raises(InputError, match="'kernel' must be 'gaussian' or 'linear', but is 'rbf'"):
        NetworkKernelRidge(kernel="rbf").fit(x, y)
