"""Every page's address reopens the same view, whatever was chosen on it."""

import pytest

from pages.widgets.links import PAGES
from tests.cohorts import TESTS, analysed, simulate
from tests.dashboard import app_test, assert_reopens, choices_of
from ttt_core import Composite, Measure, load_result
from ttt_core.commands.worker import carry_out
from ttt_core.composites.saved import save_composite
from ttt_core.composites.split_store import open_splits

SETTING_UP = ["home", *PAGES["Set up"], *PAGES["Manage"]]
RESULTS = [name for names in PAGES.values() for name in names if name not in SETTING_UP]
SECTIONS = {"test": "more", "checks": "control", "build": "tab", "find": "want", "confirm": "step"}
LEFT_ALONE = (
    "Include participants' IDs and individual values",  # a link must never switch this on
    *("What to do", "Analysis", "Study", "Show", "Draw"),  # these would leave what is being tried
    "Repeats in each part",  # slow
)


@pytest.fixture
def analysis(signed_in, monkeypatch):
    """With an atlas, runs, minutes and saved composites. A job is done as soon as it is asked for."""
    monkeypatch.setattr("ttt_core.workspace.jobs.submit", lambda request, **_: carry_out(request))
    measures = {test: Measure(minutes=5, reliability=0.8) for test in TESTS}
    found = analysed(
        simulate(n=75, n_nodes=268, n_runs=3, signal=8).study(atlas="shen268", measures=measures),
        repeats=2,
        edge_scaling="cohort",
    )
    for name, tests in {"First": TESTS[:2], "Second": TESTS[1:]}.items():
        composite = Composite(tuple((test, 1) for test in tests))
        save_composite(found.folder, load_result(found.folder), composite, name)
    return found


def change(widget, turn):
    if widget.type == "toggle":
        widget.set_value(not widget.value)
    elif widget.type == "multiselect":
        free = [option for option in widget.options if option not in widget.value]
        widget.set_value([*widget.value, free[turn % len(free)]] if free else widget.value[1:])
    elif widget.type in ("slider", "number_input"):
        widget.set_value(widget.value + 1)
    else:
        now = widget.indices[0] if widget.type == "button_group" else widget.index
        widget.set_value(widget.options[now - 1])
    assert not widget.run().exception


def change_everything(test, but):
    """Also the choices that appear on the way, or once the page's job has run."""
    done = {*LEFT_ALONE, but}
    while True:
        if widget := next((one for one in choices_of(test) if one.label not in done), None):
            done.add(widget.label)
            change(widget, len(done))
        elif start := next((one for one in test.button if str(one.key).startswith("start.")), None):
            assert start.key not in done
            done.add(start.key)
            start.click().run()
        else:
            return


@pytest.mark.parametrize("page", RESULTS)
def test_a_results_address_holds_every_choice(analysis, page):
    if page == "find":
        open_splits(analysis.folder, 1)
    test, key = app_test(page), SECTIONS.get(page)
    sections = test.button_group(f"widget.{key}") if key else None
    for section in sections.options if key else [None]:
        if key:
            test = app_test(page).button_group(f"widget.{key}").set_value(section).run()
        change_everything(test, but=sections and sections.label)
        assert not test.error
        assert_reopens(page, test)


def test_the_other_pages_reopen_on_their_study(analysis):
    other = simulate().study("Newer study")
    for page in SETTING_UP:
        test = app_test(page, study=other.id)
        for box in (box for box in test.selectbox if box.label == "Study"):
            assert box.set_value(analysis.study).run().query_params["study"] == analysis.study
        assert_reopens(page, test)
