"""Repeated cross-validation of every network, score and permutation: `Model` for many folds at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats, standardised_residuals, training_bases, unseen_levels
from ttt_core.model.edges import Singles
from ttt_core.model.fold_kernels import FoldGrams, FoldKernels
from ttt_core.model.kernels import Values, precision, square_kernels
from ttt_core.model.permutations import donors, draw_orders
from ttt_core.model.problem import Problem
from ttt_core.model.solvers import Predictor, Solver
from ttt_core.model.tuning import Tuner
from ttt_core.stats.power import moments, power_from

Arguments = Callable[[NDArray[np.intp]], Iterable[Values]]
"""Given an order of the participants, one fold's kernel arguments, in stacks of a few networks."""

_FIRST_BATCH = 40  # folds; small, so that there is soon something to show
_ONE_BATCH = 100  # folds; so few are soon done anyway
_TARGET_VALUES = 2_000_000  # how many permuted scores a thread holds at once


@dataclass(frozen=True, eq=False)
class Repeat:
    """One repeat's out-of-fold results. A test that does not vary in some training fold is NaN throughout."""

    observed: Singles
    """tests × participants, NaN where missing."""
    predicted: Singles
    """networks × tests × participants, NaN where missing."""
    null: Singles
    """networks × (R², r) × tests × this repeat's permutations."""

    def of_network(self, network: int) -> "Repeat":
        return Repeat(self.observed, self.predicted[network : network + 1], self.null[network : network + 1])

    @staticmethod
    def of_networks(parts: Sequence["Repeat"]) -> "Repeat":
        predicted, null = zip(*((part.predicted, part.null) for part in parts), strict=True)
        return Repeat(parts[0].observed, np.concatenate(predicted), np.concatenate(null))


