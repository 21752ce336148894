import pandas as pd
import streamlit as st

from pages.widgets.cards import result_warnings
from pages.widgets.context import results_page
from pages.widgets.display import chart, download_table
from pages.widgets.links import go
from pages.widgets.rankings import metric_choice
from pages.widgets.tables import numbers, show_table
from pages.widgets.text import bullets, md, say
from ttt_core.base.wording import STARS
from ttt_core.figures.heatmap import heatmap
from ttt_core.results.sentences import overview_sentences, settings_sentence

opened = results_page("Overview")
result = opened.result
with st.container(horizontal=True, vertical_alignment="bottom"):
    say(*overview_sentences(result), "Click a cell to open its test.")
    metric = metric_choice()
result_warnings(result)

if clicked := chart(heatmap(result, metric), "overview", clickable=True):
    go("by_test", analysis=opened.analysis.id, test=result.tests[int(clicked[0]["y"])], metric=metric)
if result.settings.permutations:
    st.caption(f"**Stars:** {md(STARS.format('tests in each network'))}")
numbers(result.statistics, "summary", result.simulated)

left_out = result.sample.left_out
about = st.expander("How this was analysed, and who was left out", key="about", on_change="rerun")
if about.open:
    with about:
        tests = [f"The test '{test.name}' was left out: {test.reason}." for test in result.tests_left_out]
        bullets([settings_sentence(result), *result.notes, *tests])
        if left_out:
            table = pd.DataFrame(
                [(one.name, one.reason) for one in left_out], columns=["participant", "reason"]
            )
            show_table(table)
            download_table("Download this list", "left out", table, result.simulated)
