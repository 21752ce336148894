import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.cohorts import TESTS, analysed, simulate
from tests.dashboard import app_test, serve, settle, text_of
from tests.report.test_report import ODD, own_part
from ttt_core import Measure, load_result
from ttt_core.composites.composite import Composite
from ttt_core.composites.saved import save_composite

PAGES = ["test_card", "network_card", "compare", "report"]


@pytest.mark.parametrize("page", PAGES)
def test_an_empty_page_says_what_to_do(page):
    assert "There are no results yet" in text_of(app_test(page))


def test_the_cards_of_the_demo(demo_analysis):
    test = app_test("test_card", test="Digit ordering")
    assert "Digit ordering is predicted by 1 of 6 networks better than chance: 'Working memory'" in text_of(
        test
    )
    assert len(test.get("plotly_chart")) == 3
    assert "Nothing was found" in text_of(test.selectbox("widget.test").select("Finger tapping").run())
    assert "The tests that probe it best" in text_of(app_test("network_card", network="Language"))


def test_comparing_networks_tests_and_composites(signed_in):
    analysis = analysed(simulate(n=120).study())
    assert "back predicts speed better than front does." in text_of(
        app_test("compare", between="networks", test="speed")
    )
    assert "speed and noise cannot be told apart" in text_of(
        app_test("compare", between="tests", network="front", a="speed", b="noise")
    )
    assert "There is no saved composite yet" in text_of(app_test("compare", between="composites"))
    save_composite(analysis.folder, load_result(analysis.folder), Composite((("memory", 2),)), "twice")
    test = app_test("compare", between="composites", network="front", b="noise")
    assert "front predicts twice better than it predicts noise." in text_of(test)
    assert test.toggle("show_numbers").set_value(True).run().dataframe[0].value["b"].tolist() == TESTS
    assert "front predicts twice better than back does." in text_of(
        app_test("compare", between="networks", test="twice")
    )


@pytest.mark.browser
def test_odd_names_stay_text_from_ranking_to_card_to_report(workspace, page):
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
        page.goto(server.link("by-network?network=front"))
        follow("Its card", "Network card")
        assert set(page.locator(".ytick").all_text_contents()) == set(ODD)
        follow(ODD[0], "Test card")
        expect(page.get_by_text(f"{ODD[0]} is predicted by 1 of 2 networks")).to_be_visible()
        follow("This network's card", "Network card")
        follow("Compare tests", "Compare")
        expect(page.get_by_text(f"front predicts {ODD[0]} better than it predicts")).to_be_visible()
        assert set(pd.read_csv(save("Download the table"))["b"]) == {ODD[1], "'=1+1"}
        page.goto(server.link("report"))
        assert "sub-001" not in own_part(save("Download the report"))
        assert set(pd.read_excel(save("Download all tables"), "Summary", engine="calamine")["test"]) == set(
            ODD
        )
        page.get_by_text("Include participants").click()
        expect(page.get_by_text("These files will identify participants")).to_be_visible()
        settle(page)
        assert "sub-001" in own_part(save("Download the report"))
