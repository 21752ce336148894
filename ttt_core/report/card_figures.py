"""The figures of a card and of a comparison: intervals, and observed against predicted."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.base.wording import with_interval
from ttt_core.figures import marks
from ttt_core.figures.glass_brain import network_brain
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, GREY, colours, figure, plain
from ttt_core.report.comparisons import clear
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.results.subgroups import ByLevel, cell_arrays, level_codes, level_label
from ttt_core.stats.intervals import Z_95

LEAST_IN_BIN, _MOST_BINS = 10, 10
_SYMBOLS = "circle", "square", "diamond", "triangle-up", "x"
FIT_LEGEND = (
    "Blue points are means of participants with similar predictions, with 95% intervals. They rise from "
    "left to right where a network predicts a test. On the dashed line, observed equals predicted."
)
LEVELS_LEGEND = (
    "r is the correlation of predicted with observed scores, and lines are 95% intervals. A filled point is "
    "clearly above 0, allowing for the number of groups."
)
BY_LEVEL_LEGEND = (
    "Large points are means of a group's participants with similar predictions. Where a finding holds within "
    "a group, that group's points rise from left to right."
)


def fit_figure(
    result: Result, network: str, test: str, participants: bool, column: str | None = None
) -> go.Figure:
    """Observed against predicted, as means of groups with similar predictions, and each person if asked.

    With a `column` of subgroups, each of its levels has its own colour and means.
    """
    observed, predicted = (one.mean(axis=0, dtype=np.float64) for one in cell_arrays(result, network, test))
    levels = result.sample.categories[column] if column else ""
    people = pd.DataFrame(
        {"x": predicted, "y": observed, "level": levels}, result.sample.scores.index
    ).dropna()
    shades = colours(level_codes(result.sample, column)[1]) if column else {"": ACCENT}
    points, means = [], []
    for place, (level, own) in enumerate(people.groupby("level")):
        colour = shades.get(str(level), GREY)
        named: marks.Trace = {}
        if column:
            named = {"name": plain(level_label(column, str(level)) or "not known", 24), "legendgroup": place}
        if participants:
            faint = {"color": colour if column else GREY, "size": 5, "opacity": 0.45}
            hover = map(plain, own.index)
            points.append(marks.scatter(own["x"], own["y"], hover, marker=faint, **named, showlegend=False))
        if len(own) >= LEAST_IN_BIN:
            n_bins = min(len(own) // LEAST_IN_BIN, max(_MOST_BINS // len(shades), 1))
            means.append(_means(own, n_bins, colour, _SYMBOLS[place % len(_SYMBOLS)], named))
    reach = [x for trace in (*points, *means) for x in trace["x"]] or [0]
    ends = min(reach), max(reach)
    diagonal = marks.line(ends, ends, width=1, dash="dash")
    titles = f"Predicted from {plain(network, 30)} (SD)", "Observed (SD)"
    x, y = (marks.axis(title, zeroline=False) for title in titles)
    layout = {"height": 340, "showlegend": True} if column else {"height": 300}
    return figure([diagonal, *points, *means], simulated=result.simulated, xaxis=x, yaxis=y, **layout)


def _means(people: pd.DataFrame, count: int, colour: str, symbol: str, named: marks.Trace) -> marks.Trace:
    bins = people.sort_values("x")[["x", "y"]].groupby(np.arange(len(people)) * count // len(people))
    means, errors = bins.mean().round(3), (Z_95 * bins["y"].sem()).round(3)
    hover = [f"Mean, n {size}" for size in bins.size()]
    bars = {"array": errors.tolist(), "color": colour, "thickness": 1.5, "width": 3}
    marker = {"color": colour, "size": 9, "symbol": symbol}
    return marks.scatter(means["x"], means["y"], hover, marker=marker, error_y=bars, **named)


def levels_figure(found: ByLevel, is_finding: bool, simulated: bool) -> go.Figure:
    """A forest plot, with a row for each level and one for all of them pooled."""
    table = found.table
    names = [*(level_label(found.column, level) for level in table["level"][:-1]), "Within all groups"]
    rows = [f"{name} (n = {n:,})" for name, n in zip(names, table["n"], strict=True)]
    return marks.forest(table, rows, table["holds"] & is_finding, "r", simulated)


def own_brain(result: Result, network: str) -> go.Figure:
    chosen = result.networks[place_of(result, "network", network)]
    brain = network_brain(centres_of(result), [chosen], simulated=result.simulated)
    return brain.update_layout(height=280, showlegend=False)


def difference_figure(pairs: pd.DataFrame, simulated: bool) -> go.Figure:
    """One entry less each of the others, from `comparisons.against`."""
    pairs = pairs.dropna(subset="difference")
    hover = [
        f"<b>{plain(row.b)}</b><br>{with_interval(row.difference, row.low, row.high)}"
        f"<br>p {row.p:.2g}, adjusted {row.q:.2g}"
        for row in pairs.itertuples()
    ]
    ends, marker = pairs[["difference", "low", "high"]], marks.filled_where(clear(pairs))
    trace = marks.intervals(ends, range(len(pairs)), hover, **marker)
    reach = max(0.05, pairs["high"].max(), -pairs["low"].min()) * 1.05
    title = f"R² of {plain(pairs['a'].iloc[0], 40)} less that of each row"
    x = marks.axis(title, range=[-reach, reach], fixedrange=True)
    return marks.row_figure([trace], pairs["b"], x, simulated, hovermode="y")
