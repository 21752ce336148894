"""Kernel ridge regression for many scores that each miss different participants.

    predicted = K[held out, train] · (K[train, train] + λI)⁻¹ · observed[train]

K is kernels × participants × participants, with the training rows first. Only upper triangles are read, and
the work is done in their precision. `observed` is tests × columns × training rows, where a test's columns are
its scores and their permutations. `predicted` is kernels × tests × columns × held-out rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.kernels import Values
from ttt_core.model.lapack import cholesky, solve_triangular, subtract_square

Predictor = Callable[[Values], Values]
"""Takes tests × columns × training rows, 0 where missing, and gives each kernel's predictions."""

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

    def fit(self, kernels: Values, ridge: float, columns: int | None = None) -> Predictor:
        """Factor the kernels (with participants in `order`, and overwritten) with λ = `ridge`.

        `columns` is each test's number in all, if the predictor will be used once and not kept.
        """
        n_train, count, held_out = self.n_train, len(kernels), np.arange(self.n_train, kernels.shape[1])

        def is_direct(n_tests: int) -> bool:
            return columns is not None and n_tests * columns < len(held_out)

        own = []
        for tests, rows in self._own:
            keep = np.concatenate([rows, held_out])
            alone = Inverse(kernels.take(keep, axis=1).take(keep, axis=2), ridge, len(rows))
            own.append((tests, rows, alone.predictor(is_direct(len(tests)))[0]))
        corrections, shared = [], None
        if self._any_shared:
            inverse = Inverse(kernels, ridge, n_train)
            shared, last, through = inverse.predictor(is_direct(self._n_tests), self._n_gappy)
            corrections = [_leave_out(gaps, last, through) for gaps in self._gaps]

        def predict(observed: Values) -> Values:
            shape = count, *observed.shape[:2], len(held_out)
            predicted = shared(observed) if shared else np.zeros(shape, observed.dtype)
            for gaps, correction in zip(self._gaps, corrections, strict=True):
                some = observed if len(gaps.tests) == len(observed) else observed[gaps.tests]
                predicted[:, gaps.tests] -= some @ last[:, gaps.rows].mT @ correction
            for tests, rows, predictor in own:
                predicted[:, tests] = predictor(observed[tests].take(rows, axis=2))
            return predicted

        return predict


class Inverse:
    """A = (K[train, train] + λI)⁻¹, for each kernel, held as a factorisation in its place.

    Most of a Gaussian kernel is a constant, which would use up the digits of single precision. So c · cᵀ is
    taken out first, and put back by the formula of Sherman and Morrison:

        A = B − B·c · (B·c)ᵀ / (1 + cᵀ·B·c), with B = (K[train, train] − c·cᵀ + λI)⁻¹ = (Uᵀ·U)⁻¹

    With w marking a few rows, c = K·w / √(wᵀ·K·w + λ), which leaves any kernel positive semidefinite.
    """

    def __init__(self, kernels: Values, ridge: float, n_train: int) -> None:
        few = min(_SAMPLED_ROWS, n_train)
        corner, common = np.triu(kernels[:, :few, :few]), kernels[:, :few].sum(axis=1)
        common[:, :few] = (corner + corner.mT).sum(axis=1) - corner.diagonal(axis1=1, axis2=2)
        common /= np.sqrt(common[:, :few].sum(axis=1, keepdims=True) + ridge)
        self._common, self._common_held_out = common[:, :n_train], common[:, n_train:]
        self._uppers, self._cross = kernels[:, :n_train, :n_train], kernels[:, :n_train, n_train:]
        np.einsum("kii->ki", self._uppers)[:] += ridge
        for kernel, own, upper in zip(kernels, common, self._uppers, strict=True):
            subtract_square(kernel, own)
            cholesky(upper)

    def last_rows(self, count: int) -> tuple[Values, Values]:
        """kernels × count × training rows of A; and those times K[train, held out]."""
        if not count:
            return self._uppers[:, :0], self._cross[:, :0]
        rows, along = self._times(self._uppers[:, :0], count)
        return rows, self._held_out(rows, along)

    def predictor(self, direct: bool, n_last: int = 0) -> tuple[Predictor, Values, Values]:
        """With `last_rows(n_last)`. If `direct` it solves for the scores, and else for the held-out rows."""
        count, n = self._common.shape

        def by_scores(observed: Values) -> Values:
            predicted = self._held_out(*self._times(observed.reshape(1, -1, n)))
            return predicted.reshape(count, *observed.shape[:2], -1)

        def by_smoother(observed: Values) -> Values:
            return (observed.reshape(-1, n) @ smoother.mT).reshape(count, *observed.shape[:2], -1)

        if direct:
            return by_scores, *self.last_rows(n_last)
        rows, _ = self._times(self._cross.mT, n_last, self._common_held_out)
        smoother = rows[:, n_last:]
        return by_smoother, rows[:, :n_last], smoother[..., n - n_last :].mT

    def _held_out(self, weights: Values, along: Values) -> Values:
        return weights @ self._cross + along[..., None] * self._common_held_out[:, None]

    def _times(self, given: Values, n_last: int = 0, of_common: Values | int = 0) -> tuple[Values, Values]:
        """The last rows of A, then (given + of_common · cᵀ) · A; and how much B·c each row lost."""
        count, n = self._common.shape
        rows, last = (
            np.empty((count, n_last + given.shape[1] + 1, n), self._common.dtype),
            slice(n - n_last, n),
        )
        rows[:, :n_last], rows[:, n_last:-1], rows[:, -1] = np.eye(n_last, n, last.start), given, self._common
        for own, upper in zip(rows, self._uppers, strict=True):
            if n_last:  # what precedes the last columns stays zero
                solve_triangular(own[:n_last, last], upper[last, last], transposed=False)
            solve_triangular(own[n_last:], upper, transposed=False)
        along = np.matvec(rows, rows[:, -1])
        along[:, n_last:-1] -= of_common
        along = along[:, :-1] / (1 + along[:, -1:])
        rows[:, :-1] -= along[..., None] * rows[:, -1:]
        for own, upper in zip(rows, self._uppers, strict=True):
            solve_triangular(own[:-1], upper, transposed=True)
        return rows[:, :-1], along


def _leave_out(gaps: _Gaps, last: Values, through: Values) -> Values:
    """kernels × tests × gaps × held-out rows: A[gaps, gaps]⁻¹ · A[gaps] · K[train, held out].

    last, through: from `Inverse.last_rows`. By the inverse of a block matrix, leaving rows out of training
    lowers the predictions by this times A[gaps] · observed.
    """
    columns = gaps.rows + last.shape[2] - last.shape[1]
    both, padding = gaps.real[:, :, None] & gaps.real[:, None, :], np.eye(columns.shape[1], dtype=last.dtype)
    block = np.where(both, last[:, gaps.rows[:, :, None], columns[:, None, :]], padding)
    return np.linalg.inv(block) * both @ through[:, gaps.rows]
