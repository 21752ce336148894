"""What the searches find: the paper's Figures 3 and 5, weights, and batteries against their cost."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ttt_core.composites.composite import Composite
from ttt_core.composites.forward import ForwardCurve, State
from ttt_core.composites.held_out import Verdict, over_splits
from ttt_core.composites.sentences import members_text
from ttt_core.composites.specific import PooledPairs, Stage
from ttt_core.figures import marks
from ttt_core.figures.marks import LEGEND, axis
from ttt_core.figures.style import ACCENT, CONTRAST, GREY, figure, plain
from ttt_core.results.result import Result
from ttt_core.stats.power import Array

_HELD_OUT = "Held-out R² (variance predicted)"
_STATE_COLOURS: dict[State, str] = {
    "best single test": "#7766CC",
    "no gain yet": "#E69F00",
    "gaining": "#009E73",
    "past the optimum": CONTRAST,
}
_SIZE_COLOURS = {1: GREY, 2: "#CC79A7", 3: "#E69F00", 4: "#7766CC"}
# Translucent, so that the theme's own text colour reads on every cell.
_SHARES = [[0, "rgba(60,150,215,0.07)"], [1, "rgba(60,150,215,0.75)"]]
_MOST_ROWS = 30
_MOST_OTHER_PAIRS = 400  # further pairs are thinned out, evenly by rank
_PAIR_PANELS = (("r2", "top_r2", "R²"), ("isolated_difference", "top_isolated", "isolated difference"))
_split_boxes = partial(marks.boxes, boxpoints="outliers")


def forward_figure(result: Result, curve: ForwardCurve) -> go.Figure:
    sizes, states = np.arange(1.0, len(curve.states) + 1), np.array(curve.states)
    traces = [
        _split_boxes(curve.r2[:, own], sizes[own] - 0.22, colour, 0.34, upright=True, name=state.capitalize())
        for state, colour in _STATE_COLOURS.items()
        if (own := states == state).any()
    ]
    traces.append(_split_boxes(curve.random, sizes + 0.1, "#ABABAB", 0.16, upright=True, name="Random tests"))
    traces.append(_split_boxes(curve.worst, sizes + 0.3, "#666666", 0.16, upright=True, name="Worst tests"))
    mark = {"text": "optimum", "x": curve.optimum - 0.22, "ax": 30, "ay": -24, "arrowcolor": GREY}
    mark |= {"y": float(np.fmax.reduce(curve.r2[:, curve.optimum - 1], initial=0)), "standoff": 4}
    x = axis("Number of tests in the composite", dtick=1, showgrid=False, range=[0.4, len(sizes) + 0.6])
    layout = {"xaxis": x, "yaxis": axis(_HELD_OUT), "annotations": [mark]} | LEGEND
    return figure(traces, simulated=result.simulated, height=440, **layout)


def rank_figure(result: Result, curve: ForwardCurve, verdict: Verdict) -> go.Figure:
    """Tests × ranks, then how often each test is in the optimum and in the splits' own choices."""
    ranks = curve.ranks[:, : curve.optimum]
    shares = np.column_stack([ranks, ranks.sum(axis=1), (verdict.chosen != 0).mean(axis=0)])
    order = np.lexsort((-shares[:, 0], -shares[:, -1], -shares[:, -2].round(6)))
    order = order[shares[order].any(axis=1)][:_MOST_ROWS]
    percent = (100 * shares[order]).round().astype(int)
    labels = [f"Rank {rank}" for rank in range(1, curve.optimum + 1)]
    labels += ["<b>In the optimum</b><br>as published", "<b>Chosen</b><br>inside the split"]
    text = [[f"{value}%" if value else "" for value in row] for row in percent]
    cells = marks.cells(percent, _SHARES, 0, 100, text=text, texttemplate="%{text}")
    x = marks.name_axis(labels, 60, "Share of splits", ticktext=labels)
    return marks.row_figure([cells], [result.tests[test] for test in order], x, result.simulated)


def chosen_figure(result: Result, verdict: Verdict) -> go.Figure:
    """How often each test is in the splits' own choices."""
    percent = 100 * (verdict.chosen != 0).mean(axis=0)
    order = np.argsort(-percent, kind="stable")[: min(_MOST_ROWS, np.count_nonzero(percent))]
    x, names = axis("Splits that chose it (%)", range=[0, 102]), [result.tests[test] for test in order]
    return marks.row_figure([marks.bars(percent[order], ACCENT)], names, x, result.simulated)


