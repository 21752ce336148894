"""The best equally weighted battery for the time available, or for a number of tests."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.threads import threads
from ttt_core.base.wording import listed
from ttt_core.composites.held_out import Verdict, judge
from ttt_core.composites.minutes import Costs, minutes_of
from ttt_core.composites.splits import Splits
from ttt_core.composites.subsample import Subsample
from ttt_core.composites.subsets import ALL_UP_TO, all_subsets, beam_subsets, frontier, members_of
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.stats.power import Array

Unit = Literal["minutes", "tests"]
_BUDGETS = 12
_ROUND = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 75, 90, 120, 150, 180, 240, 360])


@dataclass(frozen=True, eq=False)
class Batteries:
    """In each discovery part and among everyone, the batteries that no cheaper one matches."""

    splits: Splits
    network: int
    unit: Unit
    costs: Costs
    frontiers: dict[Subsample, NDArray[np.bool_]]
    """batteries × tests, cheapest first."""

    @property
    def budgets(self) -> list[float]:
        """Round limits, from the cheapest battery to the dearest that is ever chosen."""
        least = cheapest(self.costs, self.splits.everyone.required, self.splits.everyone.banned)
        most = max(self.costs.of(members).max(initial=least) for members in self.frontiers.values())
        steps = np.arange(1, ALL_UP_TO) if self.unit == "tests" else _ROUND
        inside = steps[(steps >= least) & (steps < most)]
        inside = inside if self.unit == "tests" else inside[-_BUDGETS:]
        return [*map(float, inside), float(np.ceil(most))]

    def within(self, budget: float = np.inf) -> Verdict:
        """Judge the best battery that fits a limit against the best single test that fits it too.

        Parameters
        ----------
        budget : float, default=no limit
            The most minutes or tests.

        Returns
        -------
        Verdict
            The composite chosen on all participants, and how the search does in the held-out parts.
        """
        check_budget(
            self.costs, self.unit, budget, self.splits.everyone.required, self.splits.everyone.banned
        )
        limit = budget + 1e-9

        def battery(part: Subsample) -> Array:
            fitting = self.frontiers[part][self.costs.of(self.frontiers[part]) <= limit]
            return part.signs * fitting[-1:].any(axis=0)

        def single(part: Subsample) -> Array:
            ranking = part.ranking(self.network)
            return part.unit_weights(ranking[self.costs.each[ranking] <= limit][:1])

        return judge(self.splits, self.network, battery, single)


def best_batteries(splits: Splits, network: str, unit: Unit = "tests") -> Batteries:
    """Find, for every limit on time or tests, the tests whose plain sum a network predicts best.

    Every subset of up to 16 tests is tried. With more tests there is a beam search.

    Parameters
    ----------
    splits : Splits
        The discovery and held-out parts, from `open_splits`.
    network : str
        The network that is to predict the composite.
    unit : {"tests", "minutes"}, default="tests"
        What a limit counts. Minutes must then be known for every test that is not banned.

    Returns
    -------
    Batteries
        Its `within(limit)` gives the verdict for one limit.
    """
    place, n_tests = place_of(splits.result, "network", network), len(splits.result.tests)
    costs = costs_of(splits.result, unit, splits.everyone.banned)
    parts, exhaustive = (*splits.discovery, splits.everyone), n_tests <= ALL_UP_TO
    totals = costs.of(members_of(np.arange(2**n_tests), n_tests)) if exhaustive else np.empty(0)
    order = np.argsort(totals, kind="stable")

    def best_for_cost(part: Subsample) -> NDArray[np.bool_]:
        if exhaustive:
            return members_of(frontier(totals, all_subsets(part, place), order), n_tests)
        members, r2 = beam_subsets(part, place, costs)
        return members[frontier(costs.of(members), r2)]

    with threads(1) as pool:  # on products this small, more BLAS threads only wait for each other
        frontiers = dict(zip(parts, pool.map(best_for_cost, parts), strict=True))
    return Batteries(splits, place, unit, costs, frontiers)


def battery_curve(batteries: Batteries) -> dict[float, Verdict]:
    """The best battery at each of a range of limits."""
    return {budget: batteries.within(budget) for budget in batteries.budgets}


def untimed(result: Result, banned: tuple[int, ...] = ()) -> list[str]:
    return [
        result.tests[test] for test in np.flatnonzero(np.isnan(minutes_of(result).each)) if test not in banned
    ]


def costs_of(result: Result, unit: Unit, banned: tuple[int, ...] = ()) -> Costs:
    if unit == "tests":
        return Costs(np.ones(len(result.tests)))
    if lacking := untimed(result, banned):
        raise InputError(
            f"No minutes are given for {listed(lacking)}. Give them on the Data page or with "
            "'ttt run --measures', or limit the number of tests instead."
        )
    minutes = minutes_of(result)
    return Costs(np.nan_to_num(minutes.each), minutes.instruments)


def cheapest(costs: Costs, required: tuple[int, ...], banned: tuple[int, ...]) -> float:
    if required:
        return float(costs.of(np.isin(np.arange(len(costs.each)), required)))
    return float(np.delete(costs.each, list(banned)).min())


def check_budget(
    costs: Costs, unit: Unit, budget: float, required: tuple[int, ...], banned: tuple[int, ...]
) -> None:
    if not budget + 1e-9 >= (least := cheapest(costs, required, banned)):
        subject = "The required tests do not fit" if required else "No test fits"
        raise InputError(f"{subject} a limit of {budget:g} {unit}. Allow at least {least:g}.")
