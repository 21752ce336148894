"""Prediction within the levels of a category, such as patients and controls, and in all levels pooled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from ttt_core.stats.chance import LEVEL
from ttt_core.stats.intervals import Z_95, fisher, interval, sampling_error, widening
from ttt_core.stats.power import Array, power_from, r2_influence, r_influence

FEWEST_IN_LEVEL = 10
"""A smaller level has no figures of its own, and counts only towards the pooled ones."""
_AT_ONCE = 30_000  # values, which then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Levels:
    """The last axis has each level, and then all pooled. Each level is centred on its own people."""

    n: NDArray[np.intp]
    r2: Array
    r2_error: Array
    z: Array
    """Fisher's z of r."""
    z_error: Array
    overall_r: Array
    """Without centring, and so without that last axis, like `level_share`."""
    level_share: Array
    """The share of the observed variance that lies between the levels."""

    @property
    def columns(self) -> dict[str, NDArray[np.number]]:
        r2_low, r2_high = interval(self.r2, self.r2_error)
        r, r_low, r_high = (np.tanh(self.z + side * Z_95 * self.z_error) for side in (0, -1, 1))
        of_r2 = {"r2": self.r2, "r2_low": r2_low, "r2_high": r2_high}
        return {"n": self.n, **of_r2, "r": r, "r_low": r_low, "r_high": r_high}

    @property
    def holds(self) -> NDArray[np.bool_]:
        """Whether r is clearly above 0. A level's claim allows for the other levels."""
        least = np.full(self.z.shape, Z_95)
        least[..., :-1] = -ndtri(LEVEL / np.maximum(self._judged, 2))[..., None]
        return self.z > least * self.z_error

    @property
    def mostly_between(self) -> NDArray[np.bool_]:
        """Whether a finding is mostly a difference between the levels."""
        halved = np.tanh(self.z[..., -1]) < self.overall_r / 2
        return halved & (self.overall_r > 0) & ~self.holds[..., -1]

    @property
    def p_unequal(self) -> Array:
        """Cochran's test that the levels' r are all the same. NaN with fewer than two."""
        z, weights = np.nan_to_num(self.z[..., :-1]), np.nan_to_num(self.z_error[..., :-1] ** -2.0)
        mean = np.vecdot(z, weights) / np.maximum(weights.sum(axis=-1), 1e-12)
        freedom = np.where(self._judged > 1, self._judged - 1, np.nan)
        return chdtrc(freedom, np.vecdot(np.square(z - mean[..., None]), weights))

    @property
    def _judged(self) -> NDArray[np.intp]:
        return (~np.isnan(self.z[..., :-1])).sum(axis=-1)


def within_levels(
    observed: Array, predicted: Array, levels: NDArray[np.intp], groups: NDArray[np.intp]
) -> Levels:
    """observed, predicted: repeats × … × participants, with NaN where a score is missing; the axes broadcast.

    levels: each participant's, numbered from 0, or −1 where it is not known.
    """
    members = levels[:, None] == np.arange(levels.max() + 1)
    have = ~np.isnan(observed[0]) & ~np.isnan(predicted[0])
    n = have.astype(np.intp) @ np.column_stack([members, levels >= 0])
    with np.errstate(divide="ignore", invalid="ignore"):
        step = max(_AT_ONCE // have.size, 1)
        batches = (slice(start, start + step) for start in range(0, len(observed), step))
        repeats = [_estimates(observed[some], predicted[some], have, members) for some in batches]
        r2, r, overall, share = (np.concatenate(values).mean(axis=0) for values in zip(*repeats, strict=True))
        means = [np.where(have, values.mean(axis=0, dtype=np.float64), 0) for values in (observed, predicted)]
        a, b = (
            np.where(
                have & (levels >= 0), one - (one @ members / np.maximum(n[..., :-1], 1))[..., levels], np.nan
            )
            for one in means
        )
        judged = (n >= FEWEST_IN_LEVEL) & np.isfinite(r2)
        errors = np.full((2, *n.shape), np.nan)
        for place, rows in enumerate([*members.T, levels >= 0]):
            if (cells := judged[..., place]).any():
                own = a[cells][:, rows], b[cells][:, rows]
                for error, influence in zip(errors, (r2_influence, r_influence), strict=True):
                    error[..., place][cells] = sampling_error(influence(*own), groups[rows])
        # A level's people shape each other's models only as far as they make up the sample.
        everyone = have.sum(axis=-1, keepdims=True)
        wider = np.sqrt(1 + n / everyone * (widening(everyone) ** 2 - 1))
        z, z_error = fisher(np.where(judged, r, np.nan), errors[1], n)
        # R² has no transform like Fisher's, and its error is underestimated in a small level.
        r2_error = wider * errors[0] * widening(n) / widening(everyone)
    return Levels(n, np.where(judged, r2, np.nan), r2_error, z, wider * z_error, overall, share)


def _estimates(
    observed: Array, predicted: Array, have: NDArray[np.bool_], members: NDArray[np.bool_]
) -> tuple[Array, Array, Array, Array]:
    """These repeats' R², r, overall r and level share."""
    a, b = (np.where(have, values, np.float64(0)) for values in (observed, predicted))
    sums = np.stack([np.broadcast_to(have, a.shape), a, b, a * a, b * b, a * b]) @ members.astype(np.float64)
    n, a, b, aa, bb, ab = sums
    size = np.maximum(n, 1)
    centred = np.stack([n, 0 * a, 0 * b, aa - a * a / size, bb - b * b / size, ab - a * b / size])
    centred[3][centred[3] < 1e-9 * aa] = 0  # a level in which everyone has the same score
    pooled = centred.sum(axis=-1, keepdims=True)
    share = 1 - pooled[3, ..., 0] / (aa.sum(axis=-1) - a.sum(axis=-1) ** 2 / n.sum(axis=-1))
    return *power_from(np.concatenate([centred, pooled], axis=-1)), power_from(sums.sum(axis=-1))[1], share
