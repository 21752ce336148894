"""`ttt subgroups`"""

from argparse import ArgumentParser, Namespace

from ttt_core.api import add_subgroups, option_names, subgroups
from ttt_core.base.errors import InputError
from ttt_core.base.names import names
from ttt_core.commands.arguments import add_folder, add_scores
from ttt_core.commands.console import note, note_if_simulated, show
from ttt_core.commands.inputs import add_table_options
from ttt_core.data.options import TableOptions
from ttt_core.workspace.results import load_result
from ttt_core.workspace.subgroups import with_study_subgroups


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add("--subgroups", type=names, metavar="A,B", help="add these columns of --scores to the result")
    add_scores(add, required=False)
    add_table_options(parser)


def run(options: Namespace) -> None:
    if bool(options.subgroups) != bool(options.scores):
        raise InputError("To add subgroups, give both the columns (--subgroups) and their table (--scores).")
    if options.subgroups:
        reading = {name: getattr(options, name) for name in option_names(TableOptions).values()}
        add_subgroups(options.folder, options.scores, options.subgroups, **reading)
    result = with_study_subgroups(load_result(options.folder))
    table = subgroups(result)
    unknown = (result.sample.categories == "").sum()
    note_if_simulated(result.simulated)
    note(
        f"Left out for lack of a value of '{name}': {count:,}."
        for name, count in unknown[unknown > 0].items()
    )
    show(table)
