"""What a few sample files say about all: matrices, time series or edges, and which way round."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ttt_core.errors import InputError

T = TypeVar("T")
Samples = Mapping[str, NDArray[Any]]
"""File name -> rows × columns."""
_SHEN_NODES = 268


def commonest(values: Iterable[T]) -> T:
    return Counter(values).most_common(1)[0][0]


def looks_like_matrix(array: NDArray[Any]) -> bool:
    """Whether the top left square is symmetric or one triangle, as it is even in a matrix cut short."""
    side = min(*array.shape, 60)
    corner = np.nan_to_num(array[:side, :side].astype(float), posinf=0, neginf=0)
    upper, lower = np.triu(corner, 1), np.tril(corner, -1).T
    if upper.any() != lower.any():
        return side > 3 or array.shape[0] == array.shape[1]
    return bool(upper.any() and np.abs(upper - lower).max() <= 0.02 * np.abs(upper).max())


def guess_kind(samples: Samples) -> str:
    def vote(array: NDArray[Any]) -> str | None:
        if min(array.shape) == 1:
            return "edges"
        if looks_like_matrix(array):
            return "matrix"
        return None if array.shape[0] == array.shape[1] else "timeseries"

    return commonest([kind for kind in map(vote, samples.values()) if kind] or ["matrix"])


def guess_nodes_in(samples: Samples) -> tuple[str, str]:
    """`columns` or `rows`, and the reason. Asks when the signs disagree or there are none."""
    shapes = [array.shape for array in samples.values()]
    rows, columns = (commonest(sides) for sides in zip(*shapes, strict=True))
    # A single odd length may be a faulty file, and must not turn all the others round.
    odd_rows, odd_columns = sum(r != rows for r, _ in shapes), sum(c != columns for _, c in shapes)
    smooth = commonest(map(_smooth_nodes_in, samples.values()))
    if max(odd_rows, odd_columns) > 1 >= min(odd_rows, odd_columns):
        return "columns" if odd_rows > 1 else "rows", "the other side's length differs between files"
    if smooth != "columns" and rows == _SHEN_NODES != columns:
        return "rows", "there are 268 of them, as in the Shen atlas"
    if smooth != "rows" and columns == _SHEN_NODES:
        return "columns", "there are 268 of them, as in the Shen atlas"
    if smooth == "columns" or (smooth == "rows" and columns > rows):
        return smooth, "the values change smoothly along the other side"
    if smooth is None and rows >= columns:
        return "columns", "that is the usual layout and the other side is no shorter"
    raise InputError(
        f"{next(iter(samples))}: {rows} rows × {columns} columns is not a square matrix. If it is a time series, "
        "it is unclear which side is time: set `nodes_in` to columns or rows."
    )


def _smooth_nodes_in(array: NDArray[Any]) -> str | None:
    """BOLD signals change less from one time point to the next than from one node to the next."""
    values = np.nan_to_num(array.astype(float), posinf=0, neginf=0)
    down, across = (np.abs(np.diff(values, axis=axis)).sum() for axis in (0, 1))
    return "columns" if down < 0.8 * across else "rows" if across < 0.8 * down else None
