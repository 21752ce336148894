"""The Controls and Where in the brain pages."""

import pytest
from playwright.sync_api import expect

from tests.cohorts import COVARIATES, analysed, simulate
from tests.dashboard import app_test, pick, serve, settle, text_of
from ttt_core import load_result
from ttt_core.brain_map import run_brain_map
from ttt_core.composites.composite import Composite
from ttt_core.composites.saved import save_composite
from ttt_core.controls import run_control
from ttt_core.data.choices import Choices

NAMES = {"memory": "![x](http://127.0.0.1:9/)", "speed": "<b>x</b>", "noise": "=1+1"}


def test_the_demo_offers_slow_controls_and_shows_instant_ones(demo_analysis):
    runs = app_test("controls", control="runs")
    assert runs.multiselect[0].value == ["rest1", "rest2"]
    assert runs.button[0].label == "Run this control"
    assert "Choose at least one run" in text_of(runs.multiselect[0].set_value([]).run())
    assert "is clearly related to any covariate" in text_of(app_test("controls", control="errors"))
    assert "Allowing for measurement error" in text_of(app_test("controls", control="reliability"))
    assert "means little" in text_of(app_test("brain_map", test="Finger tapping", network="Language"))
    assert "means little" not in text_of(app_test("brain_map", test="Picture naming", network="Language"))


def test_a_page_opens_on_what_the_command_has_run(signed_in):
    folder = analysed(simulate().study()).folder
    for kind in "grid", "whole-brain":
        reading = run_control(folder, kind, repeats=3).reading
        test = app_test("controls", control=kind)
        assert reading in text_of(test)
        assert test.number_input[0].set_value(2).run().button[0].label == "Run this control"
    assert "No test of this analysis has a reliability" in text_of(
        app_test("controls", control="reliability")
    )


def test_a_saved_composite_has_a_map_even_without_an_atlas(signed_in):
    folder, both = analysed(simulate().study()).folder, Composite((("speed", 1), ("memory", 1)))
    save_composite(folder, load_result(folder), both, "Both")
    found = run_brain_map(folder, both, "back")
    test = app_test("brain_map", test="Both (composite)", network="back")
    assert found.stability in text_of(test)
    assert test.dataframe[0].value["covariance"].tolist() == found.by_edge["covariance"].tolist()


@pytest.mark.browser
def test_jobs_start_from_the_pages_and_names_stay_text(page, workspace):
    cohort = simulate(n_nodes=30, signal=3)
    cohort.table = cohort.table.rename(columns=NAMES)
    analysed(cohort.study(choices=Choices(tests=tuple(NAMES.values()), covariates=tuple(COVARIATES))))
    with serve(workspace) as server:
        page.goto(server.link("controls"))
        page.get_by_role("button", name="Run this control").click()
        for name in NAMES.values():
            expect(page.locator(".ytick").get_by_text(name, exact=True)).to_be_visible()
        pick(page, "Network", "front")
        expect(page.get_by_text("Random sets of the same size", exact=True)).to_be_visible()
        expect(page.get_by_test_id("stAlert")).to_contain_text(f"front for {NAMES['memory']}", timeout=5000)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the table").click()
        assert "front,'=1+1," in download.value.path().read_text()

        page.goto(server.link("brain-map"))
        page.get_by_role("button", name="Make the map").click()
        page.get_by_role("radio", name="Stability").click()
        page.wait_for_url("**map=Stability*")
        page.reload()
        expect(page.get_by_text("Shuffled scores", exact=True)).to_be_visible()
        settle(page)


def test_the_atlas_is_not_downloaded_without_asking(demo_analysis, signed_in, monkeypatch):
    asked = []

    def offline(url, *_, **__):
        asked.append(url)
        raise OSError

    monkeypatch.setattr("pooch.retrieve", offline)
    run_brain_map(demo_analysis.folder, "Picture naming", "Language")
    page = app_test("brain_map", test="Picture naming", network="Language")
    assert "is not on this computer yet" in text_of(page)
    (button,) = page.button
    assert (button.label, asked) == ("Download the atlas", [])
    assert "its download failed" in text_of(button.click().run())
    assert len(asked) == 1


def test_a_maps_address_holds_its_view(demo_analysis):
    found = run_brain_map(demo_analysis.folder, "Picture naming", "Language")
    test = app_test("brain_map", test="Picture naming", network="Language", edges="100", brain="3D")
    assert found.where in text_of(test)
    assert test.dataframe[0].value["name_a"].tolist() == found.by_edge["name_a"].head(100).tolist()
    assert "scatter3d" in test.get("plotly_chart")[0].proto.spec
