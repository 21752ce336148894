import streamlit as st

from pages.widgets.context import results_page
from pages.widgets.display import chart
from pages.widgets.rankings import ranking_page
from ttt_core.figures.result_brain import power_brain

result = results_page("Networks ranked for a test").result
if test := ranking_page(result, "test"):
    if result.centres is None:
        st.caption("To see these networks on a brain, give the study an atlas and run the analysis again.")
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.subheader("The networks, coloured by how well they predict this test", anchor=False)
            three_d = st.toggle("3D")
        chart(power_brain(result, test, three_d), "networks by R²", test)
