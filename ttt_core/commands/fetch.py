"""`ttt fetch`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.paths import entry
from ttt_core.base.wording import counted, listed
from ttt_core.commands.console import note, progress_lines, show
from ttt_core.public_cohorts.catalogue import COHORTS, UNTRIED
from ttt_core.public_cohorts.task import FetchTask, what_is_contacted
from ttt_core.workspace.tasks import Context


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "cohort",
        nargs="?",
        choices=list(COHORTS),
        help="without it, print their sizes, licences and citations",
    )
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FOLDER",
        help="take the files from this folder, and download nothing",
    )


def run(options: Namespace) -> None:
    if options.cohort is None:
        if options.source:
            raise InputError(f"Say which cohort {options.source} holds: {' or '.join(COHORTS)}.")
        rows = [
            (one.id, one.name, one.contents, one.size, one.licence, one.citation) for one in COHORTS.values()
        ]
        show(pd.DataFrame(rows, columns=["cohort", "name", "contents", "size", "licence", "citation"]))
        note([UNTRIED])
        return
    cohort = COHORTS[options.cohort]
    task = FetchTask(cohort.id, options.source and str(options.source.expanduser().absolute()))
    context = Context(entry("studies", cohort.id), progress=progress_lines())
    note([f"{cohort.name}. {cohort.contents}", *(f"{name}: {text}." for name, text in cohort.terms.items())])
    if task.stored(context):
        note([f"It is a study already. To fetch it afresh, first run: ttt studies delete {cohort.id}"])
    elif not task.folder:
        note([what_is_contacted(cohort), UNTRIED])
    study = task.run(context)
    note(study.connectomes.notes[1:])  # the first is the credit, which has been given
    if study.expected:
        titles = listed(column.title for column in study.expected)
        note([f"{counted(len(study.expected), 'column')} must still be chosen, on the Data page: {titles}."])
    note(["Run `ttt` to open the study."])
    size = study.connectomes.n_participants, len(study.connectomes.runs)
    show(pd.DataFrame([(study.id, study.name, *size)], columns=["id", "name", "participants", "runs"]))
