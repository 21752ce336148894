"""Which of a file's named arrays holds the connectomes, and which name their participants and runs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.base.wording import dimensions

NUMERIC = "fiub"
KNOWN_VARIABLES = "connectomes", "res_mat"
"""What the demo and the paper's authors call a stack. Their axes are always in the usual order."""
_LABELS = {
    "participants": ("participants", "participant_id", "subjects", "subject_ids", "ids"),
    "runs": ("runs", "run_names"),
    "simulated": ("simulated",),
}
Shapes = Mapping[str, tuple[int, ...]]


def choose_variable(name: str, shapes: Shapes, wanted: str | None) -> tuple[str, tuple[str, ...]]:
    """The variable to read, and all the numeric ones that could be."""
    offered = tuple(key for key, shape in shapes.items() if math.prod(shape) > 1)
    listing = ", ".join(f"{key} ({dimensions(shapes[key])})" for key in offered)
    if not offered:
        raise InputError(
            f"{name}: there is no array of numbers in it. Save the connectomes as one plain array."
        )
    if wanted is not None and wanted not in offered:
        raise InputError(f"{name}: there is no array {wanted!r}. Set `variable` to one of {listing}.")
    if wanted is not None:
        return wanted, offered
    sides = {key: [side for side in shapes[key] if side > 1] for key in offered}
    for likely in (
        [key for key in offered if key in KNOWN_VARIABLES],
        [key for key in offered if len(set(sides[key])) < len(sides[key])],
        [key for key in offered if len(sides[key]) > 1],
        offered,
    ):
        if len(likely) == 1:
            return likely[0], offered
        if likely:
            break
    raise InputError(f"{name}: several arrays could be the connectomes. Set `variable` to one of {listing}.")


def with_labels(name: str, shapes: Shapes, load: Callable[[str], Any]) -> dict[str, Any]:
    """The fields `participants`, `runs` and `simulated` of a `Stored`, where the file has them."""
    found: dict[str, Any] = {}
    for field, spellings in _LABELS.items():
        key = next((key for spelling in spellings for key in shapes if key.lower() == spelling), None)
        if key is not None:
            count, remedy = max(shapes[key], default=1), "Split the cohort."
            limits.check_limit(name, count, limits.MAX_PARTICIPANTS, f"entries in {key!r}", remedy)
            values = np.ravel(load(key))
            found[field] = as_labels(values) if field != "simulated" else _is_true(values)
    return found


def _is_true(values: Iterable[Any]) -> bool:
    return any(label.lower() not in ("", "0", "false", "no") for label in as_labels(values))


def as_labels(values: Iterable[Any]) -> tuple[str, ...]:
    def label(value: Any) -> str:
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        return (
            str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)
        )

    return tuple(label(value).strip() for value in values)


def check_labels(name: str, labels: tuple[str, ...], count: int, what: str) -> None:
    if len(labels) != count:
        raise InputError(
            f"{name}: {len(labels):,} {what} are named, but the array has {count:,}. "
            "Give one name for each, or check `axes`."
        )
    label, times = Counter(labels).most_common(1)[0]
    if times > 1:
        raise InputError(
            f"{name}: {label!r} is listed {times} times among the {what}. Give each its own name."
        )
