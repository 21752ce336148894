"""Repeated cross-validation of every network, score and permutation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.edges import EdgeSource, Singles
from ttt_core.model.folds import draw_folds
from ttt_core.model.kernels import Distances, FoldGrams
from ttt_core.model.permutations import donors, draw_orders
from ttt_core.model.solvers import Model, Solver
from ttt_core.model.tuning import Tuner
from ttt_core.stats.power import moments, power_from

Exponents = Callable[[NDArray[np.intp]], Iterable[Floats]]
"""Given an order of the participants, one fold's −σ · ‖a − b‖² / p for each network."""

_FIRST_BATCHES = (40, 160)  # folds; small, so that there is soon something to show
_ONE_BATCH = 100  # folds; so few are soon done anyway
_TARGET_VALUES = 2_000_000  # how many permuted scores a thread holds at once


@dataclass(frozen=True, eq=False)
class Problem:
    """An analysis as arrays."""

    edges: EdgeSource
    networks: list[NDArray[np.intp]]
    """Each network's columns in `edges`."""
    design: Floats
    """participants × covariate columns."""
    scores: Floats
    """tests × participants, NaN where missing."""
    groups: NDArray[np.intp]
    """Numbered from 0. Without groups, everyone is a group of their own."""
    settings: Settings
    fixed_folds: NDArray[np.intp] | None = None

    def training_sets(self, repeat: int) -> NDArray[np.bool_]:
        """folds × participants."""
        folds = self.fixed_folds
        if folds is None:
            folds = draw_folds(self.groups, self.settings.folds, self.settings.seed, repeat)
        return folds != np.arange(self.settings.folds)[:, None]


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
    distances = Distances(problem.edges, problem.networks, problem.design, train, in_fold, pool)
    fitter = FoldFitter(problem)

    def fit(repeat: int, fold: FoldGrams) -> FoldResult:
        return fitter(repeat, fold.train, lambda order: distances.scaled(fold, order, -settings.sigma))

    total, done, finished = len(repeats) * settings.folds, 0, []
    gram_share = (0.1 if settings.tune else 0.85) if in_fold else 0.0
    # Batches are cut from all folds, wanted or not, so that a resumed run repeats the same arithmetic.
    for batch in _batches(len(train), distances.batch_limit):
        if not len(batch := batch[np.isin(batch // settings.folds, repeats)]):
            continue

        def report(share: float, start: int = done, size: int = len(batch)) -> None:
            advance((start + share * size) / total)

        of_repeat = (batch // settings.folds).tolist()
        results = pool.map(fit, of_repeat, distances.batch(train[batch], lambda s: report(gram_share * s)))
        for count, (repeat, result) in enumerate(zip(of_repeat, results, strict=True), 1):
            finished.append(result)
            report(gram_share + (1 - gram_share) * count / len(batch))
            if len(finished) == settings.folds:
                yield repeat, fitter.join(finished)
                finished = []
        done += len(batch)


def _batches(n_folds: int, limit: int) -> list[NDArray[np.intp]]:
    if n_folds <= min(limit, _ONE_BATCH):
        return [np.arange(n_folds)]
    *first, rest = np.split(np.arange(n_folds), np.cumsum([min(size, limit) for size in _FIRST_BATCHES]))
    return [*first, *np.array_split(rest, max(1, -(-len(rest) // limit)))]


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

    def models(self, solver: Solver, exponents: Iterable[Floats]) -> list[Model]:
        """One for each exponent, which is overwritten."""
        settings = self._problem.settings
        if settings.tune:
            return list(map(Tuner(solver, self._have, self._problem.design, settings).fit, exponents))
        return [solver.fit(np.exp(exponent, out=exponent), settings.ridge) for exponent in exponents]

    def __call__(self, repeat: int, training: NDArray[np.bool_], exponents: Exponents) -> FoldResult:
        settings = self._problem.settings
        solver = Solver(self._have, training)
        order, n_train = solver.order, solver.n_train
        models = self.models(solver, exponents(order))
        have = self._have[:, order]
        train = have & training[order]
        bases = training_bases(self._problem.design[order], train)
        sums = []
        for start in range(0, max(1, settings.permutations_in(repeat)), self._width):
            observed, sd = standardised_residuals(
                self._targets(repeat, start).take(order, axis=2), bases, train
            )
            seen = observed[:, :, :n_train] * train[:, None, :n_train]
            observed, predicted = observed[:, :, n_train:], np.array([model(seen) for model in models])
            sums.append(moments(observed[:, 1:], predicted[:, :, 1:], have[:, None, n_train:]))
        null = np.concatenate(sums, axis=-1)
        return FoldResult(
            order[n_train:], observed[:, 0].copy(), predicted[:, :, 0].copy(), null, sd[:, 0] > 0
        )

    def join(self, folds: Sequence[FoldResult]) -> Repeat:
        """All the folds of one repeat."""
        back = np.argsort(np.concatenate([fold.held_out for fold in folds]))
        keep = self._have & np.all([fold.varies for fold in folds], axis=0)[:, None]
        observed = np.concatenate([fold.observed for fold in folds], axis=-1)[..., back]
        predicted = np.concatenate([fold.predicted for fold in folds], axis=-1)[..., back]
        null = np.stack(power_from(np.sum([fold.null_moments for fold in folds], axis=0)), axis=1)
        observed, predicted = np.where(keep, observed, np.nan), np.where(keep, predicted, np.nan)
        return Repeat(observed.astype(np.float32), predicted.astype(np.float32), null.astype(np.float32))
