"""Writing so that a crash or a full disk leaves the old file or the new one, never half of either."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from ttt_core.base.errors import InputError
from ttt_core.base.paths import area

FORMAT = 1
"""The version of everything that is stored. See docs/storage.md."""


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
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any], durable: bool = True) -> None:
    with replacing(path, durable) as file:
        file.write(json.dumps({"format": FORMAT} | content, indent=2, ensure_ascii=False).encode())


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(path.read_bytes(), path)


def parse_json(data: bytes, path: Path) -> dict[str, Any]:
    """What `write_json` wrote, unless it is damaged or a later release wrote it."""
    try:
        content = json.loads(data)
        version = int(content.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or was not written by this program.") from error
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this release reads up to format {FORMAT}. "
            "Upgrade Testing the Tests to open it."
        )
    return content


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
            staged.rename(path)


def remove_folder(path: Path) -> None:
    """The folder vanishes at once, so that an interrupted removal leaves nothing half there."""
    with scratch() as folder, suppress(FileNotFoundError):
        path.rename(folder / "old")


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder in the workspace for the length of a task. Those of killed processes are cleared here too."""
    for left in area("scratch").iterdir():
        owner = left.name.partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        None, f"{os.getpid()}-", area("scratch"), ignore_cleanup_errors=True
    ) as name:
        yield Path(name)
