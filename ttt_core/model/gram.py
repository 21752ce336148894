"""Gram matrices of edges, which are nearly all of the work.

A weighted Gram matrix is stored packed: the upper triangle with its diagonal, row by row.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats
from ttt_core.model.edges import BLOCK, Block, Singles

_PAIRS_FROM = 40  # folds; with fewer, forming the pairs' products does not pay
_TILE = 512  # pairs


@dataclass(frozen=True, eq=False)
class CohortGrams:
    """The Gram matrices of quick scaling. Made once on a whole sample, they serve any fold of any part."""

    packed: Singles
    """networks × packed, of the rows of that sample's blocks."""
    taken: Floats
    """That sample × k: the covariates whose coefficients are the blocks' last k rows."""
    people: NDArray[np.intp]
    """The places in that sample of those who are cross-validated."""


def gram_matrix(stretches: Iterable[NDArray[np.floating]], precision: type = np.float64) -> NDArray[Any]:
    """The sum of XᵀX over stretches X of edges × participants, of which there must be at least one."""
    products = (values.T @ values for values in stretches)
    gram: NDArray[Any] = next(products).astype(precision, copy=False)
    for product in products:
        gram += product
    return gram


def packed_places(first: NDArray[np.intp], second: NDArray[np.intp], rows: int) -> NDArray[np.intp]:
    """first × second: where these rows' entries are in a packed matrix of so many rows."""

    def start(row: NDArray[np.intp]) -> NDArray[np.intp]:
        return row * (2 * rows - row - 1) // 2

    # An entry is at start(smaller row) + larger row, which is never more than the sum the other way round.
    return np.minimum(start(first)[:, None] + second, start(second) + first[:, None])


def weighted_grams(
    blocks: list[Block],
    weights: list[Singles],
    n_networks: int,
    pool: Executor,
    advance: Callable[[float], None],
) -> Singles:
    """networks × folds × packed: the sum over a network's edges of weight × row i × row j.

    weights: folds × edges for each block. `advance` is told the share done. The work is cut, and the sums are
    ordered, in one way for any number of threads, so cores do not change a bit of the result.
    """
    rows, n_folds = len(blocks[0].values), len(weights[0])
    grams = np.zeros((n_networks, n_folds, rows * (rows + 1) // 2), dtype=np.float32)
    (_by_pairs if n_folds >= _PAIRS_FROM else _by_folds)(blocks, weights, grams, pool, advance)
    return grams


def _by_pairs(
    blocks: list[Block],
    weights: list[Singles],
    grams: Singles,
    pool: Executor,
    advance: Callable[[float], None],
) -> None:
    """Multiply pairs of rows once, then weight them for all folds in one large matrix product."""
    rows = len(blocks[0].values)
    starts = np.concatenate([[0], np.arange(rows, 0, -1).cumsum()])
    cuts = np.unique([*np.searchsorted(starts, np.arange(0, starts[-1], _TILE)), rows])

    def add_tile(first: int, last: int) -> None:
        at = starts[first : last + 1] - starts[first]
        room = np.empty(at[-1] * BLOCK, dtype=np.float32)
        product = np.empty((grams.shape[1], at[-1]), dtype=np.float32)
        sums = np.zeros((len(grams), *product.shape), dtype=np.float32)  # small enough to stay in cache
        for block, weight in zip(blocks, weights, strict=True):
            pairs = room[: at[-1] * weight.shape[1]].reshape(at[-1], -1)
            for row, (start, stop) in enumerate(pairwise(at), first):
                np.multiply(block.values[row], block.values[row:], out=pairs[start:stop])
            np.matmul(weight, pairs.T, out=product)
            for network in block.networks:
                sums[network] += product
        grams[:, :, starts[first] : starts[last]] = sums

    for last, _ in zip(cuts[1:], pool.map(add_tile, cuts[:-1], cuts[1:]), strict=True):
        advance(starts[last] / starts[-1])


def _by_folds(
    blocks: list[Block],
    weights: list[Singles],
    grams: Singles,
    pool: Executor,
    advance: Callable[[float], None],
) -> None:
    """One symmetric product for each fold and block: the better way for few folds or many participants."""
    rows = len(blocks[0].values)
    upper = np.triu(np.ones((rows, rows), dtype=bool))
    tasks = [(at, fold) for at in range(len(blocks)) for fold in range(grams.shape[1])]

    def multiply(task: tuple[int, int]) -> Singles:
        at, fold = task
        scaled = blocks[at].values * np.sqrt(weights[at][fold])
        return (scaled @ scaled.T)[upper]

    for done, ((at, fold), product) in enumerate(zip(tasks, pool.map(multiply, tasks), strict=True), 1):
        for network in blocks[at].networks:
            grams[network, fold] += product
        advance(done / len(tasks))
