"""A composite of the user's own, redrawn with each change."""

import html

import streamlit as st

from pages.build_parts.bars import Bar, bars
from pages.build_parts.composer import compose
from pages.build_parts.tabs import TABS
from pages.widgets import shelf
from pages.widgets.context import Opened
from pages.widgets.text import explained, md, say
from pages.widgets.view import choose, choose_between
from ttt_core.composites.advice import Advice, advise
from ttt_core.composites.evaluate import Evaluation, evaluate_composite
from ttt_core.composites.sentences import EXPLORATORY, advice_sentences, between_notes, cautions, formula
from ttt_core.figures.style import ACCENT, CONTRAST
from ttt_core.stats.differences import Difference


def headline(evaluation: Evaluation, advice: Advice) -> None:
    """One element rather than five metrics, because each element adds to the time that a redraw takes."""

    def shown(found: Difference | None, absent: str) -> tuple[str, str]:
        if found is None:
            return "–", absent
        return f"{found.estimate:+z.3f}", f"95%: {found.low:z.3f} to {found.high:z.3f}"

    row, minutes = evaluation.table.set_index("network").loc[advice.network], evaluation.minutes
    figures = {
        "Variance predicted (R²)": (
            f"{row['r2']:z.3f}",
            f"95%: {row['r2_low']:z.3f} to {row['r2_high']:z.3f}",
        ),
        "Gain over best member": shown(advice.gain, "add a second test"),
        "Lead over other networks": shown(advice.isolated, "there is one network"),
        "Minutes": (f"{minutes:g}", "to give") if minutes else ("–", "a test's time is not set"),
        f"{evaluation.result.sample.unit.title()}s": (str(evaluation.n), f"of {len(evaluation.have)}"),
    }
    cells = "".join(
        f"<div><small>{label}</small><div style='font-size:1.7rem;line-height:1.2'>{value}</div>"
        f"<small style='opacity:.75'>{note}</small></div>"
        for label, (value, note) in figures.items()
    )
    st.html(
        f"<b id='formula'>{html.escape(formula(evaluation.composite))}</b>"
        f"<div style='display:flex;flex-wrap:wrap;gap:.5rem 2rem;margin-top:.4rem'>{cells}</div>"
    )


def by_network(evaluation: Evaluation, chosen: str) -> None:
    rows = [
        Bar(
            row.network,
            row.r2_low,
            row.r2_high,
            CONTRAST if row.network == chosen else ACCENT,
            f"{row.r2:z.3f} ({row.r2_low:z.3f} to {row.r2_high:z.3f})",
            point=row.r2,
            bold=row.network == chosen,
        )
        for row in evaluation.table.itertuples()
    ]
    bars(rows, "Variance predicted (R²), with 95% interval", evaluation.result.simulated, least_span=0.2)


def show_builder(opened: Opened) -> None:
    result = opened.result
    controls, shown = st.columns([1, 2], gap="large")
    with controls:
        network = choose("Network", "network", result.network_names, resets=["against"])
        composite = compose(opened, network)
    if composite is None:
        shown.info("Choose one or more tests to build a composite.")
        return

    with shown, explained():
        evaluation = evaluate_composite(result, composite)
        advice = advise(evaluation, network)
        headline(evaluation, advice)
        # A fixed place for what comes and goes keeps the tabs below from being built anew.
        with st.container():
            say(*advice_sentences(advice))
            if between := between_notes(evaluation, network):
                st.warning(md(" ".join(between)))
            remarks = cautions(evaluation, advice.opposed)
            if advice.opposed:
                st.warning(md(remarks.pop(0)))
            if remarks:
                st.caption(md(" ".join(remarks)))
        by_network(evaluation, network)
        with controls.container():
            shelf.save_form(opened, composite)
            st.caption(EXPLORATORY)
        titles = {key: title for key, (title, _) in TABS.items()}
        tab = choose_between("More", "tab", titles, resets=["against"], label_visibility="collapsed")
        TABS[tab][1](opened, evaluation, advice)
