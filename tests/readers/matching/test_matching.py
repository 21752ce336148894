import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttt_core.base.errors import InputError
from ttt_core.data.choices import Choices
from ttt_core.data.cohort import Connectomes
from ttt_core.readers.matching.cohort import build_cohort, join
from ttt_core.readers.matching.descriptions import describe_joined
from ttt_core.readers.matching.missing_edges import apply_missing_edge_rule
from ttt_core.readers.tables import read_table, table_from_frame

IDS = tuple(f"sub-{number:02}" for number in range(1, 13))


def connectomes(ids=IDS):
    count = len(ids or IDS)
    edges = np.ones((count, 2, 10), dtype=np.float32)
    return Connectomes(edges, np.ones((count, 2), dtype=bool), ids, ("rest", "movie"), 5, "")


def scores(**columns):
    return pd.DataFrame({"id": IDS, "span": np.arange(12) + 0.5} | columns)


def build(*frames, source=None, **choices):
    tables = [table_from_frame(frame, f"{name}.csv") for name, frame in zip("abc", frames, strict=False)]
    return build_cohort(source or connectomes(), tables, Choices(**choices))


def reasons(cohort):
    return {person.name: person.reason for person in cohort.left_out}


def test_the_reference_table_equals_pandas():
    path = Path(__file__).parents[2] / "reference" / "scores.csv"
    expected = pd.read_csv(path, index_col=0)
    choices = Choices(covariates=("age", "sex", "education", "site"), fold_column="fold")
    cohort = build_cohort(connectomes(tuple(expected.index)), [read_table(path)], choices)
    pd.testing.assert_frame_equal(cohort.scores, expected.iloc[:, 5:], check_names=False)
    pd.testing.assert_frame_equal(
        cohort.covariates, expected.iloc[:, :4].astype({"age": float, "education": float}), check_names=False
    )
    assert cohort.folds.tolist() == expected["fold"].astype(str).tolist()


@pytest.mark.parametrize("words", [slice(1, 2), slice(0, 2)])
def test_abide(real_data, words):
    folder = real_data / "abide"
    with zipfile.ZipFile(folder / "timeseries.zip") as archive:
        ids = tuple("_".join(name.split("_")[words]) for name in archive.namelist())
    tables = [read_table(folder / "phenotypes.csv"), read_table(folder / "folds.csv")]
    choices = Choices(covariates=("AGE_AT_SCAN", "SEX", "SITE_ID"), fold_column="fold")
    cohort = build_cohort(connectomes(ids), tables, choices)
    expected = pd.read_csv(folder / "expected_r2.csv").groupby("test")["n"].first()
    assert cohort.scores[expected.index].count().tolist() == expected.tolist()
    assert [int(ids[row][-7:]) for row in cohort.rows] == list(map(int, cohort.participants))
    assert not {"X", "subject", "Unnamed: 0", "column 1", "fold"} & set(cohort.scores)
    assert any(
        note.startswith("Read -9999 as missing") and "ADOS_TOTAL (15)" in note for note in cohort.notes
    )


@given(st.permutations(range(12)), st.permutations(range(12)), st.sampled_from(["{}", "SUB-{:04}", "{}.0"]))
def test_everyone_keeps_their_own_score_in_any_order_and_spelling(files, rows, form):
    frame = scores(id=[form.format(number) for number in range(1, 13)]).iloc[list(rows)]
    source = connectomes(tuple(IDS[place] for place in files))
    cohort = build(frame, source=source)
    assert tuple(source.participants[row] for row in cohort.rows) == IDS
    assert cohort.scores.to_dict("list") == {"span": scores()["span"].tolist()}
    assert cohort.participants[9] == form.format(10)


def test_everyone_left_out_has_a_reason():
    source = connectomes()
    source.present[1, 1] = False
    source.edges[6, 0, :3] = np.nan
    frame = scores(age=[30.0] * 12, family=list("aabbccddeeff"), fold=[1, 2] * 6, dx=["yes"] * 12)
    frame.loc[0, "id"], frame.loc[2, "age"], frame.loc[3, "family"] = "sub-40", -9999, "n/a"
    frame.loc[4, "fold"], frame.loc[5, "dx"] = None, "no"
    choices = {"covariates": ("age",), "groups": "family", "fold_column": "fold", "where": (("DX", "Yes"),)}
    cohort = build(frame, source=source, **choices)
    assert reasons(cohort) == {
        "sub-01": "no table row",
        "sub-02": "missing run movie",
        "sub-03": "missing covariate age",
        "sub-04": "missing group family",
        "sub-05": "missing fold fold",
        "sub-06": "did not meet dx=Yes",
        "sub-07": "over 20% of edges missing in run rest",
        "sub-40": "no connectome",
    }
    assert (cohort.participants, list(cohort.scores)) == (IDS[7:], ["span"])
    assert cohort.groups.tolist() == list("deeff")
    assert "Read -9999 as missing in 1 cell: age (1)." in cohort.notes
    assert not any("sub-" in note for note in cohort.notes)
    assert "sub-02" in build(frame, source=source, runs=("REST",), **choices).participants


