"""The R² of equally weighted subsets of the tests: all of them, or those that a beam search reaches."""

import numpy as np
from numpy.typing import NDArray

from ttt_core.composites.minutes import Costs
from ttt_core.composites.subsample import CANCELS, Subsample, enough
from ttt_core.stats.centring import subset_offset
from ttt_core.stats.power import Array

ALL_UP_TO = 16
"""Tests. Beyond this there is a beam, and no subset is larger."""
BEAM = 12


def members_of(numbers: NDArray[np.intp], n_tests: int) -> NDArray[np.bool_]:
    """… × tests, where bit t of a subset's number says whether test t is in it."""
    return (numbers[..., None] >> np.arange(n_tests)) & 1 == 1


def subset_sums(values: Array) -> Array:
    """The sum of the tests' values in every subset, by its number."""
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums, sums + value])
    return sums


def all_subsets(part: Subsample, network: int) -> Array:
    """Every subset's R² by its number, pooled over repeats. NaN where it may not be chosen.

    A subset's sum of squares adds a quadratic form over the patterns of missing scores that leave it whole.
    Cut into a low and a high half of the tests, both the form and that condition are sums of products of
    something about each half, so one matrix product gives all subsets.
    """
    (n_tests, repeats, _), cut = part.observed.shape, len(part.have) // 2
    patterns, pattern_of = np.unique(subset_numbers(~part.have.T), return_inverse=True)
    in_pattern = (pattern_of == np.arange(len(patterns))[:, None]).astype(np.float64)
    halves = np.arange(2**cut), np.arange(2 ** (n_tests - cut)) << cut
    low, high = (members_of(numbers, n_tests) * part.signs for numbers in halves)
    low_whole, high_whole = ((numbers & patterns[:, None] == 0).astype(np.float64) for numbers in halves)

    def over_patterns(of_high: Array, of_low: Array) -> Array:
        """Both are patterns × terms × half-subsets."""
        left, right = of_high * high_whole[:, None], of_low * low_whole[:, None]
        return (left.reshape(-1, len(high)).T @ right.reshape(-1, len(low))).ravel()

    def added(of_high: Array, of_low: Array) -> Array:
        return over_patterns(
            np.stack([of_high, np.ones_like(of_high)], axis=1),
            np.stack([np.ones_like(of_low), of_low], axis=1),
        )

    def squares(values: Array) -> Array:
        each = np.ascontiguousarray(values.transpose(2, 0, 1))
        forms = np.tensordot(in_pattern, each @ each.mT, axes=1)
        through_high, through_low = forms @ high.T, forms[:, :cut, :cut] @ low.T[:cut]
        across = over_patterns(2 * through_high[:, :cut], low.T[None, :cut])
        return across + added((through_high * high.T).sum(axis=1), (through_low * low.T[:cut]).sum(axis=1))

    def sums(values: Array) -> Array:
        each = in_pattern @ values.sum(axis=1).T
        return added(each @ high.T, each @ low.T)

    count = (high_whole.T * in_pattern.sum(axis=1) @ low_whole).ravel()
    rows, error_sum = np.maximum(count, 1) * repeats, sums(part.errors[network])
    total = squares(part.observed) - sums(part.observed) ** 2 / rows
    most = np.maximum.outer(part.commonest(high), part.commonest(low)).ravel()
    error = squares(part.errors[network]) - error_sum * subset_offset(error_sum / repeats, count, most)
    scarcest = np.minimum.outer(
        *(np.where(half != 0, part.have.sum(axis=1), len(part.people)).min(axis=1) for half in (high, low))
    )
    allowed = enough(count, scarcest.ravel()) & (total > CANCELS * rows * subset_sums(np.ones(n_tests)))
    return 1 - error / np.where(allowed & _permitted(part), total, np.nan)


def _permitted(part: Subsample) -> NDArray[np.bool_]:
    """By its number, whether a subset has every required test, no banned one, and none that overlap."""
    permitted = np.ones(1, dtype=bool)
    for test, overlaps in enumerate(subset_numbers(part.apart)):
        joins = (np.arange(len(permitted)) & overlaps == 0) & (test not in part.banned)
        permitted = np.concatenate([permitted & (test not in part.required), permitted & joins])
    return permitted


def subset_numbers(members: NDArray[np.bool_]) -> NDArray[np.intp]:
    return members @ (1 << np.arange(members.shape[-1]))


def beam_subsets(part: Subsample, network: int, costs: Costs) -> tuple[NDArray[np.bool_], Array]:
    """Subsets × tests with their R². Each size grows from the last one's best, and best for the cost."""
    n_tests = len(part.have)
    found: list[NDArray[np.bool_]] = []
    beam, values, best, stale = np.zeros((1, n_tests), dtype=bool), [], -np.inf, 0
    beam[0, part.required[:-1]] = True
    while len(found) < ALL_UP_TO and len(beam) and stale < 2:
        r2 = part.extended(beam * part.signs, network).r2.ravel()
        if part.required and not found:  # the first size is the required tests alone
            r2[np.arange(n_tests) != part.required[-1]] = np.nan
        cost = costs.with_each(beam).ravel()
        top = np.argsort(-r2, kind="stable")[: min(4 * BEAM, np.isfinite(r2).sum())]
        picks = np.concatenate([top, frontier(cost, r2)])
        grown = beam[picks // n_tests] | (picks[:, None] % n_tests == np.arange(n_tests))
        # The same subset is reached from several smaller ones.
        firsts = np.sort(
            np.unique(np.packbits(grown, axis=1).view(f"V{-(-n_tests // 8)}"), return_index=True)[1]
        )
        kept = np.concatenate([firsts[firsts < len(top)][:BEAM], firsts[firsts >= len(top)]])
        beam, r2 = grown[kept], r2[picks[kept]]
        found.append(beam)
        values.append(r2)
        stale = 0 if r2.max(initial=-np.inf) > best else stale + 1
        best = r2.max(initial=best)
    return np.concatenate(found), np.concatenate(values)


def frontier(costs: Array, r2: Array, order: NDArray[np.intp] | None = None) -> NDArray[np.intp]:
    """The places of those that nothing as cheap matches, cheapest first. `order` sorts `costs`, if known."""
    order = np.argsort(costs, kind="stable") if order is None else order
    record = np.fmax.accumulate(np.concatenate([[-np.inf], r2[order]]))
    rising = order[record[1:] > record[:-1]]
    return rising[np.diff(costs[rising], append=np.inf) > 1e-9]
