"""The options that say how a cohort's files are read, for every command that takes them."""

from argparse import ArgumentParser
from pathlib import Path

from ttt_core.base.names import names
from ttt_core.base.wording import flag
from ttt_core.commands.arguments import Add
from ttt_core.readers.connectomes import CHOICES


def add_cohort_options(parser: ArgumentParser, usual_covariates: str) -> Add:
    """Returns the way to add further options to their group."""
    add = parser.add_argument_group("participants and columns").add_argument
    add("--id-column", metavar="NAME", help="default: the column that matches the connectomes' IDs")
    add("--match-by-order", action="store_true", help="required where the connectomes carry no IDs")
    add("--covariates", type=names, metavar="A,B", help=f"default: {usual_covariates}")
    add("--categories", type=names, metavar="A,B", help="covariates whose numbers are codes")
    add("--quantities", type=names, metavar="A,B", help="covariates that are amounts, though named as codes")
    add("--runs", type=names, metavar="A,B", help="default: all, or those of the rows' session")
    add("--where", action="append", metavar="RULE", help="such as site=A,B, qc!=fail or 'fd<0.2'; repeatable")
    add("--exclude", type=names, action="extend", metavar="ID,ID", help="leave these participants out")
    add("--groups", metavar="COLUMN|none", help="keep each in one fold; default: a family or person column")
    add("--measures", type=Path, metavar="FILE", help="label, direction, minutes, reliability, instrument")
    return add


def add_connectome_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how connectomes are read (docs/formats.md#connectomes)").add_argument
    for name, metavar, purpose in (
        ("files", "NAME", "which of a folder's kinds of file to take, if you are asked"),
        ("pattern", "GLOB", "which file names to take from a folder or zip"),
        ("names", "TEMPLATE", "how files are named, such as {participant}_{run}.txt"),
        ("kind", None, "what the numbers are"),
        ("nodes_in", None, "where a time series has its nodes"),
        ("axes", "A,B", "a stack's axes, such as nodes,nodes,runs,participants"),
        ("variable", "NAME", "which array of a MATLAB or .npz file"),
        ("triangle", None, "which triangle edge vectors list row by row"),
        ("values", None, "r and covariance are converted to Fisher z; z is taken as it is"),
    ):
        add(flag(name), choices=CHOICES.get(name), metavar=metavar, help=purpose)


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how tables are read (docs/formats.md#tables-of-scores)").add_argument
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--header-row", type=int, metavar="N", help="from 1; 0 for none")
    add("--separator", metavar="CHARACTER", help="between cells")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--scores-variable", metavar="NAME", help="of a MATLAB file")
    add("--column-names", metavar="FILE", help="where the table has none")
    for option, purpose in (
        ("--missing-codes", "such as 99, or span=99; repeatable"),
        ("--true-values", "that only look like codes or slips"),
    ):
        add(option, type=names, action="extend", metavar="A,B", help=purpose)
