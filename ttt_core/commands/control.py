"""`ttt control`"""

import gzip
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.names import names
from ttt_core.base.wording import flag
from ttt_core.brain_map import run_brain_map
from ttt_core.brain_map.record import IMAGE_DESCRIPTION
from ttt_core.commands.arguments import add_folder, add_moved_connectomes, add_scheduler
from ttt_core.commands.composite import add_composite_options, chosen_composite
from ttt_core.commands.console import note, note_if_simulated, progress_lines, show
from ttt_core.controls import missed_most, run_control
from ttt_core.controls.options import REPEATS, SETS
from ttt_core.results.result import Result
from ttt_core.workspace.outputs import output_file
from ttt_core.workspace.results import load_result

_OPTIONS = {
    "random": ("repeats", "sets", "connectomes", "scheduler"),
    "runs": ("repeats", "first", "second", "connectomes"),
    "whole-brain": ("repeats", "connectomes"),
    "errors": (),
    "missed": (),
    "grid": ("repeats", "connectomes"),
    "reliability": (),
    "map": ("test", "tests", "saved", "raw_points", "network", "by", "nifti", "connectomes"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add("--kind", required=True, choices=_OPTIONS, help="which check, or a map (docs/method.md#checks)")
    defaults = ", ".join(f"{repeats} for {kind}" for kind, repeats in REPEATS.items() if repeats)
    add("--repeats", type=int, metavar="N", help=f"how many of the analysis's to use; default: {defaults}")
    add("--sets", type=int, metavar="N", help=f"random: how many sets; default: {SETS}")
    add(
        "--first", type=names, metavar="A,B", help="runs: one side; default: those with 'rest' in their names"
    )
    add("--second", type=names, metavar="A,B", help="runs: the other side; default: all")
    add_moved_connectomes(add)
    add_scheduler(add, "the random sets")
    add("--test", metavar="NAME", help="map: the test; or give a composite with --tests or --saved")
    add_composite_options(parser)
    add("--network", metavar="NAME", help="map: the network")
    add("--by", choices=("edge", "node", "run"), help="map: which table to print; default: edge")
    add("--nifti", type=Path, metavar="FILE.nii.gz", help="map: also write the nodes' strengths as an image")


def run(options: Namespace) -> None:
    kind = options.kind
    for name in sorted(set().union(*_OPTIONS.values()) - set(_OPTIONS[kind])):
        if (value := getattr(options, name)) is not None and value is not False:
            raise InputError(f"{flag(name)} does not apply to --kind {kind}. Leave it out.")
    result = load_result(options.folder)
    note_if_simulated(result.simulated)
    if kind == "map":
        _map(options, result)
    elif kind == "missed":
        show(missed_most(result))
    else:
        if kind == "random" and options.repeats:
            note(["Random networks are scored without repeats, so --repeats changes nothing."])
        given = {name: getattr(options, name) for name in _OPTIONS[kind]}
        control = run_control(options.folder, kind, **given, progress=progress_lines())
        note([control.reading, control.settings])
        show(control.table)


def _map(options: Namespace, result: Result) -> None:
    scores = [one for one in (options.test, options.tests, options.saved) if one is not None]
    if options.network is None or len(scores) != 1:
        raise InputError("A map needs --network, and one of --test, --tests and --saved.")
    if options.nifti and not options.nifti.name.endswith(".nii.gz"):
        raise InputError(f"{options.nifti}: the image is compressed, so its name must end in .nii.gz.")
    score = chosen_composite(options, result) if options.test is None else options.test
    found = run_brain_map(
        options.folder, score, options.network, connectomes=options.connectomes, progress=progress_lines()
    )
    note([found.reading, found.settings])
    if options.nifti:
        with output_file(options.nifti, _is_map_image) as file:
            file.write(found.nifti())
    show(getattr(found, f"by_{options.by or 'edge'}"))


def _is_map_image(path: Path) -> bool:
    with gzip.open(path) as file:
        return IMAGE_DESCRIPTION.encode() in file.read(348)  # a NIfTI header
