"""A brain map's figures."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.brain_map.record import BrainMap
from ttt_core.figures import marks
from ttt_core.figures.glass_brain import edge_brain
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, GREY, figure

_STRENGTH = "Strength (mean size of the edges' covariances)"
_MOST_NODES = 15


def map_brain(found: BrainMap, n_edges: int = 50, three_d: bool = False) -> go.Figure:
    """The strongest edges, over each node's strength."""
    top, result = found.by_edge.head(n_edges), found.result
    return edge_brain(
        centres_of(result),
        top[["node_a", "node_b"]],
        top["covariance"],
        found.node_strengths,
        "Node strength",
        three_d=three_d,
        simulated=result.simulated,
    )


def node_figure(found: BrainMap) -> go.Figure:
    top = found.by_node.head(_MOST_NODES)
    names = [f"Node {row.node}{' (in the network)' if row.in_network else ''}" for row in top.itertuples()]
    return _strengths(names, top["strength"], found.result.simulated)


def run_figure(found: BrainMap) -> go.Figure:
    return _strengths(list(found.by_run["run"]), found.by_run["strength"].fillna(0), found.result.simulated)


def stability_figure(found: BrainMap) -> go.Figure:
    """Needs a map whose sample could be halved."""
    counts, limits = np.histogram(found.agreement[1:], bins=np.linspace(-1, 1, 81))
    middles = ((limits[1:] + limits[:-1]) / 2).round(4).tolist()
    shuffled = {"type": "bar", "x": middles, "y": counts.tolist(), "marker": {"color": GREY}}
    own = marks.line(found.agreement[[0, 0]], [0, counts.max()], ACCENT, 4, name="The real scores")
    x = marks.axis("Correlation between the maps of two halves (r)", range=[-1, 1])
    layout = {"xaxis": x, "yaxis": marks.axis("Shuffles"), "bargap": 0.05, "height": 320} | marks.LEGEND
    return figure([shuffled | {"name": "Shuffled scores"}, own], simulated=found.result.simulated, **layout)


def _strengths(names: list[str], values: pd.Series, simulated: bool) -> go.Figure:
    return marks.row_figure([marks.bars(values, ACCENT)], names, marks.axis(_STRENGTH), simulated)
