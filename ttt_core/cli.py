"""The `ttt` command."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from ttt_core import __version__
from ttt_core.base.errors import explain

COMMANDS = {
    "open": "open the dashboard, on a folder of results if one is given; `ttt` alone does this",
    "demo": "write the simulated cohort as ordinary input files",
    "fetch": "download a public cohort, and save it as a study",
    "run": "predict every test from every network",
    "verdicts": "say of each test whether it is specific to a network",
    "power": "print what the sample can detect, and how many people an effect needs",
    "subgroups": "print R² and r within each diagnosis, site or other subgroup",
    "replicate": "see whether a result's findings and composites hold in a second cohort",
    "networks": "print the nodes that a mask, label image, coordinate table or node list stands for",
    "composite": "evaluate a weighted sum of tests on a result",
    "subscores": "compare a composite with its parts, and with itself less each part",
    "search": "search for the best composite, and judge it on held-out participants",
    "sheet": "write a composite's scoring sheet, or apply one to new scores",
    "compare": "test the differences between tests or between networks",
    "control": "run a control analysis on a result",
    "report": "write a result's report as one HTML file",
    "studies": "list, rename, export, import or delete the workspace's studies and analyses",
}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "open")
    parser = argparse.ArgumentParser(prog="ttt", description="Which brain networks does a test reflect?")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name == words[0]:  # importing the others would only cost time
            module = _imported(f"ttt_core.commands.{name}")
            module.add_arguments(command)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # like the CSV files, whatever the locale
    options = parser.parse_args(words)
    try:
        if "folder" in options:
            import_module("ttt_core.workspace.analyses").refuse_set_aside(options.folder)
        module.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `ttt run … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if (message := explain(error, "command")) is None:
            raise
        import_module("ttt_core.commands.console").note(f"ttt: {message}".splitlines())
        return 2
    return 0


def _imported(name: str) -> ModuleType:
    """The libraries' objects never die, so collecting garbage among them only costs time."""
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