def test_only_the_cohorts_cells_can_raise_errors():
    frame = scores(span=["<5", *range(11)], age=["old", *range(11)])
    with pytest.raises(InputError, match=r"a.csv, row 1, column 'span': '<5' is not a number"):
        build(frame)
    with pytest.raises(InputError, match=r"column 'age': 'old' is not a number.*mark it so"):
        build(frame.assign(span=1), covariates=("age",))
    source = connectomes()
    source.edges[0] = np.nan
    assert build(frame, source=source, covariates=("age",)).participants == IDS[1:]


def test_columns_that_are_not_tests_are_reported():
    cohort = build(scores(**{"Unnamed: 0": range(12), "record_id": range(100, 112), "note": ["x"] * 12}))
    assert list(cohort.scores) == ["span"]
    assert "Not taken as tests (IDs, dates or row numbers): 'Unnamed: 0' and 'record_id'." in cohort.notes
    assert "Not taken as tests (text): 'note'." in cohort.notes


def test_dates_saved_as_numbers_are_not_tests():
    assert list(build(scores(visit_date=range(45356, 45368))).scores) == ["span"]


def test_categories():
    frame = scores(sex=["F", "f ", "F", "M"] * 3, site=[1, 2, 3] * 4)
    cohort = build(frame, covariates=("sex", "site"), quantities=("site",))
    assert (set(cohort.covariates["sex"]), cohort.covariates["site"].dtype) == ({"F", "M"}, float)
    for marked in (
        build(frame, covariates=("site",), categories=("SITE",)),
        build(frame.astype({"site": "category"}), covariates=("site",)),
    ):
        assert marked.covariates["site"].tolist() == ["1", "2", "3"] * 4


def test_tables_join_on_differently_named_ids():
    second = pd.DataFrame({"Subject": [3, 1, 12], "naming": [30, 10, 120]})
    cohort = build(scores()[:11], second, id_column="id")
    assert cohort.scores["naming"].dropna().to_dict() == {"sub-01": 10, "sub-03": 30, "12": 120}
    assert np.isnan(cohort.scores.loc["12", "span"])


def test_a_name_in_two_tables_is_never_overwritten():
    assert build(scores()[:8], scores()[5:]).scores.equals(build(scores()).scores)
    cohort = build(scores(), scores(span=range(12)))
    assert cohort.scores.iloc[0].to_dict() == {"span (a.csv)": 0.5, "span (b.csv)": 0}
    with pytest.raises(InputError, match=r"Did you mean 'span \(a.csv\)' or 'span \(b.csv\)'"):
        build(scores(), scores(span=range(12)), tests=("span",))


def test_several_rows_offer_the_event_column():
    visits = [scores(redcap_event_name="base"), scores(redcap_event_name="year1", span=range(12))]
    frame = pd.concat(visits, ignore_index=True)
    with pytest.raises(InputError, match=r"rows for 'sub-01' \(rows 1, 13\).*redcap_event_name=base"):
        build(frame)
    cohort = build(frame, scores().rename(columns={"span": "age"}), where=(("redcap_event_name", "year1"),))
    assert cohort.scores["span"].tolist() == list(range(12))


def test_two_spellings_of_an_id_are_several_rows_unless_they_say_the_same():
    copy = scores()[:1].assign(id="SUB-01")
    assert build(pd.concat([scores(), copy], ignore_index=True)).scores["span"].iloc[0] == 0.5
    with pytest.raises(InputError, match="several rows"):
        build(pd.concat([scores(), copy.assign(span=9)], ignore_index=True))


def test_values_of_one_filter_column_are_alternatives():
    frame = scores(site=[1, 2, 3] * 4, sex=["F", "M"] * 6)
    cohort = build(frame, where=(("site", "1.0"), ("site", "2"), ("sex", "f")))
    assert cohort.participants == ("sub-01", "sub-05", "sub-07", "sub-11")


@pytest.mark.parametrize("name", ["Unnamed: 0", "", "X", "index", "No."])
def test_row_numbers_are_never_taken_for_ids(name):
    with pytest.raises(InputError, match="no column matches the connectomes' IDs, such as 'sub-01'"):
        build(scores(id=[f"P{letter}" for letter in "abcdefghijkl"], **{name: range(1, 13)}))


def test_a_score_is_not_taken_for_the_id():
    with pytest.raises(InputError, match="no column matches"):
        build(scores(id=[f"P{number}" for number in range(12)], span=range(1, 13)))


