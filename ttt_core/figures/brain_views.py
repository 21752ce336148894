"""The background of every glass brain: outlines, side marks and axes, as three flat views or in 3D."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from ttt_core.figures.marks import Trace
from ttt_core.figures.outlines import AXES, View, outline
from ttt_core.figures.style import GREY, figure

# The views share one pair of axes, which keeps them to one scale and makes each layer one trace.
_OFFSETS: dict[View, tuple[int, int]] = {"sagittal": (0, 0), "coronal": (170, 0), "axial": (335, 22)}
_SIDES: dict[View, tuple[tuple[str, int], ...]] = {
    "sagittal": (("back", -95), ("front", 65)),
    "coronal": (("L", -62), ("R", 62)),
    "axial": (("L", -62), ("R", 62)),
}
_SIDES_3D = {"L": (-95, -17, 0), "R": (95, -17, 0), "front": (0, 100, 0), "back": (0, -130, 0)}
_LINES = {True: (0.75, 1.1), False: (0.25, 0.8)}  # opacity and width of main and fine lines


def layer(points: NDArray[np.float64], three_d: bool, **style: Any) -> Trace:
    """A trace of points (n × 3, MNI mm) in every view.

    Lists in `style` and in its marker have one item per point, and are repeated for each view.
    """
    if three_d:
        return {"type": "scatter3d", **_coordinates(points), **style}
    flat = np.vstack([points[:, AXES[view]] + offset for view, offset in _OFFSETS.items()])
    return {"type": "scatter", **_coordinates(flat), **_for_each_view(style)}


def brain_figure(layers: Sequence[Trace], three_d: bool, simulated: bool, **layout: Any) -> go.Figure:
    """The layers, drawn over the outlines."""
    shared = {
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top"}
        | {"itemsizing": "constant"},
        "hovermode": "closest",
        "uirevision": "brain",  # a click redraws the figure, which must not undo a zoom or a turn
    }
    background, axes = _background_3d() if three_d else _flat_background()
    return figure([*background, *layers], simulated=simulated, **shared, **axes, **layout)


def _flat_background() -> tuple[list[Trace], dict[str, Any]]:
    lines = [
        _lines("scatter", np.vstack([outline(view, main) + at for view, at in _OFFSETS.items()]), main)
        for main in _LINES
    ]
    marks = [
        {"text": text, "x": _OFFSETS[view][0] + x, "y": 88, "showarrow": False}
        for view, sides in _SIDES.items()
        for text, x in sides
    ]
    titles = [
        {"text": view, "x": x - 15 if view == "sagittal" else x, "y": 106, "showarrow": False}
        | {"font": {"color": GREY}}
        for view, (x, _) in _OFFSETS.items()
    ]
    return lines, {
        "xaxis": {"visible": False, "range": [-114, 414], "constrain": "domain"},
        "yaxis": {"visible": False, "range": [-98, 114], "scaleanchor": "x", "constrain": "domain"},
        "annotations": marks + titles,
        "height": 420,
    }


def _background_3d() -> tuple[list[Trace], dict[str, Any]]:
    """Each view's outline stands in the middle of the brain. A solid surface would block hovering."""
    planes = []
    for view, middle in zip(AXES, (0, -17, 5), strict=True):
        plane = np.full((len(outline(view, True)), 3), float(middle))
        plane[:, AXES[view]] = outline(view, True)
        planes.append(_lines("scatter3d", plane, main=view == "sagittal"))
    marks = {"mode": "text", "text": list(_SIDES_3D), "textfont": {"color": GREY, "size": 15}}
    sides = layer(np.array(list(_SIDES_3D.values())), True, hoverinfo="skip", showlegend=False, **marks)
    scene = {f"{axis}axis": {"visible": False, "showspikes": False} for axis in "xyz"}
    camera = {"eye": {"x": -1.5, "y": -0.55, "z": 0.6}}
    return [*planes, sides], {"scene": scene | {"aspectmode": "data", "camera": camera}, "height": 560}


def _lines(kind: str, points: NDArray[Any], main: bool) -> Trace:
    opacity, width = _LINES[main]
    line = {"color": GREY, "width": width * (2 if kind == "scatter3d" else 1)}
    style = {"mode": "lines", "line": line, "opacity": opacity, "hoverinfo": "skip", "showlegend": False}
    return {"type": kind, **_coordinates(points), **style}


def _coordinates(points: NDArray[Any]) -> dict[str, list[float]]:
    """Lists, because Plotly takes any copy of a binary array for new data, and draws it again."""
    return dict(zip("xyz", points.T.astype(np.float64).round(1).tolist(), strict=False))


def _for_each_view(style: dict[str, Any]) -> dict[str, Any]:
    repeated = {key: value * len(_OFFSETS) for key, value in style.items() if isinstance(value, list)}
    return style | repeated | ({"marker": _for_each_view(style["marker"])} if "marker" in style else {})
