"""The network-specific search (the paper's Figure 5): composites that one network predicts best."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.composites.composite import Composite
from ttt_core.composites.held_out import (
    Verdict,
    as_composite,
    difference_over_splits,
    held_out_r2,
    judge,
    one_sided,
    over_splits,
    published_rise,
)
from ttt_core.composites.splits import Splits, check_rivals
from ttt_core.composites.subsample import Subsample, isolated
from ttt_core.results.ranking import place_of
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.differences import Difference, difference
from ttt_core.stats.power import Array

TOP_SHARE = 0.05
MOST_TESTS = 4
MOST_GROWN = 6
CRITERIA = ("top_r2", "top_isolated", "positive", "beats_members")


@dataclass(frozen=True, eq=False)
class Specific:
    """What the network-specific search finds.

    Attributes
    ----------
    verdict : Verdict
        The composite, and how the search does in the held-out parts.
    failed : str or None
        Where no pair qualifies among all participants, the criterion that ruled out the last ones.
    qualified : int
        In how many splits a pair qualified.
    rival : str
        The other network that best predicts the held-out composites.
    lead : Difference
        This network's held-out R² less the rival's, over the splits in which a pair qualified.
    """

    verdict: Verdict
    failed: str | None
    qualified: int
    rival: str
    lead: Difference


@dataclass(frozen=True, eq=False)
class Stage:
    """A composite of the pooled list. Arrays have one value a split."""

    composite: Composite
    discovery: Array
    held_out: Array
    held_out_isolated: Array
    p_published: float
    """Held out, against the composite or the better test that it grew from. NaN for a single test."""


@dataclass(frozen=True, eq=False)
class PooledPairs:
    """The search as published: discovery is pooled over splits, so everyone held out has helped to choose."""

    table: pd.DataFrame
    """Pairs, best first: `first`, `second`, `r2`, `isolated_difference`, `CRITERIA`, `qualifies`, and the
    signs in `first_weight` and `second_weight`."""
    failed: str | None
    paths: list[list[Stage]]
    """For the best qualifying pairs: both members, the pair, and what it grew to."""


def specific_search(splits: Splits, network: str) -> Specific:
    """Find two to four tests whose sum one network predicts well, and better than any other network does.

    The pair and the tests added to it are chosen inside each discovery part.

    Parameters
    ----------
    splits : Splits
        The discovery and held-out parts, from `open_splits`.
    network : str
        The network that is to predict the composite.

    Returns
    -------
    Specific
        The search's `verdict`, and the network's held-out `lead` over its closest rival.
    """
    place, groups = _place(splits, network), splits.result.sample.group_codes
    check_required(len(splits.everyone.required))
    verdict = judge(splits, place, lambda part: _choose(part, place, groups))
    found = np.count_nonzero(verdict.chosen, axis=1) > 1
    weights = verdict.chosen * found[:, None]
    r2, chosen = over_splits(held_out_r2(splits, weights)), zip(splits.held_out, weights, strict=True)
    rival = max((other for other in range(len(r2)) if other != place), key=lambda other: r2[other])
    lead = difference_over_splits(
        splits, [(part.arrays(w, place), part.arrays(w, rival)) for part, w in chosen]
    )
    failed = _failed(_criteria_in(splits.everyone, place)[1])
    return Specific(verdict, failed, int(found.sum()), splits.result.network_names[rival], lead)


def pooled_pairs(splits: Splits, network: str) -> PooledPairs:
    place, signs, tests = _place(splits, network), splits.everyone.signs, np.array(splits.result.tests)
    totals = splits.everyone.totals
    parts = [
        part
        if np.array_equal(part.signs, signs) and part.totals == totals
        else replace(part, directions=signs, totals=totals)
        for part in splits.discovery
    ]
    r2, lead, over_first, over_second = np.array([_pair_values(part, place) for part in parts]).swapaxes(0, 1)
    beats = (published_rise(over_first) < LEVEL) & (published_rise(over_second) < LEVEL)
    r2, lead = over_splits(r2), over_splits(lead)
    met, pairs = _criteria(r2, lead, beats), np.column_stack(np.triu_indices(len(tests), 1))
    pairs, weights = splits.everyone.oriented(pairs, signs[pairs], place)
    table = pd.DataFrame(
        {"first": tests[pairs[:, 0]], "second": tests[pairs[:, 1]], "r2": r2, "isolated_difference": lead}
        | met
        | {"qualifies": np.all([*met.values()], axis=0)}
        | {"first_weight": weights[:, 0].astype(int), "second_weight": weights[:, 1].astype(int)}
    )
    table = table.dropna(subset="r2").sort_values("r2", ascending=False, kind="stable")
    best = table.index[table["qualifies"]][:MOST_GROWN]
    paths = [_path(splits, parts, place, pairs[pair]) for pair in best]
    return PooledPairs(table.reset_index(drop=True), _failed(met), paths)


def check_required(count: int) -> None:
    if count > 2:
        raise InputError(
            f"This search starts from a pair, and {count} tests are required. Require at most two."
        )


def _place(splits: Splits, network: str) -> int:
    check_rivals(splits.result)
    return place_of(splits.result, "network", network)


def _pair_values(part: Subsample, network: int) -> tuple[Array, Array, Array, Array]:
    """Each pair's R², isolated difference, and gain over each member, in the order of `triu_indices`."""
    first, second = np.triu_indices(len(part.have), 1)
    r2, members = part.pairs.r2[:, first, second], part.pairs.base_r2[network]
    own = r2[network]
    return own, isolated(r2, network), own - members[first, second], own - members[second, first]


