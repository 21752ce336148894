"""Each fold's kernels, in batches of folds. Nothing here reads a score."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats, standardised_residuals, training_bases, unseen_levels
from ttt_core.model.edges import Block, FoldWeights, Singles, prepare_blocks
from ttt_core.model.gram import CohortGrams, gram_matrix, packed_places, weighted_grams
from ttt_core.model.kernels import Values, gram_factor, panels, precision, residual_argument
from ttt_core.model.problem import Problem

BATCH_BYTES = 600e6
_STACKED_VALUES = 800_000  # small kernels are made together, or the threads would mostly wait for the GIL


@dataclass(frozen=True, eq=False)
class FoldGrams:
    """What one fold's kernels are made from."""

    train: NDArray[np.bool_]
    basis: Floats
    grams: Singles
    """networks × packed."""
    ill_conditioned: list[NDArray[np.intp]]
    """For each network, the columns that `grams` leaves out, because they need double precision."""


def scaled_blocks(problem: Problem, pool: Executor, coefficients: bool = True) -> tuple[list[Block], Floats]:
    """The networks' edges, and participants × k: the covariates whose coefficients the blocks keep."""
    whole = training_bases(problem.design, np.ones((1, len(problem.design)), dtype=bool))[0]
    blocks = prepare_blocks(problem.edges, problem.networks, whole, coefficients, pool)
    return blocks, whole[:, 1:] if coefficients else whole[:, :0]


def with_grams(problem: Problem, blocks: list[Block], taken: Floats, pool: Executor) -> Problem:
    """For quick scaling, from `scaled_blocks`. With the coefficients, a subset may have any design."""
    ones = [np.ones((1, len(block.columns)), dtype=np.float32) for block in blocks]
    packed = weighted_grams(blocks, ones, len(problem.networks), pool, lambda _: None)[:, 0]
    return replace(problem, grams=CohortGrams(packed, taken, np.arange(len(taken))))


def _estimates_all(design: Floats, training_sets: NDArray[np.bool_]) -> bool:
    """Whether each training set can estimate every covariate that the whole sample can."""
    sets = np.vstack([np.ones(len(design), dtype=bool), training_sets])
    ranks = [
        training_bases(design, sets[at : at + 10]).any(axis=1).sum(axis=1) for at in range(0, len(sets), 10)
    ]
    return bool(np.concatenate(ranks).min() == ranks[0][0])


class FoldKernels:
    """Each network's kernel argument, after each fold's own covariate regression and scaling."""

    def __init__(self, problem: Problem, training_sets: NDArray[np.bool_], pool: Executor) -> None:
        """training_sets: folds × participants, all that will be asked for."""
        self._source, self._design, self._settings = problem.edges, problem.design, problem.settings
        self._sizes, self._levels, self._pool = list(map(len, problem.networks)), problem.levels, pool
        if (grams := problem.grams) is None:
            coefficients = not _estimates_all(problem.design, training_sets)
            self._blocks, self._taken = scaled_blocks(problem, pool, coefficients)
            if problem.settings.edge_scaling == "cohort":
                grams = with_grams(problem, self._blocks, self._taken, pool).grams
        self._shared, self._people = None, np.arange(len(problem.design))
        if grams is not None:
            self._shared, self._taken, self._people = grams.packed, grams.taken, grams.people
            self._blocks = []
        self._rows = sum(self._taken.shape)

    @property
    def batch_limit(self) -> int:
        """How many folds' Gram matrices and weights may be held at once."""
        if self._shared is not None:
            return 50  # nothing is held, and nothing is gained from more
        values = len(self._sizes) * self._rows**2 / 2 + sum(len(block.columns) for block in self._blocks)
        return max(1, int(BATCH_BYTES / (4 * values)))

    def batch(self, train: NDArray[np.bool_], advance: Callable[[float], None]) -> list[FoldGrams]:
        """The Gram matrices of these folds (folds × participants), which are cheaper together."""
        bases = training_bases(self._design, train)
        ill_conditioned = [[np.empty(0, dtype=np.intp)] * len(self._sizes) for _ in train]
        if self._shared is not None:
            return [
                FoldGrams(*fold, self._shared, ill_conditioned[0]) for fold in zip(train, bases, strict=True)
            ]
        weights = []
        results = self._pool.map(FoldWeights(train, bases), self._blocks)
        for block, (weight, flagged) in zip(self._blocks, results, strict=True):
            weights.append(weight)
            for fold in np.flatnonzero(flagged.any(axis=1)):
                for network in block.networks:
                    ill_conditioned[fold][network] = np.append(
                        ill_conditioned[fold][network], block.columns[flagged[fold]]
                    )
        grams = weighted_grams(self._blocks, weights, len(self._sizes), self._pool, advance)
        return [
            FoldGrams(*fold) for fold in zip(train, bases, grams.swapaxes(0, 1), ill_conditioned, strict=True)
        ]

    def arguments(self, fold: FoldGrams, order: NDArray[np.intp]) -> Iterator[Values]:
        """The networks' kernel arguments between the participants, taken in `order`, a few at a time.

        Without tuning, each stack takes the place of the one before.
        """
        n, k, people = len(order), self._taken.shape[1], self._people[order]
        train, basis, taken = fold.train[order], fold.basis[order], self._taken[people]
        # The fold's residuals are (identity + left @ right.T) @ block. The second half of each factor puts
        # back what the whole-sample regression took away and this fold's cannot.
        fitting = basis * train[:, None]
        left = np.hstack([-basis, taken - basis @ (fitting.T @ taken)])
        right = np.block([[fitting, np.zeros((n, k))], [np.zeros((k, basis.shape[1])), np.eye(k)]])
        unseen = unseen_levels(self._levels, fold.train, ~fold.train)
        rows = np.concatenate([people, np.arange(self._rows - k, self._rows)])
        places = [packed_places(rows[first], rows[second], self._rows) for first, second in panels(n + k)]
        step = min(max(_STACKED_VALUES // (n + k) ** 2, 1), len(self._sizes))
        room: Values = np.zeros((step, n + k, n + k), precision(self._settings))
        for start in range(0, len(self._sizes), step):
            some = slice(start, start + step)
            packed, omitted = fold.grams[some], fold.ill_conditioned[some]
            grams = room[: len(packed)]
            if self._settings.tune or any(map(len, omitted)):
                grams = np.zeros(grams.shape)
            factors = np.array([gram_factor(self._settings, size) for size in self._sizes[some]], grams.dtype)
            for panel, place in zip(panels(n + k), places, strict=True):
                np.multiply(
                    packed.take(place, axis=1, mode="clip"), factors[:, None, None], out=grams[:, *panel]
                )
            for gram, factor, columns in zip(grams, factors, omitted, strict=True):
                if len(columns):
                    # These are the fold's residuals already, which its regression leaves as they are.
                    stretches = (values[:, order] for _, values in self._source.stretches(columns))
                    more = gram_matrix(standardised_residuals(one, basis, train)[0] for one in stretches)
                    for panel in panels(n):
                        gram[panel] += factor * more[panel]
            yield residual_argument(grams, left, right, unseen[order], self._settings)
