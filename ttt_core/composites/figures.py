"""A composite in each network and on the brain, and composites side by side."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from ttt_core.base.wording import with_interval
from ttt_core.composites.evaluate import Evaluation
from ttt_core.composites.subscores import PART, SUM, WHOLE, WITHOUT, Subscores
from ttt_core.figures import marks
from ttt_core.figures.panels import Panel, panel_figure
from ttt_core.figures.style import ACCENT, CONTRAST, PALETTE, colours, plain
from ttt_core.stats.chance import LEVEL

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
_VERSION_COLOURS = {WHOLE: CONTRAST, SUM: CONTRAST, PART: ACCENT, WITHOUT: PALETTE[2]}


def networks_figure(table: pd.DataFrame, network: str | None, simulated: bool) -> go.Figure:
    """A composite's R² and its interval in each of the table's networks, with one of them picked out."""
    names = table["network"].tolist()
    fills = [CONTRAST if name == network else ACCENT for name in names]
    symbols = ["diamond" if name == network else "circle" for name in names]
    trace = _intervals(table, range(len(names)), names, color=fills, symbol=symbols)
    return marks.row_figure([trace], names, marks.r2_axis(table), simulated)


def steps_figure(changes: pd.DataFrame, network: str, simulated: bool) -> go.Figure:
    """From `Advice.changes`: what adding or removing each test would do."""
    possible = changes.dropna()
    labels = possible["action"].str.title() + " " + possible["test"]
    bars = marks.bars(possible["change"], np.where(possible["action"] == "add", ACCENT, CONTRAST).tolist())
    return marks.row_figure([bars], labels, marks.axis(f"Change in R² for {plain(network, 40)}"), simulated)


def comparison_figure(evaluations: Sequence[Evaluation]) -> go.Figure:
    """Named composites side by side, in each network."""
    result, count = evaluations[0].result, len(evaluations)
    names, traces = [one.composite.name for one in evaluations], []
    for place, (name, one) in enumerate(zip(names, evaluations, strict=True)):
        y = np.arange(len(result.networks)) + 0.75 * ((place + 0.5) / count - 0.5)
        labels = [f"{name} from {network}" for network in result.network_names]
        trace = _intervals(one.table, y, labels, color=colours(names)[name], symbol=_SYMBOLS[place % 6])
        traces.append(trace | {"name": plain(name, 40), "showlegend": True})
    x = marks.r2_axis(pd.concat(one.table for one in evaluations))
    layout = {"height": 100 + len(result.networks) * (16 + 14 * count), "showlegend": True}
    return marks.row_figure(traces, result.network_names, x, result.simulated, **layout)


def subscores_figure(found: Subscores, networks: Sequence[str], published: bool = False) -> go.Figure:
    """The paper's Figure 4, with a panel for each network. Stars mark a difference from the whole."""
    by = "p_as_published" if published else "p_bonferroni"
    return panel_figure([_subscore_panel(found, network, by) for network in networks], "r2", found.simulated)


def _subscore_panel(found: Subscores, network: str, starred_by: str) -> Panel:
    table = found.table[found.table["network"] == network]
    names = {WHOLE: f"Whole: {found.scale.name}", SUM: "Sum of the parts", PART: "Only ", WITHOUT: "Without "}
    labels = (table["version"].map(names) + table["part"]).tolist()
    y, colour = np.arange(len(table)), table["version"].map(_VERSION_COLOURS).to_numpy()
    r2 = found.repeats[:, table.index]
    traces = [marks.line(table["r2"].iloc[[0, 0]], [-1, len(y)], width=1, dash="dot")]
    traces.append(marks.thin_boxes(r2, y))
    for one in np.unique(colour):
        rows = np.flatnonzero(colour == one)
        traces.append(marks.bold(_intervals(table.iloc[rows], rows, np.take(labels, rows), color=one), one))
    return Panel(network, labels, traces, ["*" if p < LEVEL else "" for p in table[starred_by]])


def _intervals(table: pd.DataFrame, y: ArrayLike, labels: Iterable[str], **marker: Any) -> marks.Trace:
    r2 = table[marks.R2_INTERVAL]
    each = zip(labels, r2.to_numpy(), table["n"], strict=True)
    hover = [f"<b>{plain(name)}</b><br>R² {with_interval(*ends)}<br>n {n}" for name, ends, n in each]
    return marks.intervals(r2, y, hover, **marker)
