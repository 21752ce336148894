"""The rule for missing edges. It reads no score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.mapped import each_row

MOST_MISSING_PARTICIPANTS = 0.5
MOST_MISSING_EDGES = 0.2


@dataclass(frozen=True, eq=False)
class MissingEdges:
    usable: NDArray[np.bool_]
    """runs × edges."""
    lacking: NDArray[np.float64]
    """participants × runs: the share of a run's remaining edges that is missing."""
    kept: NDArray[np.bool_]
    """participants."""
    values_filled: int


def apply_missing_edge_rule(
    edges: NDArray[np.floating], rows: NDArray[np.intp], runs: NDArray[np.intp]
) -> MissingEdges:
    """Drop edges that over half lack, then participants who lack over 20% of a run's other edges.

    `edges` is participants × runs × edges, and is read one connectome at a time at `rows` and `runs`.
    """
    incomplete = _incomplete(edges, rows, runs)

    def gaps() -> Iterator[tuple[int, int, NDArray[np.bool_]]]:
        stored = each_row(edges, (rows[person] for person, _ in incomplete))
        for (person, run), own in zip(incomplete, stored, strict=True):
            yield person, run, np.isnan(own[runs[run]])

    n_missing = np.zeros((len(runs), edges.shape[2]), dtype=np.int32)
    for _, run, gap in gaps():
        n_missing[run] += gap
    usable = n_missing <= MOST_MISSING_PARTICIPANTS * len(rows)
    n_lacking = np.zeros((len(rows), len(runs)))
    for person, run, gap in gaps():
        n_lacking[person, run] = np.count_nonzero(gap & usable[run])
    lacking = n_lacking / np.maximum(usable.sum(axis=1), 1)
    kept = (lacking <= MOST_MISSING_EDGES).all(axis=1)
    if not kept.all():
        for person, run, gap in gaps():
            if not kept[person]:
                n_missing[run] -= gap
        usable &= n_missing < kept.sum()  # an edge that nobody left has has no mean to fill it with
    return MissingEdges(usable, lacking, kept, int(n_missing[usable].sum()))


def _incomplete(
    edges: NDArray[np.floating], rows: NDArray[np.intp], runs: NDArray[np.intp]
) -> list[tuple[int, int]]:
    """The connectomes that hold a NaN. A dot product finds them at the speed of memory."""
    with np.errstate(all="ignore"):
        return [
            (person, run)
            for person, own in enumerate(each_row(edges, rows))
            for run, place in enumerate(runs.tolist())
            if np.isnan(own[place] @ own[place])
        ]
