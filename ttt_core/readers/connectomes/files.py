"""Which files a path stands for: one file, a folder's, or a zip's, read in place."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.readers.pipelines import PIPELINES, known

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".1d", ".dat")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
SUFFIXES = (*TEXT_SUFFIXES, ".npy", ".npz", ".mat", ".pconn.nii", ".ptseries.nii", *WORKBOOK_SUFFIXES)
FORMATS = "text (.txt, .csv, .tsv, .1D, .dat), Excel, .npy, .npz, .mat, .pconn.nii or .ptseries.nii"

_LEVELS_UP = 3  # folders in which a list of IDs is looked for
_SYSTEM = re.compile(r"(^|/)(\.[^./]|__macosx(/|$)|~\$|thumbs\.db$|desktop\.ini$)")
_DOCUMENT = re.compile(r"(^|/)(readme|licen[cs]e|changes|citation)[^/]*$|\.(json|md|html|pdf|log)$")


@dataclass(frozen=True)
class File:
    name: str
    """The path inside the folder or zip, with forward slashes."""
    open: Callable[[], IO[bytes]]


Ignored = list[tuple[str, str]]
"""(file, reason) pairs."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into a message that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(
            f"{name}: cannot be opened ({error.strerror}). Check that it is downloaded and readable."
        ) from error
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(name, error) from error


def damaged(name: str, cause: object) -> InputError:
    return InputError(f"{name}: the file is damaged or cut short ({cause}). Copy or export it again.")


def list_files(path: Path, stack: ExitStack) -> list[File] | None:
    """All in a folder or zip, sorted by name, or None for any other file. `stack` keeps a zip open."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    if not path.is_dir() and path.suffix.lower() != ".zip":
        return None
    return sorted(
        _walk(path.resolve()) if path.is_dir() else _members(path, stack), key=lambda file: file.name
    )


def on_disk(path: Path) -> File:
    return File(path.name, partial(_open, path))


def find_above(wanted: str, file: File, found: list[File], path: Path) -> File | None:
    """The nearest file of that name, beside `file` or above it: among those `found`, or just above `path`."""
    places = {str(folder / wanted).lower() for folder in PurePosixPath(file.name).parents}
    inside = sorted((one for one in found if one.name.lower() in places), key=lambda one: -len(one.name))
    outside = (
        on_disk(folder / wanted)
        for folder in path.absolute().parents[:_LEVELS_UP]
        if (folder / wanted).is_file()
    )
    return inside[0] if inside else next(outside, None)


def stamps(path: Path) -> dict[str, tuple[int, ...]]:
    """Each file that reading `path` could look at, with its `stamp`. None of them is opened."""
    inside = [file.name for file in _walk(path.resolve())] if path.is_dir() else [""]
    id_files = [one.id_file for one in PIPELINES if one.id_file]
    above = [folder / name for folder in path.absolute().parents[:_LEVELS_UP] for name in id_files]
    return {name: stamp(path / name) for name in inside} | {str(file): stamp(file) for file in above}


def stamp(path: Path) -> tuple[int, ...]:
    """What changes when a file does: two times in nanoseconds, its size and its number. Empty if absent."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def sift(path: Path, found: list[File], pattern: str | None) -> tuple[list[File], Ignored]:
    """The files that may be connectomes, and the rest."""
    judged = [(file, _why_ignored(file.name, pattern)) for file in found]
    files = [file for file, reason in judged if reason is None]
    if not files:
        remedy = f"No name matches the pattern {pattern!r}." if pattern else f"They must be {FORMATS}."
        raise InputError(f"{path.name}: no connectomes among its {len(found):,} files. {remedy}")
    return files, [(file.name, reason) for file, reason in judged if reason is not None]


def matches(name: str, pattern: str) -> bool:
    """Whether the glob fits the whole path or its end, in any letter case."""
    name, pattern = name.lower(), pattern.lower().replace("\\", "/").replace("**/", "*")
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"*/{pattern}")


def _why_ignored(name: str, pattern: str | None) -> str | None:
    lower = name.lower()
    if _SYSTEM.search(lower):
        return "hidden or system file"
    if _DOCUMENT.search(lower):
        return "sidecar or document"
    if pattern and not matches(name, pattern):
        return "outside the pattern"
    if not pattern and not lower.endswith(SUFFIXES):
        return "not a connectome format"
    if known("side_tables").search(lower):
        return "a pipeline's table of something else"
    return None


def _open(*path: Path | str) -> IO[bytes]:
    return Path(*path).open("rb")


def _walk(folder: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        with reading(error.filename):
            raise error

    real: dict[str, str] = {}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real[parent] = os.path.join(os.path.realpath(parent), "")  # noqa: PTH118 - pathlib is too slow here
        if parent != str(folder) and real[os.path.dirname(parent)].startswith(real[parent]):  # noqa: PTH120
            folders.clear()  # a link to a folder above would never end
            continue
        # A hidden folder (.git) is listed as one entry.
        names += [name for name in folders if name.startswith(".")]
        folders[:] = [name for name in folders if not name.startswith(".")]
        inside = "".join(f"{part}/" for part in Path(parent).parts[len(folder.parts) :])
        for name in names:
            yield File(inside + name, partial(_open, parent, name))


def open_archive(name: str, source: Path | IO[bytes], stack: ExitStack) -> zipfile.ZipFile:
    with reading(name):
        archive = stack.enter_context(zipfile.ZipFile(source))
    size = sum(member.file_size for member in archive.infolist())
    limits.check_limit(name, size, limits.MAX_ARCHIVE_BYTES, "bytes unpacked", "Split the cohort.")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError(f"{name}: the zip has a password. Unpack it and give the folder.")
    return archive


def _members(path: Path, stack: ExitStack) -> list[File]:
    archive = open_archive(path.name, path, stack)

    def unpack(member: zipfile.ZipInfo) -> IO[bytes]:
        remedy = "Unpack the zip and give the file or folder."
        limits.check_limit(member.filename, member.file_size, limits.MAX_TABLE_BYTES, "bytes", remedy)
        return io.BytesIO(archive.read(member))

    named = [(member.filename.replace("\\", "/"), member) for member in archive.infolist()]
    return [File(str(PurePosixPath(name)), partial(unpack, m)) for name, m in named if not name.endswith("/")]
