"""The built-in sets, carried over to the study's atlas if need be, and the atlas's own networks."""

import pandas as pd
import streamlit as st

from pages.networks_parts.atlas import volume_or_centres
from pages.networks_parts.files import coverage_slider
from pages.networks_parts.saving import save
from pages.widgets.state import button, remember
from pages.widgets.text import bullets, say, show_warnings
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas
from ttt_core.networks.builtin import SETS, NetworkSet, builtin_networks
from ttt_core.networks.carrying import Carried, carry_set, poor_match_warnings
from ttt_core.networks.editing import Networks, added, without
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.own_networks import OWN_SET, own_networks
from ttt_core.workspace.studies import Study


def sets_section(study: Study, atlas: Atlas | None) -> None:
    offered = {name: one for name, one in SETS.items() if atlas or not one.n_nodes}
    if own := own_networks(atlas, study.connectomes.node_names):
        about = NetworkSet("The atlas's own networks", "As its labels or the nodes' names give them")
        offered = {OWN_SET: about} | offered
    left, right = st.columns([1, 2])
    name = left.radio(
        "Set",
        list(offered),
        format_func=lambda name: offered[name].title,
        captions=[one.credit for one in offered.values()],
    )
    if not atlas:
        left.caption("The published sets can be carried over to your atlas, once you give it under *Atlas*.")
    with right:
        if name != OWN_SET and SETS[name].n_nodes and atlas and not atlas.is_shen:
            networks = _carried(study, name, atlas)
        else:
            networks = own if name == OWN_SET else builtin_networks(name, study.connectomes.n_nodes)
            say(", ".join(network.name for network in networks))
            if networks[0].notes:
                bullets(networks[0].notes)
        if networks:
            _buttons(study, name, networks)


def _carried(study: Study, name: str, atlas: Atlas) -> Networks:
    """Empty while the user has yet to choose between the Shen-268 volume and node centres."""
    key, options = f"sets.{study.id}", NetworkOptions()
    if atlas.has_volume:
        st.caption("This set is made of nodes of the Shen-268 atlas, and is carried over to yours.")
        if (by_centres := volume_or_centres(load_atlas(SHEN), f"{key}.centres")) is None:
            return ()
        options = NetworkOptions(coverage_slider(key, width=360), by_centres=by_centres)
    carried = remember(
        key, (name, atlas.source, atlas.orientation, options), lambda: carry_set(name, atlas, options)
    )
    say(carried.method)
    _survival(carried)
    return carried.networks


def _survival(carried: Carried) -> None:
    rows = [
        (one.network, one.match.capitalize(), one.nodes, 100 * one.kept, 100 * one.inside, one.dice)
        for one in carried.survival
    ]
    shares = {
        "Original kept": "The share of the original network's volume that the new one holds",
        "Inside the original": "The share of the new network's volume that lies in the original",
    }
    columns = {
        name: st.column_config.ProgressColumn(min_value=0, max_value=100, format="%.0f%%", help=meaning)
        for name, meaning in shares.items()
    }
    dice = st.column_config.NumberColumn(format="%.2f", help="Overlap: 0 is none, and 1 is the same volume")
    table = pd.DataFrame(rows, columns=["Network", "Match", "Nodes", *shares, "Dice"])
    st.dataframe(table, hide_index=True, height="content", column_config=columns | {"Dice": dice})
    lost = [one.sentence for one in carried.survival if not one.nodes]
    show_warnings([*poor_match_warnings(carried.networks), *lost], "Not every network survived.")


def _buttons(study: Study, name: str, networks: Networks) -> None:
    with st.container(horizontal=True):
        button(
            "Add to the study's networks",
            (study.id, networks),
            lambda: save(study, lambda now: added(now, networks, name)),
            type="primary",
            disabled=added(study.networks, networks, name) == study.networks,
        )
        if study.networks:
            button(
                "Use only these",
                (study.id, networks, study.networks),
                lambda: save(study, lambda now: added(without(now, study.networks), networks, name)),
                disabled=networks == study.networks,
            )
