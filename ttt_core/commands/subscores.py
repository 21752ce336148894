"""`ttt subscores`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ttt_core.commands.arguments import add_folder
from ttt_core.commands.console import note, note_if_simulated, show
from ttt_core.composites.composite import parse_composite
from ttt_core.composites.saved import save_composite
from ttt_core.composites.sentences import formula, subscore_notes, subscore_sentences
from ttt_core.composites.subscores import Scale, compare_subscores
from ttt_core.workspace.results import load_result


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add("--parts", required=True, metavar="A,B,C=-1", help="the published formula, in raw points")
    add("--whole", metavar="TEST", help="the column that holds the published total, if there is one")
    add("--standardised", action="store_true", help="weights are per SD, not per point")
    add("--save", metavar="NAME", help="keep the declaration, for the report and the dashboard")


def run(options: Namespace) -> None:
    result = load_result(options.folder)
    parts = replace(parse_composite(options.parts, result), raw_points=not options.standardised)
    scale = Scale(parts, options.whole)
    found = compare_subscores(result, scale)
    best = found.best_whole["network"]
    note([formula(parts), *subscore_notes(found), *subscore_sentences(found, best)])
    note_if_simulated(result.simulated)
    if options.save is not None:
        save_composite(options.folder, result, scale, options.save)
        note([f"Saved as '{options.save}'."])
    show(found.table)
