"""The method written out as directly as possible, in float64, sharing no code with the package."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge


def network_edges(matrices, nodes):
    n_nodes = matrices.shape[-1]
    pairs = [
        (a, b) for a in range(n_nodes) for b in range(a + 1, n_nodes) if a + 1 in nodes or b + 1 in nodes
    ]
    edges = np.hstack([matrices[:, :, a, b] for a, b in pairs]).astype(np.float64)
    edges = edges[:, np.isnan(edges).mean(axis=0) <= 0.5]
    return np.where(np.isnan(edges), np.nanmean(edges, axis=0), edges)


def residuals(values, covariates, train):
    """Least squares on standardised covariates, with the smallest coefficients where there is a choice."""
    design = pd.get_dummies(covariates).to_numpy(float) if covariates.shape[1] else np.empty((len(train), 0))
    design = design[:, np.ptp(design[train], axis=0) > 0]
    design = (design - design[train].mean(axis=0)) / design[train].std(axis=0)
    centred = values - values[train].mean(axis=0)
    return centred - design @ np.linalg.lstsq(design[train], centred[train], rcond=1e-8)[0]


def standardised(values, covariates, train, scale_on=None):
    rows = train if scale_on is None else scale_on
    sd = residuals(values, covariates, rows)[rows].std(axis=0, ddof=1)
    varies = sd > 1e-13 * np.abs(values[rows]).max(axis=0)
    return np.where(varies, residuals(values, covariates, train) / np.where(varies, sd, 1), 0)


def cross_validate(edges, score, covariates, folds, sigma=0.2, ridge=1.0, edge_scaling="fold"):
    """Observed and predicted values, NaN where the score is missing."""
    have = ~np.isnan(score)
    observed, predicted = np.full((2, len(score)), np.nan)
    for fold in np.unique(folds):
        train, test = folds != fold, (folds == fold) & have
        if not test.any():
            continue
        x = standardised(edges, covariates, train, np.ones_like(train) if edge_scaling == "cohort" else None)
        kernel = np.exp(-sigma * cdist(x, x, "sqeuclidean") / edges.shape[1])
        fit = train & have
        y = standardised(np.nan_to_num(score)[:, None], covariates, fit)[:, 0]
        model = KernelRidge(alpha=ridge, kernel="precomputed").fit(kernel[np.ix_(fit, fit)], y[fit])
        observed[test], predicted[test] = y[test], model.predict(kernel[np.ix_(test, fit)])
    return observed, predicted
