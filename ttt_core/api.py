"""The analysis as one Python call."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from ttt_core.base.progress import Progress, silent
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Connectomes
from ttt_core.data.network import Network
from ttt_core.data.settings import Settings
from ttt_core.networks.resolve import resolve_networks
from ttt_core.readers.connectomes import from_array
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.tables import table_from_frame
from ttt_core.results.analysis import analyse
from ttt_core.results.result import Result


def rank_tests(
    connectomes: ArrayLike | Connectomes,
    scores: pd.DataFrame,
    networks: str | Mapping[str, Iterable[int]] | Sequence[Network] = "constructs",
    *,
    participants: Sequence[str] | None = None,
    runs: Sequence[str] | None = None,
    id_column: str | None = None,
    match_by_order: bool = False,
    tests: Sequence[str] | None = None,
    covariates: Sequence[str] = (),
    categories: Sequence[str] = (),
    groups: str | None = None,
    fold_column: str | None = None,
    measures: Mapping[str, Measure] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Predict every test from every network's edges, out of fold, and test the predictions against chance.

    connectomes: participants × runs × nodes × nodes in Fisher z; the runs axis may be absent. NaN is missing.
        `participants` and `runs` name its first two axes.
    scores: a row for each participant, matched by ID. Without `participants`, say `match_by_order=True`.
    networks: a built-in set's name, a file, or each network's nodes, numbered from 1.
    tests, covariates, groups, fold_column: columns of `scores`. Tests default to all other numeric columns.
    categories: the covariates whose numbers are codes.
    measures: a test's label, direction, minutes and reliability.
    jobs, scheduler: how many cores to use, by default all; or the address of a Dask cluster.
    settings: any of `Settings`: repeats, folds, permutations, seed, sigma, ridge, edge_scaling and tune.

    Raises `InputError`, a `ValueError`, for input that cannot be used.
    """
    chosen = Settings(**settings)
    if not isinstance(connectomes, Connectomes):
        connectomes = from_array(connectomes, participants, runs)
    choices = Choices(
        id_column=id_column,
        match_by_order=match_by_order,
        tests=None if tests is None else _names(tests),
        covariates=_names(covariates),
        categories=_names(categories),
        groups=groups,
        fold_column=fold_column,
    )
    table = table_from_frame(scores)
    cohort = build_cohort(connectomes, [table], choices)
    centres = None
    notes: tuple[str, ...] = ()
    if isinstance(networks, str):
        resolved = resolve_networks([networks], connectomes.n_nodes, None)
        networks, notes = resolved.networks, resolved.notes
        centres = resolved.atlas.centres if resolved.atlas else None
    elif isinstance(networks, Mapping):
        networks = [Network(str(name), tuple(pd.Index(nodes).tolist())) for name, nodes in networks.items()]
    inputs = {"connectomes": {"sha256": connectomes.digest}, "scores": [{"sha256": table.digest}]}
    return analyse(
        cohort,
        networks,
        chosen,
        measures=measures,
        centres=centres,
        notes=notes,
        inputs=inputs,
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
        progress=progress,
    )


def _names(columns: Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(map(str, columns))
