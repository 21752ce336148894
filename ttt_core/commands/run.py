"""`ttt run`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.api import gather, read_inputs
from ttt_core.base.names import names
from ttt_core.base.wording import flag
from ttt_core.commands.arguments import add_jobs, add_scheduler, add_scores
from ttt_core.commands.console import command_line, note, progress_lines, show
from ttt_core.commands.inputs import add_cohort_options, add_connectome_options, add_table_options
from ttt_core.commands.networks import add_network_options
from ttt_core.data.settings import WORDS, Settings
from ttt_core.networks.builtin import DEFAULT_SET, SETS
from ttt_core.readers.quality.edge_summary import summarise_edges
from ttt_core.readers.quality.report import quality_report, warns_of_individuals
from ttt_core.results.analysis import analyse
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.results import check_output_folder, replace_result

_SETTINGS = {
    "repeats": "how often the participants are split afresh",
    "folds": "the parts of each split",
    "permutations": "shuffles of each score; with 0 there is no p",
    "seed": "for the splits and shuffles",
    "sigma": "the Gaussian kernel's scale σ",
    "ridge": "the penalty λ",
    "edge_scaling": "inside each fold (exact), or once on everyone (quick)",
    "kernel": "linear is plain ridge regression",
    "covariate_shape": "how numeric covariates are removed; the paper's is linear",
}


def add_arguments(parser: ArgumentParser) -> None:
    add, sets = parser.add_argument, f"{', '.join(SETS)}; default: {DEFAULT_SET}"
    add("--connectomes", type=Path, required=True, metavar="PATH", help="a file, folder or zip")
    add_scores(add)
    add("--networks", action="append", metavar="SET|FILE", help=f"repeatable; sets: {sets}")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add_jobs(add)
    add("--quality", action="store_true", help="make the full quality report, and write DIR/quality.csv")
    add("--no-cache", dest="cache", action="store_false", help="keep no edges or repeats in the workspace")
    add_scheduler(add, "the analysis")

    add = add_cohort_options(parser, "none")
    add("--tests", type=names, metavar="A,B", help="default: all other numeric columns")
    add("--subgroups", type=names, metavar="A,B", help="categories to describe results by, such as diagnosis")
    add("--new-sites", metavar="COLUMN", help="hold out each of these sites in turn")
    add("--fold-column", metavar="COLUMN", help="take these folds as the one repeat")

    add = parser.add_argument_group("the model (docs/method.md)").add_argument
    add("--tune", action="store_true", help="choose σ and λ inside each training fold; slower")
    for name, default in vars(Settings()).items():
        if name != "tune":
            metavar = {int: "N", float: "X"}.get(type(default))
            purpose = f"{_SETTINGS[name]}; default: {default}"
            add(flag(name), type=type(default), choices=WORDS.get(name), metavar=metavar, help=purpose)

    add_connectome_options(parser)
    add_table_options(parser)
    add_network_options(parser)


def run(options: Namespace) -> None:
    settings, progress = gather(Settings, vars(options)), progress_lines()
    inputs = options.connectomes, options.scores, options.networks or DEFAULT_SET, options.atlas
    prepared = read_inputs(*inputs, options.measures, vars(options), options.jobs, progress, options.cache)
    note(prepared.provenance.notes)
    check_output_folder(options.out, options.quality)
    findings, warnings = None, prepared.provenance.warnings
    note(f"Warning: {warning}" for warning in warnings)
    if options.quality:
        quality = quality_report(prepared.cohort, summarise_edges(prepared.cohort.connectomes, progress))
        findings = quality.findings
        note(sentence for sentence in quality.sentences if sentence not in warnings)
        note([f"Who is concerned will stand in {options.out / 'quality.csv'}."])
    elif warns_of_individuals(prepared.cohort):
        note(["Add --quality to see who is concerned, and to check the connectomes further."])
    cache = cache_for(prepared.cohort.connectomes) if options.cache else None
    result = analyse(
        prepared, settings, jobs=options.jobs, scheduler=options.scheduler, cache=cache, progress=progress
    )
    replace_result(result, options.out, findings)
    note(f"Left out the test '{test.name}': {test.reason}." for test in result.tests_left_out)
    kind = "simulated results" if result.simulated else "results"
    note([f"Wrote the {kind} to {options.out}. To see them: {command_line('ttt', 'open', str(options.out))}"])
    show(result.summary)
