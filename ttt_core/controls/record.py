"""What a control shows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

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
