import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes import read_connectomes
from ttt_core.readers.connectomes.text import parse


def numbers(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).round(5)


def parsed(text, encoding="utf-8"):
    return parse("m.csv", text.encode(encoding)).whole()


LABELS = {
    "none": None,
    "from 0": lambda n: range(n),
    "from 1": lambda n: range(1, n + 1),
    "with gaps": lambda n: range(1001, 1001 + 3 * n, 3),
    "names": lambda n: [f"Région_{i}" for i in range(n)],
    "names that need quotes": lambda n: [f"Left; area, {i}" for i in range(n)],
}


@pytest.mark.parametrize("header", LABELS)
@pytest.mark.parametrize("index", LABELS)
@given(
    separator=st.sampled_from([",", ";", "\t", " "]),
    shape=st.sampled_from([(7, 7), (6, 13), (13, 6), (7, 6), (6, 7)]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "{}\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Connectivity\n\n", "# made by a pipeline\n", "Results{0}{0}{0}{0}{0}{0}\n"]),
    comma=st.booleans(),
)
def test_any_way_of_saving_gives_the_same_numbers(
    header, index, separator, shape, ending, encoding, title, comma
):
    frame = pd.DataFrame(numbers(*shape))
    if LABELS[header]:
        frame.columns = LABELS[header](shape[1])
    if LABELS[index]:
        frame.index = LABELS[index](shape[0])
    text = frame.to_csv(
        sep=separator,
        header=header != "none",
        index=index != "none",
        decimal="," if comma else ".",
        lineterminator="\n",
    )
    text = title.format(separator) + text.replace("\n", ending.format(separator))
    np.testing.assert_array_equal(parsed(text, encoding), frame.to_numpy())


@pytest.mark.parametrize("node", [0, 3, 7])
@pytest.mark.parametrize("labels", [None, "numbers", "names"])
@pytest.mark.parametrize("missing", ["", "NaN", "n/a", "NA"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_an_empty_node_keeps_its_place(node, labels, missing, separator):
    matrix = numbers(8, 8)
    matrix[node] = matrix[:, node] = np.nan
    names = list("abcdefgh") if labels == "names" else None
    frame = pd.DataFrame(matrix, names, names)
    text = frame.to_csv(sep=separator, na_rep=missing, header=bool(labels), index=bool(labels))
    np.testing.assert_array_equal(parsed(text), matrix)


@pytest.mark.parametrize("keep", [np.triu, np.tril])
@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("labelled", [True, False])
def test_a_triangle_with_empty_cells_keeps_its_shape(keep, diagonal, labelled):
    mask = keep(np.ones((8, 8), bool)) & (diagonal | ~np.eye(8, dtype=bool))
    matrix = np.where(mask, numbers(8, 8), np.nan)
    text = pd.DataFrame(matrix).to_csv(header=labelled, index=labelled)
    np.testing.assert_array_equal(parsed(text), matrix)


def test_padding_is_not_data():
    matrix = numbers(6, 6)
    lines = [",".join(map(str, row)) for row in matrix]
    for text in (
        "\n".join([*lines[:3], ",,,,,", "", *lines[3:], ",,,,,", ",,,,,"]),
        "\n".join([",,,,,", *lines]),
        "\n".join(f",{line},," for line in lines),
        ",\n".join(lines),
        "\n".join(line.replace(",", ", ") for line in lines),
        "\n".join("".join(f"{value:16.7e}" for value in row) for row in matrix),
        "\n".join(line.replace("-", "−") for line in lines),
    ):
        np.testing.assert_array_equal(parsed(text), matrix)


def test_a_column_of_seconds_is_not_a_node():
    series = numbers(20, 5)
    text = pd.DataFrame(series, pd.Index(np.arange(20) * 0.72, name="time"), list("abcde")).to_csv()
    np.testing.assert_array_equal(parsed(text), series)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "the file is empty"),
        ("a,b,c\n", "there are no rows of numbers"),
        (",,\n,,\n", "there are no rows of numbers"),
        (
            ".1,.2,.3\n.4,.5,.6\n.7,.8",
            "line 3 has 2 values where the others have 3. The file looks cut short",
        ),
        (".1,.2,.3\n.4,.5\n.7,.8,.9\n.1,.3,.5", "line 2 has 2 values where the others have 3. Correct"),
        ("a,b,c\n.1,.2,.3\n.4,<5,.6\n.7,.8,.9", "line 3, column 2 holds '<5', which is not a number"),
        (".1,.2,.3\n.4,.5,.6\nx,.8,.9\n.1,.3,.5", "line 3, column 1 holds 'x'"),
    ],
)
def test_faults_name_the_file_and_the_place(text, message):
    with pytest.raises(InputError, match=f"m.csv: {message}"):
        parsed(text)


@given(st.text('01.,;\t \n-ea"#', max_size=40))
def test_any_text_gives_numbers_or_a_message(text):
    try:
        assert parsed(text).size
    except InputError as error:
        assert str(error).startswith("m.csv: ")


@pytest.mark.parametrize("node", [0, 4])
@pytest.mark.parametrize("index", [True, False])
def test_an_empty_node_of_a_time_series_keeps_its_place(node, index):
    series = numbers(20, 5)
    series[:, node] = np.nan
    np.testing.assert_array_equal(parsed(pd.DataFrame(series).to_csv(index=index)), series)


def test_numbered_labels_are_kept_as_the_files_give_them(tmp_path):
    labels, rng = ("#10", "#11", "#13", "#3455"), np.random.default_rng(0)
    for person in (1, 2):
        path = tmp_path / f"sub-{person}.1D"
        np.savetxt(path, rng.normal(size=(30, 4)), delimiter="\t", header="\t".join(labels), comments="")
    assert read_connectomes(tmp_path).node_names == labels
