"""`ttt power`"""

from argparse import ArgumentParser, Namespace

from ttt_core.commands.arguments import add_folder, add_moved_connectomes
from ttt_core.commands.console import note, note_if_simulated, progress_lines, show
from ttt_core.controls.verdicts import detectable_effects
from ttt_core.results.verdicts import USUAL_SHARE
from ttt_core.workspace.results import load_result


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add_moved_connectomes(add)
    purpose = f"of a score's variance, to forecast the people needed for; default: {USUAL_SHARE}"
    add("--share", type=float, default=USUAL_SHARE, help=purpose)


def run(options: Namespace) -> None:
    table = detectable_effects(
        options.folder, options.share, connectomes=options.connectomes, progress=progress_lines()
    )
    note_if_simulated(load_result(options.folder).simulated)
    note(["detectable: the share of a score that a network must hold to beat chance four times in five."])
    note([f"needed_low, needed_high: the participants with whom a share of {options.share:g} would."])
    show(table)
