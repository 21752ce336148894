import html
import io
import json
import re
from dataclasses import replace
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.cohorts import TESTS, simulate
from ttt_core import Measure, write_outputs, write_report
from ttt_core.base import table_files as export
from ttt_core.cli import main
from ttt_core.composites.composite import Composite
from ttt_core.composites.saved import save_composite
from ttt_core.report.methods import methods_paragraph
from ttt_core.report.sample import sample_table

ODD = ["![x](http://127.0.0.1:9/)", "<b>x</b>", "=1+1"]
NETWORKS = {"</script><img src=x>": [1, 2, 3], "{=1+1}": [3, 10, 11]}
read_excel = partial(pd.read_excel, engine="calamine")


@pytest.fixture
def odd_folder(tmp_path):
    measures = {test: Measure(label, reliability=0.8) for test, label in zip(TESTS, ODD, strict=True)}
    result = simulate().rank(NETWORKS, measures=measures, permutations=99)
    result = replace(result, centres=np.random.default_rng(0).normal(0, 25, (12, 3)), simulated=True)
    write_outputs(result, tmp_path)
    save_composite(tmp_path, result, Composite(((ODD[0], 1), (ODD[1], 1))), "<i>both</i>")
    return tmp_path


def own_part(path):
    """The report without the libraries' scripts."""
    return path.read_text("utf-8").partition("<script>")[0]


def cells(file):
    return [cell for sheet in openpyxl.load_workbook(file) for row in sheet.iter_rows() for cell in row]


def longest_series(text):
    data = json.loads(re.search(r'id="figures">(.*?)</script>', text, re.DOTALL)[1])
    return max(len(trace["x"]) for trace in data["traces"] if isinstance(trace.get("x"), list))


def test_by_default_nothing_names_a_participant_or_a_path(tmp_path):
    cohort = simulate()
    cohort.table.loc[0, "age"] = np.nan
    out, quick = tmp_path / "out", ["--repeats", "2", "--permutations", "40", "--covariates", "age,site"]
    chosen = [word for one in cohort.table["id"][:-1] for word in ("--where", f"id={one}")]
    assert main(["run", *cohort.save(tmp_path), "--out", str(out), *quick, *chosen]) == 0
    assert main(["report", str(out), "--workbook"]) == 0
    text = own_part(out / "report.html")
    for content in text, " ".join(str(cell.value) for cell in cells(out / "report.xlsx")):
        assert not re.search(r"sub-\d|scores\.csv|[Ss]imulated d", content)
        assert str(tmp_path) not in content
        assert "We left out 2 other people (" in content
    assert longest_series(text) < 58
    assert main(["report", str(out), "--workbook", "--participants"]) == 0
    text = own_part(out / "report.html")
    assert "sub-001" in text
    assert longest_series(text) == 58
    assert read_excel(out / "report.xlsx", "Predictions")["participant"].nunique() == 58


def test_the_workbook_holds_the_tables_and_keeps_text_as_text(odd_folder):
    _, book = write_report(odd_folder, workbook=True, participants=True)
    assert {*ODD, *NETWORKS, "<i>both</i>"} <= {cell.value for cell in cells(book)}
    assert not [cell for cell in cells(book) if cell.data_type == "f" or cell.hyperlink]
    sheets = read_excel(book, None)
    assert {"Cards", "Pairs of tests", "Pairs of composites", "Composites", "Repeats"} < set(sheets)
    assert sheets["About"]["note"][0].startswith("These data are simulated.")
    summary = pd.read_csv(odd_folder / "summary.csv").select_dtypes("number")
    np.testing.assert_allclose(sheets["Summary"][summary.columns], summary, rtol=1e-6)


def test_a_long_table_goes_on_in_further_sheets(monkeypatch):
    monkeypatch.setattr(export, "_SHEET_ROWS", 2)
    table = pd.DataFrame({"=a": [1.5, np.nan, 3], "b": [True, False, True]})
    sheets = read_excel(io.BytesIO(export.workbook({"T": table})), None)
    assert list(sheets) == ["T", "T 2"]
    pd.testing.assert_frame_equal(pd.concat(sheets.values(), ignore_index=True), table)


