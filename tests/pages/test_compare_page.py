"""Subgroups and replications on the Test page, and the Compare page."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate, update_study
from tests.dashboard import app_test, open_page, serve, settle, text_of
from tests.replication.test_replication import other_people
from tests.results.test_subgroups import with_patients
from ttt_core import Composite, demo, load_result, verdicts
from ttt_core.commands.worker import carry_out
from ttt_core.composites.saved import save_composite
from ttt_core.replication.task import finished_replications
from ttt_core.workspace.tasks import Context


@pytest.fixture
def at_once(monkeypatch):
    """A page's job is done in this process."""
    monkeypatch.setattr("pages.widgets.progress.submit", carry_out)


def press(test, label):
    next(button for button in test.button if button.label == label).click().run()
    assert not test.exception


def test_the_demo_replicates_but_for_what_was_planted_not_to(demo_analysis, at_once, monkeypatch):
    test = app_test("compare", analysis=demo_analysis.id)
    assert "21 tests paired; not 'Word reading'." in text_of(test)
    press(test, "Replicate")
    assert "not shown to replicate for 'Figure matching'." in text_of(test)
    found = finished_replications(Context(demo_analysis.folder))[0]
    assert found.leading.query("not replicates")["test"].tolist() == list(demo.SECOND.unrelated)
    open_page(test, "test", analysis=demo_analysis.id, test="Picture naming", more="cohort")
    assert text_of(test).count("Language's prediction of Picture naming replicates in") == 2
    assert "Language leads in both cohorts" in text_of(test)

    # The owner's composite is tested too, but a visitor never sees it.
    pair = Composite((("Picture naming", 1), ("Verbal fluency", 1)))
    save_composite(demo_analysis.folder, load_result(demo_analysis.folder), pair, "Secret")
    with monkeypatch.context() as patch:
        patch.setattr("ttt_core.server.Access.signed_in", lambda *_: True)
        press(owner := app_test("compare", analysis=demo_analysis.id), "Replicate again")
    assert "1 of 1 composite" in text_of(owner)
    assert "came after this cohort's results had been seen: 'Secret'" in text_of(owner)
    for page in "compare", "test":
        assert "Secret" not in text_of(open_page(test, page, analysis=demo_analysis.id, more="cohort"))


def test_the_builder_says_that_a_composite_is_a_difference_between_groups(demo_analysis):
    warning = "mostly a difference between the groups of 'diagnosis'"
    assert warning in text_of(
        app_test("build", analysis=demo_analysis.id, tests="Distress,Finger tapping=0.2")
    )
    assert warning not in text_of(
        app_test("build", analysis=demo_analysis.id, tests="Picture naming", network="Language")
    )


def test_with_nothing_to_compare_it_says_what_to_do(signed_in):
    analysis = analysed(simulate().study())
    assert "Add the second cohort as a study" in text_of(test := app_test("compare", analysis=analysis.id))
    assert "Run another" in text_of(open_page(test, "compare", analysis=analysis.id, **{"with": "analysis"}))


@pytest.mark.browser
def test_remove_a_diagnosis_compare_and_replicate_in_a_browser(workspace, page):
    study = with_patients().study()
    study = update_study(study.id, choices=replace(study.choices, subgroups=("diagnosis",)))
    verdicts((analysis := analysed(study)).folder)
    other_people().study("<b>Elsewhere</b>")
    with serve(workspace) as server:
        page.goto(server.link(f"test?analysis={analysis.id}&test=noise&more=groups"))
        expect(page.get_by_text("Within all groups (n = 160)")).to_be_visible()
        page.get_by_role("button", name="Run the analysis with 'diagnosis' removed").dblclick()
        page.wait_for_url("**/overview?*")

        page.goto(f"{server.url}/compare?analysis={analysis.id}&with=analysis")
        expect(page.get_by_text("1 of 3 verdicts changed: 'noise'.")).to_be_visible()
        page.get_by_text("Does it hold in another cohort?").click()
        page.get_by_role("button", name="Replicate").dblclick()
        headline = re.compile("Replicated in '<b>Elsewhere</b>': 2 of 3 findings")
        expect(page.get_by_text(headline)).to_be_visible()
        for tab in page, page.context.new_page():
            tab.goto(page.url)
            expect(tab.get_by_text(headline)).to_be_visible()
            settle(tab)
