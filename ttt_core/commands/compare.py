"""`ttt compare`"""

from argparse import ArgumentParser, Namespace

from ttt_core.base.wording import counted
from ttt_core.commands.arguments import add_folder
from ttt_core.commands.console import note, note_if_simulated, show
from ttt_core.composites.saved import saved_composites
from ttt_core.report.comparisons import CHOSEN_HERE, COLUMNS, WITHIN, compare
from ttt_core.results.sentences import group_sentences
from ttt_core.stats.pairs import MIN_SHARED
from ttt_core.workspace.results import load_result


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add("--between", required=True, choices=list(WITHIN), help="composites: saved ones, and the tests")
    add("--within", metavar="NAME", help="one network; between networks, one test or saved composite")


def run(options: Namespace) -> None:
    result = load_result(options.folder)
    for_composite = options.between == "networks" and options.within not in (None, *result.tests)
    wanted = for_composite or options.between == "composites"
    composites = saved_composites(options.folder, result) if wanted else []
    table = compare(result, options.between, options.within, composites)
    note_if_simulated(result.simulated)
    note([*([CHOSEN_HERE] if wanted else []), *group_sentences(result)])
    if empty := int(table["p"].isna().sum()):
        note([f"{counted(empty, 'pair')} left empty: under {MIN_SHARED} have both, or those do not vary."])
    note(["Judge by q. p_published is the paper's t-test, which finds differences that are not there."])
    show(table[COLUMNS])
