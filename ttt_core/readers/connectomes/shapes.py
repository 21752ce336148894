"""What a few sample files say about all: matrices, time series or edges, and which way round."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError

T = TypeVar("T")
Samples = Mapping[str, NDArray[Any]]
"""File name -> rows × columns."""
_SHEN_NODES = 268
_COUNTER = re.compile(
    r"(v|x|var|col(umn)?|row|unnamed|t|tp|tr|time\w*|vol(ume)?|frame|scan|sample)?"
    r"[ _.:-]*\d[\d.,:]* ?(m?s|sec)?",
    re.IGNORECASE,
)
"""Labels that a program gives to any row or column, or that count time."""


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


def are_node_names(labels: Sequence[str] | None, count: int) -> bool:
    """Whether a header or index column has a name for each of `count` nodes."""
    if not labels or len(labels) != count or len(set(labels)) < count / 2 or count < 3:
        return False
    return sum(_COUNTER.fullmatch(label) is None for label in labels) > count / 2


def guess_nodes_in(samples: Samples) -> tuple[str, str]:
    """`columns` or `rows`, and the reason. Asks when the signs disagree or there are none."""
    shapes = [array.shape for array in samples.values()]
    rows, columns = (commonest(sides) for sides in zip(*shapes, strict=True))
    # A single odd length may be a faulty file, and must not turn all the others round.
    rows_vary, columns_vary = sum(r != rows for r, _ in shapes) > 1, sum(c != columns for _, c in shapes) > 1
    by_values = commonest(map(_nodes_by_values, samples.values()))
    if by_values == "columns" or (by_values == "rows" and (columns > rows or columns_vary)):
        return by_values, "the values are centred or steady along the other side, as they are over time"
    if (rows == _SHEN_NODES) != (columns == _SHEN_NODES) and (rows == _SHEN_NODES or not by_values):
        return "rows" if rows == _SHEN_NODES else "columns", "there are 268 of them, as in the Shen atlas"
    if not by_values and (rows >= columns or (rows_vary and not columns_vary)):
        return "columns", "that is the usual layout, and the other side is longer or varies between files"
    if not by_values and columns_vary and not rows_vary:
        return "rows", "the other side is longer and varies between files"
    raise InputError(
        f"{next(iter(samples))}: {rows} rows × {columns} columns is not a square matrix. If it is a time "
        "series, it is unclear which side is time: set `nodes_in` to columns or rows."
    )


def _nodes_by_values(array: NDArray[Any]) -> str | None:
    """Denoised signals have a mean of zero over time; raw ones change far less in time than between nodes."""
    values = np.nan_to_num(array.astype(float), posinf=0, neginf=0)
    means = [np.abs(values.mean(axis=axis)).mean() for axis in (0, 1)]
    steps = [np.abs(np.diff(values, axis=axis)).sum() for axis in (0, 1)]
    for (down, across), ratio in ((means, 0.02), (steps, 0.4)):
        if min(down, across) < ratio * max(down, across):
            return "columns" if down < across else "rows"
    return None
