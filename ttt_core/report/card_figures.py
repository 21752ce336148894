"""The figures of a card and of a comparison: intervals, and observed against predicted."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ttt_core.figures.glass_brain import network_brain
from ttt_core.figures.rankings import METRICS, Trace, hover_texts, leader_bands
from ttt_core.figures.result_brain import centres_of
from ttt_core.figures.style import ACCENT, GREY, figure, named_rows, plain
from ttt_core.report.cards import Card
from ttt_core.report.comparisons import clear
from ttt_core.results.ranking import OTHER, place_of
from ttt_core.results.result import Result
from ttt_core.stats.intervals import Z_95

LEAST_IN_BIN, _MOST_BINS = 10, 10
MOST_ROWS = 25
FIT_LEGEND = (
    "Blue points are means of participants with similar predictions, with 95% intervals. They rise from "
    "left to right where a network predicts a test. On the dashed line, observed equals predicted."
)


def interval_trace(table: pd.DataFrame, strong: bool) -> Trace:
    """Points with horizontal intervals: filled and coloured if `strong`, and otherwise open and grey.

    The table's columns are the value and its interval's ends, and its index numbers the rows.
    """
    (values, low, high), rows = table.to_numpy().T, table.index
    colour = ACCENT if strong else GREY
    bars = {"array": np.round(high - values, 4).tolist(), "arrayminus": np.round(values - low, 4).tolist()}
    return {
        **{"type": "scatter", "mode": "markers", "x": np.round(values, 4).tolist(), "y": rows.tolist()},
        "marker": {"color": colour, "size": 10, "symbol": "circle" if strong else "circle-open"},
        "error_x": bars | {"symmetric": False, "color": colour, "thickness": 1.5, "width": 3},
    }


def row_axis(names: list[str]) -> dict[str, object]:
    return named_rows(names, 34)


def profile_figure(result: Result, card: Card) -> go.Figure:
    """R² with its interval for the card's entries, or for the highest of many."""
    table = card.table.iloc[:MOST_ROWS].reset_index(drop=True)
    traces = [
        interval_trace(part[["r2", "r2_low", "r2_high"]], bool(found))
        | {"hovertext": hover_texts(part, "q_table"), "hoverinfo": "text"}
        for found, part in table.groupby("found")
    ]
    return figure(
        traces,
        simulated=result.simulated,
        height=max(300, 90 + 22 * len(table)),
        hovermode="y",
        shapes=leader_bands(table["tied_with_leader"].tolist()) if len(table) > 1 else [],
        xaxis=_r2_axis(table),
        yaxis=row_axis(table[OTHER[card.side]].tolist()),
    )


def profile_legend(card: Card) -> str:
    count = len(card.table)
    return (
        "Lines are 95% intervals."
        + " Filled points beat chance, allowing for the whole table." * card.found
        + " Shaded rows hold the highest R² and those that cannot be told from it." * (count > 1)
        + f" These are the highest {MOST_ROWS} of {count}." * (count > MOST_ROWS)
    )


def composite_figure(table: pd.DataFrame, simulated: bool) -> go.Figure:
    """A composite's R² in each network, with its interval."""
    table = table.sort_values("r2", ascending=False, ignore_index=True)
    return figure(
        [interval_trace(table[["r2", "r2_low", "r2_high"]], strong=True) | {"hoverinfo": "x"}],
        simulated=simulated,
        height=100 + 22 * len(table),
        xaxis=_r2_axis(table),
        yaxis=row_axis(table["network"].tolist()),
    )


def _r2_axis(table: pd.DataFrame) -> dict[str, object]:
    # The scale holds 0 and has a least span, so that noise never looks strong.
    span = [min(0, table["r2_low"].min()) - 0.01, max(0.1, table["r2_high"].max()) + 0.01]
    return {"title": {"text": METRICS["r2"]}, "range": span, "fixedrange": True}


def fit_figure(result: Result, network: str, test: str, participants: bool) -> go.Figure:
    """Observed against predicted, as means of groups with similar predictions, and each person if asked."""
    row, column = place_of(result, "network", network), place_of(result, "test", test)
    observed = result.arrays.observed[:, column].mean(axis=0, dtype=np.float64)
    predicted = result.arrays.predicted[:, row, column].mean(axis=0, dtype=np.float64)
    people = pd.DataFrame({"x": predicted, "y": observed}, result.sample.participants).dropna()
    count = int(np.clip(len(people) // LEAST_IN_BIN, 1, _MOST_BINS))
    bins = people.sort_values("x").groupby(np.arange(len(people)) * count // len(people))
    means, errors = bins.mean().round(3), (Z_95 * bins["y"].sem()).round(3)
    ends = (people if participants else means)["x"].agg(["min", "max"]).round(3).tolist()
    traces: list[Trace] = [
        {"type": "scatter", "mode": "lines", "x": ends, "y": ends, "hoverinfo": "skip"}
        | {"line": {"color": GREY, "dash": "dash", "width": 1}}
    ]
    if participants:
        traces.append(
            {"type": "scatter", "mode": "markers", **people.round(3).to_dict("list")}
            | {"marker": {"color": GREY, "size": 5, "opacity": 0.45}, "hoverinfo": "text"}
            | {"hovertext": [plain(name) for name in people.index]}
        )
    traces.append(
        {
            "type": "scatter",
            "mode": "markers",
            **means.to_dict("list"),
            "marker": {"color": ACCENT, "size": 9},
        }
        | {"error_y": {"array": errors.tolist(), "color": ACCENT, "thickness": 1.5, "width": 3}}
        | {"hovertext": [f"Mean of {size} participants" for size in bins.size()], "hoverinfo": "text"}
    )
    return figure(
        traces,
        simulated=result.simulated,
        height=300,
        xaxis={"title": {"text": f"Predicted from {plain(network, 30)} (SD)"}, "zeroline": False},
        yaxis={"title": {"text": "Observed (SD)"}, "zeroline": False},
    )


def own_brain(result: Result, network: str) -> go.Figure:
    chosen = result.networks[place_of(result, "network", network)]
    brain = network_brain(centres_of(result), [chosen], simulated=result.simulated)
    return brain.update_layout(height=280, showlegend=False)


def difference_figure(pairs: pd.DataFrame, simulated: bool) -> go.Figure:
    """One entry less each of the others, from `comparisons.against`."""
    pairs = pairs.dropna(subset="difference").reset_index(drop=True)
    traces = []
    for found, part in pairs.groupby(clear(pairs)):
        hover = [
            f"<b>{plain(row.b)}</b><br>{row.difference:z.3f} (95% interval {row.low:z.3f} to {row.high:z.3f})"
            f"<br>p {row.p:.2g}, adjusted {row.q:.2g}"
            for row in part.itertuples()
        ]
        trace = interval_trace(part[["difference", "low", "high"]], bool(found))
        traces.append(trace | {"hovertext": hover, "hoverinfo": "text"})
    reach = max(0.05, pairs["high"].max(), -pairs["low"].min()) * 1.05
    title = f"R² of {plain(pairs['a'].iloc[0], 40)} less that of each row"
    return figure(
        traces,
        simulated=simulated,
        height=max(200, 90 + 24 * len(pairs)),
        hovermode="y",
        xaxis={"title": {"text": title}, "range": [-reach, reach], "fixedrange": True},
        yaxis=row_axis(pairs["b"].tolist()),
    )
