"""What a source was understood to hold, and how to read it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.base.questions import Answer
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.edges import Edges, Facts, Form, nodes_for

Participant = tuple[Edges, list[Facts | None]]
"""One participant's runs × edges, and each run's facts, or None for a run without a file."""


@dataclass(frozen=True, eq=False)
class Survey:
    """A preview of what `read_connectomes` would read."""

    kind: str
    n_nodes: int
    n_participants: int
    participants: tuple[str, ...] | None
    """None where the source carries no IDs."""
    runs: tuple[str, ...]
    files: tuple[tuple[str, str, str], ...]
    """(file, participant, run). A stack is one row, with the last two empty."""
    ignored: tuple[tuple[str, str], ...]
    """(file, reason)"""
    guesses: tuple[str, ...]
    """Plain sentences that name no participant."""
    options: ConnectomeOptions
    """The options given, with `kind`, `nodes_in`, `axes` and `variable` filled in where they apply."""
    variables: tuple[str, ...]
    """The arrays that `variable` could name."""
    kinds: tuple[Answer, ...]
    """The other kinds of file that `files` could name."""
    sample: NDArray[np.float32]
    """One connectome as it will be analysed: nodes × nodes, with NaN on the diagonal."""
    sample_name: str
    simulated: bool


@dataclass(frozen=True)
class ReadingPlan:
    form: Form
    n_participants: int
    participants: tuple[str, ...] | None
    runs: tuple[str, ...]
    read: Callable[[int, int], list[Participant]]
    """Reads the participants from a start to a stop. Several threads may call it."""
    files: tuple[tuple[str, str, str], ...]
    guesses: tuple[str, ...]
    options: ConnectomeOptions
    step: int = 1
    """How many participants are best read at once."""
    in_order: bool = False
    ignored: tuple[tuple[str, str], ...] = ()
    variables: tuple[str, ...] = ()
    kinds: tuple[Answer, ...] = ()
    simulated: bool = False
    positions: tuple[int, ...] | None = None
    sessions: tuple[str, ...] | None = None
    node_names: tuple[str, ...] | None = None


def check_counts(name: str, n_participants: int, n_runs: int) -> None:
    remedy = "Check how participants and runs were told apart (`names`, `axes`), or take fewer."
    limits.check_limit(name, n_participants, limits.MAX_PARTICIPANTS, "participants", remedy)
    limits.check_limit(name, n_runs, limits.MAX_RUNS, "runs", remedy)


def form_of(name: str, kind: str, width: int, options: ConnectomeOptions) -> Form:
    """`width` is the number of nodes, or the length of an edge vector."""
    n_nodes = nodes_for(width) if kind == "edges" else width
    if n_nodes is None:
        raise InputError(
            f"{name}: {width:,} values cannot be the edges of a matrix, which number n(n − 1)/2 for n nodes. "
            "Check that the file is complete and leaves out the diagonal."
        )
    if n_nodes < 2:
        raise InputError(f"{name}: there is only one node, so there are no edges. Check the file.")
    limits.check_limit(name, n_nodes, limits.MAX_NODES, "nodes", "Use a coarser atlas.")
    if kind == "edges" and options.triangle is None:
        raise InputError(
            f"{name}: this looks like edge vectors of {n_nodes} nodes, whose order cannot be guessed. Set "
            "`triangle` to upper for 1-2, 1-3, 1-4 … (numpy.triu_indices, squareform, MATLAB's tril mask) "
            "or to lower for 2-1, 3-1, 3-2 … (nilearn, MATLAB's triu mask). If it is not, set `kind`."
        )
    if kind == "edges" and options.values == "covariance":
        raise InputError(
            f"{name}: edge vectors lack the variances that turn covariances into correlations. Save full "
            "matrices, or correlations."
        )
    return Form(kind, n_nodes, options.triangle, options.values)
