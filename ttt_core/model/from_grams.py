"""Cross-validation from Gram matrices that the caller has made, at the quick edge scaling.

The controls need this for hundreds of edge sets, and the brain map for parts of the sample.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats, standardised_residuals, training_bases, unseen_levels
from ttt_core.model.crossval import FoldFitter, FoldResult, Repeat
from ttt_core.model.edges import Singles
from ttt_core.model.gram import gram_matrix
from ttt_core.model.kernels import gram_factor, panels, residual_argument
from ttt_core.model.problem import Problem


def scaled_edges(problem: Problem, columns: NDArray[np.intp]) -> Iterator[tuple[slice, Singles]]:
    """Stretches of the columns, as edges × participants: centred, and over their whole-sample residual SD."""
    everyone = np.ones(len(problem.design), dtype=bool)
    basis = training_bases(problem.design, everyone[None])[0]
    for stretch, values in problem.edges.stretches(columns):
        sd = standardised_residuals(values, basis, everyone)[1]
        values -= values.mean(axis=1, keepdims=True)
        yield stretch, (values / np.where(sd > 0, sd, np.inf)[:, None]).astype(np.float32)


def mean_gram(problem: Problem, columns: NDArray[np.intp]) -> Floats:
    """participants × participants: the products of these scaled edges, averaged over them."""
    return gram_matrix(values for _, values in scaled_edges(problem, columns)) / len(columns)


def predict_repeat(
    problem: Problem, fitter: FoldFitter, grams: Sequence[Floats], repeat: int, pool: Executor
) -> Repeat:
    """One repeat, with a network for each `mean_gram`. The problem's own edges and networks are not read."""
    training = problem.training_sets(repeat)

    def fit(train: NDArray[np.bool_], basis: Floats) -> FoldResult:
        return fitter(repeat, train, partial(_arguments, grams, train, basis, problem))

    return fitter.join(list(pool.map(fit, training, training_bases(problem.design, training))))


def _arguments(
    grams: Sequence[Floats],
    train: NDArray[np.bool_],
    basis: Floats,
    problem: Problem,
    order: NDArray[np.intp],
) -> Iterator[Floats]:
    basis, unseen = basis[order], unseen_levels(problem.levels, train, ~train)[order]
    fitting = basis * train[order, None]
    index = order[:, None] * len(order) + order
    for whole in grams:
        gram = whole.take(index, mode="clip") * gram_factor(problem.settings, 1)
        for rows, _ in panels(len(gram)):
            gram[rows.stop :, rows] = 0
        yield residual_argument(gram[None], -basis, fitting, unseen, problem.settings)
