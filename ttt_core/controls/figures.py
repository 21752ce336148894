"""The controls' figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.figures import marks
from ttt_core.figures.style import ACCENT, CONTRAST, colours, figure, plain
from ttt_core.stats.chance import stars
from ttt_core.stats.power import Array

# Cells stay light enough for dark digits, which would otherwise take the theme's colour.
_DIVERGING, _INK = [[0, "#EE8B45"], [0.5, "#F4F4F4"], [1, "#4DA6DD"]], {"size": 12, "color": "#111"}
_GRID_PANELS = {
    "mean_r2": "Mean R²",
    "order_of_tests": "Order of tests (ρ)",
    "order_of_networks": "Order of networks (ρ)",
}


def cell_figure(cells: pd.DataFrame, label: str, least_span: float, simulated: bool) -> go.Figure:
    """A heatmap around 0. `cells` has a row, a column, `value`, `q` and `hover`, and may lack some cells.

    The first two columns' names are the axes' titles. The least span keeps noise from looking strong.
    """
    (y, rows), (x, columns) = (pd.factorize(cells[name]) for name in cells.columns[:2])
    top, numbers = max(least_span, cells["value"].abs().max()), len(cells) <= marks.MOST_NUMBERS
    grids = np.full((3, len(rows), len(columns)), "", dtype=object)
    grids[0] = np.nan
    for row, column, value, q, hover in zip(y, x, cells["value"], cells["q"], cells["hover"], strict=True):
        if np.isfinite(value):
            grids[:, row, column] = value, (f"{value:z.2f}" if numbers else "") + stars(q), hover
    trace = marks.cells(grids[0], _DIVERGING, -top, top, label, textfont=_INK, texttemplate="%{text}")
    trace |= {"text": grids[1].tolist(), "hovertext": grids[2].tolist()}
    few = len(columns) <= 8  # more have slanted names, which would run into the mark for simulated data
    return figure(
        [trace | {"hoverinfo": "text", "hoverongaps": False}],
        simulated=simulated,
        height=24 * max(len(rows), 8) + (130 if few else 220),
        mark_shift=26 if few else 0,
        xaxis=marks.name_axis(columns, 30, cells.columns[1], side="top" if few else "bottom"),
        yaxis=marks.row_axis(rows, 56, cells.columns[0]),
    )


def paired_figure(
    names: pd.Series, first: pd.Series, second: pd.Series, q: Sequence[float], simulated: bool
) -> go.Figure:
    """Two values of R² in each row, joined by a line. The series' names are the legend."""
    ends = np.column_stack([first, second, np.full(len(names), np.nan)])
    lines = marks.line(ends.ravel(), np.repeat(range(len(names)), 3))
    dots = _dots(first, names, ACCENT, "diamond"), _dots(second, names, CONTRAST, "circle")
    return _starred_rows([lines, *dots], names, ends[:, :2].max(axis=1), q, simulated)


def runs_figure(table: pd.DataFrame, first: str, second: str, simulated: bool) -> go.Figure:
    """Each network and test's R² from one set of runs against the other. Clear differences are filled."""
    values = table[["r2_first", "r2_second"]].to_numpy()
    span = [min(values.min(), 0) - 0.01, max(values.max(), 0.05) + 0.01]
    traces = [marks.line(span, span, dash="dot", name="Equal R²")]
    for name, colour in colours(list(table["network"].unique())).items():
        own = table[table["network"] == name]
        hover = [
            f"<b>{plain(row.test)}</b> from {plain(name)}<br>R² {row.r2_first:.3f} against "
            f"{row.r2_second:.3f}, adjusted p {row.q:.3g}"
            for row in own.itertuples()
        ]
        symbols = np.where(own["clear"], "circle", "circle-open").tolist()
        marker = {"color": colour, "symbol": symbols, "size": 9, "line": {"width": 1.5, "color": colour}}
        agreement = own["rank_correlation"].iloc[0]
        label = plain(name, 30) + ("" if np.isnan(agreement) else f" (rankings: ρ {agreement:z.2f})")
        traces.append(marks.scatter(own["r2_second"], own["r2_first"], hover, name=label, marker=marker))
    y, x = (marks.axis(f"R² from {plain(runs, 60)}", range=span) for runs in (first, second))
    legend = {"title": {"text": "Filled: a clear difference"}}
    return figure(traces, simulated=simulated, height=500, showlegend=True, legend=legend, xaxis=x, yaxis=y)


def grid_figure(table: pd.DataFrame, sigma: float, ridge: float, simulated: bool) -> go.Figure:
    """A panel of σ × λ for each of the table's measures, with a frame round the given setting."""
    measures = [name for name in _GRID_PANELS if name in table]
    traces, axes, titles = [], {}, []
    for place, name in enumerate(measures):
        grid = table.pivot(index="ridge", columns="sigma", values=name)
        number, left = str(place + 1) if place else "", place / len(measures)
        top, digits = (max(0.05, grid.abs().max(axis=None)), 3) if name == "mean_r2" else (1, 2)
        cells = marks.cells(grid, _DIVERGING, -top, top, textfont=_INK, texttemplate=f"%{{z:.{digits}f}}")
        x = grid.columns.get_loc(sigma) + np.array([-1, 1, 1, -1, -1]) / 2
        y = grid.index.get_loc(ridge) + np.array([-1, -1, 1, 1, -1]) / 2
        frame = marks.line(x, y, CONTRAST, 3)
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in (cells, frame)]
        sigmas, ridges = ([f"{value:g}" for value in values] for values in (grid.columns, grid.index))
        domain = [left + 0.05, left + 1 / len(measures) - 0.02]
        axes[f"xaxis{number}"] = marks.name_axis(
            sigmas, 12, "Kernel scale σ", anchor=f"y{number}", domain=domain
        )
        axes[f"yaxis{number}"] = marks.name_axis(ridges, 12, "Ridge λ", anchor=f"x{number}")
        titles.append(marks.panel_title(_GRID_PANELS[name], domain[0], 1))
    layout = {"annotations": titles, "margin": {"l": 10, "r": 10, "t": 54, "b": 10}} | axes
    return figure(traces, simulated=simulated, height=380, mark_shift=24, **layout)


def _dots(r2: pd.Series, rows: pd.Series, colour: str, symbol: str) -> marks.Trace:
    hover = [f"<b>{plain(row)}</b><br>{r2.name}: {value:.3f}" for row, value in zip(rows, r2, strict=True)]
    marker = {"color": colour, "symbol": symbol, "size": 10}
    return marks.scatter(r2, range(len(r2)), hover, name=r2.name, marker=marker)


def _starred_rows(
    traces: list[marks.Trace], rows: pd.Series, right: Array, q: Sequence[float], simulated: bool
) -> go.Figure:
    starred = marks.star_marks(right, [stars(one) for one in q], "right")
    x, margin = marks.axis(marks.METRICS["r2"], rangemode="tozero"), {"l": 10, "r": 30, "t": 44, "b": 10}
    return marks.row_figure([*traces, starred], rows, x, simulated, margin=margin, **marks.LEGEND)
