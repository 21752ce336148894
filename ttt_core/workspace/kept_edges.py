"""Connectomes from a path. The cache keeps a copy of their edges, so that the files are read only once.

A copy is named after the path, the state of the files there, and the reading options. It lies in the cache
folder of its connectomes, and goes when that does.
"""

import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.mapped import each_row, map_array
from ttt_core.base.paths import PACKAGE
from ttt_core.base.progress import Progress
from ttt_core.data.cohort import Connectomes
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes import read_connectomes
from ttt_core.readers.connectomes.files import stamp, stamps
from ttt_core.workspace.cache import cached_files, folder_in_use
from ttt_core.workspace.files import move, scratch
from ttt_core.workspace.store import decode, open_arrays, write_arrays
from ttt_core.workspace.studies import ConnectomesFile

_MOST_BYTES = 2 * 2**30  # half of the cache
_SETTLED = 2.0  # seconds: the coarsest clock of a file system, within which a second change leaves no trace


@dataclass(frozen=True)
class _Source:
    """Hashes of a path, and of the state of its files and of the code that reads them."""

    place: str
    state: str
    settled: bool

    @classmethod
    def at(cls, path: Path) -> "_Source":
        recent, files = time.time_ns() - _SETTLED * 1e9, stamps(path)
        code = sorted(map(stamp, PACKAGE.glob("readers/**/*.py")))
        settled = all(changed < recent for one in files.values() for changed in one[:2])
        return cls(content_hash(str(path.absolute()))[:16], content_hash(files, code)[:32], settled)

    def name(self, options: ConnectomeOptions) -> str:
        return f"{self.place}-{self.state}-{content_hash(vars(options))[:16]}"


def read_for_now(path: Path, options: ConnectomeOptions, jobs: int | None, progress: Progress) -> Connectomes:
    """Connectomes that stay on disk, in a file without a name that goes when they do."""
    with scratch() as folder:
        return read_connectomes(path, options, into=folder / "edges.npy", jobs=jobs, progress=progress)


def read_unless_kept(
    path: Path, options: ConnectomeOptions, jobs: int | None, progress: Progress
) -> Connectomes:
    """This makes no copy, so that none appears of an analysis that was run without the cache."""
    return _kept(_Source.at(path), options) or read_for_now(path, options, jobs, progress)


def read_and_keep(
    path: Path, options: ConnectomeOptions, jobs: int | None, progress: Progress
) -> Connectomes:
    """The cache's copy, or else what is now read and copied there. A full disk costs only the copy."""
    source = _Source.at(path)
    if kept := _kept(source, options):
        return kept
    with scratch() as folder:
        edges = folder / "edges.npy"
        connectomes = read_connectomes(path, options, into=edges, jobs=jobs, progress=progress)
        if source.settled and connectomes.edges.nbytes <= _MOST_BYTES and source == _Source.at(path):
            with suppress(OSError):
                edges.chmod(0o600)
                copy = folder_in_use(connectomes.digest, edges.stat().st_size) / source.name(options)
                move(edges, copy.with_suffix(".npy"))
                write_arrays(copy.with_suffix(".npz"), ConnectomesFile.of(connectomes), {}, durable=False)
        return connectomes


def _kept(source: _Source, options: ConnectomeOptions) -> Connectomes | None:
    """None where the copy is absent or damaged. Copies of what the path held earlier are removed."""
    for path in cached_files(f"{source.place}-*"):
        if source.state not in path.name:
            with suppress(OSError):
                path.unlink()
    for path in cached_files(f"{source.name(options)}.npz"):
        with suppress(InputError, OSError, ValueError, LookupError, EOFError), open_arrays(path) as stored:
            about = decode(stored["about"].tobytes(), ConnectomesFile, path)
            edges, digest = map_array(path.with_suffix(".npy")), hashlib.sha256()
            for row in each_row(edges, range(len(edges))):
                digest.update(row.data)
            if digest.hexdigest() == about.digest:
                folder_in_use(about.digest)
                return about.with_edges(edges)
    return None
