"""The record of what went into an analysis. `results.preparation.prepare` is the one place that builds it.

Records are equal when the same data were analysed in the same way, so the fields that only say where the data
can be found again take no part in comparisons.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ttt_core.data.choices import Choices
from ttt_core.data.cohort import LeftOut
from ttt_core.data.options import ConnectomeOptions, TableOptions

Orientation = Literal["right-to-left", "left-to-right", "header"]
"""Which way the first axis runs in an image whose header cannot place it."""


@dataclass(frozen=True)
class ConnectomeInput:
    sha256: str
    path: str | None = field(default=None, compare=False)
    """Where they were read, with `options`, unless they came from a study or an array."""
    options: ConnectomeOptions = field(default_factory=ConnectomeOptions, compare=False)


@dataclass(frozen=True)
class TableInput:
    name: str
    sha256: str
    options: TableOptions = field(default_factory=TableOptions)
    """Those that were given or guessed."""
    columns: tuple[str, ...] = ()
    """The tests and covariates that were read from it."""


@dataclass(frozen=True)
class AtlasInput:
    name: str
    source: str = field(compare=False)
    """`shen268`, or a file: in the study's folder, if there is a study."""
    orientation: Orientation | None = None


@dataclass(frozen=True)
class Inputs:
    connectomes: ConnectomeInput
    scores: tuple[TableInput, ...]
    atlas: AtlasInput | None = None
    study: str | None = field(default=None, compare=False)
    """The ID of the study that holds all of these."""
    node_names: tuple[str, ...] | None = field(default=None, compare=False)
    """The nodes' own names, where the atlas or the connectomes give them."""


@dataclass(frozen=True)
class Provenance:
    """What went into an analysis, what was made of it, and who was left out.

    Attributes
    ----------
    inputs : Inputs
        The hashes of the connectomes and tables, how the tables were read, and the atlas.
    choices : Choices
        The row filter, and the columns and runs that were used, whether chosen or taken by default.
    selection : tuple of str
        Each filter in words that hold nobody's ID, for what is shared. `choices` may hold IDs.
    notes : tuple of str
        What was guessed, matched, recoded, dropped and filled.
    warnings : tuple of str
        What to check before trusting the result. They name no participant.
    left_out, tests_left_out : tuple of LeftOut
        The participants and the tests that were not used, each with the reason.
    missing_edges : dict
        `edges_dropped`, `participants_left_out` and `values_filled`.
    method : int
        The version of the method that computed the result.
    """

    inputs: Inputs
    choices: Choices
    selection: tuple[str, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    tests_left_out: tuple[LeftOut, ...]
    missing_edges: Mapping[str, int]
    method: int
