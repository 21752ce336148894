import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import ttt_core
from tests import plain
from tests.cohorts import simulate
from ttt_core import InputError, Settings, write_outputs
from ttt_core.cli import main
from ttt_core.composites.composite import Composite
from ttt_core.composites.sheet import AVERAGE, MISSING, OUTSIDE, SCORED, UNSEEN, apply_sheet, scoring_sheet
from ttt_core.composites.workbook import read_people, read_sheet, workbook_bytes
from ttt_core.data.choices import Choices, Measure
from ttt_core.readers.tables import TableOptions, table_from_frame
from ttt_core.results.analysis import analyse
from ttt_core.results.preparation import prepare

ODD = "{=1+1}"
PAIR = Composite((("memory", 1), (ODD, -0.5)), name="=2+2")
ANSWERS = {"missing_codes": ["memory=996", "age=0", "refused"], "true_values": ["memory=-888"]}
COVARIATES = ["age", "site", "wave"]


@pytest.fixture
def cohort():
    cohort = simulate()
    cohort.table = cohort.table.rename(columns={"speed": ODD}).replace({"site": {"west": "=w*"}})
    cohort.table["wave"] = ["01", "02"] * 30
    cohort.table.loc[[5, 8], ODD] = np.nan
    return cohort


def ranked(cohort, covariates=COVARIATES):
    return cohort.rank(
        tests=["memory", ODD], covariates=covariates, categories=["wave"], repeats=1, **ANSWERS
    )


def newcomers(cohort):
    table = cohort.table[:9].astype({"site": object, "wave": object}).copy()
    table.loc[0, "site"] = f" {table['site'][0].upper()} "
    table.loc[1:4, "site"] = ["=west", AVERAGE, None, "=w*"]
    table.loc[6, "age"], table.loc[7, "wave"] = 95, 2
    return table, [SCORED, UNSEEN, SCORED, MISSING, SCORED, MISSING, OUTSIDE, SCORED, MISSING]


def coded(cohort):
    table = cohort.table[10:17].astype({"memory": object}).copy()
    table["memory"] = [996, -9999, "refused", -888, 100, 100, 100]
    table.loc[14, ODD], table.loc[15, "age"], table.loc[16, ODD] = 996, 0, 0
    return table, [MISSING, MISSING, MISSING, OUTSIDE, OUTSIDE, MISSING, OUTSIDE]


@pytest.mark.parametrize(("covariates", "raw_points"), [(COVARIATES, False), (COVARIATES, True), ([], False)])
def test_scores_equal_plain_regression(cohort, covariates, raw_points):
    sheet = scoring_sheet(ranked(cohort, covariates), replace(PAIR, raw_points=raw_points))
    expected = 0
    for test, weight in PAIR.weights:
        score = cohort.table[test].to_numpy()
        treated = plain.residuals if raw_points else plain.standardised
        values = treated(
            np.nan_to_num(score)[:, None], plain.curved(cohort.table[covariates]), ~np.isnan(score)
        )[:, 0]
        expected += weight * np.where(np.isnan(score), np.nan, values)
    scored = apply_sheet(sheet, cohort.table).table
    np.testing.assert_allclose(scored["composite"], expected, atol=1e-8)
    assert (scored["composite_z"].mean(), scored["composite_z"].std()) == pytest.approx((0, 1))
    assert scored["id"].tolist() == cohort.table["id"].tolist()


def test_every_row_gets_an_outcome(cohort):
    (table, outcomes), sheet = newcomers(cohort), scoring_sheet(ranked(cohort), PAIR)
    scored = apply_sheet(sheet, table)
    assert scored.table["outcome"].tolist() == outcomes
    assert scored.table["composite"].notna().tolist() == [one.startswith(SCORED) for one in outcomes]
    assert scored.table["check"][[3, 5, 6]].tolist() == ["site", ODD, "age"]
    assert "'site' holds '=west', which the study did not have" in " ".join(scored.notes)
    with pytest.raises(InputError, match="there is no column for 'age'"):
        apply_sheet(sheet, table.drop(columns="age"))


