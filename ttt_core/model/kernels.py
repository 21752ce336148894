"""The two kernels, from the Gram matrix of the scaled edges.

A kernel is made in two steps. Its *argument* is `−σ · ‖a − b‖² / p` for the Gaussian kernel and `a · b / p`
for the linear one, where a and b are two participants' p edges. The kernel is then the exponential of the
first, or the second as it is. Another σ only rescales the argument, which is what makes tuning affordable.

A fold's matrices are symmetric and large, so only their upper triangles are computed, in `panels`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats

Values = NDArray[Any]
"""In single or double precision, which is kept."""

PANEL = 160  # rows
_LEAST_SINGLE_RIDGE = 0.5


def precision(settings: Settings) -> type:
    """Single where that moves a prediction by about 1e-5 at most. Rounding grows with the kernel over λ."""
    bounded = settings.kernel == "gaussian" and settings.ridge >= _LEAST_SINGLE_RIDGE
    return np.float32 if bounded and not settings.tune else np.float64


def panels(n: int) -> Iterator[tuple[slice, slice]]:
    """Rows and columns of the rectangles that cover an upper triangle. Each starts with a whole square."""
    return ((slice(start, min(start + PANEL, n)), slice(start, n)) for start in range(0, n, PANEL))


def gram_factor(settings: Settings, n_edges: int) -> float:
    """What multiplies `a · b` in the kernel's argument. The functions below take products with it applied."""
    return (2 * settings.sigma if settings.kernel == "gaussian" else 1) / n_edges


def kernel_argument(
    products: Values, row_squares: Values, column_squares: Values, settings: Settings
) -> Values:
    """rows × columns, from each pair's `a · b` and each participant's own `a · a`."""
    if settings.kernel == "linear":
        return products
    argument = products - row_squares[:, None] / 2
    argument -= column_squares / 2
    return argument


def residual_argument(
    grams: Values, left: Floats, right: Floats, unseen: Floats, settings: Settings
) -> Values:
    """`kernel_argument` among the first n rows of (I + left · rightᵀ) · X, from gram = X · Xᵀ alone.

    grams: kernels × rows × rows, whose `panels` it overwrites.
    left: n × k. right: rows × k. With H = gram · right + left · (rightᵀ · gram · right) / 2, the new Gram
    matrix is gram + left · Hᵀ + H · leftᵀ, so everything but `gram` itself is one product of low rank.
    unseen: n × levels, from `unseen_levels`. Those levels are then centred, which only adds to the factors.
    """
    n = len(left)
    if unseen.size:
        left = np.hstack([left - unseen @ (unseen.T @ left), -unseen])
        right = np.hstack([right, np.pad(unseen, ((0, len(right) - n), (0, 0)))])
    left, right = (np.ascontiguousarray(one, grams.dtype) for one in (left, right))
    through = np.zeros((len(grams), *right.shape), grams.dtype)
    for rows, columns in panels(len(right)):
        through[:, rows] += grams[:, rows, columns] @ right[columns]
        if rows.stop < len(right):
            through[:, rows.stop :] += grams[:, rows, rows.stop :].mT @ right[rows]
    half = through[:, :n] + left @ (right.T @ through) / 2
    lefts = np.broadcast_to(left, half.shape)
    first, second = [lefts, half], [half, lefts]
    if settings.kernel == "gaussian":
        own = -(grams.diagonal(axis1=1, axis2=2)[:, :n] / 2 + np.vecdot(left, half))[..., None]
        first, second = [*first, own, np.ones_like(own)], [*second, np.ones_like(own), own]
    a, b = (np.concatenate(parts, axis=2) for parts in (first, second))
    for rows, columns in panels(n):
        grams[:, rows, columns] += a[:, rows] @ b[:, columns].mT
    return grams[:, :n, :n]


def square_kernels(arguments: Values, settings: Settings) -> Values:
    """`kernel_matrix` in the place of symmetric arguments' `panels`."""
    for panel in panels(arguments.shape[1]):
        kernel_matrix(arguments[:, *panel], settings)
    return arguments


def kernel_matrix(argument: Values, settings: Settings, sigma: float | None = None) -> Values:
    """The kernel in its argument's place; or, with a `sigma`, a new array that holds the kernel at that σ."""
    if sigma is not None:
        argument = argument * (sigma / settings.sigma)
    return np.exp(argument, out=argument) if settings.kernel == "gaussian" else argument
