"""The Overview, Test, Network and Report pages, and that they all say the same."""

import html
import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import ttt_core
from tests.cohorts import TESTS, analysed, simulate
from tests.dashboard import app_test, pick, serve, settle, text_of
from tests.report.test_report import ODD, own_part
from ttt_core import Measure, card, load_result
from ttt_core.brain_map.record import caution
from ttt_core.figures.heatmap import heatmap

SIGNS = {"diamond": "◆", "circle": "●", "circle-open": ""}


def figure_of(test):
    return json.loads(test.get("plotly_chart")[0].proto.spec)


def ranking_marks(traces, layout):
    """Each row's sign, and whether its point lies beyond the band of random networks."""
    rows, (band,) = layout["yaxis"]["ticktext"], (one for one in traces if one["type"] == "bar")
    return {
        rows[int(y)]: (SIGNS[symbol], x > band["base"][int(y)] + band["x"][int(y)])
        for trace in traces
        if "error_x" in trace
        for x, y, symbol in zip(trace["x"], trace["y"], trace["marker"]["symbol"], strict=True)
    }


@pytest.mark.parametrize("page", ["overview", "test", "network", "checks", "report"])
def test_an_empty_page_says_what_to_do(page):
    test = app_test(page)
    assert "There are no results yet" in text_of(test)
    assert test.button[0].label == "Try the demo"


def test_no_two_pages_nor_the_report_disagree_on_any_cell(demo_analysis):
    folder, result = demo_analysis.folder, load_result(demo_analysis.folder)
    verdicts = ttt_core.verdicts(folder).set_index("test")
    special = ttt_core.run_control(folder, "random").table.set_index(["network", "test"])["special"]
    overview = figure_of(app_test("overview"))
    texts = iter(overview["data"][1]["text"])
    signs = {
        (network, test): next(texts).strip("-.0123456789 ")
        for network in result.network_names
        for test in result.tests
    }
    assert set(signs.values()) == {"◆", "●", ""}

    report = ttt_core.write_report(folder)[0].read_text("utf-8")
    drawn = json.loads(re.search(r'id="figures">(.*?)</script>', report, re.DOTALL)[1])
    in_report = {
        one["layout"]["annotations"][0]["text"][3:-4]: ranking_marks(
            [drawn["traces"][at] for at in one["traces"]], one["layout"]
        )
        for one in drawn["figures"]
        if any("base" in drawn["traces"][at] for at in one["traces"])
    }
    assert drawn["traces"][drawn["figures"][0]["traces"][1]]["text"] == overview["data"][1]["text"]
    for side, names in ("test", result.tests), ("network", result.network_names):
        for name in names:
            page, headline = app_test(side, **{side: name}), card(result, **{side: name}).headline
            assert headline in text_of(page)
            assert headline in html.unescape(report)
            marks = ranking_marks(figure_of(page)["data"], figure_of(page)["layout"])
            assert marks == in_report[name]
            for other, (sign, beyond) in marks.items():
                cell = (other, name) if side == "test" else (name, other)
                assert sign == signs[cell]
                assert special[cell] == (sign == "◆") == bool(sign and beyond)
    for test, label in zip(result.tests, overview["layout"]["yaxis2"]["ticktext"], strict=True):
        own = {network: signs[network, test] for network in result.network_names}
        named = {network for network, sign in own.items() if sign == "◆"}
        expected = "specific" if named else "general" if any(own.values()) else "none"
        assert (verdicts["verdict"][test], set(verdicts["networks"][test].split(";")) - {""}) == (
            expected,
            named,
        )
        assert {"specific": "◆", "general": "General", "none": "Nothing found"}[expected] in label
        assert f"n = {verdicts['n'][test]}" in label
        assert {network: not caution(result, test, network) for network in own} == {
            network: bool(sign) for network, sign in own.items()
        }


def test_a_test_opens_on_its_own_network_unless_the_address_names_another(demo_analysis):
    page = app_test("test", test="Picture naming", more="brain")
    assert "connections of Language go with its prediction of Picture naming" in text_of(page)
    page = app_test("test", test="Picture naming", network="Attention", more="brain")
    assert "Attention has not been shown to predict Picture naming" in text_of(page)
    page.selectbox("widget.test").select("Digit ordering").run()
    assert "connections of Working memory go with" in text_of(page)


def test_nothing_found_says_what_could_have_been_and_gives_no_ceiling(demo_analysis):
    text = text_of(app_test("test", test="Finger tapping"))
    assert re.search(
        r"No network was shown to predict Finger tapping.*must account for about \d+% of a score", text, re.S
    )
    assert "ruled out" not in text


