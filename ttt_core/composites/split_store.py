"""The splits of a saved analysis: finding them, computing them, and the job that does so."""

import zipfile
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ttt_core.base.progress import Progress, silent
from ttt_core.composites.splits import (
    SPLITS,
    Splits,
    check_splittable,
    directions_of,
    run_splits,
    split_settings,
)
from ttt_core.composites.subsample import Subsample
from ttt_core.data.settings import EdgeScaling, Settings
from ttt_core.results.result import Result
from ttt_core.workspace.analyses import Analysis, open_analysis, reopen_cohort
from ttt_core.workspace.files import FORMAT, replacing
from ttt_core.workspace.jobs import Request
from ttt_core.workspace.results import DERIVED, load_result

_STORED = ("people", "have", "observed", "errors")


def splits_path(folder: Path, result: Result, settings: Settings) -> Path:
    return folder / DERIVED / f"splits-{result.key}-{settings.edge_scaling}-{settings.repeats}.npz"


def finished_settings(folder: Path, result: Result) -> list[Settings]:
    """Those with which the split job has been run, the most thorough first."""
    found = []
    for scaling in get_args(EdgeScaling):
        paths = (folder / DERIVED).glob(f"splits-{result.key}-{scaling}-*.npz")
        counts = [int(text) for path in paths if (text := path.stem.rpartition("-")[2]).isdecimal()]
        found += [split_settings(result, repeats, scaling) for repeats in sorted(counts, reverse=True)]
    return found


def stored_splits(folder: Path, result: Result, settings: Settings) -> Splits | None:
    """None where the file is absent, damaged or of another format: it can always be computed again."""
    directions = directions_of(result)
    try:
        with (
            splits_path(folder, result, settings).open("rb") as file,
            np.load(file, allow_pickle=False) as stored,
        ):
            if stored["format"] != FORMAT:
                return None
            parts = [
                Subsample(**{name: stored[f"{name}_{number}"] for name in _STORED}, directions=directions)
                for number in range(2 * SPLITS)
            ]
    except (FileNotFoundError, zipfile.BadZipFile, ValueError, KeyError, EOFError):
        return None
    return Splits.of(result, settings, parts)


def open_splits(
    folder: str | Path,
    repeats: int | None = None,
    edge_scaling: EdgeScaling | None = None,
    *,
    connectomes: Path | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Splits:
    """The splits of the result in this folder, computed and saved there if need be.

    repeats: inside each part, 10 by default. edge_scaling: the analysis's by default.
    connectomes: their new place, if they have moved.
    """
    folder = Path(folder).expanduser()
    result = load_result(folder)
    settings = split_settings(result, repeats, edge_scaling)
    if splits := stored_splits(folder, result, settings):
        return splits
    check_splittable(result, settings)
    (folder / DERIVED).mkdir(mode=0o700, exist_ok=True)
    cohort = reopen_cohort(result, connectomes, progress)
    splits = run_splits(result, cohort, settings, jobs=jobs, progress=progress)
    parts = [part for pair in zip(splits.discovery, splits.held_out, strict=True) for part in pair]
    arrays: dict[str, Any] = {
        f"{name}_{number}": getattr(part, name) for number, part in enumerate(parts) for name in _STORED
    }
    with replacing(splits_path(folder, result, settings)) as file:
        np.savez(file, allow_pickle=False, format=FORMAT, **arrays)
    return splits


def splits_request(analysis: Analysis, settings: Settings) -> Request:
    arguments = {
        "analysis_id": analysis.id,
        "repeats": settings.repeats,
        "edge_scaling": settings.edge_scaling,
    }
    title = f"Prepare the searches of {analysis.name}"
    return Request("composites.split_store:split_job", arguments, title, analysis.study, analysis.id)


def split_job(analysis_id: str, repeats: int, edge_scaling: EdgeScaling, progress: Progress) -> None:
    progress(0, "Preparing the connections")
    open_splits(open_analysis(analysis_id).folder, repeats, edge_scaling, progress=progress)
