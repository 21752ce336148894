"""The controls' figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.figures.rankings import METRICS, Trace, box_trace
from ttt_core.figures.style import ACCENT, CONTRAST, GREY, colours, figure, plain
from ttt_core.stats.chance import stars
from ttt_core.stats.power import Array

# Cells stay light enough for dark digits, which would otherwise take the theme's colour.
_DIVERGING, _INK = [[0, "#EE8B45"], [0.5, "#F4F4F4"], [1, "#4DA6DD"]], "#111"
_MOST_NUMBERS = 600  # beyond this, cells are too narrow for digits
_GRID_PANELS = {
    "mean_r2": "Mean R²",
    "order_of_tests": "Order of tests (ρ)",
    "order_of_networks": "Order of networks (ρ)",
}
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


def cell_figure(cells: pd.DataFrame, label: str, least_span: float, simulated: bool) -> go.Figure:
    """A heatmap around 0. `cells` has a row, a column, `value`, `q` and `hover`, and may lack some cells.

    The first two columns' names are the axes' titles. The least span keeps noise from looking strong.
    """
    (y, rows), (x, columns) = (pd.factorize(cells[name]) for name in cells.columns[:2])
    top, numbers = max(least_span, cells["value"].abs().max()), len(cells) <= _MOST_NUMBERS
    grids = np.full((3, len(rows), len(columns)), "", dtype=object)
    grids[0] = None
    for row, column, value, q, hover in zip(y, x, cells["value"], cells["q"], cells["hover"], strict=True):
        if np.isfinite(value):
            grids[:, row, column] = round(value, 4), f"{value:z.2f}" * numbers + stars(q), hover
    trace = {"type": "heatmap", "colorscale": _DIVERGING, "zmin": -top, "zmax": top, "xgap": 2, "ygap": 2}
    trace |= dict(zip(("z", "text", "hovertext"), grids.tolist(), strict=True))
    few = len(columns) <= 8  # more have slanted names, which would run into the mark for simulated data
    bar = {"lenmode": "pixels", "len": 260, "y": 1, "yanchor": "top", "thickness": 14, "outlinewidth": 0}
    trace |= {
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": _INK},
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    trace["colorbar"] = bar | {"title": {"text": label, "side": "right"}}
    return figure(
        [trace],
        simulated=simulated,
        height=130 + 24 * max(len(rows), 8) + 90 * (not few),
        mark_shift=26 * few,
        xaxis=_names(columns, 30) | {"title": {"text": cells.columns[1]}, "side": "top" if few else "bottom"},
        yaxis=_rows(rows) | {"title": {"text": cells.columns[0]}},
    )


def random_sets_figure(table: pd.DataFrame, random: Array, simulated: bool) -> go.Figure:
    """One network's rows of the control's table, against `random`: sets × those rows."""
    order = np.argsort(-table["r2"].to_numpy(), kind="stable")
    table, y = table.iloc[order], np.arange(len(table), dtype=np.float64)
    boxes = box_trace(random[:, order], y, GREY, 0.55) | {"name": "Random sets of the same size"}
    own = _dots(table["r2"], y, plain(table["network"].iloc[0], 40), ACCENT, "diamond", table["test"])
    own |= {
        "mode": "markers+text",
        "text": [f" {stars(p)}" for p in table["p_adjusted"].where(table["special"])],
    }
    own |= {"textposition": "middle right", "textfont": {"size": 17}, "cliponaxis": False}
    return _by_row([boxes, own], table["test"], METRICS["r2"], simulated)


def paired_figure(
    names: pd.Series, first: pd.Series, second: pd.Series, q: Sequence[float], simulated: bool
) -> go.Figure:
    """Two values of R² in each row, joined by a line. The series' names are the legend."""
    y = np.arange(len(names))
    ends = np.column_stack([first, second, np.full(len(y), np.nan)]).round(5)
    lines = {"type": "scatter", "mode": "lines", "x": ends.ravel().tolist(), "y": np.repeat(y, 3).tolist()}
    lines |= {"line": {"color": GREY, "width": 1.5}, "hoverinfo": "skip", "showlegend": False}
    marks = {"type": "scatter", "mode": "text", "x": ends[:, :2].max(axis=1).tolist(), "y": y.tolist()}
    marks |= {"text": [f"  {stars(one)}" for one in q], "textposition": "middle right", "cliponaxis": False}
    marks |= {"textfont": {"size": 17}, "hoverinfo": "skip", "showlegend": False}
    dots = [
        _dots(values, y, str(values.name), colour, symbol, names)
        for values, colour, symbol in ((first, ACCENT, "diamond"), (second, CONTRAST, "circle"))
    ]
    return _by_row([lines, *dots, marks], names, METRICS["r2"], simulated)


