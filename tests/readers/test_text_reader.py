import numpy as np
import pytest

from ttt_core.readers.connectomes.text import parse
from ttt_core.readers.tables import read_table
from ttt_core.readers.tables.columns import numbers
from ttt_core.readers.tables.text import decode, guess_separator


@pytest.mark.parametrize("text", ["−1", "a\n−1\n", "é", "µ,−0.5", "Zoë;Müller\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_short_unicode_file_is_read_as_written(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("line", "separator"),
    [("0,12 0,34 -0,56", " "), ("1, 2, 3", ","), ("s1,1 234,2 345", ","), ("0,1;0,2", ";"), ('"a;b",1', ",")],
)
def test_commas_and_spaces_are_told_apart(line, separator):
    assert guess_separator([line]) == separator


@pytest.mark.parametrize("separator", [";", "\t", " ", "|"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_tables_and_matrices_read_a_file_alike(tmp_path, separator, encoding):
    values = np.random.default_rng(0).normal(size=(6, 4)).round(4)
    rows = [
        ["Région", "b", "c", "d"],
        *([f"{value:.4f}".replace(".", ",") for value in row] for row in values),
    ]
    path = tmp_path / "both.txt"
    path.write_bytes("".join(separator.join(row) + "\r\n" for row in rows).encode(encoding))
    table = read_table(path)
    np.testing.assert_array_equal(np.transpose([numbers(table, name).values for name in rows[0]]), values)
    np.testing.assert_array_equal(parse(path.name, path.read_bytes()).whole(), values)
