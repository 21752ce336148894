import pytest
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate
from tests.dashboard import serve, settle
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.studies import study_names
from ttt_core.workspace.transfer import export_to


@pytest.mark.browser
def test_rename_export_delete_and_import(workspace, page, tmp_path):
    analysis = analysed(simulate().study())

    def press(name, within=page):
        within.get_by_role("button", name=name).first.click()
        settle(page)

    with serve(workspace) as server:
        page.goto(server.link("studies"))
        expect(page.get_by_role("button", name="Rename")).to_have_count(2)
        dialog = page.get_by_role("dialog")
        press("Rename")
        dialog.get_by_role("textbox").fill("Pilot")
        press("Save", dialog)
        expect(page.get_by_role("heading", name="Pilot")).to_be_visible()
        press("Export")
        with page.expect_download() as caught:
            press("Download", dialog)
        caught.value.save_as(tmp_path / "pilot.ttt")
        press("Close", dialog)
        press("Delete")
        press("Delete for good", dialog)
        expect(page.get_by_text("Nothing is saved yet")).to_be_visible()
        assert (study_names(), list_analyses()) == ({}, [])
        page.get_by_text("Import an exported study", exact=True).click()
        page.get_by_role("textbox").fill(str(tmp_path / "pilot.ttt"))
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Imported pilot.ttt.")).to_be_visible()
    assert (study_names(), list_analyses()) == ({analysis.study: "Pilot"}, [analysis])


@pytest.mark.browser
def test_a_double_click_imports_once_and_says_so(workspace, page, tmp_path):
    study = simulate(n=100, n_nodes=150).study()
    with serve(workspace) as server:
        page.goto(server.link("studies"))
        for number, pause in enumerate([0, 40, 150, 400], 1):
            export_to(study.id, path := tmp_path / f"copy{number}.ttt")
            settle(page)
            if not page.get_by_role("textbox").is_visible():
                page.get_by_text("Import an exported study", exact=True).click()
            if number % 2:
                page.get_by_role("textbox").fill(str(path))
            else:
                with page.expect_response("**/upload_file/**"):
                    page.locator("input[type=file]").set_input_files(path)
            button = page.get_by_role("button", name="Import", exact=True)
            button.click(trial=True)
            button.hover()
            for _ in range(2):
                page.mouse.down()
                page.mouse.up()
                page.wait_for_timeout(pause)
            expect(page.get_by_text(f"Imported {path.name}.")).to_be_visible(timeout=20_000)
            settle(page)
            expect(page.get_by_test_id("stAlert")).to_have_count(1)
            assert len(study_names()) == 1 + number
