"""`ttt search`"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from ttt_core.base.errors import InputError
from ttt_core.base.wording import flag
from ttt_core.commands.arguments import add_folder, add_jobs, add_moved_connectomes, add_scheduler
from ttt_core.commands.console import note, progress_lines, show
from ttt_core.composites.battery import Unit, best_batteries, check_budget, costs_of
from ttt_core.composites.composite import parse_composite
from ttt_core.composites.forward import forward_search
from ttt_core.composites.held_out import Verdict
from ttt_core.composites.search_sentences import (
    apart_sentences,
    between_in_find,
    failure_sentence,
    nothing_found_sentence,
    signs_sentence,
    split_sentence,
)
from ttt_core.composites.searches import SEARCHES, verdict_table
from ttt_core.composites.specific import check_required, specific_search
from ttt_core.composites.split_store import open_splits
from ttt_core.composites.splits import (
    PAPER_REPEATS,
    REPEATS,
    Splits,
    check_rivals,
    required_and_banned,
    with_instruments,
)
from ttt_core.composites.weights import best_weights, check_penalty
from ttt_core.data.settings import EdgeScaling
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.workspace.results import load_result
from ttt_core.workspace.subgroups import with_study_subgroups

_ONLY_FOR = {
    "non_negative": "weights",
    "penalty": "weights",
    "minutes": "battery",
    "max_tests": "battery",
    "instrument": "battery",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(add)
    add("--kind", choices=list(SEARCHES), required=True, help="which search (docs/method.md#searches)")
    add("--network", action="append", metavar="NAME", help="repeatable; default: all")
    add("--require", action="append", default=[], metavar="A,B", help="tests that the composite must hold")
    add("--ban", action="append", default=[], metavar="A,B", help="tests that the search may not use")

    add = parser.add_argument_group("--kind weights").add_argument
    add("--non-negative", action="store_true", default=None, help="no test may count against its direction")
    add("--penalty", type=float, metavar="0..1", help="for what other networks predict; default: 0")

    battery = parser.add_argument_group("--kind battery")
    battery.add_argument(
        "--instrument", action="append", metavar="A,B", help="tests whose minutes count once; repeatable"
    )
    add = battery.add_mutually_exclusive_group().add_argument
    add("--minutes", type=float, metavar="N", help="the time available; default: no limit")
    add("--max-tests", type=int, metavar="N", help="the most tests to give")

    add = parser.add_argument_group("the splits, which are computed once and kept in DIR").add_argument
    add(
        "--repeats",
        type=int,
        metavar="N",
        help=f"in each part; default: {REPEATS}; the paper: {PAPER_REPEATS}",
    )
    add(
        "--edge-scaling", choices=get_args(EdgeScaling), help="cohort is quicker; default: as in the analysis"
    )
    add_moved_connectomes(add)
    add_jobs(add)
    add_scheduler(add, "them")


def run(options: Namespace) -> None:
    result = with_study_subgroups(load_result(options.folder))
    require, ban = (
        [test for text in texts for test in parse_composite(text, result).tests]
        for texts in (options.require, options.ban)
    )
    instruments = [parse_composite(text, result).tests for text in options.instrument or ()]
    _check(with_instruments(result, instruments), options, *required_and_banned(result, require, ban))
    splits = open_splits(
        options.folder,
        options.repeats,
        options.edge_scaling,
        connectomes=options.connectomes,
        jobs=options.jobs,
        scheduler=options.scheduler,
        progress=progress_lines(),
    ).restricted(require, ban, instruments)
    verdicts = [
        _search(splits, network, options) for network in options.network or splits.result.network_names
    ]
    note([split_sentence(splits), signs_sentence(splits), *apart_sentences(result, splits.everyone.totals)])
    note(
        f"{one.network}: {lost} of {len(one.r2)} splits are left out, as too few there have the tests."
        for one in verdicts
        if (lost := len(one.r2) - one.judged)
    )
    note(f"{one.network}: {sentence}" for one in verdicts for sentence in between_in_find(result, one))
    if fruitless := [one.network for one in verdicts if not one.found]:
        note([nothing_found_sentence(fruitless)])
    show(verdict_table(verdicts))


def _search(splits: Splits, network: str, options: Namespace) -> Verdict:
    if options.kind == "forward":
        return forward_search(splits, network)
    if options.kind == "weights":
        return best_weights(splits, network, bool(options.non_negative), options.penalty or 0.0)
    if options.kind == "specific":
        found = specific_search(splits, network)
        if found.failed:
            note([failure_sentence(found.verdict.network, found.failed)])
        return found.verdict
    unit, budget = _limit(options)
    return best_batteries(splits, network, unit).within(budget)


def _limit(options: Namespace) -> tuple[Unit, float]:
    if options.minutes is not None:
        return "minutes", options.minutes
    return "tests", float("inf") if options.max_tests is None else options.max_tests


def _check(result: Result, options: Namespace, required: tuple[int, ...], banned: tuple[int, ...]) -> None:
    """A mistake in the options should fail before the long part."""
    for name, kind in _ONLY_FOR.items():
        if getattr(options, name) is not None and options.kind != kind:
            raise InputError(f"{flag(name)} belongs to --kind {kind}. Leave it out.")
    for network in options.network or ():
        place_of(result, "network", network)
    if options.kind == "specific":
        check_rivals(result)
        check_required(len(required))
    check_penalty(result, options.penalty or 0.0)
    unit, budget = _limit(options)
    check_budget(costs_of(result, unit, banned), unit, budget, required, banned)
