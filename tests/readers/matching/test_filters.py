"""Leaving people out by rule and by name, and what the record and the report then say."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests.cohorts import NETWORKS, simulate
from ttt_core.base.errors import InputError
from ttt_core.cli import main
from ttt_core.report.contents import Contents
from ttt_core.report.document import report_html
from ttt_core.report.methods import methods_paragraph
from ttt_core.report.tables import report_workbook


@pytest.fixture
def cohort():
    cohort, number = simulate(), np.arange(60)
    cohort.table = cohort.table.assign(
        fd=(number % 10 + 1) / 20,
        qc=np.where(number % 7, "pass", "fail"),
        city=np.where(number % 2, "Paris, TX", "Paris"),
        **{"age>40": np.where(number % 3, "<5", "yes")},
    )
    return cohort


def reasons(result):
    return Counter(one.reason for one in result.sample.left_out)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("fd<0.3", "fd < 0.3"),
        ("FD <= 0,3", "fd <= 0.3"),
        (["fd>0.1", ("fd", "<", 0.45)], "0.1 < fd < 0.45"),
        ("fd>=.25", "fd >= 0.25"),
        ("qc!=FAIL", "qc != 'fail'"),
        ("site=east, west", "site != 'north'"),
        (["site=east", "site=west"], "site != 'north'"),
        ({"site": ["east", "west"]}, "site != 'north'"),
        ("fd!=0.05,0.1", "fd > 0.1"),
        (["fd!=0.05", "fd!=0.1"], "fd > 0.1"),
        ("city=Paris, TX", "city == 'Paris, TX'"),
        ('city="Paris, TX",Paris', "fd > 0"),
        ("age>40=<5", "`age>40` == '<5'"),
    ],
)
def test_a_rule_keeps_whom_pandas_keeps(cohort, where, query):
    assert list(cohort.rank(where=where, repeats=1).sample.participants) == list(
        cohort.table.query(query)["id"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "fd"}, "must be written COLUMN=VALUE"),
        ({"where": "fd<low"}, "needs a plain number"),
        ({"where": "fd<1,500"}, "needs a plain number"),
        ({"where": "qc<1"}, "needs numbers"),
        ({"where": "qc!=fial"}, "no row has qc=fial"),
        ({"where": "site=east,wets"}, "no row has site=wets"),
        ({"exclude": ["sub-001", "sub-999"]}, "nobody has the ID 'sub-999'"),
    ],
)
def test_a_slip_never_passes_for_a_rule(cohort, options, message):
    with pytest.raises(InputError, match=message):
        cohort.rank(**options)


def test_each_rule_is_counted_and_missing_values_pass_no_limit(cohort, run_to_folder):
    cohort.table.loc[[1, 2], "fd"], cohort.table.loc[3, "qc"] = [np.nan, -9999], ""
    rules = "--where", "fd<0.45", "--where", "qc!=fail", "--exclude", "5,SUB-006", "--exclude", "sub-011"
    result = ttt_core.load_result(run_to_folder(cohort, *rules, "--covariates", "age,fd"))
    assert reasons(result) == {
        "did not meet fd<0.45": 12,
        "no value for the filter fd<0.45": 2,
        "did not meet qc!=fail": 7,
        "excluded by name": 3,
    }
    assert "The filter fd < 0.45 left out 12, and 2 more who have no value." in result.notes
    assert "The filter qc != fail left out 7, and kept 1 who have no value." in result.notes
    assert "selected by fd < 0.45 and qc != fail." in methods_paragraph(result)
    assert result.sample.covariates["fd"].max() == 0.4


def test_a_doubtful_code_does_not_pass_a_limit_unasked(cohort):
    cohort.table.loc[[1, 2], "fd"] = -9
    with pytest.raises(InputError, match="fd=-9"):
        cohort.rank(where="fd<0.45")
    assert (
        reasons(cohort.rank(where="fd<0.45", missing_codes="fd=-9"))["no value for the filter fd<0.45"] == 2
    )


def test_a_limit_keeps_a_score_as_a_test_and_makes_none_of_motion(cohort):
    assert cohort.rank(tests=None, where=["fd<0.45", "memory>80"]).tests == ("memory", "speed", "noise")


def test_rules_reach_across_tables(cohort):
    tables = [cohort.table.drop(columns=["fd", "qc"]), cohort.table[["id", "fd", "qc"]][10:]]

    def left_out(where):
        options = {"participants": cohort.table["id"], "where": where, "repeats": 1, "permutations": 0}
        return reasons(ttt_core.rank_tests(cohort.matrices, tables, NETWORKS, **options))

    assert left_out("fd<0.5") == {"no value for the filter fd<0.5": 10, "did not meet fd<0.5": 5}
    assert left_out("qc!=fail") == {"did not meet qc!=fail": 7}


def test_a_persons_id_excludes_all_their_scans(cohort):
    cohort.table["participant_id"] = [f"P{number // 2}" for number in range(60)]
    assert [one.name for one in cohort.rank(exclude="P1").sample.left_out] == ["sub-003", "sub-004"]


def shared_texts(result, folder):
    contents = Contents(folder, result, [])
    sheets = pd.read_excel(io.BytesIO(report_workbook(contents)), sheet_name=None)
    return report_html(contents).partition("<script")[0], sheets["About"].to_csv()


def test_no_id_is_given_away(cohort, tmp_path):
    cohort.table = cohort.table.assign(
        surname=[f"Secret{number}" for number in range(60)],
        family_id=[f"Secret{number // 2}" for number in range(60)],
        chart=range(987600, 987660),
    )
    where = ["id!=sub-003", "surname!=Secret7", "family_id!=Secret9", "chart<987658", "chart!=987620"]
    result = cohort.rank(where=where, exclude="sub-011")
    assert len(result.sample.rows) == 52
    for text in (*shared_texts(result, tmp_path), " ".join(result.notes)):
        assert "surname" in text
        assert not any(secret in text for secret in ("sub-0", "Secret", "9876"))


@pytest.mark.parametrize("more", [[], ["--quality"]])
def test_warnings_reach_the_terminal_the_report_and_the_workbook(cohort, run_to_folder, capsys, more):
    cohort.table["memory"] = cohort.table["memory"].clip(upper=cohort.table["memory"].median())
    folder = run_to_folder(cohort, "--match-by-order", "--tests", "memory", *more)
    for text in (capsys.readouterr().err, *shared_texts(ttt_core.load_result(folder), folder)):
        assert (text.count("Ceiling effect in"), text.count("by their order, which nothing can check")) == (
            1,
            1,
        )


def test_the_quality_report_is_suggested_only_where_it_names_someone(cohort, run_to_folder, capsys):
    run_to_folder(cohort, "--match-by-order", "--tests", "memory")
    said = capsys.readouterr().err
    assert "Warning" in said
    assert "--quality" not in said
    cohort.table.loc[0, "memory"] = 250
    run_to_folder(cohort, "--tests", "memory", "--true-values", "memory=250")
    assert "Add --quality" in capsys.readouterr().err


def test_abide_by_head_motion(real_data, tmp_path):
    folder = real_data / "abide"
    files = {"connectomes": "timeseries.zip", "scores": "phenotypes.csv", "networks": "networks.csv"}
    command = ["run", *(f"--{option}={folder / name}" for option, name in files.items()), f"--out={tmp_path}"]
    options = "--tests=FIQ", "--covariates=AGE_AT_SCAN,func_mean_fd", "--repeats=1", "--permutations=0"
    assert main([*command, *options, "--where=func_mean_fd<0.2", "--where=qc_rater_1!=fail"]) == 0
    sample, table = ttt_core.load_result(tmp_path).sample, pd.read_csv(folder / "phenotypes.csv")
    scanned = table[table["SUB_ID"].isin(pd.read_csv(folder / "folds.csv").iloc[:, 0])]
    expected = scanned.query("func_mean_fd < 0.2 and qc_rater_1 != 'fail'")["SUB_ID"]
    assert sorted(map(int, sample.participants)) == sorted(expected)
