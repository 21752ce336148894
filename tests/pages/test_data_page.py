import io
import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
from playwright.sync_api import expect

from tests.cohorts import TESTS, simulate, update_study
from tests.dashboard import app_test, pick, serve, set_display_name, settle, text_of, wait_until
from ttt_core.data.choices import Choices, Measure
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.results import load_result
from ttt_core.workspace.studies import open_study, study_names


def labelled(widgets, start):
    return next(widget for widget in widgets if widget.label.replace("\\", "").startswith(start))


def only_study():
    (study_id,) = study_names()
    return open_study(study_id)


def give(test, label, name, content):
    labelled(test.file_uploader, label).set_value([(name, content, "text/plain")]).run()
    assert not test.exception


def test_a_visitor_sees_the_demos_report_and_nothing_else(demo_analysis):
    study = simulate().study("Patients")
    for view in {}, {"study": study.id}, {"new": "1"}:
        test = app_test("data", **view)
        assert ("Matched and usable: 302" in text_of(test)) == (not view)
        assert "sign in" in text_of(test)
        assert not (test.file_uploader or test.text_input or test.multiselect)
        assert not any("Patients" in option for box in test.selectbox for option in box.options)


def test_the_demo_is_read_only_when_signed_in_too(demo_analysis, signed_in):
    test = app_test("data", study="demo")
    assert "cannot be changed" in text_of(test)
    assert not (test.file_uploader or test.text_input or test.multiselect)


def test_edge_vectors_need_their_order_and_rows_need_a_yes(signed_in, workspace):
    cohort, stack = simulate(), io.BytesIO()
    edges = cohort.matrices[:, 0][:, *np.tril_indices(12, -1)]
    np.save(stack, edges)
    test = app_test("data")
    give(test, "Connectomes", "vectors.npy", stack.getvalue())
    labelled(test.selectbox, "What the numbers are").set_value("edges").run()
    assert "whose order cannot be guessed" in text_of(test)
    labelled(test.selectbox, "Order of edge vectors").set_value("lower").run()
    assert "Edge vectors of 60 participants, with 1 run and 12 nodes." in text_of(test)
    labelled(test.button, "Save the study").click().run()
    study = only_study()
    np.testing.assert_allclose(
        study.connectomes.edges[:, 0], cohort.matrices[:, 0][:, *np.triu_indices(12, 1)], 1e-6
    )
    assert not list((workspace / "scratch").iterdir())

    test = app_test("data", study=study.id)
    give(test, "A table", "scores.csv", cohort.table.to_csv(index=False).encode())
    assert "rows can only be matched by their order" in text_of(test)
    assert only_study().choices == Choices(tests=())
    labelled(test.checkbox, "Yes, the rows").check().run()
    assert only_study().choices.tests == tuple(TESTS)
    assert "Matched and usable: 60 participants" in text_of(test)


def test_a_file_that_fails_late_is_named_and_saves_nothing(signed_in, tmp_path, workspace):
    for number, matrices in enumerate(simulate().matrices):
        np.savetxt(tmp_path / f"sub-{number:03}.txt", matrices[0, : 7 if number == 31 else 12])
    test = app_test("data")
    test.radio[0].set_value("Give a path on this computer").run()
    labelled(test.text_input, "Path").set_value(f'"{tmp_path}"').run()
    labelled(test.button, "Save the study").click().run()
    assert "sub-031.txt" in test.error[0].value.replace("\\", "")
    assert not [*(workspace / "studies").iterdir(), *(workspace / "scratch").iterdir()]


def test_a_folder_of_several_kinds_asks_and_the_answer_can_be_changed(signed_in, tmp_path):
    matrices = simulate().matrices[:8, 0]
    for number, matrix in enumerate(matrices):
        for atlas, size in ("Large", 12), ("Small", 6):
            np.savetxt(tmp_path / f"sub-{number}_task-rest_seg-{atlas}_relmat.tsv", matrix[:size, :size])
    test = app_test("data")
    test.radio[0].set_value("Give a path on this computer").run()
    labelled(test.text_input, "Path").set_value(str(tmp_path)).run()
    assert "there are 2 kinds of file" in text_of(test)
    labelled(test.button, "BIDS connectivity matrices, seg-Small (8 files)").click().run()
    assert "8 participants, with 1 run and 6 nodes" in text_of(test)
    labelled(test.button, "BIDS connectivity matrices, seg-Large (8 files)").click().run()
    labelled(test.button, "Save the study").click().run()
    np.testing.assert_allclose(
        only_study().connectomes.edges[:, 0], matrices[:, *np.triu_indices(12, 1)], 1e-6
    )


