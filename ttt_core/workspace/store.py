"""How everything is stored: dataclasses as JSON, alone or inside an `.npz` file. See docs/rules.md."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ttt_core.base.errors import InputError
from ttt_core.workspace.files import patiently, replacing

FORMAT = 2
"""The version of everything that is stored."""

Stored = TypeVar("Stored")
Json = dict[str, Any]
Upgrade = Callable[[Json], Json]
"""One of `migrations`: from a file's content in format 1 to the same in this format."""


class Damaged(InputError):
    """A file that this program did not write as it now is."""


def as_json(content: Any) -> Any:
    """Dataclasses, tuples and NumPy's numbers as dictionaries, lists and plain numbers."""
    return msgspec.to_builtins(content, enc_hook=lambda value: value.tolist())


def from_json(content: Any, kind: type[Stored]) -> Stored:
    return msgspec.convert(content, kind, strict=False)


def encode(content: Any) -> bytes:
    return json.dumps({"format": FORMAT} | as_json(content), indent=2, ensure_ascii=False).encode()


def decode(data: bytes, kind: type[Stored], path: Path, upgrade: Upgrade = dict) -> Stored:
    """What `encode` was given, in this release or an earlier one. `path` is for messages."""
    try:
        content = json.loads(data)
        if (version := int(content.pop("format"))) <= FORMAT:
            return from_json(upgrade(content) if version == 1 else content, kind)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Damaged(f"{path} is damaged, or was not written by this program.") from error
    raise InputError(
        f"{path} has format {version}, and this release reads up to format {FORMAT}. "
        "Upgrade Testing the Tests to open it."
    )


def write_json(path: Path, content: Any, durable: bool = True) -> None:
    with replacing(path, durable) as file:
        file.write(encode(content))


def read_json(path: Path, kind: type[Stored], upgrade: Upgrade = dict) -> Stored:
    return decode(patiently(path.read_bytes), kind, path, upgrade)


def write_arrays(path: Path, about: Any, arrays: Mapping[str, Any], durable: bool = True) -> None:
    """An `.npz` file of these arrays, with the JSON of `about` as one more."""
    import numpy as np  # a waiting job does without

    path.parent.mkdir(mode=0o700, exist_ok=True)  # but not its parents, which may have just been deleted
    with replacing(path, durable) as file:
        np.savez(file, allow_pickle=False, about=np.frombuffer(encode(about), dtype=np.uint8), **arrays)


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, Any]]:
    """The arrays of `write_arrays`, each read when it is asked for. `about` gives the JSON."""
    import numpy as np

    try:
        with patiently(lambda: path.open("rb")) as file, np.load(file, allow_pickle=False) as stored:
            yield stored
    except InputError:
        raise
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
        raise Damaged(f"{path} is damaged.") from error
