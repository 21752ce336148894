import pandas as pd
import streamlit as st

from pages.networks_parts.atlas import atlas_in_force, atlas_section
from pages.networks_parts.editing import brain_section
from pages.networks_parts.files import files_section
from pages.networks_parts.saving import RULES, atlas_of, save, undo_button
from pages.networks_parts.sets import sets_section
from pages.widgets.access import offer_sign_in, signed_in
from pages.widgets.context import study_page
from pages.widgets.display import download_table
from pages.widgets.links import link
from pages.widgets.state import attempt, button, renew, turn
from pages.widgets.text import bullets, explained, md
from ttt_core.base.wording import counted
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.builtin import union
from ttt_core.networks.editing import added, renamed, without
from ttt_core.networks.own_networks import own_networks
from ttt_core.workspace.studies import DEMO, Study


def join_or_remove(study: Study, _: Atlas | None) -> None:
    by_name = {network.name: network for network in study.networks}
    names = st.multiselect("Networks", list(by_name), placeholder="Choose networks")
    chosen = [by_name[name] for name in names]

    def join() -> None:
        save(study, lambda now: added(now, [union(chosen, study.connectomes.n_nodes)], "union"))

    def remove() -> None:
        save(study, lambda now: without(now, chosen))

    with st.container(horizontal=True):
        button("Add their union", (study.id, chosen), join, type="primary", disabled=len(names) < 2)
        button("Remove them", (study.id, chosen), remove, disabled=not names)


def rename(study: Study, _: Atlas | None) -> None:
    slot = f"rename.{study.id}"
    keys = {one.name: f"{slot}.{turn(slot)}.{one.name}" for one in study.networks}

    def send() -> None:
        typed = {name: st.session_state[key] for name, key in keys.items()}
        save(study, lambda now: renamed(now, {old: new for old, new in typed.items() if new != old}))
        renew(slot)

    with st.form(f"{slot}.{turn(slot)}", border=False):
        with st.container(horizontal=True):
            for name, key in keys.items():
                st.text_input(md(f"Name for {name}"), name, key=key, width=260)
        st.form_submit_button(
            "Save the names", type="primary", disabled=not keys, on_click=attempt, args=[send]
        )


def network_list(study: Study) -> None:
    n_nodes = study.connectomes.n_nodes
    rows = [
        (
            one.name,
            len(one.nodes),
            int(one.edge_mask(n_nodes).sum()),
            "Listed edges" if one.pairs else RULES[one.rule],
        )
        for one in study.networks
    ]
    st.dataframe(
        pd.DataFrame(rows, columns=["Network", "Nodes", "Edges in a run", "It takes"]), hide_index=True
    )
    if notes := dict.fromkeys(note for one in study.networks for note in one.notes):
        with st.expander("How they were made"):
            bullets(notes)
    nodes = pd.DataFrame([(one.name, node) for one in study.networks for node in one.nodes])
    download_table("Download the nodes", "networks", nodes.set_axis(["network", "node"], axis=1), False)


study = study_page("Networks")
atlas = None
with st.container():
    with explained():
        atlas = atlas_of(study)
    atlas_in_force(study, atlas)
    if study.networks:
        link("run", f"Run the analysis with {counted(len(study.networks), 'network')}", study=study.id)
    else:
        st.info("This study has no networks yet. Add some below.")
# An empty brain would push the upload, which is the next step, off a laptop's screen.
above, adding, below = st.container(), st.container(), st.container()
with above if study.networks else below, explained():
    if study.networks or atlas:
        brain_section(study, atlas, signed_in())
    elif signed_in():
        with above:
            undo_button(study)
if signed_in():
    sections = {
        "Add from files": files_section,
        "Built-in sets": sets_section,
        "Rename": rename,
        "Join or remove": join_or_remove,
        "Atlas": atlas_section,
    }
    first = "Built-in sets" if atlas or own_networks(None, study.connectomes.node_names) else "Atlas"
    if atlas and atlas.is_shen:
        first = "Add from files"  # it starts with a built-in set
    tabs = adding.tabs(
        list(sections), default=first, key=f"networks.tab.{study.id}.{first}", on_change="rerun"
    )
    for tab, section in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab, explained():
                if study.id == DEMO:
                    st.caption("This is the demo study. Visitors who are not signed in can see its networks.")
                section(study, atlas)
if study.networks:
    st.subheader("The study's networks", anchor=False)
    network_list(study)
if not signed_in():
    offer_sign_in()