def test_an_unreadable_cell_costs_only_its_own_row(cohort):
    sheet, table = scoring_sheet(ranked(cohort), PAIR), cohort.table[:4].astype({"memory": object})
    clean = apply_sheet(sheet, table).table
    table.loc[2, "memory"] = "1O4"
    scored = apply_sheet(sheet, table)
    pd.testing.assert_frame_equal(scored.table.drop(2), clean.drop(2))
    assert scored.table.loc[2, ["outcome", "check"]].tolist() == [MISSING, "memory: cannot read '1O4'"]
    assert "Correct 1 cell that cannot be read as a number, in row 3." in scored.notes


@pytest.mark.parametrize("columns", [{ODD: "memory"}, {ODD: "age", "memory": "AGE", "age": "memory"}])
def test_one_column_cannot_hold_two_tests(cohort, columns):
    with pytest.raises(InputError, match=r"is given for 'memory' and .* Each needs a column of its own"):
        apply_sheet(scoring_sheet(ranked(cohort), PAIR), cohort.table, columns)


@pytest.mark.parametrize("kept", [["Patient name"], ["MRN", "First name", "Surname"], ["Nom"]])
def test_ids_and_names_are_kept_wherever_they_stand(cohort, kept):
    table = cohort.table.loc[:2, ["memory", ODD]].assign(
        ward="east", **dict.fromkeys(kept, ("Al", "Bo", "Cy"))
    )
    scored = apply_sheet(scoring_sheet(ranked(cohort, []), PAIR), table).table
    assert list(scored)[1:-4] == kept
    assert scored[kept[0]].tolist() == ["Al", "Bo", "Cy"]


def test_the_filled_in_workbook_is_a_table_of_scores(cohort, tmp_path, capsys):
    sheet, path = scoring_sheet(ranked(cohort), PAIR), tmp_path / "sheet.xlsx"
    path.write_bytes(workbook_bytes(sheet))
    assert main(["sheet", str(path), "--scores", str(path)]) == 2
    assert "nobody is on its Scores tab yet" in capsys.readouterr().err
    book, people = openpyxl.load_workbook(path), cohort.table.loc[:1, ["id", *sheet.inputs]]
    for row, values in zip((6, 9), people.to_numpy(), strict=True):
        for column, value in enumerate(values, 1):
            book["Scores"].cell(row, column, value).data_type = "s" if isinstance(value, str) else "n"
    book.save(path)
    assert main(["sheet", str(path), "--scores", str(path)]) == 0
    scored = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert (scored["row"].tolist(), scored["ID"].tolist()) == ([6, 9], people["id"].tolist())
    np.testing.assert_allclose(scored["composite"], apply_sheet(sheet, people).table["composite"], atol=1e-6)


def test_the_studys_answers_go_with_the_sheet(cohort, tmp_path, capsys):
    (table, outcomes), book = coded(cohort), tmp_path / "sheet.xlsx"
    options = {"tests": ["memory", ODD], "covariates": ["age"], "repeats": 1} | ANSWERS
    write_outputs(cohort.rank(measures={"memory": Measure("Recall")}, **options), tmp_path / "out")
    table.rename(columns={"memory": "Recall"}).to_csv(tmp_path / "new.csv", index=False)
    assert main(["sheet", str(tmp_path / "out"), "--tests", f"Recall,{ODD}=1", "--out", str(book)]) == 0
    assert main(["sheet", str(book), "--scores", str(tmp_path / "new.csv")]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["outcome"].tolist() == outcomes


def test_a_code_of_one_table_is_not_one_of_another(cohort):
    study = cohort.study()
    frames = cohort.table[["id", "memory"]], cohort.table[["id", ODD]]
    tables = [
        table_from_frame(frames[0], "a", TableOptions(missing_codes=("99",))),
        table_from_frame(frames[1]),
    ]
    result = analyse(
        prepare(study.connectomes, tables, Choices(), study.networks), Settings(repeats=1, permutations=0)
    )
    new = pd.DataFrame({"memory": [99, 100], ODD: [100, 99]})
    assert apply_sheet(scoring_sheet(result, PAIR), new).table["outcome"].tolist() == [MISSING, SCORED]


def test_a_sheet_without_its_codes_still_knows_the_impossible_ones(cohort, tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(scoring_sheet(ranked(cohort), PAIR))))
    del book["Missing"]
    book.save(tmp_path / "old.xlsx")
    scored = apply_sheet(read_sheet(tmp_path / "old.xlsx"), coded(cohort)[0][:2])
    assert scored.table["outcome"].tolist() == [OUTSIDE, MISSING]


