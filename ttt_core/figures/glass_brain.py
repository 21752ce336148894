"""Networks, their predictive power and weighted edges on a glass brain.

Every node carries its number, from 1, as `customdata`. Left is on the left.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray
from plotly.colors import sample_colorscale

from ttt_core.base.errors import InputError
from ttt_core.data.network import Network
from ttt_core.figures.brain_views import brain_figure, layer
from ttt_core.figures.marks import Trace
from ttt_core.figures.style import ACCENT, CONTRAST, GREY, SEQUENTIAL, colours, plain
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.node_names import name_nodes

_NAME_WIDTH = 40
_WIDTH_STEPS = 4


def network_brain(
    atlas: Atlas, networks: Sequence[Network], *, three_d: bool = False, simulated: bool = False
) -> go.Figure:
    """Draw networks on a glass brain, each in a colour of its own.

    Parameters
    ----------
    atlas : Atlas
        The atlas whose nodes the networks list.
    networks : sequence of Network
        The networks. A node that is in several of them has a ring for each. One that has every node, as
        Whole brain does, is only named in the legend.
    three_d : bool, default=False
        Whether to draw one brain that can be turned, instead of three flat views.
    simulated : bool, default=False
        Whether to mark the figure as showing simulated data.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure, with left on the left.
    """
    colour = colours([network.name for network in networks])
    labels = [plain(network.name, _NAME_WIDTH) for network in networks]
    fills = [colour[network.name] for network in networks]
    # The small networks go on top, where the large ones cannot hide them.
    order = sorted(range(len(networks)), key=lambda index: -len(networks[index].nodes))
    return brain_figure(_network_layers(atlas, networks, labels, fills, order, three_d), three_d, simulated)


def value_brain(
    atlas: Atlas,
    networks: Sequence[Network],
    values: Mapping[str, float],
    label: str,
    *,
    three_d: bool = False,
    simulated: bool = False,
) -> go.Figure:
    """Networks coloured by `values[name]`, such as R² for one test; grey where that is absent or NaN.

    A shared node has its best network in the middle.
    """
    value = {network.name: float(values.get(network.name, np.nan)) for network in networks}
    drawn = [value[network.name] for network in networks if not _has_every_node(atlas, network)]
    known = [number for number in drawn if np.isfinite(number)]
    ranked = sorted(networks, key=lambda network: -np.nan_to_num(value[network.name], nan=-np.inf))
    numbers = [value[network.name] for network in ranked]
    labels = [
        f"{plain(network.name, _NAME_WIDTH)}: {f'{number:.3f}' if np.isfinite(number) else 'no result'}"
        for network, number in zip(ranked, numbers, strict=True)
    ]
    # The scale holds 0 and has a least span, so that tiny or negative values never look strong.
    low, high = min([0, *known]), max([0.05, *known])
    fills = [
        sample_colorscale(SEQUENTIAL, (number - low) / (high - low))[0] if low <= number <= high else GREY
        for number in numbers
    ]
    layers = _network_layers(atlas, ranked, labels, fills, range(len(ranked))[::-1], three_d)
    del layers[0]  # nodes in no network say nothing here, and take most of the time to draw
    # The legend shows fixed colours only, so the colour bar hangs on a trace with nothing to draw.
    marker = {"color": [low], "coloraxis": "coloraxis"}
    layers.append(layer(np.full((1, 3), np.nan), three_d, mode="markers", marker=marker, showlegend=False))
    return brain_figure(layers, three_d, simulated, coloraxis=_colour_axis(label, SEQUENTIAL, low, high))


def edge_brain(
    atlas: Atlas,
    pairs: ArrayLike,
    weights: ArrayLike,
    node_values: ArrayLike | None = None,
    label: str = "Node value",
    *,
    three_d: bool = False,
    simulated: bool = False,
) -> go.Figure:
    """Edges (`pairs`: m × 2 node numbers from 1), coloured by sign and as thick as their `weights` (m).

    `node_values`, one per node, sets the nodes' colour and size. Pass only the edges worth drawing.
    """
    ends = _rows(atlas, np.asarray(pairs).reshape(-1, 2))
    layers = _edge_layers(atlas, ends, np.asarray(weights, dtype=float), three_d)
    if node_values is None:
        return brain_figure([*layers, _plain_nodes(atlas, _hover(atlas, {}), three_d)], three_d, simulated)
    values = np.asarray(node_values, dtype=float)
    if values.shape != (atlas.n_nodes,):
        raise InputError(f"The atlas {atlas.name} needs {atlas.n_nodes} values; got {values.size}.")
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[np.argsort(np.abs(values[rows]))]
    top = float(np.abs(values[rows]).max(initial=0)) or 1.0
    hover = _hover(atlas, {row: [f"{plain(label)}: {values[row]:.3g}"] for row in rows.tolist()})
    sizes = 3 + 13 * np.abs(values[rows]) / top
    marker = {"color": values[rows].tolist(), "coloraxis": "coloraxis", "size": sizes.round(1).tolist()}
    layers.append(_nodes(atlas, rows, hover, marker, three_d, showlegend=False))
    diverging = [[0, ACCENT], [0.5, "#BBBBBB"], [1, CONTRAST]]
    signed = (values < 0).any()
    scale = _colour_axis(label, diverging if signed else SEQUENTIAL, -top if signed else 0, top)
    return brain_figure(layers, three_d, simulated, coloraxis=scale)


def _network_layers(
    atlas: Atlas,
    networks: Sequence[Network],
    labels: Sequence[str],
    fills: Sequence[str],
    order: Sequence[int],
    three_d: bool,
) -> list[Trace]:
    """The atlas's nodes, then the networks from bottom to top in `order`."""
    members = [
        _rows(atlas, np.array(() if _has_every_node(atlas, network) else network.nodes))
        for network in networks
    ]
    belongs = defaultdict(list)
    for rows, label in zip(members, labels, strict=True):
        for row in rows.tolist():
            belongs[row].append(label)
    hover = _hover(atlas, belongs)
    rings = Counter({row: len(names) for row, names in belongs.items()})
    layers = [_plain_nodes(atlas, hover, three_d)]
    for index in order:
        rows = members[index]
        if _has_every_node(atlas, networks[index]):
            entry = {"name": f"{labels[index]} (every node)", "legendrank": index + 1, "mode": "markers"}
            layers.append(layer(np.full((1, 3), np.nan), three_d, marker={"color": "rgba(0,0,0,0)"}, **entry))
            continue
        marker = {"color": fills[index], "size": [round(10 * rings[row] ** 0.7) for row in rows.tolist()]}
        rings.subtract(rows.tolist())
        layers.append(_nodes(atlas, rows, hover, marker, three_d, name=labels[index], legendrank=index + 1))
    return layers


