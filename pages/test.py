import streamlit as st

from pages.test_parts.replication import show_replications
from pages.test_parts.subgroups import show_subgroups
from pages.widgets.access import signed_in
from pages.widgets.brain_map import where_in_brain
from pages.widgets.comparison import comparison
from pages.widgets.context import results_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import show_table
from pages.widgets.text import md
from pages.widgets.verdicts import (
    caveats,
    cell_numbers,
    fit_side_by_side,
    offer_removal,
    ranking,
    side_by_side,
    verdict_box,
    view_choice,
)
from pages.widgets.view import choose, choose_between
from ttt_core.replication.task import finished_replications
from ttt_core.report.card_figures import FIT_LEGEND, fit_figure
from ttt_core.report.cards import card_of
from ttt_core.report.sample import sample_table

opened = results_page("Test")
result = opened.result
with st.container(horizontal=True, vertical_alignment="bottom"):
    test = choose("Test", "test", result.tests, resets=["network", "against"], width=320)
    card = card_of(result, "test", test)
    networks = card.table["network"].tolist()
    network = choose(
        "Network to look at", "network", networks, first=card.leader, resets=["against"], width=260
    )
    view = view_choice()
replications = finished_replications(opened.context, not signed_in())
elsewhere = [found.sentences(test)[0] for found in replications if card.found]
verdict_box(card.headline, [*card.sentences, *elsewhere], card.basis)
with st.container():
    offer_removal(opened, card.table.set_index("network")["between"][network])
caveats(opened)

left, right = st.columns([3, 2], gap="large")
with left:
    ranking(result, "test", test, view)
with right:
    chart(fit_figure(result, network, test, participants=True), "observed against predicted", test, network)
    st.caption(f"Grey points are {result.sample.unit}s. {FIT_LEGEND}")
    link(
        "network", md(f"All that {network} predicts"), analysis=opened.analysis.id, network=network, test=test
    )
    link("build", "Combine it with other tests", analysis=opened.analysis.id, network=network, test=test)

sections = {
    "who": "Who was tested",
    "groups": "At each site" if result.provenance.choices.new_sites else "Within groups",
    "cohort": "In another cohort",
    "brain": "Where in the brain",
    **({"tests": "Against another test"} if len(result.tests) > 1 else {}),
    **({"networks": "Against another network"} if len(networks) > 1 else {}),
    "numbers": "The numbers",
    **({"all": "Every test"} if fit_side_by_side(result, "test") else {}),
}
match choose_between("More", "more", sections, resets=["against"], label_visibility="collapsed"):
    case "who":
        show_table(sample_table(result, test))
    case "groups":
        show_subgroups(opened, test, network)
    case "cohort":
        show_replications(opened, replications, test, network)
    case "brain":
        where_in_brain(opened, test, network, result.arrays.r2[:, :, result.tests.index(test)])
    case "tests":
        comparison(result, "tests", network, test, view.published)
    case "networks":
        comparison(result, "networks", test, network, view.published)
    case "numbers":
        cell_numbers(card.table, f"networks for {test}", result, view, folded=False)
    case "all":
        side_by_side(result, "test", view)
