"""Matrices, time series and edge vectors -> edges in the order of `numpy.triu_indices(n_nodes, 1)`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError

R_LIMIT = 1.0001
"""The largest correlation that rounding explains."""
MIN_TIME_POINTS = 3
_ASYMMETRY = 0.02  # of the largest value: far above rounding, far below any directed measure
_SPREAD_SAMPLE, _FEWEST_FOR_SPREAD = 4_000, 15
Edges = NDArray[np.floating]


@dataclass(frozen=True)
class Form:
    """What every connectome of a cohort is like."""

    kind: str
    n_nodes: int
    triangle: str | None = None
    values: str | None = None
    dtype: str = "<f4"
    """Single precision can lose a small spread on a large mean, so some sources keep double."""

    @property
    def n_edges(self) -> int:
        return self.n_nodes * (self.n_nodes - 1) // 2


@dataclass
class Facts:
    """What was noticed in one connectome."""

    name: str
    peak: float = 0.0
    """The largest absolute value as read; 0 where there is no value."""
    spread: float = 0.0
    """The SD of the values as read."""
    covariance: bool = False
    """Whether the diagonal looks like variances."""
    unit_diagonal: bool = False
    mirrored: bool = False
    zero_nodes: frozenset[int] = frozenset()
    flat_nodes: int = 0
    absent_nodes: int = 0
    reordered: bool = False


@lru_cache(maxsize=4)
def pairs(n_nodes: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    rows, columns = np.triu_indices(n_nodes, 1)
    return rows, columns


@lru_cache(maxsize=4)
def _places(n_nodes: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each edge's place in a flattened matrix, above and below the diagonal."""
    rows, columns = pairs(n_nodes)
    return rows * n_nodes + columns, columns * n_nodes + rows


def nodes_for(n_edges: int) -> int | None:
    """The number of nodes that have this many pairs, if there is one."""
    n_nodes = (1 + math.isqrt(1 + 8 * n_edges)) // 2
    return n_nodes if n_nodes * (n_nodes - 1) // 2 == n_edges else None


def as_matrix(edges: Edges, n_nodes: int) -> NDArray[np.float32]:
    """nodes × nodes, with NaN on the diagonal."""
    matrix = np.full(n_nodes * n_nodes, np.nan, np.float32)
    for places in _places(n_nodes):
        matrix[places] = edges
    return matrix.reshape(n_nodes, n_nodes)


