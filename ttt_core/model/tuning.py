"""The dual weights of kernel ridge regression, with σ and λ chosen by leave-one-out error in closed form.

weights = A · observed, with A = (K[train, train] + λI)⁻¹
predicted = K[others, train] · weights
the error for row i, when it is left out = weights[i] / A[i, i]
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats, training_bases
from ttt_core.model.kernels import kernel_matrix
from ttt_core.model.solvers import Inverse

_NO_LEEWAY = 1e-8  # a row that the covariates fit exactly, or that has no score, cannot be left out


@dataclass(frozen=True, eq=False)
class _Pattern:
    """Tests that lack the same training rows."""

    tests: list[int]
    gaps: NDArray[np.intp]
    basis: Floats
    """covariates × training rows, 0 in the gaps."""


@dataclass(frozen=True, eq=False)
class DualWeights:
    weights: Floats
    """tests × columns × training rows, 0 where a score is missing."""
    sigmas: Floats
    """tests × columns: the σ of the kernel that each set of weights belongs to."""

    def predict(self, argument: Floats, settings: Settings) -> Floats:
        """tests × columns × others, from the kernel's argument (others × training rows)."""
        predicted = np.empty((*self.sigmas.shape, len(argument)))
        for sigma in np.unique(self.sigmas):
            own = self.sigmas == sigma
            predicted[own] = self.weights[own] @ kernel_matrix(argument, settings, sigma).T
        return predicted


class Tuner:
    """Fits one set of training rows. Every score and every permutation gets its own choice from the grid.

    Without tuning, the grid is the one σ and λ of the settings.

    The scores and edges were regressed on the covariates with each training row present, so the other rows
    give a left-out one away, and plain leave-one-out would favour too small a λ. Here the covariates are
    fitted again, unpenalised, for each row left out.
    """

    def __init__(self, have: NDArray[np.bool_], design: Floats, settings: Settings) -> None:
        """have: tests × training rows. design: training rows × covariate columns."""
        self._settings = settings
        alike: dict[bytes, list[int]] = {}
        for test, own in enumerate(have):
            alike.setdefault(own.tobytes(), []).append(test)
        present = have[[tests[0] for tests in alike.values()]]
        bases = training_bases(design, present).mT * present[:, None, :]
        self._patterns = [
            _Pattern(tests, np.flatnonzero(~own), basis[basis.any(axis=1)])
            for tests, own, basis in zip(alike.values(), present, bases, strict=True)
        ]

    def fit(self, argument: Floats, observed: Floats) -> DualWeights:
        """argument: among the training rows. observed: tests × columns × training rows, 0 if missing."""
        settings, n = self._settings, len(argument)
        least = np.full(observed.shape[:2], np.inf)
        best = DualWeights(np.zeros(observed.shape), np.full(least.shape, settings.sigma))
        grid = settings.grid if settings.tune else [(settings.sigma, settings.ridge)]
        for sigma, ridge, kernel in grid_kernels(argument, settings, grid):
            inverse = Inverse(kernel[None], ridge, n).last_rows(n)[0][0]
            weights = (observed.reshape(-1, n) @ inverse).reshape(observed.shape)
            for pattern in self._patterns:
                own, error = _leave_one_out(pattern, inverse, observed[pattern.tests], weights[pattern.tests])
                places, columns = better = np.nonzero(error < least[pattern.tests])
                cells = np.take(pattern.tests, places), columns
                best.weights[cells], best.sigmas[cells], least[cells] = own[better], sigma, error[better]
        return best


def grid_kernels(
    argument: Floats, settings: Settings, grid: Iterable[tuple[float, float]]
) -> Iterator[tuple[float, float, Floats]]:
    """Each (σ, λ) of the grid, with a kernel at that σ which the caller may overwrite."""
    for sigma, points in groupby(grid, key=lambda point: point[0]):
        kernel = kernel_matrix(argument, settings, sigma)
        for _, ridge in points:
            yield sigma, ridge, kernel.copy()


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
