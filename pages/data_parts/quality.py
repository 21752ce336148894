"""The quality report of a study."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.data_parts.matching import exclusions
from pages.widgets.display import chart, download_table
from pages.widgets.state import button, remember
from pages.widgets.text import bullets, md, say
from ttt_core.base.changes import Change
from ttt_core.base.wording import counted
from ttt_core.data.cohort import Sample
from ttt_core.figures.quality import mean_matrix_figure, score_histogram
from ttt_core.readers.quality.report import QualityReport, connectome_quality, quality_report
from ttt_core.workspace.importing import edge_summary
from ttt_core.workspace.studies import DEMOS, Study
from ttt_core.workspace.study_tables import set_matching

_SCORE_COLUMNS: dict[str, Any] = {
    **{name: name.capitalize() for name in ("test", "missing", "scans")},
    **{
        name: st.column_config.NumberColumn(name.capitalize(), format="%.4g")
        for name in ("min", "median", "max")
    },
    "mean": st.column_config.NumberColumn("Mean", format="%.2f"),
    "sd": st.column_config.NumberColumn("SD", format="%.2f"),
    "at_min": st.column_config.NumberColumn("At the lowest score", format="percent"),
    "at_max": st.column_config.NumberColumn("At the highest score", format="percent"),
    "effect": "Floor or ceiling",
}
_LEFT_OUT_ANYWAY = "missing run", "matrix without values", "copied connectome"


@dataclass(frozen=True)
class Checked:
    sample: Sample
    """Without those who are set aside."""
    report: QualityReport


def checked(study: Study) -> Checked:
    def check() -> Checked:
        with st.spinner("Checking the data…"):
            cohort = study.cohort()
            return Checked(cohort.sample, quality_report(cohort, edge_summary(study)))

    return remember("checked", (study.id, study.tables, study.choices, study.set_aside), check)


def quality_section(study: Study) -> None:
    simulated = study.connectomes.simulated
    if not study.tables or not study.choices.tests:
        found = connectome_quality(study.connectomes, edge_summary(study))
        bullets(found.sentences)
        st.info(
            "Add scores and choose tests to see who was matched, who is concerned, and each score's spread."
        )
        chart(mean_matrix_figure(found.mean_matrix, simulated=simulated), "mean connectome")
        return
    done = checked(study)
    sample, report = done.sample, done.report
    say(report.sentences[0])
    with st.container():
        for sentence in report.sentences[1:]:
            (st.warning if sentence in report.warnings else st.success)(md(sentence))
    with st.expander("What was guessed, recoded and filled"):
        bullets([*study.connectomes.notes, *sample.notes])
    findings = report.findings
    left = findings["finding"] == "left out"
    if study.id not in DEMOS:
        _leaving_out(study, report, findings[~left], sample.unit)
    _people("To check", findings[~left], simulated)
    _people("Left out", report.left_out, simulated)
    _people("Matched" if sample.people is None else "Scans matched", report.matched, simulated)
    names = ["The scores", "All scores as a table", "The mean connectome"]
    spread, table, matrix = st.tabs(names, key=f"quality.{study.id}.view", on_change="rerun")
    if spread.open:
        with spread:
            test = st.selectbox("Test", list(sample.scores), key=f"quality.{study.id}.test", width=360)
            label = study.measures[test].label if test in study.measures else None
            chart(
                score_histogram(sample.scores[test], label or test, simulated=simulated),
                "scores",
                label or test,
            )
    elif table.open:
        table.dataframe(report.scores, hide_index=True, column_config=_SCORE_COLUMNS)
    else:
        with matrix:
            chart(mean_matrix_figure(report.connectomes.mean_matrix, simulated=simulated), "mean connectome")


def _leaving_out(study: Study, report: QualityReport, flagged: pd.DataFrame, unit: str) -> None:
    used, excluded = set(report.matched["participant"]), study.choices.exclude

    def offer(label: str, change: Change) -> None:
        button(
            label,
            (study.id, change),
            lambda: set_matching(study.id, exclude=change),
            disabled=not change.added + change.removed,
        )

    # Findings on connectomes outlast their owners' removal, so no button moves under a double click.
    for finding, people in flagged.groupby("finding", sort=False)["participant"].unique().items():
        if finding not in _LEFT_OUT_ANYWAY:
            staying = [name for name in people if name in used]
            who = f"Leave out {counted(len(staying), unit)}" if staying else "Left out"
            offer(f"{who}: {finding}", Change((), staying))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        exclusions(study, used)
        offer("Bring them all back", Change(excluded, ()))


def _people(title: str, table: pd.DataFrame, simulated: bool) -> None:
    if not len(table):
        return
    listing = st.expander(
        f"{title}: {table['participant'].nunique():,}", key=f"quality.{title}", on_change="rerun"
    )
    if listing.open:
        with listing:
            st.dataframe(table.rename(columns=str.capitalize), hide_index=True)
            download_table("Download this list", title.lower(), table, simulated)
