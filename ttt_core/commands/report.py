"""`ttt report`"""

from argparse import ArgumentParser, Namespace

from ttt_core.commands.arguments import add_folder
from ttt_core.commands.console import note, progress_lines
from ttt_core.report.writing import write_report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add("--workbook", action="store_true", help="also write all tables to DIR/report.xlsx")
    add("--participants", action="store_true", help="include participants' IDs and individual values")


def run(options: Namespace) -> None:
    paths = write_report(
        options.folder,
        participants=options.participants,
        workbook=options.workbook,
        progress=progress_lines(),
    )
    holds = "participants' IDs and values" if options.participants else "no participant's ID or row"
    note(f"Wrote {path}. It holds {holds}." for path in paths)
