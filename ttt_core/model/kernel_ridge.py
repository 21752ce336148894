"""The model: fit on some participants, and predict others. `crossval` is its fast path for many folds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.progress import Progress, silent
from ttt_core.base.wording import counted
from ttt_core.data.settings import Settings
from ttt_core.model.covariates import (
    Floats,
    expected_scores,
    standardised_residuals,
    training_bases,
    unseen_levels,
)
from ttt_core.model.edges import EdgeSource
from ttt_core.model.gram import gram_matrix
from ttt_core.model.kernels import gram_factor, kernel_argument
from ttt_core.model.tuning import Tuner


class Model:
    """Kernel ridge regression of every test on every network, with the covariates removed from both.

    Every mean, SD, covariate regression, filled edge, σ and λ comes from the training participants alone.
    Each test has its own model, trained on all of them who have it.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def fit(
        self,
        edges: EdgeSource,
        networks: Sequence[NDArray[np.intp]],
        design: Floats,
        scores: Floats,
        progress: Progress = silent,
    ) -> Self:
        """networks: each one's columns in `edges`. design: participants × covariate columns.

        scores: tests × participants, NaN where missing.
        """
        self._edges, self._networks, self._design, self._scores = edges, networks, design, scores
        have = ~np.isnan(scores)
        observed, sd = standardised_residuals(
            np.nan_to_num(scores)[:, None], training_bases(design, have), have
        )
        self.score_sd = sd[:, 0]
        """Each test's SD in points, once the covariates are removed."""
        tuner, self._fits = Tuner(have, design, self._settings), []
        for place, columns in enumerate(networks):
            progress(place / len(networks), f"Training on {counted(len(design), 'participant')}")
            gram = gram_factor(self._settings, len(columns)) * gram_matrix(_scaled(edges, columns, design))
            argument = kernel_argument(gram, gram.diagonal(), gram.diagonal(), self._settings)
            self._fits.append(tuner.fit(argument, observed * have[:, None]))
        return self

    def predict(self, edges: EdgeSource, design: Floats, levels: NDArray[np.bool_] | None = None) -> Floats:
        """networks × tests × participants, on the scale of `observed`. The columns are those of `fit`.

        levels: (the training participants, then these) × levels. One that only these have is centred on them.
        """
        train = np.arange(len(self._design) + len(design)) < len(self._design)
        unseen = unseen_levels(levels, train, ~train)

        def stretches(columns: NDArray[np.intp]) -> Iterator[Floats]:
            for values in _scaled(self._edges, columns, np.vstack([self._design, design]), edges):
                yield values - values @ unseen @ unseen.T if unseen.size else values

        return self._predict(map(stretches, self._networks))

    def predict_cohort(
        self, edges: EdgeSource, networks: Sequence[NDArray[np.intp]], design: Floats
    ) -> Floats:
        """`predict` for another cohort, whose edges are regressed on its own covariates and scaled on itself.

        networks: each one's columns in `edges`, in the order of its columns in `fit`.
        """
        return self._predict(
            map(
                np.hstack,
                zip(_scaled(self._edges, own, self._design), _scaled(edges, its, design), strict=True),
            )
            for own, its in zip(self._networks, networks, strict=True)
        )

    def expected(self, design: Floats) -> Floats:
        """tests × participants: the scores, in points, that these covariates alone lead one to expect."""
        return expected_scores(self._scores, self._design, design)

    def observed(self, scores: Floats, design: Floats, levels: NDArray[np.bool_] | None = None) -> Floats:
        """tests × participants: scores less what is `expected`, in units of `score_sd`. NaN stays NaN."""
        residuals, n = scores - self.expected(design), len(self._design)
        for own, known in zip(residuals, self._scores, strict=True):
            have = ~np.isnan(np.concatenate([known, own]))
            train = have & (np.arange(len(have)) < n)
            unseen = unseen_levels(levels, train, have & ~train)[n:]
            own -= unseen @ (np.nan_to_num(own) @ unseen)
        return residuals / np.where(self.score_sd > 0, self.score_sd, np.inf)[:, None]

    def _predict(self, networks: Iterable[Iterable[Floats]]) -> Floats:
        """From each network's stretches of edges × (the training participants, then the others)."""
        n, predicted = len(self._design), []
        for fit, columns, stretches in zip(self._fits, self._networks, networks, strict=True):
            parts = ((one[:, n:].T @ one[:, :n], np.vecdot(one.T, one.T)) for one in stretches)
            sums = reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), parts)
            products, own = (gram_factor(self._settings, len(columns)) * one for one in sums)
            argument = kernel_argument(products, own[n:], own[:n], self._settings)
            predicted.append(fit.predict(argument, self._settings)[:, 0])
        return np.array(predicted)


def _scaled(
    edges: EdgeSource, columns: NDArray[np.intp], design: Floats, others: EdgeSource | None = None
) -> Iterator[Floats]:
    """Stretches of standardised residuals, as edges × (the training participants, then the others)."""
    train = np.arange(len(design)) < len(edges.rows)
    basis = training_bases(design, train[None])[0]
    for stretch, values in edges.stretches(columns):
        if others is not None:
            new = others.read(columns[stretch]).T
            values = np.hstack([values, np.where(np.isnan(new), values.mean(axis=1, keepdims=True), new)])
        yield standardised_residuals(values, basis, train)[0]
