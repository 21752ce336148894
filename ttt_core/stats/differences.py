"""The participant-level test of a difference in R². Every claim that one thing beats another rests on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from ttt_core.stats.centring import on_shared
from ttt_core.stats.intervals import Z_95, standard_error
from ttt_core.stats.power import Array, power, r2_influence


@dataclass(frozen=True, eq=False)
class Difference:
    """Two values of R² on the same participants, and the standard error of the first less the second."""

    first: Array
    second: Array
    error: Array

    @property
    def estimate(self) -> Array:
        return self.first - self.second

    @property
    def low(self) -> Array:
        return self.estimate - Z_95 * self.error

    @property
    def high(self) -> Array:
        return self.estimate + Z_95 * self.error

    @property
    def p(self) -> Array:
        """Two-sided. Two things that are the same in every participant have a p of 1."""
        return 2 * ndtr(-np.abs(self.estimate) / np.maximum(self.error, 1e-6))


def difference(
    a: tuple[Array, Array], b: tuple[Array, Array], groups: NDArray[np.intp] | None = None
) -> Difference:
    """R² of `a` less that of `b`, on the participants who have both, centred as `centring` says.

    Each is (observed, predicted), as repeats × … × participants with NaN where missing; the axes broadcast.
    """
    have = np.stack(np.broadcast_arrays(*(~np.isnan(observed[0]) for observed, _ in (a, b))))
    first, second = ([on_shared(values, have) for values in side] for side in (a, b))
    error = standard_error((r2_influence(*first) - r2_influence(*second)).mean(axis=0), groups)
    return Difference(power(*first)[0].mean(axis=0), power(*second)[0].mean(axis=0), error)


def published_p(a: Array, b: Array) -> Array:
    """Welch's two-sided t-test over repeats (the first axis), as the paper has it. NaN with one repeat.

    It takes repeats for independent samples, so it finds differences that are not there. Claim nothing by it.
    """
    if len(a) < 2:
        return np.full(np.broadcast_shapes(a.shape, b.shape)[1:], np.nan)
    first, second = (values.var(axis=0, ddof=1) / len(a) for values in (a, b))
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = (len(a) - 1) * (first + second) ** 2 / (first**2 + second**2)
        return 2 * stdtr(freedom, -np.abs(a.mean(axis=0) - b.mean(axis=0)) / np.sqrt(first + second))
