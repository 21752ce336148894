"""The model: fit on some participants, and predict others. `crossval` is its fast path for many folds."""

from collections.abc import Iterator, Sequence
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
            gram = gram_factor(self._settings, len(columns)) * gram_matrix(self._scaled(columns, design))
            argument = kernel_argument(gram, gram.diagonal(), gram.diagonal(), self._settings)
            self._fits.append(tuner.fit(argument, observed * have[:, None]))
        return self

    def predict(self, edges: EdgeSource, design: Floats, levels: NDArray[np.bool_] | None = None) -> Floats:
        """networks × tests × participants, on the scale of `observed`. The columns are those of `fit`.

        levels: (the training participants, then these) × levels. One that only these have is centred on them.
        """
        train = np.arange(len(self._design) + len(design)) < len(self._design)
        unseen = unseen_levels(levels, train, ~train)
        arguments = (self._argument(columns, edges, design, unseen) for columns in self._networks)
        pairs = zip(self._fits, arguments, strict=True)
        return np.array([fit.predict(argument, self._settings)[:, 0] for fit, argument in pairs])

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

    def _argument(
        self, columns: NDArray[np.intp], others: EdgeSource, design: Floats, unseen: Floats
    ) -> Floats:
        """others × training participants."""
        n, squares = len(self._design), []

        def stretches() -> Iterator[Floats]:
            for values in self._scaled(columns, np.vstack([self._design, design]), others):
                if unseen.size:
                    values -= values @ unseen @ unseen.T
                squares.append(np.vecdot(values.T, values.T))
                yield values

        factor = gram_factor(self._settings, len(columns))
        products, own = factor * gram_matrix(stretches(), n), factor * np.sum(squares, axis=0)
        return kernel_argument(products, own[n:], own[:n], self._settings)

    def _scaled(
        self, columns: NDArray[np.intp], design: Floats, others: EdgeSource | None = None
    ) -> Iterator[Floats]:
        """Stretches of standardised residuals, as edges × (the training participants, then the others)."""
        train = np.arange(len(design)) < len(self._design)
        basis = training_bases(design, train[None])[0]
        for stretch, values in self._edges.stretches(columns):
            if others is not None:
                new = others.read(columns[stretch]).T
                values = np.hstack([values, np.where(np.isnan(new), values.mean(axis=1, keepdims=True), new)])
            yield standardised_residuals(values, basis, train)[0]