def to_edges(batch: NDArray[Any], names: Sequence[str], form: Form) -> tuple[Edges, list[Facts]]:
    """k × (nodes × nodes, time × nodes, or edges) -> k × edges."""
    facts = [Facts(name) for name in names]
    with np.errstate(all="ignore"):  # what overflows or divides by zero becomes NaN below
        if form.kind == "timeseries":
            return np.stack([_correlate(*each) for each in zip(batch, facts, strict=True)]), facts
        edges = (
            _from_matrices(batch, facts, form) if form.kind == "matrix" else _from_vectors(batch, facts, form)
        )
        peaks = np.maximum(edges.max(axis=1), -edges.min(axis=1))
        for row, fact, peak, zeros in zip(edges, facts, peaks, (edges == 0).any(axis=1), strict=True):
            fact.peak = float(peak) if np.isfinite(peak) else _mark_missing(row)
            if zeros:
                _mark_zero_nodes(row, fact, form.n_nodes)
            sampled = row[:: 1 + len(row) // _SPREAD_SAMPLE]
            sampled = sampled[np.isfinite(sampled)]
            fact.spread = float(sampled.std(dtype=np.float64)) if len(sampled) >= _FEWEST_FOR_SPREAD else 0.0
            if form.values in ("r", "covariance"):
                _check_r(fact)
                row[:] = fisher_z(row)
    return edges, facts


def _mark_missing(edges: Edges) -> float:
    """Write one and the same NaN for all that is not finite, so that digests agree. Returns the peak."""
    edges[~np.isfinite(edges)] = np.nan
    return float(np.fmax.reduce(np.abs(edges), initial=0))


def _from_vectors(batch: NDArray[Any], facts: list[Facts], form: Form) -> Edges:
    rows, columns = pairs(form.n_nodes)
    order = columns * (columns - 1) // 2 + rows if form.triangle == "lower" else np.arange(len(rows))
    edges = batch.take(order, axis=1).astype(form.dtype, copy=False)
    # A triangle with its diagonal is as long as one more node's without; the diagonal then lands here.
    beside = columns == rows + 1
    for vector, fact in zip(edges, facts, strict=True):
        same = np.isnan(vector) if np.isnan(vector[0]) else vector == vector[0]
        if form.n_nodes > 4 and same[beside].all() and same[~beside].mean() < 0.1:
            raise InputError(
                f"{fact.name}: the vector seems to include the diagonal of {form.n_nodes - 1} nodes. "
                "Save it without (in nilearn, discard_diagonal=True), or save full matrices."
            )
    return edges


def _from_matrices(batch: NDArray[Any], facts: list[Facts], form: Form) -> Edges:
    n_nodes = batch.shape[-1]
    flat = np.ascontiguousarray(batch, form.dtype).reshape(len(batch), -1)
    upper, lower = (flat.take(places, axis=1, mode="wrap") for places in _places(n_nodes))
    equal = (upper == lower).all(axis=1)
    for k, fact in enumerate(facts):
        variances = flat[k, :: n_nodes + 1]
        fact.unit_diagonal = has_unit_diagonal(variances)
        if not equal[k]:
            _reconcile(upper[k], lower[k], fact, n_nodes)
        if form.values == "covariance":
            upper[k] = _scaled_by(variances, upper[k])
            if not (variances > 0).any() or (np.abs(upper[k]) > R_LIMIT).any():
                raise InputError(
                    f"{fact.name}: this is not a covariance matrix with the variances on its diagonal. Save "
                    "all connectomes in one way, or do not set `values` to covariance."
                )
        elif form.values is None and not fact.unit_diagonal:
            fact.covariance = _are_variances(variances, upper[k])
    return upper


def has_unit_diagonal(diagonal: NDArray[Any]) -> bool:
    """Whether most of it is 1, apart from empty parcels."""
    return bool((np.abs(diagonal - 1.0) < R_LIMIT - 1).sum() > (np.abs(diagonal) > 0).sum() / 2)


def _scaled_by(variances: Edges, edges: Edges) -> Edges:
    """Covariances as correlations."""
    rows, columns = pairs(len(variances))
    sds = np.sqrt(variances, dtype=np.float64)
    return edges / (sds[rows] * sds[columns])


def _are_variances(diagonal: Edges, edges: Edges) -> bool:
    """Whether a diagonal is positive, varies, and bounds every edge as variances do."""
    known = diagonal[np.isfinite(diagonal) & (diagonal != 0)]
    if len(known) < max(4, len(diagonal) / 2) or not 0 < known.min() < 0.98 * known.max():
        return False
    # The Fisher z of a 1 that rounding has touched lies between 4 and 19.
    if known.min() > 4 and known.max() < 19 and np.fmax.reduce(np.abs(edges)) < known.min() / 2:
        return False
    return not (np.abs(_scaled_by(diagonal, edges)) > R_LIMIT).any()


def _reconcile(upper: Edges, lower: Edges, fact: Facts, n_nodes: int) -> None:
    """Leave in `upper` the edges of a matrix whose triangles are not identical."""
    above, below = _mark_missing(upper), _mark_missing(lower)
    if not above or not below:
        fact.mirrored = above != below
        if below:
            upper[:] = lower
        return
    gap = np.abs(upper - lower)
    if np.fmax.reduce(gap, initial=0) > _ASYMMETRY * max(above, below):
        worst = int(np.nanargmax(gap))
        row, column = (int(ends[worst]) + 1 for ends in pairs(n_nodes))
        raise InputError(
            f"{fact.name}: the matrix is not symmetric: row {row}, column {column} holds "
            f"{upper[worst]:.4g} but row {column}, column {row} holds {lower[worst]:.4g}. Save a symmetric "
            "matrix or one triangle; if this is a time series, set `kind` to timeseries."
        )
    upper[np.isnan(lower)] = np.nan


def _mark_zero_nodes(edges: Edges, fact: Facts, n_nodes: int) -> None:
    """Pipelines write 0 for a parcel without voxels, and for a run that failed."""
    if not fact.peak:
        edges[:] = np.nan
        return
    zero = edges == 0
    edges[zero] = 0  # −0 would give another digest
    if np.count_nonzero(zero) < n_nodes // 2:
        return
    rows, columns = pairs(n_nodes)
    filled = np.abs(edges) > 0
    live, has_zero = np.zeros((2, n_nodes), bool)
    for ends in (rows, columns):
        live[ends[filled]] = has_zero[ends[zero]] = True
    empty = has_zero & ~live
    # In a sparse, thresholded matrix a node without edges is a result.
    n_live = int(live.sum())
    dense = filled.sum() > math.comb(n_live, 2) / 2 and n_live > min(n_nodes / 2, 20)
    if dense and empty.any():
        fact.zero_nodes = frozenset(np.flatnonzero(empty).tolist())
        edges[empty[rows] | empty[columns]] = np.nan


def _check_r(fact: Facts) -> None:
    if fact.peak > R_LIMIT:
        raise InputError(
            f"{fact.name}: a value of size {fact.peak:.4g} cannot be a correlation r. "
            "If the values are Fisher z already, do not set `values` to r."
        )


def fisher_z(r: Edges) -> Edges:
    with np.errstate(all="ignore"):
        z = np.arctanh(r, dtype=np.float64).astype(np.float32)
    _mark_missing(z)
    return z


def _correlate(series: NDArray[Any], fact: Facts) -> Edges:
    """time × nodes -> Fisher z of Pearson's r. Time points that all nodes lack were censored."""
    n_time, n_nodes = series.shape
    series = np.ascontiguousarray(series[np.isfinite(series).any(axis=1)], np.float64)
    if not len(series):
        return np.full(len(pairs(n_nodes)[0]), np.nan, np.float32)
    if len(series) < MIN_TIME_POINTS:
        raise InputError(
            f"{fact.name}: {n_nodes} nodes, but only {len(series)} of {n_time} time points with values; a "
            f"correlation needs at least {MIN_TIME_POINTS}. Give the whole time series."
        )
    centred = series - series.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0)
    flat = ~(np.ptp(series, axis=0) > 0) | ~np.isfinite(series).all(axis=0)
    centred[:, flat] = np.nan
    r = (centred.T @ centred).take(_places(n_nodes)[0])
    z = np.where(np.abs(r) < 1 - 1e-12, np.arctanh(r), np.nan).astype(np.float32)
    fact.peak, fact.flat_nodes = _mark_missing(z), int(flat.sum())
    return z
