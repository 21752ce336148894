import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.value_questions import SCORES, question_rate
from ttt_core.readers.tables import TableOptions, read_table, table_from_frame
from ttt_core.readers.tables.columns import numbers, try_numbers
from ttt_core.readers.tables.missing_codes import doubtful_values


def verdict(values):
    """On the first value."""
    read = numbers(table_from_frame(pd.DataFrame({"x": values})), "x").values
    return "missing" if np.isnan(read[0]) else "asked" if read[0] in doubtful_values(read) else "kept"


@pytest.mark.parametrize(
    ("low", "high", "value", "expected"),
    [
        (70, 130, -9999, "missing"),
        (70, 130, 9999, "missing"),
        (-100, 100, -9999, "missing"),
        (0, 4, 999, "missing"),
        (0, 30, 99, "asked"),
        (20, 45, 99, "asked"),
        (0, 4, 77, "asked"),
        (70, 130, 999, "asked"),
        (300, 600, 999, "asked"),
        (70, 130, -1, "asked"),
        (0, 12, -8, "asked"),
        (0, 300, -9, "asked"),
        (-1500, 1500, -999, "asked"),
        (70, 130, 99, "kept"),
        (1, 90, 99, "kept"),
        (300, 1500, 999, "kept"),
        (-20, 20, -9, "kept"),
        (-5, 12, -8, "kept"),
        (-3, 3, -1, "kept"),
    ],
)
def test_a_code_applies_unasked_only_where_it_cannot_be_real(low, high, value, expected):
    assert verdict([value, *np.linspace(low, high, 60).round()]) == expected


@pytest.mark.parametrize(
    "values", [[-1, 1] * 10, [-1, 0] * 10, [98, 99, 100] * 10, [1] + [0] * 99, [0, 9] * 9]
)
def test_codings_that_use_such_values_are_left_alone(values):
    assert verdict(values) == "kept"


@pytest.mark.parametrize("n", [80, 300])
@pytest.mark.parametrize(
    ("kind", "planted"),
    [
        ("rating 1-5", [9] * 6),
        ("rating 1-5", [-4] * 3),
        ("rating 1-5", [344]),
        ("rating 1-5", [-99, 99]),
        ("rating 1-5", [996, 9, 9, 9, -4, -4]),
        ("rating 1-5", [9] * 40),
        ("motion", [9] * 5),
        ("IQ", [996, 996]),
        ("IQ", [1100]),
        ("IQ", [1100, 950]),
        ("reaction time", [999] * 5),
        ("reaction time", [888] * 6 + [999] * 30),
        ("ceiling", [300]),
        ("rare count", [344]),
        ("binary", [9] * 3),
    ],
)
def test_codes_and_slips_are_asked_about_and_nothing_else(kind, planted, n):
    for seed in range(5):
        values = SCORES[kind](np.random.default_rng(seed), n).astype(float)
        values[: len(planted)] = planted
        assert doubtful_values(values) == sorted(set(planted))


@pytest.mark.parametrize("kind", SCORES)
def test_ordinary_scores_raise_next_to_no_question(kind):
    assert np.mean([question_rate(kind, n, repeats=40) for n in (40, 100, 300, 3000)]) < 0.02


@given(
    st.lists(st.one_of(st.floats(-1e9, 1e9), st.sampled_from([0, 1, 9, np.nan])), max_size=40), st.randoms()
)
def test_the_questions_are_about_values_present_in_any_order(values, random):
    asked = doubtful_values(np.array(values, dtype=float))
    random.shuffle(values)
    assert set(asked) <= set(values)
    assert doubtful_values(np.array(values, dtype=float)) == asked


def test_abide_raises_no_question_and_loses_only_its_codes(real_data):
    path = real_data / "abide/phenotypes.csv"
    table, frame = read_table(path), pd.read_csv(path, na_values=[-9999]).select_dtypes("number")
    with zipfile.ZipFile(real_data / "abide/timeseries.zip") as archive:
        scanned = frame["SUB_ID"].isin([int(name.split("_")[1]) for name in archive.namelist()])
    for rows in frame.index.tolist(), frame.index[scanned].tolist():
        for column in frame.columns.intersection(table.texts):
            values = try_numbers(table, column, rows).values
            np.testing.assert_allclose(values, frame[column][rows], err_msg=column)
            assert not doubtful_values(values), column


def test_what_is_said_of_a_column_overrules_what_is_said_of_all():
    frame = pd.DataFrame({"a": [99, 1.234, 5], "b": [99, 1.234, 5]})
    options = TableOptions(missing_codes=("99", "b=1.2340"), true_values=("a=99", "1.2340"))
    table = table_from_frame(frame, options=options)
    assert numbers(table, "a").values.tolist() == [99, 1.234, 5]
    assert np.isnan(numbers(table, "b").values).tolist() == [True, True, False]
