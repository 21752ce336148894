"""Every page in Chromium: python -m benchmarks.pages [WORKSPACE]

First a cold start of the demo, up to its verdicts. Then each page's load, reached through the menu, and
its main interaction, at the paper's size, with 146 tests × 17 networks, and while a job runs. Each is timed
from the click to the last change on the page. An interaction's figure is the median of three choices.
A named workspace is kept, so that a second run skips the preparation and the cold start.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.measure import Targets
from pages.widgets.links import PAGES
from tests.cohorts import analysed
from tests.dashboard import serve, settle, wait_until
from ttt_core import Settings, card, demo, load_result, verdicts
from ttt_core.brain_map import run_brain_map
from ttt_core.composites.split_store import open_splits
from ttt_core.controls import run_control
from ttt_core.data.choices import Choices
from ttt_core.demo.study import demo_study
from ttt_core.networks.builtin import builtin_networks
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, list_analyses
from ttt_core.workspace.studies import TableFile, create_study, keep_file, open_study

# A selectbox's label, or else a selector for the things to click in turn.
BUTTON = "[data-testid=stButtonGroup] button[aria-checked=false]"
INTERACTIONS = {
    **dict.fromkeys(("network", "build", "find"), "Network"),
    **dict.fromkeys(("overview", "checks", "confirm"), BUTTON),
    **dict.fromkeys(("data", "networks"), "[role=tab][aria-selected=false]"),
    "test": "Test",
    "run": "Networks",
    "report": "[data-testid=stCheckbox] label",
}
# These parts of a page are opened in turn, and get the page's interaction again.
SECTIONS = {
    "test": ("Within groups", "Where in the brain", "Against another test"),
    "build": ("Compare", "Take a published total apart"),
    "find": ("Tests specific to one network", "The best weights", "The best battery for the time"),
}
WATCH = """() => {
    window.clock = {};
    addEventListener('pointerdown', () => clock.start = performance.now(), {capture: true, once: true});
    window.watcher?.disconnect();
    window.watcher = new MutationObserver(changes => {
        // A table is a canvas, whose hidden text for screen readers follows 200 ms after it is drawn.
        const seen = one => one.target.closest?.('[data-testid=stMain]') && !one.target.closest('canvas');
        if (changes.some(seen)) clock.last = performance.now();
    });
    watcher.observe(document.body, {subtree: true, childList: true, characterData: true});
}"""
QUIET = """() => document.querySelector('[data-test-script-state=notRunning]')
    && performance.now() > (clock.last || clock.start) + 350"""


def prepared(name, n_tests, networks):
    """A study of the demo's edges, analysed, with its verdicts, searches, two checks and some maps."""
    source, table, rng = demo_study(), demo.demo_table(), np.random.default_rng(0)
    own = table[list(demo.MEASURES)].to_numpy()
    extra = {f"Test {at + 1}": own[:, at % 16] + rng.normal(0, 8, len(own)) for at in range(22, n_tests)}
    table = pd.concat([table, pd.DataFrame(extra).round(1)], axis=1)

    def read(path):
        os.link(source.folder / path.name, path)
        return source.connectomes

    def finish(study, folder):
        file = TableFile(keep_file(folder, "scores.csv", table.to_csv(index=False).encode()))
        choices = Choices(
            tests=(*demo.MEASURES, *extra), covariates=demo.COVARIATES, subgroups=demo.DIAGNOSIS
        )
        return replace(study, tables=(file,), choices=choices, networks=networks, measures=demo.MEASURES)

    if known := [one for one in list_analyses() if one.name.startswith(name)]:
        return known[0]
    analysis = analysed(
        create_study(name, read, finish), repeats=100, permutations=1000, edge_scaling="cohort"
    )
    open_splits(analysis.folder)
    verdicts(analysis.folder)
    for kind in "runs", "whole-brain":
        run_control(analysis.folder, kind)
    for test in list(demo.TESTS)[:4]:
        run_brain_map(analysis.folder, test, card(load_result(analysis.folder), test=test).leader)
    return analysis


