"""A published total against its parts."""

import pandas as pd
import streamlit as st

from pages.build_parts.composer import address_of
from pages.widgets import shelf
from pages.widgets.context import Opened
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from pages.widgets.text import bullets, md, say
from pages.widgets.verdicts import as_published
from pages.widgets.view import choose, choose_number, choose_some, hold, switch
from ttt_core import demo
from ttt_core.composites.composite import Composite
from ttt_core.composites.figures import subscores_figure
from ttt_core.composites.saved import fits
from ttt_core.composites.sentences import formula, subscore_notes, subscore_sentences
from ttt_core.composites.subscores import MOST_PARTS, Scale, Subscores, compare_subscores
from ttt_core.results.result import Result

NEW, NO_COLUMN = " new", " none"  # no saved name, and no test's, starts with a space
EXAMPLE = Scale(Composite(tuple((part, 1) for part in demo.SCALE_PARTS), raw_points=True), demo.SCALE)


def declare(opened: Opened) -> Scale | None:
    tests = opened.result.tests
    with st.container(border=True):
        left, right = st.columns([2, 1])
        with left:
            last = st.session_state.get(kept := f"parts.{opened.analysis.id}", [])
            parts = choose_some("Parts", "parts", tests, last, max_selections=MOST_PARTS, wrap=True)
            st.session_state[kept] = parts
        with right:
            column = choose(
                "Column that holds the published total",
                "total",
                [NO_COLUMN, *tests],
                first=NO_COLUMN,
                format_func=lambda name: "None: work it out from the parts" if name == NO_COLUMN else name,
            )
        if len(parts) < 2:
            say("Choose the two or more subscores that a published composite is made of.")
            return None
        with st.container(horizontal=True, vertical_alignment="bottom"):
            weights = tuple(
                (part, choose_number(md(f"Weight of {part}"), f"weight-{part}", 1, width=200))
                for part in parts
            )
            standardised = switch("Standardise the parts first", "standardised")
        scale = Scale(
            Composite(weights, raw_points=not standardised), None if column == NO_COLUMN else column
        )
        shelf.save_form(opened, scale)
    return scale


@st.cache_resource(max_entries=8, show_spinner="Comparing the parts with the whole…")
def compared(_result: Result, key: str, simulated: bool, _scale: Scale, described: str) -> Subscores:
    return compare_subscores(_result, _scale)


def what_parts_add(found: Subscores) -> pd.DataFrame:
    verdicts = found.verdicts
    words = verdicts["verdict"].replace({"noise": "looks like noise"})
    cells = verdicts.assign(cell=words + verdicts["adds"].map(" ({:+z.3f})".format))
    table = cells.pivot(index="network", columns="part", values="cell")
    return table.loc[verdicts["network"].unique(), list(found.scale.parts.tests)].rename_axis("Network")


def show_subscores(opened: Opened) -> None:
    result = opened.result
    saved = shelf.saved(opened, Scale)
    scales = dict(saved)
    if result.simulated and fits(EXAMPLE, result):
        scales.setdefault(EXAMPLE.name, EXAMPLE)
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        titles = {NEW: "Declare a composite and its parts…"}
        name = choose(
            "Published composite", "scale", [*scales, NEW], format_func=lambda n: titles.get(n, n), width=360
        )
    scale = scales.get(name) or declare(opened)
    if scale is None:
        return

    found = compared(result, result.key, result.simulated, scale, repr(scale))
    if "network" not in st.query_params and "view.network" not in st.session_state:
        hold("network", found.best_whole["network"])
    drawable = 1 < len(result.networks) <= 24
    with bar:
        network = choose("Network", "network", result.network_names, width=300)
        together = drawable and switch("Draw all networks", "all")
        published = as_published()
        if name in saved:
            shelf.delete_button(opened, scale)

    first, *verdicts = subscore_sentences(found, network)
    say(first)
    bullets(verdicts)
    chart(
        subscores_figure(found, result.network_names if together else [network], published),
        "subscores",
        name,
        "every network" if together else network,
    )
    star = (
        "differs from the whole by the paper's t-test, which finds differences that are not there"
        if published
        else "clearly different from the whole"
    )
    st.caption(
        "**Thick line:** the 95% interval; judge by this. **Thin box:** the spread over repeated splits. "
        f"**Star:** {star}. " + md(" ".join([f"Formula: {formula(scale.parts)}.", *subscore_notes(found)]))
    )
    st.subheader("What each part adds to R², in every network", anchor=False)
    st.dataframe(what_parts_add(found))
    link("build", "Open the formula in the builder", network=network, **address_of(opened, scale.parts))
    table = found.table.drop(columns=[] if published else ["p_as_published"])
    numbers(table, "subscores", result.simulated, difference="Difference from whole")
