"""The networks' edges in blocks, and the weight that each edge gets in each fold."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.mapped import each_row
from ttt_core.model.covariates import Floats, standardised_residuals

Singles = NDArray[np.float32]

BLOCK = 1024
_STRETCH = 8192  # edges that are read at a time
_READ_TOGETHER = 8  # participants
_WORTH_SHARING = 128  # fewer edges than this cost less to multiply twice than to add twice
_TRUSTED_SHARE = 0.05
_IN_CACHE = 40_000  # values that are scaled at a time


@dataclass(frozen=True, eq=False)
class EdgeSource:
    """Where the edges are: `values[rows]` is participants × (runs · edges), with NaN for missing."""

    values: NDArray[np.floating]
    rows: NDArray[np.intp]

    def read(self, columns: NDArray[np.intp]) -> NDArray[np.floating]:
        """participants × columns, as stored."""
        return np.array([row[columns] for row in each_row(self.values, self.rows)])

    def stretches(self, columns: NDArray[np.intp]) -> Iterator[tuple[slice, Floats]]:
        """Successive slices of the columns, each with its edges × participants and missing values filled."""
        for start in range(0, len(columns), _STRETCH):
            stretch = slice(start, start + _STRETCH)
            yield stretch, filled(self.read(columns[stretch]))


@dataclass(frozen=True, eq=False)
class AveragedRuns(EdgeSource):
    """Its columns are one run's edges, each the mean over the runs that start at `starts` and have it."""

    starts: NDArray[np.intp]

    def read(self, columns: NDArray[np.intp]) -> NDArray[np.floating]:
        values = np.array([row[self.starts[:, None] + columns] for row in each_row(self.values, self.rows)])
        with np.errstate(invalid="ignore"):
            return np.nansum(values, axis=1, dtype=np.float64) / (~np.isnan(values)).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Block:
    """Edges that belong to the same networks. Their Gram matrix is computed once and added to each."""

    networks: tuple[int, ...]
    columns: NDArray[np.intp]
    values: Singles
    """rows × edges. A row for each participant holds the whole-sample residuals over their SD: any fold's
    regression gives the same from these as from the raw values, and single precision suffices for them.
    Further rows, if any, hold the regression's coefficients."""


def filled(raw: NDArray[np.floating]) -> Floats:
    """participants × edges to edges × participants, with each edge's mean where it is missing."""
    values = np.ascontiguousarray(raw.T, dtype=np.float64)
    if (gappy := np.isnan(values.sum(axis=1))).any():
        some = values[gappy]
        some[np.isnan(some).all(axis=1)] = 0  # a split's part can lack an edge that the cohort has
        # The clip keeps a constant edge constant when its mean rounds.
        mean = np.nanmean(some, axis=1).clip(np.nanmin(some, axis=1), np.nanmax(some, axis=1))
        values[gappy] = np.where(np.isnan(some), mean[:, None], some)
    return values


