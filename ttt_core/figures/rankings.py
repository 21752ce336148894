"""Ranked box plots: tests within a network (the paper's Figure 1) and networks within a test (Figure 2)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.base.wording import with_interval
from ttt_core.figures import marks
from ttt_core.figures.panels import Panel, panel_figure
from ttt_core.figures.style import GREY, colours, plain
from ttt_core.results.ranking import OTHER, Side, ranked, standing
from ttt_core.results.result import Result
from ttt_core.stats.chance import stars


def ranking_figure(result: Result, by: Side, names: Sequence[str], metric: str = "r2") -> go.Figure:
    """Draw the tests of a network, or the networks of a test, as ranked box plots.

    Parameters
    ----------
    result : Result
        The analysis.
    by : {"network", "test"}
        What each panel is about. Its rows are the tests or the networks, best first.
    names : sequence of str
        The networks or tests that get a panel. All panels share one scale.
    metric : {"r2", "r"}, default="r2"
        The measure that is drawn and ranked by.

    Returns
    -------
    plotly.graph_objects.Figure
        Each row has a box over the repeats, its 95% interval, a grey box over the permutations and stars.
    """
    panels = [_panel(result, by, name, metric) for name in names]
    return panel_figure(panels, metric, result.simulated, " (partial)" if result.partial else "")


def hover_texts(table: pd.DataFrame, q_column: str) -> list[str]:
    columns = ["test", "network", "n", "r", "p", q_column, *marks.R2_INTERVAL]
    return [
        f"<b>{plain(test)}</b> from {plain(network)}<br>R² {with_interval(*r2)}"
        f"<br>r {r:.2f}, {n} participants" + ("" if np.isnan(p) else f"<br>p {p:.3g}, adjusted {q:.3g}")
        for test, network, n, r, p, q, *r2 in zip(*(table[name].tolist() for name in columns), strict=True)
    ]


def _panel(result: Result, by: Side, name: str, metric: str) -> Panel:
    table, q_column = ranked(result, by, name, metric), f"q_{OTHER[by]}s"
    cells, y = table.index.to_numpy(), np.arange(len(table))
    values, null = (
        stored.reshape(len(stored), len(result.statistics))[:, cells]
        for stored in (getattr(result.arrays, metric), getattr(result.arrays, f"null_{metric}"))
    )
    colour = table["test"].map(colours(result.tests)).to_numpy()
    traces = [marks.boxes(null, y - 0.3, GREY, 0.26, opacity=0.55)] if len(null) else []
    traces += [
        marks.boxes(values[:, colour == one], y[colour == one], one, 0.42) for one in np.unique(colour)
    ]
    ends, hover = table[[metric, f"{metric}_low", f"{metric}_high"]], hover_texts(table, q_column)
    traces.append(marks.intervals(ends, y + 0.3, hover, color=colour.tolist(), size=5))
    compared = len(table) > 1 and not result.partial
    tied = standing(result, by, name)["tied_with_leader"].loc[table.index].tolist() if compared else []
    return Panel(name, table[OTHER[by]].tolist(), traces, [stars(q) for q in table[q_column]], tied)
