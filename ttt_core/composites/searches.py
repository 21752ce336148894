"""The four searches side by side, as the command and the report show them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ttt_core.composites.battery import best_batteries
from ttt_core.composites.forward import forward_search
from ttt_core.composites.held_out import Verdict
from ttt_core.composites.search_sentences import between_in_find
from ttt_core.composites.specific import specific_search
from ttt_core.composites.split_store import finished_splits
from ttt_core.composites.splits import Splits
from ttt_core.composites.weights import best_weights
from ttt_core.results.result import Result
from ttt_core.workspace.tasks import Context

SEARCHES: dict[str, Callable[[Splits, str], Verdict]] = {
    "forward": forward_search,
    "specific": lambda splits, network: specific_search(splits, network).verdict,
    "weights": best_weights,
    "battery": lambda splits, network: best_batteries(splits, network).within(),
}
"""Each with its default options."""


def recommended(verdict: Verdict) -> Verdict:
    """With its tests named only where a gain is shown."""
    return verdict if verdict.found else replace(verdict, tests="(no gain shown)")


def verdict_table(verdicts: Iterable[Verdict]) -> pd.DataFrame:
    """Put searches' verdicts in a table, as `ttt search` prints it.

    Parameters
    ----------
    verdicts : iterable of Verdict
        What the searches returned, usually one for each network.

    Returns
    -------
    pandas.DataFrame
        A row for each: `network`, the chosen `tests`, their `r2_held_out`, its `gain` over the best single
        test, the gain's `p`, and that test's `r2_single`.
    """
    rows = [
        (one.network, one.tests, one.r2_held_out, float(one.gain.estimate), one.p, float(one.gain.second))
        for one in verdicts
    ]
    return pd.DataFrame(rows, columns=["network", "tests", "r2_held_out", "gain", "p", "r2_single"])


def search_headlines(folder: Path, result: Result) -> pd.DataFrame | None:
    """`search` and the columns of `verdict_table`, or None if the split job has not been run."""
    context = Context(folder, result)
    stored = (
        task.splits(context, arrays) for task in finished_splits(context) if (arrays := task.stored(context))
    )
    if (splits := next(stored, None)) is None:
        return None
    kinds = [kind for kind in SEARCHES if kind != "specific" or len(result.networks) > 1]
    verdicts = [recommended(SEARCHES[kind](splits, name)) for kind in kinds for name in result.network_names]
    table = verdict_table(verdicts)
    table.insert(0, "search", [kind for kind in kinds for _ in result.networks])
    notes = [" ".join(between_in_find(result, verdict)) for verdict in verdicts]
    return table.assign(note=notes) if any(notes) else table
