"""The paper's own views of two searches: its Figures 3 and 5."""

import pandas as pd
import streamlit as st

from pages.find_parts.search import Search, builder_link
from pages.widgets.display import chart
from pages.widgets.tables import numbers
from pages.widgets.text import say
from pages.widgets.view import choose
from ttt_core.base.wording import counted, p_text
from ttt_core.composites.forward import forward_curve
from ttt_core.composites.held_out import Verdict, over_splits
from ttt_core.composites.search_figures import forward_figure, growth_figure, pairs_figure, rank_figure
from ttt_core.composites.search_sentences import failure_sentence
from ttt_core.composites.sentences import members_text
from ttt_core.composites.specific import pooled_pairs


def published_forward(search: Search, verdict: Verdict) -> None:
    curve = search.remembered(forward_curve)
    st.subheader("Each size of composite, as published", anchor=False)
    say(f"The paper's rule stops at {counted(curve.optimum, 'test')}.", *_cautions(search))
    chart(forward_figure(search.result, curve), "forward search", search.network)
    st.caption(
        "A box spans the splits. **Gaining:** beats the best single test, and then the size before it, by "
        "the paper's t-test over splits. **Random** and **worst tests** are composites of the same size, "
        "which show what merely averaging tests achieves."
    )
    columns = {"r2_held_out": curve.r2, "r2_random": curve.random, "r2_worst": curve.worst}
    table = pd.DataFrame(
        {"tests": range(1, len(curve.states) + 1), "state_as_published": curve.states}
        | {name: over_splits(values) for name, values in columns.items()}
    )
    if numbers(table, f"forward sizes {search.network}", search.result.simulated):
        against = "; ".join(f"the {name}, {p_text(p)}" for name, p in curve.p_published.items())
        say(f"As published, the optimum against {against}.")

    st.subheader("Each test's rank, as published", anchor=False)
    chart(rank_figure(search.result, curve, verdict), "ranks", search.network)
    st.caption("Tests that are never chosen are left out.")


def published_pairs(search: Search) -> None:
    pooled = search.remembered(pooled_pairs)
    st.subheader("All pairs, as published", anchor=False)
    say(
        "The paper's rule pools the discovery parts (the two thirds who choose) of all splits.",
        *_cautions(search),
        *[failure_sentence(search.network, pooled.failed)] if pooled.failed else [],
    )
    chart(pairs_figure(search.result, pooled), "pairs", search.network)
    st.caption(
        "**Isolated difference:** this network's R² less that of the best other network. A pair "
        "**qualifies** when it is in the top 5% on both sides, its isolated difference is above 0, and it "
        "beats both its tests."
    )
    name = f"pairs as published {search.network}"
    numbers(pooled.table, name, search.result.simulated, isolated_difference="Isolated difference")
    if not pooled.paths:
        return
    st.subheader("Growth to three and four tests, as published", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        paths = {members_text(path[2].composite): path for path in pooled.paths}
        path = paths[choose("Qualifying pair", "pair", list(paths), first=next(iter(paths)), width=520)]
        builder_link(search, path[-1].composite)
    if len(path) == 3:
        say("No third test raises R² while keeping the isolated difference above 0.")
    chart(growth_figure(search.result, path), "growth", search.network)
    rises = "; ".join(f"{len(step.composite.tests)} tests, {p_text(step.p_published)}" for step in path[2:])
    st.caption(f"A box spans the splits. As published, the held-out rise over one test fewer: {rises}.")


def _cautions(search: Search) -> list[str]:
    return [
        "It makes its choices with the help of the held-out participants, so it flatters what it finds.",
        *(["It takes no account of the tests that you require."] if search.splits.everyone.required else []),
        "Go by the verdict above.",
    ]
