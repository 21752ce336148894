"""The Python calls that read a user's files, which the commands make too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.composites.saved import saved_composites as saved_composites
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Connectomes
from ttt_core.data.network import Network
from ttt_core.data.options import ConnectomeOptions, TableOptions
from ttt_core.data.provenance import ConnectomeInput
from ttt_core.data.settings import Settings
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.resolve import choose_atlas, resolve_networks
from ttt_core.readers.connectomes import from_array
from ttt_core.readers.matching.cohort import build_cohort as build_cohort
from ttt_core.readers.matching.cohort import join as join
from ttt_core.readers.tables import Table, read_table, table_from_frame
from ttt_core.readers.tables.measures import read_measures as read_measures
from ttt_core.replication.pairing import paired_tests as paired_tests
from ttt_core.replication.pairing import same_runs as same_runs
from ttt_core.replication.pairing import with_same_covariates as with_same_covariates
from ttt_core.replication.record import Replication as Replication
from ttt_core.replication.task import ReplicationTask as ReplicationTask
from ttt_core.results.analysis import analyse
from ttt_core.results.preparation import Prepared, prepare
from ttt_core.results.result import Result
from ttt_core.results.subgroups import subgroup_table
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.kept_edges import read_and_keep, read_for_now
from ttt_core.workspace.results import load_result, redescribe
from ttt_core.workspace.subgroups import with_study_subgroups, with_table_subgroups
from ttt_core.workspace.tasks import Context as Context

Options = TypeVar("Options")
Scores: TypeAlias = pd.DataFrame | str | Path
Networks = str | Path | Mapping[str, Iterable[int]] | Sequence[Network | str | Path]

_OPTION_NAMES: dict[type, dict[str, str]] = {
    Settings: {},
    Choices: {},
    ConnectomeOptions: {},
    TableOptions: {"variable": "scores_variable", "names_file": "column_names"},
    NetworkOptions: {"kind": "image_kind", "rule": "edge_rule"},
}
"""Each field of these is an option, under its own name unless another is given here."""


def rank_tests(
    connectomes: ArrayLike | Connectomes | str | Path,
    scores: Scores | Sequence[Scores],
    networks: Networks = "constructs",
    *,
    participants: Sequence[str] | None = None,
    atlas: str | Path | None = None,
    measures: Mapping[str, Measure] | str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Result:
    """Predict every test from every network's edges, out of fold, and test the predictions against chance.

    Parameters
    ----------
    connectomes : array-like, path, or what `read_connectomes` returns
        An array is participants × [runs ×] nodes × nodes in Fisher z, with NaN for missing. A path is that of
        a file, folder or zip.
    scores : DataFrame or path, or a list of them
        A row for each participant, matched by ID. Several tables are joined.
    networks : str, path, dict or list, default "constructs"
        A built-in set's name or a file; each network's nodes, numbered from 1; or a list of sets, files and
        `Network` objects.
    participants : list of str, optional
        The IDs along an array's first axis. Without them, pass `match_by_order=True`.
    atlas : str or path, optional
        A name such as "schaefer400-7", a label image or a table of node coordinates. By default Shen-268,
        where there are 268 nodes.
    measures : dict of Measure, or path, optional
        Each test's label, direction, minutes, reliability and instrument.
    jobs : int, optional
        How many cores to use. By default, all.
    scheduler : str, optional
        The address of a Dask cluster to compute on.
    cache : bool, default True
        Whether finished repeats, and the edges read from a path, are kept in the workspace and taken from
        there. Files that have changed are always read again.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.
    **options
        Any other option of `ttt run`, with `_` for `-` and a list for a list: `tests`, `covariates`,
        `groups`, `subgroups`, `where`, `true_values`, `repeats`, `kernel`, `edge_rule` and the rest. `runs`
        picks runs; for an array, it names the second axis.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        A `ValueError`, for input that cannot be used.
    """
    check_options("rank_tests", options, _OPTION_NAMES)
    settings = gather(Settings, options)
    connectomes = unless_array(connectomes, participants, options)
    prepared = read_inputs(connectomes, scores, networks, atlas, measures, options, jobs, progress, cache)
    store = cache_for(prepared.cohort.connectomes) if cache else None
    return analyse(prepared, settings, jobs=jobs, scheduler=scheduler, cache=store, progress=progress)


def read_inputs(
    connectomes: Connectomes | str | Path,
    scores: Scores | Sequence[Scores],
    networks: Networks,
    atlas: str | Path | None,
    measures: Mapping[str, Measure] | str | Path | None,
    options: Mapping[str, Any],
    jobs: int | None,
    progress: Progress,
    cache: bool,
) -> Prepared:
    """The first half of `rank_tests`, after which the command reports what it understood."""
    choices, on_networks = gather(Choices, options), gather(NetworkOptions, options)
    tables = read_tables(scores, options)
    connectomes, origin = with_origin(connectomes, options, jobs, progress, cache)
    chosen = choose_atlas(atlas, connectomes.n_nodes, on_networks, connectomes.node_names)
    resolved = _networks(networks, chosen or connectomes.n_nodes, on_networks, connectomes.node_names)
    return prepare(connectomes, tables, choices, resolved, chosen, measures, origin=origin)


def read_tables(scores: Scores | Sequence[Scores], options: Mapping[str, Any]) -> list[Table]:
    reading = gather(TableOptions, options)
    return [
        table_from_frame(one, options=reading)
        if isinstance(one, pd.DataFrame)
        else read_table(Path(one).expanduser(), reading)
        for one in ([scores] if isinstance(scores, Scores) else scores)
    ]


def subgroups(result: Result | str | Path) -> pd.DataFrame:
    """Give R² and r within each level of the subgroups, and of the covariates that are categories.

    Parameters
    ----------
    result : Result, str or Path
        An analysis, or its folder.

    Returns
    -------
    DataFrame
        `column`, `level`, `network`, `test`, `n`, and `r2` and `r` with their 95% intervals. The level
        `(within)` pools all levels, each centred on its own people. A level of under 10 has only its `n`.
    """
    return subgroup_table(with_study_subgroups(result if isinstance(result, Result) else load_result(result)))


def add_subgroups(
    folder: str | Path, scores: Scores | Sequence[Scores], columns: str | Sequence[str], **options: Any
) -> None:
    """Add subgroups to a saved result, without running it again. Its verdicts then take them in.

    Parameters
    ----------
    folder : str or Path
        What `ttt run --out` or `write_outputs` wrote.
    scores : DataFrame or path, or a list of them
        With the participants' IDs.
    columns : str or list of str
        The categories, such as a diagnosis.
    **options
        Those of `rank_tests` that say how a table is read.
    """
    check_options("add_subgroups", options, [TableOptions])
    result = load_result(folder)
    if result.study:
        raise InputError("This analysis takes its subgroups from its study. Choose them on the Data page.")
    wanted = [columns] if isinstance(columns, str) else columns
    redescribe(with_table_subgroups(result, read_tables(scores, options), wanted), Path(folder).expanduser())


def check_options(
    function: str, options: Mapping[str, Any], kinds: Iterable[type], more: Iterable[str] = ()
) -> None:
    known = {name for kind in kinds for name in option_names(kind).values()} | set(more)
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"{function}() got an unexpected keyword argument '{unknown[0]}'")


def option_names(kind: Any) -> dict[str, str]:
    """For each field of one of the classes of options, the name that Python and the command know it by."""
    return {part.name: _OPTION_NAMES[kind].get(part.name, part.name) for part in fields(kind)}


def gather(kind: type[Options], options: Mapping[str, Any]) -> Options:
    """One of the classes of options, from those of its fields that are given."""
    given = {field: options.get(name) for field, name in option_names(kind).items()}
    return kind(**{field: value for field, value in given.items() if value is not None})


def unless_array(
    given: ArrayLike | Connectomes | str | Path, participants: Sequence[str] | None, options: dict[str, Any]
) -> Connectomes | str | Path:
    """An array becomes `Connectomes`, and takes `runs` out of the options as the names of its second axis."""
    if isinstance(given, Connectomes | str | Path):
        return given
    return from_array(given, participants, options.pop("runs", None), gather(ConnectomeOptions, options))


def with_origin(
    given: Connectomes | str | Path,
    options: Mapping[str, Any],
    jobs: int | None,
    progress: Progress,
    cache: bool = False,
) -> tuple[Connectomes, ConnectomeInput | None]:
    if isinstance(given, Connectomes):
        return given, None
    path, reading = Path(given).expanduser().absolute(), gather(ConnectomeOptions, options)
    connectomes = (read_and_keep if cache else read_for_now)(path, reading, jobs, progress)
    return connectomes, ConnectomeInput(connectomes.digest, str(path), reading)


def _networks(
    given: Networks, atlas: Atlas | int, options: NetworkOptions, node_names: Sequence[str] | None
) -> list[Network]:
    if isinstance(given, Mapping):
        nodes = {str(name): tuple(pd.Index(members).tolist()) for name, members in given.items()}
        return [Network(name, members, options.rule) for name, members in nodes.items()]
    given = [given] if isinstance(given, str | Path) else list(given)
    sources = [one for one in given if not isinstance(one, Network)]
    read = resolve_networks(sources, atlas, options, node_names) if sources else ()
    return [*(one for one in given if isinstance(one, Network)), *read]
