"""The arguments that several commands have."""

from argparse import Action
from collections.abc import Callable
from pathlib import Path

Add = Callable[..., Action]
"""The `add_argument` of a parser, or of one of its groups."""


def add_folder(add: Add) -> None:
    add("folder", type=Path, metavar="DIR", help="what 'ttt run --out' wrote")


def add_moved_connectomes(add: Add) -> None:
    add("--connectomes", type=Path, metavar="PATH", help="their new place, if they have moved")


def add_jobs(add: Add) -> None:
    add("--jobs", type=int, metavar="N", help="cores; default: all")


def add_scheduler(add: Add, work: str) -> None:
    add("--scheduler", metavar="ADDRESS", help=f"compute {work} on this Dask cluster")


def add_scores(add: Add, required: bool = True) -> None:
    purpose = "a table; repeat to join"
    add("--scores", type=Path, required=required, action="append", metavar="FILE", help=purpose)
