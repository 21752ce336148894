import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttt_core.base.errors import InputError
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.descriptions import describe_joined
from ttt_core.readers.matching.joining import join_tables
from ttt_core.readers.tables import TableOptions, read_table, table_from_frame
from ttt_core.readers.tables.columns import find_column, levels, numbers, one_spelling
from ttt_core.readers.tables.ids import IdIndex, id_key, id_order


def table(options=None, **columns):
    return table_from_frame(pd.DataFrame(columns), "t.csv", TableOptions(**options or {}))


def test_columns_are_found_despite_case_and_padding():
    found = table(Age=[1], span=[1], SPAN=[1])
    assert (find_column(found, " age "), find_column(found, "SPAN")) == ("Age", "SPAN")
    with pytest.raises(InputError, match=r"t.csv: there is no column 'agee'. Did you mean 'Age'\?"):
        find_column(found, "agee")
    with pytest.raises(InputError, match="'Span' could be the column 'span' and 'SPAN'"):
        find_column(found, "Span")


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,5", "−2", "+3", ",5", "1e3"], [1.5, -2, 3, 0.5, 1000]),
        (["1,234.5", "2,000", "987"], [1234.5, 2000, 987]),
        (["1.234,5", "2.000", "987"], [1234.5, 2000, 987]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1 234", "1'234.5", "1\u202f234,5"], [1234, 1234.5, 1234.5]),
        (["85%", "90.5 %"], [85, 90.5]),
        (["１２．５"], [12.5]),
    ],
)
def test_spellings_of_numbers(texts, values):
    assert numbers(table(x=texts), "x").values.tolist() == values


def test_a_number_with_two_readings_needs_evidence_or_an_answer(tmp_path):
    with pytest.raises(InputError, match=r"row 2, column 'x': '1,234' could mean 1.234 or 1234. Which is"):
        numbers(table(x=["987", "1,234"]), "x")
    assert numbers(table({"decimal": "."}, x=["1,234"]), "x").values == [1234]
    assert numbers(table({"decimal": ","}, x=["1,234"]), "x").values == [1.234]
    assert numbers(table(x=["1,234"], y=["0,5"]), "x").values == [1.234]
    (tmp_path / "t.csv").write_text("id;x\na;987\nb;1.234\n")
    with pytest.raises(InputError, match="could mean"):
        numbers(read_table(tmp_path / "t.csv"), "x")


@pytest.mark.parametrize("stray", ["<5", "inf", "1_000", "12 kg", "1,2,3", "1e999", "3/4", "50%"])
def test_a_stray_cell_is_named(stray):
    found = table(x=["0.5", stray, "0.25"])
    with pytest.raises(InputError, match=f"^t.csv, row 2, column 'x': '{stray}' is "):
        numbers(found, "x")
    assert numbers(found, "x", [0, 2]).values.tolist() == [0.5, 0.25]


def test_missing_values_are_counted():
    read = numbers(table(x=["1", "NA", "n/a", "-9999", "-9999.0", "-999", "", "."]), "x")
    assert read.codes == {"NA": 1, "n/a": 1, "-9999": 2, "-999": 1, ".": 1}
    assert np.isnan(read.values).tolist() == [False] + [True] * 7


def test_codes_can_be_added_and_overruled_for_one_column():
    values = ["999", "<5", *map(str, range(20))]
    found = table({"missing_codes": ["<5", "b=3"], "true_values": ["B=999"]}, a=values, b=values)
    assert numbers(found, "a").codes == {"999": 1, "<5": 1}
    assert numbers(found, "b").codes == {"3": 1, "<5": 1}


def test_levels():
    texts, codes = levels(table(x=["F", "f ", "F", "none", "N/A", "-9999", "1", "1.0"]), "x")
    assert one_spelling(texts) == ["F", "F", "F", "none", "", "", "1", "1"]
    assert codes == {"N/A": 1, "-9999": 1}


def test_descriptions():
    found = table(
        participant_id=[f"s{i}" for i in range(12)],
        age=range(20, 32),
        sex=["F", "f", "M"] * 4,
        site=[1, 2, 3] * 4,
        family_id=[1, 2, 3, 4] * 3,
        redcap_event_name=["base", "year1"] * 6,
        seen=[f"{day}.03.2024" for day in range(1, 13)],
        remark=[f"note {i}" for i in range(12)],
        span=["<5", "-9999", *range(10)],
        form_complete=[0, 2] * 6,
        unused=[""] * 12,
    )
    joined = join_tables(found.texts["participant_id"], 12, [found], Choices())
    described = {info.name: info for info in describe_joined(joined)}
    assert [(info.kind, info.role) for info in described.values()] == [
        ("numeric", "covariate"),
        ("category", "covariate"),
        ("numeric", "covariate"),
        ("numeric", "group"),
        ("category", "filter"),
        ("date", "unused"),
        ("text", "unused"),
        ("numeric", "test"),
        ("numeric", "unused"),
        ("empty", "unused"),
    ]
    assert (described["sex"].levels, described["site"].looks_coded) == (("F", "M"), True)
    span = described["span"]
    assert (span.n_values, span.n_missing, span.codes, len(span.problems)) == (11, 1, {"-9999": 1}, 1)


def test_spellings_of_one_id():
    spellings = ["sub-0050952", "SUB-0050952", "50952", "50952.0", " sub_50952", "Subject 50952", "50,952"]
    assert set(map(id_key, spellings)) == {"50952"}
    assert id_key("NDAR_INV1A2B") == id_key("sub-NDARINV1A2B")


@pytest.mark.parametrize(
    "pair", [("A01", "B01"), ("1-12", "11-2"), ("1.1", "1.10"), ("10", "100"), ("0", "")]
)
def test_different_ids_stay_different(pair):
    assert id_key(pair[0]) != id_key(pair[1])


def test_two_people_are_never_merged():
    assert IdIndex(["sub-01", "sub-001"]).match(["01", "001", "1"]) == {"01": [0], "001": [1], "1": [0, 1]}
    assert IdIndex(["sub-01"]).match(["01", "001"]) == {"01": [0]}
    assert IdIndex(["ab", "AB"]).match(["ab", "AB"]) == {"ab": [0], "AB": [1]}


@given(st.lists(st.integers(0, 10**7), unique=True), st.randoms())
def test_the_order_of_ids_ignores_their_spelling(ids, random):
    forms = ["{}", "sub-{:09}", "SUB-{}", "{}.0"]
    spelled = {random.choice(forms).format(number): number for number in ids}
    assert [spelled[text] for text in sorted(spelled, key=id_order)] == sorted(ids)
