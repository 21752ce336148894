from typing import Any

import streamlit as st

from pages.find_parts.answers import ANSWERS, instrument_choice
from pages.find_parts.search import open_search, thoroughness
from pages.widgets.context import results_page
from pages.widgets.view import choose, choose_between, choose_some

WANTS = {
    "forward": "The best few tests",
    "specific": "Tests specific to one network",
    "weights": "The best weights",
    "battery": "The best battery for the time",
}

opened = results_page("Find")
result = opened.result
wants = {kind: title for kind, title in WANTS.items() if kind != "specific" or len(result.networks) > 1}
want = choose_between("What do you want?", "want", wants, resets=["pair"])
with st.container(horizontal=True, vertical_alignment="bottom"):
    network = choose("For the network", "network", result.network_names, resets=["pair"], width=240)
    some: dict[str, Any] = {"resets": ["pair"], "wrap": True, "select_all": False, "width": 290}
    require = choose_some("Must include", "require", result.tests, [], placeholder="Any tests", **some)
    ban = choose_some("Leave out", "ban", result.tests, [], placeholder="No test", **some)
    task = thoroughness(opened)
options = st.container(horizontal=True, vertical_alignment="bottom")
with options:
    instruments = instrument_choice(result) if want == "battery" else []
ANSWERS[want](open_search(opened, task, network, require, ban, instruments), options)
