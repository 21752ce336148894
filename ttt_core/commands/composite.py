"""`ttt composite`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name
from ttt_core.commands.arguments import add_folder, add_moved_connectomes
from ttt_core.commands.console import note, note_if_simulated, progress_lines, show
from ttt_core.composites.advice import advise
from ttt_core.composites.composite import Composite, parse_composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.refit import PermutationTask, enough_permutations
from ttt_core.composites.saved import all_saved, save_composite
from ttt_core.composites.sentences import advice_sentences, between_notes, cautions, formula
from ttt_core.results.result import Result
from ttt_core.stats.chance import LEVEL
from ttt_core.workspace.results import load_result
from ttt_core.workspace.subgroups import with_study_subgroups
from ttt_core.workspace.tasks import Context


def add_composite_options(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--tests", metavar="A,B,C=-1", help="a bare name takes its test's direction")
    which.add_argument("--saved", metavar="NAME", help="a composite that was saved before")
    parser.add_argument("--raw-points", action="store_true", help="weights are per point, not per SD")


def chosen_composite(options: Namespace, result: Result) -> Composite:
    if options.tests is not None:
        return replace(parse_composite(options.tests, result), raw_points=options.raw_points)
    if options.saved is None:
        raise InputError("Say which composite: list its tests with --tests, or name it with --saved.")
    if options.raw_points:
        raise InputError("A saved composite keeps its own units. Leave out --raw-points, or use --tests.")
    saved = {one.name: one for one in all_saved(options.folder, result) if isinstance(one, Composite)}
    if not saved:
        raise InputError(f"{options.folder} has no saved composite. Save one with --tests and --save.")
    return saved[find_name(saved, options.saved, str(options.folder), "saved composite")]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add_composite_options(parser)
    add("--save", metavar="NAME", help="keep the composite, for the report and the dashboard")
    add("--permutations", type=int, default=0, metavar="N", help="refit it and test it against chance")
    add_moved_connectomes(add)


def run(options: Namespace) -> None:
    result = with_study_subgroups(load_result(options.folder))
    composite = chosen_composite(options, result)
    evaluation = evaluate_composite(result, composite)
    table = evaluation.table
    advice = advise(evaluation, evaluation.best_network)
    note([formula(composite), *advice_sentences(advice), *between_notes(evaluation, advice.network)])
    note(cautions(evaluation, advice.opposed))
    note_if_simulated(result.simulated)
    if options.save is not None:
        save_composite(options.folder, result, composite, options.save)
        note([f"Saved as '{options.save}'."])
    if (permutations := options.permutations) > 0 and len(result.networks) / (permutations + 1) >= LEVEL:
        permutations = enough_permutations(result)
        note([f"Running {permutations:,} permutations: with {options.permutations}, no lone q could pass."])
    if permutations:
        context = Context(options.folder, result, connectomes=options.connectomes, progress=progress_lines())
        tested = PermutationTask(composite, permutations).run(context)
        table = table.merge(pd.DataFrame(tested), on="network")
    show(table)
