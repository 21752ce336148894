"""Checks on what a ranking seems to say."""

from contextlib import suppress
from pathlib import Path

from ttt_core.controls.errors import errors_control
from ttt_core.controls.record import Control
from ttt_core.controls.reliability import reliability_control
from ttt_core.errors import InputError
from ttt_core.result import Result


def finished_controls(folder: Path, result: Result) -> list[Control]:
    """Each control that has been run on the result in this folder, and the instant ones that apply to it."""
    found = []
    for instant in errors_control, reliability_control:
        with suppress(InputError):
            found.append(instant(result))
    return found
