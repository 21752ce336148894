"""Tables of numbers that hold matrices in another layout: a pair of nodes to a row, or a matrix to a row."""

import math

import numpy as np
from numpy.typing import NDArray

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes.shapes import looks_like_matrix
from ttt_core.readers.connectomes.stored import Stored, in_memory


def as_matrices(name: str, stored: Stored) -> Stored:
    """The matrix or the stack that a table stands for, or else the table itself."""
    values = stored.whole()
    return _from_edge_list(name, values) or _from_rows(values, stored.row_labels) or stored


def _from_edge_list(name: str, values: NDArray[np.float64]) -> Stored | None:
    ends = values[:, :2]
    if len(values) <= max(3, values.shape[1]) or values.shape[1] < 3 or not (ends == ends.round()).all():
        return None
    nodes, places = np.unique(ends, return_inverse=True)
    if len(nodes) > len(values) + 1 or nodes[0] < 0 or not np.isfinite(nodes[-1]):
        return None
    rows, columns = places.reshape(-1, 2).T
    pairs = np.minimum(rows, columns) * len(nodes) + np.maximum(rows, columns)
    lacking = math.comb(len(nodes), 2) - len(np.unique(pairs[rows != columns]))
    if lacking and (values.shape[1] > 3 or not (values[:, 2] % 1 > 0).any()):
        return None  # a time series of whole numbers, or one that counts its runs and volumes
    if lacking or values.shape[1] > 3 or len(np.unique(rows * len(nodes) + columns)) < len(values):
        cause = f"lacks {lacking:,} of the pairs" if lacking else "has several values for a pair"
        raise InputError(
            f"{name}: this is an edge list of {len(nodes):,} nodes that {cause}. Save one row of source, "
            "target and weight for every pair, with NaN for missing, or save a matrix."
        )
    limits.check_limit(name, len(nodes), limits.MAX_NODES, "nodes", "Use a coarser atlas.")
    matrix = np.full((len(nodes), len(nodes)), np.nan)
    matrix[columns, rows] = values[:, 2]
    matrix[rows, columns] = values[:, 2]
    return in_memory(matrix, axes=("nodes", "nodes"), column_labels=tuple(f"{node:.0f}" for node in nodes))


def _from_rows(values: NDArray[np.float64], participants: tuple[str, ...] | None) -> Stored | None:
    side = math.isqrt(values.shape[1])
    if side < 4 or side * side != values.shape[1]:
        return None
    if len(values) == side * side and looks_like_matrix(values):
        return None
    stack = values.reshape(-1, side, side)
    telling = (matrix for matrix in stack if len(np.unique(matrix)) > side)
    if (first := next(telling, None)) is None or not np.allclose(first, first.T, 1e-3, 0, equal_nan=True):
        return None
    if len(stack) == 1:
        return in_memory(first)
    return in_memory(stack, axes=("participants", "nodes", "nodes"), row_labels=participants)
