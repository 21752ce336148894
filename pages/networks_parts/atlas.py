"""The atlas in force, changing it, and getting the Shen-268 volume."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from pages.networks_parts.saving import keep_for_undo
from pages.widgets.atlas import agrees_to_fetch, must_be_fetched
from pages.widgets.display import chart
from pages.widgets.state import button, remember, renew, tell, turn, upload
from pages.widgets.text import bullets, explained, md, say
from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.base.wording import listed
from ttt_core.figures.glass_brain import network_brain
from ttt_core.networks import shen
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas
from ttt_core.networks.builtin import SHEN_NODES
from ttt_core.networks.common_atlases import fetch_common_atlas, must_be_downloaded, of_size
from ttt_core.networks.editing import displaced
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.resolve import choose_atlas
from ttt_core.workspace.studies import Study
from ttt_core.workspace.study_networks import set_atlas

_COMMON, _OWN, _SHEN, _NONE = "A common atlas", "Upload an atlas", "Shen-268", "No atlas"


def atlas_in_force(study: Study, atlas: Atlas | None) -> None:
    n_nodes = study.connectomes.n_nodes
    if atlas is None:
        st.info(
            "No atlas is in force. The published networks, masks, coordinates and the glass brain need the "
            f"atlas that the {n_nodes} nodes come from. Node lists and the whole brain need none."
        )
        return
    kind = "" if atlas.has_volume else ", centres only"
    text = f"Atlas in force: {atlas.name} ({n_nodes} nodes{kind})."
    if study.atlas == SHEN:
        text += " It is assumed for connectomes of this size: change it if yours have another."
    say(text, *atlas.notes)


def atlas_section(study: Study, old: Atlas | None) -> None:
    n_nodes = study.connectomes.n_nodes
    offered = {
        _COMMON: bool(of_size(n_nodes)),
        _OWN: True,
        _SHEN: n_nodes == SHEN_NODES and study.atlas != SHEN,
        _NONE: bool(study.atlas),
    }
    routes = [route for route, possible in offered.items() if possible]
    route = st.radio("Atlas", routes, horizontal=True, label_visibility="collapsed") if routes[1:] else _OWN
    if route == _NONE:
        _offer(study, old, None)
    elif new := {_COMMON: _common, _OWN: _uploaded, _SHEN: lambda *_: load_atlas(SHEN)}[route](study, old):
        _offer(study, old, new)


def _common(study: Study, _: Atlas | None) -> Atlas | None:
    n_nodes, slot = study.connectomes.n_nodes, f"atlas.{study.id}"
    fitting = {one.name: one for one in of_size(n_nodes)}
    name = st.radio(
        "Which atlas were the connectomes made with?",
        list(fitting),
        None,
        lambda name: fitting[name].title,
        captions=[one.citation for one in fitting.values()],
        key=f"{slot}.{turn(slot)}.common",
    )
    st.caption(f"Having {n_nodes} nodes does not tell which atlas it is. If yours is not here, upload it.")
    if name is None:
        return None
    if must_be_downloaded(common := fitting[name]):
        if not agrees_to_fetch(common.download_notice, key=f"{slot}.download.{name}"):
            return None
        with st.spinner("Downloading the atlas…"):
            fetch_common_atlas(common, download=True)
        st.rerun()
    fetch_common_atlas(common)  # a failure is not remembered, since the user may mend the files
    return _load(study, name, NetworkOptions())


def _uploaded(study: Study, old: Atlas | None) -> Atlas | None:
    n_nodes, slot = study.connectomes.n_nodes, f"atlas.{study.id}"
    left, right = st.columns(2)
    with left:
        files = upload(
            f"The atlas: a label image (NIfTI), or a table of x, y and z for {n_nodes} nodes", slot
        )
    with right:
        table = upload("Its table of labels, if you have one: dseg.tsv, a LUT, or XML", f"{slot}.labels")
    options = NetworkOptions(atlas_labels=table.source if table else None)
    if files is None:
        if table and old:
            return _load(study, old.source, replace(options, atlas_orientation=old.orientation))
        if table:
            st.info("Upload the atlas too. For only the networks that a table names, use *Add from files*.")
        return None
    try:
        return _load(study, files.source, options)
    except NeedsAnswer as question:
        if (answer := ask(question, f"{slot}.{turn(slot)}.answer")) is None:
            return None
        return _load(study, files.source, replace(options, atlas_orientation=answer))


def _load(study: Study, source: str | Path, options: NetworkOptions) -> Atlas | None:
    connectomes = study.connectomes
    return remember(
        f"atlas.{study.id}.{options.atlas_orientation}",
        (source, options),
        lambda: choose_atlas(source, connectomes.n_nodes, options, connectomes.node_names),
    )


def ask(question: NeedsAnswer, key: str) -> Any:
    """The user's choice, which has no default."""
    st.warning(md(str(question)))
    return st.radio("Your answer", list(question.choices), None, question.choices.__getitem__, key=key)


def _offer(study: Study, old: Atlas | None, new: Atlas | None) -> None:
    n_nodes = study.connectomes.n_nodes
    moved = displaced(study.networks, old, new, n_nodes)
    source, orientation, labels = (
        (new.source, new.orientation, new.labels_file) if new else (None, None, None)
    )
    if new:
        named = [f"Its nodes are {listed(new.names, 3)}."] if new.names else []
        bullets([f"{new.name} has {n_nodes} nodes, as the connectomes have.", *named, *new.notes])

    def offer(label: str, removed: list[str], **more: Any) -> None:
        def use() -> None:
            networks = [network for network in study.networks if network.name in removed]
            keep_for_undo(study, set_atlas(study, source, orientation, networks, labels, moved))
            renew(f"atlas.{study.id}")
            renew(f"atlas.{study.id}.labels")

        button(label, (study.id, source, labels), use, **more)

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
    """False if the atlas's volume is there, True for centres, None if neither."""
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
