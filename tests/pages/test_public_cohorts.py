"""The public cohorts on Home, from an empty workspace to their verdicts."""

import re

import pytest
from playwright.sync_api import expect

from tests.dashboard import app_test, open_page, pick, serve, text_of, wait_until
from tests.mirror import abide_files, matrix_path, write_folder, yale_files
from ttt_core import load_result
from ttt_core.composites.saved import declared_scales, fits
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import list_analyses, why_not_resumable
from ttt_core.workspace.studies import open_study


def press(test, label):
    next(button for button in test.button if button.label.replace("\\", "") == label).click().run()
    assert not test.exception


def ended_job():
    wait_until(lambda: not any(job.active for job in jobs.list_jobs()))
    return jobs.list_jobs()[0]


def test_a_visitor_sees_the_terms_and_can_download_nothing(mirror):
    test = app_test("home")
    for words in "CC0", "non-commercial", "1.5 GB (an estimate)", "Di Martino", "download has not been run":
        assert words in text_of(test)
    assert not any("Download" in button.label or "folder" in button.label for button in test.button)
    assert not mirror.asked


def test_offline_home_says_so_and_takes_a_folder(offline, signed_in, tmp_path):
    test = app_test("home")
    press(test, "Download YaleNeuroConnect")
    assert why_not_resumable(ended_job()) is None
    assert "This computer may be offline" in text_of(test.run())

    folder = write_folder(tmp_path, yale_files(24, nodes=8))
    next(box for box in test.text_input if "YaleNeuroConnect" in box.label).set_value(str(folder))
    press(test, "Read the folder")
    assert ended_job().state == "finished"
    assert "some of its columns could not be told" in text_of(test.run())
    assert "Read YaleNeuroConnect" in text_of(open_page(test, "studies"))

    open_page(test, "data", study="yale")
    vocabulary = next(box for box in test.selectbox if box.label.startswith("Vocabulary"))
    assert vocabulary.options[:2] == ["wasi_vocab_raw (8 to 19)", "wasi_vocab_t (44 to 54)"]
    vocabulary.select("wasi_vocab_t").run()
    press(test, "Do without Matrix Reasoning")
    assert "Which columns are these?" not in text_of(test)
    assert len(open_study("yale").prepared().tests) == 20


@pytest.mark.browser
def test_each_cohort_reaches_its_verdicts_with_only_the_unknown_columns_chosen(mirror, workspace, page):
    mirror.put(yale_files(30) | abide_files(32))
    mirror.drops[matrix_path(9, "card")] = 100
    with serve(workspace) as server:
        page.goto(server.link())
        expect(page.get_by_text("Licence: CC0")).to_be_visible()
        assert not mirror.asked
        page.get_by_role("button", name="Download YaleNeuroConnect").dblclick()
        expect(page.get_by_text(re.compile(r"Downloading file \d+ of 248"))).to_be_visible()
        page.reload()
        expect(page.get_by_text("the connection broke")).to_be_visible()
        mirror.drops.clear()
        page.get_by_role("button", name="Resume the download of YaleNeuroConnect").click()
        page.get_by_role("button", name="Download ABIDE").click()
        page.get_by_role("link", name="Choose 2 columns").click()
        assert mirror.asked.count(matrix_path(0, "card")) == 1
        pick(page, "Vocabulary", "wasi_vocab_t")
        pick(page, "Matrix Reasoning", "wasi_matrix_t")
        page.get_by_role("button", name="What does the Boston Naming Test tap?").click()
        expect(
            page.get_by_text(re.compile("Language predicts.*and does better than random")).first
        ).to_be_visible(timeout=90_000)

        page.goto(f"{server.url}/overview")
        page.get_by_text("Beside the values of").click()
        page.get_by_role("button", name="Compare with the paper").click()
        expect(page.get_by_text("Ours need not equal them")).to_be_visible(timeout=90_000)
        analysis = list_analyses()[0]
        result = load_result(analysis.folder)
        assert result.settings.covariate_shape == "linear"
        mean = result.summary.query("not test.str.startswith('BRIEF')")["r2"].mean()
        cells = page.locator("[data-testid=stDataFrame] td")
        expect(cells.nth(1)).to_have_text("about 0.047")
        expect(cells.nth(2)).to_have_text(f"{mean:.3f}")
        assert [fits(scale, result) for scale in declared_scales(analysis.folder, result)] == [True]

        page.goto(server.url)
        page.get_by_role("button", name="What does IQ tap?").click()
        page.wait_for_url("**/test?*test=Full-scale+IQ*", timeout=90_000)
        page.goto(f"{server.url}/overview?analysis={list_analyses()[0].id}")
        expect(page.get_by_text(re.compile(r"Of 5 tests"))).to_be_visible(timeout=90_000)
    assert 'File "' not in server.log.read_text()
