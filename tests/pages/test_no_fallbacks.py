"""A page shows what was asked for or says that it is not there, and offers only what can work."""

import numpy as np
import pytest

from tests.cohorts import TESTS, analysed, simulate, update_study
from tests.dashboard import app_test, open_page, text_of
from tests.pages.test_composite_pages import press, save
from tests.pages.test_data_page import labelled
from ttt_core import Measure
from ttt_core.commands.worker import carry_out
from ttt_core.data.choices import Choices
from ttt_core.data.options import TableOptions
from ttt_core.workspace.jobs import list_jobs
from ttt_core.workspace.studies import open_study
from ttt_core.workspace.study_tables import add_tables

pytestmark = pytest.mark.usefixtures("signed_in")


def test_what_a_link_names_is_never_swapped():
    analysed(simulate().study())
    for page, key in ("test", "test"), ("build", "network"), ("build", "scale"):
        test = app_test(page, **{key: "lost"}, view="subscores" if key == "scale" else "own")
        assert "'lost' is not here" in text_of(test)
        assert not test.get("plotly_chart")
    assert "This study no longer exists" in text_of(app_test("networks", study="abc"))
    assert "This analysis is not here" in text_of(app_test("overview", analysis="abc"))
    assert "This run is not here" in text_of(app_test("run", job="abc"))


def test_results_stay_within_the_study_in_hand():
    bare, mine = simulate().study("Bare"), simulate().study("Mine", measures={"memory": Measure("Recall")})
    own, newest = analysed(mine), analysed(simulate().study("Newest"))
    test = app_test("confirm", study=mine.id)
    assert labelled(open_page(test, "test").selectbox, "Analysis").value == own.id
    assert labelled(test.selectbox, "Test").value == "Recall"
    labelled(test.selectbox, "Analysis").set_value(newest.id).run()
    assert labelled(test.selectbox, "Test").value == "memory"
    assert "'Recall' is not here, so this page shows 'memory'" in test.toast[0].value.replace("\\", "")
    assert labelled(open_page(test, "run").selectbox, "Study").value == newest.study
    assert "The study 'Bare' has no results yet" in text_of(
        app_test("confirm", study=bare.id, step="confirm")
    )


def test_the_demo_stays_visible_when_people_are_set_aside(demo_analysis):
    test = app_test("confirm", analysis=demo_analysis.id)
    assert "had been analysed before" in press(test, "Set a random third aside")
    assert len(open_study(labelled(test.selectbox, "Study").value).set_aside) == 101
    assert not open_study("demo").set_aside
    assert app_test("overview", analysis=demo_analysis.id).get("plotly_chart")


def test_a_composite_and_its_confirmation_outlast_a_new_display_name(monkeypatch):
    study = simulate(n=150, signal=2).study(set_aside=tuple(range(50)), measures={"memory": Measure("Old")})
    old = analysed(study)
    save(app_test("build", tests="Old,speed=0.1"), "Mine")
    new = analysed(update_study(study.id, measures={"memory": Measure("speed"), "speed": Measure("Old")}))
    monkeypatch.setattr("ttt_core.workspace.jobs.submit", lambda request, **_: carry_out(request))
    for analysis, formula in (old, "Old + 0.1 × speed"), (new, "speed + 0.1 × Old"):
        test = app_test("confirm", step="confirm", analysis=analysis.id)
        assert formula in text_of(test)
        assert "Confirmed: front predicts Mine" in press(test, "Confirm")


def test_declared_weights_outlast_a_visit_to_another_page():
    analysed(simulate().study())
    test = app_test("build", view="subscores")
    test.multiselect[0].set_value(["memory", "speed"]).run()
    labelled(test.number_input, "Weight of speed").set_value(3.0).run()
    open_page(open_page(test, "studies"), "build")
    assert labelled(test.number_input, "Weight of speed").value == 3


def test_undo_brings_back_the_last_networks_of_a_study_without_an_atlas():
    study = simulate().study()
    test = app_test("networks", study=study.id)
    for _ in study.networks:
        (box := labelled(test.selectbox, "Network to edit")).set_value(box.options[0]).run()
        press(test, "Remove this network")
    press(test, "Undo")
    assert open_study(study.id).networks == study.networks[1:]


def test_run_counts_those_who_can_be_used_and_refuses_what_must_fail():
    cohort = simulate()
    cohort.table.loc[:11, "age"] = np.nan
    study = cohort.study()
    test = app_test("run", study=study.id)
    assert "Participants: 48." in text_of(test)
    update_study(study.id, choices=Choices(tests=tuple(TESTS), groups="site"))
    text = press(test, "Run the analysis")
    assert "The study has changed" in text
    assert "10 folds need at least as many groups in 'site', but there are 3" in text
    assert not test.button
    assert "Participants: 60." in text_of(labelled(test.number_input, "Folds").set_value(3).run())
    runs = labelled(test.multiselect, "Runs to leave out")
    assert "No run is selected" in text_of(runs.set_value(runs.options).run())
    assert not (test.button or list_jobs())


def test_a_replacement_is_shown_before_it_is_saved(tmp_path):
    cohort = simulate()
    second = cohort.table[["id"]].assign(span=np.arange(60) + 0.5)
    second.to_csv(tmp_path / "second.csv", index=False)
    study, _ = add_tables(cohort.study().id, [(tmp_path / "second.csv", TableOptions())])
    test = app_test("data", study=study.id)

    def run():
        test.session_state[f"table.{study.id}.0.{study.tables[1].file}"] = True
        return text_of(test.run())

    run()
    content = second.iloc[:25].to_csv(index=False).encode()
    labelled(test.file_uploader, "Replace it").set_value([("fewer.csv", content, "text/csv")])
    assert "Lost: 35 participants" in run()
    assert open_study(study.id).tables == study.tables
    labelled(test.button, "Replace the table").click()
    assert "fewer.csv has a row for only 25 of them" in run()
