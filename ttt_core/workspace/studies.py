"""A study: connectomes that were read once, with the tables, roles, atlas and networks that go with them."""

import hashlib
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area, entry
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Cohort, Connectomes
from ttt_core.data.network import Network
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas, match_atlas
from ttt_core.networks.builtin import DEFAULT_SET, SHEN_NODES, builtin_networks
from ttt_core.networks.options import Orientation
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.workspace.files import new_folder, read_json, replacing, write_json
from ttt_core.workspace.results import network_from

STUDY_FILE = "study.json"
EDGES_FILE = "edges.npy"
DEMO = "demo"
"""The ID of the simulated study, which visitors may see."""


@dataclass(frozen=True)
class TableFile:
    file: str
    """From the study's folder, as `keep_file` returns it."""
    options: TableOptions = field(default_factory=TableOptions)


@dataclass(frozen=True, eq=False)
class Study:
    id: str
    name: str
    created: float
    connectomes: Connectomes
    """Mapped from the study's folder, so opening a study reads no edge."""
    tables: tuple[TableFile, ...] = ()
    choices: Choices = field(default_factory=Choices)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    networks: tuple[Network, ...] = ()
    atlas: str | None = None
    """`shen268`, or a file as `keep_file` returns it."""
    atlas_orientation: Orientation | None = None
    set_aside: tuple[int, ...] = ()
    """The confirmation sample, as places among the connectomes. No analysis uses them."""

    @property
    def folder(self) -> Path:
        return entry("studies", self.id)

    @property
    def revision(self) -> str:
        """Changes with anything that an analysis could depend on."""
        return content_hash(self.id, self.connectomes.digest, setup_of(self))

    def path(self, file: str) -> Path:
        path = self.folder / file
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(
                f"The study '{self.name}' names a file outside its own folder, so it is damaged."
            )
        return path

    def read_tables(self) -> list[Table]:
        """A table's `names_file` is kept in the study too."""
        return [
            read_table(
                self.path(table.file), replace(table.options, names_file=names and str(self.path(names)))
            )
            for table in self.tables
            for names in [table.options.names_file]
        ]

    def load_atlas(self) -> Atlas | None:
        if self.atlas is None:
            return None
        source = SHEN if self.atlas == SHEN else self.path(self.atlas)
        return match_atlas(load_atlas(source, self.atlas_orientation), self.connectomes.n_nodes)

    def cohort(self) -> Cohort:
        return build_cohort(self.connectomes, self.read_tables(), self.choices, self.set_aside)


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
        if study.connectomes.n_nodes == SHEN_NODES:
            study = replace(study, atlas=SHEN, networks=builtin_networks(DEFAULT_SET, SHEN_NODES))
        _write(finish(study, folder), folder)
        del study  # Windows cannot move a folder while a file in it is mapped
    return open_study(study_id)


def keep_file(folder: Path, name: str, content: bytes) -> str:
    """Store a table or atlas in a study's folder under its own name, never overwriting other content."""
    path = folder / "files" / hashlib.sha256(content).hexdigest()[:12] / Path(name).name
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
    return path.relative_to(folder).as_posix()


def update_study(study_id: str, **changes: Any) -> Study:
    """Save these fields, keeping what others have saved to the rest meanwhile."""
    with FileLock(area("locks") / "studies"):
        study = replace(open_study(study_id), **changes)
        _write(study, study.folder)
    return study


def open_study(study_id: str) -> Study:
    folder = entry("studies", study_id)
    if not (folder / STUDY_FILE).is_file():
        raise InputError("This study no longer exists. Choose another.")
    return read_study(folder, study_id)


def read_study(folder: Path, study_id: str) -> Study:
    stored = read_json(folder / STUDY_FILE)
    try:
        about = _tuples(stored["connectomes"])
        edges = np.load(folder / EDGES_FILE, mmap_mode="r", allow_pickle=False)
        present = np.ones(edges.shape[:2], dtype=bool)
        for place in about.pop("absent"):
            present[place] = False
        connectomes = Connectomes(edges, present, **about)
        return Study(study_id, stored["name"], stored["created"], connectomes, **setup_from(stored["setup"]))
    except (OSError, ValueError, LookupError, TypeError, EOFError) as error:
        raise InputError(f"The study in {folder} is damaged. Delete it and import it again.") from error


def study_names() -> dict[str, str]:
    """Each study's ID and name, newest first. An unreadable one is listed too, and says why on opening."""
    found = []
    for path in area("studies").glob(f"*/{STUDY_FILE}"):
        try:
            stored = read_json(path)
            found.append((stored["created"], path.parent.name, stored["name"]))
        except (InputError, OSError, KeyError):
            found.append((0, path.parent.name, f"Unreadable study {path.parent.name}"))
    return {study_id: name for _, study_id, name in sorted(found, reverse=True)}


def setup_of(study: Study) -> dict[str, Any]:
    """All that can change in a study but its name, as JSON."""
    return {
        "tables": [asdict(table) for table in study.tables],
        "choices": asdict(study.choices),
        "measures": {test: asdict(measure) for test, measure in study.measures.items()},
        "networks": [vars(network) for network in study.networks],
        "set_aside": study.set_aside,
        "atlas": study.atlas,
        "atlas_orientation": study.atlas_orientation,
    }


def setup_from(stored: dict[str, Any]) -> dict[str, Any]:
    """`setup_of`'s JSON as fields of `Study`."""
    return stored | {
        "tables": tuple(
            TableFile(table["file"], TableOptions(**table["options"])) for table in stored["tables"]
        ),
        "set_aside": tuple(stored["set_aside"]),
        "choices": Choices(**_tuples(stored["choices"])),
        "measures": {test: Measure(**measure) for test, measure in stored["measures"].items()},
        "networks": tuple(map(network_from, stored["networks"])),
    }


def _write(study: Study, folder: Path) -> None:
    about = dict(vars(study.connectomes))
    del about["edges"]
    about["absent"] = np.argwhere(~about.pop("present")).tolist()
    content = {"name": study.name, "created": study.created, "connectomes": about, "setup": setup_of(study)}
    write_json(folder / STUDY_FILE, content)


def _tuples(stored: Any) -> Any:
    if isinstance(stored, dict):
        return {key: _tuples(value) for key, value in stored.items()}
    return tuple(map(_tuples, stored)) if isinstance(stored, list) else stored
