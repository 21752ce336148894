import streamlit as st

from pages.widgets.cohorts import published_values
from pages.widgets.context import results_page
from pages.widgets.display import chart, download_table
from pages.widgets.links import go
from pages.widgets.tables import show_table
from pages.widgets.text import bullets, md
from pages.widgets.verdicts import caveats, cell_numbers, verdict_box, view_choice
from ttt_core.base.wording import STARS
from ttt_core.figures.heatmap import heatmap
from ttt_core.results.sentences import settings_sentence
from ttt_core.results.verdict_sentences import MARKS, VERDICTS, overview_sentences
from ttt_core.results.verdicts import findings, untested, verdict_file

opened = results_page("Overview")
result = opened.result
tally, *more = overview_sentences(result)
verdict_box(tally, [*more, "Click a cell to open its test."], [])
with st.container(horizontal=True, vertical_alignment="bottom"):
    view = view_choice()
    download_table("Download the verdicts", "verdicts", verdict_file(result), result.simulated)
caveats(opened)
published_values(opened)

if clicked := chart(heatmap(result, view.metric, view.published), "overview", clickable=True):
    test, network = result.tests[int(clicked[0]["y"])], result.network_names[int(clicked[0]["x"])]
    go("test", analysis=opened.analysis.id, test=test, network=network)
if not untested(result):
    stars = f"Stars, as published: {STARS.format('tests in each network')} The verdicts do not go by them."
    st.caption(md(stars if view.published else f"{MARKS} {VERDICTS}"))
cell_numbers(findings(result), "summary", result, view)

about = st.expander("How this was analysed, and who was left out", key="about", on_change="rerun")
if about.open:
    with about:
        tests = [f"The test '{test.name}' was left out: {test.reason}." for test in result.tests_left_out]
        bullets([settings_sentence(result), *result.notes, *tests])
        if len(table := result.sample.left_out_table):
            show_table(table)
            download_table("Download this list", "left out", table, result.simulated)
