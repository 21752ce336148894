"""Analyses in the workspace: how they start, where they are kept, and how they find their edges again."""

import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area, entry
from ttt_core.base.progress import Progress, silent
from ttt_core.base.wording import counted
from ttt_core.data.cohort import Cohort, Connectomes
from ttt_core.data.settings import METHOD_VERSION, Settings
from ttt_core.networks.atlas import Atlas, load_atlas, match_atlas
from ttt_core.readers.connectomes import ConnectomeOptions, read_connectomes
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.results.analysis import analyse
from ttt_core.results.result import Result
from ttt_core.workspace.files import new_folder, read_json, remove_folder, replacing, scratch, write_json
from ttt_core.workspace.jobs import RANKING, Request
from ttt_core.workspace.results import DERIVED, RESULT_FILE, load_result, save_result
from ttt_core.workspace.studies import Study, open_study, setup_from, setup_of

ABOUT_FILE = "analysis.json"


@dataclass(frozen=True)
class Analysis:
    """A finished analysis. Its folder is one that the commands take as DIR."""

    id: str
    name: str
    created: float
    study: str | None
    """None for a result that was opened from a folder."""

    @property
    def folder(self) -> Path:
        return entry("analyses", self.id)


def analysis_request(study: Study, settings: Settings, scheduler: str | None = None) -> Request:
    """The job that analyses the study as it is given here, with or without unsaved changes."""
    setup = setup_of(study)
    analysis_id = content_hash(METHOD_VERSION, study.revision, vars(settings))[:16]
    arguments = {"analysis_id": analysis_id, "study_id": study.id, "setup": setup, "settings": vars(settings)}
    arguments |= {"scheduler": scheduler} if scheduler else {}
    title = f"Rank the tests of {study.name}"
    return Request(RANKING, arguments, title, study.id, analysis_id)


def run_analysis(
    analysis_id: str,
    study_id: str,
    setup: dict[str, Any],
    settings: dict[str, Any],
    progress: Progress,
    scheduler: str | None = None,
) -> None:
    progress(0, "Preparing the connections")
    study = replace(open_study(study_id), **setup_from(setup))
    tables, atlas = study.read_tables(), study.load_atlas()
    result = analyse(
        build_cohort(study.connectomes, tables, study.choices, study.set_aside),
        study.networks,
        Settings(**settings),
        measures=study.measures,
        centres=atlas.centres if atlas else None,
        inputs={
            "study": study.id,
            "connectomes": {"sha256": study.connectomes.digest},
            "scores": [{"name": table.name, "sha256": table.digest} for table in tables],
            "atlas": atlas
            and {"name": atlas.name, "source": study.atlas, "orientation": study.atlas_orientation},
        },
        scheduler=scheduler,
        progress=progress,
        on_partial=lambda part: save_result(part, partial_folder(analysis_id), durable=False),
    )
    with new_folder(entry("analyses", analysis_id)) as folder:
        save_result(result, folder)
        _describe(folder, f"{study.name}: {_shape(result)}", study.id)
    remove_folder(partial_folder(analysis_id))


def partial_folder(analysis_id: str) -> Path:
    """Where a running analysis keeps its result so far."""
    return entry("partial", analysis_id)


def add_analysis(source: Path) -> Analysis:
    """Copy into the workspace what `ttt run --out` and the other commands wrote."""
    source = source.expanduser()
    result = load_result(source)
    analysis_id = content_hash(result.key, dict(result.inputs), [vars(m) for m in result.measures.values()])[
        :16
    ]
    with new_folder(entry("analyses", analysis_id)) as folder:
        shutil.copyfile(source / RESULT_FILE, folder / RESULT_FILE)
        mark = " (simulated)" if result.simulated else ""
        _describe(folder, f"{source.resolve().name}{mark}: {_shape(result)}", None)
    analysis = open_analysis(analysis_id)
    for path in (source / DERIVED).glob("*"):
        if path.is_file() and not (copy := analysis.folder / DERIVED / path.name).exists():
            copy.parent.mkdir(exist_ok=True)
            with replacing(copy) as file:
                file.write(path.read_bytes())
    return analysis


