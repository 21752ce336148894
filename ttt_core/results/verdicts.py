"""The one rule behind every mark and sentence: which cells are found, and each test's verdict."""

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted
from ttt_core.model.detection import PEOPLE_EXPONENT
from ttt_core.results.result import Result, once_per_result
from ttt_core.results.subgroups import between_columns
from ttt_core.stats.chance import LEVEL, against_the_largest, table_q
from ttt_core.stats.power import Array

USUAL_SHARE = 0.1
"""Of a score's variance: the effect for which the people needed are given, unless another is asked for."""


def untested(result: Result) -> str | None:
    """Why nothing could be found, if that is so."""
    count = result.settings.permutations
    if not count:
        return "There were no permutations, so nothing was tested against chance."
    if result.partial:
        return "Repeats are still to come, so nothing has been tested against chance yet."
    if 1 / (count + 1) >= LEVEL:
        return f"With {counted(count, 'permutation')}, nothing can beat chance. Run again with 1,000."
    return None


def awaits_random_networks(result: Result) -> bool:
    return result.random_r2 is None and len(result.references) < len(result.networks)


def findings(result: Result) -> pd.DataFrame:
    """`result.statistics`, with what may be claimed of each cell.

    q_table, found: the false discovery rate over the whole table, and whether the cell beats chance by it.
    p_specific, specific: against random networks of its size, allowing for the test's other networks.
    random_low, random_high: the range of R² that random networks give. A network above it beats them.
    detectable: the least share of the score that this network would have to hold to be detected, mostly.
    between: the subgroups whose levels mostly account for a cell that is found.
    """
    return _findings(result).copy()


@once_per_result
def _findings(result: Result) -> pd.DataFrame:
    table, arrays = result.statistics, result.arrays
    q = table_q(arrays.r2.mean(axis=0), arrays.null_r2[:0] if result.partial else arrays.null_r2).ravel()
    # Shuffled scores have an R² below 0, so beating them is not yet predicting anything.
    found = (q < LEVEL) & (table["p"] < LEVEL) & (table["r2"] > 0)
    p, low, high = np.full((3, len(table)), np.nan)
    if (draws := result.random_r2) is not None:
        rows = ~table["network"].isin(result.references).to_numpy()
        p[rows], low[rows], high[rows] = (one.ravel() for one in against_the_largest(draws, family=1))
        # The draws were scored in another way, so the range is placed by the network's own two scores.
        shift = table["r2"][rows] - draws[0].ravel()
        low[rows], high[rows] = low[rows] + shift, high[rows] + shift
    return table.assign(
        q_table=q,
        found=found,
        p_specific=p,
        specific=found & (p < LEVEL),
        random_low=low,
        random_high=high,
        detectable=np.nan if result.detectable is None else result.detectable.ravel(),
        between=between_columns(result, found.to_numpy()),
    )


def by_precedence(result: Result, cells: pd.DataFrame) -> pd.DataFrame:
    """Rows of `findings` as a verdict takes them: specific, found, then by R², with Whole brain last."""
    order = cells.assign(proper=~cells["network"].isin(result.references))
    return order.sort_values(["specific", "found", "proper", "r2"], ascending=False, kind="stable")


def verdict_table(result: Result) -> pd.DataFrame:
    """A row for each test, with its `verdict` and the `networks` that it is specific to, best first.

    The verdict is `specific`, `general` or `none`; or `pending` while a test that is found awaits the random
    networks; or `untested`. R² is the best network's, and `detectable` holds for every
    network. Whole brain counts for neither, unless it stands alone. `between` is that of the leading cell.
    """
    return _verdict_table(result).copy()


@once_per_result
def _verdict_table(result: Result) -> pd.DataFrame:
    table = findings(result).sort_values("r2", ascending=False, kind="stable")
    proper = table[~table["network"].isin(result.references)]
    proper = (proper if len(proper) else table).set_index("test")
    tests = pd.Index(result.tests, name="test")
    best = proper[~proper.index.duplicated()].loc[tests]
    named = table[table["specific"]].groupby("test")["network"].agg(tuple)
    found = tests.isin(table.loc[table["found"], "test"])
    cases = [np.full(len(tests), bool(untested(result))), ~found, tests.isin(named.index)]
    verdict = np.select(
        cases, ["untested", "none", "specific"], "pending" if awaits_random_networks(result) else "general"
    )
    leading = by_precedence(result, table).drop_duplicates("test").set_index("test")
    columns = {
        "n": best["n"],
        "verdict": verdict,
        "networks": [named.get(test, ()) for test in tests],
        **best[["r2", "r2_low", "r2_high"]],
        "detectable": proper["detectable"].groupby("test").max(skipna=False).loc[tests],
        "between": leading["between"][tests],
    }
    return pd.DataFrame(columns, tests).reset_index()


def verdict_file(result: Result) -> pd.DataFrame:
    """`verdict_table` as files have it, with `;` between names."""
    table = verdict_table(result)
    return table.assign(networks=table["networks"].map(";".join))


def people_needed(detectable: Array, n: Array, share: float) -> tuple[Array, Array]:
    """The range of sample sizes at which this share would be detectable, from the share that is at `n`.

    The range allows for the luck of the sample, and widens with the step.
    """
    if not 0 < share < 1:
        raise InputError(f"'share' must be above 0 and below 1, as in 0.1 for a tenth, but is {share:g}.")
    step = PEOPLE_EXPONENT * np.log(detectable / share)
    margin = 0.12 + 0.14 * np.abs(step)
    return np.floor(n * np.exp(step - margin) / 10) * 10, np.ceil(n * np.exp(step + margin) / 10) * 10
