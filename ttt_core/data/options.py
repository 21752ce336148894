"""The overrides for what the readers of connectomes and tables would otherwise guess."""

from dataclasses import dataclass

from ttt_core.base.errors import InputError

CHOICES = {
    "kind": ("matrix", "timeseries", "edges"),
    "nodes_in": ("columns", "rows"),
    "triangle": ("upper", "lower"),
    "values": ("r", "z"),
}
"""The accepted values of each option that is not free text."""


@dataclass(frozen=True)
class ConnectomeOptions:
    """How to read connectomes. Every field is text, and None leaves it to be guessed."""

    pattern: str | None = None
    """Which files of a folder or zip to take, such as `*_relmat.tsv`."""
    names: str | None = None
    """How files are named, such as `{participant}_{run}.txt`. `*` stands for anything else."""
    kind: str | None = None
    """What the numbers are: `matrix`, `timeseries` or `edges`."""
    nodes_in: str | None = None
    """Whether a time series has its nodes in `columns` or `rows`."""
    axes: str | None = None
    """The axes of a stack in order, such as `nodes,nodes,runs,participants`; also `time` and `edges`."""
    variable: str | None = None
    """Which array of a MATLAB or `.npz` file to read."""
    triangle: str | None = None
    """Which triangle an edge vector lists row by row: `upper` or `lower`. It is never guessed."""
    values: str | None = None
    """`r` converts correlations to Fisher z; `z` takes the values as they are, unchecked."""

    def __post_init__(self) -> None:
        for name, accepted in CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in accepted:
                raise InputError(f"The option `{name}` must be {' or '.join(accepted)}, not {value!r}.")


@dataclass(frozen=True)
class TableOptions:
    """None means guess. `TableOptions(**json.loads(json.dumps(asdict(options))))` gives them back."""

    sheet: str | None = None
    header_row: int | None = None
    """The row of column names, counted from 1 as in the file. 0 means that there is none."""
    separator: str | None = None
    """One character. A space stands for any run of spaces."""
    decimal: str | None = None
    variable: str | None = None
    """Which variable of a MATLAB file."""
    names_file: str | None = None
    """The path of a MATLAB file or a table that lists the names of the columns."""
    missing_codes: tuple[str, ...] = ()
    """Further values that mean missing: `99` in every column, or `span=99` in one."""
    true_values: tuple[str, ...] = ()
    """Values that look like missing-value codes and are not, written in the same way."""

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
