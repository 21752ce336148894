"""Slow work: one way to look it up, compute it, store it, and queue it as a job."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.progress import Progress, silent
from ttt_core.data.cohort import Cohort
from ttt_core.data.settings import METHOD_VERSION
from ttt_core.results.result import Result
from ttt_core.workspace import migrations
from ttt_core.workspace.jobs import Request
from ttt_core.workspace.reopening import reopen_cohort
from ttt_core.workspace.results import DERIVED, load_result
from ttt_core.workspace.store import Json, as_json, decode, from_json, open_arrays, read_json, write_arrays

SECOND_STUDY = "second_study"
"""The parameter by which a task names another study that it reads."""
Output = TypeVar("Output")
Arrays = dict[str, NDArray[Any]]
Step = Callable[[str, Callable[[], Arrays]], Arrays]
"""Given a step's name and how to compute it: its arrays, which an interrupted run may have left."""


def afresh(name: str, compute: Callable[[], Arrays]) -> Arrays:
    """The `Step` that keeps nothing."""
    return compute()


class Context:
    """The folder of the analysis or study that a task makes or adds to, and how it may run.

    `result` saves loading it again. `connectomes` is their new place, if they have moved.
    """

    def __init__(
        self,
        folder: str | Path,
        result: Result | None = None,
        *,
        connectomes: str | Path | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> None:
        self.folder, self._result, self._connectomes = Path(folder).expanduser(), result, connectomes
        self.jobs, self.scheduler, self.progress = jobs, scheduler, progress

    @cached_property
    def result(self) -> Result:
        return self._result or load_result(self.folder)

    @cached_property
    def cohort(self) -> Cohort:
        """The result's sample with its edges."""
        return reopen_cohort(self.result, self._connectomes, self.progress)


class Task(ABC, Generic[Output]):
    """A frozen dataclass of parameters, with a `compute`. `commands.worker` lists every kind."""

    name: ClassVar[str]
    """Stored jobs and files go by it, so it never changes."""
    first_step: ClassVar[str] = "Preparing the connections"

    @property
    @abstractmethod
    def title(self) -> str:
        """What the list of jobs calls it."""

    @abstractmethod
    def compute(self, context: Context) -> Output: ...

    @abstractmethod
    def stored(self, context: Context) -> Output | None: ...

    @abstractmethod
    def store(self, context: Context, output: Output) -> None: ...

    def run(self, context: Context) -> Output:
        """What is stored, or else what is now computed and stored."""
        if (output := self.stored(context)) is None:
            context.progress(0, self.first_step)
            output = self.compute(context)
            self.store(context, output)
        return output

    def request(self, analysis: str, study: str | None, scheduler: str | None = None) -> Request:
        """The job that runs this task on the analysis with that ID, for `jobs.submit`."""
        return Request(self.name, as_json(self), self.title, study, analysis, scheduler)


@dataclass(frozen=True)
class _Header:
    method: int
    parameters: Json


class DerivedTask(Task[Arrays]):
    """A task whose arrays are kept beside the result, and can always be computed again.

    They count for the very result that they came from, unless an earlier method than that result's made them.
    """

    def store(self, context: Context, output: Arrays) -> None:
        header = _Header(METHOD_VERSION, as_json(self))
        write_arrays(context.folder / DERIVED / f"{self._stem(context)}.npz", header, output)
        shutil.rmtree(self._steps_folder(context), ignore_errors=True)

    def steps(self, context: Context) -> Step:
        """For `compute`: it keeps each finished step until the task is stored, so that a rerun resumes."""
        folder = self._steps_folder(context)

        def step(name: str, compute: Callable[[], Arrays]) -> Arrays:
            path = folder / f"{name}.npz"
            with suppress(InputError, OSError):
                return _read_arrays(path)
            arrays = compute()
            with suppress(OSError):  # a step that cannot be kept costs only time
                folder.parent.mkdir(mode=0o700, exist_ok=True)
                write_arrays(path, {}, arrays, durable=False)
            return arrays

        return step

    def _stem(self, context: Context) -> str:
        return f"{self.name}-{context.result.key}-{content_hash(as_json(self))[:16]}"

    def _steps_folder(self, context: Context) -> Path:
        """Exports leave out whatever starts with a dot."""
        return context.folder / DERIVED / f".{self._stem(context)}-steps-{METHOD_VERSION}"

    def stored(self, context: Context) -> Arrays | None:
        with suppress(InputError, FileNotFoundError):
            if path := self.finished(context).get(self):
                return _read_arrays(path)
        return None

    @classmethod
    def finished(cls, context: Context) -> dict[Self, Path]:
        """The tasks of this kind that have been run on the result, and their files, oldest first."""
        found = {}
        paths = (context.folder / DERIVED).glob(f"{cls.name}-{context.result.key}-*")
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns):
            with suppress(ValueError, FileNotFoundError):  # a damaged file is as good as none
                if (header := _read_header(path)).method >= context.result.provenance.method:
                    found[from_json(header.parameters, cls)] = path
        return found


def derived_from_study(folder: Path, study_id: str) -> Iterator[Path]:
    """The files of another study's analysis that hold something of this one."""
    for path in (folder / DERIVED).glob("*.npz"):
        with suppress(ValueError, FileNotFoundError):
            if _read_header(path).parameters.get(SECOND_STUDY) == study_id:
                yield path


def _read_header(path: Path) -> _Header:
    """Format 1 kept permutation tests as JSON, and splits with no header."""
    upgrade = partial(migrations.derived, path)
    if path.suffix == ".json":
        return read_json(path, _Header, upgrade)
    with open_arrays(path) as stored:
        return decode(
            stored["about"].tobytes() if "about" in stored else b'{"format": 1}', _Header, path, upgrade
        )


def _read_arrays(path: Path) -> Arrays:
    if path.suffix == ".json":
        return {name: np.array(values) for name, values in _read_header(path).parameters["table"].items()}
    with open_arrays(path) as stored:
        return {name: stored[name] for name in stored if name not in ("about", "format")}
