"""How long some tests take together. Those of one instrument are given once, so only the longest counts."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.names import fold
from ttt_core.results.result import Result
from ttt_core.stats.power import Array


@dataclass(frozen=True, eq=False)
class Costs:
    """Members have tests on the last axis."""

    each: Array
    """Of each test alone."""
    instruments: tuple[list[int], ...] = ()

    def of(self, members: NDArray[np.bool_]) -> Array:
        paid = np.where(members, self.each, 0)
        return paid.sum(axis=-1) - sum(
            paid[..., tests].sum(axis=-1) - paid[..., tests].max(axis=-1) for tests in self.instruments
        )

    def with_each(self, members: NDArray[np.bool_]) -> Array:
        """… × tests: the cost with each test added."""
        paid = np.where(members, self.each, 0)
        for tests in self.instruments:
            paid[..., tests] = paid[..., tests].max(axis=-1, keepdims=True)
        return self.of(members)[..., None] + np.maximum(self.each - paid, 0)


def instruments_of(result: Result) -> tuple[list[int], ...]:
    """The places of the tests of each instrument that has several."""
    found = defaultdict(list)
    for place, test in enumerate(result.tests):
        if instrument := result.measure(test).instrument:
            found[fold(instrument)].append(place)
    return tuple(tests for tests in found.values() if len(tests) > 1)


def minutes_of(result: Result) -> Costs:
    """A test without minutes takes its instrument's longest. NaN where there are none."""
    each = np.array([result.measure(test).minutes for test in result.tests], dtype=np.float64)
    instruments = instruments_of(result)
    for tests in instruments:
        each[tests] = np.where(np.isnan(each[tests]), np.fmax.reduce(each[tests]), each[tests])
    return Costs(each, instruments)


def minutes_for(result: Result, tests: tuple[str, ...]) -> float | None:
    """None unless every one's time is known."""
    minutes = float(minutes_of(result).of(np.isin(result.tests, tests)))
    return None if np.isnan(minutes) else minutes