def test_names_stay_text_and_the_sheet_says_what_it_is(cohort):
    sheet = scoring_sheet(replace(ranked(cohort), simulated=True), PAIR)
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(sheet)))
    cells = [cell for row in (*book["Weights"].rows, *book["Scores"][1:5]) for cell in row]
    assert {ODD, "=2+2", "=w*"} <= {cell.value for cell in cells if cell.data_type == "s"}
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert "research measure" in book["Scores"]["A2"].value
    assert "SIMULATED" in book["Scores"]["A2"].value


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_the_formulas_give_the_same_when_recalculated(cohort, tmp_path):
    sheets = {"all": ranked(cohort), "none": ranked(cohort, [])}
    table = pd.concat([newcomers(cohort)[0], coded(cohort)[0]], ignore_index=True)
    for name, result in sheets.items():
        book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(scoring_sheet(result, PAIR))))
        book["Weights"]["G2"] = 2.5  # the formulas must follow a changed weight
        for row, values in enumerate(table[["id", "memory", ODD, *result.sample.covariates]].to_numpy(), 6):
            for column, value in enumerate(values, 1):
                cell = book["Scores"].cell(row, column, None if pd.isna(value) else value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(tmp_path / f"{name}.xlsx")
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    files = [f"{name}.xlsx" for name in sheets]
    subprocess.run([*command, "--convert-to", "xlsx", "--outdir", "done", *files], cwd=tmp_path, check=True)
    for file, result in zip(files, sheets.values(), strict=True):
        worked = pd.read_excel(tmp_path / "done" / file, header=4, engine="calamine")
        sheet = read_sheet(tmp_path / "done" / file)
        assert sheet.members["weight"].tolist() == [2.5, -0.5]
        assert sheet.inputs[2:] == list(result.sample.covariates)
        expected = apply_sheet(sheet, table).table
        again = apply_sheet(sheet, read_people(tmp_path / "done" / file, TableOptions())).table
        pd.testing.assert_frame_equal(again.iloc[:, 2:], expected.iloc[:, 2:], check_like=True)
        assert worked["outcome"].dropna().tolist() == expected["outcome"].tolist()
        found = worked[["composite", "composite z"]].reindex(table.index)
        np.testing.assert_allclose(found, expected[["composite", "composite_z"]], atol=1e-9)


def test_the_command_writes_a_sheet_that_works_alone(cohort, tmp_path, capsys):
    result, book, new = ranked(cohort), str(tmp_path / "sheet.xlsx"), tmp_path / "new.csv"
    write_outputs(result, tmp_path / "out")
    write = ["sheet", str(tmp_path / "out"), "--tests", f"memory,{ODD}=-0.5", "--out", book]
    assert (main(write), main(write)) == (0, 2)
    assert "may hold scores that were typed in" in capsys.readouterr().err
    table = cohort.table.rename(columns={"age": "AGE", ODD: "Speed"})
    new.write_text("Spring clinic\n\n" + table.to_csv(sep=";", decimal=",", index=False))
    assert main(["sheet", book, "--scores", str(new), "--column", f"{ODD}=speed"]) == 0
    printed = capsys.readouterr()
    expected = apply_sheet(scoring_sheet(result, PAIR), cohort.table).table["composite"]
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed.out))["composite"], expected, atol=1e-6)
    assert "research measure" in printed.err
    assert "2 rows not scored: a value is missing" in printed.err
    assert main(["sheet", str(new), "--scores", str(new)]) == 2
    assert "new.csv is not a scoring sheet" in capsys.readouterr().err


def test_the_stand_ins_for_covariates_adjust_nothing():
    cohort = simulate()
    sheet = ttt_core.scoring_sheet(cohort.rank(covariates=["age", "site"], repeats=1), "memory")
    age = float(f"{cohort.table['age'].mean():.4g}")
    assert sheet.stand_ins.endswith(f"{age:g} for 'age'; (average) for 'site'.")
    average = pd.DataFrame({"memory": [sheet.members["mean"].iloc[0]], "age": [age], "site": ["(average)"]})
    assert abs(ttt_core.apply_sheet(sheet, average).table["composite"].iloc[0]) < 0.01
