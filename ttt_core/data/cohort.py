"""What the readers hand to the analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.wording import counted


@dataclass(frozen=True, eq=False)
class Connectomes:
    """Everyone's edges, as read. A run's edges are in the order of `numpy.triu_indices(n_nodes, 1)`."""

    edges: NDArray[np.floating]
    """participants × runs × edges, in memory or mapped from an `.npy` file. NaN is missing."""
    present: NDArray[np.bool_]
    """participants × runs: whether there was a connectome at all. Absent runs hold NaN."""
    participants: tuple[str, ...] | None
    """None where the source carries no IDs."""
    runs: tuple[str, ...]
    n_nodes: int
    digest: str
    """SHA-256 of `edges`."""
    notes: tuple[str, ...] = ()
    simulated: bool = False
    positions: tuple[int, ...] | None = None
    """Where the source numbers participants in place of naming them: each one's table row, from 1."""
    sessions: tuple[str, ...] | None = None
    """Where each participant has scans of just one session: its label in the files' names, or ''."""
    node_names: tuple[str, ...] | None = None
    """The labels of the nodes as the files give them, be they names or numbers such as `#10`."""

    @property
    def n_participants(self) -> int:
        return len(self.present)


@dataclass(frozen=True)
class LeftOut:
    """A participant or test that an analysis does not use."""

    name: str
    reason: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """The participants of one analysis, in the order of their IDs, with all that it reads but their edges."""

    rows: NDArray[np.intp]
    """Each participant's place on the first axis of `Connectomes.edges`."""
    runs: NDArray[np.intp]
    """The selected places on its second axis, in ascending order."""
    usable_edges: NDArray[np.bool_]
    """selected runs × edges: False where over half of the participants lack the edge."""
    scores: pd.DataFrame
    """participants × tests as float64, NaN where missing. The index holds the IDs, as text."""
    covariates: pd.DataFrame
    """Same index and nothing missing: float64 columns, and text columns for categories."""
    groups: pd.Series | None = None
    people: pd.Series | None = None
    """Whose scan each participant's is, where someone has several."""
    folds: pd.Series | None = None
    subgroups: pd.DataFrame | None = None
    """Same index: text columns, with '' where a participant's level is not known."""
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    """Plain sentences on what was matched, recoded, dropped and filled. They name no participant."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """The missing-edge counts: `edges_dropped`, `participants_left_out` and `values_filled`."""

    @property
    def participants(self) -> tuple[str, ...]:
        return tuple(self.scores.index)

    @property
    def categories(self) -> pd.DataFrame:
        """What results are described by: the subgroups, and then the covariates that are categories."""
        both = pd.concat([self.subgroups, self.covariates.select_dtypes(exclude="number")], axis=1)
        return both.loc[:, ~both.columns.duplicated()]

    @property
    def left_out_table(self) -> pd.DataFrame:
        rows = [(one.name, one.reason) for one in self.left_out]
        return pd.DataFrame(rows, columns=["participant", "reason"])

    @property
    def unit(self) -> str:
        """What an `n` counts."""
        return "participant" if self.people is None else "scan"

    def headcount(self, rows: NDArray[np.bool_] | slice = slice(None), kind: str = "") -> str:
        """These participants as `headcount` words them."""
        chosen = np.arange(len(self.rows))[rows]
        return headcount(len(chosen), None if self.people is None else self.people.iloc[chosen], kind)

    @property
    def group_codes(self) -> NDArray[np.intp]:
        """Groups numbered by their first members, so names change nothing. Without groups, 0 to n − 1."""
        return np.arange(len(self.rows)) if self.groups is None else pd.factorize(self.groups)[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class Cohort(Sample):
    """A sample with its connectomes."""

    connectomes: Connectomes
    warnings: tuple[str, ...] = ()
    selection: tuple[str, ...] = ()
    """These two go into the `Provenance`."""
    copies: NDArray[np.int64] | None = None
    """As `find_copies` gave them, so that they are not looked for again."""

    @property
    def run_names(self) -> tuple[str, ...]:
        return tuple(self.connectomes.runs[run] for run in self.runs)

    @property
    def sample(self) -> Sample:
        return Sample(**{part.name: getattr(self, part.name) for part in fields(Sample)})

    def subset(self, rows: NDArray[np.bool_]) -> "Cohort":
        """These of the participants, with the same tests, runs and usable edges."""
        names = "scores", "covariates", "groups", "people", "folds", "subgroups"
        columns = {name: getattr(self, name) for name in names}
        kept = {name: values[rows] for name, values in columns.items() if values is not None}
        return replace(self, rows=self.rows[rows], **kept)


def headcount(scans: int, people: pd.Series | None, kind: str = "") -> str:
    """`60 participants`, or `120 scans of 60 people`. `kind` is a word such as "simulated "."""
    if people is None or people.nunique() == scans:
        return counted(scans, f"{kind}participant")
    return f"{scans:,} scans of {counted(people.nunique(), f'{kind}person', f'{kind}people')}"