def share_edges(networks: list[NDArray[np.intp]]) -> Iterator[tuple[tuple[int, ...], NDArray[np.intp]]]:
    """Split the networks' columns into blocks, each with the networks that it belongs to."""
    # Each network in turn splits the kinds of edge so far into those inside and outside it.
    kind = np.zeros(max(columns.max() for columns in networks) + 1, dtype=np.intp)
    members: list[tuple[int, ...]] = [()]
    for network, columns in enumerate(networks):
        met = np.bincount(own := kind[columns]) > 0
        before, kind[columns] = np.flatnonzero(met), len(members) - 1 + met.cumsum()[own]
        members += [(*members[old], network) for old in before]
    used = np.flatnonzero(kind)
    used = used[np.argsort(kind[used], kind="stable")]
    pooled = defaultdict(list)
    for columns in np.split(used, np.flatnonzero(np.diff(kind[used])) + 1):
        owners = members[kind[columns[0]]]
        for key in [owners] if len(columns) >= _WORTH_SHARING else [(owner,) for owner in owners]:
            pooled[key].append(columns)
    for owners, parts in pooled.items():
        columns = np.sort(np.concatenate(parts))
        for part in np.array_split(columns, -(-len(columns) // BLOCK)):
            yield owners, part


def prepare_blocks(
    source: EdgeSource, networks: list[NDArray[np.intp]], basis: Floats, coefficients: bool, pool: Executor
) -> list[Block]:
    """Read each participant once, and regress and scale the edges on the whole sample.

    basis: participants × k, from `training_bases` on everyone. `coefficients` keeps what the regression took
    away, which a fold needs if its training rows cannot estimate every covariate.
    """
    owners, columns = zip(*share_edges(networks), strict=True)
    n, stored = len(source.rows), np.promote_types(source.values.dtype, np.float32)
    rows = n + basis.shape[1] - 1 if coefficients else n
    raw = {at: np.empty((rows, len(part)), stored) for at, part in enumerate(columns)}
    wanted, spans = np.concatenate(columns), list(pairwise(np.cumsum([0, *map(len, columns)]).tolist()))

    def read(first: int) -> None:
        some = slice(first, min(first + _READ_TOGETHER, n))
        taken = np.array([values.take(wanted) for values in each_row(source.values, source.rows[some])])
        for at, (start, stop) in enumerate(spans):
            raw[at][some] = taken[:, start:stop]

    list(pool.map(read, range(0, n, _READ_TOGETHER)))
    everyone = np.ones(n, dtype=bool)

    def scale(some: NDArray[np.floating]) -> NDArray[np.floating]:
        if (quick := _scaled_in_single(some, basis)) is not None:
            return quick[:rows]
        values = filled(some)
        scaled, sd = standardised_residuals(values, basis, everyone)
        if coefficients:
            taken = (values - values[:, :1]) @ basis[:, 1:]
            scaled = np.hstack([scaled, taken / np.where(sd > 0, sd, np.inf)[:, None]])
        return scaled.T

    def block(at: int) -> Block:
        values, width = raw.pop(at), max(64, _IN_CACHE // n)
        for start in range(0, values.shape[1], width):
            values[:, start : start + width] = scale(values[:n, start : start + width])
        return Block(owners[at], columns[at], values.astype(np.float32, copy=False))

    return list(pool.map(block, range(len(columns))))


def _scaled_in_single(raw: NDArray[np.floating], basis: Floats) -> Singles | None:
    """A block's values, with the coefficients, unless some edge needs double precision.

    One does if it has missing values, an extreme scale, or so little left by the regression that it cancels.
    """
    directions, (n, k) = basis.astype(np.float32), basis.shape
    rows = np.empty((n + k - 1, raw.shape[1]), dtype=np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.subtract(raw, raw[:8].mean(axis=0), out=rows[:n])
        fit = directions.T @ values
        values -= directions @ fit
        left, taken = np.einsum("pe,pe->e", values, values), np.einsum("ke,ke->e", fit, fit)
    if not ((left > _TRUSTED_SHARE * taken + 1e-20) & (left < np.inf)).all():
        return None
    rows[n:] = fit[1:]
    rows *= np.sqrt((n - 1) / left)
    return rows


class FoldWeights:
    """Each edge's inverse training variance in many folds, found without forming any residuals.

    Whole-sample residuals are orthogonal to the design, so a fold's training sum of squares follows from its
    few held-out rows. Where those hold nearly all of an edge's variance (an outlier, an edge that one
    participant has) the subtraction cancels. Such an edge gets weight 0 here and is reported as
    ill-conditioned, to be treated directly in double precision.
    """

    def __init__(self, train: NDArray[np.bool_], bases: Floats) -> None:
        """train: folds × participants. bases: folds × participants × k."""
        widest = (~train).sum(axis=1).max()
        self._held_out = np.argsort(train, axis=1, kind="stable")[:, :widest]
        is_held_out = np.take_along_axis(~train, self._held_out, axis=1)
        rows = np.take_along_axis(bases, self._held_out[:, :, None], axis=1) * is_held_out[:, :, None]
        self._bases = np.ascontiguousarray(rows.mT, dtype=np.float32)
        self._train = train.astype(np.float32)

    def __call__(self, block: Block) -> tuple[Singles, NDArray[np.bool_]]:
        """The weights, and which edges are ill-conditioned: both folds × edges."""
        values = block.values[: self._train.shape[1]]
        squares = np.square(values)
        total = squares.sum(axis=0)
        left = self._train @ squares
        for start in range(0, len(left), 4):  # a few folds at a time stay in the processor's cache
            folds = slice(start, start + 4)
            fit = self._bases[folds] @ values[self._held_out[folds]]
            left[folds] -= np.einsum("fke,fke->fe", fit, fit)
        trusted = left > _TRUSTED_SHARE * total
        degrees = self._train.sum(axis=1, keepdims=True) - 1
        return np.divide(degrees, left, out=np.zeros_like(left), where=trusted), ~trusted & (total > 0)
