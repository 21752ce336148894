"""The overrides for what the readers of connectomes and tables would otherwise guess."""

from dataclasses import dataclass

from ttt_core.base.errors import InputError

CHOICES = {
    "kind": ("matrix", "timeseries", "edges"),
    "nodes_in": ("columns", "rows"),
    "triangle": ("upper", "lower"),
    "values": ("r", "z", "covariance"),
}
"""The accepted values of each option that is not free text."""


@dataclass(frozen=True)
class ConnectomeOptions:
    """How to read connectomes. Whatever is left as None is guessed.

    Parameters
    ----------
    pattern : str, optional
        Which files of a folder or zip to take, such as `*_relmat.tsv`.
    names : str, optional
        How files are named, such as `{participant}_{run}.txt`. `*` stands for anything else.
    kind : {"matrix", "timeseries", "edges"}, optional
        What the numbers are.
    nodes_in : {"columns", "rows"}, optional
        Where a time series has its nodes.
    axes : str, optional
        The axes of a stack in order, such as `nodes,nodes,runs,participants`; also `time` and `edges`.
    variable : str, optional
        Which array of a MATLAB or `.npz` file to read.
    triangle : {"upper", "lower"}, optional
        Which triangle an edge vector lists row by row. It is never guessed.
    values : {"r", "z", "covariance"}, optional
        `r` converts correlations to Fisher z, and `covariance` covariance matrices. `z` takes the values as
        they are, unchecked. By default, matrices with ones on the diagonal are r.
    files : str, optional
        Which of a folder's kinds of file to take: a name that was offered, or a part such as `Gordon`.
    """

    pattern: str | None = None
    names: str | None = None
    kind: str | None = None
    nodes_in: str | None = None
    axes: str | None = None
    variable: str | None = None
    triangle: str | None = None
    values: str | None = None
    files: str | None = None

    def __post_init__(self) -> None:
        for name, accepted in CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in accepted:
                raise InputError(f"The option `{name}` must be {' or '.join(accepted)}, not {value!r}.")


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. Whatever is left as None is guessed.

    Parameters
    ----------
    sheet : str, optional
        Which sheet of a workbook to read.
    header_row : int, optional
        The row of column names, counted from 1 as in the file. 0 means that there is none.
    separator : str, optional
        The character between cells. A space stands for any run of spaces.
    decimal : {".", ","}, optional
        The decimal mark, for cells such as `1.364` that their column leaves in doubt.
    variable : str, optional
        Which variable of a MATLAB file to read.
    names_file : str, optional
        The path of a MATLAB file or a table that lists the names of the columns.
    missing_codes : tuple of str, optional
        Further values that mean missing: `99` in every column, or `span=99` in one.
    true_values : tuple of str, optional
        Values that look like missing-value codes or typing errors and are not, written in the same way.
    """

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    variable: str | None = None
    names_file: str | None = None
    missing_codes: tuple[str, ...] = ()
    true_values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("missing_codes", "true_values"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(map(str, given)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError(f"The header row must be 1 or more, or 0 for none, not {self.header_row}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one character, such as ';', not {self.separator!r}.")