def _criteria(r2: Array, lead: Array, beats: NDArray[np.bool_]) -> dict[str, NDArray[np.bool_]]:
    count = ceil(TOP_SHARE * np.isfinite(r2).sum())
    top = (np.argsort(np.argsort(-values, kind="stable")) < count for values in (r2, lead))
    return dict(zip(CRITERIA, (*top, lead > 0, beats), strict=True))


def _criteria_in(part: Subsample, network: int) -> tuple[Array, dict[str, NDArray[np.bool_]]]:
    r2, lead, over_first, over_second = _pair_values(part, network)
    n_required = np.isin(np.triu_indices(len(part.have), 1), part.required).sum(axis=0)
    r2, lead = np.where(n_required == len(part.required), [r2, lead], np.nan)
    return r2, _criteria(r2, lead, (over_first > 0) & (over_second > 0))


def _failed(met: dict[str, NDArray[np.bool_]]) -> str | None:
    left = np.logical_and.accumulate([*met.values()])
    return next((name for name, pairs in zip(met, left, strict=True) if not pairs.any()), None)


def _choose(part: Subsample, network: int, groups: NDArray[np.intp]) -> Array:
    r2, met = _criteria_in(part, network)
    if _failed(met):
        return np.zeros(len(part.have))
    pair = np.where(np.all([*met.values()], axis=0), r2, -np.inf).argmax()
    weights = part.unit_weights(np.array(np.triu_indices(len(part.have), 1))[:, pair])
    own_groups = np.unique(groups[part.people], return_inverse=True)[1]
    while np.count_nonzero(weights) < MOST_TESTS:
        gain, lead = _additions(part, weights, network)
        if (larger := _with_best(weights, part.signs, gain, lead > 0)) is None:
            break
        rise = difference(part.arrays(larger, network), part.arrays(weights, network), own_groups)
        if one_sided(rise) >= LEVEL:
            break
        weights = larger
    return weights


def _additions(part: Subsample, weights: Array, network: int) -> tuple[Array, Array]:
    """For each test, the gain from adding it and the isolated difference that results."""
    added = part.extended(weights[None])
    return (added.r2 - added.base_r2)[network, 0], isolated(added.r2[:, 0], network)


def _with_best(weights: Array, signs: Array, gain: Array, allowed: NDArray[np.bool_]) -> Array | None:
    if not allowed.any():
        return None
    best = np.where(allowed, np.nan_to_num(gain), -np.inf).argmax()
    return weights + signs * (np.arange(len(weights)) == best)


def _path(splits: Splits, parts: list[Subsample], network: int, pair: NDArray[np.intp]) -> list[Stage]:
    def step(weights: Array, smaller: Array | None) -> Stage:
        composite = as_composite(splits, weights, network)
        assert composite
        held_out = held_out_r2(splits, weights).T
        p = np.nan
        if smaller is not None:
            before = np.array([part.r2(smaller[None], network, weights[None])[0] for part in splits.held_out])
            p = float(published_rise(held_out[network] - before))
        discovery = np.array([part.r2(weights[None], network)[0] for part in parts])
        return Stage(composite, discovery, held_out[network], isolated(held_out, network), p)

    everyone = splits.everyone
    ranked = pair[np.argsort(over_splits(np.array([part.singles[network, pair] for part in parts])))]
    worse, better, weights = (everyone.unit_weights(tests) for tests in (ranked[:1], ranked[1:], pair))
    steps = [step(worse, None), step(better, None), step(weights, better)]
    while np.count_nonzero(weights) < MOST_TESTS:
        gain, lead = np.array([_additions(part, weights, network) for part in parts]).swapaxes(0, 1)
        allowed = (published_rise(gain) < LEVEL) & (over_splits(lead) > 0)
        if (larger := _with_best(weights, everyone.signs, over_splits(gain), allowed)) is None:
            break
        steps.append(step(larger, weights))
        weights = larger
    return steps
