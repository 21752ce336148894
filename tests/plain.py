"""The method written out as directly as possible, in float64, sharing no code with the package."""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import linear_kernel


def network_edges(matrices, nodes):
    n_nodes = matrices.shape[-1]
    pairs = [
        (a, b) for a in range(n_nodes) for b in range(a + 1, n_nodes) if a + 1 in nodes or b + 1 in nodes
    ]
    edges = np.hstack([matrices[:, :, a, b] for a, b in pairs]).astype(np.float64)
    edges = edges[:, np.isnan(edges).mean(axis=0) <= 0.5]
    return np.where(np.isnan(edges), np.nanmean(edges, axis=0), edges)


def curved(covariates, among=slice(None)):
    """With each number as SciPy's natural cubic splines through its knots, continued in straight lines."""
    columns = dict(covariates.select_dtypes(exclude="number").items())
    for name, values in covariates.select_dtypes("number").items():
        x = values.to_numpy(float)
        knots = np.percentile(x[among], [5, 35, 65, 95] if len(x[among]) >= 60 else [10, 50, 90])
        spline, inside = (
            CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural"),
            x.clip(*knots[[0, -1]]),
        )
        terms = spline(inside) + (x - inside)[:, None] * spline(inside, 1)
        columns |= {f"{name} {place}": term for place, term in enumerate(terms.T)}
    return pd.DataFrame(columns, covariates.index)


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


def kernel_of(x, kernel, sigma):
    p = x.shape[1]
    return linear_kernel(x) / p if kernel == "linear" else np.exp(-sigma * cdist(x, x, "sqeuclidean") / p)


def cross_validate(
    edges, score, covariates, folds, sigma=0.2, ridge=1.0, edge_scaling="fold", kernel="gaussian"
):
    """Observed and predicted values, NaN where the score is missing."""
    have = ~np.isnan(score)
    observed, predicted = np.full((2, len(score)), np.nan)
    for fold in np.unique(folds):
        train, test = folds != fold, (folds == fold) & have
        if not test.any():
            continue
        x = standardised(edges, covariates, train, np.ones_like(train) if edge_scaling == "cohort" else None)
        whole = kernel_of(x, kernel, sigma)
        fit = train & have
        y = standardised(np.nan_to_num(score)[:, None], covariates, fit)[:, 0]
        model = KernelRidge(alpha=ridge, kernel="precomputed").fit(whole[np.ix_(fit, fit)], y[fit])
        observed[test], predicted[test] = y[test], model.predict(whole[np.ix_(test, fit)])
    return observed, predicted


def left_out_error(kernel, y, design, ridge):
    """Refit without each row: the covariates by generalised least squares, and the kernel on the rest."""
    total = 0
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        if np.linalg.matrix_rank(design[rest]) < np.linalg.matrix_rank(design):
            continue
        inner = kernel[np.ix_(rest, rest)] + ridge * np.eye(len(y) - 1)
        weighted = np.linalg.solve(inner, design[rest])
        beta = np.linalg.lstsq(weighted.T @ design[rest], weighted.T @ y[rest], rcond=1e-10)[0]
        dual = np.linalg.solve(inner, y[rest] - design[rest] @ beta)
        total += (y[row] - design[row] @ beta - kernel[row, rest] @ dual) ** 2
    return total


def tuned(edges, score, covariates, folds, kernel="gaussian", only=None):
    """Predictions of the folds (all, or `only` these) with σ and λ chosen in each, and the choices made."""
    have, predicted, chosen = ~np.isnan(score), np.full(len(score), np.nan), set()
    design = pd.get_dummies(covariates).to_numpy(float)
    grid = [(sigma, ridge) for sigma in (0.05, 0.2, 0.8) for ridge in (0.1, 0.3, 1, 3, 10)]
    for fold in only or np.unique(folds):
        fit, test = (folds != fold) & have, (folds == fold) & have
        x = standardised(edges, covariates, folds != fold)
        y = standardised(np.nan_to_num(score)[:, None], covariates, fit)[fit, 0]
        errors = [
            left_out_error(kernel_of(x[fit], kernel, sigma), y, design[fit], ridge) for sigma, ridge in grid
        ]
        sigma, ridge = grid[np.argmin(errors)]
        whole = kernel_of(x, kernel, sigma)
        model = KernelRidge(alpha=ridge, kernel="precomputed").fit(whole[np.ix_(fit, fit)], y)
        predicted[test] = model.predict(whole[np.ix_(test, fit)])
        chosen.add((sigma, ridge))
    return predicted, chosen
