"""`ttt run`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.api import gather, read_inputs
from ttt_core.base.names import names
from ttt_core.commands.console import command_line, note, progress_lines, show
from ttt_core.commands.networks import add_network_options
from ttt_core.data.settings import WORDS, Settings
from ttt_core.networks.builtin import DEFAULT_SET, SETS
from ttt_core.readers.connectomes import CHOICES
from ttt_core.readers.quality.report import quality_report, summarise_edges
from ttt_core.results.analysis import analyse
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.results import check_output_folder, replace_result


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
    add("--quantities", type=names, metavar="A,B", help="covariates that are amounts, though named as codes")
    add("--runs", type=names, metavar="A,B", help="default: all, or those of the rows' session")
    add("--where", action="append", metavar="RULE", help="such as site=A,B, qc!=fail or 'fd<0.2'; repeatable")
    add("--exclude", type=names, action="extend", metavar="ID,ID", help="leave these participants out")
    add("--groups", metavar="COLUMN|none", help="keep each in one fold; default: a family or person column")
    add("--fold-column", metavar="COLUMN", help="take these folds as the one repeat")
    add("--measures", type=Path, metavar="FILE", help="label, direction, minutes, reliability, instrument")

    add = parser.add_argument_group("the model (docs/method.md)").add_argument
    add("--tune", action="store_true", help="choose σ and λ inside each training fold; slower")
    for name, default in vars(Settings()).items():
        if name == "tune":
            continue
        add(
            f"--{name.replace('_', '-')}",
            type=type(default),
            choices=WORDS.get(name),
            help=f"default: {default}",
        )

    add = parser.add_argument_group("how connectomes are read (docs/connectomes.md)").add_argument
    for name, metavar, purpose in (
        ("pattern", "GLOB", "which file names to take from a folder or zip"),
        ("names", "TEMPLATE", "how files are named, such as {participant}_{run}.txt"),
        ("kind", None, "what the numbers are"),
        ("nodes_in", None, "where a time series has its nodes"),
        ("axes", "A,B", "a stack's axes, such as nodes,nodes,runs,participants"),
        ("variable", "NAME", "which array of a MATLAB or .npz file"),
        ("triangle", None, "which triangle edge vectors list row by row"),
        ("values", None, "r and covariance are converted to Fisher z; z is taken as it is"),
    ):
        flag = f"--{name.replace('_', '-')}"
        add(flag, choices=CHOICES.get(name), metavar=metavar, help=purpose)

    add_table_options(parser)
    add_network_options(parser)


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how tables are read (docs/tables.md)").add_argument
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--header-row", type=int, metavar="N", help="from 1; 0 for none")
    add("--separator", metavar="CHARACTER", help="between cells")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--scores-variable", metavar="NAME", help="of a MATLAB file")
    add("--column-names", metavar="FILE", help="where the table has none")
    add(
        "--missing-codes",
        type=names,
        action="extend",
        metavar="A,B",
        help="such as 99, or span=99; repeatable",
    )
    add(
        "--true-values", type=names, action="extend", metavar="A,B", help="that only look like codes or slips"
    )


def run(options: Namespace) -> None:
    settings, progress = gather(Settings, vars(options)), progress_lines()
    inputs = (
        options.connectomes,
        options.scores,
        options.networks or DEFAULT_SET,
        options.atlas,
        options.measures,
    )
    prepared = read_inputs(*inputs, vars(options), options.jobs, progress)
    note(prepared.provenance.notes)
    check_output_folder(options.out, options.quality)
    findings, warnings = None, prepared.provenance.warnings
    note(f"Warning: {warning}" for warning in warnings)
    if options.quality:
        quality = quality_report(prepared.cohort, summarise_edges(prepared.cohort.connectomes, progress))
        findings = quality.findings
        note(sentence for sentence in quality.sentences if sentence not in warnings)
        note([f"Who is concerned will stand in {options.out / 'quality.csv'}."])
    elif warnings:
        note(["Add --quality to see who is concerned, and to check the connectomes further."])
    cache = cache_for(prepared.cohort.connectomes)
    result = analyse(
        prepared, settings, jobs=options.jobs, scheduler=options.scheduler, cache=cache, progress=progress
    )
    replace_result(result, options.out, findings)
    note(f"Left out the test '{test.name}': {test.reason}." for test in result.tests_left_out)
    kind = "simulated results" if result.simulated else "results"
    note([f"Wrote the {kind} to {options.out}. To see them: {command_line('ttt', 'open', str(options.out))}"])
    show(result.summary)
