"""Every network against every test."""

import numpy as np
import plotly.graph_objects as go

from ttt_core.figures.rankings import METRICS, hover_texts
from ttt_core.figures.style import figure, plain
from ttt_core.result import Result
from ttt_core.stats.chance import stars

_MOST_NUMBERS = 600  # beyond this, cells are too narrow for digits and the text too slow to draw


def heatmap(result: Result, metric: str = "r2") -> go.Figure:
    """Tests are rows, numbered from 0 on the y axis, and networks are columns."""
    table, n_networks, n_tests = result.statistics, len(result.networks), len(result.tests)
    values = table[metric].to_numpy()
    # The scale starts at 0 and has a least span, so that noise never looks strong.
    top = max(values.max(), 0.05 if metric == "r2" else 0.25)
    numbers = len(values) <= _MOST_NUMBERS
    texts = [
        (f"{value:z.2f}" if numbers else "") + stars(q)
        for value, q in zip(values, table["q_tests"], strict=True)
    ]
    x, y = np.divmod(np.arange(len(values)), n_tests)
    cells = {
        "type": "heatmap",
        "z": values.reshape(n_networks, n_tests).T.round(4).tolist(),
        "colorscale": [[0, "#F1F5F9"], [0.5, "#6BAED6"], [1, "#08306B"]],
        **{"zmin": 0, "zmax": top, "xgap": 2, "ygap": 2, "hoverinfo": "skip"},
        "colorbar": {
            "title": {"text": METRICS[metric], "side": "right"},
            **{"lenmode": "pixels", "len": 300, "y": 1, "yanchor": "top", "thickness": 14, "outlinewidth": 0},
        },
    }
    # A heatmap's cells cannot be selected, so invisible points on top take the clicks.
    points = {
        "type": "scatter",
        "mode": "markers+text",
        **{"x": x.tolist(), "y": y.tolist(), "text": texts},
        "textfont": {"color": np.where(values > 0.62 * top, "#fff", "#111").tolist()},
        "marker": {"opacity": 0, "size": 20},
        **{"hovertext": hover_texts(table, "q_tests"), "hoverinfo": "text"},
    }
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True}
    return figure(
        [cells, points],
        simulated=result.simulated,
        height=130 + 24 * max(n_tests, 8) + 60 * (n_networks > 8),
        mark_shift=26,
        hovermode="closest",
        hoverdistance=400,
        xaxis=axis
        | _ticks(result.network_names, 24)
        | {"side": "top", "range": [-0.5, n_networks - 0.5]}
        | {"title": {"text": "Network"}},
        yaxis=axis | _ticks(result.tests, 40) | {"range": [n_tests - 0.5, -0.5], "title": {"text": "Test"}},
    )


def _ticks(names: tuple[str, ...], width: int) -> dict[str, object]:
    return {"tickvals": list(range(len(names))), "ticktext": [plain(name, width) for name in names]}
