"""The look that all figures share. It must read on light and dark backgrounds alike."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

GREY = "#8C8C8C"
GRID = "rgba(140,140,140,0.25)"
ACCENT = "#0072B2"
CONTRAST = "#D55E00"

# Okabe and Ito's colours, then Paul Tol's. Names always stand beside marks, so colour is never the only cue.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#AA4499"),
    *("#44AA99", "#EE6677", "#7766CC", "#CCBB44", "#228833", "#EE8866", "#77AADD", "#AA3377"),
    *("#99BB55", "#BB5566", "#33BBEE", "#A6761D"),
)
SEQUENTIAL = "Viridis"

CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
}

_AXIS = {"gridcolor": GRID, "zerolinecolor": GREY, "automargin": True}
_CLEAR = "rgba(0,0,0,0)"


def colours(names: Sequence[str]) -> dict[str, str]:
    """One colour for each name. Pass the whole list, in one order, wherever the names are drawn."""
    return {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}


def plain(text: str, width: int | None = None) -> str:
    """Users' text as Plotly will show it literally, shortened in the middle to `width` characters."""
    if width and len(text) > width:
        text = f"{text[: width * 3 // 5]}…{text[-(width - width * 3 // 5 - 1) :]}"
    # Plotly also reads %{...} in hover templates and $...$ as TeX.
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def figure(traces: Sequence[dict[str, Any]], *, simulated: bool, **layout: Any) -> go.Figure:
    """A figure from plain dictionaries, marked where its data are simulated.

    Nothing is validated, which is many times quicker: spell nested properties out, as in
    `{"marker": {"color": ...}}`. The mark stands `mark_shift` pixels above the top right corner.
    """
    notes, shift = list(layout.pop("annotations", ())), layout.pop("mark_shift", 0)
    if simulated:
        # Names along the top would run through the mark, and a colour bar leaves room beside them.
        beside = layout.get("xaxis", {}).get("side") == "top" and any("colorbar" in one for one in traces)
        notes.append(
            {"text": "simulated data", "showarrow": False, "font": {"color": GREY, "size": 12}}
            | {"xref": "paper", "x": 1, "xanchor": "right", "yref": "paper", "y": 1, "yanchor": "bottom"}
            | {"yshift": shift, "xshift": -60}  # clear of the toolbar
            | ({"xanchor": "left", "xshift": -16} if beside else {})
        )
    defaults = {
        "template": {},  # Plotly's is large, and Streamlit's would put placeholder colours into exports
        "colorway": list(PALETTE),
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "margin": {
            "l": _room(layout.get("yaxis"), 60),
            "r": 10,
            "t": 30,
            "b": _room(layout.get("xaxis"), 48),
        },
        "showlegend": False,
        "modebar": {"bgcolor": _CLEAR, "color": GREY, "activecolor": ACCENT},
        "hoverlabel": {"align": "left"},
        "annotations": notes,
        "meta": [simulated],
    }
    layout["legend"] = {"bgcolor": _CLEAR} | layout.get("legend", {})
    for name in ["xaxis", "yaxis", *(name for name in layout if name[1:5] == "axis")]:
        own = _AXIS | ({"ticklabelstandoff": 4} if name[0] == "y" else {}) | layout.get(name, {})
        layout[name] = own | {"title": {"standoff": 8} | own.get("title", {})}
    return go.Figure({"data": list(traces), "layout": defaults | layout}, _validate=False)


def _room(axis: dict[str, Any] | None, pixels: int) -> int:
    """A titled axis's margin. Plotly widens one that is too narrow, but draws the figure twice to do so."""
    return pixels if axis and "title" in axis and "side" not in axis else 10
