"""What the searches find: the paper's Figure 3, weights, and batteries against their cost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ttt_core.composites.forward import ForwardCurve, State
from ttt_core.composites.held_out import Verdict, over_splits
from ttt_core.figures.style import ACCENT, CONTRAST, GREY, figure, named_rows, plain
from ttt_core.results.result import Result
from ttt_core.stats.power import Array

Trace = dict[str, Any]
HELD_OUT = "Held-out R² (variance predicted)"
LEGEND = {"showlegend": True, "legend": {"orientation": "h", "y": 1.06, "yanchor": "bottom", "x": 0}}
STATE_COLOURS: dict[State, str] = {
    "best single test": "#7766CC",
    "no gain yet": "#E69F00",
    "gaining": "#009E73",
    "past the optimum": CONTRAST,
}
_MOST_ROWS = 30


def split_boxes(values: Array, positions: Array, colour: str, across: bool = False, **more: Any) -> Trace:
    """A box for each column of splits × boxes, without the splits that have no value."""
    finite = np.isfinite(values)
    along, at = values[finite].round(4).tolist(), np.broadcast_to(positions, values.shape)[finite].tolist()
    return (
        ({"x": along, "y": at, "orientation": "h"} if across else {"x": at, "y": along})
        | {"type": "box", "line": {"color": colour, "width": 1.5}, "marker": {"color": colour, "size": 3}}
        | {"hoverinfo": "x" if across else "y"}
        | more
    )


def row_axis(names: Sequence[str], width: int = 40) -> dict[str, Any]:
    return named_rows(names, width) | {"showgrid": False}


def forward_figure(result: Result, curve: ForwardCurve) -> go.Figure:
    sizes, states = np.arange(1.0, len(curve.states) + 1), np.array(curve.states)
    traces = [
        split_boxes(curve.r2[:, own], sizes[own] - 0.22, colour, name=state.capitalize(), width=0.34)
        for state, colour in STATE_COLOURS.items()
        if (own := states == state).any()
    ]
    traces += [
        split_boxes(curve.random, sizes + 0.1, "#ABABAB", name="Random tests", width=0.16),
        split_boxes(curve.worst, sizes + 0.3, "#666666", name="Worst tests", width=0.16),
    ]
    mark = {"text": "optimum", "x": curve.optimum - 0.22, "ax": 30, "ay": -24, "arrowcolor": GREY}
    top = np.fmax.reduce(curve.r2[:, curve.optimum - 1], initial=0)
    return figure(
        traces,
        simulated=result.simulated,
        height=440,
        annotations=[mark | {"y": float(top), "standoff": 4}],
        xaxis={"title": {"text": "Number of tests in the composite"}, "dtick": 1, "showgrid": False}
        | {"range": [0.4, len(sizes) + 0.6]},
        yaxis={"title": {"text": HELD_OUT}},
        **LEGEND,
    )


def rank_figure(result: Result, curve: ForwardCurve, verdict: Verdict) -> go.Figure:
    """Tests × ranks, then how often each test is in the optimum and in the splits' own choices."""
    ranks = curve.ranks[:, : curve.optimum]
    shares = np.column_stack([ranks, ranks.sum(axis=1), (verdict.chosen != 0).mean(axis=0)])
    order = np.lexsort((-shares[:, 0], -shares[:, -1], -shares[:, -2].round(6)))
    order = order[shares[order].any(axis=1)][:_MOST_ROWS]
    percent = (100 * shares[order]).round().astype(int)
    labels = [f"Rank {rank}" for rank in range(1, curve.optimum + 1)]
    labels += ["<b>In the optimum</b><br>as published", "<b>Chosen</b><br>inside the split"]
    cells = {"type": "heatmap", "z": percent.tolist(), "zmin": 0, "zmax": 100, "xgap": 2, "ygap": 2}
    text = [[f"{value}%" if value else "" for value in row] for row in percent]
    # Translucent, so that the theme's own text colour reads on every cell.
    scale = [[0, "rgba(60,150,215,0.07)"], [1, "rgba(60,150,215,0.75)"]]
    shown = {
        "text": text,
        "texttemplate": "%{text}",
        "textfont": {"color": "#444"},  # or Plotly writes white on the fuller cells
        "colorscale": scale,
        "showscale": False,
        "hoverinfo": "skip",
    }
    return figure(
        [cells | shown],
        simulated=result.simulated,
        height=110 + 26 * len(order),
        xaxis={"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False, "zeroline": False}
        | {"title": {"text": "Share of splits"}, "fixedrange": True},
        yaxis=row_axis([result.tests[test] for test in order]),
    )


def weights_figure(result: Result, verdict: Verdict) -> go.Figure:
    """Bars for the weights fitted on everyone, and dots for those of each discovery part."""
    final = dict(verdict.composite.weights if verdict.composite else ())
    weights = np.array([final.get(test, 0) for test in result.tests])
    order = np.argsort(-np.abs(weights), kind="stable")[: len(final)]
    rows, each = np.arange(len(order)), verdict.chosen[:, order]
    # A composite and its negative are one and the same.
    each = each * np.where(each @ weights[order] < 0, -1, 1)[:, None]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": weights[order].tolist(),
        "y": rows.tolist(),
        "hoverinfo": "x",
    }
    spread = rows + np.linspace(-0.25, 0.25, len(each))[:, None]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": each.ravel().tolist(),
        "y": spread.ravel().round(3).tolist(),
    }
    return figure(
        [
            bars | {"name": "All participants", "marker": {"color": ACCENT, "opacity": 0.6}},
            dots | {"name": "Each split", "marker": {"color": GREY, "size": 4}, "hoverinfo": "skip"},
        ],
        simulated=result.simulated,
        height=140 + 30 * max(len(order), 6),
        xaxis={"title": {"text": "Weight per standard deviation"}, "range": [-1.05, 1.05]},
        yaxis=row_axis([result.tests[test] for test in order]),
        **LEGEND,
    )


