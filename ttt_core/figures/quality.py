"""Figures of the quality report."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray

from ttt_core.figures import marks, style

_MOST_BARS = 40
# Grey in the middle, because white would glare on a dark page and hide the gaps on a light one.
_DIVERGING = [[0, "#053061"], [0.25, "#4393C3"], [0.5, "#E4E4E4"], [0.75, "#E08214"], [1, "#7F3B08"]]


def mean_matrix_figure(
    matrix: NDArray[np.float32], *, simulated: bool, title: str = "Mean connectivity", height: int = 480
) -> go.Figure:
    """`matrix` is nodes × nodes. Edges that nobody has are left blank."""
    sizes = np.abs(matrix[np.isfinite(matrix)])
    limit = (float(np.percentile(sizes, 99)) if sizes.size else 0) or 1.0
    # An array travels as binary, which is far smaller than a list of this many numbers.
    heatmap = marks.cells([], _DIVERGING, -limit, limit, title) | {"z": matrix, "x0": 1, "y0": 1}
    heatmap |= {"xgap": 0, "ygap": 0, "hoverinfo": "all", "hoverongaps": False}
    heatmap["hovertemplate"] = "Nodes %{y} and %{x}: %{z:.2f}<extra></extra>"
    x = marks.axis("Node", showgrid=False, zeroline=False, constrain="domain")
    y = x | {"autorange": "reversed", "scaleanchor": "x"}
    return style.figure([heatmap], simulated=simulated, height=height, xaxis=x, yaxis=y)


def score_histogram(scores: ArrayLike, label: str, *, simulated: bool) -> go.Figure:
    """How many participants have each score. Missing scores are not drawn."""
    values = np.asarray(scores, dtype=float)
    values = values[np.isfinite(values)]
    whole = bool(values.size) and bool((values == values.round()).all())
    counts, edges = np.histogram(values, _whole_bins(values) if whole else min(_MOST_BARS, _n_bars(values)))
    inset = 0.5 if whole else 0
    spans = zip(edges[:-1] + inset, edges[1:] - inset, strict=True)
    bars = {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": style.ACCENT},
        "customdata": [f"{low:g}" if low == high else f"{low:.5g} to {high:.5g}" for low, high in spans],
        "hovertemplate": "Score %{customdata}<br>Participants: %{y}<extra></extra>",
    }
    x, y = marks.axis(style.plain(label, 70), showgrid=False, zeroline=False), marks.axis("Participants")
    return style.figure([bars], simulated=simulated, height=300, bargap=0.06, xaxis=x, yaxis=y)


def _n_bars(values: NDArray[np.float64]) -> int:
    return max(5, round(1.5 * np.sqrt(values.size)))


def _whole_bins(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each bar spans equally many whole scores, or some would be taller for no reason."""
    n_scores = values.max() - values.min() + 1
    width = np.ceil(n_scores / min(_MOST_BARS, max(_n_bars(values), 20)))
    return values.min() - 0.5 + width * np.arange(np.ceil(n_scores / width) + 1)