def open_analysis(analysis_id: str) -> Analysis:
    return Analysis(analysis_id, **read_json(entry("analyses", analysis_id) / ABOUT_FILE))


def rename_analysis(analysis: Analysis, name: str) -> None:
    write_json(
        analysis.folder / ABOUT_FILE, {"name": name, "created": analysis.created, "study": analysis.study}
    )


def is_finished(analysis_id: str) -> bool:
    return entry("analyses", analysis_id).is_dir()


def list_analyses() -> list[Analysis]:
    """Newest first. One that cannot be read is listed too, and says why on opening."""
    found = []
    for folder in area("analyses").glob(f"*/{ABOUT_FILE}"):
        try:
            found.append(open_analysis(folder.parent.name))
        except (InputError, OSError, TypeError):
            found.append(Analysis(folder.parent.name, f"Unreadable analysis {folder.parent.name}", 0, None))
    return sorted(found, key=lambda analysis: analysis.created, reverse=True)


def uses_set_aside(result: Result) -> bool:
    """Whether the result is from before its study set participants aside, and so includes them."""
    aside = open_study(result.inputs["study"]).set_aside if "study" in result.inputs else ()
    return not set(aside).isdisjoint(result.sample.rows.tolist())


def refuse_set_aside(folder: Path) -> None:
    """For a folder given to a command, which may be that of an analysis in the workspace."""
    if (folder / ABOUT_FILE).is_file() and uses_set_aside(load_result(folder)):
        raise InputError(
            f"{folder} includes people who have since been set aside. Run it again without them."
        )


def read_for_now(path: Path, options: ConnectomeOptions, jobs: int | None, progress: Progress) -> Connectomes:
    """Connectomes that stay on disk, in a file without a name that goes when they do."""
    with scratch() as folder:
        return read_connectomes(path, options, into=folder / "edges.npy", jobs=jobs, progress=progress)


def reopen_cohort(result: Result, path: Path | None = None, progress: Progress = silent) -> Cohort:
    """The result's sample with its edges, from its study, from where `ttt run` read them, or from `path`."""
    origin = result.inputs.get("connectomes", {})
    if path is None and "study" in result.inputs:
        connectomes = open_study(result.inputs["study"]).connectomes
    else:
        path = path or (Path(origin["path"]) if "path" in origin else None)
        if path is None or not path.exists():
            raise InputError(
                f"This needs the analysis's connectomes, which are no longer at {path or 'a known path'}. "
                "Put them back, or name their new place with --connectomes."
            )
        connectomes = read_for_now(path, ConnectomeOptions(**origin.get("options", {})), None, progress)
    if connectomes.digest != origin.get("sha256"):
        raise InputError("The connectomes have changed since this analysis was run. Run it again.")
    return Cohort(connectomes=connectomes, **vars(result.sample))


def reopen_atlas(result: Result) -> Atlas | None:
    """The atlas that the result was made with, for whatever needs more than `result.centres`."""
    if not (about := result.inputs.get("atlas")):
        return None
    if "study" not in result.inputs:
        return match_atlas(load_atlas(about["source"], about["orientation"]), result.n_nodes)
    study = open_study(result.inputs["study"])
    return replace(study, atlas=about["source"], atlas_orientation=about["orientation"]).load_atlas()


def _describe(folder: Path, name: str, study: str | None) -> None:
    write_json(folder / ABOUT_FILE, {"name": name, "created": time.time(), "study": study})


def _shape(result: Result) -> str:
    quick = ", quick" if result.settings.edge_scaling == "cohort" else ""
    return f"{counted(len(result.networks), 'network')} × {counted(len(result.tests), 'test')}{quick}"
