"""Every network against every test."""

import numpy as np
import plotly.graph_objects as go

from ttt_core.figures import marks
from ttt_core.figures.rankings import hover_texts
from ttt_core.figures.style import figure
from ttt_core.results.result import Result
from ttt_core.stats.chance import stars

_BLUES = [[0, "#F1F5F9"], [0.5, "#6BAED6"], [1, "#08306B"]]


def heatmap(result: Result, metric: str = "r2") -> go.Figure:
    """Tests are rows, numbered from 0 on the y axis, and networks are columns."""
    table, n_networks, n_tests = result.statistics, len(result.networks), len(result.tests)
    values, starred, title = table[metric].to_numpy(), [stars(q) for q in table["q_tests"]], "Network"
    # The scale starts at 0 and has a least span, so that noise never looks strong.
    top = max(values.max(), 0.05 if metric == "r2" else 0.25)
    ink = np.where(values > 0.62 * top, "#fff", "#111").tolist()
    cells = marks.cells(values.reshape(n_networks, n_tests).T, _BLUES, 0, top, marks.SYMBOLS[metric])
    # A heatmap's cells cannot be selected, so points on top take the clicks.
    x, y = np.divmod(np.arange(len(values)), n_tests)
    points = marks.scatter(x, y, hover_texts(table, "q_tests"))
    if len(values) <= marks.MOST_NUMBERS:
        texts = [f"{value:z.2f}{mark}" for value, mark in zip(values, starred, strict=True)]
        points |= {"mode": "markers+text", "text": texts, "textfont": {"color": ink}}
        points["marker"] = {"opacity": 0}
    else:
        shown = [1 if mark else 0 for mark in starred]
        points["marker"] = {"symbol": "asterisk-open", "size": 7, "color": ink, "opacity": shown}
        title += " (all levels of significance get one star here)" if any(starred) else ""
    return figure(
        [cells, points],
        simulated=result.simulated,
        height=24 * max(n_tests, 8) + (190 if n_networks > 8 else 130),
        mark_shift=26,
        hovermode="closest",
        hoverdistance=400,
        xaxis=marks.name_axis(result.network_names, 24, title, side="top"),
        yaxis=marks.row_axis(result.tests, title="Test"),
    )
