"""A study's networks on the glass brain, and changing them by hand."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.networks_parts.saving import RULES, save, undo_button
from pages.widgets.display import chart
from pages.widgets.state import attempt, button, renew, saved, turn
from pages.widgets.view import hold, switch
from ttt_core.base.changes import Change
from ttt_core.data.network import Network
from ttt_core.figures.glass_brain import network_brain
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.editing import added, changed, renamed, without
from ttt_core.workspace.studies import Study

_NEW = " A new network"  # no network's name begins with a space


def brain_section(study: Study, atlas: Atlas | None, editable: bool) -> None:
    by_name = {network.name: network for network in study.networks}
    name = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if editable:
            saved(
                st.selectbox,
                "Network to edit",
                f"editing.{study.id}.box",
                name := wanted if (wanted := st.query_params.get("edit")) in (*by_name, _NEW) else None,
                lambda chosen: hold("edit", chosen.new),
                options=[*by_name, _NEW],
                placeholder="Choose one, or start a new one",
                width=360,
            )
            undo_button(study)
        three_d = bool(atlas) and switch("3D", "networks-3d")
    network = by_name.get(name or "")

    def change(**changes: Change) -> None:
        if network:
            save(study, lambda now: changed(now, network.name, **changes))
        else:
            new = Network("My network", tuple(sorted(changes["nodes"].new)))
            hold("edit", save(study, lambda now: added(now, [new], new.name))[-1].name)

    def toggle(points: list[dict[str, Any]]) -> None:
        if clicked := [point["customdata"] for point in points if "customdata" in point]:
            node = int(clicked[0][0] if isinstance(clicked[0], list) else clicked[0])
            nodes = network.nodes if network else ()
            attempt(lambda: change(nodes=Change(nodes, tuple(set(nodes) ^ {node}))))
            renew("brain")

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
    chart(figure, "networks", key=str(turn("brain")), on_click=toggle)


def _controls(study: Study, network: Network | None, by_nodes: bool, change: Callable[..., None]) -> None:
    key = f"edit.{study.id}.{network and network.name}"
    if network:

        def rename(name: Change) -> None:
            save(study, lambda now: renamed(now, {network.name: name.new}))
            hold("edit", " ".join(name.new.split()))

        with st.container(horizontal=True, vertical_alignment="bottom"):
            saved(st.text_input, "Name", f"{key}.name", network.name, rename, width=360)
            if by_nodes:
                shown = {"options": list(RULES), "format_func": RULES.get, "width": 320}
                saved(
                    st.selectbox, "It takes", f"{key}.rule", network.rule, lambda r: change(rule=r), **shown
                )
            button("Remove this network", key, lambda: save(study, lambda now: without(now, [network])))
    if not by_nodes:
        st.caption("This network is a list of edges, so its nodes cannot be changed one by one.")
        return
    saved(
        st.multiselect,
        "Nodes",
        f"{key}.nodes",
        list(network.nodes) if network else [],
        lambda nodes: change(nodes=nodes),
        options=range(1, study.connectomes.n_nodes + 1),
        placeholder="Type node numbers",
        select_all=False,
    )
