"""The analysis as one Python call, which `ttt run` makes too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from ttt_core.base.progress import Progress, silent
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
from ttt_core.readers.tables import read_table, table_from_frame
from ttt_core.results.analysis import analyse
from ttt_core.results.preparation import Prepared, prepare
from ttt_core.results.result import Result
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.reopening import read_for_now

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
    atlas : "shen268" or path, optional
        A label image or a table of node coordinates. By default Shen-268, where there are 268 nodes.
    measures : dict of Measure, or path, optional
        Each test's label, direction, minutes, reliability and instrument.
    jobs : int, optional
        How many cores to use. By default, all.
    scheduler : str, optional
        The address of a Dask cluster to compute on.
    cache : bool, default True
        Whether finished repeats are kept in the workspace, and taken from there.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.
    **options
        Any other option of `ttt run`, with `_` for `-` and a list for a list: `tests`, `covariates`,
        `groups`, `where`, `true_values`, `repeats`, `kernel`, `edge_rule` and the rest. `runs` picks runs;
        for an array, it names the second axis.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        A `ValueError`, for input that cannot be used.
    """
    known = {name for kind in _OPTION_NAMES for name in option_names(kind).values()}
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"rank_tests() got an unexpected keyword argument '{unknown[0]}'")
    settings = gather(Settings, options)
    if not isinstance(connectomes, Connectomes | str | Path):
        reading = gather(ConnectomeOptions, options)
        connectomes = from_array(connectomes, participants, options.pop("runs", None), reading)
    prepared = read_inputs(connectomes, scores, networks, atlas, measures, options, jobs, progress)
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
) -> Prepared:
    """The first half of `rank_tests`, after which the command reports what it understood."""
    choices, on_tables, on_networks = (
        gather(Choices, options),
        gather(TableOptions, options),
        gather(NetworkOptions, options),
    )
    tables = [
        table_from_frame(one, options=on_tables)
        if isinstance(one, pd.DataFrame)
        else read_table(Path(one).expanduser(), on_tables)
        for one in ([scores] if isinstance(scores, Scores) else scores)
    ]
    origin = None
    if not isinstance(connectomes, Connectomes):
        path, reading = Path(connectomes).expanduser().absolute(), gather(ConnectomeOptions, options)
        connectomes = read_for_now(path, reading, jobs, progress)
        origin = ConnectomeInput(connectomes.digest, str(path), reading)
    chosen = choose_atlas(atlas, connectomes.n_nodes, on_networks.atlas_orientation)
    resolved = _networks(networks, chosen or connectomes.n_nodes, on_networks)
    return prepare(connectomes, tables, choices, resolved, chosen, measures, origin=origin)


def option_names(kind: Any) -> dict[str, str]:
    """For each field of one of the classes of options, the name that Python and the command know it by."""
    return {part.name: _OPTION_NAMES[kind].get(part.name, part.name) for part in fields(kind)}


def gather(kind: type[Options], options: Mapping[str, Any]) -> Options:
    """One of the classes of options, from those of its fields that are given."""
    given = {field: options.get(name) for field, name in option_names(kind).items()}
    return kind(**{field: value for field, value in given.items() if value is not None})


def _networks(given: Networks, atlas: Atlas | int, options: NetworkOptions) -> list[Network]:
    if isinstance(given, Mapping):
        nodes = {str(name): tuple(pd.Index(members).tolist()) for name, members in given.items()}
        return [Network(name, members, options.rule) for name, members in nodes.items()]
    given = [given] if isinstance(given, str | Path) else list(given)
    sources = [one for one in given if not isinstance(one, Network)]
    read = resolve_networks(sources, atlas, options) if sources else ()
    return [*(one for one in given if isinstance(one, Network)), *read]
