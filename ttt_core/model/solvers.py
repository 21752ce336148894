"""Kernel ridge regression for many scores that each miss different participants.

    predicted = K[held out, train] · (K[train, train] + λI)⁻¹ · observed[train]

K is participants × participants, with the training rows first. `observed` is tests × columns × training rows,
where a test's columns are its scores and their permutations. `predicted` is tests × columns × held-out rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats
from ttt_core.model.lapack import cholesky, solve_triangular

Predictor = Callable[[Floats], Floats]
"""Takes tests × columns × training rows, 0 where missing, and gives the same for the held-out rows."""

_SHARED_UP_TO = 0.25  # the share of missing values past which a score's own factorisation is cheaper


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
        self._any_shared = bool(shared.any())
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

    def fit(self, kernel: Floats, ridge: float) -> Predictor:
        """Factor the kernel (participants × participants in `order`, and overwritten) with λ = `ridge`."""
        n_train, held_out = self.n_train, np.arange(self.n_train, len(kernel))
        own = []
        for tests, rows in self._own:
            keep = np.concatenate([rows, held_out])
            own.append(
                (tests, rows, inverse_and_smoother(kernel[keep].take(keep, axis=1), ridge, len(rows), 0)[1])
            )
        if self._any_shared:
            inverse, smoother = inverse_and_smoother(kernel, ridge, n_train, self._n_gappy)
        else:
            inverse, smoother = np.empty((0, n_train)), np.zeros((len(held_out), n_train))
        corrections = [_leave_out(gaps, inverse, smoother) for gaps in self._gaps]

        def predict(observed: Floats) -> Floats:
            predicted = (observed.reshape(-1, n_train) @ smoother.T).reshape(*observed.shape[:2], -1)
            for gaps, correction in zip(self._gaps, corrections, strict=True):
                some = observed if len(gaps.tests) == len(observed) else observed[gaps.tests]
                predicted[gaps.tests] -= some @ inverse[gaps.rows].mT @ correction
            for tests, rows, alone in own:
                predicted[tests] = observed[tests].take(rows, axis=2) @ alone.T
            return predicted

        return predict


def inverse_and_smoother(kernel: Floats, ridge: float, n_train: int, n_last: int) -> tuple[Floats, Floats]:
    """With A = (K[train, train] + ridge · I)⁻¹: the last `n_last` rows of A, and K[held out, train] · A.

    kernel: participants × participants, with the training rows first; it is overwritten.
    Returns n_last × training rows, and held-out rows × training rows.
    """
    upper, last = kernel[:n_train, :n_train], slice(n_train - n_last, n_train)
    upper[np.diag_indices(n_train)] += ridge
    cholesky(upper)
    rows = np.concatenate([np.eye(n_last, n_train, last.start), kernel[n_train:, :n_train]])
    solve_triangular(rows[:n_last, last], upper[last, last], transposed=False)  # what precedes it stays zero
    solve_triangular(rows[n_last:], upper, transposed=False)
    solve_triangular(rows, upper, transposed=True)
    return rows[:n_last], rows[n_last:]


def _leave_out(gaps: _Gaps, inverse: Floats, smoother: Floats) -> Floats:
    """tests × gaps × held-out rows: A[gaps, gaps]⁻¹ · smoother[:, gaps]ᵀ.

    By the inverse of a block matrix, leaving rows out of training lowers the predictions by this times
    A[gaps] · observed.
    """
    columns = gaps.rows + inverse.shape[1] - len(inverse)
    both = gaps.real[:, :, None] & gaps.real[:, None, :]
    block = np.where(both, inverse[gaps.rows[:, :, None], columns[:, None, :]], np.eye(columns.shape[1]))
    return np.linalg.inv(block) * both @ smoother.T[columns]
