import json
import os
import shutil
from functools import partial

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, serve, settle, text_of
from ttt_core import demo
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.specific import pooled_pairs, specific_search
from ttt_core.composites.split_store import open_splits
from ttt_core.composites.weights import best_weights
from ttt_core.workspace.results import DERIVED

PAGES = "forward_search", "specific_search", "best_weights", "best_battery"
PAIR = {"Picture naming", "Verbal fluency"}


@pytest.fixture
def demo_splits(demo_analysis, demo_template):
    """Computed once for all tests, with two repeats."""
    kept = demo_template.with_name("demo-splits")
    with FileLock(f"{kept}.lock"):
        if not kept.exists():
            open_splits(demo_analysis.folder, 2)
            shutil.copytree(demo_analysis.folder / DERIVED, kept)
        else:
            shutil.copytree(kept, demo_analysis.folder / DERIVED, copy_function=os.link, dirs_exist_ok=True)
    return open_splits(demo_analysis.folder, 2)


def test_the_demos_truth_is_recovered(demo_splits):
    found = specific_search(demo_splits, "Language")
    assert set(found.verdict.composite.tests) == PAIR
    assert found.lead.low > 0
    best = pooled_pairs(demo_splits, "Language").table.iloc[0]
    assert ({best["first"], best["second"]}, best["qualifies"]) == (PAIR, True)
    for search in (SEARCHES | {"weights": partial(best_weights, penalty=1)}).values():
        verdict = search(demo_splits, "Language")
        assert set(verdict.composite.tests[:3]) >= PAIR
        assert verdict.gains
    for network in demo_splits.result.network_names:
        for kind in "forward", "battery":
            for test in SEARCHES[kind](demo_splits, network).composite.tests:
                assert {network, demo.GENERAL} & set((demo.TESTS | demo.SCALE_PARTS)[test].taps)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_gives_its_verdict(demo_splits, page):
    test = app_test(page, network="Language", penalty="1")
    text = text_of(test)
    assert "This search beats the best single test in held-out participants." in text
    assert all(name in text for name in PAIR)
    assert test.get("plotly_chart")
    for chart in test.get("plotly_chart"):
        assert "simulated data" in [n["text"] for n in json.loads(chart.proto.spec)["layout"]["annotations"]]
    for toggle in test.toggle:
        toggle.set_value(toggle.key == "show_numbers")
    assert len(test.run().dataframe) == (page != "best_weights")


def test_a_time_limit_is_kept(demo_splits):
    test = app_test("best_battery", **{"network": "Language", "minutes-limit": "8"})
    assert "Best battery (1 test, 4 minutes):** Verbal fluency" in text_of(test)
    assert "not shown to beat the best single test" in text_of(test)


def test_pages_say_what_stands_in_the_way(signed_in):
    assert "There are no results yet" in text_of(app_test("forward_search"))
    small = analysed(simulate(n=30).study("Thirty"), permutations=0)
    assert "needs 40 with a score" in text_of(app_test("best_weights", analysis=small.id))
    analysis = analysed(simulate(signal=0).study(), permutations=0, folds=3)
    assert app_test("best_battery", analysis=analysis.id).button[0].label == "Prepare the searches"
    open_splits(analysis.folder, 1)
    assert "give the minutes of 3 more tests" in text_of(app_test("best_battery", analysis=analysis.id))
    assert "Nothing qualifies for front: " in text_of(app_test("specific_search", analysis=analysis.id))


@pytest.mark.browser
def test_from_the_job_to_the_builder(page, workspace):
    analysed(simulate().study(), permutations=0, folds=2)
    with serve(workspace) as server:
        page.goto(server.link("forward-search?network=back"))
        page.get_by_role("button", name="Prepare the searches").click()
        expect(page.locator(".boxlayer path").first).to_be_attached()
        settle(page)
        page.get_by_role("button", name="Open in the builder").click()
        page.wait_for_url("**/builder?*tests=speed*")
        settle(page)
