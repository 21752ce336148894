"""Writing so that a crash or a full disk leaves the old file or the new one, never half of either."""

import gc
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

import psutil

from ttt_core.base.paths import area

Outcome = TypeVar("Outcome")
_PATIENCE = 5.0 if sys.platform == "win32" else 0.0  # seconds


def patiently(action: Callable[[], Outcome]) -> Outcome:
    """Windows denies access to a file for the moment in which another process reads or replaces it."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def move(source: Path, target: Path) -> None:
    patiently(lambda: source.replace(target))


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file, open to its owner alone, that takes the place of `path` once it is whole."""
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        move(Path(temporary), path)
    finally:
        Path(temporary).unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that appears as `path` once it is whole, unless `path` has appeared meanwhile."""
    with scratch() as folder:
        staged = folder / "new"
        staged.mkdir(mode=0o700)
        yield staged
        for file in staged.rglob("*"):
            if file.is_file():
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
        if not path.exists():
            move(staged, path)


def remove_folder(path: Path) -> None:
    """The folder vanishes at once, so that an interrupted removal leaves nothing half there."""
    with scratch() as folder, suppress(FileNotFoundError):
        if sys.platform == "win32":  # which moves a mapped file, but not a folder that holds one
            for mapped in path.glob("*.npy"):
                move(mapped, folder / mapped.name)
        move(path, folder / "old")


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder in the workspace for the length of a task. Those of killed processes are cleared here too."""
    for left in area("scratch").iterdir():
        owner = left.name.partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            _clear(left)
    folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=area("scratch")))
    try:
        yield folder
    finally:
        _clear(folder)


def _clear(folder: Path) -> None:
    if sys.platform == "win32":  # which cannot delete a mapped file now, but can once its last user lets go
        for mapped in folder.rglob("*.npy"):
            gc.collect()  # a finished computation's cycles may be that user
            with suppress(OSError):
                os.close(os.open(mapped, os.O_RDONLY | os.O_TEMPORARY))
    shutil.rmtree(folder, ignore_errors=True)