def test_several_rows_offer_their_event_and_a_stray_cell_is_named(signed_in):
    cohort = simulate()
    study = cohort.study(tables=(), choices=Choices())
    visits = [
        cohort.table.assign(redcap_event_name=name, speed=np.arange(60) + at)
        for name, at in (("base", 0.5), ("year1", 100.5))
    ]
    table = pd.concat(visits, ignore_index=True).astype({"memory": object})
    table.loc[64, "memory"] = "<5"
    test = app_test("data", study=study.id)
    give(test, "A table", "redcap.csv", table.to_csv(index=False).encode())
    assert "there are several rows for 'sub-001'" in text_of(test)
    labelled(test.multiselect, "Keep the rows where redcap_event_name").set_value(["year1"]).run()
    assert "redcap.csv, row 66, column 'memory': '<5' is not a number" in text_of(test)
    labelled(test.multiselect, "Tests").set_value(["speed", "age"]).run()
    assert only_study().choices.covariates == ("site",)
    assert only_study().cohort().scores["speed"].min() == 100.5


def test_a_tables_guesses_can_be_overridden_and_it_can_be_removed(signed_in):
    cohort, scores = simulate(), io.BytesIO()
    cohort.table.loc[0, "memory"] = 101
    study = cohort.study()
    test = app_test("data", study=study.id)
    opened = f"table.{study.id}.0.{study.tables[0].file}"

    def run():
        test.session_state[opened] = True
        test.run()

    run()
    labelled(test.text_input, "More values that mean missing").set_value("memory=101")
    run()
    assert only_study().cohort().scores["memory"].isna().tolist() == [True] + [False] * 59
    labelled(test.button, "Remove this table").click()
    run()
    assert not only_study().tables
    assert not study.path(study.tables[0].file).exists()

    scipy.io.savemat(scores, {"first": np.ones((60, 2)), "second": np.zeros((60, 3))})
    give(test, "A table", "scores.mat", scores.getvalue())
    assert not only_study().tables
    labelled(test.text_input, "Variable of a MATLAB").set_value("second").run()
    assert only_study().read_tables()[0].cells.shape == (60, 3)


def test_the_scores_of_those_set_aside_are_nowhere(signed_in):
    cohort = simulate()
    cohort.table.loc[3, "memory"] = 151.25

    def shown(study):
        test = app_test("data", study=study.id)
        test.session_state[f"table.{study.id}.0.{study.tables[0].file}"] = True
        tables = [frame.value.to_csv() for frame in test.run().dataframe]
        test.session_state[f"data.tab.{study.id}"] = "Quality report"
        test.session_state[f"quality.{study.id}.view"] = "All scores as a table"
        assert "Matched and usable" in text_of(test.run())
        return "".join([*tables, *(frame.value.to_csv() for frame in test.dataframe)])

    assert shown(cohort.study()).count("151.25") == 2
    assert "151.25" not in shown(cohort.study(set_aside=(3, 4)))


def upload(page, files, place=-1):
    settle(page)
    page.locator("input[type=file]").nth(place).set_input_files(files)


def press(page, name):
    page.get_by_role("button", name=name).click()
    settle(page)


