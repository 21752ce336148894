"""`ttt replicate`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any, get_args

from ttt_core.api.replication import replicate
from ttt_core.commands.arguments import add_jobs, add_scores
from ttt_core.commands.console import note, note_if_simulated, progress_lines, show
from ttt_core.commands.inputs import add_cohort_options, add_connectome_options, add_table_options
from ttt_core.data.provenance import Orientation


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what 'ttt run --out' wrote for the first cohort")
    add("--connectomes", type=Path, required=True, metavar="PATH", help="the second cohort's")
    add_scores(add)
    add("--name", help="what to call the second cohort; default: the name of its connectomes")
    pair: dict[str, Any] = {"type": _pair, "action": "append", "default": []}
    add("--column", dest="columns", metavar="TEST=COLUMN", help="repeatable; default: by name", **pair)
    add("--pair-runs", metavar="FIRST=SECOND", help="repeatable; default: by name, or else averaged", **pair)
    add("--average-runs", action="store_true", help="average each cohort's runs, whatever their names")
    add("--atlas", metavar="NAME|FILE", help="the second cohort's; default: shen268 for 268 nodes")
    add("--atlas-orientation", choices=get_args(Orientation), help="of an atlas with a wrong header")
    add("--download", action="store_true", help="a named atlas, if it is not here yet")
    add("--first-connectomes", type=Path, metavar="PATH", help="the first cohort's, if they have moved")
    add_jobs(add)
    add_cohort_options(parser, "those of the first cohort that the second has too")
    add_connectome_options(parser)
    add_table_options(parser)


def run(options: Namespace) -> None:
    options.columns, options.pair_runs = dict(options.columns), dict(options.pair_runs)
    found = replicate(**vars(options), progress=progress_lines())
    note_if_simulated(found.result.simulated)
    note([*found.notes, found.headline])
    note(f"Warning: {warning}" for warning in found.warnings)
    untested = found.table["q"].isna()  # where False would read as a failure
    show(found.table.assign(replicates=found.table["replicates"].mask(untested)))


def _pair(text: str) -> tuple[str, str]:
    first, _, second = (part.strip() for part in text.partition("="))
    if not (first and second):
        raise ArgumentTypeError(f"'{text}' must be two names with = between them")
    return first, second
