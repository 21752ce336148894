"""Writing in the user's own folders, where only a file that this program wrote may be replaced.

Such a file is known by its content, so one that was copied, or is from an earlier release, is known too.
"""

import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.workspace.files import move, replacing

IsOurs = Callable[[Path], bool]
"""Whether this program wrote the file. It may raise on a file of another kind."""


def is_ours(path: Path, recognise: IsOurs) -> bool:
    try:
        return path.is_file() and recognise(path)
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        return False


def refuse_to_replace(folder: Path, files: Mapping[str, IsOurs]) -> None:
    """Raise if any of these names is taken by something that is not ours."""
    for name, recognise in files.items():
        if os.path.lexists(path := folder / name) and not is_ours(path, recognise):
            raise InputError(
                f"{path} is in the way. It is not an earlier version of what is being written, or it has "
                "been edited since, so nothing was replaced. Rename it, or write somewhere else."
            )


@contextmanager
def output_file(path: Path, recognise: IsOurs) -> Iterator[IO[bytes]]:
    """`replacing`, for a path that the user chose."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Check the path.")
    refuse_to_replace(path.parent, {path.name: recognise})
    with replacing(path) as file:
        yield file
        refuse_to_replace(path.parent, {path.name: recognise})


@contextmanager
def output_files(
    folder: Path, files: Mapping[str, IsOurs], outdated: Callable[[], Iterable[Path]] = tuple
) -> Iterator[Path]:
    """A place to write these files, which then all appear in `folder` as the `outdated` go, or none does.

    Writers to one folder take turns. The first file goes first and arrives last, and all old files go before
    any new one arrives, so that even a power cut cannot leave a mixture that looks whole.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    work = folder / ".ttt-writing"
    with FileLock(folder / ".ttt-lock", mode=0o600), ExitStack() as finish:
        refuse_to_replace(folder, files)
        shutil.rmtree(work, ignore_errors=True)  # a killed process's
        finish.callback(shutil.rmtree, work, ignore_errors=True)
        work.mkdir(mode=0o700)
        yield work
        refuse_to_replace(folder, files)
        old = dict.fromkeys([*(folder / name for name in files if (folder / name).exists()), *outdated()])
        moves = [(path, work / f".old-{number}") for number, path in enumerate(old)]
        moves += [(work / name, folder / name) for name in reversed(list(files))]
        with ExitStack() as undo:  # Windows cannot move a file that is open in a spreadsheet
            for source, target in moves:
                move(source, target)
                undo.callback(move, target, source)
            undo.pop_all()


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def has_header(*headers: str) -> IsOurs:
    """Knows a CSV file by its exact first line."""
    return lambda path: start_of(path).splitlines()[0].decode() in headers
