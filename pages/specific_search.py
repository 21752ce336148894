import streamlit as st

from pages.widgets.display import chart
from pages.widgets.searches import AS_PUBLISHED, builder_button, footer, search_page, show_verdict
from pages.widgets.tables import numbers
from pages.widgets.text import md, say
from ttt_core.base.wording import p_text
from ttt_core.composites.search_figures import growth_figure, pairs_figure
from ttt_core.composites.search_sentences import failure_sentence, specificity_sentences
from ttt_core.composites.sentences import members_text
from ttt_core.composites.specific import pooled_pairs, specific_search

search, _ = search_page(
    "Network-specific search",
    "Find two to four tests whose sum one network predicts well, and better than any other network does.",
)
found, pooled = search.remembered(specific_search), search.remembered(pooled_pairs)
if found.failed:
    st.info(md(failure_sentence(search.network, found.failed)))
    say(
        "That is the search on all participants, and a proper result: these tests may hold no such pair.",
        specificity_sentences(found)[0],
    )
else:
    show_verdict(search, found.verdict, "Chosen tests")
    say(*specificity_sentences(found))

st.subheader("All pairs, as published", anchor=False)
say(
    f"The paper's rule pools the discovery parts (the two thirds who choose) of all splits. {AS_PUBLISHED}",
    *[failure_sentence(search.network, pooled.failed)] if pooled.failed else [],
)
chart(pairs_figure(search.result, pooled), "pairs", search.network)
st.caption(
    "**Isolated difference:** this network's R² less that of the best other network. A pair **qualifies** "
    "when it is in the top 5% on both sides, its isolated difference is above 0, and it beats both its tests."
)
name = f"pairs as published {search.network}"
numbers(pooled.table, name, search.result.simulated, isolated_difference="Isolated difference")

if pooled.paths:
    st.subheader("Growth to three and four tests, as published", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        paths = {members_text(path[2].composite): path for path in pooled.paths}
        path = paths[st.selectbox("Qualifying pair", list(paths), width=520)]
        builder_button(search, path[-1].composite, "grown")
    if len(path) == 3:
        say("No third test raises R² while keeping the isolated difference above 0.")
    chart(growth_figure(search.result, path), "growth", search.network)
    rises = "; ".join(f"{len(step.composite.tests)} tests, {p_text(step.p_published)}" for step in path[2:])
    st.caption(f"A box spans the splits. As published, the held-out rise over one test fewer: {rises}.")
footer(search, "specific search", found.verdict)
