from functools import partial

import streamlit as st

from pages.data_parts.expected import expected_section
from pages.data_parts.importing import new_study
from pages.data_parts.matching import matching_key, matching_section
from pages.data_parts.quality import checked, quality_section
from pages.data_parts.roles import roles_section
from pages.data_parts.tables import tables_of, tables_section
from pages.widgets.access import offer_sign_in, require_sign_in, signed_in
from pages.widgets.cohorts import question_buttons
from pages.widgets.context import study_page
from pages.widgets.links import link
from pages.widgets.questions import table_questions
from pages.widgets.state import remember, saved
from pages.widgets.text import bullets, explained, md, show_warnings
from ttt_core.base.errors import InputError
from ttt_core.base.questions import OpenQuestions
from ttt_core.base.wording import counted
from ttt_core.public_cohorts.catalogue import COHORTS
from ttt_core.workspace.studies import DEMOS, Study, set_runs, study_names
from ttt_core.workspace.study_tables import columns_of


def connectomes_section(study: Study) -> None:
    connectomes = study.connectomes
    st.subheader("1. Connectomes", anchor=False)
    runs = remember("runs", study.revision, study.runs)
    size = counted(connectomes.n_participants, "participant"), counted(len(runs), "run")
    with st.expander(
        f"{', '.join(size)}, {connectomes.n_nodes:,} nodes{' (simulated)' if connectomes.simulated else ''}"
    ):
        bullets(connectomes.notes)
        if len(connectomes.runs) > 1:
            use = partial(set_runs, study.id)
            label = "Runs to use. Whoever lacks one of them is left out."
            saved(st.multiselect, label, f"runs.{study.id}", list(runs), use, options=connectomes.runs)


def next_step(study: Study) -> None:
    st.subheader("4. Check, and go on", anchor=False)
    if study.expected:
        st.info("Answer the questions at the top of this page first.")
        return
    if not study.choices.tests:
        st.info("Choose at least one test above.")
        return
    report = checked(study).report
    st.success(md(report.sentences[0]))
    show_warnings(report.warnings, "The quality report, at the top of this page, has details on these:")
    with st.container(horizontal=True):
        if study.networks:
            link("run", f"Run the analysis with {counted(len(study.networks), 'network')}", study=study.id)
        link("networks", "See or change the networks" if study.networks else "Next: networks", study=study.id)


def set_up(study: Study) -> None:
    first = st.container()
    connectomes_section(study)
    tables_section(study)
    try:
        tables = tables_of(study)
    except InputError:  # shown above
        return
    if tables and (joined := matching_section(study, tables)):
        columns = remember("columns", matching_key(study), lambda: columns_of(study, joined))
        if not columns:
            raise InputError(f"{joined.source}: there is no column beside the IDs. Add a table of scores.")
        with first:
            if study.expected:
                expected_section(study, joined, columns)
            elif study.id in COHORTS and study.networks:
                question_buttons(study)
        roles_section(study, joined, columns)
        next_step(study)


def show_study() -> None:
    study = study_page("Data")
    if signed_in():
        link("data", "Start a new study", new="1")
    if study.id in DEMOS:
        st.caption("This is the quality report of the simulated demo study, whose data cannot be changed.")
        quality_section(study)
        if not signed_in():
            offer_sign_in()
        return
    steps, quality = st.tabs(["Set up", "Quality report"], key=f"data.tab.{study.id}", on_change="rerun")
    with quality if quality.open else steps, explained():
        try:
            (quality_section if quality.open else set_up)(study)
        except OpenQuestions as asked:
            table_questions(study, tables_of(study), asked.questions)


has_no_study = signed_in() and "study" not in st.query_params and not study_names().keys() - set(DEMOS)
if "new" in st.query_params or has_no_study:
    st.title("Data: a new study", anchor=False)
    require_sign_in()
    with explained():
        new_study()
else:
    show_study()
