import json
import zipfile
from dataclasses import asdict

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from ttt_core.base.errors import InputError
from ttt_core.readers import tables
from ttt_core.readers.tables import TableOptions, read_table, table_from_frame
from ttt_core.readers.tables.columns import numbers

CLEAN = "id,name,age,span\ns1,José,31,6.5\ns2,Müller,42,7.25\ns3,Ann,53,\ns4,Bo,64,-1.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
SPAN = [6.5, 7.25, np.nan, -1.5]


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, TableOptions(**options))

    return read


def assert_is_clean(table):
    assert list(table.cells) == ["id", "name", "age", "span"]
    assert table.texts["id"] == ["s1", "s2", "s3", "s4"]
    assert table.texts["name"][:2] == ["José", "Müller"]
    np.testing.assert_array_equal(numbers(table, "span").values, SPAN)


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("53,", "53,NA").replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "excel hint": "sep=;\n" + EUROPEAN,
    "title": "Memory study, spring 2024\n\n" + CLEAN,
    "titles with commas over semicolons": "Study, 2024\nExported by Lee, Ann\n" + EUROPEAN,
    "padded title": "Memory study,,,\nExported:,2024-01-02,,\n,,,\n" + CLEAN,
    "headings over the header": "Who,Who,Results,Results\n" + CLEAN,
    "comments": "# made by a script\n# on Monday\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "empty rows": CLEAN.replace("s2", ",,,\n\ns2") + ",,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separator under the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("s3", HEADER + "\ns3"),
    "units": f"{HEADER}\n,,years,digits\n{BODY}",
    "kept as text": CLEAN.replace("s1", '="s1"').replace("6.5", "'6.5"),
    "totals": CLEAN + "Mean,,47.5,4.1\nSD,,14.2,4.9\n",
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_table(read, form):
    assert_is_clean(read(FORMS[form]))


def test_rows_keep_the_numbers_that_the_user_sees(read):
    table = read("Title\n\n" + CLEAN.replace("s3", "\ns3"))
    assert list(table.cells.index) == [4, 5, 7, 8]
    assert table.options.header_row == 3
    assert table.notes == ("t.csv: skipped 1 row above the table.",)


def test_the_digest_follows_content_and_not_form(read):
    assert read(CLEAN).digest == read(FORMS["tabs"], "other.tsv").digest
    assert read(CLEAN).digest != read(CLEAN.replace("31", "32")).digest
    assert read(CLEAN).digest != read(CLEAN, missing_codes=("31",)).digest


def test_the_options_that_were_used_survive_json_and_give_the_same_table(read):
    table = read(FORMS["padded title"], missing_codes=("x",))
    assert read(FORMS["padded title"], **json.loads(json.dumps(asdict(table.options)))).digest == table.digest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("node\n3\n5\n", {"node": ["3", "5"]}),
        ("3\n5\n8\n", {"column 1": ["3", "5", "8"]}),
        ("My nodes\nnode\n3\n5\n8\n", {"node": ["3", "5", "8"]}),
        ("Default mode,3\nVisual,5\n", {"column 1": ["Default mode", "Visual"], "column 2": ["3", "5"]}),
        ("Nodes,\nnetwork,node\na,3\nb,5\n", {"network": ["a", "b"], "node": ["3", "5"]}),
        ("Details,\nnetwork,node\na,3\nb,5\n", {"network": ["a", "b"], "node": ["3", "5"]}),
        ("name\tx\nAnn Lee\t3\nBo Li\t5\n", {"name": ["Ann Lee", "Bo Li"], "x": ["3", "5"]}),
        ("id,1,2\na,3,4\nb,5,6\n", {"id": ["a", "b"], "1": ["3", "5"], "2": ["4", "6"]}),
        ("id,sex\na,F\nb,M\n", {"id": ["a", "b"], "sex": ["F", "M"]}),
        (",score\na,3\nb,5\n", {"column 1": ["a", "b"], "score": ["3", "5"]}),
        ('"x","y"\n"a",1,2\n"b",3,4\n', {"column 1": ["a", "b"], "x": ["1", "3"], "y": ["2", "4"]}),
        ("x,x\n1,2\n", {"x (column 1)": ["1"], "x (column 2)": ["2"]}),
        ('id,note\na,"one,\ntwo"\nb,x\n', {"id": ["a", "b"], "note": ["one,\ntwo", "x"]}),
        ("1 -2 3\n4 5 6\n", {"column 1": ["1", "4"], "column 2": ["-2", "5"], "column 3": ["3", "6"]}),
    ],
)
def test_small_tables(read, text, expected):
    assert read(text).texts == expected


