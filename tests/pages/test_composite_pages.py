import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, assert_reopens, pick, serve, settle, text_of
from tests.pages.test_display import save as save_figure
from ttt_core import Measure, load_result
from ttt_core.commands.worker import carry_out
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.workspace.studies import open_study

PAIR = "Picture naming,Verbal fluency"


def press(test, label):
    next(button for button in test.button if button.label.replace("\\", "").startswith(label)).click().run()
    assert not test.exception
    return text_of(test)


def save(test, name):
    test.text_input("save.name").set_value(name)
    return press(test, "Save")


def in_tab(test, tab):
    test.query_params["tab"] = tab
    assert not test.run().exception
    return test


def address(test):
    return "".join(test.query_params["tests"])


def test_the_builder_follows_its_controls_and_its_address(demo_analysis):
    test = app_test("build", network="Language")
    assert set(address(test).split(",")) == set(PAIR.split(","))
    test = app_test("build", network="Language", tests=f"{PAIR},Finger tapping")
    assert "Missing scores leave" in text_of(test)
    assert "exploratory" in press(test, "Remove Finger tapping")
    test.slider("weight.Verbal fluency").set_value(0.5)
    test.toggle("subtract.Verbal fluency").set_value(True).run()
    assert address(test) == f"{PAIR}=-0.5"
    r2 = evaluate_composite(load_result(demo_analysis.folder), address(test)).table["r2"][3]
    assert f">{r2:.3f}<" in text_of(test)
    assert "pull against each other" in text_of(test)
    assert in_tab(test, "brain").button_group("widget.draw").set_value("networks").run().get("plotly_chart")
    assert_reopens("build", test)
    assert len(in_tab(test, "numbers").dataframe) == 2
    assert "Choose one or more tests" in text_of(test.multiselect[0].set_value([]).run())
    assert "no test named 'gone'" in text_of(app_test("build", tests="gone"))


def test_names_stay_text_in_the_builder(signed_in):
    analysed(simulate().study(measures={"memory": Measure("<img src=x>")}))
    bodies = "".join(element.proto.body for element in app_test("build").get("html"))
    assert "Remove &lt;img src=x&gt;" in bodies
    assert "<img" not in bodies


def test_what_a_visitor_saves_stays_in_the_session(demo_analysis, workspace):
    test = app_test("build", tests=PAIR)
    assert "sign in to keep it" in save(test, "Mine")
    assert "Mine: Picture naming + Verbal fluency" in text_of(in_tab(test, "saved"))
    assert not list(workspace.rglob("saved-*"))
    assert "Nothing is saved yet" in text_of(in_tab(app_test("build"), "saved"))
    for step in "sample", "confirm":
        test = app_test("confirm", step=step)
        assert "sign in" in text_of(test)
        assert not test.button


def test_the_permutation_test_shows_once_its_job_has_run(signed_in, monkeypatch):
    analysed(simulate().study())
    monkeypatch.setattr("ttt_core.workspace.jobs.submit", lambda request, **_: carry_out(request))
    test = in_tab(app_test("build", tests="memory,noise=0.1"), "chance")
    assert "Refit the model" in text_of(test)
    press(test, "Run the permutation test")
    assert "front predicts this composite better than chance" in text_of(in_tab(test, "chance"))


def test_subscores_open_on_the_demo_scale_and_take_another(demo_analysis, signed_in):
    test = app_test("build", view="subscores")
    assert "Symptoms sleep looks like noise" in text_of(test)
    test.selectbox("widget.scale").select(" new").run()
    test.multiselect[0].set_value(["Picture naming", "Finger tapping"]).run()
    test.number_input("widget.weight-Finger tapping").set_value(-2.5).run()
    assert "Picture naming − 2.5 × Finger tapping" in text_of(test)
    assert_reopens("build", test)
    assert "Saved 'Odd pair' with the study" in save(test, "Odd pair")
    assert "Odd pair from Language" in text_of(
        app_test("build", view="subscores", scale="Odd pair", network="Language")
    )


def test_the_subscores_t_tests_are_shown_only_as_published(demo_analysis):
    plain, published = (
        app_test("build", view="subscores", numbers="yes", published=on) for on in ("", "yes")
    )
    assert ["p_as_published" in test.dataframe[-1].value for test in (plain, published)] == [False, True]
    stars = [test.get("plotly_chart")[0].proto.spec.count("*") for test in (plain, published)]
    assert stars[0] < stars[1]


