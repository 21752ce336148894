"""Making a map once, and finding it again."""

from pathlib import Path
from typing import Any

from ttt_core.base.names import find_name
from ttt_core.base.progress import Progress, silent
from ttt_core.brain_map.pattern import compute
from ttt_core.brain_map.record import BrainMap, Score, name_of
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import check_composite
from ttt_core.composites.saved import composite_from
from ttt_core.results.result import Result
from ttt_core.workspace.analyses import Analysis, open_analysis, reopen_cohort
from ttt_core.workspace.derived import derived_path, load_arrays, save_arrays
from ttt_core.workspace.jobs import Request
from ttt_core.workspace.results import load_result


def run_brain_map(
    folder: str | Path,
    score: Score,
    network: str,
    *,
    connectomes: Path | None = None,
    progress: Progress = silent,
) -> BrainMap:
    """The map of a test or composite in one network. It is computed once and kept in the result's folder.

    connectomes: their new place, if they have moved.
    """
    folder = Path(folder).expanduser()
    result = load_result(folder)
    network = find_name(result.network_names, network, str(folder), "network")
    if isinstance(score, str):
        score = find_name(result.tests, score, str(folder), "test")
    else:
        check_composite(result, score)
    if found := stored_map(folder, result, score, network):
        return found
    about, cohort = _about(score, network), reopen_cohort(result, connectomes, progress)
    arrays = compute(
        cohort, result, composite_from(about["score"]), result.network_names.index(network), progress
    )
    save_arrays(derived_path(folder, "map", result, about), about, arrays)
    return BrainMap(result, score, network, **arrays)


def stored_map(folder: Path, result: Result, score: Score, network: str) -> BrainMap | None:
    stored = load_arrays(derived_path(folder, "map", result, _about(score, network)))
    return BrainMap(result, score, network, **stored[1]) if stored else None


def map_request(analysis: Analysis, score: Score, network: str) -> Request:
    arguments = {"analysis_id": analysis.id} | _about(score, network)
    title = f"Map {name_of(score)} in {network}"
    return Request("brain_map.running:map_job", arguments, title, analysis.study, analysis.id)


def map_job(analysis_id: str, score: dict[str, Any], network: str, progress: Progress) -> None:
    run_brain_map(open_analysis(analysis_id).folder, composite_from(score), network, progress=progress)


def _about(score: Score, network: str) -> dict[str, Any]:
    """All that the map depends on. A test is a composite of one."""
    composite = Composite(((score, 1),)) if isinstance(score, str) else score
    weights = {"weights": sorted(composite.weights), "raw_points": composite.raw_points, "name": ""}
    return {"score": weights, "network": network}
