"""Panels of named rows, side by side on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from ttt_core.figures import marks
from ttt_core.figures.style import figure, plain

_ROW, _GAP = 26, 86  # pixels


@dataclass(frozen=True)
class Panel:
    title: str
    rows: list[str]
    traces: list[marks.Trace]
    """Boxes and intervals, which set the scale, and anything else."""
    stars: list[str]
    shaded: Sequence[bool] = ()


def panel_figure(panels: Sequence[Panel], metric: str, simulated: bool, remark: str = "") -> go.Figure:
    """Up to three panels a line, all with equally many rows. `remark` follows each title."""
    rows, alone = len(panels[0].rows), len(panels) == 1
    across = 1 if alone else 2 if len(panels) in (2, 4) else 3
    tall = rows * (40 if alone and rows <= 10 else _ROW)
    height = -(-len(panels) // across) * (tall + _GAP) - _GAP
    ends = [end for panel in panels for trace in panel.traces for end in _ends(trace)]
    low, high = min(0, *ends), max(0.1, *ends)  # so that noise does not fill the axis
    span = [low - 0.03 * (high - low), high + (0.08 if alone else 0.16) * (high - low)]
    # Rows that are the same in every panel are named once a line. A long list is read from the top.
    named_once, long = all(panel.rows == panels[0].rows for panel in panels), alone and rows > 30
    traces, titles, bands, axes = [], [], [], {}
    for place, panel in enumerate(panels):
        number, (line, column) = str(place + 1) if place else "", divmod(place, across)
        x, y, top = f"x{number}", f"y{number}", 1 - line * (tall + _GAP) / height
        left = (column + (0 if alone else 0.05 if named_once else 0.44)) / across
        # Plotly hides a text that rounding has moved past the end of its axis.
        own = [*panel.traces, marks.star_marks(span[1] - 1e-4, panel.stars, "left")]
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in own]
        bands += [band | {"xref": f"{x} domain", "yref": y} for band in marks.leader_bands(panel.shaded)]
        scale = marks.axis((marks.METRICS if alone else marks.SYMBOLS)[metric], range=span, fixedrange=True)
        scale |= {"side": "top" if long else "bottom", "domain": [left, (column + 1) / across]}
        names = marks.row_axis(panel.rows, 44 if named_once else 24, showgrid=rows > 30)
        names |= {"automargin": named_once, "showticklabels": not (named_once and column)}
        axes[f"xaxis{number}"] = scale | {"anchor": y}
        axes[f"yaxis{number}"] = names | {"anchor": x, "domain": [max(0, top - tall / height), top]}
        title = plain(panel.title, 60 if alone else 32) + remark
        titles.append(marks.panel_title(title, left, top, yshift=22 if long else 0))
    layout = {"annotations": titles, "shapes": bands, "margin": {"l": 10, "r": 10, "t": 44, "b": 10}} | axes
    shift = 22 if long or not alone else 0
    return figure(traces, simulated=simulated, height=height + 100, hovermode="y", mark_shift=shift, **layout)


def _ends(trace: marks.Trace) -> list[float]:
    """The values that a trace's whiskers, bands or intervals reach."""
    if error := trace.get("error_x"):
        each = zip(trace["x"], error["arrayminus"], error["array"], strict=True)
        return [end for value, less, more in each for end in (value - less, value + more)]
    if base := trace.get("base"):
        return [*base, *(start + length for start, length in zip(base, trace["x"], strict=True))]
    return [*trace.get("lowerfence", ()), *trace.get("upperfence", ())]
