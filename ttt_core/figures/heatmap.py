"""Every network against every test, with each test's verdict beside its row."""

import re
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ttt_core.figures import marks
from ttt_core.figures.rankings import hover_texts
from ttt_core.figures.style import figure, plain
from ttt_core.results.result import Result
from ttt_core.results.verdict_sentences import verdict_label
from ttt_core.results.verdicts import findings, verdict_table
from ttt_core.stats.chance import stars

_BLUES = [[0, "#F1F5F9"], [0.5, "#6BAED6"], [1, "#08306B"]]


def heatmap(result: Result, metric: str = "r2", published: bool = False) -> go.Figure:
    """Tests are rows and networks are columns, both numbered from 0. `published` gives the paper's stars."""
    table, n_networks, n_tests = findings(result), len(result.networks), len(result.tests)
    values = table[metric].to_numpy()
    signs = np.select([table["specific"], table["found"]], ["◆", "●"], "").tolist()
    signs = [stars(q) for q in table["q_tests"]] if published else signs
    # The scale starts at 0 and has a least span, so that noise never looks strong.
    top = max(values.max(), 0.05 if metric == "r2" else 0.25)
    ink = np.where(values > 0.62 * top, "#fff", "#111").tolist()
    cells = marks.cells(values.reshape(n_networks, n_tests).T, _BLUES, 0, top, marks.METRICS[metric])
    cells["colorbar"] |= {
        "orientation": "h",
        "y": 0,
        "yanchor": "top",
        "x": 0.5,
        "title": {"text": marks.METRICS[metric], "side": "bottom"},
    }
    # A heatmap's cells cannot be selected, so points on top take the clicks.
    x, y = np.divmod(np.arange(len(values)), n_tests)
    if len(values) <= marks.MOST_NUMBERS:
        signs = [f"{value:z.2f} {sign}".strip() for value, sign in zip(values, signs, strict=True)]
    text = {"mode": "markers+text", "text": signs, "textfont": {"color": ink}, "marker": {"opacity": 0}}
    labels = [_label(row) for row in verdict_table(result).itertuples()]
    beside = marks.row_axis(result.tests, overlaying="y", side="right") | {"ticktext": labels}
    above = marks.name_axis(result.network_names, 32, "Network", side="top")
    if n_networks <= 8:  # on several lines they stay level, even in large type
        above["ticktext"] = list(map(_on_lines, result.network_names))
    return figure(
        [cells, marks.scatter(x, y, hover_texts(table), **text), marks.scatter([], [], yaxis="y2")],
        simulated=result.simulated,
        height=24 * max(n_tests, 8) + (250 if n_networks > 8 else 185),
        mark_shift=26,
        hovermode="closest",
        hoverdistance=400,
        xaxis=above,
        yaxis=marks.row_axis(result.tests, title="Test"),
        yaxis2=beside | {"title": {"text": "Verdict"}},
    )


def _on_lines(name: str) -> str:
    """Three lines at most, with words in brackets kept together."""
    joined = re.sub(r"\(.*?\)", lambda words: words[0].replace(" ", "\N{NO-BREAK SPACE}"), name)
    lines = wrap(joined, 12, break_long_words=False)
    return "<br>".join(plain(line, 20) for line in [*lines[:2], " ".join(lines[2:])] if line)


def _label(verdict: Any) -> str:
    words = plain(verdict_label(verdict), 48)
    return f"{f'<b>◆ {words}</b>' if verdict.networks else words}  ·  n = {verdict.n:,}"
