"""The participant-level test of a difference in R². Every claim that one thing beats another rests on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ttt_core.stats.intervals import Z_95, standard_error
from ttt_core.stats.power import Array, power, r2_influence


@dataclass(frozen=True, eq=False)
class Difference:
    estimate: Array
    error: Array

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
    """R² of `a` less that of `b`, on the participants who have both.

    Each is (observed, predicted), as repeats × … × participants with NaN where missing; the axes broadcast.
    """
    both = ~np.isnan(a[0] + b[0])
    first, second = ((np.where(both, observed, np.nan), predicted) for observed, predicted in (a, b))
    influence = (r2_influence(*first) - r2_influence(*second)).mean(axis=0)
    return Difference((power(*first)[0] - power(*second)[0]).mean(axis=0), standard_error(influence, groups))
