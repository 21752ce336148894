"""What the builder shows under its headline figures, one tab at a time."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.build_parts.bars import Bar, bars
from pages.build_parts.composer import put
from pages.widgets import shelf
from pages.widgets.brain_map import where_in_brain
from pages.widgets.comparison import comparison
from pages.widgets.context import Opened
from pages.widgets.display import chart, download_table
from pages.widgets.links import link
from pages.widgets.progress import offer
from pages.widgets.state import button
from pages.widgets.tables import numbers
from pages.widgets.text import explained, md, say
from pages.widgets.verdicts import as_published
from pages.widgets.view import choose_between, choose_some
from ttt_core.base.wording import p_text
from ttt_core.composites.advice import Advice
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import Evaluation, evaluate_composite
from ttt_core.composites.figures import comparison_figure, networks_figure, steps_figure
from ttt_core.composites.refit import PermutationTask, enough_permutations
from ttt_core.composites.sentences import formula
from ttt_core.figures.style import ACCENT, CONTRAST
from ttt_core.report.comparisons import named_composites
from ttt_core.stats.chance import LEVEL

MOST_STEPS = 14


def steps(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    possible, composite = advice.changes.dropna(), evaluation.composite
    if possible.empty:
        say("No test can be added or removed.")
        return
    best = possible.iloc[0]
    if best["change"] > 0:
        weights = dict(composite.weights)
        if weights.pop(best["test"], None) is None:
            weights[best["test"]] = opened.result.measure(best["test"]).direction
        label = md(f"{best['action'].title()} {best['test']} ({best['change']:+.3f})")
        button(label, weights, partial(put, opened, weights, composite.raw_points))
    else:
        say("No single step would raise R².")
    drawn = possible.drop(possible.index[MOST_STEPS:-MOST_STEPS])
    rows = [
        Bar(
            f"{action.title()} {test}",
            0,
            change,
            ACCENT if action == "add" else CONTRAST,
            f"{change:+z.3f}" + (f" (n = {n:,})" if n != evaluation.n else ""),
        )
        for test, action, n, _, change in drawn.itertuples(index=False)
    ]
    bars(rows, f"Change in R² for {advice.network}", opened.result.simulated, least_span=0.02)
    caption = (
        "A test is added with a weight of 1, in its own direction. These changes are not tested, and a step "
        "can change who is included."
    )
    if len(drawn) < len(possible):
        caption += " Only the best and worst steps are drawn; Numbers has them all."
    if len(possible) < len(advice.changes):
        caption += " Steps that would leave too little to judge are not drawn."
    st.caption(caption)


def where(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    composite = _as_saved(evaluation.composite, shelf.saved(opened, Composite))
    where_in_brain(opened, composite, advice.network, evaluation.r2)


def compared(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    result, saved = opened.result, shelf.saved(opened, Composite)
    current = _as_saved(evaluation.composite, saved)
    composites = list(saved.values())
    if not current.name:
        composites.append(current := replace(current, name="This composite"))
    name = next(name for name, one in named_composites(result, composites).items() if one is current)
    sides = {"composites": "With saved composites and tests"}
    sides |= {"networks": "Its networks with each other"} if len(result.networks) > 1 else {}
    with st.container(horizontal=True, vertical_alignment="center"):
        between = choose_between(
            "Compare", "between", sides, resets=["against"], label_visibility="collapsed"
        )
        published = as_published()
    if between == "composites":
        comparison(result, "composites", advice.network, name, published, composites)
    else:
        comparison(result, "networks", name, advice.network, published, composites)


def _as_saved(composite: Composite, saved: dict[str, Composite]) -> Composite:
    """Under its name, if it has been saved."""
    return next((one for one in saved.values() if one.nameless == composite.nameless), composite)


def side_by_side(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    saved = shelf.saved(opened, Composite)
    if not saved:
        say(
            "Nothing is saved yet. Name a composite and save it, and it will stand here beside the one you "
            "build."
        )
        return
    shown = []
    for name, one in saved.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            say(f"{name}: {formula(one)}")
            button("Open", one, partial(put, opened, dict(one.weights), one.raw_points))
            shelf.delete_button(opened, one)
            view = {"analysis": opened.analysis.id, "network": advice.network, "composite": name}
            link("confirm", "Confirm or score", step="sheet", **view)
    hidden = choose_some("Leave out of the figure", "hide", list(saved), [], placeholder="None", width=360)
    for name, one in saved.items():
        if name not in hidden:
            with explained():
                shown.append(evaluate_composite(opened.result, one))
    current = evaluation.composite
    if not any(formula(one.composite) == formula(current) for one in shown):
        shown.append(
            evaluate_composite(opened.result, Composite(current.weights, current.raw_points, "(not saved)"))
        )
    chart(comparison_figure(shown), "saved composites")
    table = pd.concat([one.table.assign(composite=one.composite.name) for one in shown])
    download_table("Download the table", "saved composites", table, opened.result.simulated)


def against_chance(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    result, composite = opened.result, evaluation.composite
    permutations = enough_permutations(result)
    task = PermutationTask(composite, permutations)
    if (columns := task.stored(opened.context)) is None:
        say(
            f"Refit the model on this composite, and on {permutations:,} shuffles of it. This can take "
            "nearly as long as the analysis did, and you may leave the page meanwhile."
        )
        offer(task, opened.analysis, "Run the permutation test")
        return
    table = pd.DataFrame(columns)
    row = table.set_index("network").loc[advice.network]
    claim = "predicts" if row["q_networks"] < LEVEL else "does not clearly predict"
    say(
        f"{advice.network} {claim} this composite better than chance, allowing for the number of networks "
        f"({p_text(row['p'])}, q = {row['q_networks']:.2g}). This does not allow for the other composites "
        "you tried."
    )
    numbers(table, "permutation test", result.simulated, folded=False)


def tables(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    numbers(evaluation.table, "composite", opened.result.simulated, folded=False)
    numbers(advice.changes, "steps", opened.result.simulated, folded=False)


def figures(opened: Opened, evaluation: Evaluation, advice: Advice) -> None:
    """The live bars are plain HTML, for speed. These are the same as figures, which can be saved."""
    chart(
        networks_figure(evaluation.table, advice.network, opened.result.simulated),
        "composite by network",
        formula(evaluation.composite),
    )
    if advice.changes["change"].count():
        chart(
            steps_figure(advice.changes, advice.network, opened.result.simulated),
            "composite steps",
            formula(evaluation.composite),
            advice.network,
        )


TABS = {
    "steps": ("Add or remove", steps),
    "compare": ("Compare", compared),
    "brain": ("Where in the brain", where),
    "saved": ("Saved", side_by_side),
    "chance": ("Against chance", against_chance),
    "numbers": ("Numbers", tables),
    "figures": ("Figures", figures),
}
