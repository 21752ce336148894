"""Some participants' out-of-fold predictions, and the R² of composites among them.

Weights have tests on the last axis, with 0 for a test that is no member. A composite is always scored on
exactly the participants who have all its members, centred as `stats.centring` says.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ttt_core.composites.totals import Totals, overlapping
from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.stats.centring import on_shared, subset_offset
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
    totals: Totals = field(default_factory=dict)
    """As declared, or as these participants' scores show."""
    required: tuple[int, ...] = ()
    banned: tuple[int, ...] = ()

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
    def apart(self) -> NDArray[np.bool_]:
        """tests × tests: the pairs that no choice may hold, such as a total and one of its parts."""
        apart = overlapping(self.totals, len(self.have))
        apart[np.ix_(self.required, self.required)] = False  # `restricted` has checked them among everyone
        return apart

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

    def complete(self, weights: Array | NDArray[np.bool_]) -> NDArray[np.bool_]:
        """… × people: who has every member."""
        return (weights != 0).astype(np.float32) @ (1 - self._has) == 0

    def commonest(self, weights: Array | NDArray[np.bool_]) -> NDArray[np.intp]:
        """…: how many have the member that most have."""
        return np.where(weights != 0, self.have.sum(axis=1), 0).max(axis=-1)

    def oriented(
        self, tests: NDArray[np.intp], weights: Array, network: int
    ) -> tuple[NDArray[np.intp], Array]:
        """Composites' tests and their weights (both … × members), with the leading test first and positive.

        A composite and its negative are predicted equally well, but only one reads as more of the ability.
        The leading test has the largest weight, and among equals is the one that the network predicts best.
        Where the user has given directions, it counts in its own direction instead.
        """
        r2 = np.nan_to_num(self.singles[network], nan=-np.inf)
        order = np.lexsort((-r2[tests], -np.abs(weights)))
        tests, weights = np.take_along_axis(tests, order, -1), np.take_along_axis(weights, order, -1)
        wanted = 1 if self.directions is None else self.directions[tests[..., :1]]
        return tests, np.where(weights[..., :1] * wanted < 0, 0 - weights, weights)

    def admit(self, tests: NDArray[np.intp], most: int) -> NDArray[np.intp]:
        """The first of these tests, passing over any that would leave too few, or overlap one taken."""
        taken: list[int] = []
        left, scarcest = np.ones(len(self.people), dtype=bool), len(self.people)
        for test in tests:
            both, fewest = left & self.have[test], min(scarcest, self.have[test].sum())
            if len(taken) < most and enough(both.sum(), fewest) and not self.apart[test, taken].any():
                taken, left, scarcest = [*taken, test], both, fewest
        return np.array(taken, dtype=np.intp)

    def candidates(self, network: int, most: int) -> NDArray[np.intp]:
        """The required tests, then the best others that can join them. None if too few have the required."""
        order = np.array([*dict.fromkeys([*self.required, *self.ranking(network)])], dtype=np.intp)
        taken = self.admit(order, max(most, len(self.required)))
        return taken if set(self.required) <= set(taken) else taken[:0]

    def r2(self, weights: Array, network: int | slice, among: Array | None = None) -> Array:
        """… × composites, as a mean over repeats, for those who have every member of `among` as well."""
        involved = _involved(weights, among)
        kept = self.complete(involved)
        observed, errors = (_sum(weights, x) * kept[:, None] for x in (self.observed, self.errors[network]))
        count, error_sum = kept.sum(axis=-1, keepdims=True), errors.sum(axis=-1)
        total = np.vecdot(observed, observed) - observed.sum(axis=-1) ** 2 / np.maximum(count, 1)
        total = np.where((count >= FEWEST_SCORED) & (total > 0), total, np.nan)
        offset = subset_offset(error_sum, count, self.commonest(involved)[:, None])
        return 1 - ((np.vecdot(errors, errors) - error_sum * offset) / total).mean(axis=-1)

    def arrays(self, weights: Array, network: int | slice, among: Array | None = None) -> tuple[Array, Array]:
        """One composite's observed and predicted values: repeats × … × people, NaN for those left out."""
        have = self.have[_involved(weights, among)]
        observed, errors = (
            on_shared(_sum(weights[None], x)[..., 0, :, :].astype(np.float64), have)
            for x in (self.observed, self.errors[network])
        )
        observed = np.broadcast_to(observed, errors.shape)
        return np.moveaxis(observed, -2, 0), np.moveaxis(observed - errors, -2, 0)

    def extended(self, bases: Array, network: int | slice = slice(None)) -> Extensions:
        """From second moments, pooled over repeats. bases: composites × tests."""
        kept, repeats = self.complete(bases).astype(np.float32), self.observed.shape[1]
        count, counts = kept @ self._has.T, self.have.sum(axis=1)
        rows = np.maximum(count, 1) * repeats
        signs = self.signs.astype(np.float32)
        most = np.maximum(self.commonest(bases)[:, None], counts)

        def moments(values: Array, own: Array) -> list[tuple[Array, Array]]:
            """The sum and the sum of squares of each base alone, and with each test added."""
            base = _sum(bases, values) * kept[:, None]
            first, second = base.sum(axis=-2) @ self._has.T, _squares(base) @ self._has.T
            added = second + 2 * signs * (_flat(base) @ _flat(values).mT) + kept @ own.mT
            return [(first, second), (first + signs * (kept @ values.sum(axis=-2).mT), added)]

        base_total, total = (
            second - first**2 / rows for first, second in moments(self.observed, self._observed_squares)
        )
        base_error, error = (
            second - first * subset_offset(first / repeats, count, most)
            for first, second in moments(self.errors[network], self._error_squares[network])
        )
        scarcest = np.minimum(np.where(bases != 0, counts, len(self.people)).min(axis=1)[:, None], counts)
        varies = total > CANCELS * rows * (np.square(bases).sum(axis=1, keepdims=True) + 1)
        allowed = enough(count, scarcest) & varies & (bases == 0) & (np.abs(bases) @ self.apart == 0)
        allowed[:, self.banned] = False
        allowed[bases[:, self.banned].any(axis=1)] = False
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


def _involved(weights: Array, among: Array | None) -> NDArray[np.bool_]:
    return weights != 0 if among is None else (weights != 0) | (among != 0)


def _sum(weights: Array, values: Array) -> Array:
    """composites × tests and … × tests × repeats × people, to … × composites × repeats × people."""
    summed = weights.astype(values.dtype) @ _flat(values)
    return summed.reshape(*summed.shape[:-1], *values.shape[-2:])


def _flat(values: Array) -> Array:
    return values.reshape(*values.shape[:-2], values.shape[-2] * values.shape[-1])


def _squares(values: Array) -> Array:
    return np.einsum("...rp,...rp->...p", values, values)
