"""A brain map's figures."""

import numpy as np
import plotly.graph_objects as go

from ttt_core.brain_map.record import BrainMap
from ttt_core.figures.glass_brain import edge_brain
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, GREY, figure, plain

_STRENGTH = "Strength (mean size of the edges' covariances)"
_MOST_NODES = 15
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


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
    names = [f"Node {row.node}{' (in the network)' * row.in_network}" for row in top.itertuples()]
    return _bars(names, top["strength"].tolist(), found.result.simulated)


def run_figure(found: BrainMap) -> go.Figure:
    table = found.by_run
    return _bars(list(table["run"]), table["strength"].fillna(0).tolist(), found.result.simulated)


def stability_figure(found: BrainMap) -> go.Figure:
    """Needs a map whose sample could be halved."""
    counts, limits = np.histogram(found.agreement[1:], bins=np.linspace(-1, 1, 81))
    middles = ((limits[1:] + limits[:-1]) / 2).round(4).tolist()
    shuffled = {"type": "bar", "x": middles, "y": counts.tolist(), "marker": {"color": GREY}}
    own = {"type": "scatter", "mode": "lines", "line": {"color": ACCENT, "width": 4}}
    own |= {"x": [round(found.agreement[0], 4)] * 2, "y": [0, int(counts.max())]}
    return figure(
        [shuffled | {"name": "Shuffled scores"}, own | {"name": "The real scores"}],
        simulated=found.result.simulated,
        height=320,
        showlegend=True,
        legend=_LEGEND,
        bargap=0.05,
        xaxis={"title": {"text": "Correlation between the maps of two halves (r)"}, "range": [-1, 1]},
        yaxis={"title": {"text": "Shuffles"}},
    )


def _bars(names: list[str], values: list[float], simulated: bool) -> go.Figure:
    rows = list(range(len(names)))
    bars = {"type": "bar", "orientation": "h", "x": values, "y": rows, "marker": {"color": ACCENT}}
    ticks = {"tickvals": rows, "ticktext": [plain(name, 40) for name in names]}
    return figure(
        [bars | {"hovertemplate": "%{x:.3g}<extra></extra>"}],
        simulated=simulated,
        height=100 + 24 * max(len(rows), 3),
        xaxis={"title": {"text": _STRENGTH}},
        yaxis=ticks | {"range": [len(rows) - 0.4, -0.6], "showgrid": False, "zeroline": False},
    )
