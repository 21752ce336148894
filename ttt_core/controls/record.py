"""What a control shows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ttt_core.stats.power import Array, power

if TYPE_CHECKING:
    import plotly.graph_objects as go

TITLES = {
    "random": "Is this network special?",
    "runs": "Do the runs matter?",
    "whole-brain": "The networks combined against the whole brain",
    "errors": "Prediction errors against the covariates",
    "grid": "Do the rankings hold across σ and λ?",
    "reliability": "R² corrected for reliability",
}


@dataclass(frozen=True, eq=False)
class Control:
    """A finished control. It holds no participant's ID or row. Its texts are plain, and hold users' names."""

    kind: str
    reading: str
    settings: str
    """What was compared, how, and at which settings."""
    figure: "go.Figure"
    table: pd.DataFrame

    @property
    def title(self) -> str:
        return TITLES[self.kind]


def rank_correlation(a: Array, b: Array) -> Array:
    """Spearman's ρ along the last axis. NaN with fewer than three values, which make no ranking."""
    ranks = [one.argsort(axis=-1).argsort(axis=-1).astype(np.float64) for one in (a, b)]
    return power(*ranks)[1] * (1 if a.shape[-1] > 2 else np.nan)