def test_the_header_guess_can_be_overridden(read):
    assert read("a,b\n1,2\n", header_row=0).texts == {"column 1": ["a", "1"], "column 2": ["b", "2"]}
    assert read("7,8\n1,2\n", header_row=1).texts == {"7": ["1"], "8": ["2"]}


@pytest.mark.parametrize("remark", ["<5,<5", "refused,refused", "too ill,not finished"])
def test_a_first_participant_with_remarks_is_not_taken_for_descriptions(read, remark):
    assert read(f"id,a,b\ns1,{remark}\ns2,1,2\ns3,3,4\ns4,5,6\ns5,7,8\n").texts["id"][0] == "s1"


def test_nda_downloads_and_submissions(read):
    header, rows = "subjectkey,interview_age,total\n", "".join(f"NDAR_INV{i}A,{i}40,{i}\n" for i in (1, 2, 3))
    download = read((header + "The NDAR GUID,Age in months,Total score\n" + rows).replace(",", "\t"), "a.txt")
    assert download.texts == read("wisc_v,01\n" + header + rows).texts == read(header + rows).texts
    assert download.labels["interview_age"] == "Age in months"


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "t.csv: the file is empty"),
        (",,\n\n", "t.csv", "t.csv: the table is empty"),
        (HEADER, "t.csv", "t.csv: there are column names but no rows"),
        (CLEAN.replace("7.25", "7,25"), "t.csv", "t.csv, row 3: there are 5 cells but 4 column names"),
        (CLEAN[:-8], "t.csv", "t.csv, row 5: the file ends after 3 of 4 cells"),
        (CLEAN.replace("Müller", '"Müller'), "t.csv", "t.csv, row 3: a quotation mark"),
        (bytes(range(256)), "t.csv", "t.csv: this is not a table"),
        (b"PK\x03\x04cut", "t.xlsx", "t.xlsx: this cannot be opened as a spreadsheet"),
        (CLEAN, "t.sav", "t.sav: this cannot be opened as an SPSS file"),
        (CLEAN, "t.mat", "t.mat: this cannot be opened as a MATLAB file"),
    ],
)
def test_bad_files_get_a_message(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@given(st.lists(st.lists(st.sampled_from([*"a1,;\t -#'\"", "", "id", "1,5", "NA"]), max_size=5), max_size=8))
def test_any_text_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("any") / "t.csv"
    path.write_text("\n".join(map("".join, rows)))
    try:
        table = read_table(path)
    except InputError as error:
        assert str(error).startswith("t.csv")
    else:
        assert table.cells.size and table.cells.columns.is_unique and table.cells.index.is_unique


def test_absent_and_oversized_files(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="there is no such file"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit of 10"):
        read(CLEAN)


@pytest.fixture
def frame():
    names = ["José", "Müller", "Ann", "Bo"]
    return pd.DataFrame(
        {"id": ["s1", "s2", "s3", "s4"], "name": names, "age": [31, 42, 53, 64], "span": SPAN}
    )


def test_excel_takes_the_sheet_with_data(tmp_path, frame):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Scores of 2024"]}).to_excel(book, sheet_name="Read me", index=False)
        frame.to_excel(book, sheet_name="Scores", index=False, startrow=2, startcol=1)
    table = read_table(path)
    assert_is_clean(table)
    assert (table.options.sheet, table.parts, table.cells.index[0]) == ("Scores", ("Read me", "Scores"), 4)
    assert table.notes == ("t.xlsx: read the sheet 'Scores' and not 'Read me'.",)
    assert list(read_table(path, TableOptions(sheet="read me")).cells) == ["About"]
    with pytest.raises(InputError, match="no sheet 'x'"):
        read_table(path, TableOptions(sheet="x"))


def test_a_spreadsheets_true_numbers_are_never_taken_for_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "z"], [50952, 1.234], [50953, "2,5"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.texts["id"] == ["50952", "50953"]
    assert numbers(table, "z").values.tolist() == [1.234, 2.5]


def test_opendocument(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"
        for line in CLEAN.splitlines()
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<x><table:table table:name="a">{rows}</table:table></x>')
    assert_is_clean(read_table(tmp_path / "t.ods"))


def test_spss_keeps_its_missing_values_and_labels(tmp_path, frame):
    frame = frame.assign(span=frame["span"].fillna(8), age=[1, 2, 3, 1])
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        missing_ranges={"span": [8]},
        column_labels={"span": "Digit span"},
        variable_value_labels={"age": {1: "young", 2: "middle", 3: "old"}},
        variable_measure={"age": "nominal"},
    )
    table = read_table(tmp_path / "t.sav")
    assert_is_clean(table)
    assert table.texts["age"] == ["young", "middle", "old", "young"]
    assert (table.categorical, table.labels) == ({"age"}, {"span": "Digit span"})
    assert table.notes == ("t.sav: 'span' has 1 value that SPSS marks as missing.",)


def test_a_labelled_spss_rating_stays_a_score(tmp_path):
    labels = {"mood": {0: "never", 1: "often", 2: "always"}}
    pyreadstat.write_sav(pd.DataFrame({"mood": [0, 2, 1]}), tmp_path / "t.sav", variable_value_labels=labels)
    assert numbers(read_table(tmp_path / "t.sav"), "mood").values.tolist() == [0, 2, 1]


def test_the_authors_matlab_scores_with_names_in_another_file(tmp_path):
    scores = np.array([[1.5, 2], [np.nan, np.nan], [5, 6.125]])
    scipy.io.savemat(tmp_path / "s.mat", {"all_score": scores, "other": np.eye(2)})
    scipy.io.savemat(tmp_path / "n.mat", {"names": np.array(["naming", "span"], dtype=object)})
    (tmp_path / "n.txt").write_text("naming\nspan\n")
    for names in ("n.mat", "n.txt"):
        table = read_table(tmp_path / "s.mat", TableOptions(names_file=str(tmp_path / names)))
        np.testing.assert_array_equal(numbers(table, "span").values, scores[:, 1])
    (tmp_path / "n.txt").write_text("naming\n")
    with pytest.raises(InputError, match=r"n.txt: it lists 1 name, and s.mat has 2 columns"):
        read_table(tmp_path / "s.mat", TableOptions(names_file=str(tmp_path / "n.txt")))


def test_matlab_cell_arrays_structs_and_vectors(tmp_path, frame):
    columns = {name: column.to_numpy() for name, column in frame.items()}
    cells = np.array([list(frame), *frame.to_numpy().tolist()], dtype=object)
    cells[3, 3] = np.empty((0, 0))
    for variables in ({"data": cells}, {"data": columns}, columns):
        scipy.io.savemat(tmp_path / "t.mat", variables)
        assert_is_clean(read_table(tmp_path / "t.mat"))


def test_matlab_with_several_matrices_asks(tmp_path):
    scipy.io.savemat(tmp_path / "t.mat", {"a": np.ones((3, 2)), "b": np.zeros((3, 2))})
    with pytest.raises(InputError, match="several variables could be the table: 'a' and 'b'"):
        read_table(tmp_path / "t.mat")
    assert read_table(tmp_path / "t.mat", TableOptions(variable="b")).texts["column 2"] == ["0"] * 3


def test_matlab_7_3_is_not_transposed(tmp_path):
    with h5py.File(tmp_path / "t.mat", "w", userblock_size=512) as file:
        file["all_score"] = np.array([[1.0, 2], [3, 4], [5, 6]]).T
        file["all_score"].attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "t.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert read_table(tmp_path / "t.mat").texts == {"column 1": ["1", "3", "5"], "column 2": ["2", "4", "6"]}


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=9))
def test_a_frame_loses_no_precision(values):
    values = [*values, 1.234]
    assert numbers(table_from_frame(pd.DataFrame({"x": values})), "x").values.tolist() == values


def test_a_frames_index_and_categories(frame):
    assert_is_clean(table_from_frame(frame))
    assert_is_clean(table_from_frame(frame.set_index("id").convert_dtypes()))
    assert table_from_frame(frame.astype({"age": "category"})).categorical == {"age"}
    assert table_from_frame(frame.set_axis(list("abcd"))).texts["index"] == list("abcd")
