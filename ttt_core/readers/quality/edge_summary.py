"""The part of the quality report that reads every edge. It needs no table, so it is computed once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ttt_core.base.mapped import each_row
from ttt_core.base.progress import Progress, silent
from ttt_core.data.cohort import Connectomes

_SKETCH_SIZE = 8
_SAME = 0.005
"""Copies differ by less than this share of their edges' SD, which allows for rounding to three decimals."""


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
    copies: NDArray[np.int64]
    """participants × runs: a number that copies of one connectome share, and −1 for all others."""


def summarise_edges(connectomes: Connectomes, progress: Progress = silent) -> EdgeSummary:
    """Three passes over the edges, one connectome at a time."""
    with threadpool_limits(1):  # the products are so small that waking threads costs more than it saves
        return _summarise(connectomes, progress)


def find_copies(connectomes: Connectomes) -> NDArray[np.int64]:
    """`EdgeSummary.copies` alone, in one quick pass.

    Random projections keep distances, so copies can be found without comparing all pairs in full.
    """
    n_people, n_runs, n_edges = connectomes.edges.shape
    directions = np.random.default_rng(0).standard_normal((_SKETCH_SIZE, n_edges), dtype=np.float32)
    sketches, spread = np.zeros((n_people * n_runs, _SKETCH_SIZE)), np.zeros(n_people * n_runs)
    with threadpool_limits(1):
        for person, run, edges, has in _each(connectomes, silent, 0.0):
            place = person * n_runs + run
            spread[place] = (edges if has is None else edges[has]).std()
            filled = edges if has is None else np.where(has, edges, np.float32(0))
            sketches[place] = directions @ filled / np.sqrt(n_edges)
    return _near_each_other(sketches, spread).reshape(n_people, n_runs)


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
        copies=find_copies(connectomes),
    )


def _each(
    connectomes: Connectomes, progress: Progress, start: float
) -> Iterator[tuple[int, int, NDArray[np.float32], NDArray[np.bool_] | None]]:
    """Each connectome that has a value, with the mask of its values where it has not all."""
    n_people = len(connectomes.present)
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


def _near_each_other(sketches: NDArray[np.float64], spread: NDArray[np.float64]) -> NDArray[np.int64]:
    """`sketches` is connectomes × projections. Only neighbours on the first projection are compared."""
    copies = np.full(len(sketches), -1, dtype=np.int64)
    order = np.flatnonzero(spread > 0)
    order = order[np.argsort(sketches[order, 0], kind="stable")]
    first = sketches[order, 0]
    reach = _SAME * spread[order] * np.sqrt(_SKETCH_SIZE)
    for start, stop in enumerate(np.searchsorted(first, first + reach, side="right").tolist()):
        if stop > start + 1 and copies[order[start]] < 0:
            near = order[start:stop]
            same = near[np.linalg.norm(sketches[near] - sketches[near[0]], axis=1) <= reach[start]]
            if len(same) > 1:
                copies[same] = same.min()
    return copies
