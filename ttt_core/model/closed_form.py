"""Held-out errors for any folds from one factorisation, for work that needs thousands of models.

    errors[g] = A[g, g]⁻¹ · (A · y)[g], with A = (K + λI)⁻¹ and g the rows that are held out together

This is exact for a fixed kernel and scores. Here both have the covariates removed once, on everyone, so
the R² is close to an analysis's but not the same. It serves where like is compared with like.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.edges import Singles
from ttt_core.model.kernels import gram_factor, kernel_argument, kernel_matrix, panels
from ttt_core.model.lapack import cholesky, invert_triangular
from ttt_core.model.problem import Problem


def residual_scores(scores: Floats, design: Floats) -> Singles:
    """participants × columns of standardised residuals, from columns × participants with nothing missing."""
    everyone = np.ones(len(design), dtype=bool)
    residuals, _ = standardised_residuals(scores, training_bases(design, everyone[None])[0], everyone)
    return residuals.T.astype(np.float32)


def kernel_of(gram: Singles, n_edges: int, settings: Settings) -> Singles:
    """From the Gram matrix of so many edges, which is overwritten. Only the upper triangles count."""
    factor = gram_factor(settings, n_edges)
    own = factor * gram.diagonal()
    for rows, columns in panels(len(gram)):
        argument = kernel_argument(factor * gram[rows, columns], own[rows], own[columns], settings)
        gram[rows, columns] = kernel_matrix(argument, settings)
    return gram


def inverse_root(kernel: Singles, rows: NDArray[np.intp], ridge: float) -> Singles:
    """The upper triangular W for which W · Wᵀ is A among these rows, which are in ascending order."""
    root = kernel.copy() if len(rows) == len(kernel) else kernel[rows].take(rows, axis=1)
    root[np.diag_indices(len(rows))] += ridge
    cholesky(root)
    invert_triangular(root)
    return np.triu(root)


class Folds:
    """The rows that are held out together, arranged so that folds of one size are solved at once."""

    def __init__(self, fold_of_row: NDArray[np.intp]) -> None:
        order, sizes = np.argsort(fold_of_row, kind="stable"), np.bincount(fold_of_row)[fold_of_row]
        self._by_size = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]

    def errors(self, root: Singles, weights: Singles) -> Singles:
        """rows × columns, from `inverse_root` and the dual weights A · y."""
        errors = np.empty_like(weights)
        for folds in self._by_size:
            if folds.shape[1] == 1:
                errors[folds] = weights[folds] / np.vecdot(root, root)[folds, None]
            else:
                errors[folds] = np.linalg.inv(root[folds] @ root[folds].mT) @ weights[folds]
        return errors


def samples_of(have: NDArray[np.bool_], shared_from: float) -> Iterator[tuple[list[int], NDArray[np.intp]]]:
    """The tests that can share a factorisation, with its rows. Those that this share have get all rows."""
    alike: dict[bytes, list[int]] = {}
    for test, own in enumerate(have | (have.mean(axis=1, keepdims=True) >= shared_from)):
        alike.setdefault(own.tobytes(), []).append(test)
    return ((tests, np.flatnonzero(np.frombuffer(key, dtype=bool))) for key, tests in alike.items())


class LeaveOneOut:
    """Each test's R² when every participant, group or fixed fold is held out in turn, for any kernel.

    Where few lack a test, they train the model with a score of 0, the mean, and only the others are judged.
    """

    def __init__(self, problem: Problem) -> None:
        have, self._ridge = ~np.isnan(problem.scores), problem.settings.ridge
        scores = np.nan_to_num(problem.scores)[:, None]
        observed = standardised_residuals(scores, training_bases(problem.design, have), have)[0][:, 0] * have
        units = problem.groups if problem.fixed_folds is None else problem.fixed_folds
        self._have, self._observed = have.T, observed.T.astype(np.float32)
        self._samples = [(tests, rows, Folds(units[rows])) for tests, rows in samples_of(have, 0.8)]

    def r2(self, kernel: Singles) -> Floats:
        r2 = np.empty(self._have.shape[1])
        for tests, rows, folds in self._samples:
            cells, root = np.ix_(rows, np.array(tests)), inverse_root(kernel, rows, self._ridge)
            errors = folds.errors(root, root @ (root.T @ self._observed[cells])) * self._have[cells]
            r2[tests] = 1 - np.square(errors).sum(axis=0, dtype=np.float64) / (
                self._have[cells].sum(axis=0) - 1
            )
        return r2
