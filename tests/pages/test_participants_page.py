"""Groups, codes, sessions and leaving people out, on the Data page."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.cohorts import TESTS, analysed, simulate
from tests.dashboard import app_test, pick, serve, settle, text_of
from tests.pages.test_data_page import labelled, only_study
from ttt_core.base.changes import Change
from ttt_core.data.choices import Choices, Rule
from ttt_core.data.options import ConnectomeOptions, TableOptions
from ttt_core.workspace.importing import import_study
from ttt_core.workspace.study_columns import edit_columns
from ttt_core.workspace.study_tables import add_tables


def imported(folder, cohort, table, runs=("rest", "movie")):
    ids = cohort.table["id"].to_numpy(str)
    np.savez(folder / "c.npz", connectomes=cohort.matrices, participants=ids, runs=runs)
    table.to_csv(folder / "scores.csv", index=False)
    study = import_study("Study", folder / "c.npz", ConnectomeOptions())
    return add_tables(study.id, [(folder / "scores.csv", TableOptions())])[0]


def test_the_defaults_are_the_commands_and_can_be_overruled(signed_in, tmp_path):
    cohort = simulate()
    study = imported(
        tmp_path, cohort, cohort.table.assign(FamID=np.arange(60) // 2, centre=np.arange(60) % 6)
    )
    used = study.prepared().provenance.choices
    assert (used.tests, used.categories, used.groups) == (tuple(TESTS), ("site", "centre"), "FamID")
    test = app_test("data", study=study.id)
    assert labelled(test.selectbox, "Groups").placeholder == "Automatic: FamID"
    labelled(test.selectbox, "Groups").set_value("none").run()
    assert "'FamID' were not kept in one fold" in text_of(test)
    used = (
        edit_columns(only_study(), {"centre": {"category": Change(True, False)}})
        .prepared()
        .provenance.choices
    )
    assert (used.categories, used.groups) == (("site",), None)


def test_an_answer_about_sessions_holds_only_for_that_session(signed_in, tmp_path):
    cohort = simulate()
    table = pd.concat([cohort.table.assign(visit=visit) for visit in ("first", "last")])
    test = app_test("data", study=imported(tmp_path, cohort, table, ("ses-1", "ses-2")).id)
    labelled(test.multiselect, "Keep the rows where visit").set_value(["first"]).run()
    assert "Which scans go with the scores?" in text_of(test)
    labelled(test.button, "Use 'ses-1'").click().run()
    assert (only_study().runs(), "Matched and usable: 60" in text_of(test)) == (("ses-1",), True)
    labelled(test.multiselect, "Keep the rows where visit").set_value(["last"]).run()
    assert (only_study().choices.runs, "goes with visit=last" in text_of(test)) == (None, True)


def test_leaving_out_a_run_does_not_bring_in_another_session(signed_in, tmp_path):
    cohort = simulate(n_runs=3)
    study = imported(tmp_path, cohort, cohort.table.assign(visit=1), ("a_ses-1", "b_ses-1", "a_ses-2"))
    test = app_test("run", study=study.id)
    labelled(test.selectbox, "Networks").set_value("whole-brain").run()
    assert labelled(test.multiselect, "Runs to leave out").options == ["a_ses-1", "b_ses-1"]


def test_a_results_pages_show_its_warnings(signed_in):
    cohort = simulate()
    cohort.table["memory"] = cohort.table["memory"].clip(upper=cohort.table["memory"].median())
    analysis = analysed(cohort.study(), repeats=2, permutations=0)
    for name in "overview", "test", "network":
        assert "Ceiling effect in 'memory'" in text_of(app_test(name, analysis=analysis.id))


def test_leaving_people_out_in_the_browser(workspace, page):
    cohort = simulate(confound=0)
    cohort.matrices[[4, 9]] += 0.4
    cohort.table["fd"] = (np.arange(60) + 1) / 200
    study = cohort.study(choices=Choices(tests=("noise",)))
    with serve(workspace) as server:
        page.goto(server.link(f"data?study={study.id}"))
        page.get_by_text("or leave people out").click()
        pick(page, "Keep only some rows", "fd")
        page.get_by_text("is at most").click()
        page.get_by_label("Keep the rows where fd is at most").fill("0.25")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Matched and usable: 50 participants")).to_be_attached()
        expect(page.get_by_label("Keep the rows where fd is at most")).to_be_visible()
        settle(page)
        page.get_by_role("tab", name="Quality report").click()
        page.get_by_role("button", name="Leave out 2 participants: unusual mean").dblclick()
        expect(page.get_by_text("Matched and usable: 48 participants")).to_be_visible()
        settle(page)
        stored = only_study().choices
        assert (stored.where, stored.exclude) == ((Rule("fd", "<=", "0.25"),), ("sub-005", "sub-010"))
        page.reload()
        page.get_by_role("tab", name="Quality report").click()
        page.get_by_role("button", name="Bring them all back").click()
        expect(page.get_by_text("Matched and usable: 50 participants")).to_be_visible()
