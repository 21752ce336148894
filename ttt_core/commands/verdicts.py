"""`ttt verdicts`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.commands.arguments import add_folder, add_moved_connectomes, add_scheduler
from ttt_core.commands.console import note, note_if_simulated, progress_lines, show
from ttt_core.controls.verdicts import verdicts, with_verdicts
from ttt_core.report.two_analyses import CAUTION, compare_analyses
from ttt_core.results.verdict_sentences import overview_sentences
from ttt_core.workspace.analyses import refuse_set_aside
from ttt_core.workspace.tasks import Context


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add_moved_connectomes(add)
    add_scheduler(add, "DIR's random networks")
    add("--against", type=Path, metavar="DIR", help="another result: print both verdicts, and which changed")


def run(options: Namespace) -> None:
    table = verdicts(
        options.folder,
        connectomes=options.connectomes,
        scheduler=options.scheduler,
        progress=progress_lines(),
    )
    if options.against:
        refuse_set_aside(options.against)
        both = compare_analyses(options.folder, options.against, progress=progress_lines())
        note_if_simulated(both.simulated)
        note([both.headline, CAUTION])
        note(f"{row.setting}: {row.first}, against {row.second}." for row in both.settings.itertuples())
        show(both.verdicts)
        return
    result = with_verdicts(Context(options.folder))
    note_if_simulated(result.simulated)
    note([*overview_sentences(result), *result.provenance.warnings])
    show(table)
