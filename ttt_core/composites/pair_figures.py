"""Network-specific pairs and their growth: the paper's Figure 5."""

from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from ttt_core.composites.search_figures import HELD_OUT, LEGEND, row_axis, split_boxes
from ttt_core.composites.specific import PooledPairs, Step
from ttt_core.figures.style import ACCENT, GREY, figure, plain
from ttt_core.results.result import Result

_SIZES = {1: GREY, 2: "#CC79A7", 3: "#E69F00", 4: "#7766CC"}
_MOST_PLAIN = 400  # further pairs are thinned out, evenly by rank
_PANELS = (("r2", "top_r2", "R²"), ("isolated_difference", "top_isolated", "isolated difference"))


def pairs_figure(result: Result, pooled: PooledPairs) -> go.Figure:
    """All pairs ranked by R² on the left, and by isolated difference on the right."""
    traces, axes = [], {}
    for place, (column, top, name) in enumerate(_PANELS):
        table = pooled.table.sort_values(column, ascending=False, kind="stable")
        table, number = table.assign(rank=np.arange(1, len(table) + 1)), "2" * place
        rest = table[~table["qualifies"]]
        for label, rows, marker in (
            (
                "Other pairs",
                rest[~rest[top]].iloc[:: 1 + len(rest) // _MOST_PLAIN],
                {"color": GREY, "size": 4},
            ),
            ("Top 5%", rest[rest[top]], {"color": ACCENT, "size": 7}),
            ("Qualifies", table[table["qualifies"]], {"color": _SIZES[2], "size": 12, "symbol": "diamond"}),
        ):
            hover = [
                f"<b>{plain(row.first)} + {plain(row.second)}</b><br>R² {row.r2:z.3f}, "
                f"isolated difference {row.isolated_difference:+z.3f}"
                for row in rows.itertuples()
            ]
            traces.append(
                {"type": "scatter", "mode": "markers", "x": rows["rank"].tolist(), "marker": marker}
                | {"y": rows[column].round(4).tolist(), "xaxis": f"x{number}", "yaxis": f"y{number}"}
                | {"name": label, "legendgroup": label, "showlegend": not place}
                | {"hovertext": hover, "hoverinfo": "text"}
            )
        axes[f"xaxis{number}"] = {"domain": [0.55 * place, 0.55 * place + 0.45], "anchor": f"y{number}"} | {
            "title": {"text": f"Pairs, ranked by {name}"},
            "zeroline": False,
        }
        axes[f"yaxis{number}"] = {"anchor": f"x{number}", "title": {"text": f"Discovery {name}"}}
    return figure(traces, simulated=result.simulated, height=400, hovermode="closest", **LEGEND, **axes)


def growth_figure(result: Result, path: list[Step]) -> go.Figure:
    """A pair's members, the pair and what it grew to: in discovery, held out, and isolated."""
    names = [step.composite.tests[0] for step in path[:2]] + ["Both"]
    for smaller, larger in pairwise(path[2:]):
        names += [f"+ {test}" for test in larger.composite.tests if test not in smaller.composite.tests]
    panels = {
        "discovery": "Discovery R²",
        "held_out": HELD_OUT,
        "held_out_isolated": "Held-out isolated difference",
    }
    traces, axes = [], {}
    for place, (field, title) in enumerate(panels.items()):
        axis = f"x{place + 1}" if place else "x"
        for row, step in enumerate(path):
            values, colour = getattr(step, field)[:, None], _SIZES[len(step.composite.tests)]
            traces.append(split_boxes(values, np.array([row]), colour, across=True, width=0.5, xaxis=axis))
        axes[f"xaxis{axis[1:]}"] = {"domain": [0.35 * place, 0.35 * place + 0.3], "anchor": "y"} | {
            "title": {"text": title},
            "rangemode": "tozero",
        }
    return figure(
        traces, simulated=result.simulated, height=110 + 44 * len(path), yaxis=row_axis(names), **axes
    )