def pairs_figure(result: Result, pooled: PooledPairs) -> go.Figure:
    """All pairs ranked by R² on the left, and by isolated difference on the right."""
    traces, axes = [], {}
    for place, (column, top, name) in enumerate(_PAIR_PANELS):
        table = pooled.table.sort_values(column, ascending=False, kind="stable")
        table, number = table.assign(rank=np.arange(1, len(table) + 1)), "2" if place else ""
        rest, qualified = table[~table["qualifies"]], table[table["qualifies"]]
        others = rest[~rest[top]].iloc[:: 1 + len(rest) // _MOST_OTHER_PAIRS]
        for label, rows, marker in (
            ("Other pairs", others, {"color": GREY, "size": 4}),
            ("Top 5%", rest[rest[top]], {"color": ACCENT, "size": 7}),
            ("Qualifies", qualified, {"color": _SIZE_COLOURS[2], "size": 12, "symbol": "diamond"}),
        ):
            hover = [
                f"<b>{plain(_pair_text(row))}</b><br>R² {row.r2:z.3f}, "
                f"isolated difference {row.isolated_difference:+z.3f}"
                for row in rows.itertuples()
            ]
            trace = marks.scatter(rows["rank"], rows[column], hover, marker=marker, legendgroup=label)
            trace |= {"name": label, "showlegend": not place, "xaxis": f"x{number}", "yaxis": f"y{number}"}
            traces.append(trace)
        x = axis(f"Pairs, ranked by {name}", domain=[0.55 * place, 0.55 * place + 0.45], zeroline=False)
        axes[f"xaxis{number}"] = x | {"anchor": f"y{number}"}
        axes[f"yaxis{number}"] = axis(f"Discovery {name}", anchor=f"x{number}")
    return figure(traces, simulated=result.simulated, height=400, hovermode="closest", **LEGEND, **axes)


def _pair_text(row: Any) -> str:
    return members_text(Composite(((row.first, row.first_weight), (row.second, row.second_weight))))


def growth_figure(result: Result, path: list[Stage]) -> go.Figure:
    """A pair's members, the pair and what it grew to: in discovery, held out, and isolated."""
    names = [step.composite.tests[0] for step in path[:2]] + ["Both"]
    for smaller, larger in pairwise(path[2:]):
        names += [f"With {test}" for test in larger.composite.tests if test not in smaller.composite.tests]
    traces = [
        _split_boxes(values[:, None], [row], _SIZE_COLOURS[len(step.composite.tests)], 0.5, xaxis=x)
        for row, step in enumerate(path)
        for x, values in (("x", step.discovery), ("x2", step.held_out), ("x3", step.held_out_isolated))
    ]
    first, second, third = (
        axis(title, domain=[0.35 * place, 0.35 * place + 0.3], anchor="y", rangemode="tozero")
        for place, title in enumerate(("Discovery R²", _HELD_OUT, "Held-out isolated difference"))
    )
    layout = {"xaxis2": second, "xaxis3": third, "height": 110 + 44 * len(path)}
    return marks.row_figure(traces, names, first, result.simulated, **layout)


def weights_figure(result: Result, verdict: Verdict) -> go.Figure:
    """Bars for the weights fitted on everyone, and dots for those of each discovery part."""
    final = dict(verdict.composite.weights if verdict.composite else ())
    weights = np.array([final.get(test, 0) for test in result.tests])
    order = np.array([result.tests.index(test) for test in final], dtype=np.intp)
    each = verdict.chosen[:, order]
    # Splits can differ in their leading test, so each is turned to agree with the bars' leading test.
    leading = each[:, :1] @ weights[order[:1]]
    each = each * np.where(np.where(leading != 0, leading, each @ weights[order]) < 0, -1, 1)[:, None]
    spread = np.arange(len(order)) + np.linspace(-0.25, 0.25, len(each))[:, None]
    bars = marks.bars(weights[order], ACCENT, name="All participants", opacity=0.6)
    dots = marks.scatter(each.ravel(), spread.ravel(), name="Each split", marker={"color": GREY, "size": 4})
    x, names = axis("Weight per standard deviation", range=[-1.05, 1.05]), [result.tests[t] for t in order]
    return marks.row_figure([bars, dots], names, x, result.simulated, **LEGEND)


def held_out_figure(result: Result, r2: Array, network: str) -> go.Figure:
    """How well each network predicts what was chosen for one. r2: splits × networks."""
    order = np.argsort(-over_splits(r2), kind="stable")[:_MOST_ROWS]
    names = [result.network_names[place] for place in order]
    traces = [
        _split_boxes(r2[:, [place]], [row], ACCENT if names[row] == network else GREY, 0.5)
        for row, place in enumerate(order)
    ]
    return marks.row_figure(traces, names, axis(_HELD_OUT), result.simulated)


def battery_figure(result: Result, by_budget: dict[float, Verdict], unit: str, chosen: float) -> go.Figure:
    budgets, verdicts = list(by_budget), by_budget.values()
    hover = [
        f"<b>Up to {budget:g} {unit}</b>: R² {one.r2_held_out:z.3f}<br>"
        + "<br>".join(
            plain(test, 50) for test in (one.composite.tests if one.composite and one.gains else ())
        )
        for budget, one in by_budget.items()
    ]
    best = marks.scatter(budgets, [one.r2_held_out for one in verdicts], hover, name="Best battery")
    best |= {"mode": "lines+markers", "line": {"color": ACCENT}}
    best["marker"] = {"size": 10, "symbol": ["circle" if one.gains else "circle-open" for one in verdicts]}
    r2 = [over_splits(one.single_r2) for one in verdicts]
    single = marks.line(budgets, r2, dash="dash", name="Best single test that fits", hoverinfo="y")
    limit = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    limit["line"] = {"color": CONTRAST, "width": 1.5, "dash": "dot"}
    x = axis("Minutes available" if unit == "minutes" else "Most tests allowed", tickvals=budgets)
    layout = {"xaxis": x, "yaxis": axis(_HELD_OUT, rangemode="tozero"), "shapes": [limit]} | LEGEND
    return figure([best, single], simulated=result.simulated, height=400, **layout)
