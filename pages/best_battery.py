import streamlit as st

from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.searches import footer, search_page, show_verdict
from pages.widgets.tables import numbers
from pages.widgets.view import choose
from ttt_core.base.wording import counted
from ttt_core.composites.battery import battery_curve, untimed
from ttt_core.composites.search_figures import battery_figure
from ttt_core.composites.searches import verdict_table
from ttt_core.composites.subsets import ALL_UP_TO

UNITS = {"minutes": "Minutes", "tests": "Number of tests"}

search, row = search_page(
    "Best battery", "Find the tests whose plain sum a network predicts best in the time that you have."
)
result, unit = search.result, "tests"
lacking = untimed(result)
if not lacking:
    with row:
        unit = choose(
            "Limit by", "limit", list(UNITS), st.segmented_control, format_func=UNITS.get, required=True
        )
by_budget = search.remembered(battery_curve, unit)
with row:
    # The widest limit comes first, so that the default is no choice made on the held-out curve.
    limits = {f"{budget:g}": budget for budget in reversed(by_budget)}
    budget = limits[choose(f"Most {unit}", unit + "-limit", list(limits), width=130)]
verdict = by_budget[budget]
members = verdict.composite.tests if verdict.composite else ()
time = "" if lacking else f", {sum(result.measure(test).minutes or 0 for test in members):g} minutes"
show_verdict(search, verdict, f"Best battery ({counted(len(members), 'test')}{time})")

chart(battery_figure(result, by_budget, unit, budget), "best battery", search.network)
reach = (
    f"All {2 ** len(result.tests) - 1:,} batteries were tried."
    if len(result.tests) <= ALL_UP_TO
    else f"With over {ALL_UP_TO} tests, only the best batteries of each size are grown further."
)
st.caption(
    f"**Filled points** beat the best single test that fits the same limit. {reach} Set the limit by the "
    "time that you have: the curve's highest point is partly luck."
)
table = verdict_table(by_budget.values())
table.insert(1, f"most_{unit}", [f"{budget:g}" for budget in by_budget])
numbers(table, f"batteries {search.network}", result.simulated, network=None)
if lacking:
    st.caption(f"To limit the time instead, give the minutes of {counted(len(lacking), 'more test')}.")
    if search.analysis.study:
        link("data", "Describe the tests, then run the analysis again", study=search.analysis.study)
footer(search, "best battery", verdict)
