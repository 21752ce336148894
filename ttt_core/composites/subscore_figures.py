"""The parts, the whole, and the whole less each part (the paper's Figure 4)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ttt_core.composites.figures import interval_trace, r2_axis, row_axis
from ttt_core.composites.subscores import PART, SUM, WHOLE, WITHOUT, Subscores
from ttt_core.figures.rankings import box_trace
from ttt_core.figures.style import ACCENT, CONTRAST, GREY, PALETTE, figure, plain
from ttt_core.stats.chance import LEVEL

_COLOURS = {WHOLE: CONTRAST, SUM: CONTRAST, PART: ACCENT, WITHOUT: PALETTE[2]}
_GAP = 80  # pixels


def subscores_figure(found: Subscores, networks: Sequence[str]) -> go.Figure:
    """A panel for each named network, all on one scale. Stars mark a clear difference from the whole."""
    shown = found.table[found.table["network"].isin(networks)]
    rows, across = len(shown) // len(networks), min(3, len(networks))
    down, panel = -(-len(networks) // across), rows * (36 if across == 1 else 26)
    height = down * (panel + _GAP) - _GAP
    low, high = min(0, shown["r2_low"].min()), max(0.02, shown["r2_high"].max())
    span = [low - 0.03 * (high - low), high + 0.08 * (high - low)]
    traces, titles, axes = [], [], {}
    for place, network in enumerate(networks):
        number, (line, column) = str(place + 1) if place else "", divmod(place, across)
        left, top = column / across, 1 - line * (panel + _GAP) / height
        own, labels = _panel(found, network, span[1])
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in own]
        axes[f"xaxis{number}"] = r2_axis() | {"range": span, "anchor": f"y{number}"}
        axes[f"xaxis{number}"]["domain"] = [left, left + 0.95 / across]
        if across > 1:
            axes[f"xaxis{number}"]["title"] = {"text": "R²"}
        axes[f"yaxis{number}"] = row_axis(labels, 44) | {"anchor": f"x{number}", "showticklabels": not column}
        axes[f"yaxis{number}"]["domain"] = [max(0, top - panel / height), top]
        titles.append(
            {
                "text": f"<b>{plain(network, 32)}</b>",
                "showarrow": False,
                "xanchor": "left",
                "yanchor": "bottom",
            }
            | {"xref": "paper", "x": left, "yref": "paper", "y": top}
        )
    layout = {"height": height + 110, "annotations": titles, "margin": {"l": 10, "r": 10, "t": 48, "b": 10}}
    return figure(traces, simulated=found.simulated, mark_shift=20 * (across > 1), **layout, **axes)


def _panel(found: Subscores, network: str, right: float) -> tuple[list[dict[str, Any]], list[str]]:
    table = found.table[found.table["network"] == network]
    names = {WHOLE: f"Whole: {found.scale.name}", SUM: "Sum of the parts", PART: "Only ", WITHOUT: "Without "}
    labels = [names[version] + part for version, part in zip(table["version"], table["part"], strict=True)]
    y, colour = np.arange(len(table)), table["version"].map(_COLOURS).to_numpy()
    repeats, whole = found.repeats[:, table.index], float(table["r2"].iloc[0])
    line = {"type": "scatter", "mode": "lines", "x": [whole] * 2, "y": [-1, len(y)], "hoverinfo": "skip"}
    marks = {
        "type": "scatter",
        "mode": "text",
        "name": "stars",
        "x": [right] * len(y),
        "y": (y + 0.15).tolist(),
    }
    marks |= {"text": ["*" * (p < LEVEL) for p in table["p_bonferroni"]], "textposition": "middle left"}
    traces = [
        line | {"line": {"color": GREY, "dash": "dot", "width": 1}},
        *(
            box_trace(repeats[:, colour == one], y[colour == one] - 0.1, one, 0.4)
            for one in dict.fromkeys(colour)
        ),
        interval_trace(table, y + 0.26, labels, color=colour.tolist(), size=5),
        marks | {"textfont": {"size": 19}, "hoverinfo": "skip"},
    ]
    return traces, labels
