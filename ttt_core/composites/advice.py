"""A composite seen from one network: what it gains, and what adding or removing each test would do."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.composites.composite import places, residual_sds, weights_per_sd
from ttt_core.composites.evaluate import Evaluation
from ttt_core.model.covariates import Floats
from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.results.ranking import place_of
from ttt_core.stats.centring import on_shared, subset_offset
from ttt_core.stats.differences import Difference, difference
from ttt_core.stats.power import power

_CLEARLY = 2.58  # standard errors; 1% two-sided


@dataclass(frozen=True, eq=False)
class Advice:
    """A composite compared with its members, with other networks and with its neighbouring composites.

    Attributes
    ----------
    network : str
        The network whose predictions these are.
    predicts : bool
        Whether the interval of the composite's R² lies above 0.
    best_member : str
        The member that this network predicts best, among the composite's participants.
    gain : Difference or None
        The composite's R² less that member's. None for a single test.
    rival : str or None
        The best other network, if there is one.
    isolated : Difference or None
        This network's R² less the rival's.
    changes : DataFrame
        `test, action, n, r2, change` for adding or removing each test, best first. R² is NaN where the step
        would leave nothing to judge.
    opposed : tuple of str
        Members that, as weighted, clearly fall when the rest of the composite rises.
    """

    network: str
    predicts: bool
    best_member: str
    gain: Difference | None
    rival: str | None
    isolated: Difference | None
    changes: pd.DataFrame
    opposed: tuple[str, ...]


def advise(evaluation: Evaluation, network: str) -> Advice:
    """Compare a composite with its best member, and work out what adding or removing each test would do.

    Parameters
    ----------
    evaluation : Evaluation
        The composite, from `evaluate_composite`.
    network : str
        The network whose predictions are judged.

    Returns
    -------
    Advice
        The comparisons. A test is added with a weight of 1 in its own direction.
    """
    result, tests = evaluation.result, evaluation.composite.tests
    place, groups, arrays = place_of(result, "network", network), result.sample.group_codes, result.arrays
    members, weights = places(result, tests), weights_per_sd(result, evaluation.composite)
    have = ~np.isnan(arrays.observed[0])
    observed = arrays.observed.astype(np.float64)
    errors = observed - arrays.predicted[:, place]
    observed[:, ~have] = errors[:, ~have] = 0

    own = evaluation.observed, evaluation.predicted[:, place]
    alone = [on_shared(x[:, members], have[members]) for x in (arrays.observed, arrays.predicted[:, place])]
    best = power(*alone)[0].mean(axis=0).argmax()
    gain = isolated = rival = None
    if len(members) > 1:
        gain = difference(own, (alone[0][:, best], alone[1][:, best]), groups)
    r2 = evaluation.r2.mean(axis=0)
    if len(r2) > 1:
        other = int(np.where(np.arange(len(r2)) == place, -np.inf, r2).argmax())
        rival = result.network_names[other]
        isolated = difference(own, (own[0], evaluation.predicted[:, other]), groups)

    current = np.zeros(len(result.tests))
    current[members] = weights
    added = np.array([result.measure(test).direction for test in result.tests], dtype=np.float64)
    if evaluation.composite.raw_points:
        added *= residual_sds(result, result.tests)
    n, stepped = _stepped_r2(observed, errors, have, current, np.where(current != 0, -current, added))
    order = np.argsort(-stepped, kind="stable")
    changes = pd.DataFrame(
        {"test": np.array(result.tests)[order], "action": np.where(current != 0, "remove", "add")[order]}
        | {"n": n[order], "r2": stepped[order], "change": stepped[order] - r2[place]}
    )
    against = _against_the_rest(observed.mean(axis=0)[members][:, evaluation.have] * weights[:, None])
    opposed = tuple(test for test, flagged in zip(tests, against, strict=True) if flagged)
    predicts = bool(evaluation.table["r2_low"][place] > 0)
    return Advice(network, predicts, tests[best], gain, rival, isolated, changes, opposed)


def _stepped_r2(
    observed: Floats, errors: Floats, have: NDArray[np.bool_], weights: Floats, steps: Floats
) -> tuple[NDArray[np.intp], Floats]:
    """For each test, the participants and mean R² once its weight alone has moved by its step.

    observed, errors: repeats × tests × participants, 0 where missing. Each step has its own participants:
    removing a test wins back those who lack only that one. The sums of squares are expanded, so that no
    stepped composite is ever formed.
    """
    member = (weights != 0)[:, None]
    lacking = (member & ~have).sum(axis=0)
    among = np.where(member, lacking == ~have, (lacking == 0) & have).astype(np.float64)
    n = among.sum(axis=1)

    def sums(values: Floats) -> tuple[Floats, Floats, Floats]:
        whole, own = weights @ values, values * among
        # One matrix product would wake BLAS's threads, which costs more than all the arithmetic here.
        apart = np.matvec(among, np.square(whole)) + np.square(steps) * np.vecdot(own, own)
        together = apart + 2 * steps * np.matvec(own, whole)
        return np.matvec(among, whole) + steps * np.vecdot(values, among), together, apart

    (first, second, apart), (error_sum, squared_errors, _) = sums(observed), sums(errors)
    stepped = member.T ^ np.eye(len(have), dtype=bool)  # steps × tests: the members after each step
    squared_errors -= error_sum * subset_offset(error_sum, n, (stepped * have.sum(axis=1)).max(axis=1))
    total = second - np.square(first) / np.maximum(n, 1)
    usable = (n >= MIN_PARTICIPANTS) & (total > 1e-10 * apart).all(axis=0)
    r2 = 1 - (squared_errors / np.where(usable, total, 1)).mean(axis=0)
    return n.astype(np.intp), np.where(usable, r2, np.nan)


def _against_the_rest(weighted: Floats) -> NDArray[np.bool_]:
    """weighted: members × participants."""
    own = weighted - weighted.mean(axis=1, keepdims=True)
    rest = own.sum(axis=0) - own
    spread = np.sqrt(np.vecdot(own, own) * np.vecdot(rest, rest))
    return np.vecdot(own, rest) < -_CLEARLY * spread / np.sqrt(own.shape[1])