def _has_every_node(atlas: Atlas, network: Network) -> bool:
    """Such a network is a reference with no place of its own, and its nodes would hide the others'."""
    return set(network.nodes) == set(range(1, atlas.n_nodes + 1))


def _edge_layers(
    atlas: Atlas, ends: NDArray[np.intp], weights: NDArray[np.float64], three_d: bool
) -> list[Trace]:
    """A trace has one line width, so the edges of each sign are drawn in a few steps of thickness."""
    weights = np.nan_to_num(weights)
    steps = np.ceil(_WIDTH_STEPS * np.abs(weights) / (np.abs(weights).max(initial=0) or 1))
    layers = []
    for name, sign, colour in (("Positive edges", 1, CONTRAST), ("Negative edges", -1, ACCENT)):
        present = np.unique(steps[np.sign(weights) == sign]).tolist()
        for step in present:
            segments = atlas.centres[ends[(np.sign(weights) == sign) & (steps == step)]]
            points = np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 3)
            style = {"mode": "lines", "hoverinfo": "skip", "opacity": 0.3 + 0.6 * step / _WIDTH_STEPS}
            legend = {"name": name, "legendgroup": name, "showlegend": step == present[-1]}
            line = {"color": colour, "width": step * (1.8 if three_d else 0.8)}
            layers.append(layer(points, three_d, line=line, **style, **legend))
    return layers


def _plain_nodes(atlas: Atlas, hover: Sequence[str], three_d: bool) -> Trace:
    marker = {"color": GREY, "opacity": 0.45, "size": 4.5, "line": {"width": 0}}
    return _nodes(atlas, np.arange(atlas.n_nodes), hover, marker, three_d, showlegend=False)


def _nodes(
    atlas: Atlas,
    rows: NDArray[np.intp],
    hover: Sequence[str],
    marker: dict[str, Any],
    three_d: bool,
    **style: Any,
) -> Trace:
    marker = {"opacity": 1, "line": {"color": GREY, "width": 0.6}, **marker}
    if three_d:
        # In 3D, a list of sizes draws at half the scale of a single size.
        marker = marker | {"size": np.broadcast_to(np.multiply(marker["size"], 1.5), len(rows)).tolist()}
    else:
        style["unselected"] = {"marker": {"opacity": marker["opacity"]}}  # a click dims nothing
    return layer(
        atlas.centres[rows],
        three_d,
        mode="markers",
        marker=marker,
        customdata=(rows + 1).tolist(),
        hovertext=[hover[row] for row in rows.tolist()],
        hoverinfo="text",
        **style,
    )


def _hover(atlas: Atlas, details: Mapping[int, Sequence[str]]) -> list[str]:
    texts, names = [], name_nodes(atlas).names
    for row, ((x, y, z), label) in enumerate(zip(atlas.centres.tolist(), atlas.labels, strict=True)):
        title = f"Node {row + 1}" + (f" (label {label})" if label != row + 1 else "")
        title += f": {plain(names[row], 60)}" if names[row] else ""
        texts.append("<br>".join([title, f"MNI {x:z.0f}, {y:z.0f}, {z:z.0f}", *details.get(row, ())]))
    return texts


def _rows(atlas: Atlas, nodes: NDArray[Any]) -> NDArray[np.intp]:
    if len(outside := nodes[(nodes < 1) | (nodes > atlas.n_nodes)]):
        raise InputError(
            f"Node {outside[0]} cannot be drawn: the atlas {atlas.name} has nodes 1 to {atlas.n_nodes}. "
            "Choose the atlas that the networks were made for."
        )
    return nodes.astype(np.intp) - 1


def _colour_axis(label: str, scale: str | list[Any], low: float, high: float) -> dict[str, Any]:
    bar = {"title": {"text": plain(label, 60), "side": "right"}, "thickness": 12, "len": 0.85}
    return {
        "colorscale": scale,
        "cmin": low,
        "cmax": high,
        "colorbar": bar | {"outlinewidth": 0, "ticksuffix": "  "},
    }
