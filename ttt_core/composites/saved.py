"""Saved composites and declared scales, a file each, and composites' own permutation tests."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area, entry
from ttt_core.base.progress import Progress, silent
from ttt_core.composites.composite import Composite
from ttt_core.composites.refit import permutation_test
from ttt_core.composites.subscores import Scale
from ttt_core.results.result import Result
from ttt_core.workspace.analyses import Analysis, open_analysis, reopen_cohort
from ttt_core.workspace.files import read_json, write_json
from ttt_core.workspace.jobs import Request
from ttt_core.workspace.results import DERIVED, load_result

Saved = Composite | Scale
LONGEST_NAME = 80


def saved_composites(folder: Path, result: Result) -> list[Composite]:
    """By name, those whose tests the result has. `folder` is the analysis's, or the DIR of `ttt run`."""
    return [one for one in all_saved(folder, result) if isinstance(one, Composite) and fits(one, result)]


def saved_scales(folder: Path, result: Result) -> list[Scale]:
    """Likewise the published composites that were declared with their parts."""
    return [one for one in all_saved(folder, result) if isinstance(one, Scale) and fits(one, result)]


def all_saved(folder: Path, result: Result) -> list[Saved]:
    found = []
    for path in _home(folder, result).glob("saved-*.json"):
        try:
            stored = read_json(path)
            scale = "parts" in stored
            found.append(
                Scale(composite_from(stored["parts"]), stored["column"]) if scale else composite_from(stored)
            )
        except FileNotFoundError:  # another session has just deleted it
            continue
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged, or from a later release. Move it away.") from error
    return sorted(found, key=lambda one: one.name.casefold())


def fits(saved: Saved, result: Result) -> bool:
    return set(saved.tests) <= set(result.tests)


def named(saved: Any, name: str) -> Any:
    """The composite or scale under a tidied name."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"Give it a name of 1 to {LONGEST_NAME} ordinary characters.")
    if isinstance(saved, Scale):
        return replace(saved, parts=replace(saved.parts, name=name))
    return replace(saved, name=name)


def check_name_is_free(saved: Saved, others: list[Saved]) -> None:
    for other in others:
        if _file_name(other) == _file_name(saved) and other != saved:
            raise InputError(
                f"Another composite is already saved as '{other.name}'. Choose another name, or delete that "
                "one."
            )


def save_composite(folder: Path, result: Result, saved: Saved, name: str) -> None:
    """Never overwrites a different composite of the same name."""
    saved, home = named(saved, name), _home(folder, result)
    with FileLock(area("locks") / "composites"):
        check_name_is_free(saved, all_saved(folder, result))
        home.mkdir(mode=0o700, exist_ok=True)
        write_json(home / _file_name(saved), asdict(saved))


def delete_composite(folder: Path, result: Result, saved: Saved) -> None:
    (_home(folder, result) / _file_name(saved)).unlink(missing_ok=True)


def composite_from(stored: dict[str, Any]) -> Composite:
    """The inverse of `asdict` after a trip through JSON."""
    return Composite(tuple(map(tuple, stored["weights"])), stored["raw_points"], stored["name"])


def stored_test(folder: Path, result: Result, composite: Composite, permutations: int) -> pd.DataFrame | None:
    """The composite's permutation test, if it has been run."""
    path = _test_path(folder, result, composite, permutations)
    return pd.DataFrame(read_json(path)["table"]) if path.exists() else None


def run_test(
    folder: Path,
    result: Result,
    composite: Composite,
    permutations: int,
    connectomes: Path | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The stored permutation test, or else a new one, which is stored."""
    if (table := stored_test(folder, result, composite, permutations)) is None:
        cohort = reopen_cohort(result, connectomes, progress)
        table = permutation_test(result, cohort, composite, permutations, progress)
        path = _test_path(folder, result, composite, permutations)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        about = {"composite": asdict(nameless(composite)), "permutations": permutations}
        write_json(path, about | {"table": table.to_dict("list")})
    return table


def permutation_request(analysis: Analysis, composite: Composite, permutations: int) -> Request:
    arguments = {
        "analysis_id": analysis.id,
        "composite": asdict(nameless(composite)),
        "permutations": permutations,
    }
    title = "Test a composite against chance"
    return Request("composites.saved:permutation_job", arguments, title, analysis.study, analysis.id)


def permutation_job(
    analysis_id: str, composite: dict[str, Any], permutations: int, progress: Progress
) -> None:
    progress(0, "Preparing the connections")
    folder = open_analysis(analysis_id).folder
    run_test(folder, load_result(folder), composite_from(composite), permutations, progress=progress)


def _home(folder: Path, result: Result) -> Path:
    """In the study, so that its other analyses have them too; without one, where `ttt open` finds them."""
    if "study" in result.inputs and (study := entry("studies", result.inputs["study"])).is_dir():
        return study / "composites"
    return Path(folder).expanduser() / DERIVED


def _file_name(saved: Saved) -> str:
    return f"saved-{type(saved).__name__.lower()}-{content_hash(saved.name.casefold())[:16]}.json"


def nameless(composite: Composite) -> Composite:
    """Equal for composites that differ only in their names and the order of their members."""
    return Composite(tuple(sorted(composite.weights)), composite.raw_points)


def _test_path(folder: Path, result: Result, composite: Composite, permutations: int) -> Path:
    mark = content_hash(asdict(nameless(composite)))[:16]
    return Path(folder).expanduser() / DERIVED / f"composite-test-{result.key}-{mark}-{permutations}.json"
