"""Choosing σ and λ inside a training fold, by leave-one-out error in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats, training_bases
from ttt_core.model.solvers import Model, Solver, inverse_and_smoother

_NO_LEEWAY = 1e-8  # a row that the covariates fit exactly, or that has no score, cannot be left out


def grid_kernels(exponent: Floats, settings: Settings) -> Iterator[tuple[Floats, float]]:
    """A fresh kernel and its λ for each point of the grid, from the exponent at `settings.sigma`."""
    for sigma in settings.sigma_grid:
        kernel = np.exp(exponent * (sigma / settings.sigma))
        for ridge in settings.ridge_grid:
            yield kernel.copy(), ridge


@dataclass(frozen=True, eq=False)
class _Pattern:
    """Tests that lack the same training rows."""

    tests: list[int]
    gaps: NDArray[np.intp]
    basis: Floats
    """covariates × training rows, 0 in the gaps."""


class Tuner:
    """One fold's tuned models. Every score and every permutation gets its own choice from the grid.

    The scores and edges were regressed on the covariates with each training row present, so the other rows
    give a left-out one away, and plain leave-one-out would favour too small a λ. Here the covariates are
    fitted again, unpenalised, for each row left out.
    """

    def __init__(self, solver: Solver, have: NDArray[np.bool_], design: Floats, settings: Settings) -> None:
        """have: tests × participants. design: participants × covariate columns."""
        rows = solver.order[: solver.n_train]
        self._settings, self._n_train, have = settings, solver.n_train, have[:, rows]
        alike: dict[bytes, list[int]] = {}
        for test, own in enumerate(have):
            alike.setdefault(own.tobytes(), []).append(test)
        present = have[[tests[0] for tests in alike.values()]]
        bases = training_bases(design[rows], present).mT * present[:, None, :]
        self._patterns = [
            _Pattern(tests, np.flatnonzero(~own), basis[basis.any(axis=1)])
            for tests, own, basis in zip(alike.values(), present, bases, strict=True)
        ]

    def fit(self, exponent: Floats) -> Model:
        """As `Solver.fit`, from the kernel's exponent. The work waits for the scores, which saves memory."""
        return partial(self._predict, exponent)

    def _predict(self, exponent: Floats, observed: Floats) -> Floats:
        n_train = self._n_train
        least = np.full(observed.shape[:2], np.inf)
        best = np.zeros((*least.shape, len(exponent) - n_train))
        for kernel, ridge in grid_kernels(exponent, self._settings):
            inverse, _ = inverse_and_smoother(kernel[:n_train, :n_train], ridge, n_train, n_train)
            weights = (observed.reshape(-1, n_train) @ inverse).reshape(observed.shape)
            for pattern in self._patterns:
                tests = pattern.tests
                own, error = _leave_one_out(pattern, inverse, observed[tests], weights[tests])
                predicted = own @ kernel[n_train:, :n_train].T
                best[tests] = np.where((error < least[tests])[..., None], predicted, best[tests])
                least[tests] = np.minimum(error, least[tests])
        return best


def _leave_one_out(
    pattern: _Pattern, inverse: Floats, observed: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The model's weights without the gaps (tests × columns × rows), and its sum of squared errors.

    Fitting columns Z without a penalty turns the inverse A into A − A·Z·(Zᵀ·A·Z)⁻¹·Zᵀ·A, and a gap is such a
    column, with a single 1. With the gaps first, one Cholesky factor gives that with and without covariates.
    """
    n_gaps = len(pattern.gaps)
    through = np.concatenate([inverse[pattern.gaps], pattern.basis @ inverse])
    inner = np.hstack([through[:, pattern.gaps], through @ pattern.basis.T])
    factor = np.linalg.inv(np.linalg.cholesky(inner)) @ through
    fit = observed @ factor.T
    weights = weights - fit[..., :n_gaps] @ factor[:n_gaps]
    diagonal = inverse.diagonal() - np.vecdot(factor.T, factor.T)
    usable = diagonal > _NO_LEEWAY * inverse.diagonal()
    errors = (weights - fit[..., n_gaps:] @ factor[n_gaps:]) / np.where(usable, diagonal, np.inf)
    return weights, np.vecdot(errors, errors)