@pytest.mark.browser
def test_abide_from_its_files_to_the_glass_brain(page, real_data, workspace):
    abide = real_data / "abide"
    with serve(workspace) as server:
        page.goto(server.link("data"))
        upload(page, abide / "timeseries.zip")
        expect(page.get_by_text("Time series of 342 participants, with 1 run and 200 nodes.")).to_be_visible()
        press(page, "Save the study")
        page.get_by_text("2. Scores").wait_for()
        upload(page, abide / "phenotypes.csv")
        expect(page.get_by_text("Matched 342 of 342 participants by 'SUB_ID'")).to_be_visible()
        for test in "FIQ", "VIQ":
            pick(page, "Tests", test)
        page.keyboard.press("Escape")

        page.get_by_text("Next: networks").click()
        page.get_by_text("No atlas is in force").wait_for()
        page.get_by_text("Upload an atlas").click()
        page.get_by_text("Its table of labels").wait_for()
        upload(page, abide / "CC200.nii.gz", 0)
        press(page, "Use this atlas")
        page.get_by_text("Atlas in force: CC200.nii.gz (200 nodes)").wait_for()
        page.get_by_role("tab", name="Add from files").click()
        page.get_by_text("Masks, probability").wait_for()
        upload(page, abide / "yeo7.nii.gz")
        press(page, "Add 7 networks")

        page.get_by_text("Run the analysis with 7 networks").click()
        page.get_by_text("Advanced").click()
        page.get_by_label("Repeats", exact=True).fill("2")
        page.keyboard.press("Enter")
        page.get_by_text("2 × 10-fold").wait_for()
        press(page, "Run the analysis")
        page.wait_for_url("**/overview*")
        expect(page.locator(".ytick text")).to_have_text([re.compile("[FV]IQ")] * 2)
        page.goto(f"{server.url}/test?more=brain&draw=networks")
        expect(page.locator(".ytick", has_text="yeo7")).to_have_count(7)
        expect(page.locator(".annotation", has_text="sagittal")).to_be_visible()
        expect(page.locator(".legendtext", has_text="yeo7")).to_have_count(7)

    result = load_result(list_analyses()[0].folder)
    expected = pd.read_csv(abide / "networks.csv").groupby("network")["node"].agg(lambda n: tuple(sorted(n)))
    assert sorted(network.nodes for network in result.networks) == sorted(expected)
    assert len(result.sample.participants) == 342
    assert not list((workspace / "scratch").iterdir())


@pytest.mark.browser
def test_a_folder_the_roles_editor_and_a_click_on_the_brain(page, tmp_path, workspace):
    cohort = simulate(n=20)
    for person, matrices in zip(cohort.table["id"], cohort.matrices, strict=True):
        (tmp_path / "scans" / person).mkdir(parents=True)
        for run, matrix in zip(("nback", "rest"), matrices, strict=True):
            np.savetxt(tmp_path / "scans" / person / f"{run}.txt", matrix)
    cohort.save(tmp_path)
    centres = pd.DataFrame({"x": np.linspace(-50, 50, 12), "y": np.linspace(-80, 50, 12), "z": 10.0})
    centres.to_csv(tmp_path / "centres.csv", index=False)

    with serve(workspace) as server:
        page.goto(server.link("data"))
        page.get_by_text("Upload a folder").click()
        page.locator("input[webkitdirectory]").set_input_files(tmp_path / "scans")
        page.get_by_text("of 20 participants, with 2 runs and 12 nodes.").wait_for()
        settle(page)
        press(page, "Save the study")
        page.get_by_text("2. Scores").wait_for()
        assert only_study().connectomes.participants == tuple(cohort.table["id"])
        upload(page, tmp_path / "scores.csv")
        page.get_by_text("Next: networks").wait_for()
        settle(page)
        set_display_name(page, "Word list")
        wait_until(lambda: only_study().measures == {"memory": Measure("Word list")}, 30)
        page.get_by_role("tab", name="Quality report").click()
        expect(page.locator(".xtitle", has_text="Word list")).to_be_visible()
        page.get_by_role("tab", name="Set up").click()
        expect(page.get_by_test_id("glide-cell-3-0")).to_have_text("Word list")

        page.get_by_text("Next: networks").click()
        page.get_by_text("No atlas is in force").wait_for()
        upload(page, tmp_path / "centres.csv", 0)
        press(page, "Use this atlas")
        page.get_by_text("Atlas in force").wait_for()
        pick(page, "Network to edit", "A new network")
        page.get_by_text("Click a node to add it").wait_for()
        settle(page)
        for node, after in (3, (3,)), (9, (3, 9)), (3, (9,)):
            page.locator(".scatterlayer .trace").nth(2).locator(".point").nth(node - 1).hover(force=True)
            page.locator(".hovertext", has_text=f"Node {node}").wait_for()
            page.mouse.down()
            page.mouse.up()
            wait_until(lambda after=after: [one.nodes for one in only_study().networks] == [after], 30)
            expect(page.locator(".scatterlayer .trace").nth(3).locator(".point")).to_have_count(
                3 * len(after)
            )
            settle(page)


def test_scores_given_as_connectomes_are_sent_to_their_place(signed_in):
    test = app_test("data")
    give(test, "Connectomes", "scores.csv", b"id,site,iq\n1,PITT,100\n2,NYU,110\n")
    assert "Is this a table of scores" in text_of(test)


def test_a_table_without_chosen_tests_is_not_called_missing(signed_in):
    study = update_study(simulate().study().id, choices=Choices(tests=()))
    assert "No column of this study's table is chosen as a test" in text_of(app_test("run", study=study.id))
