"""Finished repeats, kept under a hash of all that they depend on. Anything here can be computed again.

Each set of connectomes has a folder of its own, because rows that are deleted from a shared database linger
in its pages and its log. `kept_edges` puts its copies in the same folders.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import diskcache
import numpy as np

from ttt_core.base.hashing import content_hash
from ttt_core.base.paths import area
from ttt_core.data.cohort import Connectomes
from ttt_core.data.settings import METHOD_VERSION
from ttt_core.model.crossval import Repeat
from ttt_core.model.problem import Problem
from ttt_core.results.repeats import OpenCache
from ttt_core.workspace.files import remove_folder

_MOST_BYTES = 4 * 2**30
_SETTINGS = {"size_limit": _MOST_BYTES, "disk_min_file_size": 2**17}  # rows are quicker to write than files
_AREA = "results-cache"


class _BytesOnly(diskcache.Disk):
    """diskcache would unpickle whatever an entry claims to be a pickle."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode not in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY):
            return None
        return super().fetch(mode, filename, value, read)


def cache_folder(digest: str) -> Path:
    return area(_AREA) / content_hash(digest)[:16]


def folder_in_use(digest: str, more_bytes: int = 0) -> Path:
    """These connectomes' folder, marked as the last to be used, with room for so many more bytes."""
    if _is_shared():
        forget_results(None)
    folder = cache_folder(digest)
    is_new = not folder.is_dir()
    folder.mkdir(mode=0o700, exist_ok=True)
    os.utime(folder)
    if is_new or more_bytes:
        with suppress(OSError):
            _make_room(more_bytes)
    return folder


def cached_files(pattern: str) -> list[Path]:
    """In any connectomes' folder."""
    return list(area(_AREA).glob(f"*/{pattern}"))


def open_cache(digest: str) -> diskcache.Cache:
    return diskcache.Cache(folder_in_use(digest), timeout=10, disk=_BytesOnly, **_SETTINGS)


def forget_results(digest: str | None) -> None:
    """Remove all that was computed from these connectomes, or everything where that cannot be told."""
    remove_folder(area(_AREA) if digest is None or _is_shared() else cache_folder(digest))


def _is_shared() -> bool:
    """Release 0.1.0 kept one database for all connectomes."""
    return (area(_AREA) / "cache.db").exists()


def _make_room(more_bytes: int) -> None:
    """Beyond the limit, the connectomes that were used longest ago lose their folders."""
    total = more_bytes
    for folder in sorted(area(_AREA).iterdir(), key=lambda path: path.stat().st_mtime, reverse=True):
        total += sum(path.stat().st_size for path in folder.rglob("*"))
        if total > _MOST_BYTES:
            remove_folder(folder)


def cache_for(connectomes: Connectomes) -> OpenCache:
    return partial(RepeatCache, digest=connectomes.digest)


class RepeatCache:
    """One entry for each network and repeat."""

    def __init__(self, problem: Problem, digest: str) -> None:
        self._problem, self._digest = problem, digest
        self._store: diskcache.Cache | None = None
        # The number of repeats or permutations changes no repeat, so a longer run reuses a shorter one.
        settings = vars(problem.settings) | {"repeats": None, "permutations": None}
        people = problem.edges.rows, problem.design, problem.scores, problem.groups, problem.fixed_folds
        common = content_hash(METHOD_VERSION, digest, settings, *people)
        self._keys = [content_hash(common, columns) for columns in problem.networks]

    def __enter__(self) -> Self:
        for _ in range(2):  # the first try may find the database damaged, and clear it away
            if self._store is None:
                with self._tolerant():
                    self._store = open_cache(self._digest)
        return self

    def __exit__(self, *_: object) -> None:
        if self._store is not None:
            self._store.close()

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        """A cache that is busy, full or damaged costs time, but must never cost a result."""
        try:
            yield
        except (OSError, sqlite3.OperationalError, diskcache.Timeout):
            pass
        except sqlite3.DatabaseError:
            self.__exit__()
            self._store = None
            with suppress(OSError):
                remove_folder(cache_folder(self._digest))

    def get(self, network: int, repeat: int) -> Repeat | None:
        """None where the entry is absent, damaged, or has too few permutations."""
        key, entry = f"{self._keys[network]}/{repeat}", None
        if self._store is not None:
            with self._tolerant():
                entry = self._store.get(key)
        if not isinstance(entry, bytes) or entry != _sealed(key, entry[32:]):
            return None
        scores, wanted = self._problem.scores, self._problem.settings.permutations_in(repeat)
        observed, predicted, null = np.split(
            np.frombuffer(entry, "<f4", offset=32), [scores.size, 2 * scores.size]
        )
        null = null.reshape(1, 2, len(scores), len(null) // (2 * len(scores)))
        if null.shape[-1] < wanted:
            return None
        return Repeat(observed.reshape(scores.shape), predicted.reshape(1, *scores.shape), null[..., :wanted])

    def put(self, repeat: int, by_network: Mapping[int, Repeat]) -> None:
        if self._store is None or not Path(self._store.directory).is_dir():  # its study has been deleted
            return
        with self._tolerant(), self._store.transact():
            for network, part in by_network.items():
                key = f"{self._keys[network]}/{repeat}"
                values = np.concatenate([part.observed, part.predicted, part.null], axis=None, dtype="<f4")
                self._store.set(key, _sealed(key, values.tobytes()))


def _sealed(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest() + payload
