"""Connectomes and tables to the cohort of one analysis."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold
from ttt_core.base.questions import ask
from ttt_core.base.wording import counted, listed
from ttt_core.data.choices import Choices, Rule
from ttt_core.data.cohort import Cohort, Connectomes, LeftOut, headcount
from ttt_core.readers.matching.copies import find_copies, unwanted_copies
from ttt_core.readers.matching.groups import across_sites, find_groups
from ttt_core.readers.matching.joining import Joined, join_tables
from ttt_core.readers.matching.missing_edges import MOST_MISSING_EDGES, MissingEdges, apply_missing_edge_rule
from ttt_core.readers.matching.roles import find_roles
from ttt_core.readers.matching.sessions import other_sessions, select_runs
from ttt_core.readers.matching.values import lacking_values, read_subgroups, read_values
from ttt_core.readers.tables.ids import IdIndex, id_order
from ttt_core.readers.tables.table import Table

EXCLUDED = "excluded by name"


def join(connectomes: Connectomes, tables: Sequence[Table], choices: Choices) -> Joined:
    """Match and filter the tables' rows. It is quick, because it reads no edge."""
    return join_tables(
        connectomes.participants, connectomes.n_participants, tables, choices, connectomes.positions
    )


def build_cohort(
    connectomes: Connectomes, tables: Sequence[Table], choices: Choices, set_aside: Iterable[int] = ()
) -> Cohort:
    """Everyone with a table row, all selected runs and all selected covariates, in the order of their IDs.

    `set_aside` holds the places, among the connectomes, of those who are kept for confirmation.
    """
    joined = join(connectomes, tables, choices)
    selected = select_runs(connectomes, joined, choices)
    runs, roles = selected.places, find_roles(joined, choices)
    grouping = find_groups(joined, choices.groups, [column.name for column in roles.tests or ()])
    left_out = list(joined.left_out)

    def without(places: Iterable[int], reasons: dict[int, str]) -> list[int]:
        left_out.extend(LeftOut(joined.participants[place], reason) for place, reason in reasons.items())
        remaining = [place for place in places if place not in reasons]
        if not remaining:
            raise InputError(
                f"{joined.source}: no participant is left to analyse ({count_reasons(left_out)}). Choose "
                "fewer runs, covariates or filters."
            )
        return remaining

    # Copies are judged with those who are set aside, or one could be in both parts of a confirmation.
    unwanted = _lacking_runs(connectomes, joined.participants, runs)
    unwanted |= other_sessions(connectomes, joined, choices)
    unwanted |= dict.fromkeys(_excluded(connectomes, joined, choices.exclude), EXCLUDED)
    copies = find_copies(connectomes)
    unwanted |= unwanted_copies(
        joined, copies[:, runs], [p for p in joined.participants if p not in unwanted]
    )
    unwanted |= dict.fromkeys(joined.participants.keys() & set(set_aside), "set aside for confirmation")
    places = without(joined.participants, unwanted)
    _check_thresholds(joined, choices.where, places)
    codes: dict[str, Counter[str]] = {}
    places = without(places, lacking_values(roles, places, codes))
    if choices.new_sites and roles.folds:
        places = without(places, across_sites(grouping.groups, roles.folds, places))
    missing = apply_missing_edge_rule(connectomes.edges, np.array(places, dtype=np.intp), runs)
    places = without(places, _lacking_edges(missing, places, [connectomes.runs[run] for run in runs]))
    if not missing.usable.any():
        raise InputError(
            "The connectomes have no edge that at least half of the participants have. Check that the "
            "files hold numbers, or choose other runs."
        )
    counts = {
        "edges_dropped": int((~missing.usable).sum()),
        "participants_left_out": int((~missing.kept).sum()),
        "values_filled": missing.values_filled,
    }
    index = pd.Index([joined.participants[place] for place in places], name="participant", dtype="str")
    values = read_values(joined, roles, places, index, codes)
    groups, people = (
        None if column is None else column.loc[places].set_axis(index)
        for column in (grouping.groups, grouping.people)
    )
    people = None if people is None or people.is_unique else people
    notes = [*joined.notes, *selected.notes, *grouping.notes, *values.notes, *_edge_notes(counts)]
    warnings = [*joined.warnings, *selected.warnings, *grouping.warnings]
    return Cohort(
        connectomes=connectomes,
        rows=np.array(places, dtype=np.intp),
        runs=runs,
        usable_edges=missing.usable,
        scores=values.scores,
        covariates=values.covariates,
        groups=values.folds if choices.new_sites else groups,
        people=people,
        folds=values.folds,
        subgroups=read_subgroups(roles.subgroups, places, index),
        left_out=tuple(sorted(left_out, key=lambda person: id_order(person.name))),
        notes=(*notes, _summary(headcount(len(places), people), left_out)),
        warnings=tuple(warnings),
        selection=joined.selection,
        copies=copies,
        counts=counts,
    )