def timed(page, target):
    page.evaluate(WATCH)
    target.click(force=True)
    page.wait_for_function(QUIET, polling=100)
    settle(page)
    return page.evaluate("clock.last - clock.start")


def interact(page, what, turn):
    if what.startswith("["):
        return timed(page, page.locator(what).first)
    options = page.get_by_role("option", selected=False)

    def opened():  # a list closes again if the page is still scrolling to its box
        page.get_by_role("combobox", name=what).last.click()
        page.wait_for_timeout(400)
        return options.count()

    wait_until(opened, 30)
    return timed(page, options.nth(turn % options.count()))


def time_pages(browser, server, analysis):
    page, found = browser.new_page(viewport={"width": 1366, "height": 900}), {}
    page.goto(server.link(f"overview?analysis={analysis.id}"))
    page.locator(".hm").wait_for()
    settle(page)

    def interaction(name):
        turns = [interact(page, INTERACTIONS[name], turn) for turn in range(3) if name in INTERACTIONS]
        return statistics.median(turns) if turns else np.nan

    for section, names in PAGES.items():
        for name, title in names.items():
            if section:
                page.get_by_role("button", name=section, exact=True).click()
                page.wait_for_timeout(300)
            load = timed(page, page.get_by_role("menuitem" if section else "link", name=title, exact=True))
            if (another := page.get_by_role("link", name="Set up another analysis")).count():
                another.click()
                settle(page)
            found[title] = load, interaction(name)
            for part in SECTIONS.get(name, ()):
                load = timed(page, page.get_by_role("radio", name=part, exact=True))
                found[f"{title}: {part}"] = load, interaction(name)
    page.close()
    return pd.DataFrame(found, index=["load", "interaction"]).T


def cold_start(browser, workspace, targets):
    page, start = browser.new_page(viewport={"width": 1366, "height": 900}), time.perf_counter()
    with serve(workspace) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Try the demo").click()
        clicked = time.perf_counter()
        page.locator(".main-svg").first.wait_for(timeout=600_000)
        first = time.perf_counter() - start
        targets.check("from `ttt` to the demo's first figure", f"{first:.1f} s", first < 15, "15 s")
        page.locator(".y2tick text").filter(has_text="◆").first.wait_for(timeout=600_000)
        whole = time.perf_counter() - clicked
        targets.check("from the click to the demo's verdicts", f"{whole:.1f} s", whole < 20, "20 s")
    page.close()


def main(workspace):
    os.environ["TTT_WORKSPACE"] = str(workspace)
    targets = Targets()
    many = builtin_networks("yeo7", 268) + builtin_networks("shen10", 268)
    many = tuple(replace(one, name=f"{one.name} {at + 1}") for at, one in enumerate(many))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("TTT_CHROMIUM") or shutil.which("chromium")
        )
        if not workspace.exists():
            cold_start(browser, workspace, targets)
        paper, large = (
            prepared("Paper", 22, builtin_networks("constructs", 268)),
            prepared("Large", 146, many),
        )
        for name, analysis, limit in (
            ("22 × 6", paper, 300),
            ("146 × 17", large, 1000),
            ("with a job", paper, 1000),
        ):
            with serve(workspace) as server:
                busy = Settings(repeats=1000, seed=int(time.time()))
                job = (
                    jobs.submit(analysis_request(open_study(paper.study), busy))
                    if name == "with a job"
                    else None
                )
                try:
                    table = time_pages(browser, server, analysis)
                finally:
                    if job:
                        jobs.forget(job.id)
            print(table.to_string(float_format="%.0f", na_rep=""))
            times = table["interaction"]
            slowest = f"{times.idxmax()}, {times.max():.0f} ms"
            targets.check(f"slowest interaction, {name}", slowest, times.max() < limit, f"{limit} ms")
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else f"{folder}/workspace").absolute())
