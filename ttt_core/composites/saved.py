"""Saved composites and declared scales, a file each. A file names its tests by their columns."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from ttt_core.base.changes import StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area, entry
from ttt_core.composites.composite import Composite
from ttt_core.composites.subscores import Scale
from ttt_core.results.result import Result
from ttt_core.workspace import migrations
from ttt_core.workspace.reopening import columns_of_tests
from ttt_core.workspace.results import DERIVED
from ttt_core.workspace.store import read_json, write_json
from ttt_core.workspace.studies import Setup, setup_now

Saved = Composite | Scale
LONGEST_NAME = 80
_IN_STUDY = "composites"


def saved_composites(folder: Path, result: Result) -> list[Composite]:
    """By name, those whose tests the result has. `folder` is the analysis's, or the DIR of `ttt run`."""
    return [one for one in all_saved(folder, result) if isinstance(one, Composite) and fits(one, result)]


def declared_scales(folder: Path, result: Result) -> list[Scale]:
    """Also those of which the result has only some tests."""
    return [one for one in all_saved(folder, result) if isinstance(one, Scale)]


def all_saved(folder: Path, result: Result) -> list[Saved]:
    """With their tests under the names that this result shows."""
    found: list[Any] = []
    names = {column: name for name, column in columns_of_tests(result).items()}
    # One test's label may be another's column, and must not pass for it.
    names = {name: f"{name} (not analysed)" for name in names.values()} | names
    setup = setup_now(result.study) or Setup()
    names |= {old: names[now] for old in setup.renamed_tests if (now := setup.column_now(old)) in names}
    upgrade = partial(migrations.saved_composite, setup.labels_of_format_1)
    for kind in Composite, Scale:
        for path in _home(folder, result).glob(f"saved-{kind.__name__.lower()}-*.json"):
            try:
                found.append(_with_names(read_json(path, kind, upgrade), names))
            except FileNotFoundError:  # another session has just deleted it
                continue
            except InputError as error:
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
        write_json(home / _file_name(saved), _with_names(saved, columns_of_tests(result)))


def write_into_study(folder: Path, saved: Saved) -> None:
    """For a study that is still being made in `folder`. The tests go by their columns."""
    (folder / _IN_STUDY).mkdir(mode=0o700, exist_ok=True)
    write_json(folder / _IN_STUDY / _file_name(saved), saved)


def delete_composite(folder: Path, result: Result, saved: Saved) -> None:
    """Never a different composite that has taken its name."""
    with FileLock(area("locks") / "composites"):
        if saved not in all_saved(folder, result):
            raise StudyChanged(f"'{saved.name}' was deleted or replaced")
        (_home(folder, result) / _file_name(saved)).unlink()


def _with_names(saved: Any, names: Mapping[str, str]) -> Any:
    if isinstance(saved, Scale):
        return Scale(_with_names(saved.parts, names), saved.column and names.get(saved.column, saved.column))
    return replace(saved, weights=tuple((names.get(test, test), weight) for test, weight in saved.weights))


def _home(folder: Path, result: Result) -> Path:
    """In the study, so that its other analyses have them too; without one, where `ttt open` finds them."""
    if result.study and (study := entry("studies", result.study)).is_dir():
        return study / _IN_STUDY
    return Path(folder).expanduser() / DERIVED


def _file_name(saved: Saved) -> str:
    return f"saved-{type(saved).__name__.lower()}-{content_hash(saved.name.casefold())[:16]}.json"
