import streamlit as st

from pages.widgets import shelf
from pages.widgets.atlas import agrees_to_fetch, must_be_fetched
from pages.widgets.context import Opened, results_page
from pages.widgets.display import chart, download, download_table
from pages.widgets.progress import offer
from pages.widgets.tables import show_table
from pages.widgets.text import explained, md, say
from pages.widgets.view import choose
from ttt_core.brain_map.figures import map_brain, node_figure, run_figure, stability_figure
from ttt_core.brain_map.record import BrainMap, Score, caution, name_of
from ttt_core.brain_map.running import MapTask
from ttt_core.composites.composite import Composite
from ttt_core.stats.chance import LEVEL

MOST_ROWS = 500


def score_choice(opened: Opened) -> Score:
    scores: dict[str, Score] = {test: test for test in opened.result.tests}
    for composite in shelf.saved(opened, Composite).values():
        scores.setdefault(f"{composite.name} (composite)", composite)
    return scores[choose("Test or composite", "test", list(scores), width=360)]


def show_edges(found: BrainMap) -> None:
    if found.result.centres is None:
        st.info(
            "This analysis has no atlas, so its edges cannot be drawn on a brain. Here are the strongest."
        )
        show_table(found.by_edge.iloc[:MOST_ROWS, :3])
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.select_slider("Strongest edges shown", (10, 25, 50, 100, 200), 50, width=300)
        three_d = st.toggle("3D")
    chart(map_brain(found, count, three_d), "brain map")
    st.caption(
        "**Orange edges** are stronger in people with a higher predicted score, and **blue edges** weaker. "
        "A node's strength is the mean over its edges in this network, whatever their sign."
    )


def show_summaries(found: BrainMap) -> None:
    left, right = st.columns(2)
    with left:
        st.subheader("Strongest nodes", anchor=False)
        chart(node_figure(found), "map by node")
    with right:
        st.subheader("By run", anchor=False)
        chart(run_figure(found), "map by run")
    st.caption("Noise alone gives every node and run some strength, and their order is not tested.")


def show_stability(found: BrainMap) -> None:
    say("If the map is real, two halves of the sample should each find a similar one on their own.")
    if len(found.agreement):
        chart(stability_figure(found), "map stability")


def image_wanted(atlas: str) -> bool:
    label = "Make a brain image (NIfTI)"
    if not must_be_fetched(atlas):
        return st.button(label)
    with st.popover(label):
        return agrees_to_fetch()


def downloads(found: BrainMap) -> None:
    result, name = found.result, f"{name_of(found.score)[:30]} {found.network[:30]}"
    with st.container(horizontal=True):
        for part in "edge", "node", "run":
            table = getattr(found, f"by_{part}")
            download_table(f"{part.title()}s (CSV)", f"{part}s {name}", table, result.simulated)
        # Made on request and not at the click of a download, so that a missing atlas volume can be explained.
        if (atlas := result.provenance.inputs.atlas) and image_wanted(atlas.source):
            with explained(), st.spinner("Filling in the atlas…"):
                file_name = f"nodes {name}{'-simulated' if result.simulated else ''}.nii.gz"
                download("Download the image", file_name, found.nifti(), type="primary")


opened = results_page("Where in the brain")
with explained():
    with st.container(horizontal=True):
        score = score_choice(opened)
        network = choose("Network", "network", opened.result.network_names, width=360)
    if doubt := caution(opened.result, score, network):
        st.warning(md(doubt))
    task = MapTask.of(score, network)
    if arrays := task.stored(opened.context):
        found = BrainMap(opened.result, score, network, **arrays)
        (st.warning if found.stability_p >= LEVEL else st.info)(md(found.stability))
        views = {"Edges": show_edges, "Nodes and runs": show_summaries, "Stability": show_stability}
        for tab, show in zip(st.tabs(list(views), key="map", on_change="rerun"), views.values(), strict=True):
            if tab.open:
                with tab:
                    show(found)
        downloads(found)
        st.caption(md(found.settings))
    else:
        say(f"A map shows which connections of {network} go with its prediction of {name_of(score)}.")
        offer(task, opened.analysis, "Make the map")
