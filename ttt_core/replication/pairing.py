"""Which tests, runs and edges of a second cohort stand for those of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import find_name, fold
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Cohort
from ttt_core.model.edges import AveragedRuns, EdgeSource
from ttt_core.readers.matching.joining import Joined
from ttt_core.replication.nodes import Alignment
from ttt_core.results.problem import edge_source
from ttt_core.results.result import Result
from ttt_core.workspace.reopening import columns_of_tests

Pairs = tuple[tuple[str, str], ...]
"""Names in the first cohort, each with its name in the second."""


def same_tests(result: Result, columns: Mapping[str, str | None]) -> Pairs:
    """The tests whose column or label is that of one of these columns, which are given with their labels."""
    known = {fold(label): column for column, label in columns.items() if label}
    known |= {fold(column): column for column in columns}
    own = columns_of_tests(result)
    found = {test: known.get(fold(own[test])) or known.get(fold(test)) for test in result.tests}
    return tuple((test, column) for test, column in found.items() if column)


def paired_tests(
    result: Result, second: Joined, given: Mapping[str, str], measures: Mapping[str, Measure]
) -> Pairs:
    """The pairs that are `given`, and the other tests by name."""
    own = columns_of_tests(result)
    known = {own[test]: test for test in result.tests} | {test: test for test in result.tests}
    chosen = {
        known[find_name(known, test, "The first cohort", "test")]: second.column(column).name
        for test, column in given.items()
    }
    free = {
        name: measures.get(name, Measure()).label for name in second.columns if name not in chosen.values()
    }
    pairs = dict(same_tests(result, free)) | chosen
    if not pairs:
        raise InputError(
            f"{second.source} has no column named as one of the tests {listed(result.tests)}. Pair them with "
            "--column TEST=COLUMN, or columns= in Python."
        )
    return tuple((test, pairs[test]) for test in result.tests if test in pairs)


def with_same_covariates(choices: Choices, result: Result, second: Joined) -> Choices:
    """The first cohort's covariates that the second has too, each as the same kind."""
    own, known = result.provenance.choices, set(map(fold, second.columns))
    covariates, categories = (
        [n for n in names if fold(n) in known] for names in (own.covariates, own.categories)
    )
    return replace(choices, covariates=tuple(covariates), categories=(*categories, *choices.categories))


def same_runs(first: Sequence[str], second: Sequence[str]) -> Pairs:
    """Those of one name. None are paired where each cohort's runs should be averaged."""
    known = {fold(run): run for run in second}
    return tuple((run, known[fold(run)]) for run in first if fold(run) in known)


def check_pairs(pairs: Pairs, noun: str) -> None:
    seconds = [second for _, second in pairs]
    if twice := [first for first, second in pairs if seconds.count(second) > 1]:
        raise InputError(
            f"The {noun}s {listed(twice)} share a partner in the second cohort. Give each its own."
        )


@dataclass(frozen=True, eq=False)
class CohortEdges:
    """One cohort's edges. `columns` is paired runs × shared edges, in the same order on both sides."""

    source: EdgeSource
    columns: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class SharedEdges:
    first: CohortEdges
    second: CohortEdges
    edges: NDArray[np.intp]
    """Each shared edge's place among one run's edges in the first cohort."""
    usable: NDArray[np.bool_]
    """paired runs × shared edges: whether both cohorts have it."""
    notes: list[str]

    def of(self, mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """A network's columns on each side, from its mask of the first cohort's edges."""
        chosen = self.usable & mask[self.edges]
        return self.first.columns[chosen], self.second.columns[chosen]

    def among(self, second: Cohort) -> "SharedEdges":
        """For these of the second cohort's participants."""
        return replace(
            self, second=replace(self.second, source=replace(self.second.source, rows=second.rows))
        )


def shared_edges(first: Cohort, second: Cohort, nodes: Alignment, runs: Pairs) -> SharedEdges:
    a, b = np.triu_indices(len(nodes.first), 1)
    sides, places, usable, notes = [], [], [], []
    for at, (cohort, own) in enumerate([(first, nodes.first), (second, nodes.second)]):
        names, n = cohort.run_names, cohort.connectomes.n_nodes
        low, high = np.minimum(own[a], own[b]), np.maximum(own[a], own[b])
        edges = low * (2 * n - low - 1) // 2 + high - low - 1
        source, starts = edge_source(cohort), cohort.runs * cohort.usable_edges.shape[1]
        which = f"The {('first', 'second')[at]} cohort"
        if runs:
            chosen = [names.index(find_name(names, pair[at], which, "run")) for pair in runs]
            sides.append(CohortEdges(source, starts[chosen, None] + edges))
            usable.append(cohort.usable_edges[chosen][:, edges])
            if unused := [name for place, name in enumerate(names) if place not in chosen]:
                notes.append(f"{which}'s runs {listed(unused, 12)} have no partner, and were not used.")
        else:
            sides.append(CohortEdges(AveragedRuns(source.values, source.rows, starts), edges[None]))
            usable.append(np.atleast_2d(cohort.usable_edges[:, edges].any(axis=0)))
            if len(names) > 1:
                notes.append(f"{which}'s runs {listed(names, 12)} were averaged.")
        places.append(edges)
    if len(runs) > 1 or (runs and notes):
        paired = (f"'{own}'" if own == other else f"'{own}' with '{other}'" for own, other in runs)
        notes.insert(0, f"Runs were paired: {', '.join(paired)}.")
    return SharedEdges(sides[0], sides[1], places[0], usable[0] & usable[1], notes)
