"""Ranked box plots: tests within a network (the paper's Figure 1) and networks within a test (Figure 2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.figures.style import GREY, colours, figure, plain
from ttt_core.results.ranking import OTHER, Side, names_of, ranked, standing
from ttt_core.results.result import Result
from ttt_core.stats.chance import stars
from ttt_core.stats.power import Array

Trace = dict[str, Any]
METRICS = {"r2": "Variance predicted (R²)", "r": "Correlation of predicted and observed (r)"}
SYMBOLS = {"r2": "R²", "r": "r"}
_ROW, _GAP = 26, 86  # pixels


def ranking_figure(result: Result, by: Side, names: Sequence[str], metric: str = "r2") -> go.Figure:
    """A panel for each named network or test, all on one scale."""
    rows = len(names_of(result, OTHER[by]))
    across = 1 if len(names) == 1 else 2 if len(names) in (2, 4) else 3
    down, row_height = -(-len(names) // across), _ROW if rows > 10 or across > 1 else 40
    height = down * (rows * row_height + _GAP) - _GAP
    tables = [ranked(result, by, name, metric) for name in names]
    panels = [_panel(result, table, by, metric) for table in tables]
    low = min(0, *(reach[0] for _, reach in panels))
    high = max(0.02, *(reach[1] for _, reach in panels))
    span = [low - 0.03 * (high - low), high + (0.16 if across > 1 else 0.08) * (high - low)]
    traces, titles, bands, axes = [], [], [], {}
    for place, (name, table, (own, _)) in enumerate(zip(names, tables, panels, strict=True)):
        number = str(place + 1) if place else ""
        line, column = divmod(place, across)
        left = (column + 0.44) / across if across > 1 else 0
        top = 1 - line * (rows * row_height + _GAP) / height
        own.append(_stars(table, by, span[1]))
        if rows > 1 and not result.partial:
            tied = standing(result, by, name)["tied_with_leader"].loc[table.index]
            bands += leader_bands(tied.tolist(), number)
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in own]
        axes[f"xaxis{number}"] = {
            **{
                "domain": [left, (column + 1) / across],
                "anchor": f"y{number}",
                "range": span,
                "fixedrange": True,
            },
            "title": {"text": METRICS[metric] if across == 1 else SYMBOLS[metric]},
            "side": "top" if rows > 30 and across == 1 else "bottom",  # a long list is read from the top
        }
        axes[f"yaxis{number}"] = {
            **{"domain": [max(0, top - rows * row_height / height), top], "anchor": f"x{number}"},
            **{"range": [rows - 0.4, -0.6], "fixedrange": True, "zeroline": False, "showgrid": rows > 30},
            "tickvals": list(range(rows)),
            "ticktext": [plain(text, 44 if across == 1 else 24) for text in table[OTHER[by]]],
            "automargin": across == 1,
        }
        title = plain(name, 60 if across == 1 else 32) + (" (partial)" if result.partial else "")
        titles.append(
            {"text": f"<b>{title}</b>", "showarrow": False, "xref": "paper", "x": left, "xanchor": "left"}
            | {"yref": "paper", "y": top, "yanchor": "bottom", "yshift": 22 * (rows > 30 and across == 1)}
        )
    return figure(
        traces,
        simulated=result.simulated,
        height=height + 100,
        annotations=titles,
        shapes=bands,
        hovermode="y",
        mark_shift=22 if rows > 30 or across > 1 else 0,
        margin={"l": 10, "r": 10, "t": 44, "b": 10},
        **axes,
    )


def leader_bands(tied: Sequence[bool], panel: str = "") -> list[dict[str, Any]]:
    """Shading behind the rows, numbered from 0, that cannot be told from the leader."""
    ends = np.flatnonzero(np.diff([0, *tied, 0])).reshape(-1, 2) - 0.5
    style = {"type": "rect", "layer": "below", "fillcolor": "rgba(86,180,233,0.16)", "line": {"width": 0}}
    across = {"xref": f"x{panel} domain", "x0": 0, "x1": 1, "yref": f"y{panel}"}
    return [style | across | {"y0": start, "y1": end} for start, end in ends.tolist()]


def hover_texts(table: pd.DataFrame, q_column: str) -> list[str]:
    columns = ["test", "network", "n", "r2", "r2_low", "r2_high", "r", "p", q_column]
    return [
        f"<b>{plain(test)}</b> from {plain(network)}<br>R² {r2:.3f} (95% interval {low:.3f} to {high:.3f})"
        f"<br>r {r:.2f}, {n} participants" + ("" if np.isnan(p) else f"<br>p {p:.3g}, adjusted {q:.3g}")
        for test, network, n, r2, low, high, r, p, q in zip(
            *(table[name].tolist() for name in columns), strict=True
        )
    ]


def box_trace(samples: Array, positions: Array, colour: str, width: float) -> Trace:
    """Horizontal boxes from samples × boxes. Whiskers reach the furthest values within 1.5 box lengths."""
    low, median, high = np.quantile(samples, [0.25, 0.5, 0.75], axis=0)
    inside = np.abs(samples - (low + high) / 2) <= 2 * (high - low) + 1e-12
    parts = {"q1": low, "median": median, "q3": high, "y": positions}
    parts["lowerfence"] = samples.min(axis=0, where=inside, initial=np.inf)
    parts["upperfence"] = samples.max(axis=0, where=inside, initial=-np.inf)
    style = {"type": "box", "orientation": "h", "width": width, "boxpoints": False, "hoverinfo": "skip"}
    return (
        style
        | {"line": {"color": colour, "width": 1.5}}
        | {k: np.round(v, 5).tolist() for k, v in parts.items()}
    )


def _panel(
    result: Result, table: pd.DataFrame, by: Side, metric: str
) -> tuple[list[Trace], tuple[float, float]]:
    """A panel's traces, and how far they reach to the left and right."""
    cells, y = table.index.to_numpy(), np.arange(len(table))
    values, null = (
        stored.reshape(len(stored), len(result.statistics))[:, cells]
        for stored in (getattr(result.arrays, metric), getattr(result.arrays, f"null_{metric}"))
    )
    colour = table["test"].map(colours(result.tests)).to_numpy()
    traces: list[Trace] = [box_trace(null, y - 0.3, GREY, 0.26) | {"opacity": 0.55}] if len(null) else []
    traces += [
        box_trace(values[:, colour == one], y[colour == one] - 0.02, one, 0.42)
        for one in dict.fromkeys(colour)
    ]
    mean, low, high = (table[column].to_numpy() for column in (metric, f"{metric}_low", f"{metric}_high"))
    reach = (
        min(low.min(), *(min(t["lowerfence"]) for t in traces)),
        max(high.max(), *(max(t["upperfence"]) for t in traces)),
    )
    bars = {"array": (high - mean).round(5).tolist(), "arrayminus": (mean - low).round(5).tolist()}
    traces.append(
        {"type": "scatter", "mode": "markers", "x": mean.round(5).tolist(), "y": (y + 0.3).tolist()}
        | {"marker": {"color": colour.tolist(), "size": 5}}
        | {"error_x": bars | {"symmetric": False, "color": "#777", "thickness": 1.2, "width": 2.5}}
        | {"hovertext": hover_texts(table, f"q_{OTHER[by]}s"), "hoverinfo": "text"}
    )
    return traces, reach


def _stars(table: pd.DataFrame, by: Side, right: float) -> Trace:
    marks = [stars(q) for q in table[f"q_{OTHER[by]}s"]]
    place = {
        "x": [right] * len(marks),
        "y": [row + 0.15 for row in range(len(marks))],
        "textposition": "middle left",
        "textfont": {"size": 19},
    }
    return {"type": "scatter", "mode": "text", "name": "stars", "text": marks, "hoverinfo": "skip"} | place
