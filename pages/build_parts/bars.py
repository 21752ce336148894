"""The builder's two live figures, as plain HTML.

Streamlit builds a Plotly chart anew whenever its data change, which flickers and takes most of a redraw.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from ttt_core.figures.style import GREY, GRID


@dataclass(frozen=True)
class Bar:
    label: str
    start: float
    end: float
    colour: str
    text: str
    point: float | None = None
    """With a point, the bar is drawn thin, as its interval."""
    bold: bool = False


def bars(rows: Sequence[Bar], title: str, simulated: bool, least_span: float) -> None:
    """A row for each bar, on a scale that holds 0 and is never so narrow that trifles look large."""
    ends = [0, *(value for row in rows for value in (row.start, row.end))]
    low, span = min(ends), max(max(ends) - min(ends), least_span)

    def box(start: float, end: float, style: str) -> str:
        place = f"left:{(min(start, end) - low) / span:.2%};width:{abs(end - start) / span:.2%}"
        return f"<div style='position:absolute;{place};{style}'></div>"

    zero, cells = box(0, 0, f"top:0;bottom:0;border-left:1px solid {GREY}"), []
    for row in rows:
        if row.point is None:
            marks = box(row.start, row.end, f"top:calc(50% - .5rem);height:1rem;background:{row.colour}")
        else:
            marks = box(row.start, row.end, f"top:calc(50% - 1px);height:2px;background:{GREY}")
            marks += box(
                row.point, row.point, f"top:50%;margin:-6px;border:6px solid {row.colour};border-radius:50%"
            )
        weight = "font-weight:600;" if row.bold else ""
        cells.append(
            f"<div style='{weight}text-align:right;overflow-wrap:anywhere'>{html.escape(row.label)}</div>"
            f"<div style='position:relative;border-bottom:1px solid {GRID}'>{zero}{marks}</div>"
            f"<div style='{weight}font-variant-numeric:tabular-nums'>{html.escape(row.text)}</div>"
        )
    mark = f" <span style='color:{GREY};font-weight:400'>simulated data</span>" if simulated else ""
    tick = f"<div style='padding-left:calc({-low / span:.2%} - .25em);color:{GREY}'>0</div>"
    st.html(
        f"<div class='bars' style='font-size:.88rem'><b>{html.escape(title)}{mark}</b><div "
        "style='display:grid;grid-template-columns:min(15rem,32%) 1fr "
        f"min(11.5rem,30%);column-gap:.8rem;line-height:1.6rem'>"
        f"<div></div>{tick}<div></div>{''.join(cells)}</div></div>"
    )
