"""The figures of a card and of a comparison: intervals, and observed against predicted."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.base.wording import with_interval
from ttt_core.figures import marks
from ttt_core.figures.glass_brain import network_brain
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, GREY, figure, plain
from ttt_core.report.comparisons import clear
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.stats.intervals import Z_95

LEAST_IN_BIN, _MOST_BINS = 10, 10
FIT_LEGEND = (
    "Blue points are means of participants with similar predictions, with 95% intervals. They rise from "
    "left to right where a network predicts a test. On the dashed line, observed equals predicted."
)


def fit_figure(result: Result, network: str, test: str, participants: bool) -> go.Figure:
    """Observed against predicted, as means of groups with similar predictions, and each person if asked."""
    row, column = place_of(result, "network", network), place_of(result, "test", test)
    observed = result.arrays.observed[:, column].mean(axis=0, dtype=np.float64)
    predicted = result.arrays.predicted[:, row, column].mean(axis=0, dtype=np.float64)
    people = pd.DataFrame({"x": predicted, "y": observed}, result.sample.participants).dropna()
    count = int(np.clip(len(people) // LEAST_IN_BIN, 1, _MOST_BINS))
    bins = people.sort_values("x").groupby(np.arange(len(people)) * count // len(people))
    means, errors, people = bins.mean().round(3), (Z_95 * bins["y"].sem()).round(3), people.round(3)
    ends = (people if participants else means)["x"].agg(["min", "max"])
    traces = [marks.line(ends, ends, width=1, dash="dash")]
    if participants:
        faint = {"color": GREY, "size": 5, "opacity": 0.45}
        traces.append(marks.scatter(people["x"], people["y"], map(plain, people.index), marker=faint))
    hover = [f"Mean of {size} participants" for size in bins.size()]
    bars = {"array": errors.tolist(), "color": ACCENT, "thickness": 1.5, "width": 3}
    traces.append(
        marks.scatter(means["x"], means["y"], hover, marker={"color": ACCENT, "size": 9}, error_y=bars)
    )
    titles = f"Predicted from {plain(network, 30)} (SD)", "Observed (SD)"
    x, y = (marks.axis(title, zeroline=False) for title in titles)
    return figure(traces, simulated=result.simulated, height=300, xaxis=x, yaxis=y)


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
    colour, symbol = np.where(clear(pairs), ACCENT, GREY), np.where(clear(pairs), "circle", "circle-open")
    marker = {"color": colour.tolist(), "symbol": symbol.tolist()}
    trace = marks.intervals(pairs[["difference", "low", "high"]], range(len(pairs)), hover, **marker)
    reach = max(0.05, pairs["high"].max(), -pairs["low"].min()) * 1.05
    title = f"R² of {plain(pairs['a'].iloc[0], 40)} less that of each row"
    x = marks.axis(title, range=[-reach, reach], fixedrange=True)
    return marks.row_figure([trace], pairs["b"], x, simulated, hovermode="y")
