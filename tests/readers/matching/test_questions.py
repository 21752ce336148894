"""Values that decide a result are asked about, alike in Python and by the command."""

import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import TESTS, analysed, simulate
from ttt_core.base.changes import StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.questions import Answer, OpenQuestions
from ttt_core.cli import main
from ttt_core.confirmation.task import both_parts
from ttt_core.data.choices import Choices
from ttt_core.readers.connectomes import from_array
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.tables import TableOptions, read_table, table_from_frame
from ttt_core.readers.tables.columns import numbers
from ttt_core.workspace.results import load_result
from ttt_core.workspace.studies import STUDY_FILE, open_study
from ttt_core.workspace.study_tables import save_answers


def spoiled(rows, **values):
    cohort = simulate()
    for column, value in values.items():
        cohort.table.loc[rows, column] = value
    return cohort


def entries(error, option="missing_codes"):
    return [a.value for question in error.questions for a in question.answers if a.option == option]


def test_all_questions_come_at_once_and_their_answers_equal_empty_cells():
    cohort = spoiled([3, 4], memory=996, age=-4)
    cohort.table.loc[7, "speed"] = 1234.567
    with pytest.raises(InputError) as asked:
        cohort.rank()
    assert "'memory' holds 996 in 2 cells (rows 4 and 5)" in str(asked.value)
    codes = [json.loads(text)[0] for text in re.findall(r"missing_codes=(.*)", str(asked.value))]
    assert codes == ["memory=996", "speed=1234.567", "age=-4"]
    clean = spoiled([3, 4], memory=np.nan, age=np.nan)
    clean.table.loc[7, "speed"] = np.nan
    pd.testing.assert_frame_equal(cohort.rank(missing_codes=codes).summary, clean.rank().summary)
    kept = cohort.rank(true_values=codes)
    assert (kept.sample.scores["memory"].max(), kept.sample.covariates["age"].min()) == (996, -4)
    assert "'memory' holds 996 in 2 cells, which was stated to be a true value." in kept.provenance.notes


@pytest.mark.parametrize("name", ["memory", "recall, 'late' = \"B\""])
def test_the_command_exits_with_options_that_can_be_pasted(tmp_path, capsys, name):
    cohort = spoiled([3], memory=996, speed=-99)
    cohort.table = cohort.table.rename(columns={"memory": name})
    run = ["run", *cohort.save(tmp_path), "--repeats=1", "--permutations=0", f"--out={tmp_path / 'out'}"]
    assert main(run) == 2
    message = capsys.readouterr().err
    answers = re.findall("--missing-codes .*", message)
    assert message.endswith("--true-values speed=-99\n")
    assert main([*run, *shlex.split(" ".join(answers))]) == 0
    assert load_result(tmp_path / "out").sample.scores[[name, "speed"]].isna().sum().tolist() == [1, 1]


def test_only_what_the_analysis_uses_is_asked_about():
    cohort = spoiled([3], noise=996)
    cohort.table.loc[4, ["age", "memory"]] = np.nan, 996
    cohort.table.loc[60] = "sub-999", 30, "east", 996, 100, 100
    assert len(cohort.rank(tests=["memory", "speed"]).sample.rows) == 59


def test_a_column_of_two_tables_is_answered_for_one():
    cohort = spoiled([3], memory=996)
    frames = {
        "a.csv": cohort.table[["id", "memory"]],
        "b.csv": cohort.table[["id"]].assign(memory=range(960, 1020)),
    }

    def build(**options):
        tables = [table_from_frame(frame, name, TableOptions(**options)) for name, frame in frames.items()]
        return build_cohort(from_array(cohort.matrices, cohort.table["id"]), tables, Choices())

    with pytest.raises(OpenQuestions) as asked:
        build()
    assert build(missing_codes=entries(asked.value)[0]).scores.isna().sum().tolist() == [1, 0]


