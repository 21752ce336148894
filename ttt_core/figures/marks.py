"""The traces and axes that figures are made of, as plain dictionaries for `style.figure`.

Rows are numbered from 0 at the top. Hover texts and titles are Plotly markup: pass users' text through
`style.plain` first. Names on an axis are escaped here.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from ttt_core.base.wording import with_interval
from ttt_core.figures.style import ACCENT, GREY, figure, plain
from ttt_core.stats.power import Array

Trace = dict[str, Any]
METRICS = {"r2": "Variance predicted (R²)", "r": "Correlation of predicted and observed (r)"}
SYMBOLS = {"r2": "R²", "r": "r"}
R2_INTERVAL = ["r2", "r2_low", "r2_high"]
LEGEND: dict[str, Any] = {
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1.04, "yanchor": "bottom"},
}
MOST_NUMBERS = 600  # in a heatmap; beyond this, cells are too narrow for digits and the text too slow to draw


def scatter(x: ArrayLike, y: ArrayLike, hover: Iterable[str] | None = None, **style: Any) -> Trace:
    """Points, unless `mode` says otherwise. Only a trace with a `name` stands in the legend."""
    shown = {"hoverinfo": "skip"} if hover is None else {"hoverinfo": "text", "hovertext": list(hover)}
    trace = {"type": "scatter", "mode": "markers", "x": _short(x), "y": _short(y)}
    return trace | {"showlegend": "name" in style} | shown | style


def line(x: Any, y: Any, colour: str = GREY, width: float = 1.5, dash: str = "solid", **style: Any) -> Trace:
    return scatter(x, y, mode="lines", line={"color": colour, "width": width, "dash": dash}, **style)


def intervals(table: pd.DataFrame, y: ArrayLike, hover: Iterable[str], **marker: Any) -> Trace:
    """Points with horizontal intervals. The table's three columns are the value and its interval's ends."""
    value, low, high = table.to_numpy().T
    ends = {"array": _short(high - value), "arrayminus": _short(value - low), "symmetric": False}
    error = ends | {"color": GREY, "thickness": 1.4, "width": 3}
    return scatter(value, y, hover, marker={"size": 10} | marker, error_x=error)


def filled_where(claimed: ArrayLike) -> dict[str, list[str]]:
    """The marker of `intervals`: a filled blue point for a claim, and else a grey ring."""
    colour, symbol = np.where(claimed, ACCENT, GREY), np.where(claimed, "circle", "circle-open")
    return {"color": colour.tolist(), "symbol": symbol.tolist()}


def finding_intervals(table: pd.DataFrame, metric: str, hover: Sequence[str]) -> list[Trace]:
    """Bold intervals for rows of `findings`: a diamond if specific, a dot if found, or else a ring."""
    symbols = np.select([table["specific"], table["found"]], ["diamond", "circle"], "circle-open")
    ends, shades = table[[metric, f"{metric}_low", f"{metric}_high"]], np.where(table["found"], ACCENT, GREY)
    traces = []
    for shade in dict.fromkeys(shades.tolist()):
        rows = np.flatnonzero(shades == shade)
        marker = {
            "color": shade,
            "opacity": 1,
            "symbol": symbols[rows].tolist(),
            "size": np.where(table["specific"], 15, 10)[rows].tolist(),
        }
        trace = intervals(ends.iloc[rows], rows, [hover[row] for row in rows.tolist()], **marker)
        traces.append(bold(trace, shade))
    return traces


def bold(trace: Trace, colour: str) -> Trace:
    """`intervals` as the strongest mark of their rows."""
    return trace | {"error_x": trace["error_x"] | {"color": colour, "thickness": 3, "width": 0}}


def thin_boxes(repeats: Array, rows: ArrayLike) -> Trace:
    """The spread over repeats, below each row's interval."""
    return boxes(repeats, np.add(rows, 0.28), GREY, 0.18, line={"color": GREY, "width": 1})


def star_marks(x: ArrayLike, texts: Sequence[str], side: str) -> Trace:
    """A text for each row, to the left or right of `x`."""
    y = np.arange(len(texts)) + 0.15  # an asterisk sits high on its line
    style = {"mode": "text", "textposition": f"middle {side}", "textfont": {"size": 19}, "cliponaxis": False}
    return scatter(np.broadcast_to(x, y.shape), y, text=[f"  {text}" for text in texts]) | style


def bars(values: Collection[float], colour: str | list[str], **style: Any) -> Trace:
    """A horizontal bar for each row."""
    trace = {"type": "bar", "orientation": "h", "x": _short(values), "y": list(range(len(values)))}
    return trace | {"marker": {"color": colour}, "hovertemplate": "%{x:.3g}<extra></extra>"} | style