def test_the_papers_stars_are_behind_one_switch(demo_analysis):
    def stars(page, **view):
        traces = figure_of(app_test(page, network="Language", test="Picture naming", **view))["data"]
        return sum("*" in text for trace in traces for text in trace.get("text", ()))

    for page in "overview", "test", "network":
        assert stars(page) == 0 < stars(page, published="yes")
    result = load_result(demo_analysis.folder)
    starred = ["*" in text for text in heatmap(result, published=True).data[1].text]
    assert starred == (result.summary["q_tests"] < 0.05).tolist()


def test_without_permutations_nothing_is_claimed(signed_in):
    analysed(simulate().study(), permutations=0)
    for page in "overview", "test", "network":
        text = text_of(app_test(page, published="yes"))
        assert "nothing was tested against chance" in text
        assert "Stars" not in text


def test_comparing_networks_and_tests_and_seeing_who_was_tested(signed_in):
    cohort = simulate(n=120)
    cohort.table.loc[:19, "speed"] = None
    analysed(cohort.study())
    assert "back predicts speed better than front does." in text_of(
        app_test("test", test="speed", more="networks")
    )
    page = app_test("test", test="speed", network="front", more="tests", against="noise")
    assert "speed and noise cannot be told apart" in text_of(page)
    who = app_test("test", test="speed", more="who").dataframe[0].value.set_index("Characteristic")
    ages = cohort.table["age"][:20]
    assert who.loc["age, mean (SD)", "Lack it"] == f"{ages.mean():.1f} ({ages.std():.1f})"
    assert who.loc["Number"].tolist() == ["100 participants", "20 participants"]


def test_home_shows_a_returning_users_verdicts_and_a_visitor_only_the_demos(demo_analysis, monkeypatch):
    analysed(simulate().study("Our patients"))
    text = text_of(app_test("home"))
    assert re.search(r"Language: .*'Picture naming'", text)
    assert "Our patients" not in text
    monkeypatch.setattr("ttt_core.server.Access.signed_in", lambda *_: True)
    assert "Of 3 tests in 60 participants" in text_of(app_test("home"))


def test_run_forecasts_what_the_analysis_then_finds_detectable(signed_in):
    study = simulate(n=150).study()
    forecast = int(re.search(r"must account for about (\d+)%", text_of(app_test("run", study=study.id)))[1])
    measured = ttt_core.detectable_effects(analysed(study).folder)["detectable"]
    assert forecast / 100 == pytest.approx(measured.mean(), rel=0.2)


@pytest.mark.browser
def test_verdicts_fill_in_and_odd_names_stay_text_from_page_to_page(workspace, page):
    measures = {test: Measure(label) for test, label in zip(TESTS, ODD, strict=True)}
    analysed(simulate(n=120).study(measures=measures))

    def follow(label, heading):
        page.get_by_role("link", name=label).first.click()
        expect(page.locator("h1")).to_have_text(heading)
        settle(page)
        assert not page.get_by_test_id("stMain").locator("img, b, a[href*=':9/']").count()

    def save(label):
        with page.expect_download() as saved:
            page.get_by_role("button", name=label).click()
        return saved.value.path()

    with serve(workspace) as server:
        page.goto(server.link("network?network=front"))
        expect(page.get_by_text("has not been checked yet")).to_be_visible()
        page.get_by_role("button", name="Finish the verdicts").dblclick()
        expect(page.get_by_text("The grey band is what random networks")).to_be_visible()
        assert set(page.locator(".ytick").all_text_contents()) == set(ODD)
        follow(ODD[0], "Test")
        expect(page.get_by_text(f"of the variation in {ODD[0]}")).to_be_visible()
        page.get_by_text("Against another test").click()
        expect(page.get_by_text(f"front predicts {ODD[0]} better than it predicts")).to_be_visible()
        assert set(pd.read_csv(save("Download the table"))["b"]) == {ODD[1], "'=1+1"}
        pick(page, "Network to look at", "back")
        follow("All that back predicts", "Network")
        assert "network=back" in page.url

        page.goto(server.link("report"))
        assert "sub-001" not in own_part(save("Download the report"))
        assert set(pd.read_excel(save("Download all tables"), "Verdicts", engine="calamine")["test"]) == set(
            ODD
        )
        page.get_by_text("Include participants").click()
        expect(page.get_by_text("These files will identify participants")).to_be_visible()
        settle(page)
        assert "sub-001" in own_part(save("Download the report"))