def test_those_set_aside_are_neither_judged_nor_shown_until_confirmation():
    cohort = spoiled([0, 1], memory=996)
    cohort.table.loc[[2, 30], "speed"] = -3000, -999  # the first would make the second a possible value
    study = cohort.study(set_aside=tuple(range(20)))
    result = load_result(analysed(study, repeats=1, permutations=0).folder)
    assert result.sample.scores["speed"].isna().sum() == 1
    with pytest.raises(OpenQuestions) as asked:
        both_parts(study, result, ("memory",))
    assert entries(asked.value) == [("memory=996",)]
    study = save_answers(study, [(study.tables[0], asked.value.questions[0].answers[0])])[0]
    assert both_parts(study, result, ("memory",))[1].scores["memory"].isna().sum() == 2


def test_answers_from_an_old_page_add_up_and_overwrite_none():
    study = spoiled([3], memory=996, speed=996).study()
    with pytest.raises(OpenQuestions) as asked:
        study.cohort()
    memory, speed = asked.value.questions
    for answer in speed.answers[0], memory.answers[0], memory.answers[0]:
        save_answers(study, [(study.tables[0], answer)])
    with pytest.raises(InputError, match="answered differently elsewhere"):
        save_answers(study, [(study.tables[0], memory.answers[1])])
    assert open_study(study.id).tables[0].options == TableOptions(missing_codes=("speed=996", "memory=996"))
    with pytest.raises(InputError, match="replaced or removed"):
        save_answers(study, [(replace(study.tables[0], file="files/other.csv"), speed.answers[0])])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("runs", ("run1",)), ("runs", ("run2",))),
        (("where", ("site=east",)), ("where", ("site=west",))),
        (("where", ("site=east",)), ("runs", ("run2",))),
        (("categories", ("age",)), ("quantities", ("age",))),
        (("decimal", "."), ("decimal", ",")),
    ],
)
def test_an_answer_that_another_tab_has_contradicted_is_refused(first, second):
    drawn = simulate().study()
    table = drawn.tables[0] if first[0] == "decimal" else None
    saved = [save_answers(drawn, [(table, Answer("", *first))])[0].setup for _ in range(2)]
    with pytest.raises(StudyChanged):
        save_answers(drawn, [(table, Answer("", *second))])
    assert drawn.setup != saved[0] == saved[1] == open_study(drawn.id).setup


@pytest.mark.parametrize("beside", ["7", "23.5"])
def test_a_point_among_whole_numbers_may_mark_thousands(tmp_path, beside):
    path = tmp_path / "t.csv"
    path.write_text("id,time,age\n" + "".join(f"s{n},{n},{beside}\n" for n in ("956", "889", "1.364")))
    with pytest.raises(
        OpenQuestions, match=r"row 4, column 'time': '1.364' could mean 1.364 or 1364"
    ) as asked:
        numbers(read_table(path), "time")
    for answer, last in zip(asked.value.questions[0].answers, (1.364, 1364), strict=True):
        table = read_table(path, TableOptions(decimal=answer.value))
        assert numbers(table, "time").values.tolist() == [956, 889, last]
        assert numbers(table, "age").values[0] == float(beside)


def test_a_tables_decimal_mark_is_asked_once_with_the_other_questions():
    cohort = spoiled([3], noise=996)
    times = [f"{time:,}".replace(",", ".") for time in range(700, 1300, 10)]
    cohort.table = cohort.table.assign(memory=times, speed=times[::-1])
    with pytest.raises(OpenQuestions) as asked:
        cohort.rank()
    assert [question.answers[0].option for question in asked.value.questions] == ["decimal", "missing_codes"]
    assert cohort.rank(decimal=",", missing_codes=["996"]).sample.scores["memory"].max() == 1290


def test_a_study_of_format_1_no_longer_takes_conns_numbers_for_ids():
    cohort = simulate(n_runs=1)
    study = cohort.study()
    path, numbers = study.folder / STUDY_FILE, [number for number in range(1, 62) if number != 4]
    stored = json.loads(path.read_text()) | {"format": 1}
    del stored["connectomes"]["positions"]
    stored["connectomes"]["participants"] = [f"Subject{number:03}" for number in numbers]
    path.write_text(json.dumps(stored))
    study = open_study(study.id)
    assert (study.connectomes.positions, study.choices.tests) == (tuple(numbers), tuple(TESTS))
    with pytest.raises(InputError, match="carry no IDs"):
        study.cohort()
