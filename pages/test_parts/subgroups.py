"""Whether a finding holds within each diagnosis, site or other subgroup."""

import streamlit as st

from pages.widgets.context import Opened
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from pages.widgets.verdicts import verdict_box
from pages.widgets.view import choose
from ttt_core.report.card_figures import BY_LEVEL_LEGEND, LEVELS_LEGEND, fit_figure, levels_figure
from ttt_core.results.subgroup_sentences import level_sentences
from ttt_core.results.subgroups import by_level, cell_arrays, subgroup_columns
from ttt_core.results.verdicts import findings


def show_subgroups(opened: Opened, test: str, network: str) -> None:
    """The address holds `subgroup`."""
    result, sites = opened.result, opened.result.provenance.choices.new_sites
    if not (columns := subgroup_columns(result.sample)):
        st.info("To see whether this holds within patients, make the column of diagnoses a subgroup.")
        _link_to_roles(opened)
        return
    cell = findings(result).set_index(["network", "test"]).loc[network, test]
    first = next((column for column in columns if column == cell["between"]), sites or columns[0])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = choose("Groups of", "subgroup", columns, first=first, width=260)
        _link_to_roles(opened)
    found = by_level(result.sample, column, *cell_arrays(result, network, test))
    headline, *details = level_sentences(found, cell["found"], column == sites)
    verdict_box(f"{network} and {test}. {headline}", details, [])
    left, right = st.columns(2, gap="large")
    with left:
        chart(levels_figure(found, cell["found"], result.simulated), f"within {column}", test, network)
        st.caption(LEVELS_LEGEND)
    with right:
        chart(fit_figure(result, network, test, True, column), f"predicted by {column}", test, network)
        st.caption(BY_LEVEL_LEGEND)
    numbers(found.table.drop(columns="holds"), f"{test} within {column}", result.simulated)


def _link_to_roles(opened: Opened) -> None:
    if opened.analysis.study:
        link("data", "Choose subgroups. Nothing is run again", study=opened.analysis.study)
    else:
        st.caption("To add one: `ttt subgroups DIR --subgroups COLUMN --scores FILE`.")
