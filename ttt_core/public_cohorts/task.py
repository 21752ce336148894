"""Fetching a public cohort, as a task that ends in a study."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.base.paths import area, entry
from ttt_core.base.progress import Progress, part_of
from ttt_core.base.wording import counted
from ttt_core.networks import shen
from ttt_core.public_cohorts.catalogue import COHORTS, PublicCohort, address
from ttt_core.public_cohorts.study import import_cohort
from ttt_core.workspace.files import remove_folder
from ttt_core.workspace.jobs import NO_ANALYSIS, Request
from ttt_core.workspace.studies import Study, open_study
from ttt_core.workspace.tasks import Context, Task

_DOWNLOAD_SHARE = 0.85


@dataclass(frozen=True)
class FetchTask(Task[Study]):
    """Download one of `COHORTS`, or take it from a `folder` that was downloaded by other means."""

    name = "fetch"
    first_step = "Looking for the files"
    cohort: str
    folder: str | None = None

    @property
    def title(self) -> str:
        return f"{'Read' if self.folder else 'Download'} {COHORTS[self.cohort].name}"

    def job(self) -> Request:
        return self.request(NO_ANALYSIS, self.cohort)

    def stored(self, context: Context) -> Study | None:
        return open_study(self.cohort) if entry("studies", self.cohort).exists() else None

    def compute(self, context: Context) -> Study:
        cohort = COHORTS[self.cohort]
        with FileLock(area("locks") / cohort.id):  # a command and a job may both be at it
            if study := self.stored(context):
                return study
            if self.folder:
                notes = ["The files came from a folder on this computer."]
                return import_cohort(cohort, Path(self.folder), notes, context.progress)
            return _download_and_import(cohort, context.progress)

    def store(self, context: Context, output: Study) -> None:
        """The study has stored itself, and holds all that it needs of the download."""
        remove_folder(entry("downloads", self.cohort))


def what_is_contacted(cohort: PublicCohort) -> str:
    """For the user to read before agreeing to a download."""
    sentence = f"The connectomes and tables come from {urlsplit(address()).netloc}"
    if cohort.atlas:
        sentence += f", and the Shen-268 atlas (0.4 MB) if need be from {urlsplit(shen.address()).netloc}"
    return f"{sentence}. None of your data is sent."


def _download_and_import(cohort: PublicCohort, progress: Progress) -> Study:
    from ttt_core.public_cohorts.download import download  # its libraries would slow the first page down

    folder = entry("downloads", cohort.id)
    lacking = download(cohort, folder, part_of(progress, 0, _DOWNLOAD_SHARE))
    if cohort.atlas:
        with suppress(InputError):  # the networks' names will say that they had to do without
            shen.fetch_shen_volume()
    notes = [f"The files were downloaded from {address()}."]
    if lacking:
        notes.append(
            f"{counted(len(lacking), 'file')} could not be had, being missing or cut short on the server. "
            "Whoever lacks a run is listed among those left out."
        )
    return import_cohort(cohort, folder, notes, part_of(progress, _DOWNLOAD_SHARE, 1))
