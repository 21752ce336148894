"""A brain map's figures."""

import numpy as np
import plotly.graph_objects as go

from ttt_core.base.wording import counted
from ttt_core.brain_map.record import BrainMap
from ttt_core.figures import marks
from ttt_core.figures.glass_brain import edge_brain
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, GREY, figure, plain

_STRENGTH = "Strength (mean size of the edges' covariances)"
_MOST_NODES = 15


def map_brain(found: BrainMap, n_edges: int = 50, three_d: bool = False) -> go.Figure:
    """The strongest edges, over each node's prominence."""
    top, result = found.by_edge.head(n_edges), found.result
    return edge_brain(
        centres_of(result),
        top[["node_a", "node_b"]],
        top["covariance"],
        found.for_each_node("prominence").clip(0),
        "Node prominence (z)",
        three_d=three_d,
        simulated=result.simulated,
    )


def node_figure(found: BrainMap) -> go.Figure:
    """The most prominent nodes. Those that the map's sentence may name are in colour."""
    top, named = found.by_node.head(_MOST_NODES), found.named_nodes
    names = [found.nodes.title(node) for node in top["node"]]
    hover = [
        f"{plain(name)}<br>Prominence {row.prominence:.1f}, over {counted(row.edges, 'edge')}<br>"
        + ("In the network" if row.in_network else "Connected to the network")
        for name, row in zip(names, top.itertuples(), strict=True)
    ]
    fills = [ACCENT if node in named else GREY for node in top["node"]]
    bars = marks.bars(top["prominence"], fills, hovertext=hover, hovertemplate="%{hovertext}<extra></extra>")
    x, y = marks.axis("Prominence (z)"), marks.row_axis(names, 64)
    return marks.row_figure([bars], names, x, found.result.simulated, yaxis=y)


def run_figure(found: BrainMap) -> go.Figure:
    bars = marks.bars(found.by_run["strength"].fillna(0), ACCENT)
    return marks.row_figure([bars], list(found.by_run["run"]), marks.axis(_STRENGTH), found.result.simulated)


def stability_figure(found: BrainMap) -> go.Figure:
    """Needs a map whose sample could be halved."""
    counts, limits = np.histogram(found.agreement[1:], bins=np.linspace(-1, 1, 81))
    middles = ((limits[1:] + limits[:-1]) / 2).round(4).tolist()
    shuffled = {"type": "bar", "x": middles, "y": counts.tolist(), "marker": {"color": GREY}}
    own = marks.line(found.agreement[[0, 0]], [0, counts.max()], ACCENT, 4, name="The real scores")
    x = marks.axis("Correlation between the maps of two halves (r)", range=[-1, 1])
    layout = {"xaxis": x, "yaxis": marks.axis("Shuffles"), "bargap": 0.05, "height": 320} | marks.LEGEND
    return figure([shuffled | {"name": "Shuffled scores"}, own], simulated=found.result.simulated, **layout)
