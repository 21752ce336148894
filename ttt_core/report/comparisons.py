"""Differences in R² between tests, networks or composites, with the false discovery rate over the pairs."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.wording import p_text, with_interval
from ttt_core.composites.composite import Composite, composite_arrays, composite_text
from ttt_core.composites.evaluate import check_composite
from ttt_core.results.ranking import LEAST_DIFFERENCE, Side, entries_of, names_of, place_of
from ttt_core.results.result import Result
from ttt_core.results.sentences import counted_rows, people
from ttt_core.stats.chance import LEVEL, fdr
from ttt_core.stats.differences import published_p
from ttt_core.stats.pairs import MIN_SHARED, Entries, differences_within
from ttt_core.stats.power import power

Between = Literal["tests", "networks", "composites"]
COLUMNS = ["within", "a", "b", "difference", "low", "high", "p", "q", "p_published", "n", "r2_a", "r2_b"]
WITHIN: dict[str, Side] = {"tests": "network", "networks": "test", "composites": "network"}
CHOSEN_HERE = (
    "A composite that was chosen by looking at these participants has an unfair advantage here. Judge it by "
    "its search's held-out result, or confirm it in other people."
)
_ONLY_SHARED = " Only those with both scores count here, so these values can differ from the ranking's."


def compare(
    result: Result, between: Between, within: str | None = None, composites: Sequence[Composite] = ()
) -> pd.DataFrame:
    """Test the difference in R² between every pair of tests, networks or composites.

    Parameters
    ----------
    result : Result
        The analysis.
    between : {"tests", "networks", "composites"}
        Tests within each network; networks within each test and each of `composites`; or composites, against
        each other and against every test, within each network.
    within : str, optional
        One network, test or composite, instead of each.
    composites : sequence of Composite, default=()
        The composites to include.

    Returns
    -------
    DataFrame
        A row for each pair: the R² of `a` and of `b` on the `n` who have both (`r2_a`, `r2_b`), their
        `difference`, its 95% interval (`low`, `high`), its two-sided `p`, and `q`, the false discovery rate
        over the pairs of one `within`. `p_published` is the paper's t-test over repeats, which is far too
        ready to find a difference.
    """
    if between not in get_args(Between):
        raise InputError(f"'between' must be 'tests', 'networks' or 'composites', but is {between!r}.")
    named = named_composites(result, composites) if between != "tests" else {}
    if between == "composites" and not named:
        raise InputError("There is no composite to compare. Save one on the Build page first.")
    side = WITHIN[between]
    if between != "composites" and len(result.tests if between == "tests" else result.networks) < 2:
        raise InputError(f"This analysis has only one {between[:-1]}, so there is no pair to compare.")
    every = [*names_of(result, side), *(named if side == "test" else ())]
    sums = {name: _summed(result, composite) for name, composite in named.items()}
    tables = [_within(result, side, name, sums) for name in (every if within is None else [within])]
    return pd.concat(tables, ignore_index=True)


def named_composites(result: Result, composites: Sequence[Composite]) -> dict[str, Composite]:
    """Each under a name that no test and no other composite has."""
    named: dict[str, Composite] = {}
    for composite in composites:
        name = composite.name or composite_text(composite, result)
        while name in named or name in result.tests:
            name += " (composite)"
        named[name] = composite
    return named


def against(pairs: pd.DataFrame, name: str) -> pd.DataFrame:
    """The pairs that hold this entry, turned so that it is `a`."""
    swapped = {"a": "b", "b": "a", "r2_a": "r2_b", "r2_b": "r2_a", "low": "high", "high": "low"}
    turned = pairs[pairs["b"] == name].rename(columns=swapped)
    turned[["difference", "low", "high"]] *= -1
    return pd.concat([pairs[pairs["a"] == name], turned]).sort_values("difference", ignore_index=True)


def clear(pairs: pd.DataFrame) -> pd.Series:
    """The pairs whose difference is a finding."""
    return (pairs["q"] < LEVEL) & (pairs["difference"].abs() >= LEAST_DIFFERENCE) & (pairs["higher_r2"] > 0)


def pair_sentences(result: Result, between: Between, pair: pd.Series, n_pairs: int) -> list[str]:
    a, b, within, gap = pair[["a", "b", "within", "difference"]]
    if np.isnan(gap):
        return [
            f"{a} and {b} cannot be compared.",
            f"That needs {MIN_SHARED} {result.sample.unit}s with both, and scores that vary; "
            f"{pair['n']} have both.",
        ]
    high, low = (a, b) if gap > 0 else (b, a)
    if pair["q"] >= LEVEL:
        verdict = f"{a} and {b} cannot be told apart. That does not show that they are equal."
    elif abs(gap) < LEAST_DIFFERENCE:
        verdict = f"{a} and {b} differ by too little to matter."
    elif pair["higher_r2"] <= 0:
        verdict = f"Neither {a} nor {b} has an R² above 0, so their difference means little."
    elif between == "networks":
        verdict = f"{high} predicts {within} better than {low} does."
    else:
        verdict = f"{within} predicts {high} better than it predicts {low}."
    sizes = result.statistics.loc[result.statistics["test"].isin([a, b]), "n"]
    fewer = between != "networks" and bool((sizes > pair["n"]).any())
    compared = [within] if between == "networks" else [a, b]
    are_tests = set(compared) <= set(result.tests)
    size = people(result, *compared) if are_tests else counted_rows(result, pair["n"])
    return [
        verdict,
        f"R² is {pair['r2_a']:z.3f} for {a} and {pair['r2_b']:z.3f} for {b}, a difference of "
        f"{with_interval(gap, pair['low'], pair['high'])}, in {size}." + (_ONLY_SHARED if fewer else ""),
        p_text(pair["p"])
        + (f", or {p_text(pair['q'], 'q')} allowing for all {n_pairs:,} pairs." if n_pairs > 1 else "."),
    ]


def _summed(result: Result, composite: Composite) -> Entries:
    """NaN throughout where the composite cannot be evaluated, so that only its own pairs are empty."""
    observed, predicted = composite_arrays(result, composite)
    try:
        check_composite(result, composite)
    except InputError:
        return observed * np.nan, predicted * np.nan
    return observed, predicted


def _within(result: Result, side: Side, name: str, sums: dict[str, Entries]) -> pd.DataFrame:
    if side == "test" and name in sums:
        observed, predicted = sums[name]
        entries = np.broadcast_to(observed[:, None], predicted.shape), predicted
        return _pairs(result, name, result.network_names, entries)
    entries = entries_of(result, side, name)
    if side == "test" or not sums:
        return _pairs(result, name, result.network_names if side == "test" else result.tests, entries)
    network = place_of(result, side, name)
    observed = np.hstack([*(one[:, None] for one, _ in sums.values()), entries[0]])
    predicted = np.hstack([*(one[:, [network]] for _, one in sums.values()), entries[1]])
    return _pairs(result, name, (*sums, *result.tests), (observed, predicted), first=len(sums))


def _pairs(
    result: Result, within: str, names: Sequence[str], entries: Entries, first: int | None = None
) -> pd.DataFrame:
    """The pairs that hold one of the `first` entries, or all pairs."""
    a, b = np.triu_indices(len(names), 1)
    found = differences_within(entries, result.sample.group_codes)
    have, r2 = 1.0 - np.isnan(entries[0][0]), power(*entries)[0]
    table = pd.DataFrame(
        {"within": within, "a": np.take(names, a), "b": np.take(names, b), "difference": found.estimate}
        | {"low": found.low, "high": found.high, "p": found.p, "q": np.nan}
        | {"p_published": published_p(r2[:, a], r2[:, b]), "n": (have @ have.T)[a, b].astype(int)}
        | {"r2_a": found.first, "r2_b": found.second, "higher_r2": np.maximum(found.first, found.second)}
    )[a < (first or len(names))]
    tested = table["p"].notna()
    table.loc[tested, "q"] = fdr(table.loc[tested, "p"].to_numpy())
    return table
