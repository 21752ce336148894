"""Analyses in the workspace: how they start, and where they are kept."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area, entry
from ttt_core.base.wording import counted, listed
from ttt_core.data.settings import METHOD_VERSION, Settings
from ttt_core.results.analysis import analyse
from ttt_core.results.result import Result
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.files import new_folder, remove_folder, replacing
from ttt_core.workspace.jobs import ANALYSIS, Job, Request, request_of
from ttt_core.workspace.reopening import choices_as_analysed, uses_set_aside
from ttt_core.workspace.results import DERIVED, RESULT_FILE, load_result, save_result
from ttt_core.workspace.store import as_json, from_json, read_json, write_json
from ttt_core.workspace.studies import Setup, Study, open_study, study_lock
from ttt_core.workspace.tasks import Context, Task

ABOUT_FILE = "analysis.json"


@dataclass(frozen=True)
class About:
    """What `analysis.json` holds."""

    name: str
    created: float
    study: str | None
    """None for a result that was opened from a folder."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """A phrase on each topic in which analyses can differ."""
    setup: Setup | None = None
    """The study as it was saved when the analysis was started."""


@dataclass(frozen=True, kw_only=True)
class Analysis(About):
    """A finished analysis. Its folder is one that the commands take as DIR."""

    id: str

    @property
    def folder(self) -> Path:
        return entry("analyses", self.id)


@dataclass(frozen=True)
class AnalysisTask(Task[Result]):
    """Rank the tests of a study as `setup` has it, which need not be as it is saved."""

    name = ANALYSIS
    study_id: str
    setup: Setup
    settings: Settings
    saved: Setup | None = None

    @property
    def title(self) -> str:
        return f"Rank the tests of {open_study(self.study_id).name}"

    def compute(self, context: Context) -> Result:
        study = replace(open_study(self.study_id), **vars(self.setup))
        return analyse(
            study.prepared(),
            self.settings,
            scheduler=context.scheduler,
            cache=cache_for(study.connectomes),
            progress=context.progress,
            on_partial=lambda part: save_result(part, partial_folder(context.folder.name), durable=False),
        )

    def stored(self, context: Context) -> Result | None:
        return context.result if context.folder.is_dir() else None

    def store(self, context: Context, output: Result) -> None:
        with new_folder(context.folder) as folder:
            save_result(output, folder)
            _describe(folder, open_study(self.study_id).name, output, self.study_id, self.saved)
        remove_folder(partial_folder(context.folder.name))


def analysis_request(study: Study, settings: Settings, scheduler: str | None = None) -> Request:
    """The job that analyses the study as it is given here. The same analysis always has the same ID."""
    analysis_id = content_hash(METHOD_VERSION, study.modelled_revision, vars(settings))[:16]
    task = AnalysisTask(study.id, study.setup, settings, open_study(study.id).setup)
    return task.request(analysis_id, study.id, scheduler)


def request_without(result: Result, column: str) -> Request:
    """The job that repeats a study's analysis with the differences between this column's levels removed."""
    study = open_study(str(result.study))
    own = choices_as_analysed(result, study)
    choices = replace(own, covariates=(*own.covariates, column), categories=(*own.categories, column))
    return analysis_request(replace(study, choices=choices, networks=result.networks), result.settings)


def why_not_resumable(job: Job) -> str | None:
    """Why a stopped job could not end well, or would analyse a study that is no more."""
    if job.refused:
        return "It would stop at the same point again."
    if not job.ranks_tests:
        return None if job.makes_study or is_finished(job.analysis) else "Its analysis no longer exists."
    try:
        task = from_json(request_of(job).parameters, AnalysisTask)
        now = open_study(task.study_id).setup
    except (InputError, FileNotFoundError):
        return "Its study no longer exists."
    # Format 1 did not record the saved study.
    then = task.saved or replace(task.setup, choices=now.choices, networks=now.networks)
    return None if then.modelled == now.modelled else "The study has changed since it was started."


def partial_folder(analysis_id: str) -> Path:
    """Where a running analysis keeps its result so far."""
    return entry("partial", analysis_id)


def add_analysis(source: Path) -> Analysis:
    """Copy into the workspace what `ttt run --out` and the other commands wrote."""
    source = source.expanduser()
    result = load_result(source)
    analysis_id = content_hash(result.key, as_json([result.provenance, result.measures]))[:16]
    with new_folder(entry("analyses", analysis_id)) as folder:
        shutil.copyfile(source / RESULT_FILE, folder / RESULT_FILE)
        mark = " (simulated)" if result.simulated else ""
        _describe(folder, f"{source.resolve().name}{mark}", result)
    analysis = open_analysis(analysis_id)
    for path in (source / DERIVED).glob("*"):
        if path.is_file() and not (copy := analysis.folder / DERIVED / path.name).exists():
            copy.parent.mkdir(exist_ok=True)
            with replacing(copy) as file:
                file.write(path.read_bytes())
    return analysis


def open_analysis(analysis_id: str) -> Analysis:
    return Analysis(**vars(_read_about(analysis_id)), id=analysis_id)


def rename_analysis(analysis_id: str, name: Change) -> None:
    with study_lock():
        about = _read_about(analysis_id)
        about = replace(about, name=name.onto(about.name, "this analysis's name"))
        write_json(entry("analyses", analysis_id) / ABOUT_FILE, about)


def _read_about(analysis_id: str) -> About:
    try:
        return read_json(entry("analyses", analysis_id) / ABOUT_FILE, About)
    except FileNotFoundError:
        raise InputError("This analysis no longer exists.") from None


def is_finished(analysis_id: str) -> bool:
    return entry("analyses", analysis_id).is_dir()


def list_analyses() -> list[Analysis]:
    """Newest first. One that cannot be read is listed too, and says why on opening."""
    found = []
    for folder in area("analyses").glob(f"*/{ABOUT_FILE}"):
        try:
            found.append(open_analysis(folder.parent.name))
        except (InputError, OSError):
            found.append(
                Analysis(f"Unreadable analysis {folder.parent.name}", 0, None, id=folder.parent.name)
            )
    return sorted(found, key=lambda analysis: analysis.created, reverse=True)


def refuse_set_aside(folder: Path) -> None:
    """For a folder given to a command, which may be that of an analysis in the workspace."""
    if (folder / ABOUT_FILE).is_file() and uses_set_aside(load_result(folder)):
        raise InputError(
            f"{folder} includes people who have since been set aside. Run it again without them."
        )


def _describe(
    folder: Path, source: str, result: Result, study: str | None = None, saved: Setup | None = None
) -> None:
    name = f"{source}, n = {len(result.sample.rows):,}"
    write_json(folder / ABOUT_FILE, About(name, time.time(), study, _facts(result, saved), saved))


def _facts(result: Result, saved: Setup | None) -> dict[str, str]:
    """A phrase that can be empty must also read well after "without"."""
    choices, settings = result.provenance.choices, result.settings
    tables = [
        f"{table.name} ({table.options.sheet})" if table.options.sheet else table.name
        for table in result.provenance.inputs.scores
    ]
    omitted = [test for test in (saved and saved.choices.tests) or () if test not in (choices.tests or ())]
    design = f"{settings.repeats} × {settings.folds} folds"
    design += f", grouped by {choices.groups}" if choices.groups else ""
    return {
        "rows": " and ".join(result.provenance.selection) or "all rows",
        "excluded": counted(len(choices.exclude), "exclusion") if choices.exclude else "",
        **{f"covariate {name}": f"covariate {name}" for name in choices.covariates},
        "design": f"each {choices.new_sites} held out" if choices.new_sites else design,
        "networks": listed(result.network_names, 2),
        "runs": f"runs {listed(result.run_names, 3)}",
        "tests": f"without {listed(omitted, 3)}" if omitted else counted(len(result.tests), "test"),
        "scaling": "quick scaling" if settings.edge_scaling == "cohort" else "exact scaling",
        "tuning": "tuning" if settings.tune else "",
        **{
            name: f"{name.replace('_', ' ')} {value}"
            for name, value in vars(settings).items()
            if name not in ("repeats", "folds", "edge_scaling", "tune")
        },
        "tables": " + ".join(tables),
    }
