"""A study's networks on the glass brain, and changing them by hand."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.networks_parts.saving import RULES, save, undo_button
from pages.widgets.display import chart
from pages.widgets.state import attempt, renew, saved, turn
from ttt_core.data.network import Network
from ttt_core.figures.glass_brain import network_brain
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.editing import added, changed, without
from ttt_core.workspace.studies import Study

_NEW = " A new network"  # no network's name begins with a space


def brain_section(study: Study, atlas: Atlas | None, editable: bool) -> None:
    by_name = {network.name: network for network in study.networks}
    key, name = f"editing.{study.id}", None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if editable:
            saved(
                st.selectbox,
                "Network to edit",
                f"{key}.box",
                name := wanted if (wanted := st.session_state.get(key)) in (*by_name, _NEW) else None,
                lambda chosen: st.session_state.update({key: chosen}),
                options=[*by_name, _NEW],
                index=None,
                placeholder="Choose one, or start a new one",
                width=360,
            )
            undo_button(study)
        three_d = bool(atlas) and st.toggle("3D")
    network = by_name.get(name or "")

    def change(**parts: Any) -> None:
        if network:
            networks = changed(study.networks, network.name, replace(network, **parts))
            place = study.networks.index(network)
        else:
            networks, place = added(study.networks, [Network("My network", **parts)], "My network"), -1
        save(study, networks=networks)
        st.session_state[key] = networks[place].name

    by_nodes = bool(name) and not (network and network.pairs is not None)
    with st.container():
        if name:
            _controls(study, network, by_nodes, change)
    if atlas is None:
        return
    figure = network_brain(atlas, study.networks, three_d=three_d, simulated=study.connectomes.simulated)
    if not by_nodes or three_d:
        chart(figure, "networks")
        return
    st.caption("Click a node to add it or take it out. Where nodes overlap, use another of the three views.")
    for trace in figure.data:
        if trace.legendrank and (not network or study.networks[trace.legendrank - 1] is not network):
            trace.opacity = 0.2
    points = chart(figure, f"networks {turn('brain')}", clickable=True)
    if clicked := [point["customdata"] for point in points if "customdata" in point]:
        node = int(clicked[0][0] if isinstance(clicked[0], list) else clicked[0])
        attempt(lambda: change(nodes=tuple(set(network.nodes if network else ()) ^ {node})))
        renew("brain")
        st.rerun()


def _controls(study: Study, network: Network | None, by_nodes: bool, change: Callable[..., None]) -> None:
    key = f"edit.{study.id}"
    if network:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            saved(st.text_input, "Name", f"{key}.name", network.name, lambda new: change(name=new), width=360)
            if by_nodes:
                shown = {"options": list(RULES), "format_func": RULES.get, "width": 320}
                saved(
                    st.selectbox, "It takes", f"{key}.rule", network.rule, lambda r: change(rule=r), **shown
                )
            st.button(
                "Remove this network",
                on_click=attempt,
                args=[lambda: save(study, networks=without(study.networks, [network.name]))],
            )
    if not by_nodes:
        st.caption("This network is a list of edges, so its nodes cannot be changed one by one.")
        return
    saved(
        st.multiselect,
        "Nodes",
        f"{key}.nodes",
        list(network.nodes) if network else [],
        lambda nodes: change(nodes=tuple(nodes)),
        options=range(1, study.connectomes.n_nodes + 1),
        placeholder="Type node numbers",
        select_all=False,
    )
