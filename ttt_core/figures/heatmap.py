"""Every network against every test."""

import numpy as np
import plotly.graph_objects as go

from ttt_core.figures.rankings import SYMBOLS, hover_texts
from ttt_core.figures.style import figure, plain
from ttt_core.results.result import Result
from ttt_core.stats.chance import stars

_MOST_NUMBERS = 600  # beyond this, cells are too narrow for digits and the text too slow to draw


def heatmap(result: Result, metric: str = "r2") -> go.Figure:
    """Tests are rows, numbered from 0 on the y axis, and networks are columns."""
    table, n_networks, n_tests = result.statistics, len(result.networks), len(result.tests)
    values = table[metric].to_numpy()
    # The scale starts at 0 and has a least span, so that noise never looks strong.
    top = max(values.max(), 0.05 if metric == "r2" else 0.25)
    numbers, marks = len(values) <= _MOST_NUMBERS, [stars(q) for q in table["q_tests"]]
    ink = np.where(values > 0.62 * top, "#fff", "#111").tolist()
    x, y = np.divmod(np.arange(len(values)), n_tests)
    cells = {
        "type": "heatmap",
        "z": values.reshape(n_networks, n_tests).T.round(4).tolist(),
        "colorscale": [[0, "#F1F5F9"], [0.5, "#6BAED6"], [1, "#08306B"]],
        **{"zmin": 0, "zmax": top, "xgap": 2, "ygap": 2, "hoverinfo": "skip"},
        "colorbar": {
            "title": {"text": SYMBOLS[metric]},
            **{"lenmode": "pixels", "len": 300, "y": 1, "yanchor": "top", "thickness": 14, "outlinewidth": 0},
        },
    }
    # A heatmap's cells cannot be selected, so points on top take the clicks.
    points: dict[str, object] = {"type": "scatter", "x": x.tolist(), "y": y.tolist(), "hoverinfo": "text"}
    points["hovertext"] = hover_texts(table, "q_tests")
    if numbers:
        texts = [f"{value:z.2f}{mark}" for value, mark in zip(values, marks, strict=True)]
        points |= {
            "mode": "markers+text",
            "text": texts,
            "textfont": {"color": ink},
            "marker": {"opacity": 0},
        }
    else:
        marker = {
            "symbol": "asterisk-open",
            "size": 7,
            "color": ink,
            "opacity": [int(bool(m)) for m in marks],
        }
        points |= {"mode": "markers", "marker": marker}
    title = (
        "Network" if numbers or not any(marks) else "Network (all levels of significance get one star here)"
    )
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
        | {"title": {"text": title}},
        yaxis=axis | _ticks(result.tests, 40) | {"range": [n_tests - 0.5, -0.5], "title": {"text": "Test"}},
    )


def _ticks(names: tuple[str, ...], width: int) -> dict[str, object]:
    return {"tickvals": list(range(len(names))), "ticktext": [plain(name, width) for name in names]}
