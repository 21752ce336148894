"""Where in the brain: the map of one score in one network."""

import plotly.graph_objects as go
import streamlit as st

from pages.widgets.atlas import agrees_to_fetch, must_be_fetched
from pages.widgets.context import Opened
from pages.widgets.display import chart, download, download_table
from pages.widgets.progress import offer
from pages.widgets.tables import show_table
from pages.widgets.text import explained, md, say
from pages.widgets.view import choose, choose_between
from ttt_core.brain_map.figures import map_brain, node_figure, run_figure, stability_figure
from ttt_core.brain_map.record import BrainMap, Score, caution, name_of
from ttt_core.brain_map.running import MapTask
from ttt_core.composites.sentences import formula
from ttt_core.figures.result_brain import r2_brain
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.power import Array

_MOST_ROWS = 500
_EDGE_COUNTS = "25", "50", "100", "200"


def where_in_brain(opened: Opened, score: Score, network: str, r2: Array) -> None:
    """The score's map in one network, or all networks coloured by their `r2`, which is repeats × networks."""
    result, views = opened.result, {"map": "This network's connections", "networks": "All networks"}
    drawable = result.centres is not None and len(result.references) < len(result.networks)
    if not drawable or choose_between("Draw", "draw", views, label_visibility="collapsed") == "map":
        _map(opened, score, network)
        return
    three_d = _switch("Brain", "brain", ["Flat", "3D"]) == "3D"
    chart(r2_brain(result, r2, three_d), "networks by R2", _title(score))
    st.caption("Each network's nodes are coloured by how well it predicts the score.")


def _map(opened: Opened, score: Score, network: str) -> None:
    """The map of a score, or the offer to make it. The address holds `map`, `edges` and `brain`."""
    with explained():
        if doubt := caution(opened.result, score, network):
            st.warning(md(doubt))
        task = MapTask.of(score, network)
        if not (arrays := task.stored(opened.context)):
            say(f"A map shows which connections of {network} go with its prediction of {name_of(score)}.")
            offer(task, opened.analysis, "Make the map")
            return
        found = BrainMap(opened.result, score, network, **arrays)
        if where := found.where:
            st.info(md(where))
            st.caption(md(found.stability))
        else:
            (st.warning if found.stability_p >= LEVEL else st.info)(md(found.stability))
        views = {"Edges": _edges, "Nodes": _nodes, "Runs": _runs, "Stability": _stability}
        views[_switch("Show", "map", list(views))](found)
        _downloads(found)
        st.caption(md(found.settings))


def _switch(label: str, key: str, options: list[str]) -> str:
    return choose(label, key, options, st.segmented_control, required=True, label_visibility="collapsed")


def _title(score: Score) -> str:
    return score if isinstance(score, str) else score.name or formula(score)


def _chart(found: BrainMap, figure: go.Figure, name: str) -> None:
    chart(figure, name, _title(found.score), found.network)


def _edges(found: BrainMap) -> None:
    shown = _MOST_ROWS
    if found.result.centres is None:
        st.info(
            "This analysis has no atlas, so its edges cannot be drawn on a brain. Here are the strongest."
        )
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            shown = int(choose("Strongest edges shown", "edges", _EDGE_COUNTS, width=200))
            three_d = _switch("Brain", "brain", ["Flat", "3D"]) == "3D"
        _chart(found, map_brain(found, shown, three_d), "brain map")
        st.caption(
            "**Orange edges** are stronger in people with a higher predicted score, and **blue edges** "
            "weaker. Larger, brighter nodes stand out more from the map's noise. Point at one for its name."
        )
    columns = ["node_a", "name_a", "node_b", "name_b", "covariance"]
    title = "Name" if any(found.nodes.names) else None
    show_table(found.by_edge[columns].head(shown), name_a=title, name_b=title and "Its name")


def _nodes(found: BrainMap) -> None:
    _chart(found, node_figure(found), "strongest nodes")
    st.caption(
        "Prominence is how far a node's connections stand out from the map's noise, allowing for their "
        "number. **Blue** nodes lead in separate halves of the sample too. Do not rely on **grey** ones, "
        "or on the order."
    )


def _runs(found: BrainMap) -> None:
    _chart(found, run_figure(found), "map by run")
    st.caption("Noise alone gives every run some strength, and their order is not tested.")


def _stability(found: BrainMap) -> None:
    say("If the map is real, two halves of the sample should each find a similar one on their own.")
    if len(found.agreement):
        _chart(found, stability_figure(found), "map stability")


def _image_wanted(atlas: str) -> bool:
    label = "Make a brain image (NIfTI)"
    if not must_be_fetched(atlas):
        return st.button(label)
    with st.popover(label):
        return agrees_to_fetch()


def _downloads(found: BrainMap) -> None:
    result, name = found.result, f"{name_of(found.score)[:30]} {found.network[:30]}"
    with st.container(horizontal=True):
        for part in "edge", "node", "run":
            table = getattr(found, f"by_{part}")
            download_table(f"{part.title()}s (CSV)", f"{part}s {name}", table, result.simulated)
        # Made on request and not at the click of a download, so that a missing atlas volume can be explained.
        if (atlas := result.provenance.inputs.atlas) and _image_wanted(atlas.source):
            with explained(), st.spinner("Filling in the atlas…"):
                file_name = f"nodes {name}{'-simulated' if result.simulated else ''}.nii.gz"
                download("Download the image", file_name, found.nifti(), type="primary")
