"""Judging a search: it chooses in each split's discovery part, and is scored in the held-out part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from ttt_core.composites.composite import Composite, composite_text
from ttt_core.composites.splits import Splits
from ttt_core.composites.subsample import FEWEST_SCORED, Subsample
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.differences import Difference
from ttt_core.stats.intervals import standard_error
from ttt_core.stats.power import Array, power, r2_influence

WIDENING = 1.5
"""Of the usual standard error, because those held out in one split also steer the choice in the others."""

Search = Callable[[Subsample], Array]
"""Weights from one part's participants alone. All 0 where it finds nothing."""
Outcomes = tuple[Array, Array]
"""Observed and predicted values, repeats × a held-out part's people."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a search chooses, and how well that way of choosing does in people who had no say in it.

    Attributes
    ----------
    network : str
        The network that predicts.
    composite : Composite or None
        The choice on all participants, with its leading test first, or None where there is none.
    tests : str
        The same, as the builder and `ttt composite` take it.
    chosen : ndarray of shape (splits, tests)
        The weights chosen in each discovery part.
    r2, single_r2 : ndarray of shape (splits,)
        The held-out R² of that choice and of the best single test, on those who have both. NaN where they are
        too few.
    gain : Difference
        The R² over the best single test of the same discovery part, on the participants who have both.
    over_guessing : Difference
        The held-out R² of those participants, with its standard error.
    coverage : float
        The share of held-out participants who have all the members.
    """

    network: str
    composite: Composite | None
    tests: str
    chosen: Array
    r2: Array
    single_r2: Array
    gain: Difference
    over_guessing: Difference
    coverage: float

    @property
    def r2_held_out(self) -> float:
        return float(over_splits(self.r2))

    @property
    def judged(self) -> int:
        """How many splits count."""
        return int(np.isfinite(self.r2).sum())

    @property
    def p(self) -> float:
        """Of beating both the best single test and a guess, for beating a test that fails is no gain."""
        return float(np.maximum(one_sided(self.gain), one_sided(self.over_guessing)))

    @property
    def gains(self) -> bool:
        return self.p < LEVEL

    @property
    def found(self) -> bool:
        """Whether there is a composite to recommend."""
        return self.gains and self.composite is not None


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two composites in the held-out people who `have` both: each one's R², and the influences on it."""

    have: NDArray[np.bool_]
    r2: Array
    influence: Array

    def against_guessing(self) -> "_Pair":
        """In place of the second, guessing the mean, whose R² is 0 in any sample."""
        return _Pair(self.have, self.r2 * [1, 0], self.influence * [[1], [0]])


def judge(splits: Splits, network: int, search: Search, single: Search | None = None) -> Verdict:
    """Where the search finds nothing, the best single test stands in, as it would in practice.

    A user may require a test because it did well in everyone. That must not pass for a gain, so the best
    required test is the one to beat wherever it is the harder.
    """
    single = single or (lambda part: part.unit_weights(part.ranking(network)[:1]))
    singles, found = (np.array([choose(part) for part in splits.discovery]) for choose in (single, search))
    chosen = np.where(found.any(axis=1, keepdims=True), found, singles)
    for part, weights in zip(splits.discovery, chosen, strict=True):
        tests, turned = part.oriented(np.arange(len(weights)), weights, network)
        weights[tests] = turned
    rivals = [singles]
    if required := splits.everyone.required:
        rankings = ((part, part.ranking(network)) for part in splits.discovery)
        rivals.append(
            np.array([part.unit_weights(own[np.isin(own, required)][:1]) for part, own in rankings])
        )

    def against(rival: Array) -> tuple[Difference, list[_Pair | None]]:
        pairs = [
            _paired(part.arrays(own, network, alone), part.arrays(alone, network, own))
            for part, own, alone in zip(splits.held_out, chosen, rival, strict=True)
        ]
        return _difference(splits, pairs), pairs

    gain, pairs = max(map(against, rivals), key=lambda one: one_sided(one[0]))
    r2 = np.array([pair.r2 if pair else (np.nan, np.nan) for pair in pairs])
    composite = as_composite(splits, search(splits.everyone), network)
    return Verdict(
        network=splits.result.network_names[network],
        composite=composite,
        tests=composite_text(composite, splits.result) if composite else "",
        chosen=chosen,
        r2=r2[:, 0],
        single_r2=r2[:, 1],
        gain=gain,
        over_guessing=_difference(splits, [pair and pair.against_guessing() for pair in pairs]),
        coverage=float(
            np.mean([p.complete(own).mean() for p, own in zip(splits.held_out, chosen, strict=True)])
        ),
    )


