"""What the commands share: tables go to standard output, and everything else to standard error."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, TypeVar

import pandas as pd

from ttt_core.base.progress import Progress
from ttt_core.base.table_files import csv_text

Options = TypeVar("Options")


def gather(kind: type[Options], options: Namespace, prefix: str = "") -> Options:
    """A dataclass from those of its fields that were given as options."""
    shape: Any = kind
    given = {part.name: getattr(options, prefix + part.name, None) for part in fields(shape)}
    return kind(**{name: value for name, value in given.items() if value is not None})


def note(lines: Iterable[str]) -> None:
    for line in lines:
        # A name from a file must not be able to send the terminal commands.
        print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr)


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