def boxes(
    samples: Array, positions: ArrayLike, colour: str, width: float, upright: bool = False, **style: Any
) -> Trace:
    """A box for each column of samples × boxes, without its NaNs.

    Whiskers reach the furthest values within 1.5 box lengths. With `boxpoints="outliers"` the values beyond
    them are drawn too.
    """
    filled = np.isfinite(samples).any(axis=0)
    samples, (along, at) = samples[:, filled], ("y", "x") if upright else ("x", "y")
    quantile = np.nanquantile if np.isnan(samples).any() else np.quantile  # the first is far slower
    low, median, high = quantile(samples, [0.25, 0.5, 0.75], axis=0)
    inside = np.abs(samples - (low + high) / 2) <= 2 * (high - low) + 1e-12
    parts = {"q1": low, "median": median, "q3": high, at: np.asarray(positions)[filled]}
    parts["lowerfence"] = samples.min(axis=0, where=inside, initial=np.inf)
    parts["upperfence"] = samples.max(axis=0, where=inside, initial=-np.inf)
    trace: Trace = {"type": "box", "orientation": "v" if upright else "h", "width": width, "boxpoints": False}
    trace |= {"line": {"color": colour, "width": 1.5}, "hoverinfo": "skip"}
    if style.get("boxpoints"):
        values = [_short(box[np.isfinite(box)]) for box in samples.T]
        trace |= {along: values, "marker": {"color": colour, "size": 3}, "hoverinfo": along}
    return trace | {name: _short(values) for name, values in parts.items()} | style


def cells(z: ArrayLike, scale: list[Any], low: float, high: float, label: str = "", **style: Any) -> Trace:
    """A heatmap of rows × columns, with a colour bar if it has a `label`."""
    trace = {"type": "heatmap", "z": _short(z), "colorscale": scale, "zmin": low, "zmax": high}
    # Plotly would write white digits on the fuller cells, and the dark theme's colour on the others.
    trace |= {"xgap": 2, "ygap": 2, "hoverinfo": "skip", "textfont": {"size": 12, "color": "#444"}}
    bar = {"lenmode": "pixels", "len": 260, "y": 1, "yanchor": "top", "thickness": 14, "outlinewidth": 0}
    key = {"colorbar": bar | {"title": {"text": label, "side": "right"}}} if label else {"showscale": False}
    return trace | key | style


def leader_bands(tied: Sequence[bool]) -> list[dict[str, Any]]:
    """Shading behind the rows that cannot be told from the leader."""
    ends = np.flatnonzero(np.diff([0, *tied, 0])).reshape(-1, 2) - 0.5
    style = {"type": "rect", "layer": "below", "fillcolor": "rgba(86,180,233,0.16)", "line": {"width": 0}}
    return [style | {"xref": "x domain", "x0": 0, "x1": 1, "y0": a, "y1": b} for a, b in ends.tolist()]


def axis(title: str, **style: Any) -> dict[str, Any]:
    return {"title": {"text": title}} | style


def name_axis(names: Collection[str], width: int, title: str = "", **style: Any) -> dict[str, Any]:
    """An axis with the names at 0, 1, …, each shortened to `width` characters."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name, width) for name in names]}
    fixed = {"range": [-0.55, len(names) - 0.45], "showgrid": False, "zeroline": False, "fixedrange": True}
    # The margin grows to fit the names, so Plotly need not measure each to see whether it must be hidden.
    return axis(title, ticklabeloverflow="allow") | ticks | fixed | style


def row_axis(names: Collection[str], width: int = 40, title: str = "", **style: Any) -> dict[str, Any]:
    """A y axis that lists the names from the top."""
    return name_axis(names, width, title, range=[len(names) - 0.45, -0.55], **style)


def r2_axis(table: pd.DataFrame) -> dict[str, Any]:
    """For the table's intervals. The scale holds 0 and has a least span, so that noise never looks strong."""
    span = [min(0, table["r2_low"].min()) - 0.01, max(0.1, table["r2_high"].max()) + 0.01]
    return axis(f"{METRICS['r2']}, with 95% interval", range=span, fixedrange=True)


def panel_title(text: str, x: float, y: float, **style: Any) -> dict[str, Any]:
    """An annotation whose lower left corner is at these shares of the figure."""
    place = {"xref": "paper", "x": x, "xanchor": "left", "yref": "paper", "y": y, "yanchor": "bottom"}
    return {"text": f"<b>{text}</b>", "showarrow": False} | place | style


def row_figure(
    traces: Sequence[Trace], rows: Collection[str], xaxis: dict[str, Any], simulated: bool, **layout: Any
) -> go.Figure:
    """A figure with named rows, as tall as they need."""
    height = 110 + max(len(rows), 3) * (30 if len(rows) < 10 else 24)
    layout = {"height": height, "xaxis": xaxis, "yaxis": row_axis(rows, 48)} | layout
    return figure(traces, simulated=simulated, **layout)


def forest(
    table: pd.DataFrame, rows: Sequence[str], claimed: ArrayLike, metric: str, simulated: bool, *more: Trace
) -> go.Figure:
    """A named row for each of the table's, with its interval. A point is filled where it is `claimed`."""
    ends = table[[metric, f"{metric}_low", f"{metric}_high"]].reset_index(drop=True).dropna()
    hover = [f"{SYMBOLS[metric]} {with_interval(*values)}" for values in ends.to_numpy().tolist()]
    trace = intervals(ends, ends.index, hover, **filled_where(np.asarray(claimed)[ends.index]))
    reach = [0, 0.25, *ends.to_numpy().ravel(), *(x for one in more for x in one["x"])]
    scale = axis(
        f"Prediction ({SYMBOLS[metric]})",
        range=[max(min(reach), -1) - 0.03, max(reach) + 0.03],
        fixedrange=True,
    )
    return row_figure([trace, *more], rows, scale, simulated, hovermode="y")


def _short(values: Any) -> list[Any]:
    """Five decimals keep a report small."""
    return np.asarray(values, dtype=np.float64).round(5).tolist()