def test_the_methods_follow_the_settings():
    settings = {"sigma": 0.5, "ridge": 2, "folds": 3, "seed": 7, "groups": "site", "edge_scaling": "cohort"}
    text = methods_paragraph(simulate().rank(covariates=["age"], permutations=30, **settings))
    for words in (
        "3 tests in 60 participants",
        "σ 0.5, λ 2",
        "2 repeats of 3-fold cross-validation (seed 7), keeping each 'site' in one fold",
        "regressed on 'age' (with a natural cubic spline for 'age') in",
        "in the whole cohort",
        "30 permutations",
        "widened by (250 / n)",
    ):
        assert words in text
    text = methods_paragraph(simulate().rank(covariates=[], tune=True, repeats=1))
    assert "chosen for each score inside each training fold" in text
    assert "No permutations were run" in text


def test_the_methods_name_only_the_tests_that_someone_lacks():
    cohort = simulate()
    cohort.table.loc[:4, "memory"] = None
    text = methods_paragraph(cohort.rank(repeats=1))
    assert "n was 55 for memory. Everyone had the other tests." in text


def test_the_sample_is_described_by_its_subgroups_too():
    cohort = simulate()
    cohort.table["diagnosis"] = ["patient"] * 24 + ["control"] * 30 + [""] * 6
    cohort.table["age"] = [20.5, 39.5] * 30
    result = cohort.rank(covariates=["age"], subgroups=["diagnosis"], repeats=1)
    assert dict(sample_table(result).to_numpy().tolist()) == {
        "Number": "60 participants",
        "diagnosis: (not known)": "6 (10%)",
        "diagnosis: control": "30 (50%)",
        "diagnosis: patient": "24 (40%)",
        "age, mean (SD)": "30.00 (9.58)",
    }


def test_the_smallest_result_has_a_report(tmp_path):
    write_outputs(simulate(n=20).rank({"one": [1]}, tests=["noise"], covariates=[], repeats=1), tmp_path)
    text = html.unescape(own_part(write_report(tmp_path, workbook=True)[0]))
    assert "nothing was tested against chance" in text
    assert "Stars" not in text


def test_searches_and_controls_that_were_run_are_reported(tmp_path, capsys):
    out = str(tmp_path / "out")
    assert main(["run", *simulate(n=90).save(tmp_path), "--out", out, "--repeats", "2"]) == 0
    assert "What the searches found" not in own_part(write_report(out)[0])
    assert main(["control", out, "--kind", "whole-brain"]) == 0
    capsys.readouterr()
    assert main(["search", out, "--kind", "forward"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    report, book = write_report(out, workbook=True)
    assert "The networks combined against the whole brain" in own_part(report)
    assert f">{printed['r2_held_out'][0]:.3f}<" in own_part(report).partition("What the searches found")[2]
    listed = read_excel(book, "Searches").query("search == 'forward'")
    np.testing.assert_allclose(listed["gain"], printed["gain"], atol=1e-6)


@pytest.mark.browser
def test_the_report_opens_offline_shows_odd_names_and_saves_figures(odd_folder, new_page):
    page, requests, errors = new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    address = write_report(odd_folder)[0].as_uri()
    page.goto(address)
    page.locator(".hm").first.wait_for()
    assert {*ODD, *NETWORKS, "<i>both</i>"} <= set(page.locator("h3").all_text_contents())
    assert set(ODD) <= set(page.locator(".plot").first.locator(".ytick").all_text_contents())
    assert not page.locator("b, i, img").count()
    assert "These data are simulated" in page.inner_text("body")
    for kind, start in ("SVG", b"<svg"), ("PNG", b"\x89PNG"):
        page.get_by_role("button", name="Save").last.click()
        with page.expect_download() as saved:
            page.get_by_role("button", name=f"Single column {kind}").click()
        assert saved.value.path().read_bytes().startswith(start)
        assert saved.value.suggested_filename.endswith(f"simulated-89mm.{kind.lower()}")
    assert page.pdf().startswith(b"%PDF")
    assert not page.locator(".plot:not(:has(.main-svg))").count()
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [address]
    assert not errors
