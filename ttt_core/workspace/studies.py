"""A study: connectomes that were read once, with the tables, roles, atlas and networks that go with them."""

import hashlib
import secrets
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path

import numpy as np
from filelock import BaseFileLock, FileLock
from numpy.typing import NDArray

from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.mapped import map_array
from ttt_core.base.paths import area, entry
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Cohort, Connectomes
from ttt_core.data.network import Network
from ttt_core.data.provenance import Orientation
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas, match_atlas
from ttt_core.networks.builtin import DEFAULT_SET, SHEN_NODES, builtin_networks
from ttt_core.networks.resolve import assumes_shen
from ttt_core.readers.matching.cohort import build_cohort, join
from ttt_core.readers.matching.sessions import select_runs
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.results.preparation import Prepared, prepare
from ttt_core.workspace import migrations
from ttt_core.workspace.files import new_folder, replacing
from ttt_core.workspace.store import Damaged, as_json, read_json, write_json

STUDY_FILE = "study.json"
EDGES_FILE = "edges.npy"
DEMO, SECOND_DEMO = DEMOS = "demo", "demo2"
"""The IDs of the simulated study, which visitors may see, and of the cohort that it is replicated in."""


@dataclass(frozen=True)
class TableFile:
    file: str
    """From the study's folder, as `keep_file` returns it."""
    options: TableOptions = field(default_factory=TableOptions)

    @property
    def source(self) -> tuple[str, str | None, str | None]:
        """What tells it from the study's other tables, whatever is said about its cells."""
        return self.file, self.options.sheet, self.options.variable


@dataclass(frozen=True)
class ExpectedColumn:
    """A test, covariate or subgroup that a study is meant to have, such as one of a public cohort's."""

    title: str
    table: str
    name: str | None
    """The column's name in that table, if it is known."""
    role: str = "Test"
    direction: int = 1
    is_category: bool = False
    hint: str = ""


@dataclass(frozen=True, kw_only=True)
class Setup:
    """All that can change in a study but its name."""

    tables: tuple[TableFile, ...] = ()
    choices: Choices = field(default_factory=Choices)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    networks: tuple[Network, ...] = ()
    atlas: str | None = None
    """`shen268`, or a file as `keep_file` returns it."""
    atlas_orientation: Orientation | None = None
    atlas_labels: str | None = None
    """The atlas's table of labels, as `keep_file` returns it."""
    set_aside: tuple[int, ...] = ()
    """The confirmation sample, as places among the connectomes. No analysis uses them."""
    renamed_tests: Mapping[str, str] = field(default_factory=dict)
    """From each name that a test's column has had to its name now. Results and composites hold the old."""
    expected: tuple[ExpectedColumn, ...] = ()
    """Those that were not found. No analysis runs until the user has named each, or chosen to do without."""
    labels_of_format_1: Mapping[str, str] = field(default_factory=dict)
    """The column behind each display name. Results and composites of format 1 recorded only the names."""

    @property
    def setup(self) -> "Setup":
        """These fields alone, without those that a `Study` adds."""
        return Setup(**{part.name: getattr(self, part.name) for part in fields(Setup)})

    @property
    def modelled(self) -> "Setup":
        """Without the subgroups, which only describe results, so that adding one outdates no analysis."""
        return replace(self.setup, choices=replace(self.choices, subgroups=()))

    def column_now(self, name: str) -> str:
        """What a test's column of this name has since become. A test that has the name now keeps it."""
        return name if name in (self.choices.tests or ()) else self.renamed_tests.get(name, name)


