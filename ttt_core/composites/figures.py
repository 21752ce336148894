"""A composite in each network and on the brain, and composites side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.composites.evaluate import Evaluation
from ttt_core.figures.glass_brain import value_brain
from ttt_core.figures.rankings import METRICS
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, CONTRAST, GREY, colours, figure, named_rows, plain

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")


def interval_trace(table: pd.DataFrame, y: Any, labels: Sequence[str], **marker: Any) -> dict[str, Any]:
    """Points with their intervals, from the columns `r2`, `r2_low`, `r2_high` and `n`."""
    r2, low, high, n = (table[column].to_numpy() for column in ("r2", "r2_low", "r2_high", "n"))
    hover = [
        f"<b>{plain(label)}</b><br>R² {one:.3f} (95% interval {start:.3f} to {end:.3f})<br>{count} "
        "participants"
        for label, one, start, end, count in zip(labels, r2, low, high, n, strict=True)
    ]
    bars = {"array": (high - r2).round(5).tolist(), "arrayminus": (r2 - low).round(5).tolist()}
    return (
        {"type": "scatter", "mode": "markers", "x": r2.round(5).tolist(), "y": np.asarray(y).tolist()}
        | {"marker": {"size": 10} | marker, "hovertext": hover, "hoverinfo": "text"}
        | {"error_x": bars | {"symmetric": False, "color": GREY, "thickness": 1.4, "width": 3}}
    )


def row_axis(labels: Sequence[str], width: int = 36) -> dict[str, Any]:
    return named_rows(labels, width) | {"range": [len(labels) - 0.4, -0.6], "showgrid": False}


def r2_axis() -> dict[str, Any]:
    return {
        "title": {"text": f"{METRICS['r2']}, with 95% interval"},
        "rangemode": "tozero",
        "fixedrange": True,
    }


def networks_figure(table: pd.DataFrame, network: str | None, simulated: bool) -> go.Figure:
    """From `Evaluation.table` or `Look.table`, with one network picked out."""
    names = table["network"].tolist()
    fills = [CONTRAST if name == network else ACCENT for name in names]
    symbols = ["diamond" if name == network else "circle" for name in names]
    trace = interval_trace(table, range(len(names)), names, color=fills, symbol=symbols)
    height = 90 + len(names) * (30 if len(names) < 10 else 22)
    return figure([trace], simulated=simulated, height=height, xaxis=r2_axis(), yaxis=row_axis(names))


def steps_figure(changes: pd.DataFrame, network: str, simulated: bool) -> go.Figure:
    """From `Advice.changes`: what adding or removing each test would do."""
    possible = changes.dropna()
    labels = (possible["action"].str.title() + " " + possible["test"]).tolist()
    bars = {"type": "bar", "orientation": "h", "x": possible["change"].round(5).tolist(), "hoverinfo": "x"}
    fills = np.where(possible["action"] == "add", ACCENT, CONTRAST).tolist()
    return figure(
        [bars | {"y": list(range(len(labels))), "marker": {"color": fills}}],
        simulated=simulated,
        height=90 + 22 * len(labels),
        xaxis={"title": {"text": f"Change in R² for {plain(network, 40)}"}, "fixedrange": True},
        yaxis=row_axis(labels, 44),
    )


def comparison_figure(evaluations: Sequence[Evaluation]) -> go.Figure:
    """Named composites side by side, in each network."""
    result, count = evaluations[0].result, len(evaluations)
    names, rows = [one.composite.name for one in evaluations], np.arange(len(result.networks))
    colour = colours(names)
    traces = [
        interval_trace(
            one.table,
            rows + 0.75 * ((place + 0.5) / count - 0.5),
            [f"{name} from {network}" for network in result.network_names],
            color=colour[name],
            symbol=_SYMBOLS[place % len(_SYMBOLS)],
        )
        | {"name": plain(name, 40)}
        for place, (name, one) in enumerate(zip(names, evaluations, strict=True))
    ]
    return figure(
        traces,
        simulated=result.simulated,
        height=100 + len(rows) * (16 + 14 * count),
        xaxis=r2_axis(),
        yaxis=row_axis(result.network_names),
        showlegend=True,
    )


def composite_brain(evaluation: Evaluation) -> go.Figure:
    result = evaluation.result
    values = dict(zip(result.network_names, evaluation.r2.mean(axis=0).tolist(), strict=True))
    return value_brain(centres_of(result), result.networks, values, "R²", simulated=result.simulated)
