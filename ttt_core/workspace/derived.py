"""Arrays that were computed from a result or study, kept beside it. All of them can be computed again."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.hashing import content_hash
from ttt_core.data.settings import METHOD_VERSION
from ttt_core.results.result import Result
from ttt_core.workspace.files import FORMAT, parse_json, replacing
from ttt_core.workspace.results import DERIVED

Arrays = dict[str, NDArray[Any]]


def derived_path(folder: Path, prefix: str, result: Result, about: dict[str, Any]) -> Path:
    return folder / DERIVED / f"{prefix}-{result.key}-{content_hash(METHOD_VERSION, about)[:16]}.npz"


def save_arrays(path: Path, about: dict[str, Any], arrays: Arrays) -> None:
    text = np.frombuffer(json.dumps({"format": FORMAT} | about).encode(), dtype=np.uint8)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, about=text, **arrays)


def load_arrays(path: Path) -> tuple[dict[str, Any], Arrays] | None:
    """What `save_arrays` was given, or None where the file is absent or unreadable."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        return parse_json(arrays.pop("about").tobytes(), path), arrays
    except (FileNotFoundError, zipfile.BadZipFile, ValueError, KeyError, EOFError):
        return None
