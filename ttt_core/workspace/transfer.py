"""A study with its analyses, or with one of them, as a single file that another workspace can import."""

import hashlib
import re
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_ARCHIVE_BYTES, check_limit
from ttt_core.base.mapped import each_row
from ttt_core.base.paths import entry
from ttt_core.base.progress import Progress, silent
from ttt_core.data.cohort import Connectomes
from ttt_core.workspace.analyses import ABOUT_FILE, About, list_analyses, open_analysis
from ttt_core.workspace.files import move, new_folder, scratch
from ttt_core.workspace.outputs import output_file
from ttt_core.workspace.results import load_result, save_result
from ttt_core.workspace.store import decode, encode, read_json, write_json
from ttt_core.workspace.studies import DEMOS, STUDY_FILE, StudyFile, open_study, read_study, study_names

SUFFIX = ".ttt"
_MANIFEST = "manifest.json"
_UNZIP_ERRORS = zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError
# Plain parts only: no drive, no backslash, and nothing that starts with a dot.
_MEMBER = re.compile(r"(study|analyses/[a-z0-9]{1,40})(/[^/\\:.\0][^/\\:\0]*)+")


@dataclass(frozen=True)
class _Manifest:
    id: str
    study: str | None = None
    """The ID of the study that comes with an analysis."""


def study_of(item: str) -> str | None:
    """An analysis travels with its study, which has its composites and the edges for its controls."""
    studies = study_names()
    study = item if item in studies else open_analysis(item).study
    return study if study in studies else None


def exported_files(item: str) -> dict[str, Path]:
    """For a study's or an analysis's ID: each file's name in the archive, and where it is."""
    study = study_of(item)
    folders = {"study": open_study(study).folder} if study else {}
    folders |= {f"analyses/{one.id}": one.folder for one in list_analyses() if item in (one.id, one.study)}
    found = {
        f"{name}/{path.relative_to(folder).as_posix()}": path
        for name, folder in folders.items()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    return {name: path for name, path in found.items() if _MEMBER.fullmatch(name)}


def export(item: str, file: IO[bytes], progress: Progress = silent) -> None:
    """Uncompressed, because edges barely shrink."""
    files = exported_files(item)
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, encode(_Manifest(item, study_of(item))))
        for count, (name, path) in enumerate(files.items()):
            progress(count / len(files), "Writing the file")
            archive.write(path, name)


def export_to(item: str, path: Path, progress: Progress = silent) -> None:
    """It replaces only an export of the same item: another's may be the last copy of a study."""

    def is_earlier_export(path: Path) -> bool:
        with zipfile.ZipFile(path) as archive:
            return decode(archive.read(_MANIFEST), _Manifest, path).id == item

    with output_file(path, is_earlier_export) as file:
        export(item, file, progress)


def import_file(file: Path | IO[bytes], name: str, progress: Progress = silent) -> str:
    """Add what `export` wrote, and return its ID. What is here already is never replaced: a copy is added."""
    with scratch() as staged:
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = decode(archive.read(_MANIFEST), _Manifest, Path(name))
                _unpack(archive, name, staged, progress)
        except _UNZIP_ERRORS as error:
            raise InputError(f"{name} is damaged, or is not an exported study. Export it again.") from error
        progress(1, "Checking the contents")
        item = manifest.study or manifest.id
        moves = [*_staged_study(staged / "study", item, name)]
        study_id = moves[0][1].name if moves else None
        moves += [_staged_analysis(folder, study_id, item) for folder in sorted(staged.glob("analyses/*"))]
        if not moves:
            raise InputError(f"{name} holds no study and no analysis. Export it again.")
        for source, target in moves:
            with new_folder(target) as folder:
                for path in source.iterdir():
                    move(path, folder / path.name)
    return moves[0 if manifest.id == item else -1][1].name


def _unpack(archive: zipfile.ZipFile, name: str, folder: Path, progress: Progress) -> None:
    members = [
        member for member in archive.infolist() if member.filename != _MANIFEST and not member.is_dir()
    ]
    if not all(_MEMBER.fullmatch(member.filename) for member in members):
        raise InputError(f"{name} holds files that no exported study has, so it was not imported.")
    total = sum(member.file_size for member in members)
    check_limit(name, total, MAX_ARCHIVE_BYTES, "bytes", "Export a smaller study.")
    if total > shutil.disk_usage(folder).free:
        raise InputError(f"{name} needs {total / 1e9:.1f} GB, and the disk has less. Free some space.")
    for count, member in enumerate(members):
        progress(count / len(members), "Unpacking")
        archive.extract(member, folder)


def _staged_study(folder: Path, item: str, name: str) -> Iterator[tuple[Path, Path]]:
    if not folder.is_dir():
        return
    if not (folder / STUDY_FILE).is_file():
        raise InputError(f"{name} lacks the study's description. Export it again.")
    if not _has_its_digest(read_study(folder, item).connectomes):  # cached results are filed under it
        raise InputError(
            f"{name}: the connectomes are not those that the study was saved with. Export it again."
        )
    # Visitors may see the demo, so nothing may pose as it.
    if item in DEMOS or entry("studies", item).exists():
        stored = StudyFile.read(folder)
        write_json(folder / STUDY_FILE, replace(stored, name=f"{stored.name} (imported)"))
        item = secrets.token_hex(6)
    yield folder, entry("studies", item)


def _has_its_digest(connectomes: Connectomes) -> bool:
    digest = hashlib.sha256()
    for row in each_row(connectomes.edges, range(len(connectomes.edges))):
        digest.update(row.tobytes())
    return digest.hexdigest() == connectomes.digest


def _staged_analysis(folder: Path, study_id: str | None, item: str) -> tuple[Path, Path]:
    result, about = load_result(folder), read_json(folder / ABOUT_FILE, About)
    if result.study != study_id:
        inputs = replace(result.provenance.inputs, study=study_id)
        save_result(replace(result, provenance=replace(result.provenance, inputs=inputs)), folder)
    write_json(folder / ABOUT_FILE, replace(about, study=study_id))
    is_copy = study_id not in (None, item) or entry("analyses", folder.name).exists()
    return folder, entry("analyses", secrets.token_hex(8) if is_copy else folder.name)
