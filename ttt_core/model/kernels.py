"""Each fold's distances between participants. Nothing here reads a score."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.edges import BLOCK, EdgeSource, FoldWeights, Singles, prepare_blocks
from ttt_core.model.gram import packed_index, weighted_grams

BATCH_BYTES = 600e6


@dataclass(frozen=True, eq=False)
class FoldGrams:
    """What one fold's distances are made from."""

    train: NDArray[np.bool_]
    basis: Floats
    grams: Singles
    """networks × packed."""
    delicate: list[NDArray[np.intp]]
    """For each network, the columns that `grams` leaves out."""


class Distances:
    """Squared distances per edge, after each fold's own covariate regression and scaling."""

    def __init__(
        self,
        source: EdgeSource,
        networks: list[NDArray[np.intp]],
        design: Floats,
        training_sets: NDArray[np.bool_],
        scale_in_fold: bool,
        pool: Executor,
    ) -> None:
        """networks: each one's columns. training_sets: folds × participants, all that will be asked for."""
        self._source, self._design, self._pool = source, design, pool
        self._sizes = [len(columns) for columns in networks]
        whole = training_bases(design, np.ones((1, len(design)), dtype=bool))[0]
        ranks = (
            training_bases(design, training_sets[start : start + 10]).any(axis=1).sum(axis=1).min()
            for start in range(0, len(training_sets), 10)
        )
        short = bool(min(ranks) < whole.any(axis=0).sum())
        self._taken = whole[:, 1:] if short else whole[:, :0]
        self._blocks = prepare_blocks(source, networks, whole, short, pool)
        self._index = packed_index(len(self._blocks[0].values))
        self._shared = None
        if not scale_in_fold:
            ones = [np.ones((1, len(block.columns)), dtype=np.float32) for block in self._blocks]
            self._shared = weighted_grams(self._blocks, ones, len(networks), pool, lambda _: None)[:, 0]

    @property
    def batch_limit(self) -> int:
        """How many folds' Gram matrices and weights may be held at once."""
        if self._shared is not None:
            return 50  # nothing is held, and nothing is gained from more
        values = len(self._sizes) * self._index.size / 2 + sum(len(block.columns) for block in self._blocks)
        return max(1, int(BATCH_BYTES / (4 * values)))

    def batch(self, train: NDArray[np.bool_], advance: Callable[[float], None]) -> list[FoldGrams]:
        """The Gram matrices of these folds (folds × participants), which are cheaper together."""
        bases = training_bases(self._design, train)
        delicate = [[np.empty(0, dtype=np.intp)] * len(self._sizes) for _ in train]
        if self._shared is not None:
            return [FoldGrams(*fold, self._shared, delicate[0]) for fold in zip(train, bases, strict=True)]
        weights = []
        results = self._pool.map(FoldWeights(train, bases), self._blocks)
        for block, (weight, flagged) in zip(self._blocks, results, strict=True):
            weights.append(weight)
            for fold in np.flatnonzero(flagged.any(axis=1)):
                for network in block.networks:
                    delicate[fold][network] = np.append(delicate[fold][network], block.columns[flagged[fold]])
        grams = weighted_grams(self._blocks, weights, len(self._sizes), self._pool, advance)
        return [FoldGrams(*fold) for fold in zip(train, bases, grams.swapaxes(0, 1), delicate, strict=True)]

    def scaled(self, fold: FoldGrams, order: NDArray[np.intp], factor: float) -> Iterator[Floats]:
        """For each network, `factor · ‖a − b‖² / p` between the participants, taken in `order`."""
        n, k = self._taken.shape
        train, basis, taken = fold.train[order], fold.basis[order], self._taken[order]
        # The fold's residuals are (identity + left @ right.T) @ block. The second half of each factor puts
        # back what the whole-sample regression took away and this fold's cannot.
        fitting = basis * train[:, None]
        left = np.hstack([-basis, taken - basis @ (fitting.T @ taken)])
        right = np.block([[fitting, np.zeros((n, k))], [np.zeros((k, basis.shape[1])), np.eye(k)]])
        rows = np.concatenate([order, n + np.arange(k)])
        index = self._index[rows].take(rows, axis=1)
        for packed, size, delicate in zip(fold.grams, self._sizes, fold.delicate, strict=True):
            gram = np.multiply(packed, -2 * factor / size, dtype=np.float64).take(index, mode="clip")
            distances = residual_distances(gram, left, right)
            for start in range(0, len(delicate), BLOCK):
                values = self._source.read(delicate[start : start + BLOCK])[:, order]
                distances += (
                    factor / size * _squared_distances(standardised_residuals(values, basis, train)[0])
                )
            yield distances


def residual_distances(gram: Floats, left: Floats, right: Floats) -> Floats:
    """−½ · the squared distances between the first n rows of (identity + left @ right.T) @ X, from X @ X.T.

    left: n × k. right: rows × k. Everything but the Gram matrix itself is one product of low rank.
    """
    n, ones = len(left), np.ones((len(left), 1))
    through = gram @ right
    half = through[:n] + left @ (right.T @ through) / 2
    own = -gram.diagonal()[:n, None] / 2 - (left * half).sum(axis=1, keepdims=True)
    distances = np.hstack([left, half, own, ones]) @ np.hstack([half, left, ones, own]).T
    distances += gram[:n, :n]
    return distances


def _squared_distances(values: Floats) -> Floats:
    """Between the columns."""
    gram = values.T @ values
    return np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0)
