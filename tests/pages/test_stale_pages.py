"""Pages that are older than the study: two tabs, late scripts, a deleted subject and a double click."""

import re

import pytest
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate
from tests.dashboard import TOKEN, pick, serve, set_display_name, settle, wait_until
from ttt_core import Measure, load_result
from ttt_core.composites.composite import Composite
from ttt_core.composites.saved import all_saved, save_composite
from ttt_core.data.choices import Choices
from ttt_core.workspace.removal import delete_study
from ttt_core.workspace.studies import open_study

pytestmark = pytest.mark.browser


def visit(page, address, text):
    page.goto(address)
    page.get_by_text(text).first.wait_for()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def test_two_tabs_keep_each_others_changes(new_page, workspace):
    study = simulate().study(choices=Choices(tests=("memory",)))
    first, second = new_page(), new_page()

    def names():
        return [network.name for network in open_study(study.id).networks]

    with serve(workspace) as server:
        for page, tab in (first, "Built-in sets"), (second, "Rename"):
            visit(page, server.link(f"networks?study={study.id}"), "The study's networks")
            page.get_by_role("tab", name=tab).click()
            settle(page)
        press(first, "Add to the study's networks")
        wait_until(lambda: "Whole brain" in names(), 30)
        second.get_by_label("Name for front").fill("frontal")
        press(second, "Save the names")
        wait_until(lambda: names() == ["frontal", "back", "Whole brain"], 30)

        pick(first, "Network to edit", "back")
        first.get_by_role("button", name="Remove this network").wait_for()
        second.get_by_label("Name for back").fill("rear")
        press(second, "Save the names")
        wait_until(lambda: "rear" in names(), 30)
        press(first, "Remove this network")
        expect(first.get_by_text("the network 'back' was renamed or removed")).to_be_in_viewport()
        assert names() == ["frontal", "rear", "Whole brain"]

        for page in first, second:
            visit(page, server.link(f"data?study={study.id}"), "Matched and usable")
        pick(first, "Tests", "speed")
        wait_until(lambda: "speed" in open_study(study.id).choices.tests, 30)
        set_display_name(second, "Word list")
        wait_until(lambda: open_study(study.id).measures == {"memory": Measure("Word list")}, 30)
        settle(second)
        pick(second, "Tests", "noise")
        wait_until(lambda: open_study(study.id).choices.tests == ("memory", "speed", "noise"), 30)
        first.keyboard.press("Escape")
        first.set_viewport_size({"width": 1366, "height": 500})
        pick(first, "Covariates", "noise")
        expect(first.get_by_text("the role of 'noise' was changed elsewhere")).to_be_in_viewport()
        assert not open_study(study.id).choices.covariates


def test_widgets_whose_scripts_load_late_erase_nothing(page, workspace):
    choices = Choices(where={"site": ["east", "north"]}, tests=("memory", "speed"), covariates=("age",))
    study = simulate().study("Older", choices=choices)
    simulate().study("Newer")
    held = []
    page.route(re.compile(r"/(Multiselect|Selectbox)\.[^/]*\.js"), lambda route: held.append(route))
    with serve(workspace) as server:
        page.goto(server.link(f"data?study={study.id}"))
        page.get_by_text("Matched and usable").wait_for()
        page.get_by_text("scores.csv: 60 rows").click()
        page.get_by_role("button", name="Remove this table").wait_for()
        expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
        assert len(held) >= 2
        for route in list(held):
            route.continue_()
        page.unroute_all()
        settle(page)
        page.get_by_role("tab", name="Quality report").click()
        page.get_by_text("What was guessed, recoded and filled").wait_for()
        assert open_study(study.id).setup == study.setup
        assert study.id in page.url


def test_a_deleted_study_never_gives_way_to_another(page, workspace):
    aside = tuple(range(0, 90, 3))
    other, shown, listed = (simulate(n=90).study(name, set_aside=aside) for name in "YXW")
    with serve(workspace) as server:
        visit(page, server.link(f"confirm?study={shown.id}"), "is set aside (n = 30)")
        press(page, "Release them")
        delete_study(shown.id)
        press(page, "Release, and record it")
        gone = page.get_by_text("This study no longer exists")
        expect(gone).to_have_count(1)
        assert open_study(other.id).set_aside == open_study(listed.id).set_aside == aside
        page.get_by_role("button", name="Set up").click()
        page.get_by_role("menuitem", name="Run").click()
        expect(page.get_by_role("heading", name="Run")).to_be_visible()
        expect(gone).to_be_visible()
        pick(page, "Study", "Y")
        expect(page.get_by_text("Participants: 60.")).to_be_visible()

        visit(page, server.link("studies"), "Import an exported study")
        press(page, "Export")
        page.get_by_role("dialog").get_by_role("textbox").fill(str(workspace))
        delete_study(listed.id)
        press(page, re.compile("^Save$"))
        expect(page.get_by_role("dialog")).to_contain_text("no longer exists")
        expect(page.get_by_role("dialog")).not_to_contain_text(listed.id)


def test_a_double_click_deletes_one_composite(page, workspace):
    folder = analysed(simulate().study()).folder
    result = load_result(folder)
    for weight, name in enumerate("ABCD", 1):
        save_composite(folder, result, Composite((("memory", weight), ("speed", 1))), name)
    with serve(workspace) as server:
        visit(page, server.link("build?tab=saved"), "Variance predicted")
        for name, left, pause in ("A", "BCD", 0), ("B", "CD", None):
            page.get_by_role("button", name="Delete").first.click()
            page.get_by_role("button", name=f"Delete '{name}' for good").hover()
            for wait in pause, 0:
                page.mouse.down()
                page.mouse.up()
                if wait is None:  # a slow second click, after the page has been drawn again
                    expect(page.get_by_role("checkbox", name=name, exact=True)).to_have_count(0)
                    settle(page)
            expect(page.get_by_role("checkbox", name=name, exact=True)).to_have_count(0)
            settle(page)
            expect(page.get_by_role("button", name="for good")).to_have_count(0)
            assert "".join(one.name for one in all_saved(folder, result)) == left


def test_a_visitor_keeps_a_composite_by_signing_in(demo_analysis, page, new_page, workspace):
    with serve(workspace) as server:
        visit(page, f"{server.url}/build", "Variance predicted")
        page.get_by_role("textbox", name="Name").fill("Mine")
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_text("sign in to keep it").wait_for()
        visit(stranger := new_page(), server.link("confirm?step=sheet"), "There is no saved composite yet")
        page.get_by_label("Access code").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        wait_until(lambda: page.wait_for_timeout(50) or list(workspace.rglob("saved-composite-*")), 60)
        stranger.reload()
        expect(stranger.get_by_role("button", name="Download the workbook")).to_be_visible()
