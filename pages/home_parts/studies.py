"""A returning user's studies, each with the verdicts of its latest analysis."""

import pandas as pd
import streamlit as st

from pages.widgets.context import may_see, version_of
from pages.widgets.links import link
from pages.widgets.text import bullets, explained, md, say
from ttt_core.base.wording import listed
from ttt_core.controls.verdicts import with_verdicts
from ttt_core.results.verdict_sentences import between_groups, overview_sentences
from ttt_core.results.verdicts import verdict_table
from ttt_core.workspace.analyses import Analysis, list_analyses
from ttt_core.workspace.reopening import uses_set_aside
from ttt_core.workspace.studies import setup_now, study_names
from ttt_core.workspace.tasks import Context

_MOST_STUDIES, _MOST_NETWORKS = 4, 6


def latest_verdicts() -> None:
    studies, analyses = {key: name for key, name in study_names().items() if may_see(key)}, list_analyses()
    latest = {one.study: one for one in reversed(analyses)}
    recent = sorted(studies, key=lambda key: -latest[key].created if key in latest else -float("inf"))
    if studies:
        st.subheader("Your studies", anchor=False)
    for key in recent[:_MOST_STUDIES]:
        with st.container(border=True), explained():
            st.markdown(f"**{md(studies[key])}**")
            _show(key, latest.get(key))
    if len(studies) > _MOST_STUDIES:
        link("studies", f"All {len(studies)} studies")


def _show(study: str, analysis: Analysis | None) -> None:
    sentences = analysis and _summary(str(analysis.folder), version_of(analysis))
    if analysis and sentences:
        say(sentences[0])
        bullets(sentences[1:])
        link("overview", "See the verdicts", analysis=analysis.id)
        return
    say("It has no results to show yet.")
    setup = setup_now(study)
    if setup and setup.choices.tests and setup.networks:
        link("run", "Run its analysis", study=study)
    else:
        link("data", "Go on setting it up", study=study)


@st.cache_data(max_entries=16, show_spinner="Opening the results…")
def _summary(folder: str, version: tuple[int, ...]) -> list[str]:
    """Nothing for an analysis that is hidden because of who is set aside."""
    result = with_verdicts(Context(folder))
    if uses_set_aside(result):
        return []
    named: pd.Series = verdict_table(result).explode("networks").groupby("networks")["test"].agg(list)
    lines = [f"{network}: {listed(tests, 3)}." for network, tests in named.head(_MOST_NETWORKS).items()]
    return [overview_sentences(result)[0], *lines, *between_groups(verdict_table(result))]
