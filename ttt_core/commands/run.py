"""`ttt run`"""

import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

from ttt_core.base.names import names
from ttt_core.base.progress import Progress
from ttt_core.base.table_files import csv_text
from ttt_core.commands.console import gather, note, progress_lines, show
from ttt_core.commands.networks import add_network_options, networks_from
from ttt_core.data.choices import Choices
from ttt_core.data.cohort import Cohort
from ttt_core.data.settings import EdgeScaling, Settings
from ttt_core.networks.builtin import SETS
from ttt_core.readers.connectomes import CHOICES, ConnectomeOptions
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.quality.report import quality_report, quick_warnings, summarise_edges
from ttt_core.readers.tables import TableOptions, read_table
from ttt_core.readers.tables.measures import read_measures
from ttt_core.results.analysis import analyse
from ttt_core.workspace.analyses import read_for_now
from ttt_core.workspace.results import write_outputs


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--connectomes", type=Path, required=True, metavar="PATH", help="a file, folder or zip")
    add("--scores", type=Path, required=True, action="append", metavar="FILE", help="a table; repeat to join")
    add("--networks", action="append", metavar="SET|FILE", help=f"repeatable; sets: {', '.join(SETS)}")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add("--jobs", type=int, metavar="N", help="cores; default: all")
    add("--quality", action="store_true", help="make the full quality report, and write DIR/quality.csv")
    add("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")

    add = parser.add_argument_group("participants and columns").add_argument
    add("--id-column", metavar="NAME", help="default: the column that matches the connectomes' IDs")
    add("--match-by-order", action="store_true", help="required where the connectomes carry no IDs")
    add("--tests", type=names, metavar="A,B", help="default: all other numeric columns")
    add("--covariates", type=names, metavar="A,B", help="default: none")
    add("--categories", type=names, metavar="A,B", help="covariates whose numbers are codes")
    add("--runs", type=names, metavar="A,B", help="default: all")
    add(
        "--where",
        type=_condition,
        action="append",
        metavar="COLUMN=VALUE",
        help="keep these rows; repeatable",
    )
    add("--groups", metavar="COLUMN", help="keep each family or site in one fold")
    add("--fold-column", metavar="COLUMN", help="take these folds as the one repeat")
    add("--measures", type=Path, metavar="FILE", help="each test's label, direction, minutes and reliability")

    add = parser.add_argument_group("the model (docs/method.md)").add_argument
    add("--tune", action="store_true", help="choose σ and λ inside each training fold; slower")
    for name, default in vars(Settings()).items():
        if name == "tune":
            continue
        choices = get_args(EdgeScaling) if name == "edge_scaling" else None
        add(f"--{name.replace('_', '-')}", type=type(default), choices=choices, help=f"default: {default}")

    add = parser.add_argument_group("how connectomes are read (docs/connectomes.md)").add_argument
    for name, metavar, purpose in (
        ("pattern", "GLOB", "which file names to take from a folder or zip"),
        ("names", "TEMPLATE", "how files are named, such as {participant}_{run}.txt"),
        ("kind", None, "what the numbers are"),
        ("nodes_in", None, "where a time series has its nodes"),
        ("axes", "A,B", "a stack's axes, such as nodes,nodes,runs,participants"),
        ("variable", "NAME", "which array of a MATLAB or .npz file"),
        ("triangle", None, "which triangle edge vectors list row by row"),
        ("values", None, "r converts correlations to Fisher z"),
    ):
        flag = f"--{name.replace('_', '-')}"
        add(flag, dest=f"connectome_{name}", choices=CHOICES.get(name), metavar=metavar, help=purpose)

    add_table_options(parser)
    add_network_options(parser)


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how tables are read (docs/tables.md)").add_argument
    add("--sheet", dest="table_sheet", metavar="NAME", help="of a workbook")
    add("--header-row", dest="table_header_row", type=int, metavar="N", help="from 1; 0 for none")
    add("--separator", dest="table_separator", metavar="CHARACTER", help="between cells")
    add("--decimal", dest="table_decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--scores-variable", dest="table_variable", metavar="NAME", help="of a MATLAB file")
    add("--column-names", dest="table_names_file", metavar="FILE", help="where the table has none")
    add(
        "--missing-codes",
        dest="table_missing_codes",
        type=names,
        metavar="A,B",
        help="such as 99, or span=99",
    )
    add(
        "--true-values", dest="table_true_values", type=names, metavar="A,B", help="that only look like codes"
    )


def run(options: Namespace) -> None:
    settings, progress = gather(Settings, options), progress_lines()
    reading = gather(ConnectomeOptions, options, "connectome_")
    tables = [read_table(path, gather(TableOptions, options, "table_")) for path in options.scores]
    connectomes = read_for_now(options.connectomes, reading, options.jobs, progress)
    resolved = networks_from(options, options.networks or (), connectomes.n_nodes)
    choices = replace(gather(Choices, options), where=tuple(options.where or ()))
    cohort, atlas = build_cohort(connectomes, tables, choices), resolved.atlas
    measures, remarks = read_measures(options.measures, list(cohort.scores)) if options.measures else ({}, ())
    note([*connectomes.notes, *cohort.notes, *resolved.notes, *remarks])
    options.out.mkdir(mode=0o700, parents=True, exist_ok=True)  # a bad path should fail before the long part
    _check_quality(cohort, options, progress)
    source = {
        "path": str(options.connectomes.absolute()),
        "options": asdict(reading),
        "sha256": connectomes.digest,
    }
    result = analyse(
        cohort,
        resolved.networks,
        settings,
        measures=measures,
        centres=atlas.centres if atlas else None,
        notes=[*resolved.notes, *remarks],
        inputs={
            "connectomes": source,
            "scores": [{"name": table.name, "sha256": table.digest} for table in tables],
            "choices": asdict(choices),
            "atlas": atlas
            and {
                "name": atlas.name,
                "source": atlas.source,
                "orientation": options.network_atlas_orientation,
            },
        },
        jobs=options.jobs,
        scheduler=options.scheduler,
        progress=progress,
    )
    write_outputs(result, options.out)
    note(f"Left out the test '{test.name}': {test.reason}." for test in result.tests_left_out)
    kind = "simulated results" if result.simulated else "results"
    note([f"Wrote the {kind} to {options.out}. To see them: ttt open {shlex.quote(str(options.out))}"])
    show(result.summary)


def _check_quality(cohort: Cohort, options: Namespace, progress: Progress) -> None:
    if options.quality:
        report = quality_report(cohort, summarise_edges(cohort.connectomes, progress))
        (options.out / "quality.csv").write_text(csv_text(report.findings), encoding="utf-8")
        note([*report.sentences, f"Who is concerned stands in {options.out / 'quality.csv'}."])
    elif warnings := quick_warnings(cohort):
        note([*warnings, "Add --quality to see who is concerned, and to check the connectomes further."])


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"'{text}' must be written COLUMN=VALUE")
    return column.strip(), value.strip()
