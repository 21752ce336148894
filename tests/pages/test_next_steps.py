"""Pages offer what can be done next, and nothing that has been done."""

import pandas as pd
import pytest

from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, text_of
from tests.pages.test_data_page import labelled
from ttt_core.commands.worker import carry_out
from ttt_core.controls.verdicts import VerdictsTask
from ttt_core.networks.builtin import builtin_networks
from ttt_core.networks.shen import shen_centres
from ttt_core.workspace import jobs
from ttt_core.workspace.study_networks import set_atlas

pytestmark = pytest.mark.usefixtures("signed_in")


def test_verdicts_that_finish_while_the_page_is_drawn_are_shown(monkeypatch):
    analysis = analysed(simulate().study(), repeats=1, permutations=100)
    request = VerdictsTask().request(analysis.id, analysis.study)

    def finish_just_now(job_id):
        carry_out(request)
        return jobs.Job(job_id, request.task, "", request.study, analysis.id, 0, 0, 0, "finished", ended=1.0)

    monkeypatch.setattr(jobs, "find_job", finish_just_now)
    page = app_test("overview", analysis=analysis.id)
    assert "Finish the verdicts" not in [button.label for button in page.button]
    assert "still to be set against" not in text_of(page)


def test_a_page_that_opens_before_the_verdicts_are_queued_waits_for_them(monkeypatch):
    analysis = analysed(simulate().study())
    ending = jobs.Job("ending", jobs.ANALYSIS, "", analysis.study, analysis.id, 0, 0, 0, "running")
    monkeypatch.setattr(jobs, "list_jobs", lambda: [ending])
    monkeypatch.setattr(jobs, "find_job", {ending.id: ending}.get)
    page = app_test("test", analysis=analysis.id)
    assert page.get("progress")
    assert "Finish the verdicts" not in [button.label for button in page.button]


def test_home_leads_a_study_that_is_set_up_to_its_analysis():
    simulate().study("Ready")
    simulate().study("Unfinished", networks=())
    labels = [link.proto.label for link in app_test("home").get("page_link")]
    assert [sum(start in label for label in labels) for start in ("Run its", "Go on setting")] == [1, 1]


def test_run_carries_a_published_set_over_to_the_studys_atlas(tmp_path):
    nodes = [node - 1 for network in builtin_networks("constructs", 268) for node in network.nodes[:2]]
    pd.DataFrame(shen_centres()[nodes], columns=list("xyz")).to_csv(tmp_path / "peaks.csv", index=False)
    study = simulate(n_nodes=12).study(networks=())
    set_atlas(study, tmp_path / "peaks.csv", None, [], None, [])
    page = app_test("run", study=study.id)
    labelled(page.selectbox, "Networks").set_value("constructs").run()
    assert "Networks: 6." in text_of(page)
    assert "Language (by centres): a" in text_of(page)


def test_a_filter_on_an_amount_starts_as_a_limit_and_only_tests_have_a_direction():
    cohort = simulate()
    cohort.table["motion"] = cohort.table.index / 200
    page = app_test("data", study=cohort.study().id)
    for column, operator in ("motion", "<"), ("site", "="):
        labelled(page.selectbox, "Keep only some rows").set_value(column).run()
        assert labelled(page.radio, "Which rows").value == operator
    roles = next(table.value for table in page.dataframe if "Higher is" in table.value)
    assert roles["Higher is"].notna().equals(roles["Role"] == "Test")