def count_reasons(left_out: Iterable[LeftOut]) -> str:
    """`no connectome: 770; missing run rest: 2`."""
    reasons = Counter(person.reason for person in left_out)
    ranked = sorted(reasons.items(), key=lambda item: (-item[1], item[0]))
    parts = [f"{reason}: {count:,}" for reason, count in ranked[:8]]
    if rest := sum(count for _, count in ranked[8:]):
        parts.append(f"other reasons: {rest:,}")
    return "; ".join(parts)


def _excluded(connectomes: Connectomes, joined: Joined, ids: Sequence[str]) -> set[int]:
    """The places of those who are named. A person's ID names all of their scans."""
    places = list(joined.participants)
    people = [column for column in joined.columns.values() if column.identifies == "person"]
    spellings = [list(joined.participants.values()), *(column.texts(places) for column in people)]
    if own := connectomes.participants:
        spellings.append([own[place] for place in places])
    indexes = [IdIndex(texts) for texts in spellings]
    others = IdIndex([*(person.name for person in joined.left_out), *(own or ())])
    found = {name: next(filter(None, (index.find(name) for index in indexes)), []) for name in ids}
    if unknown := [name for name in ids if not found[name] and not others.find(name)]:
        raise InputError(
            f"{joined.source}: nobody has the ID {listed(unknown)}, so they cannot be excluded. Correct the "
            "list of those to leave out."
        )
    return {places[slot] for slots in found.values() for slot in slots}


def _check_thresholds(joined: Joined, rules: Sequence[Rule], places: Sequence[int]) -> None:
    """A code such as -9 is below any limit on head motion, so it must not pass unasked."""
    compared = {fold(rule.column) for rule in rules if rule.is_numeric}
    ask(
        question
        for column in joined.columns.values()
        if column.is_among(compared)
        for question in column.questions(places, column.numbers(places))
    )


def _lacking_runs(connectomes: Connectomes, places: Iterable[int], runs: NDArray[np.intp]) -> dict[int, str]:
    absent = ~connectomes.present[:, runs]
    return {
        place: "missing run " + ", ".join(connectomes.runs[run] for run in runs[absent[place]])
        for place in places
        if absent[place].any()
    }


def _lacking_edges(missing: MissingEdges, places: Sequence[int], runs: Sequence[str]) -> dict[int, str]:
    return {
        places[person]: f"over {MOST_MISSING_EDGES:.0%} of edges missing in run "
        + ", ".join(
            runs[run] for run in np.flatnonzero(missing.lacking[person] > MOST_MISSING_EDGES).tolist()
        )
        for person in np.flatnonzero(~missing.kept).tolist()
    }


def _edge_notes(counts: dict[str, int]) -> list[str]:
    steps = {
        "edges_dropped": ("dropped {} that over half of the participants lack", "edge"),
        "participants_left_out": (
            f"left out {{}} lacking over {MOST_MISSING_EDGES:.0%} of a run",
            "participant",
        ),
        "values_filled": ("filled {} with the edge's mean", "value"),
    }
    done = [text.format(counted(counts[key], noun)) for key, (text, noun) in steps.items() if counts[key]]
    return [f"Missing edges: {listed(done, quote=False)}."] if done else []


def _summary(used: str, left_out: Sequence[LeftOut]) -> str:
    rest = f"left out {len(left_out):,} ({count_reasons(left_out)})" if left_out else "left out nobody"
    return f"Using {used}; {rest}."
