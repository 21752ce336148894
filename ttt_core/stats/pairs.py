"""`differences.difference` for many pairs at once: by matrix products, not an array for each pair."""

import numpy as np
from numpy.typing import NDArray

from ttt_core.stats.centring import subset_offset
from ttt_core.stats.differences import Difference
from ttt_core.stats.intervals import standard_error
from ttt_core.stats.power import Array

Entries = tuple[Array, Array]
"""Observed and predicted values, each repeats × entries × participants with NaN where missing."""

MIN_SHARED = 20
_TILE_VALUES = 10_000_000  # influences that are held at once
_IN_CACHE = 100_000  # values that are worked on at a time


def differences_across(a: Entries, b: Entries, groups: NDArray[np.intp] | None = None) -> Difference:
    """Each of `a` less each of `b`, as a × b. NaN where too few have both, or those do not vary."""
    first, first_influence = _among(*a, _have(b))
    second, second_influence = (first, first_influence) if a is b else _among(*b, _have(a))
    known = ~np.isnan(first - second.T)
    error = np.full(known.shape, np.nan)
    for row, columns in enumerate(np.triu(known) if a is b else known):
        gaps = first_influence[row, columns] - second_influence[columns, row]
        error[row, columns] = standard_error(gaps, groups)
    error = np.fmax(error, error.T) if a is b else error
    return Difference(np.where(known, first, np.nan), np.where(known, second.T, np.nan), error)


def differences_within(entries: Entries, groups: NDArray[np.intp] | None = None) -> Difference:
    """Every pair, in the order of `numpy.triu_indices(entries, 1)`."""
    observed, predicted = entries
    count, n = observed.shape[1:]
    side = max(1, int((_TILE_VALUES / n) ** 0.5))
    tiles = [slice(start, start + side) for start in range(0, count, side)]
    found = np.empty((3, count, count))
    for place, rows in enumerate(tiles):
        for columns in tiles[place:]:
            a, b = ((observed[:, some], predicted[:, some]) for some in (rows, columns))
            tile = differences_across(a, a if rows == columns else b, groups)
            found[:, rows, columns] = tile.first, tile.second, tile.error
    return Difference(*(values[np.triu_indices(count, 1)] for values in found))


def _have(entries: Entries) -> NDArray[np.bool_]:
    return ~np.isnan(entries[0][0])


def _among(observed: Array, predicted: Array, subsets: NDArray[np.bool_]) -> tuple[Array, Array]:
    """R² (entries × subsets) and its influences (… × participants) in each subset, as means over repeats."""
    places: dict[bytes, int] = {}
    back = [places.setdefault(subset.tobytes(), len(places)) for subset in subsets]
    distinct = subsets[np.unique(back, return_index=True)[1]]
    repeats, count, n = observed.shape
    r2, influence = np.empty((count, len(back))), np.empty((count, len(back), n))
    step = max(1, _IN_CACHE // (n * max(repeats, len(distinct))))
    for start in range(0, count, step):
        some = slice(start, start + step)
        found = _among_distinct(observed[:, some], predicted[:, some], distinct)
        r2[some], influence[some] = (values[:, back] for values in found)
    return r2, influence


def _among_distinct(observed: Array, predicted: Array, subsets: NDArray[np.bool_]) -> tuple[Array, Array]:
    have = ~np.isnan(observed[0])
    shared = have[:, None] & subsets
    y, e = (
        np.where(have, values, np.float64(0)).swapaxes(0, 1) for values in (observed, observed - predicted)
    )
    yy, ee, count = np.square(y), np.square(e), shared.sum(axis=-1, keepdims=True)
    weights = shared / np.maximum(count, 1)
    mean, mean_square, error = (weights @ values.mT for values in (y, yy, ee))  # entries × subsets × repeats
    most = np.maximum.outer(have.sum(axis=-1), subsets.sum(axis=-1))[..., None]
    offset = subset_offset(weights @ e.mT * count, count, most)
    total, error = mean_square - mean**2, error - offset**2
    total[(count < MIN_SHARED) | (total <= 1e-12 * mean_square)] = np.nan
    slope = error / total**2
    # slope · (y − mean)² − (e − offset)² / total, with the squares multiplied out and summed over repeats
    influence = slope @ yy - (2 * slope * mean) @ y - (1 / total) @ ee + (2 * offset / total) @ e
    influence += (slope * mean**2 - offset**2 / total).sum(axis=-1, keepdims=True)
    influence = np.where(shared, influence / len(observed), np.nan)
    return (1 - error / total).mean(axis=-1), influence