def test_a_composite_is_compared_and_mapped(signed_in, monkeypatch):
    analysed(simulate(n=90, signal=2).study())
    save(app_test("build", tests="speed,noise"), "Other")
    test = app_test("build", tests="memory,speed=0.1", network="front", tab="compare", against="Other")
    assert "front predicts This composite better than it predicts Other." in text_of(test)
    assert_reopens("build", test)
    save(test, "Recall")
    test.button_group("widget.between").set_value("networks").run()
    assert "front predicts Recall better than back does." in text_of(test)
    monkeypatch.setattr("ttt_core.workspace.jobs.submit", lambda request, **_: carry_out(request))
    assert "its prediction of Recall" in text_of(in_tab(test, "brain"))
    press(test, "Make the map")
    test.button_group("widget.map").set_value("Nodes").run()
    assert test.get("plotly_chart")
    assert_reopens("build", test)
    assert address(app_test("build", test="speed")) == "speed"


def test_from_setting_aside_to_a_recorded_look(signed_in, monkeypatch):
    study = simulate(n=150, signal=2).study()
    analysed(study)
    test = app_test("confirm", study=study.id)
    assert "has been analysed already" in text_of(test)
    assert "is set aside (n = 50)" in press(test, "Set a random third aside")
    analysed(open_study(study.id))
    save(app_test("build", tests="memory"), "Recall")
    monkeypatch.setattr("ttt_core.workspace.jobs.submit", lambda request, **_: carry_out(request))
    test = app_test("confirm", step="confirm", network="back")  # as another page may have left it
    assert "R²" not in text_of(test)
    assert_reopens("confirm", test)
    text = press(test, "Confirm")
    assert "Confirmed: front predicts Recall" in text
    assert "not an independent confirmation" in text
    assert "released the 50" in press(app_test("confirm", study=study.id), "Release")


def test_people_are_set_aside_in_the_study_that_the_user_comes_from(signed_in):
    studies = [simulate(n=n).study() for n in (60, 70)]
    for study, analysis in [(study, analysed(study)) for study in studies]:
        assert app_test("confirm", analysis=analysis.id).selectbox("widget.study").value == study.id


def test_subscores_point_to_the_network_that_predicts_the_scale(demo_analysis):
    hint = "Try Cognitive control, which predicts the whole best."
    assert hint in text_of(app_test("build", view="subscores", network="Language"))
    assert hint not in text_of(app_test("build", view="subscores", network="Cognitive control"))


@pytest.mark.browser
def test_a_bookmark_keeps_large_type_and_a_saved_image_is_on_white(demo_analysis, workspace, page):
    page.emulate_media(color_scheme="dark")
    with serve(workspace) as server:
        page.goto(server.link("build?view=subscores"))
        page.get_by_role("button", name="Display").click()
        page.get_by_text("Large type").click()
        page.wait_for_url("**type=large*")
        page.reload()
        expect(page.locator("html")).to_have_css("font-size", "21px")
        expect(page.locator(".main-svg").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
        settle(page)
        assert Image.open(save_figure(page, "Double column PNG").path()).convert("RGBA").getpixel((2, 2)) == (
            255,
            255,
            255,
            255,
        )


@pytest.mark.browser
def test_build_save_and_score_in_a_browser(demo_analysis, workspace, page):
    name = "![x](http://x) <b>"
    table = "id,naming,Verbal fluency,age,sex,education,motion,site\nA,50,50,40,F,12,0.1,north\n"
    with serve(workspace) as server:
        page.goto(server.link("build?network=Language&tests=Picture+naming"))
        pick(page, "Tests", "Verbal fluency")
        page.keyboard.press("Escape")
        page.get_by_role("slider", name="Verbal fluency").press("ArrowLeft")
        expect(page.locator("#formula")).to_contain_text("Picture naming + 0.95 × Verbal fluency")
        page.reload()
        expect(page.locator("#formula")).to_contain_text("0.95 × Verbal fluency")
        page.get_by_role("textbox", name="Name").fill(name)
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text(f"Saved '{name}' with the study.")).to_be_visible()
        page.goto(f"{server.url}/confirm?step=sheet")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the workbook").click()
        assert download.value.path().read_bytes().startswith(b"PK")
        page.locator("input[type=file]").set_input_files(
            {"name": "new.csv", "mimeType": "text/csv", "buffer": table.encode()}
        )
        pick(page, "Which column holds", "naming")
        expect(page.get_by_text("1 row scored.")).to_be_visible()
        settle(page)


def test_the_builders_live_bars_can_be_saved_as_figures(demo_analysis):
    test = app_test("build", tests="Picture naming,Finger tapping", network="Language")
    test.query_params["tab"] = "figures"
    by_network, steps = (json.loads(chart.proto.spec)["layout"] for chart in test.run().get("plotly_chart"))
    assert len(by_network["yaxis"]["ticktext"]) == 6
    assert {"Remove Finger tapping", "Add Verbal fluency"} <= set(steps["yaxis"]["ticktext"][:4])