@dataclass(frozen=True)
class Study(Setup):
    id: str
    name: str
    created: float
    connectomes: Connectomes
    """Mapped from the study's folder, so opening a study reads no edge."""

    @property
    def folder(self) -> Path:
        return entry("studies", self.id)

    @property
    def revision(self) -> str:
        """Changes with anything that an analysis could depend on."""
        return content_hash(self.id, self.connectomes.digest, as_json(self.setup))

    @property
    def modelled_revision(self) -> str:
        return content_hash(self.id, self.connectomes.digest, as_json(self.modelled))

    def path(self, file: str) -> Path:
        path = self.folder / file
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(
                f"The study '{self.name}' names a file outside its own folder, so it is damaged."
            )
        return path

    def read_tables(self) -> list[Table]:
        return list(map(self._read_table, self.tables))

    def _read_table(self, table: TableFile) -> Table:
        names = table.options.names_file  # which is kept in the study too
        options = replace(table.options, names_file=names and str(self.path(names)))
        return read_table(self.path(table.file), options)

    def load_atlas(self) -> Atlas | None:
        if self.atlas is None:
            return None
        source = SHEN if self.atlas == SHEN else self.path(self.atlas)
        labels = self.path(self.atlas_labels) if self.atlas_labels else None
        return match_atlas(load_atlas(source, self.atlas_orientation, labels), self.connectomes.n_nodes)

    def runs(self) -> tuple[str, ...]:
        """Those that were chosen, or else those that an analysis takes. All, while that cannot be told."""
        connectomes, choices = self.connectomes, self.choices
        if choices.runs is None and len(connectomes.runs) > 1:
            with suppress(InputError):
                selected = select_runs(connectomes, join(connectomes, self.read_tables(), choices), choices)
                return tuple(connectomes.runs[run] for run in selected.places)
        return choices.runs or connectomes.runs

    def cohort(self) -> Cohort:
        return build_cohort(self.connectomes, self.read_tables(), self.choices, self.set_aside)

    def prepared(self) -> Prepared:
        if self.expected:
            titles = listed(column.title for column in self.expected)
            raise InputError(f"The Data page still asks which columns hold {titles}. Answer there first.")
        atlas = self.load_atlas()
        atlas = atlas and replace(atlas, source=str(self.atlas))  # which holds wherever the study moves
        described = self.choices, self.networks, atlas, self.measures
        return prepare(
            self.connectomes, self.read_tables(), *described, set_aside=self.set_aside, study=self.id
        )


@dataclass(frozen=True)
class ConnectomesFile:
    """`Connectomes` without the edges. `absent` lists the participant and run of each that is not there."""

    participants: tuple[str, ...] | None
    runs: tuple[str, ...]
    n_nodes: int
    digest: str
    notes: tuple[str, ...]
    simulated: bool
    absent: list[list[int]]
    positions: tuple[int, ...] | None = None
    sessions: tuple[str, ...] | None = None
    node_names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, connectomes: Connectomes) -> "ConnectomesFile":
        about = {name: value for name, value in vars(connectomes).items() if name not in ("edges", "present")}
        return cls(**about, absent=np.argwhere(~connectomes.present).tolist())

    def with_edges(self, edges: NDArray[np.floating]) -> Connectomes:
        about, present = dict(vars(self)), np.ones(edges.shape[:2], dtype=bool)
        for place in about.pop("absent"):
            present[tuple(place)] = False
        return Connectomes(edges, present, **about)


@dataclass(frozen=True)
class StudyFile:
    name: str
    created: float
    connectomes: ConnectomesFile
    setup: Setup

    @staticmethod
    def read(folder: Path) -> "StudyFile":
        return read_json(folder / STUDY_FILE, StudyFile, partial(migrations.study, folder))


def create_study(
    name: str,
    read: Callable[[Path], Connectomes],
    finish: Callable[[Study, Path], Study] = lambda study, _: study,
    study_id: str | None = None,
) -> Study:
    """A new study, which appears whole or not at all.

    `read` writes the edges to the path that it is given. `finish` may set the study up further, keeping
    files in the folder that it is given. Connectomes of 268 nodes start with the Shen atlas and the paper's
    networks.
    """
    study_id = study_id or secrets.token_hex(6)
    with new_folder(entry("studies", study_id)) as folder:
        study = Study(study_id, name, time.time(), read(folder / EDGES_FILE))
        if assumes_shen(study.connectomes.n_nodes, study.connectomes.node_names):
            study = replace(study, atlas=SHEN, networks=builtin_networks(DEFAULT_SET, SHEN_NODES))
        write_study(finish(study, folder), folder)
        del study  # Windows cannot move a folder while a file in it is mapped
    return open_study(study_id)


