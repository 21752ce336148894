import json
import os
import shutil
from functools import partial

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, assert_reopens, pick, serve, settle, text_of
from ttt_core import demo
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.specific import pooled_pairs, specific_search
from ttt_core.composites.split_store import open_splits
from ttt_core.composites.weights import best_weights
from ttt_core.workspace.results import DERIVED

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
            shutil.copytree(
                kept,
                demo_analysis.folder / DERIVED,
                copy_function=os.link,
                ignore=lambda _, names: [name for name in names if not name.startswith("splits-")],
                dirs_exist_ok=True,
            )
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


@pytest.mark.parametrize("want", SEARCHES)
def test_each_want_gives_its_verdict(demo_splits, want):
    test = app_test("find", want=want, network="Language", penalty="1")
    text = text_of(test)
    assert "This search beats the best single test in held-out participants." in text
    assert all(name in text for name in PAIR)
    assert "'Symptoms total' is made up of" in text
    assert "as published" not in text
    assert test.get("plotly_chart")
    if want in ("forward", "specific"):
        assert "as published" in text_of(test.toggle("widget.published").set_value(True).run())
    if want != "weights":
        assert len(test.toggle("widget.numbers").set_value(True).run().dataframe) == 1
    for chart in test.get("plotly_chart"):
        assert "simulated data" in [n["text"] for n in json.loads(chart.proto.spec)["layout"]["annotations"]]
    test.multiselect("widget.ban").set_value(["Vocabulary"]).run()
    assert_reopens("find", test)


def test_limits_are_kept_and_no_gain_names_no_winner(demo_splits):
    test = app_test("find", want="battery", network="Language")
    test.number_input("widget.most-minutes").set_value(10).run()
    assert "No combination to recommend for Language" in text_of(test)
    assert not [name for name in PAIR if name in text_of(test)]
    assert "Open in the builder" not in str([link.proto for link in test.get("page_link")])
    test.multiselect("widget.instrument-1").set_value(sorted(PAIR)).run()
    assert "(2 tests, 10 minutes)" in text_of(test)
    assert_reopens("find", test)
    test.multiselect("widget.require").set_value(["Matrix puzzles"]).run()
    assert "The required tests do not fit a limit of 10 minutes. Allow at least 15." in text_of(test)


def test_the_page_says_what_stands_in_the_way(signed_in):
    assert "There are no results yet" in text_of(app_test("find"))
    small = analysed(simulate(n=30).study("Thirty"), permutations=0)
    assert "needs 40 with a score" in text_of(app_test("find", analysis=small.id))
    analysis = analysed(simulate(signal=0).study(), permutations=0, folds=3)
    assert app_test("find", analysis=analysis.id).button[0].label == "Prepare the searches"
    open_splits(analysis.folder, 1)
    assert "give the minutes of 'memory'" in text_of(app_test("find", want="battery", analysis=analysis.id))
    test = app_test("find", want="specific", analysis=analysis.id)
    assert "Nothing qualifies for front: " in text_of(test)
    assert not test.get("plotly_chart")
    assert app_test("find", want="weights", tried="yes", analysis=analysis.id).get("plotly_chart")


@pytest.mark.browser
def test_the_job_is_started_from_the_page(page, workspace):
    analysed(simulate().study(), permutations=0, folds=2)
    with serve(workspace) as server:
        page.goto(server.link("find?network=back&published=yes"))
        page.get_by_role("button", name="Prepare the searches").dblclick()
        expect(page.locator(".boxlayer path").first).to_be_attached()
        settle(page)


@pytest.mark.browser
def test_from_a_choice_to_the_builder(page, workspace, demo_splits):
    with serve(workspace) as server:
        page.goto(server.link("find?network=Language"))
        pick(page, "Must include", "Picture naming")
        page.reload()
        page.get_by_role("link", name="Open in the builder").click()
        expect(page.locator("#formula")).to_contain_text("Picture naming")
        assert "network=Language" in page.url
        assert "analysis=" in page.url
        settle(page)
