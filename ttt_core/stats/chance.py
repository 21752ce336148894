"""Tests against chance."""

import math

import numpy as np

from ttt_core.stats.power import Array

LEVEL = 0.05
"""Below this, a p or q value supports a claim."""


def permutation_p(observed: Array, null: Array) -> Array:
    """One-sided, with permutations on the first axis of `null`. NaN where there are none."""
    if not len(null):
        return np.full(observed.shape, np.nan)
    return (1 + (null >= observed).sum(axis=0)) / (1 + len(null))


def fdr(p: Array, axis: int = -1) -> Array:
    """Benjamini and Hochberg's adjusted p values, each line along `axis` being one family.

    SciPy has this too, but importing `scipy.stats` would take a third of a cached run's time.
    """
    p = np.moveaxis(p, axis, -1)
    order = np.argsort(p, axis=-1)[..., ::-1]
    stepped = np.take_along_axis(p, order, axis=-1) * p.shape[-1] / np.arange(p.shape[-1], 0, -1)
    q = np.empty_like(p)
    np.put_along_axis(q, order, np.minimum.accumulate(stepped, axis=-1), axis=-1)
    return np.moveaxis(q, -1, axis)


def table_q(observed: Array, null: Array) -> Array:
    """Each cell's false discovery rate over the whole table, its row or its column, whichever is highest.

    The table's rate alone would let a row of noise ride on the others' findings. `null` is permutations ×
    rows × columns.
    """
    if not len(null):
        return np.full(observed.shape, np.nan)
    values = np.concatenate([observed[None], null], dtype=np.float32)
    values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)
    rows, columns = (np.array([_pooled_q(line) for line in np.moveaxis(values, axis, 0)]) for axis in (1, 2))
    return np.max([_pooled_q(values), rows, columns.T], axis=0)


def _pooled_q(values: Array) -> Array:
    """Standardised cells (`values[0]`) against the permutations of all of them (the rest).

    The cells' own p values would not do: none is below 1 / permutations, so a lone strong cell among many
    could never pass.
    """
    reached = values.size - np.searchsorted(np.sort(values, axis=None), values[0].ravel())
    return fdr(reached / values.size).reshape(values.shape[1:])


def stars(q: float) -> str:
    return "*" * sum(bool(q < level) for level in (0.05, 0.01, 0.001))


def against_the_largest(values: Array, family: int | tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Each cell's p against the most outstanding cell of its family in every draw, and the draws' range.

    values: (1 + draws) × …, with the real cells first. `family` names the axes that the error is shared over.
    The real cells are standardised along with the draws, so that they stay one of them. The range starts
    at the draws' 2.5th percentile, and a cell's p is under `LEVEL` exactly when the cell lies above it.
    """
    mean, sd = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    z = (values - mean) / sd
    largest = z[1:].max(axis=family, keepdims=True)
    reach = sd * np.sort(largest, axis=0)[1 - math.ceil(LEVEL * len(values))]
    return permutation_p(z[0], largest), np.quantile(values[1:], LEVEL / 2, axis=0), mean + reach
