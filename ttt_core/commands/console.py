"""What the commands share: tables go to standard output, and everything else to standard error."""

import shlex
import subprocess
import sys
import time
from collections.abc import Iterable

import pandas as pd

from ttt_core.base.progress import Progress
from ttt_core.base.table_files import csv_text
from ttt_core.base.wording import SIMULATED


def note(lines: Iterable[str]) -> None:
    for line in lines:
        # A name from a file must not be able to send the terminal commands.
        print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr)


def note_if_simulated(simulated: bool) -> None:
    if simulated:
        note([SIMULATED])


def command_line(*words: str) -> str:
    """For the user to paste. Windows' prompt does not know single quotes."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def show(table: pd.DataFrame) -> None:
    sys.stdout.write(csv_text(table))


def progress_lines() -> Progress:
    """A line every few seconds, so nothing for quick work."""
    due = time.monotonic() + 2

    def report(share: float, step: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 3
            note([f"{share:4.0%} {step}"])

    return report