def held_out_r2(splits: Splits, weights: Array) -> Array:
    """splits × networks, from one composite for each split, or one for all."""
    each = np.broadcast_to(weights, (len(splits.held_out), weights.shape[-1]))
    return np.array(
        [part.r2(own[None], slice(None))[:, 0] for part, own in zip(splits.held_out, each, strict=True)]
    )


def as_composite(splits: Splits, weights: Array, network: int) -> Composite | None:
    """Oriented by its leading test among all participants, which comes first."""
    each = zip(*splits.everyone.oriented(np.arange(len(weights)), weights, network), strict=True)
    members = tuple((splits.result.tests[test], float(weight)) for test, weight in each if weight)
    return Composite(members) if members else None


def _paired(first: Outcomes, second: Outcomes) -> _Pair | None:
    """None where the participants are too few, or a composite is empty."""
    have = ~np.isnan(first[0][0])
    if have.sum() < FEWEST_SCORED or not (first[0][:, have].any() and second[0][:, have].any()):
        return None
    r2 = np.array([power(*one)[0].mean() for one in (first, second)])
    influence = np.array([r2_influence(*one).mean(axis=0)[have] for one in (first, second)])
    return None if np.isnan(r2).any() else _Pair(have, r2, influence)


def difference_over_splits(splits: Splits, pairs: Sequence[tuple[Outcomes, Outcomes]]) -> Difference:
    """The mean over splits of the first's R² less the second's. Both must be on the same participants.

    Splits overlap, so their spread says nothing about the sample. Each participant's influences are added
    over the splits that held them out instead. benchmarks/search_null.py measures how often this errs.
    """
    return _difference(splits, [_paired(*pair) for pair in pairs])


def _difference(splits: Splits, pairs: Sequence[_Pair | None]) -> Difference:
    sample = splits.result.sample
    total, seen, estimates = np.zeros(len(sample.rows)), np.zeros(len(sample.rows), dtype=bool), []
    for part, pair in zip(splits.held_out, pairs, strict=True):
        if pair:
            estimates.append(pair.r2)
            total[part.people[pair.have]] += (pair.influence[0] - pair.influence[1]) / pair.have.sum()
            seen[part.people[pair.have]] = True
    if not estimates:
        return Difference(*np.full(3, np.nan))
    influence = np.where(seen, total * seen.sum() / len(estimates), np.nan)
    first_r2, second_r2 = np.mean(estimates, axis=0)
    return Difference(first_r2, second_r2, WIDENING * standard_error(influence, sample.group_codes))


def one_sided(difference: Difference) -> float:
    """The p of a rise. Two things that are the same in every participant have a p of 1."""
    return 1.0 if difference.error < 1e-6 else float(ndtr(-difference.estimate / difference.error))


def over_splits(values: Array) -> Array:
    """The mean along the first axis of the splits that have a value, NaN where none has."""
    count = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(count > 0, count, np.nan)


def published_rise(gains: Array) -> Array:
    """The paper's paired one-tailed t-test over splits, which are on the first axis. It is too lenient."""
    count, mean = np.isfinite(gains).sum(axis=0), over_splits(gains)
    freedom = np.where(count > 1, count - 1, np.nan)
    error = np.sqrt(over_splits(np.square(gains - mean)) / freedom)
    return stdtr(freedom, -mean / np.maximum(error, 1e-9))
