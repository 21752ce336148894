"""Before an analysis starts: what the job would refuse, and whom it would analyse."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.widgets.state import remember
from ttt_core.base.threads import threads
from ttt_core.data.settings import Settings
from ttt_core.model.cost import Size
from ttt_core.model.detection import rough_share
from ttt_core.results.preparation import Prepared
from ttt_core.results.problem import build_problem
from ttt_core.results.verdict_sentences import detectable_sentences
from ttt_core.workspace.studies import Study


def check(study: Study, settings: Settings) -> tuple[Prepared, Size, Settings]:
    """The job's own first steps, with the settings that it would use. Only new rows read the edges again."""
    unmapped: Any = None  # a mapped file that outlived the page would keep Windows from deleting the study

    def prepare() -> Prepared:
        with st.spinner("Checking the data…"):
            done = study.prepared()
        return replace(done, cohort=replace(done.cohort, connectomes=unmapped))

    kept = remember("run.prepared", (study.id, replace(study.setup, networks=())), prepare)
    cohort = replace(kept.cohort, connectomes=study.connectomes)
    problem = build_problem(cohort, study.networks, kept.tests, settings)
    edges = [network.edge_mask(study.connectomes.n_nodes) for network in study.networks]
    return kept, Size.of(len(cohort.rows), len(kept.tests), len(cohort.runs), edges), problem.settings


def forecast(study: Study, prepared: Prepared, settings: Settings) -> list[str]:
    """What this sample can detect, before anyone waits for it."""

    def share() -> float:
        cohort = replace(prepared.cohort, connectomes=study.connectomes)
        with st.spinner("Working out what this sample can detect…"), threads(None) as pool:
            return rough_share(build_problem(cohort, study.networks, prepared.tests, model), pool)

    model = replace(settings, repeats=2, permutations=0, seed=0, edge_scaling="cohort", tune=False)
    found = remember("run.forecast", (study.id, study.setup, model), share)
    return detectable_sentences(found, len(prepared.cohort.rows), prepared.cohort.headcount())
