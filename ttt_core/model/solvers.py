"""Kernel ridge regression for many scores that each miss different participants.

    predicted = K[held out, train] · (K[train, train] + λI)⁻¹ · observed[train]

K is participants × participants, with the training rows first. Only its upper triangle is read, and the work
is done in its precision. `observed` is tests × columns × training rows, where a test's columns are its scores
and their permutations. `predicted` is tests × columns × held-out rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.kernels import Values
from ttt_core.model.lapack import cholesky, solve_triangular, subtract_square

Predictor = Callable[[Values], Values]
"""Takes tests × columns × training rows, 0 where missing, and gives the same for the held-out rows."""

_SHARED_UP_TO = 0.25  # the share of missing values past which a score's own factorisation is cheaper
_SAMPLED_ROWS = 32  # enough to estimate what all rows of a kernel have in common


@dataclass(frozen=True, eq=False)
class _Gaps:
    """Tests with about equally many missing training rows, padded to one width."""

    tests: NDArray[np.intp]
    rows: NDArray[np.intp]
    real: NDArray[np.bool_]


class Solver:
    """One fold's regressions. Scores with few missing values share one factorisation of the kernel."""

    def __init__(self, have: NDArray[np.bool_], train: NDArray[np.bool_]) -> None:
        """have: tests × participants. train: participants."""
        shared = have.mean(axis=1) >= 1 - _SHARED_UP_TO
        gappy = train & ~have[shared].all(axis=0)
        self.order = np.argsort(np.where(train, gappy, 2), kind="stable")
        """The order in which kernels and scores must hold participants: training rows, then held-out rows."""
        self.n_train, self._n_gappy = int(train.sum()), int(gappy.sum())
        self._any_shared, self._n_tests = bool(shared.any()), len(have)
        missing = ~have[:, self.order[: self.n_train]]

        counts = missing.sum(axis=1)
        width = np.where(shared & (counts > 0), np.ceil(np.log2(np.maximum(counts, 16))), 0)
        self._gaps = []
        for band in np.unique(width[width > 0]):
            tests = np.flatnonzero(width == band)
            last_rows = missing[tests, self.n_train - self._n_gappy :]
            rows = np.argsort(~last_rows, axis=1, kind="stable")[:, : counts[tests].max()]
            self._gaps.append(_Gaps(tests, rows, np.take_along_axis(last_rows, rows, axis=1)))

        alike: dict[bytes, list[int]] = {}
        for test in np.flatnonzero(~shared & (counts < self.n_train)):
            alike.setdefault(missing[test].tobytes(), []).append(int(test))
        self._own = [(tests, np.flatnonzero(~missing[tests[0]])) for tests in alike.values()]

    def fit(self, kernel: Values, ridge: float, columns: int | None = None) -> Predictor:
        """Factor the kernel (participants × participants in `order`, and overwritten) with λ = `ridge`.

        `columns` is each test's number in all, if the predictor will be used once and not kept.
        """
        n_train, held_out = self.n_train, np.arange(self.n_train, len(kernel))

        def is_direct(n_tests: int) -> bool:
            return columns is not None and n_tests * columns < len(held_out)

        own = []
        for tests, rows in self._own:
            keep = np.concatenate([rows, held_out])
            alone = Inverse(kernel[keep].take(keep, axis=1), ridge, len(rows))
            own.append((tests, rows, alone.predictor(is_direct(len(tests)))))
        corrections, shared = [], None
        if self._any_shared:
            inverse = Inverse(kernel, ridge, n_train)
            shared = inverse.predictor(is_direct(self._n_tests))
            if self._gaps:
                last, through = inverse.last_rows(self._n_gappy)
                corrections = [_leave_out(gaps, last, through) for gaps in self._gaps]

        def predict(observed: Values) -> Values:
            shape = *observed.shape[:2], len(held_out)
            predicted = shared(observed) if shared else np.zeros(shape, observed.dtype)
            for gaps, correction in zip(self._gaps, corrections, strict=True):
                some = observed if len(gaps.tests) == len(observed) else observed[gaps.tests]
                predicted[gaps.tests] -= some @ last[gaps.rows].mT @ correction
            for tests, rows, predictor in own:
                predicted[tests] = predictor(observed[tests].take(rows, axis=2))
            return predicted

        return predict


