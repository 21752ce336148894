"""The splits of a saved analysis: the task that computes them, and opening them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ttt_core.base.progress import Progress, silent
from ttt_core.composites.saved import declared_scales
from ttt_core.composites.splits import (
    SPLITS,
    Splits,
    check_splittable,
    directions_of,
    run_splits,
    split_settings,
)
from ttt_core.composites.subsample import Subsample
from ttt_core.composites.subscores import Scale
from ttt_core.data.settings import EdgeScaling
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.tasks import Arrays, Context, DerivedTask, afresh

_STORED = ("people", "have", "observed", "errors")


@dataclass(frozen=True)
class SplitsTask(DerivedTask):
    """Its arrays are those of each split's discovery and held-out subsample, by turns."""

    name = "splits"
    title = "Prepare the searches"
    repeats: int
    edge_scaling: EdgeScaling

    def compute(self, context: Context) -> Arrays:
        result = context.result
        settings = split_settings(result, self.repeats, self.edge_scaling)
        check_splittable(result, settings)
        uncached = context.scheduler or self.edge_scaling == "cohort"
        cache, step = cache_for(context.cohort.connectomes), self.steps(context) if uncached else afresh
        splits = run_splits(
            result, context.cohort, settings, context.jobs, cache, context.progress, step, context.scheduler
        )
        parts = [part for pair in zip(splits.discovery, splits.held_out, strict=True) for part in pair]
        return {f"{name}_{at}": getattr(part, name) for at, part in enumerate(parts) for name in _STORED}

    def splits(self, context: Context, arrays: Arrays, scales: Sequence[Scale] | None = None) -> Splits:
        """`scales` are by default those that are saved with the analysis."""
        result = context.result
        stored = ([arrays[f"{name}_{at}"] for name in _STORED] for at in range(2 * SPLITS))
        parts = [
            Subsample(people, have, observed, errors, directions_of(result))
            for people, have, observed, errors in stored
        ]
        settings = split_settings(result, self.repeats, self.edge_scaling)
        scales = declared_scales(context.folder, result) if scales is None else scales
        return Splits.of(result, settings, parts, scales)


def finished_splits(context: Context) -> list[SplitsTask]:
    """The most thorough first."""
    return sorted(SplitsTask.finished(context), key=lambda task: (task.edge_scaling != "fold", -task.repeats))


def open_splits(
    folder: str | Path,
    repeats: int | None = None,
    edge_scaling: EdgeScaling | None = None,
    *,
    connectomes: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Splits:
    """Open the discovery and held-out splits that every search needs, computing and saving them if need be.

    Parameters
    ----------
    folder : str or Path
        A result's folder.
    repeats : int, default 10
        Of the cross-validation inside each part of a split.
    edge_scaling : {"fold", "cohort"}, optional
        By default the analysis's.
    connectomes : str or Path, optional
        Where the connectomes are, if they have moved or came from an array.
    jobs : int, optional
        How many cores to use. By default, all.
    scheduler : str, optional
        The address of a Dask cluster to compute them on. Participants' data are sent to it.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    Splits
        Its `restricted` requires or bans tests.
    """
    context = Context(folder, connectomes=connectomes, jobs=jobs, scheduler=scheduler, progress=progress)
    settings = split_settings(context.result, repeats, edge_scaling)
    task = SplitsTask(settings.repeats, settings.edge_scaling)
    return task.splits(context, task.run(context))
