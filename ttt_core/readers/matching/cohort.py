"""Connectomes and tables to the cohort of one analysis."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name
from ttt_core.base.wording import counted
from ttt_core.data.choices import Choices
from ttt_core.data.cohort import Cohort, Connectomes, LeftOut
from ttt_core.readers.matching.joining import Joined, join_tables
from ttt_core.readers.matching.missing_edges import MOST_MISSING_EDGES, MissingEdges, apply_missing_edge_rule
from ttt_core.readers.matching.roles import find_roles
from ttt_core.readers.matching.values import lacking_values, read_values
from ttt_core.readers.tables.ids import id_order
from ttt_core.readers.tables.table import Table


def join(connectomes: Connectomes, tables: Sequence[Table], choices: Choices) -> Joined:
    """Match and filter the tables' rows. It is quick, because it reads no edge."""
    return join_tables(
        connectomes.participants, len(connectomes.present), tables, choices, connectomes.positions
    )


def build_cohort(
    connectomes: Connectomes, tables: Sequence[Table], choices: Choices, set_aside: Iterable[int] = ()
) -> Cohort:
    """Everyone with a table row, all selected runs and all selected covariates, in the order of their IDs.

    `set_aside` holds the places, among the connectomes, of those who are kept for confirmation.
    """
    joined = join(connectomes, tables, choices)
    runs = _select_runs(connectomes, choices.runs)
    roles = find_roles(joined, choices)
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

    aside = dict.fromkeys(joined.participants.keys() & set(set_aside), "set aside for confirmation")
    places = without(joined.participants, aside)
    places = without(places, _lacking_runs(connectomes, places, runs))
    codes: dict[str, Counter[str]] = {}
    places = without(places, lacking_values(roles, places, codes))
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
    notes = [*joined.notes, *values.notes, *_edge_notes(counts), _summary(len(places), left_out)]
    return Cohort(
        connectomes=connectomes,
        rows=np.array(places, dtype=np.intp),
        runs=runs,
        usable_edges=missing.usable,
        scores=values.scores,
        covariates=values.covariates,
        groups=values.groups,
        folds=values.folds,
        left_out=tuple(sorted(left_out, key=lambda person: id_order(person.name))),
        notes=tuple(notes),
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


def _select_runs(connectomes: Connectomes, wanted: Sequence[str] | None) -> NDArray[np.intp]:
    if wanted is None:
        return np.arange(len(connectomes.runs), dtype=np.intp)
    if not wanted:
        raise InputError("No run is selected. Choose at least one.")
    names = {find_name(connectomes.runs, name, "The connectomes", "run") for name in wanted}
    return np.array(sorted(map(connectomes.runs.index, names)), dtype=np.intp)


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
    if not any(counts.values()):
        return []
    return [
        f"Missing edges: dropped {counted(counts['edges_dropped'], 'edge')} that over half of the "
        f"participants lack, left out {counted(counts['participants_left_out'], 'participant')} lacking over "
        f"{MOST_MISSING_EDGES:.0%} of a run, and filled {counted(counts['values_filled'], 'value')} with "
        "the edge's mean."
    ]


def _summary(n_used: int, left_out: Sequence[LeftOut]) -> str:
    rest = f"left out {len(left_out):,} ({count_reasons(left_out)})" if left_out else "left out nobody"
    return f"Using {counted(n_used, 'participant')}; {rest}."
