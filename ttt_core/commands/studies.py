"""`ttt studies`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import pandas as pd

from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError
from ttt_core.base.paths import entry
from ttt_core.commands.console import note, progress_lines, show
from ttt_core.workspace.analyses import list_analyses, rename_analysis
from ttt_core.workspace.analysis_titles import analysis_titles
from ttt_core.workspace.removal import delete_analysis, delete_study
from ttt_core.workspace.studies import rename_study, study_names
from ttt_core.workspace.transfer import export_to, import_file


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="print kind,id,name,study,folder; the default")
    for action, purpose, words in (
        ("rename", "give a study or analysis another name", ["id", "name"]),
        ("export", "write a study with its analyses, or with one analysis, to a file", ["id", "file"]),
        ("import", "add an exported file to the workspace", ["file"]),
        ("delete", "remove a study or analysis with everything derived from it", ["id"]),
    ):
        own = actions.add_parser(action, help=purpose)
        for word in words:
            own.add_argument(word, type=Path if word == "file" else str, metavar=word.upper())


def run(options: Namespace) -> None:
    studies, analyses = study_names(), {analysis.id: analysis for analysis in list_analyses()}
    if "id" in options and options.id not in (*studies, *analyses):
        raise InputError(f"No study or analysis has the ID '{options.id}'. 'ttt studies' lists them.")
    match options.action:
        case "rename" if options.id in studies:
            rename_study(options.id, Change(studies[options.id], options.name))
        case "rename":
            rename_analysis(options.id, Change(analyses[options.id].name, options.name))
        case "export":
            export_to(options.id, options.file, progress_lines())
            note([f"Wrote {options.file}. It holds participants' data."])
        case "import":
            note([f"Imported with the ID {import_file(options.file, options.file.name, progress_lines())}."])
        case "delete" if options.id in studies:
            delete_study(options.id)
        case "delete":
            delete_analysis(analyses[options.id])
        case _:
            titles = analysis_titles(list(analyses.values()))
            rows = [("study", key, name, "", str(entry("studies", key))) for key, name in studies.items()]
            rows += [
                ("analysis", one.id, titles[one.id], one.study or "", str(one.folder))
                for one in analyses.values()
            ]
            show(pd.DataFrame(rows, columns=["kind", "id", "name", "study", "folder"]))
