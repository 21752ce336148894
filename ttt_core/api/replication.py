"""A replication in a cohort that comes from files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ttt_core.api import Scores, check_options, gather, read_tables, unless_array, with_origin
from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.composites.saved import saved_composites
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Connectomes
from ttt_core.data.options import ConnectomeOptions, TableOptions
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.resolve import choose_atlas
from ttt_core.readers.matching.cohort import build_cohort, join
from ttt_core.readers.tables.measures import read_measures
from ttt_core.replication.pairing import paired_tests, same_runs, with_same_covariates
from ttt_core.replication.record import Replication
from ttt_core.replication.task import ReplicationTask
from ttt_core.workspace.tasks import Context


def replicate(
    folder: str | Path,
    connectomes: ArrayLike | Connectomes | str | Path,
    scores: Scores | Sequence[Scores],
    *,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    pair_runs: Mapping[str, str] | None = None,
    average_runs: bool = False,
    participants: Sequence[str] | None = None,
    atlas: str | Path | None = None,
    measures: Mapping[str, Measure] | str | Path | None = None,
    first_connectomes: str | Path | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Replication:
    """Train on all of an analysis's cohort, and see whether its findings and composites hold in a second.

    The outcome is kept beside the result, so that its pages and report show it.

    Parameters
    ----------
    folder : str or Path
        The first cohort's result.
    connectomes, scores, participants, atlas, measures
        The second cohort's, as `rank_tests` takes them.
    name : str, optional
        What to call the second cohort. By default, the name of its connectomes' file or folder.
    columns : dict, optional
        For a test of the result, its column in `scores`. Others are paired by name.
    pair_runs : dict, optional
        For a run of the result, the second cohort's. By default, runs are paired by name, or else averaged.
    average_runs : bool, default False
        Whether to average each cohort's runs even so.
    first_connectomes : str or Path, optional
        Where the result's own connectomes are, if they have moved or came from an array.
    jobs : int, optional
        How many cores to use. By default, all.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.
    **options
        Those of `rank_tests` that say how the files are read and who is analysed. By default, `covariates`
        are those of the result that `scores` has too.

    Returns
    -------
    Replication
    """
    check_options(
        "replicate", options, [Choices, ConnectomeOptions, TableOptions], ["atlas_orientation", "download"]
    )
    if pair_runs and average_runs:
        raise InputError("Runs can be paired or averaged, but not both.")
    context = Context(folder, connectomes=first_connectomes, jobs=jobs, progress=progress)
    result, tables = context.result, read_tables(scores, options)
    connectomes = unless_array(connectomes, participants, options)
    connectomes, origin = with_origin(connectomes, options, jobs, progress)
    choices = gather(Choices, options)
    joined = join(connectomes, tables, choices)
    if isinstance(measures, str | Path):
        measures = read_measures(Path(measures).expanduser(), list(joined.columns))[0]
    tests = paired_tests(result, joined, columns or {}, measures or {})
    if options.get("covariates") is None:
        choices = with_same_covariates(choices, result, joined)
    second = build_cohort(connectomes, tables, replace(choices, tests=tuple(dict(tests).values())))
    runs = same_runs(result.run_names, second.run_names)
    task = ReplicationTask(
        None,
        name or (Path(origin.path).name if origin and origin.path else "the second cohort"),
        connectomes.digest,
        tests,
        () if average_runs else tuple((pair_runs or dict(runs)).items()),
        tuple(saved_composites(context.folder, result)),
    )
    chosen = choose_atlas(atlas, connectomes.n_nodes, gather(NetworkOptions, options), connectomes.node_names)
    task.store(context, arrays := task.on(context, second, chosen, measures or {}))
    return Replication.of(result, task.cohort, arrays)