def runs_figure(table: pd.DataFrame, first: str, second: str, simulated: bool) -> go.Figure:
    """Each network and test's R² from one set of runs against the other. Clear differences are filled."""
    values = table[["r2_first", "r2_second"]].to_numpy()
    span = [min(values.min(), 0) - 0.01, max(values.max(), 0.05) + 0.01]
    same = {"type": "scatter", "mode": "lines", "x": span, "y": span, "name": "Equal R²", "hoverinfo": "skip"}
    traces: list[Trace] = [same | {"line": {"color": GREY, "dash": "dot", "width": 1.5}}]
    for name, colour in colours(list(table["network"].unique())).items():
        own = table[table["network"] == name]
        hover = [
            f"<b>{plain(row.test)}</b> from {plain(name)}<br>R² {row.r2_first:.3f} against "
            f"{row.r2_second:.3f}, adjusted p {row.q:.3g}"
            for row in own.itertuples()
        ]
        symbols = np.where(own["clear"], "circle", "circle-open").tolist()
        label, agreement = plain(name, 30), own["rank_correlation"].iloc[0]
        traces.append(
            {"type": "scatter", "mode": "markers", "hovertext": hover, "hoverinfo": "text"}
            | {"x": own["r2_second"].round(5).tolist(), "y": own["r2_first"].round(5).tolist()}
            | {"name": label + ("" if np.isnan(agreement) else f" (rankings: ρ {agreement:z.2f})")}
            | {
                "marker": {
                    "color": colour,
                    "symbol": symbols,
                    "size": 9,
                    "line": {"width": 1.5, "color": colour},
                }
            }
        )
    axes = {
        axis: {"title": {"text": f"R² from {plain(runs, 60)}"}, "range": span}
        for axis, runs in (("yaxis", first), ("xaxis", second))
    }
    legend = {"title": {"text": "Filled: a clear difference"}}
    return figure(traces, simulated=simulated, height=500, showlegend=True, legend=legend, **axes)


def grid_figure(table: pd.DataFrame, sigma: float, ridge: float, simulated: bool) -> go.Figure:
    """A panel of σ × λ for each of the table's measures, with a frame round the given setting."""
    measures = [name for name in _GRID_PANELS if name in table]
    traces, layout, titles = [], {}, []
    for place, name in enumerate(measures):
        grid, number = (
            table.pivot(index="ridge", columns="sigma", values=name),
            str(place + 1) if place else "",
        )
        top = max(0.05, grid.abs().max(axis=None)) if name == "mean_r2" else 1
        axes = {"xaxis": f"x{number}", "yaxis": f"y{number}", "hoverinfo": "skip"}
        traces.append(
            {"type": "heatmap", "z": grid.to_numpy().round(4).tolist(), "colorscale": _DIVERGING, **axes}
            | {
                "zmin": -top,
                "zmax": top,
                "showscale": False,
                "xgap": 2,
                "ygap": 2,
                "textfont": {"size": 14, "color": _INK},
            }
            | {"texttemplate": "%{z:.3f}" if name == "mean_r2" else "%{z:.2f}"}
        )
        x, y = grid.columns.get_loc(sigma), grid.index.get_loc(ridge)
        frame: Trace = {
            "x": [x + side / 2 for side in (-1, 1, 1, -1, -1)],
            "y": [y + side / 2 for side in (-1, -1, 1, 1, -1)],
        }
        traces.append(
            frame | axes | {"type": "scatter", "mode": "lines", "line": {"color": CONTRAST, "width": 3}}
        )
        left = place / len(measures)
        for axis, values, title, more in (
            ("x", grid.columns, "Kernel scale σ", {"domain": [left + 0.05, left + 1 / len(measures) - 0.02]}),
            ("y", grid.index, "Ridge λ", {}),
        ):
            layout[f"{axis}axis{number}"] = (
                _names([f"{value:g}" for value in values], 12)
                | {"title": {"text": title}, "anchor": f"{'y' if axis == 'x' else 'x'}{number}", **more}
                | {"range": [-0.55, len(values) - 0.45]}
            )
        titles.append(
            {
                "text": f"<b>{_GRID_PANELS[name]}</b>",
                "showarrow": False,
                "xanchor": "left",
                "yanchor": "bottom",
            }
            | {"xref": "paper", "x": left + 0.05, "yref": "paper", "y": 1}
        )
    margin = {"l": 10, "r": 10, "t": 54, "b": 10}
    return figure(
        traces, simulated=simulated, height=380, annotations=titles, mark_shift=24, margin=margin, **layout
    )


def _dots(values: pd.Series, y: Any, name: str, colour: str, symbol: str, rows: pd.Series) -> Trace:
    hover = [f"<b>{plain(row)}</b><br>{name}: {value:.3f}" for row, value in zip(rows, values, strict=True)]
    return (
        {"type": "scatter", "mode": "markers", "x": values.round(5).tolist(), "y": y.tolist(), "name": name}
        | {"marker": {"color": colour, "symbol": symbol, "size": 10}}
        | {"hovertext": hover, "hoverinfo": "text"}
    )


def _by_row(traces: list[Trace], rows: pd.Series, label: str, simulated: bool) -> go.Figure:
    return figure(
        traces,
        simulated=simulated,
        height=130 + 26 * max(len(rows), 4),
        showlegend=True,
        legend=_LEGEND,
        margin={"l": 10, "r": 30, "t": 44, "b": 10},
        xaxis={"title": {"text": label}, "rangemode": "tozero"},
        yaxis=_rows(rows),
    )


def _rows(names: Any) -> dict[str, Any]:
    return _names(names, 56) | {"range": [len(names) - 0.5, -0.5]}


def _names(names: Any, width: int) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name, width) for name in names]}
    return ticks | {"showgrid": False, "zeroline": False, "fixedrange": True}
