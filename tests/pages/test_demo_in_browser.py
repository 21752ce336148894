"""The demo as a new user meets it, and several people at once."""

import io
import re
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.dashboard import pick, serve, settle, wait_until
from ttt_core import Settings, load_result
from ttt_core.cli import main
from ttt_core.demo.study import demo_study
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, list_analyses, partial_folder
from ttt_core.workspace.results import RESULT_FILE

pytestmark = pytest.mark.browser


def test_from_one_click_to_the_verdicts(workspace, page):
    with serve(workspace) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Try the demo").click()
        expect(page.get_by_text("Rank the tests of Demo")).to_be_visible()
        page.reload()
        expect(page.get_by_text(re.compile(r"Of 22 tests.* specific to a network"))).to_be_visible(
            timeout=180_000
        )
        expect(page.locator(".y2tick text").first).to_have_text(re.compile("◆ Language.*n = 302"))

        page.goto(f"{server.url}/network")
        pick(page, "Network", "Language")
        expect(page.locator(".ytick text").first).to_have_text(re.compile("Picture naming|Verbal fluency"))
        expect(page.get_by_text("simulated data").first).to_be_visible()
        with page.expect_download() as caught:
            page.get_by_role("button", name="Download the table").click()
        table = pd.read_csv(io.BytesIO(Path(caught.value.path()).read_bytes()))
        expected = load_result(list_analyses()[0].folder).summary.query("network == 'Language'")
        assert table["r2"].tolist() == pytest.approx(sorted(expected["r2"], reverse=True))
        assert "simulated" in caught.value.suggested_filename

        page.goto(f"{server.url}/overview")
        expect(page.locator(".hm")).to_be_attached()
        settle(page)
        cell = page.locator(".scatterlayer .textpoint").nth(5).bounding_box()  # Attention × Delayed recall
        page.mouse.move(cell["x"] - 30, cell["y"] + 8)
        expect(page.locator(".hovertext")).to_be_attached()
        page.mouse.click(cell["x"] - 30, cell["y"] + 8)
        page.wait_for_url("**/test?*test=Delayed+recall*")
        page.reload()
        expect(page.get_by_text("Declarative memory predicts").first).to_be_visible()
        assert "network=Attention" in page.url
    assert 'File "' not in server.log.read_text()


def test_five_sessions_during_a_job_keep_their_own_choices(demo_analysis, workspace, new_page):
    with serve(workspace) as server:
        job = jobs.submit(analysis_request(demo_study(), Settings(repeats=1000, edge_scaling="cohort")))
        try:
            wait_until((partial_folder(job.analysis) / RESULT_FILE).exists)
            psutil.Process(job.pid).suspend()  # it is still running, but leaves the cores to other tests
            pages = [new_page() for _ in range(5)]
            for page in pages:
                page.goto(server.link("run?study=demo"))
            for number, page in enumerate(pages):
                page.get_by_text("Advanced").click()
                page.get_by_role("spinbutton", name="Repeats").fill(str(11 + number))
                page.keyboard.press("Enter")
            for number, page in enumerate(pages):
                expect(page.get_by_text(f"{11 + number} × 10-fold")).to_be_visible()
                page.get_by_role("link", name="Watch it").click()
            for number, page in enumerate(pages):
                expect(page.get_by_role("button", name="Cancel")).to_be_visible()
                if not number:
                    expect(page.get_by_text(re.compile(r"Partial: \d+ of 1000 repeats"))).to_be_visible()
                    expect(page.locator(".boxlayer path.box")).to_have_count(22)
                page.get_by_role("link", name="Set up another analysis").click()
                expect(page.get_by_text(f"{11 + number} × 10-fold")).to_be_visible()
                settle(page)
            assert jobs.find_job(job.id).state == "running"
        finally:
            psutil.Process(job.pid).resume()
            jobs.cancel(job.id)
    assert 'File "' not in server.log.read_text()


def test_a_commands_result_opens_in_the_dashboard(real_data, tmp_path, workspace, page):
    abide = real_data / "abide"
    files = {"connectomes": "timeseries.zip", "scores": "phenotypes.csv", "networks": "networks.csv"}
    given = [f"--{option}={abide / name}" for option, name in files.items()]
    roles = "--tests=FIQ,SRS_RAW_TOTAL", "--covariates=AGE_AT_SCAN,SEX,SITE_ID"
    assert main(["run", *given, *roles, "--repeats=3", f"--out={tmp_path}"]) == 0
    with serve(workspace) as server:
        page.goto(server.link())
        page.get_by_text("Open results from the command line").click()
        page.get_by_role("textbox").fill(str(tmp_path))
        page.get_by_role("button", name="Open", exact=True).click()
        page.get_by_text("How this was analysed").click()
        expect(page.get_by_text("Read -9999 as missing")).to_be_visible()
        expect(page.locator(".scatterlayer .textpoint")).to_have_count(14)
        expect(page.get_by_text("simulated")).to_have_count(0)