def cross_validate(
    problem: Problem, repeats: Sequence[int], pool: Executor, advance: Callable[[float], None]
) -> Iterator[tuple[int, Repeat]]:
    """Yield these repeats, given in ascending order, as they finish. `advance` is told the share done."""
    settings = problem.settings
    train = np.concatenate([problem.training_sets(repeat) for repeat in range(settings.repeats)])
    in_fold = settings.edge_scaling == "fold"
    kernels = FoldKernels(problem, train, pool)
    fitter = FoldFitter(problem)

    def fit(repeat: int, fold: FoldGrams) -> FoldResult:
        return fitter(repeat, fold.train, partial(kernels.arguments, fold))

    total, done, finished = len(repeats) * settings.folds, 0, []
    gram_share = (0.1 if settings.tune else 0.85) if in_fold else 0.0
    # Batches are cut from all folds, wanted or not, so that a resumed run repeats the same arithmetic.
    for batch in _batches(len(train), kernels.batch_limit):
        if not len(batch := batch[np.isin(batch // settings.folds, repeats)]):
            continue

        def report(share: float, start: int = done, size: int = len(batch)) -> None:
            advance((start + share * size) / total)

        of_repeat = (batch // settings.folds).tolist()
        results = pool.map(fit, of_repeat, kernels.batch(train[batch], lambda s: report(gram_share * s)))
        for count, (repeat, result) in enumerate(zip(of_repeat, results, strict=True), 1):
            finished.append(result)
            report(gram_share + (1 - gram_share) * count / len(batch))
            if len(finished) == settings.folds:
                yield repeat, fitter.join(finished)
                finished = []
        done += len(batch)


def predict_repeat(problem: Problem, fitter: "FoldFitter", repeat: int, pool: Executor) -> Repeat:
    """Any one repeat, which costs little where the problem has its `grams`."""
    train = problem.training_sets(repeat)
    kernels = FoldKernels(problem, train, pool)

    def fit(fold: FoldGrams) -> FoldResult:
        return fitter(repeat, fold.train, partial(kernels.arguments, fold))

    return fitter.join(list(pool.map(fit, kernels.batch(train, lambda _: None))))


def _batches(n_folds: int, limit: int) -> list[NDArray[np.intp]]:
    if n_folds <= min(limit, _ONE_BATCH):
        return [np.arange(n_folds)]
    first, rest = np.split(np.arange(n_folds), [min(_FIRST_BATCH, limit)])
    return [first, *np.array_split(rest, max(1, -(-len(rest) // limit)))]


@dataclass(frozen=True, eq=False)
class FoldResult:
    held_out: NDArray[np.intp]
    observed: Floats
    predicted: Floats
    null_moments: Floats
    varies: NDArray[np.bool_]


class FoldFitter:
    """Predicts one fold's held-out scores and permuted scores from any number of kernels."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._have = ~np.isnan(problem.scores)
        self._scores = np.nan_to_num(problem.scores)[:, None, :]
        bases = training_bases(problem.design, self._have)
        self._residuals = standardised_residuals(self._scores, bases, self._have)[0][:, 0]
        self._width = max(1, _TARGET_VALUES // problem.scores.size)
        self._targets = lru_cache(maxsize=4)(self._draw_targets)

    def _draw_targets(self, repeat: int, start: int) -> Floats:
        """tests × columns × participants: the scores, then a stretch of this repeat's permutations."""
        groups, settings = self._problem.groups, self._problem.settings
        slots = range(settings.permutations_in(repeat))[start : start + self._width]
        orders = draw_orders(groups, settings.seed, repeat, slots)
        shuffled = [
            y[donors(orders, groups, have)] for y, have in zip(self._residuals, self._have, strict=True)
        ]
        return np.concatenate([self._scores, shuffled], axis=1)

    def predictors(
        self, solver: Solver, arguments: Iterable[Values], columns: int | None
    ) -> Iterable[Predictor]:
        """For stacks of kernel arguments, which are overwritten. `columns` is as `Solver.fit` takes it."""
        settings, n = self._problem.settings, solver.n_train
        if not settings.tune:
            return (solver.fit(square_kernels(one, settings), settings.ridge, columns) for one in arguments)
        tuner = Tuner(self._have[:, solver.order[:n]], self._problem.design[solver.order[:n]], settings)

        def tuned(argument: Floats, observed: Floats) -> Floats:
            return tuner.fit(argument[:n, :n], observed).predict(argument[:n, n:].T, settings)[None]

        return (partial(tuned, argument) for stack in arguments for argument in stack)

    def __call__(self, repeat: int, training: NDArray[np.bool_], arguments: Arguments) -> FoldResult:
        settings = self._problem.settings
        solver = Solver(self._have, training)
        order, n_train = solver.order, solver.n_train
        starts = range(0, max(1, shuffles := settings.permutations_in(repeat)), self._width)
        # With one stretch of permutations, each network's kernel can go before the next is made.
        predictors = self.predictors(solver, arguments(order), 1 + shuffles if len(starts) == 1 else None)
        predictors = predictors if len(starts) == 1 else list(predictors)
        have = self._have[:, order]
        train = have & training[order]
        bases = training_bases(self._problem.design[order], train)
        centring, sums = self._unseen(training, order[n_train:]), []
        for start in starts:
            observed, sd = standardised_residuals(
                self._targets(repeat, start).take(order, axis=2), bases, train
            )
            seen = np.multiply(observed[:, :, :n_train], train[:, None, :n_train], dtype=precision(settings))
            observed, predicted = (
                observed[:, :, n_train:],
                np.concatenate([predict(seen) for predict in predictors], dtype=np.float64),
            )
            for test, unseen in centring.items():
                observed[test] -= observed[test] @ unseen @ unseen.T
            sums.append(moments(observed[:, 1:], predicted[:, :, 1:], have[:, None, n_train:]))
        null = np.concatenate(sums, axis=-1)
        return FoldResult(
            order[n_train:], observed[:, 0].copy(), predicted[:, :, 0].copy(), null, sd[:, 0] > 0
        )

    def _unseen(self, training: NDArray[np.bool_], held_out: NDArray[np.intp]) -> dict[int, Floats]:
        """`unseen_levels` on the held-out rows, for each test that has some among those who took it."""
        if (levels := self._problem.levels) is None or not levels.size:
            return {}
        each = (unseen_levels(levels, have & training, have & ~training)[held_out] for have in self._have)
        return {test: unseen for test, unseen in enumerate(each) if unseen.size}

    def join(self, folds: Sequence[FoldResult]) -> Repeat:
        """All the folds of one repeat."""
        back = np.argsort(np.concatenate([fold.held_out for fold in folds]))
        keep = self._have & np.all([fold.varies for fold in folds], axis=0)[:, None]
        observed = np.concatenate([fold.observed for fold in folds], axis=-1)[..., back]
        predicted = np.concatenate([fold.predicted for fold in folds], axis=-1)[..., back]
        null = np.stack(power_from(np.sum([fold.null_moments for fold in folds], axis=0)), axis=1)
        observed, predicted = np.where(keep, observed, np.nan), np.where(keep, predicted, np.nan)
        return Repeat(observed.astype(np.float32), predicted.astype(np.float32), null.astype(np.float32))
