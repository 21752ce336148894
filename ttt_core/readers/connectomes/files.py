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

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".1d", ".dat")
SUFFIXES = (*TEXT_SUFFIXES, ".npy", ".npz", ".mat", ".pconn.nii", ".ptseries.nii")
FORMATS = "text (.txt, .csv, .tsv, .1D, .dat), .npy, .npz, .mat, .pconn.nii or .ptseries.nii"

_SYSTEM = re.compile(r"(^|/)(\.[^./]|__macosx(/|$)|~\$|thumbs\.db$|desktop\.ini$)")
_DOCUMENT = re.compile(r"(^|/)(readme|licen[cs]e|changes|citation)[^/]*$|\.(json|md|html|pdf|log)$")
_BIDS_TABLE = re.compile(
    r"(^|/)(phenotype/[^/]*|participants)\.tsv$"
    r"|_(scans|sessions|events|dseg|motion|outliers|desc-confounds_[a-z]+)\.tsv$"
)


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


def list_files(path: Path, pattern: str | None, stack: ExitStack) -> tuple[list[File], Ignored]:
    """The files to read, sorted by name, and the rest. `stack` keeps a zip open."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    if path.is_dir():
        found = list(_walk(path))
    elif path.suffix.lower() == ".zip":
        found = _members(path, stack)
    else:
        return [File(path.name, partial(_open, path))], []
    judged = [(file, _why_ignored(file.name, pattern)) for file in sorted(found, key=lambda f: f.name)]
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
    if _BIDS_TABLE.search(lower):
        return "BIDS table"
    if not pattern and not lower.endswith(SUFFIXES):
        return "not a connectome format"
    return None


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _walk(folder: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        with reading(error.filename):
            raise error

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        # A hidden folder (.git) is listed as one entry, and a link to a folder above would never end.
        names += [name for name in folders if name.startswith(".")]
        real = here.resolve()
        folders[:] = [n for n in folders if n not in names and not real.is_relative_to((here / n).resolve())]
        for name in names:
            yield File((here / name).relative_to(folder).as_posix(), partial(_open, here / name))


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
