"""Which tests are totals of others: as declared, or as the scores themselves show.

A total is a test that a weighted sum of others gives nearly exactly, for all but a few mistyped rows. The
same equation can be solved for any of its tests, so the total is taken to be the one that varies most.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from ttt_core.composites.composite import places
from ttt_core.composites.subscores import Scale
from ttt_core.results.result import Result
from ttt_core.stats.power import Array

Totals = Mapping[int, frozenset[int]]
"""Each total's parts, as places among the tests."""

CLOSE, FITTING = 0.35, 0.9
"""The sum must be within this many SDs of the total, for this share of the participants."""
MOST_PARTS = 20
FEWEST_ROWS = 15
_ROWS_A_PART = 4
_CLEAR_T, _SMALLEST_WEIGHT = 4, 0.03
_EXACT = 1e-3  # SDs


def totals_of(result: Result, scales: Iterable[Scale], people: NDArray[np.intp] | None = None) -> Totals:
    """Only the scores of these participants are read, so that nobody held out has a say."""
    declared: dict[int, frozenset[int]] = {}
    for scale in scales:
        parts = tuple(test for test in scale.parts.tests if test in result.tests)
        if parts and scale.column in result.tests:
            total = result.tests.index(scale.column)
            declared[total] = declared.get(total, frozenset()) | set(places(result, parts).tolist())
    scores = result.sample.scores[list(result.tests)].to_numpy(np.float64)
    return find_totals((scores if people is None else scores[people]).T, declared)


def find_totals(scores: Array, declared: Totals) -> Totals:
    """scores: tests × participants, NaN where missing."""
    values, have = _standardised(scores)
    totals, usable = dict(declared), have.sum(axis=1) >= FEWEST_ROWS
    pending = [test for test in np.flatnonzero(usable).tolist() if test not in totals]
    while pending:
        again, before = [], usable.sum()
        for test, others in _likely_sums(values, have, np.array(pending), usable):
            if not (weights := _parts(values, have, test, others)):
                continue
            if max(map(abs, weights.values())) > 1 + _EXACT or test in contents(totals, weights):
                again.append(test)  # it is a part of one of these, and may be a subtotal as well
            else:
                totals[test] = frozenset(weights)
        usable[list(totals)] = False
        pending = again if usable.sum() < before else []
    return totals


def contents(totals: Totals, tests: Iterable[int]) -> set[int]:
    """These tests, their parts, the parts of those, and so on."""
    found = set(tests)
    while more := {part for test in found for part in totals.get(test, ())} - found:
        found |= more
    return found


def overlapping(totals: Totals, n_tests: int) -> NDArray[np.bool_]:
    """tests × tests: the pairs whose sum would count some score twice."""
    holds = np.eye(n_tests)
    for total in totals:
        holds[total, list(contents(totals, [total]))] = 1
    return (holds @ holds.T > 0) & ~np.eye(n_tests, dtype=bool)


def _standardised(scores: Array) -> tuple[Array, NDArray[np.bool_]]:
    """Missing scores hold 0. A wild one counts as missing, since it alone could bend a regression."""
    values, have = np.zeros(scores.shape), ~np.isnan(scores)
    for test in np.flatnonzero(have.any(axis=1)):
        own = np.sort(scores[test, have[test]])
        low, high = own[len(own) // 10], own[-1 - len(own) // 10]
        have[test] &= np.abs(scores[test] - (low + high) / 2) <= 2 * (high - low)
        have[test] &= high > low
        if have[test].any():
            own = scores[test, have[test]]
            values[test, have[test]] = (own - own.mean()) / own.std()
    return values, have


def _regress(
    values: Array, have: NDArray[np.bool_], tests: NDArray[np.intp], others: NDArray[np.intp]
) -> tuple[Array, Array, Array, Array]:
    """Each test on its others (tests × terms), leaving out the rows that lie far from the fit.

    Returns the weights, with the intercept first; the residuals, NaN for those who lack a score; the design,
    with 0 in the rows left out; and the inverse of the design's cross-products.
    """
    rows = kept = have[tests] & have[others].all(axis=1)
    design = np.concatenate([np.ones((len(tests), 1, values.shape[1])), values[others]], axis=1)
    for _ in range(5):
        used = design * kept[:, None]
        inverse = np.linalg.inv(used @ design.mT + 1e-8 * np.eye(design.shape[1]))
        weights = inverse @ (used @ values[tests, :, None])
        residuals = values[tests] - (weights.mT @ design)[:, 0]
        variance = (residuals**2 * kept).sum(axis=1) / np.maximum(kept.sum(axis=1), 1)
        kept = rows & (residuals**2 <= 2.5**2 * variance[:, None] + _EXACT**2)
    return weights[..., 0], np.where(rows, residuals, np.nan), used, inverse


def _likely_sums(
    values: Array, have: NDArray[np.bool_], tests: NDArray[np.intp], usable: NDArray[np.bool_]
) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Forward selection for all tests at once. Yields those that end close to their others, in order."""
    found: dict[int, NDArray[np.intp]] = {}
    others, has = np.empty((len(tests), 0), dtype=np.intp), have.T.astype(np.float64)
    while len(tests):
        _, residuals, used, inverse = _regress(values, have, tests, others)
        kept, size = used[:, 0], others.shape[1] + 1
        residuals, shared, counts = np.nan_to_num(residuals) * kept, used @ values.T, kept @ has
        unshared = kept @ values.T**2 - (shared * (inverse @ shared)).sum(axis=1)
        partial = (residuals @ values.T) ** 2 / np.maximum(residuals**2 @ has * unshared, 1e-12)
        evidence = -(counts - size) * np.log1p(-np.minimum(partial, 1 - 1e-9))
        free = usable & (counts >= max(FEWEST_ROWS, _ROWS_A_PART * size)) & (unshared > _EXACT * counts)
        np.put_along_axis(free, np.column_stack([tests, others]), False, axis=1)
        evidence = np.where(free, evidence, 0)
        spread = np.sqrt((residuals**2).sum(axis=1) / np.maximum(kept.sum(axis=1), 1))
        grows = (evidence.max(axis=1) > 2 * np.log(len(values))) & (spread > _EXACT) & (size <= MOST_PARTS)
        close = ~grows & (spread < CLOSE)
        found |= dict(zip(tests[close].tolist(), others[close], strict=True))
        tests, others = tests[grows], np.column_stack([others, evidence.argmax(axis=1)])[grows]
    return ((test, found[test]) for test in sorted(found))


def _parts(values: Array, have: NDArray[np.bool_], test: int, others: NDArray[np.intp]) -> dict[int, float]:
    """The weights of those others that the sum needs, or nothing if it is not close to the test."""
    while len(others):
        weights, residuals, _, inverse = (
            x[0] for x in _regress(values, have, np.array([test]), others[None])
        )
        miss = np.nanquantile(np.abs(residuals), FITTING)
        errors = miss / 1.645 * np.sqrt(np.diag(inverse))  # as an SD, if the residuals were normal
        need = (np.abs(weights) / np.maximum(_CLEAR_T * errors, _SMALLEST_WEIGHT))[1:]
        if need.min() >= 1:
            is_close = miss < CLOSE * values[test, np.abs(residuals) <= miss].std()
            return dict(zip(others.tolist(), weights[1:].tolist(), strict=True)) if is_close else {}
        others = np.delete(others, need.argmin())
    return {}
