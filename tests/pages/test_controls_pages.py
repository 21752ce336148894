"""The Checks page, and where in the brain on the Test page."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.cohorts import COVARIATES, analysed, simulate
from tests.dashboard import app_test, serve, settle, text_of
from ttt_core.brain_map import run_brain_map
from ttt_core.controls import run_control
from ttt_core.data.choices import Choices

NAMES = {"memory": "![x](http://127.0.0.1:9/)", "speed": "<b>x</b>", "noise": "=1+1"}


def test_the_demo_offers_slow_controls_and_shows_instant_ones(demo_analysis):
    runs = app_test("checks", control="runs")
    assert runs.multiselect[0].value == ["rest1", "rest2"]
    assert runs.button[0].label == "Run this check"
    assert "Choose at least one run" in text_of(runs.multiselect[0].set_value([]).run())
    assert "is clearly related to any covariate" in text_of(app_test("checks", control="errors"))
    assert "Allowing for measurement error" in text_of(app_test("checks", control="reliability"))
    assert "means little" in text_of(
        app_test("test", more="brain", test="Finger tapping", network="Language")
    )
    assert "means little" not in text_of(
        app_test("test", more="brain", test="Picture naming", network="Language")
    )


def test_a_page_opens_on_what_the_command_has_run(signed_in):
    folder = analysed(simulate().study()).folder
    for kind in "grid", "whole-brain":
        reading = run_control(folder, kind, repeats=3).reading
        test = app_test("checks", control=kind)
        assert reading in text_of(test)
        assert test.selectbox("widget.repeats").select("2").run().button[0].label == "Run this check"
    assert "No test of this analysis has a reliability" in text_of(app_test("checks", control="reliability"))


@pytest.mark.browser
def test_jobs_start_from_the_pages_and_names_stay_text(page, workspace):
    cohort = simulate(n_nodes=100, signal=3)
    cohort.table = cohort.table.rename(columns=NAMES)
    analysed(cohort.study(choices=Choices(tests=tuple(NAMES.values()), covariates=tuple(COVARIATES))))
    with serve(workspace) as server:
        page.goto(server.link("checks?control=whole-brain"))
        page.get_by_role("button", name="Run this check").click()
        for name in NAMES.values():
            expect(page.locator(".ytick").get_by_text(name, exact=True)).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the table").click()
        assert "'=1+1," in download.value.path().read_text()

        page.goto(server.link("test?more=brain"))
        page.get_by_role("button", name="Make the map").click()
        page.get_by_role("radio", name="Stability").click()
        page.wait_for_url("**map=Stability*")
        page.reload()
        expect(page.get_by_text("Shuffled scores", exact=True)).to_be_visible()
        settle(page)
        with page.expect_download() as download:  # large enough to be written only now
            page.get_by_role("button", name="Edges (CSV)").click()
        assert len(pd.read_csv(download.value.path())) == 3 * 97 + 3


def test_the_atlas_is_not_downloaded_without_asking(demo_analysis, signed_in, monkeypatch):
    asked = []

    def offline(url, *_, **__):
        asked.append(url)
        raise OSError

    monkeypatch.setattr("pooch.retrieve", offline)
    run_brain_map(demo_analysis.folder, "Picture naming", "Language")
    page = app_test("test", more="brain", test="Picture naming", network="Language")
    assert "is not on this computer yet" in text_of(page)
    (button,) = page.button
    assert (button.label, asked) == ("Download the atlas", [])
    assert "its download failed" in text_of(button.click().run())
    assert len(asked) == 1


def test_a_maps_address_holds_its_view(demo_analysis):
    found = run_brain_map(demo_analysis.folder, "Picture naming", "Language")
    test = app_test("test", more="brain", test="Picture naming", network="Language", edges="100", brain="3D")
    assert found.where in text_of(test)
    assert test.dataframe[0].value["name_a"].tolist() == found.by_edge["name_a"].head(100).tolist()
    assert "scatter3d" in test.get("plotly_chart")[2].proto.spec