class Inverse:
    """A = (K[train, train] + λI)⁻¹, held as a factorisation in the kernel's place.

    Most of a Gaussian kernel is a constant, which would use up the digits of single precision. So c · cᵀ is
    taken out first, and put back by the formula of Sherman and Morrison:

        A = B − B·c · (B·c)ᵀ / (1 + cᵀ·B·c), with B = (K[train, train] − c·cᵀ + λI)⁻¹ = (Uᵀ·U)⁻¹

    With w marking a few rows, c = K·w / √(wᵀ·K·w + λ), which leaves any kernel positive semidefinite.
    """

    def __init__(self, kernel: Values, ridge: float, n_train: int) -> None:
        few = min(_SAMPLED_ROWS, n_train)
        corner = kernel[:few, :few] * _upper_ones(few, kernel.dtype)
        common = kernel[:few].sum(axis=0)
        common[:few] = corner.sum(axis=0) + corner.sum(axis=1) - corner.diagonal()
        common /= np.sqrt(common[:few].sum() + ridge)
        subtract_square(kernel, common)
        self._common, self._common_held_out = common[:n_train], common[n_train:]
        self._upper, self._cross = kernel[:n_train, :n_train], kernel[:n_train, n_train:]
        np.einsum("ii->i", self._upper)[:] += ridge
        cholesky(self._upper)

    def solve(self, rows: Values, start: int = 0) -> tuple[Values, Values]:
        """rows · A, and that times K[train, held out]. The rows must be 0 before the column `start`."""
        weights, along = self._times(rows, 0, start)
        return weights, weights @ self._cross + along[:, None] * self._common_held_out

    def last_rows(self, count: int) -> tuple[Values, Values]:
        """`solve` for the last rows of the identity."""
        n = len(self._upper)
        return self.solve(np.eye(count, n, n - count, self._upper.dtype), n - count)

    def predictor(self, direct: bool) -> Predictor:
        """If `direct` it solves for the scores, and otherwise once for the held-out rows."""
        n = len(self._upper)
        if direct:
            return lambda observed: self.solve(observed.reshape(-1, n))[1].reshape(*observed.shape[:2], -1)
        smoother = self._times(self._cross.T, self._common_held_out)[0]
        return lambda observed: (observed.reshape(-1, n) @ smoother.T).reshape(*observed.shape[:2], -1)

    def _times(self, given: Values, of_common: Values | int, start: int = 0) -> tuple[Values, Values]:
        """(given + of_common · cᵀ) · A, and the multiple of B·c that was taken from each row of given · B."""
        rows = np.empty((len(given) + 1, len(self._upper)), self._upper.dtype)
        rows[:-1], rows[-1] = given, self._common
        if start:
            solve_triangular(rows[:-1, start:], self._upper[start:, start:], transposed=False)
        solve_triangular(rows[-1:] if start else rows, self._upper, transposed=False)
        products = rows @ rows[-1]
        along = (products[:-1] - of_common) / (1 + products[-1])
        rows[:-1] -= along[:, None] * rows[-1]
        solve_triangular(rows[:-1], self._upper, transposed=True)
        return rows[:-1], along


@cache
def _upper_ones(size: int, dtype: np.dtype) -> Values:
    return np.triu(np.ones((size, size), dtype))


def _leave_out(gaps: _Gaps, last: Values, through: Values) -> Values:
    """tests × gaps × held-out rows: A[gaps, gaps]⁻¹ · A[gaps] · K[train, held out].

    last, through: from `Inverse.last_rows`. By the inverse of a block matrix, leaving rows out of training
    lowers the predictions by this times A[gaps] · observed.
    """
    columns = gaps.rows + last.shape[1] - len(last)
    both = gaps.real[:, :, None] & gaps.real[:, None, :]
    block = np.where(
        both, last[gaps.rows[:, :, None], columns[:, None, :]], np.eye(columns.shape[1], dtype=last.dtype)
    )
    return np.linalg.inv(block) * both @ through[gaps.rows]
