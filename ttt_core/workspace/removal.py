"""Deleting a study or an analysis, with everything that was derived from it."""

from contextlib import suppress

from ttt_core.base.errors import InputError
from ttt_core.base.paths import entry
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import Analysis, list_analyses, partial_folder
from ttt_core.workspace.cache import forget_results
from ttt_core.workspace.files import remove_folder
from ttt_core.workspace.results import load_result
from ttt_core.workspace.studies import StudyFile
from ttt_core.workspace.tasks import SECOND_STUDY, derived_from_study


def forget_job(job: jobs.Job) -> None:
    jobs.forget(job.id)
    if job.ranks_tests:
        remove_folder(partial_folder(job.analysis))


def delete_analysis(analysis: Analysis) -> None:
    for job in jobs.list_jobs():
        if job.analysis == analysis.id:
            forget_job(job)
    if analysis.study is None:  # otherwise the cache is the study's
        with suppress(InputError):
            forget_results(load_result(analysis.folder).provenance.inputs.connectomes.sha256)
    remove_folder(analysis.folder)


def delete_study(study_id: str) -> None:
    """The study itself goes last, so that an interrupted deletion can be repeated."""
    folder = entry("studies", study_id)
    try:
        digest = StudyFile.read(folder).connectomes.digest
    except (InputError, OSError):
        digest = None
    for _ in range(2):  # another tab can start a job for as long as the study is there
        for job in jobs.list_jobs():
            if study_id in (job.study, _second_study(job)):
                forget_job(job)
        for analysis in list_analyses():
            if analysis.study == study_id:
                delete_analysis(analysis)
            for path in derived_from_study(analysis.folder, study_id):
                path.unlink(missing_ok=True)
        forget_results(digest)
        remove_folder(folder)


def _second_study(job: jobs.Job) -> str | None:
    with suppress(InputError, OSError):
        return jobs.request_of(job).parameters.get(SECOND_STUDY)
    return None
