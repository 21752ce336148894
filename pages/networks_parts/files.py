"""Networks from uploaded files: the choices, the questions that a file raises, and the preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.networks_parts.atlas import ask, volume_or_centres
from pages.networks_parts.saving import RULES, save
from pages.widgets.display import chart
from pages.widgets.state import button, remember, renew, turn, upload
from pages.widgets.text import bullets, explained, md
from ttt_core.base.errors import NeedsAnswer
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.base.wording import counted
from ttt_core.figures.glass_brain import network_brain
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.editing import Networks, added
from ttt_core.networks.files import read_networks
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.reading import Reading
from ttt_core.networks.volume import is_image, stem
from ttt_core.workspace.studies import Study

_MOST_NAMED = 20
_KINDS = {"mask": "A mask", "labels": "A label for each network", "map": "A probability or z map"}
_NUMBERINGS = {"nodes": "Nodes, from 1", "from-zero": "Nodes, from 0", "labels": "The atlas's labels"}


def files_section(study: Study, atlas: Atlas | None) -> None:
    slot = f"networks.{study.id}"
    label = (
        "Masks, probability or z maps, label images, MNI coordinates, node lists, edge masks or an atlas's "
        "table of labels"
    )
    if not (files := upload(label, slot, accept_multiple_files=True)):
        return
    check_limit("The upload", len(files.paths), MAX_NETWORKS, "files", "Upload fewer.")
    # An .img is read through the .hdr beside it.
    paths = [p for p in files.paths if p.suffix != ".img" or p.with_suffix(".hdr") not in files.paths]
    key = f"{slot}.{turn(slot)}"
    options = _shared_options(any(map(is_image, paths)), key)
    above = st.container()

    @cache
    def by_centres() -> bool | None:
        with above:
            return volume_or_centres(atlas, f"{key}.centres") if atlas else None

    readings = {}
    for place, path in enumerate(paths):
        with st.container(border=True), explained():
            if reading := _read(
                path, atlas or study.connectomes.n_nodes, options, by_centres, f"{key}.{place}"
            ):
                readings[path] = reading
    if not readings:
        return

    def with_files(networks: Networks) -> Networks:
        for path, reading in readings.items():
            networks = added(networks, reading.networks, stem(path))
        return networks

    def add() -> None:
        save(study, with_files)
        renew(slot)

    new = with_files(study.networks)[len(study.networks) :]
    if len(readings) < len(paths):
        st.info("To go on, settle what is asked above, or take that file out of the upload.")
    elif not new:
        st.info("The study has these networks already.")
    else:
        button(f"Add {counted(len(new), 'network')}", key, add, type="primary")
    if atlas and new:
        chart(network_brain(atlas, new), "networks to add")


def _shared_options(images: bool, key: str) -> NetworkOptions:
    left, right = st.columns(2)
    rule: Any = left.radio("A network takes", list(RULES), format_func=RULES.__getitem__, key=f"{key}.rule")
    if not images:
        return NetworkOptions(rule=rule)
    with right:
        return NetworkOptions(coverage=coverage_slider(key), rule=rule)


def coverage_slider(key: str, **more: Any) -> float:
    label = "Share of a node that must be covered"
    return st.slider(label, 1, 100, 25, format="%d%%", key=f"{key}.share", **more) / 100


def _read(
    path: Path, atlas: Atlas | int, options: NetworkOptions, by_centres: Callable[[], bool | None], key: str
) -> Reading | None:
    """One file, with each question that it raises. None while one is open."""
    key = f"{key}.{path.name}"
    heading = st.empty()
    heading.markdown(f"**{md(path.name)}**")
    options = _own_options(path, options, key)
    if is_image(path) and isinstance(atlas, Atlas):
        if (centres := by_centres()) is None:
            return None
        options = replace(options, by_centres=centres)
    source = atlas.source if isinstance(atlas, Atlas) else None
    asked = ""
    while True:
        try:
            state = path, source, options, turn("volume")
            reading = remember(key + asked, state, lambda own=options: read_networks(path, atlas, own))  # type: ignore[misc]
            break
        except NeedsAnswer as question:
            if question.option == "by_centres":
                answer = by_centres()
            elif question.choices and question.option not in asked:
                answer = ask(question, f"{key}.answer.{question.option}")
            else:
                st.warning(md(str(question)))
                return None
            if answer is None or question.option in asked:
                return None
            options, asked = replace(options, **{question.option: answer}), f"{asked}.{question.option}"  # type: ignore[arg-type]
    sizes = [f"{network.name} ({counted(len(network.nodes), 'node')})" for network in reading.networks]
    if len(sizes) > _MOST_NAMED:
        sizes[_MOST_NAMED:] = [f"and {len(sizes) - _MOST_NAMED:,} more"]
    heading.markdown(f"**{md(path.name)}**, read as {md(reading.kind)}: {md(', '.join(sizes))}")
    bullets(reading.notes)
    if reading.kind == "label image":
        _advise_on_labels(reading)
    if reading.coverage and not options.by_centres:
        _coverage(reading, key)
    if options.by_centres:  # the choice must stay visible in every result
        marked = [replace(network, name=f"{network.name} (by centres)") for network in reading.networks]
        return replace(reading, networks=tuple(marked))
    return reading


def _advise_on_labels(reading: Reading) -> None:
    if all(len(network.nodes) == 1 for network in reading.networks):
        st.warning("Each label is a single node, so this looks like the atlas itself and not like networks.")
    else:
        st.caption("Labels are only numbers. Before you run, you can name them under *Rename*.")


def _own_options(path: Path, options: NetworkOptions, key: str) -> NetworkOptions:
    def pick(label: str, shown: dict[str, str]) -> Any:
        hint = "As the file suggests"
        return st.selectbox(
            label, list(shown), None, shown.__getitem__, f"{key}.{label}", placeholder=hint, width=280
        )

    with st.container(horizontal=True):
        if not is_image(path):
            return replace(options, numbering=pick("Node numbers are", _NUMBERINGS))
        kind = pick("The image holds", _KINDS)
        threshold = st.number_input(
            "Threshold, for a map",
            value=None,
            format="%g",
            key=f"{key}.threshold",
            width=280,
            placeholder="such as 3.1 or 0.5",
            help="Voxels count from this value up, or from it down if it is negative.",
        )
        return replace(options, kind=kind, threshold=threshold)


def _coverage(reading: Reading, key: str) -> None:
    box = st.expander("Each node's coverage", key=f"{key}.coverage", on_change="rerun")
    if not box.open:
        return
    rows = [
        (network.name, node, 100 * share, node in network.nodes)
        for network in reading.networks
        for node, share in enumerate(reading.coverage[network.name].tolist(), 1)
        if share
    ]
    table = pd.DataFrame(rows, columns=["Network", "Node", "Covered", "Taken"])
    bar = st.column_config.ProgressColumn(min_value=0, max_value=100, format="%.1f%%")
    table = table.sort_values(["Network", "Covered"], ascending=[True, False])
    box.dataframe(table, hide_index=True, column_config={"Covered": bar})
