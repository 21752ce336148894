"""Ranked box plots: tests within a network (the paper's Figure 1) and networks within a test (Figure 2)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.base.wording import STARS, with_interval
from ttt_core.figures import marks
from ttt_core.figures.panels import Panel, panel_figure
from ttt_core.figures.style import GREY, GRID, plain
from ttt_core.results.ranking import OTHER, Side, standing
from ttt_core.results.result import Result
from ttt_core.results.verdict_sentences import MARKS
from ttt_core.results.verdicts import findings, untested
from ttt_core.stats.chance import stars


def ranking_figure(
    result: Result, by: Side, names: Sequence[str], metric: str = "r2", published: bool = False
) -> go.Figure:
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
    published : bool, default=False
        Add the paper's stars, and its grey boxes over the permutations.

    Returns
    -------
    plotly.graph_objects.Figure
        Each row has its 95% interval, a box over the repeats, and the range of random networks if known.
    """
    panels = [_panel(result, by, name, metric, published) for name in names]
    return panel_figure(panels, metric, result.simulated, " (partial)" if result.partial else "")


def hover_texts(table: pd.DataFrame) -> list[str]:
    """For rows of `findings`."""
    claims = np.select([table["specific"], table["found"]], ["Specific", "Better than chance"], "Not found")
    columns = ["test", "network", "n", "r", "q_table", *marks.R2_INTERVAL]
    return [
        f"<b>{plain(test)}</b> from {plain(network)}<br>R² {with_interval(*r2)}<br>r {r:.2f}, n {n}"
        + ("" if np.isnan(q) else f"<br>{claim} (false discovery rate {q:.2g})")
        for claim, test, network, n, r, q, *r2 in zip(
            claims, *(table[name].tolist() for name in columns), strict=True
        )
    ]


def ranking_legend(result: Result, by: Side, metric: str = "r2", published: bool = False) -> str:
    """What the marks of `ranking_figure` mean."""
    sentences = [
        "Thick lines are 95% intervals: judge by these. The thin box is the spread over repeated splits."
    ]
    if not untested(result):
        sentences.append(f"{MARKS} ○ not found.")
    if result.random_r2 is not None and metric == "r2":
        sentences.append("The grey band is what random networks of the same size predict.")
    if by == "network" and len(result.tests) > 1 and not result.partial:
        sentences.append("Blue rows hold the highest R², and those that cannot be told from it.")
    if published and not untested(result):
        sentences.append(
            f"Upper boxes: shuffled scores. Stars, as published: {STARS.format(f'{OTHER[by]}s')}"
        )
    return " ".join(sentences)


def _panel(result: Result, by: Side, name: str, metric: str, published: bool) -> Panel:
    # Among a test's networks the verdict names the winner, so there is no second rule for the leader.
    compared = by == "network" and len(result.tests) > 1 and not result.partial
    table = standing(result, by, name) if compared else findings(result)
    table = table[table[by] == name].sort_values(metric, ascending=False, kind="stable")
    cells, y = table.index.to_numpy(), np.arange(len(table))
    values, null = (
        stored.reshape(len(stored), len(result.statistics))[:, cells]
        for stored in (getattr(result.arrays, metric), getattr(result.arrays, f"null_{metric}"))
    )
    traces = []
    if metric == "r2" and table["random_low"].count():
        low, high = (table[end].fillna(0) for end in ("random_low", "random_high"))
        band = {"base": low.round(5).tolist(), "width": 0.8, "hoverinfo": "skip", "hovertemplate": None}
        traces.append(marks.bars(high - low, GRID, **band))
    if published and len(null):
        traces.append(marks.boxes(null, y - 0.28, GREY, 0.2, opacity=0.55))
    traces.append(marks.thin_boxes(values, y))
    traces += marks.finding_intervals(table, metric, hover_texts(table))
    starred = [stars(q) if published else "" for q in table[f"q_{OTHER[by]}s"]]
    return Panel(
        name,
        table[OTHER[by]].tolist(),
        traces,
        starred,
        table["tied_with_leader"].tolist() if compared else [],
    )
