"""The atlas in force, changing it, and getting the Shen-268 volume."""

from typing import Any

import streamlit as st

from pages.networks_parts.saving import keep_for_undo
from pages.widgets.atlas import agrees_to_fetch, must_be_fetched
from pages.widgets.display import chart
from pages.widgets.state import button, remember, renew, tell, turn, upload
from pages.widgets.text import bullets, explained, md, say
from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.base.wording import listed
from ttt_core.data.provenance import Orientation
from ttt_core.figures.glass_brain import network_brain
from ttt_core.networks import shen
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas, match_atlas
from ttt_core.networks.builtin import SHEN_NODES
from ttt_core.networks.editing import displaced
from ttt_core.workspace.studies import Study
from ttt_core.workspace.study_networks import set_atlas

_OWN, _SHEN, _NONE = "Upload an atlas", "Shen-268", "No atlas"


def atlas_in_force(study: Study, atlas: Atlas | None) -> None:
    n_nodes = study.connectomes.n_nodes
    if atlas is None:
        st.info(
            f"No atlas is in force. Masks, coordinates and the glass brain need the atlas that the {n_nodes} "
            "nodes come from. Node lists and the whole brain need none."
        )
        return
    kind = "" if atlas.has_volume else ", centres only"
    text = f"Atlas in force: {atlas.name} ({n_nodes} nodes{kind})."
    if study.atlas == SHEN:
        text += " It is assumed for connectomes of this size: change it if yours have another."
    say(text, *atlas.notes)


def atlas_section(study: Study, old: Atlas | None) -> None:
    n_nodes, slot = study.connectomes.n_nodes, f"atlas.{study.id}"
    offered = {_OWN: True, _SHEN: n_nodes == SHEN_NODES and study.atlas != SHEN, _NONE: bool(study.atlas)}
    routes = [route for route, possible in offered.items() if possible]
    route = st.radio("Atlas", routes, horizontal=True, label_visibility="collapsed") if routes[1:] else _OWN
    if route != _OWN:
        _offer(study, old, load_atlas(SHEN) if route == _SHEN else None, None)
        return
    files = upload(f"The atlas: a label image (NIfTI), or a table of x, y and z for {n_nodes} nodes", slot)
    if files is None:
        return
    path, answer = files.source, None

    def load(orientation: Orientation | None) -> Atlas:
        return remember(
            f"{slot}.{orientation}", path, lambda: match_atlas(load_atlas(path, orientation), n_nodes)
        )

    try:
        new = load(None)
    except NeedsAnswer as question:
        if (answer := ask(question, f"{slot}.{turn(slot)}.answer")) is None:
            return
        new = load(answer)
    _offer(study, old, new, answer)


def ask(question: NeedsAnswer, key: str) -> Any:
    """The user's choice, which has no default."""
    st.warning(md(str(question)))
    return st.radio("Your answer", list(question.choices), None, question.choices.__getitem__, key=key)


def _offer(study: Study, old: Atlas | None, new: Atlas | None, orientation: Orientation | None) -> None:
    n_nodes = study.connectomes.n_nodes
    moved = displaced(study.networks, old, new, n_nodes)
    if new:
        bullets([f"{new.name} has {n_nodes} nodes, as the connectomes have.", *new.notes])

    def offer(label: str, removed: list[str], **more: Any) -> None:
        def use() -> None:
            networks = [network for network in study.networks if network.name in removed]
            keep_for_undo(study, set_atlas(study, source, orientation, networks))
            renew(f"atlas.{study.id}")

        button(label, (study.id, source := new.source if new else None), use, **more)

    if not moved:
        offer("Use this atlas" if new else "Use no atlas", [], type="primary")
    else:
        where = f"other places in {new.name}" if new else "no known place without an atlas"
        st.warning(md(f"The node numbers of {listed(moved)} mean {where}, so their names may no longer fit."))
        with st.container(horizontal=True):
            offer("Change the atlas and remove these networks", moved, type="primary")
            offer("Change it and keep their node numbers", [])
    if new:
        chart(network_brain(new, [n for n in study.networks if n.name in moved]), "new atlas")


def volume_or_centres(atlas: Atlas, key: str) -> bool | None:
    """For masks and coordinates: False if the atlas's volume is there, True for centres, None if neither."""
    if turn("volume") or not must_be_fetched(atlas.source):
        try:
            with st.spinner("Getting the atlas's volume…"):
                remember("volume", (atlas.source, turn("volume")), lambda: bool(atlas.volume()))
            return False
        except InputError as lack:
            st.warning(md(str(lack)))
    if atlas.source == SHEN:
        agrees_to_fetch(on_click=renew, args=["volume"])
        with explained():
            if given := upload(f"The Shen-268 volume, {md(shen.FILE_NAME)}", "shen"):
                shen.keep_shen_volume(given.source)
                tell("The Shen-268 volume is now kept on this computer.")
                renew("shen")
                renew("volume")
                st.rerun()
    return st.checkbox("Match by node centres (approximate)", key=key) or None
