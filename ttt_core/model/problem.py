"""An analysis as arrays."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats
from ttt_core.model.edges import EdgeSource
from ttt_core.model.folds import draw_folds
from ttt_core.model.gram import CohortGrams


@dataclass(frozen=True, eq=False)
class Problem:
    """The edges, covariates and scores of the participants who are cross-validated together."""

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
    levels: NDArray[np.bool_] | None = None
    """participants × levels: those that a fold centres on themselves if its training rows lack them."""
    grams: CohortGrams | None = None
    """From `with_grams`, for exactly these networks. Cross-validation then reads no edge."""

    def training_sets(self, repeat: int) -> NDArray[np.bool_]:
        """folds × participants."""
        folds = self.fixed_folds
        if folds is None:
            folds = draw_folds(self.groups, self.settings.folds, self.settings.seed, repeat)
        return folds != np.arange(self.settings.folds)[:, None]

    def subset(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Problem":
        """These participants alone. They draw their own folds, and fewer if they have too few groups."""
        groups = pd.factorize(self.groups[rows])[0]
        return replace(
            self,
            edges=replace(self.edges, rows=self.edges.rows[rows]),
            design=self.design[rows],
            scores=np.ascontiguousarray(self.scores[:, rows]),
            groups=groups,
            settings=replace(self.settings, folds=max(2, min(self.settings.folds, groups.max() + 1))),
            fixed_folds=None,
            levels=None if self.levels is None else self.levels[rows],
            grams=self.grams and replace(self.grams, people=self.grams.people[rows]),
        )
