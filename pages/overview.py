import pandas as pd
import streamlit as st

from pages.widgets.context import results_page
from pages.widgets.display import chart, download_table
from pages.widgets.links import go
from pages.widgets.rankings import metric_choice, statistics
from pages.widgets.text import bullets, say
from ttt_core.figures.heatmap import heatmap
from ttt_core.results.sentences import overview_sentences, settings_sentence

opened = results_page("Overview")
result = opened.result
with st.container(horizontal=True, vertical_alignment="bottom"):
    say(*overview_sentences(result), "Click a cell to open its test.")
    metric = metric_choice()

if clicked := chart(heatmap(result, metric), "overview", clickable=True):
    go("by_test", analysis=opened.analysis.id, test=result.tests[int(clicked[0]["y"])], metric=metric)
if result.settings.permutations:
    st.caption(
        "**Stars:** R² beats chance, allowing for the number of tests in each network (false discovery rate: "
        r"\* under 5%, \*\* under 1%, \*\*\* under 0.1%)."
    )
statistics(result.statistics, "summary", result.simulated)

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
            st.dataframe(table, hide_index=True)
            download_table("Download this list", "left out", table, result.simulated)
