"""`ttt demo`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.commands.console import command_line, note
from ttt_core.demo import COVARIATES, DIAGNOSIS
from ttt_core.demo.study import write_demo_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")


def run(options: Namespace) -> None:
    write_demo_files(options.out)
    files = {
        "connectomes": "connectomes.npz",
        "scores": "scores.csv",
        "measures": "measures.csv",
        "out": "results",
    }
    words = [word for option, name in files.items() for word in (f"--{option}", str(options.out / name))]
    command = command_line(
        "ttt", "run", "--covariates", ",".join(COVARIATES), "--subgroups", DIAGNOSIS, *words
    )
    note([f"Wrote two simulated cohorts to {options.out}. To analyse the first:", command])
