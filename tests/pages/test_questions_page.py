from importlib import import_module

import numpy as np
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, serve, settle, text_of, wait_until
from tests.pages.test_data_page import give, labelled, only_study
from ttt_core.composites.composite import Composite
from ttt_core.composites.saved import save_composite
from ttt_core.workspace.jobs import list_jobs
from ttt_core.workspace.results import load_result
from ttt_core.workspace.studies import open_study


def study_with_codes(**fields):
    cohort = simulate()
    cohort.table.loc[[3, 4], ["memory", "speed", "noise", "age"]] = 996, -99, 9000, -4
    return cohort.study(**fields)


def test_the_run_page_asks_before_it_starts(signed_in):
    study = study_with_codes()
    test = app_test("run", study=study.id)
    assert "4 questions to answer first" in text_of(test)
    labelled(test.button, "9000 is a true value").click().run()
    assert "3 questions to answer first" in text_of(test)
    assert open_study(study.id).tables[0].options.true_values == ("noise=9000",)
    assert not list_jobs()


def test_many_questions_take_one_answer_and_open_fields_do_not_undo_it(signed_in):
    study = study_with_codes()
    test = app_test("data", study=study.id)
    opened = f"table.{study.id}.0.{study.tables[0].file}"
    test.session_state[opened] = True
    test.run()
    test.session_state[opened] = True
    labelled(test.button, "All 4 are missing").click().run()
    assert "Matched and usable: 58 participants" in text_of(test)
    assert labelled(test.text_input, "More values").value == "memory=996,speed=-99,noise=9000,age=-4"


def test_those_set_aside_are_asked_about_only_on_confirming(signed_in):
    study = study_with_codes(set_aside=tuple(range(20)))
    assert "996" not in text_of(app_test("data", study=study.id))
    analysis = analysed(study, repeats=1, permutations=0)
    save_composite(
        analysis.folder, load_result(analysis.folder), Composite((("memory", 1.0), ("speed", 1.0))), "Both"
    )
    test = app_test("confirm", step="confirm", analysis=analysis.id)
    assert "996" not in text_of(test)
    labelled(test.button, "Confirm that").click().run()
    assert "'memory' holds 996 in 2 cells" in text_of(test)
    assert "9000" not in text_of(test)
    assert not list_jobs()


def test_a_table_to_be_scored_asks_for_its_decimal_mark(signed_in):
    import_module("python_calamine")  # which Wine lacks; the page would hide that from the rule that skips
    analysis = analysed(simulate().study(), repeats=1, permutations=0)
    save_composite(analysis.folder, load_result(analysis.folder), Composite((("memory", 1.0),)), "One")
    test = app_test("confirm", step="sheet", analysis=analysis.id)
    give(test, "The filled-in workbook", "new.csv", b"id,memory,age,site\na,956,30,east\nb,1.364,40,west\n")
    labelled(test.button, "It means 1364").click().run()
    first, second = test.dataframe[0].value["composite"]
    assert second > first


def test_an_import_asks_about_covariances_and_about_a_late_file(signed_in, tmp_path):
    series = np.random.default_rng(0).normal(size=(12, 10, 40))
    for name in "covariance", "scaled":
        (tmp_path / name).mkdir()
    for number, own in enumerate(series):
        np.savetxt(tmp_path / "covariance" / f"sub-{number:02}.txt", np.cov(own))
        np.savetxt(
            tmp_path / "scaled" / f"sub-{number:02}.txt", np.corrcoef(own) * (10 if number == 7 else 1)
        )
    test = app_test("data")
    test.radio[0].set_value("Give a path on this computer").run()
    labelled(test.text_input, "Path").set_value(str(tmp_path / "covariance")).run()
    labelled(test.button, "Covariances: convert them").click().run()
    assert "Covariances were converted" in text_of(test)
    labelled(test.selectbox, "Their scale").set_value(None)
    labelled(test.text_input, "Path").set_value(str(tmp_path / "scaled")).run()
    labelled(test.button, "Save the study").click().run()
    assert "not all on one scale: sub-07.txt" in text_of(test)
    labelled(test.button, "Use the values as they are").click().run()
    labelled(test.button, "Save the study").click().run()
    assert len(only_study().connectomes.edges) == 12


def test_answers_survive_a_double_click_a_second_tab_and_a_reload(workspace, new_page):
    study, first, second = study_with_codes(), new_page(), new_page()

    def options():
        return open_study(study.id).tables[0].options

    with serve(workspace) as server:
        for page in first, second:
            page.goto(server.link(f"data?study={study.id}"))
            expect(page.get_by_text("4 questions to answer first")).to_be_visible()
            settle(page)
        button = first.get_by_role("button", name="996 is missing")
        button.dblclick()
        expect(first.get_by_text("3 questions to answer first")).to_be_visible()
        settle(first)
        first.mouse.down()  # a slow double click
        first.mouse.up()
        settle(first)
        second.get_by_role("button", name="9000 is a true value").click()
        wait_until(lambda: options().true_values)
        first.reload()
        expect(first.get_by_text("2 questions to answer first")).to_be_visible()
    assert (options().missing_codes, options().true_values) == (("memory=996",), ("noise=9000",))
