"""What a sample can detect: the least share of a score that a network must hold to beat chance, mostly."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.closed_form import (
    Folds,
    inverse_root,
    kernel_of,
    residual_scores,
    samples_of,
)
from ttt_core.model.covariates import Floats
from ttt_core.model.edges import Singles
from ttt_core.model.fold_kernels import scaled_blocks
from ttt_core.model.gram import gram_matrix
from ttt_core.model.problem import Problem
from ttt_core.stats.chance import LEVEL

POWER = 0.8
PEOPLE_EXPONENT = 1.12
"""The people needed grow as (1 / share) to this power. It was set on ABIDE, with benchmarks/verdicts.py."""
_ENOUGH_TO_FORECAST = 500
_DRAWS, _REPEATS, _STREAM = 800, 4, 30
_SHARES = np.geomspace(0.001, 1, 300)


def detectable_shares(problem: Problem, pool: Executor) -> Floats:
    """networks × tests. NaN where not even a score that is all signal would be detected. No score is read.

    Scores are drawn as √s · signal + √(1 − s) · noise, where the signal is a Gaussian weighting of the
    network's edges. A test that nine in ten have takes everyone's figure, scaled to its own number.
    """
    have, settings = ~np.isnan(problem.scores), problem.settings
    blocks, _ = scaled_blocks(problem, pool, coefficients=False)
    shares = np.empty((len(problem.networks), len(have)))
    folds = [
        problem.training_sets(repeat).argmin(axis=0) for repeat in range(min(_REPEATS, settings.repeats))
    ]
    normal = np.random.default_rng([settings.seed, _STREAM]).standard_normal((2, _DRAWS, have.shape[1]))

    def for_network(network: int) -> None:
        gram = gram_matrix(block.values.T for block in blocks if network in block.networks)
        # Weighted edges have the Gram matrix as their covariance. The small ridge only lets it be factored.
        signal = (
            normal[0]
            @ np.linalg.cholesky(gram + (1e-3 * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))).T
        )
        kernel = kernel_of(gram.astype(np.float32), len(problem.networks[network]), settings)
        for tests, rows in samples_of(have, 0.9):
            draws = residual_scores(np.vstack([signal, normal[1]])[:, rows], problem.design[rows])
            least = _least_share(
                inverse_root(kernel, rows, settings.ridge), draws, [one[rows] for one in folds]
            )
            shares[network, tests] = least * len(rows) / have[tests].sum(axis=1)

    list(pool.map(for_network, range(len(problem.networks))))
    return np.where(shares < 1, shares, np.nan)


def rough_share(problem: Problem, pool: Executor) -> float:
    """`detectable_shares` in a moment: for a network of middling size and a test that everyone has."""
    n, columns = len(problem.groups), sorted(problem.networks, key=len)[len(problem.networks) // 2]
    rows = np.sort(np.random.default_rng(0).permutation(n)[:_ENOUGH_TO_FORECAST])
    some = replace(problem, networks=[columns], scores=np.zeros((1, n))).subset(rows)
    return float(detectable_shares(some, pool)[0, 0] * (len(rows) / n) ** (1 / PEOPLE_EXPONENT))


def _least_share(root: Singles, draws: Singles, folds: list[NDArray[np.intp]]) -> float:
    """draws: participants × (the signals, then as many noises).

    As in an analysis, the mean R² over repeats is set against single repeats of scores that are all noise.
    """
    weights = root @ (root.T @ draws)
    errors, total = np.array([_moments(Folds(one).errors(root, weights)) for one in folds]), _moments(draws)
    chance = np.quantile(errors[:, 1] / total[1], LEVEL)
    mixture = np.column_stack([_SHARES, 1 - _SHARES, 2 * np.sqrt(_SHARES * (1 - _SHARES))])
    enough = (mixture @ errors.mean(axis=0) < chance * (mixture @ total)).mean(axis=1) >= POWER
    return float(_SHARES[enough.argmax()]) if enough.any() else np.nan


def _moments(values: Singles) -> Floats:
    """3 × draws: the sums of signal², noise², and signal · noise."""
    signal, noise = np.split(values, 2, axis=1)
    return np.array(
        [np.einsum("pd,pd->d", a, b) for a, b in ((signal, signal), (noise, noise), (signal, noise))], float
    )