def networks_figure(result: Result, r2: Array, network: str) -> go.Figure:
    """How well each network predicts what was chosen for one. r2: splits × networks."""
    order = np.argsort(-over_splits(r2), kind="stable")[:_MOST_ROWS]
    own, rows = order == result.network_names.index(network), np.arange(len(order), dtype=float)
    return figure(
        [
            split_boxes(r2[:, order[some]], rows[some], colour, across=True, width=0.5)
            for some, colour in ((own, ACCENT), (~own, GREY))
        ],
        simulated=result.simulated,
        height=140 + 30 * max(len(order), 6),
        xaxis={"title": {"text": HELD_OUT}},
        yaxis=row_axis([result.network_names[place] for place in order]),
    )


def battery_figure(result: Result, by_budget: dict[float, Verdict], unit: str, chosen: float) -> go.Figure:
    budgets, verdicts = list(by_budget), by_budget.values()
    hover = [
        f"<b>Up to {budget:g} {unit}</b>: R² {one.r2_held_out:z.3f}<br>"
        + "<br>".join(plain(test, 50) for test in (one.composite.tests if one.composite else ()))
        for budget, one in by_budget.items()
    ]
    best = {"name": "Best battery", "y": [one.r2_held_out for one in verdicts], "line": {"color": ACCENT}}
    best["marker"] = {"size": 10, "symbol": ["circle" if one.gains else "circle-open" for one in verdicts]}
    single = {
        "name": "Best single test that fits",
        "y": [float(over_splits(one.single_r2)) for one in verdicts],
    }
    line = {"type": "scatter", "x": budgets}
    limit = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        [
            line | best | {"mode": "lines+markers", "hovertext": hover, "hoverinfo": "text"},
            line | single | {"mode": "lines", "line": {"color": GREY, "dash": "dash"}, "hoverinfo": "y"},
        ],
        simulated=result.simulated,
        height=400,
        shapes=[limit | {"line": {"color": CONTRAST, "width": 1.5, "dash": "dot"}}],
        xaxis={"title": {"text": "Minutes available" if unit == "minutes" else "Most tests allowed"}}
        | {"tickvals": budgets},
        yaxis={"title": {"text": HELD_OUT}, "rangemode": "tozero"},
        **LEGEND,
    )
