"""The part of the quality report that reads every edge. It needs no table, so it is computed once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ttt_core.base.mapped import each_row
from ttt_core.base.progress import Progress, silent
from ttt_core.data.cohort import Connectomes


@dataclass(frozen=True, eq=False)
class EdgeSummary:
    """Plain arrays only, so that `vars(summary)` can be stored as it is."""

    mean: NDArray[np.float32]
    """runs × edges: the mean over participants, NaN where nobody has the edge."""
    n_missing: NDArray[np.int64]
    """participants × runs: missing edges."""
    strength: NDArray[np.float64]
    """participants × runs: the mean of a connectome's edges."""
    spread: NDArray[np.float64]
    """participants × runs: their SD."""
    likeness: NDArray[np.float64]
    """participants × runs: their correlation with the mean of everybody else's."""
    empty_nodes: NDArray[np.int64]
    """Participant, run and node, from 0, for each node without edges in a matrix that has some."""


def summarise_edges(connectomes: Connectomes, progress: Progress = silent) -> EdgeSummary:
    """Two passes over the edges, one connectome at a time."""
    with threadpool_limits(1):  # the products are so small that waking threads costs more than it saves
        return _summarise(connectomes, progress)


def _summarise(connectomes: Connectomes, progress: Progress) -> EdgeSummary:
    n_people, n_runs, n_edges = connectomes.edges.shape
    total, count = np.zeros((n_runs, n_edges)), np.zeros((n_runs, n_edges), dtype=np.int32)
    n_missing = np.full((n_people, n_runs), n_edges, dtype=np.int64)
    strength, spread, likeness = np.full((3, n_people, n_runs), np.nan)
    ends = np.triu_indices(connectomes.n_nodes, 1)
    empty_nodes = []
    for person, run, edges, has in _each(connectomes, progress, 0.0):
        values = edges if has is None else edges[has]
        n_missing[person, run] = n_edges - values.size
        strength[person, run], spread[person, run] = values.mean(), values.std()
        if has is not None:
            edges = np.where(has, edges, np.float32(0))
            degree = sum(np.bincount(end[has], minlength=connectomes.n_nodes) for end in ends)
            empty_nodes += [(person, run, node) for node in np.flatnonzero(degree == 0)]
        total[run] += edges
        count[run] += 1 if has is None else has
    others = np.where(count > 1, count - 1, np.nan)
    for person, run, edges, _ in _each(connectomes, progress, 0.5):
        likeness[person, run] = _correlation(edges, (total[run] - edges) / others[run])
    progress(1.0, "Checking the connectomes")
    return EdgeSummary(
        mean=(total / np.where(count > 0, count, np.nan)).astype(np.float32),
        n_missing=n_missing,
        strength=strength,
        spread=spread,
        likeness=likeness,
        empty_nodes=np.array(empty_nodes, dtype=np.int64).reshape(-1, 3),
    )


def _each(
    connectomes: Connectomes, progress: Progress, start: float
) -> Iterator[tuple[int, int, NDArray[np.float32], NDArray[np.bool_] | None]]:
    """Each connectome that has a value, with the mask of its values where it has not all."""
    n_people = connectomes.n_participants
    for person, own in enumerate(each_row(connectomes.edges, range(n_people), kept_bytes=0)):
        progress(start + person / n_people / 2, "Checking the connectomes")
        for run in np.flatnonzero(connectomes.present[person]).tolist():
            has = np.isfinite(own[run])
            if has.any():
                yield person, run, own[run], None if has.all() else has


def _correlation(edges: NDArray[np.float32], reference: NDArray[np.float64]) -> float:
    shared = np.isfinite(reference)
    if not shared.any():
        return np.nan
    if not shared.all():
        edges, reference = edges[shared], reference[shared]
    own, reference = edges - edges.mean(dtype=np.float64), reference - reference.mean()
    scale = np.sqrt((own @ own) * (reference @ reference))
    return float(own @ reference / scale) if scale > 0 else np.nan
