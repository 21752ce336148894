"""The overrides for what the connectome readers would otherwise guess."""

from dataclasses import dataclass

from ttt_core.errors import InputError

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