def test_rival_id_columns():
    assert build(scores(record_id=range(12, 0, -1))).scores["span"].iloc[0] == 0.5
    frame = scores(id=range(1, 13), record_id=range(12, 0, -1))
    with pytest.raises(InputError, match="'id' and 'record_id' both match"):
        build(frame)
    assert build(frame, id_column="record_id").scores["span"].iloc[0] == 11.5


def test_a_record_number_does_not_stand_in_for_ids_with_another_prefix():
    frame = scores(id=[f"P{number:02}" for number in range(12, 0, -1)], record_id=range(1, 13))
    with pytest.raises(InputError, match="'record_id' and 'id' both match"):
        build(frame)
    assert build(frame, id_column="id").scores["span"]["P01"] == 11.5


def test_matching_by_order_needs_a_yes_and_equal_counts():
    source, frame = connectomes(None), scores()[::-1].reset_index(drop=True)
    with pytest.raises(InputError, match=r"carry no IDs.*--match-by-order"):
        build(frame, source=source)
    with pytest.raises(InputError, match="11 rows and connectomes of 12 participants"):
        build(frame[1:], source=source, match_by_order=True)
    cohort = build(frame, scores().rename(columns={"span": "again"}), source=source, match_by_order=True)
    assert (cohort.participants, cohort.rows.tolist()) == (IDS, list(range(11, -1, -1)))
    assert cohort.scores["again"].tolist() == cohort.scores["span"].tolist()
    assert build(frame[["span"]], source=source, match_by_order=True).rows.tolist() == list(range(12))
    with pytest.raises(InputError, match="Match by ID and not by order"):
        build(frame, match_by_order=True)


def test_a_filter_does_not_shift_the_order():
    cohort = build(scores(dx=[0, 1] * 6), source=connectomes(None), match_by_order=True, where=(("dx", "1"),))
    assert cohort.rows.tolist() == [1, 3, 5, 7, 9, 11]
    assert reasons(cohort)["sub-03"] == "did not meet dx=1"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"tests": ("spam",)}, "there is no column 'spam'. Did you mean 'span'"),
        ({"tests": ("id",)}, "'id' is the ID column"),
        ({"tests": ("span",), "covariates": ("span",)}, "both a test and a covariate"),
        ({"covariates": ("span",)}, "no column of numbers is left"),
        ({"covariates": ("seen",)}, "'seen' has 12 different values"),
        ({"covariates": ("blank",)}, r"no participant is left to analyse \(missing covariate blank: 12\)"),
        ({"runs": ("nback",)}, "there is no run 'nback'. Choose from 'rest' and 'movie'"),
        ({"where": (("seen", "x"),)}, "no row has seen=x"),
        ({"where": (("site", "x"),)}, "there is no column 'site'"),
        ({"id_column": "seen"}, "no ID in column 'seen' matches"),
    ],
)
def test_bad_choices(choices, message):
    with pytest.raises(InputError, match=message):
        build(scores(seen=[f"2024-01-{day:02}" for day in range(1, 13)], blank=""), **choices)


def test_joined_columns_are_described_for_the_matched_alone():
    joined = join(connectomes(IDS[:5]), [table_from_frame(scores())], Choices())
    assert [(info.name, info.n_values) for info in describe_joined(joined)] == [("span", 5)]
    assert joined.id_columns == ("id",)


def test_the_missing_edge_rule_at_its_thresholds():
    source = connectomes()
    source.edges[:7, 0, 0] = np.nan  # over half
    source.edges[:6, 1, 0] = np.nan  # exactly half
    source.edges[0, 1, 1] = np.nan  # exactly 20%
    source.edges[11, 0, 1:3] = np.nan  # 2 of the 9 that remain
    cohort = build(scores(), source=source)
    assert cohort.counts == {"edges_dropped": 1, "participants_left_out": 1, "values_filled": 7}
    assert (cohort.participants, np.argwhere(~cohort.usable_edges).tolist()) == (IDS[:11], [[0, 0]])
    assert build(scores(), source=source, runs=("movie",)).usable_edges.shape == (1, 10)


@given(st.integers(0, 1000))
def test_the_missing_edge_rule_equals_a_plain_transcription(seed):
    random = np.random.default_rng(seed)
    gaps = random.random((15, 3, 40)) < random.random((15, 1, 1)) ** 3 * 0.3 + random.random(40) ** 12
    rows, runs = random.permutation(15)[:12], np.array([0, 2])
    found = apply_missing_edge_rule(np.where(gaps, np.nan, 1).astype(np.float32), rows, runs)
    gaps = gaps[rows][:, runs]
    usable = gaps.mean(axis=0) <= 0.5
    kept = np.all([gaps[:, run, usable[run]].mean(axis=1) <= 0.2 for run in (0, 1)], axis=0)
    assert (found.usable.tolist(), found.kept.tolist()) == (usable.tolist(), kept.tolist())
    assert found.values_filled == gaps[kept][:, usable].sum()
