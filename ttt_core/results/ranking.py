"""One network's tests or one test's networks in order, and which of them cannot be told from the leader."""

from typing import Literal

import numpy as np
import pandas as pd

from ttt_core.base.names import find_name
from ttt_core.results.result import Result, once_per_result
from ttt_core.results.verdicts import findings
from ttt_core.stats.chance import LEVEL, fdr
from ttt_core.stats.pairs import Entries, differences_across

Side = Literal["network", "test"]
OTHER: dict[Side, Side] = {"network": "test", "test": "network"}
LEAST_DIFFERENCE = 0.01
"""In R². Two nearly identical predictions have so small an error that a trivial gap can be significant."""


def names_of(result: Result, side: Side) -> tuple[str, ...]:
    return result.network_names if side == "network" else result.tests


def place_of(result: Result, side: Side, name: str) -> int:
    names = names_of(result, side)
    return names.index(find_name(names, name, "The analysis", side))


def entries_of(result: Result, by: Side, name: str) -> Entries:
    """The tests of one network, or the networks of one test, in the result's order."""
    place, arrays = place_of(result, by, name), result.arrays
    if by == "network":
        return arrays.observed, arrays.predicted[:, place]
    predicted = arrays.predicted[:, :, place]
    return np.broadcast_to(arrays.observed[:, place, None], predicted.shape), predicted


def standing(result: Result, by: Side, name: str) -> pd.DataFrame:
    """The `findings` of one network or test, best first, with `q_leader` and `tied_with_leader`."""
    return _standing(result, by, name).copy()


@once_per_result
def _standing(result: Result, by: Side, name: str) -> pd.DataFrame:
    observed, predicted = entries = entries_of(result, by, name)
    table = findings(result)
    table = table[table[by] == name]
    leader = int(table["r2"].argmax())
    gap = differences_across(
        (observed[:, [leader]], predicted[:, [leader]]), entries, result.sample.group_codes
    )
    rest, q = np.arange(len(table)) != leader, np.full(len(table), np.nan)
    # Any entry might have led, so the family is all k(k − 1)/2 pairs; those without the leader get a p of 1.
    q[rest] = np.minimum(fdr(np.nan_to_num(gap.p[0, rest], nan=1)) * len(table) / 2, 1)
    behind = (q < LEVEL) & (gap.estimate[0] >= LEAST_DIFFERENCE) & (table["r2"].max() > 0)
    return table.assign(q_leader=q, tied_with_leader=~behind).sort_values(
        "r2", ascending=False, kind="stable"
    )