def copy_study(study: Study, name: str, copy_id: str) -> Study:
    """With its files and saved composites, but no analysis. A copy that exists already is left as it is."""
    if not entry("studies", copy_id).exists():
        with new_folder(entry("studies", copy_id)) as folder:
            shutil.copytree(study.folder, folder, dirs_exist_ok=True)
            write_study(replace(study, name=name, created=time.time()), folder)
    return open_study(copy_id)


def keep_file(folder: Path, name: str, content: bytes) -> str:
    """Store a table or atlas in a study's folder under its own name, never overwriting other content."""
    path = folder / "files" / hashlib.sha256(content).hexdigest()[:12] / Path(name).name
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
    return path.relative_to(folder).as_posix()


def edit_study(study_id: str, edit: Callable[[Study], Study]) -> Study:
    """Save what `edit` makes of the study as it is stored. This is the only way in which a study changes.

    A page may be old, so `edit` must never write back what a page read. It applies the user's `Change` to
    what it is given, and raises `StudyChanged` if its subject has gone.
    """
    with study_lock():
        study = edit(open_study(study_id))
        write_study(study, study.folder)
    return study


def study_lock() -> BaseFileLock:
    return FileLock(area("locks") / "studies", is_singleton=True)  # so that its holder can take it again


def rename_study(study_id: str, name: Change) -> Study:
    return edit_study(study_id, lambda study: replace(study, name=name.onto(study.name, "its name")))


def set_runs(study_id: str, runs: Change) -> Study:
    def edit(study: Study) -> Study:
        chosen = runs.onto(study.runs(), "the runs")
        if not chosen:
            raise InputError("An analysis needs at least one run.")
        in_order = tuple(run for run in study.connectomes.runs if run in chosen)
        return replace(study, choices=replace(study.choices, runs=in_order))

    return edit_study(study_id, edit)


def open_study(study_id: str) -> Study:
    folder = entry("studies", study_id)
    if not (folder / STUDY_FILE).is_file():
        raise InputError("This study no longer exists. Choose another.")
    return read_study(folder, study_id)


def setup_now(study_id: str | None) -> Setup | None:
    """Without opening the edges. None where there is no such study, or it cannot be read."""
    with suppress(InputError, OSError):
        return StudyFile.read(entry("studies", study_id)).setup if study_id else None
    return None


def read_study(folder: Path, study_id: str) -> Study:
    damaged = InputError(f"The study in {folder} is damaged. Delete it and import it again.")
    try:
        stored = StudyFile.read(folder)
    except Damaged as error:
        raise damaged from error
    try:
        connectomes = stored.connectomes.with_edges(map_array(folder / EDGES_FILE))
    except (OSError, ValueError, LookupError, EOFError) as error:
        raise damaged from error
    return Study(study_id, stored.name, stored.created, connectomes, **vars(stored.setup))


def write_study(study: Study, folder: Path) -> None:
    connectomes = ConnectomesFile.of(study.connectomes)
    write_json(folder / STUDY_FILE, StudyFile(study.name, study.created, connectomes, study.setup))


def study_names() -> dict[str, str]:
    """Each study's ID and name, newest first. An unreadable one is listed too, and says why on opening."""
    found = []
    for path in area("studies").glob(f"*/{STUDY_FILE}"):
        try:
            stored = StudyFile.read(path.parent)
            found.append((stored.created, path.parent.name, stored.name))
        except (InputError, OSError):
            found.append((0, path.parent.name, f"Unreadable study {path.parent.name}"))
    return {study_id: name for _, study_id, name in sorted(found, reverse=True)}
