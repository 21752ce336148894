"""Some participants' out-of-fold predictions, and the R² of composites among them.

Weights have tests on the last axis, with 0 for a test that is no member. A composite is always scored on
exactly the participants who have all its members.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.stats.power import Array

FEWEST_SCORED = 8
"""An R² is not computed from fewer participants."""
CANCELS = 0.02
"""Weights that keep less than this share of their members' variance, as a total less its parts does."""
_CLEAR_CORRELATION = 1.5  # standard errors; a weaker correlation reverses no test


@dataclass(frozen=True, eq=False)
class Extensions:
    """… × bases × tests: each base composite with each test added."""

    r2: Array
    """NaN where the test is a member already, or the composite may not be chosen."""
    base_r2: Array
    """Of the base alone, on the same participants."""


@dataclass(frozen=True, eq=False)
class Subsample:
    """Participants who were cross-validated among themselves. Missing scores hold 0."""

    people: NDArray[np.intp]
    """Their places in the sample."""
    have: NDArray[np.bool_]
    """tests × people."""
    observed: Array
    """tests × repeats × people."""
    errors: Array
    """networks × tests × repeats × people: observed less predicted."""
    directions: Array | None = None
    """±1 for each test, where the user has said which way the tests run."""

    @classmethod
    def of(
        cls, people: NDArray[np.intp], observed: Array, predicted: Array, directions: Array | None
    ) -> Self:
        """From arrays laid out as in `Predictions`."""
        have = np.isnan(observed).sum(axis=0) == 0
        values, errors = (
            np.ascontiguousarray(np.moveaxis(np.where(have, array, 0), 0, -2))
            for array in (observed, observed[:, None] - predicted)
        )
        return cls(people, have, values, errors, directions)

    @cached_property
    def signs(self) -> Array:
        """The user's directions. Without any, each test in turn is made to agree with those before it."""
        if self.directions is not None:
            return self.directions
        scores, shared = self.observed.mean(axis=1), np.maximum(self._has @ self._has.T, 1)
        r = scores @ scores.T / shared
        ties = np.where(np.abs(r) * np.sqrt(shared) > _CLEAR_CORRELATION, r * np.abs(r), 0)
        signs = np.zeros(len(r))
        for _ in range(len(r)):
            pull = ties @ signs
            test = np.where(signs == 0, np.abs(pull), -1).argmax()
            signs[test] = -1 if pull[test] < 0 else 1
        return signs if signs.sum() >= 0 else -signs

    @cached_property
    def singles(self) -> Array:
        """networks × tests: each test's R², NaN for one that may not be chosen."""
        return self.extended(np.zeros((1, len(self.have)))).r2[:, 0]

    @cached_property
    def pairs(self) -> Extensions:
        """networks × tests × tests."""
        return self.extended(np.diag(self.signs))

    def ranking(self, network: int) -> NDArray[np.intp]:
        """The tests that may be chosen, best first."""
        r2 = self.singles[network]
        return np.argsort(-r2, kind="stable")[: np.isfinite(r2).sum()]

    def unit_weights(self, tests: NDArray[np.intp]) -> Array:
        return self.signs * np.isin(np.arange(len(self.have)), tests)

    def complete(self, weights: Array) -> NDArray[np.bool_]:
        """… × people: who has every member."""
        return (weights != 0).astype(np.float32) @ (1 - self._has) == 0

    def admit(self, tests: NDArray[np.intp], most: int) -> NDArray[np.intp]:
        """The first of these tests, passing over any that would leave too few participants."""
        taken: list[int] = []
        left, scarcest = np.ones(len(self.people), dtype=bool), len(self.people)
        for test in tests:
            both, fewest = left & self.have[test], min(scarcest, self.have[test].sum())
            if len(taken) < most and enough(both.sum(), fewest):
                taken, left, scarcest = [*taken, test], both, fewest
        return np.array(taken, dtype=np.intp)

    def r2(self, weights: Array, network: int | slice, among: Array | None = None) -> Array:
        """… × composites, as a mean over repeats, for those who have every member of `among` as well."""
        kept = self.complete(weights) & self.complete(weights if among is None else among)
        observed, errors = (_sum(weights, x) * kept[:, None] for x in (self.observed, self.errors[network]))
        count = kept.sum(axis=-1, keepdims=True)
        total = np.vecdot(observed, observed) - observed.sum(axis=-1) ** 2 / np.maximum(count, 1)
        total = np.where((count >= FEWEST_SCORED) & (total > 0), total, np.nan)
        return 1 - (np.vecdot(errors, errors) / total).mean(axis=-1)

    def arrays(self, weights: Array, network: int | slice, among: Array | None = None) -> tuple[Array, Array]:
        """One composite's observed and predicted values: repeats × … × people, NaN for those left out."""
        kept = self.complete(weights) & self.complete(weights if among is None else among)
        observed, errors = (
            _sum(weights[None], x)[..., 0, :, :] for x in (self.observed, self.errors[network])
        )
        observed = np.broadcast_to(np.where(kept, observed, np.float64(np.nan)), errors.shape)
        return np.moveaxis(observed, -2, 0), np.moveaxis(observed - errors, -2, 0)

    def extended(self, bases: Array, network: int | slice = slice(None)) -> Extensions:
        """From second moments, pooled over repeats. bases: composites × tests."""
        kept, repeats = self.complete(bases).astype(np.float32), self.observed.shape[1]
        count, counts = kept @ self._has.T, self.have.sum(axis=1)
        rows = np.maximum(count, 1) * repeats
        signs = self.signs.astype(np.float32)

        def squares(values: Array, own: Array) -> tuple[Array, Array, Array]:
            base = _sum(bases, values) * kept[:, None]
            alone = _squares(base) @ self._has.T
            return base, alone, alone + 2 * signs * (_flat(base) @ _flat(values).mT) + kept @ own.mT

        base, base_total, total = squares(self.observed, self._observed_squares)
        _, base_error, error = squares(self.errors[network], self._error_squares[network])
        base_sum = base.sum(axis=1) @ self._has.T
        total -= (base_sum + signs * (kept @ self.observed.sum(axis=1).T)) ** 2 / rows
        base_total -= base_sum**2 / rows
        scarcest = np.minimum(np.where(bases != 0, counts, len(self.people)).min(axis=1)[:, None], counts)
        varies = total > CANCELS * rows * (np.square(bases).sum(axis=1, keepdims=True) + 1)
        allowed = enough(count, scarcest) & varies & (bases == 0)
        return Extensions(
            1 - error / np.where(allowed, total, np.nan),
            1 - base_error / np.where(allowed & (base_total > 0), base_total, np.nan),
        )

    @cached_property
    def _has(self) -> Array:
        return self.have.astype(np.float32)

    @cached_property
    def _observed_squares(self) -> Array:
        return _squares(self.observed)

    @cached_property
    def _error_squares(self) -> Array:
        return _squares(self.errors)


def enough(count: NDArray[np.number], scarcest: NDArray[np.number] | int) -> NDArray[np.bool_]:
    """Whether a composite may be chosen. One that few have would often win by luck alone.

    count: how many have all its members. scarcest: how many have its rarest member.
    """
    return (count >= MIN_PARTICIPANTS) & (2 * count >= scarcest)


def isolated(r2: Array, network: int) -> Array:
    """A network's R² less the best other network's. Networks are on the first axis."""
    return r2[network] - np.delete(r2, network, axis=0).max(axis=0)


def _sum(weights: Array, values: Array) -> Array:
    """composites × tests and … × tests × repeats × people, to … × composites × repeats × people."""
    summed = weights.astype(values.dtype) @ _flat(values)
    return summed.reshape(*summed.shape[:-1], *values.shape[-2:])


def _flat(values: Array) -> Array:
    return values.reshape(*values.shape[:-2], values.shape[-2] * values.shape[-1])


def _squares(values: Array) -> Array:
    return np.einsum("...rp,...rp->...p", values, values)
