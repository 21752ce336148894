"""A replication as stored work. Only its table and notes are kept: nothing of any participant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ttt_core.base.changes import StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import check_composite
from ttt_core.data.choices import Measure
from ttt_core.data.cohort import Cohort
from ttt_core.networks.atlas import Atlas
from ttt_core.replication.independence import doubts, in_the_first, some_edges
from ttt_core.replication.judging import judge_second, predict_second
from ttt_core.replication.nodes import Nodes, align_nodes
from ttt_core.replication.pairing import Pairs, check_pairs, shared_edges
from ttt_core.replication.record import Replication, composite_row
from ttt_core.results.problem import MIN_PARTICIPANTS, usable_tests
from ttt_core.results.result import Result
from ttt_core.workspace.reopening import reopen_atlas
from ttt_core.workspace.studies import DEMO, SECOND_DEMO, open_study
from ttt_core.workspace.tasks import Arrays, Context, DerivedTask


@dataclass(frozen=True)
class ReplicationTask(DerivedTask):
    """Everything that is to be judged is fixed here, before the second cohort is read."""

    name = "replication"
    title = "Replicate in a second cohort"
    second_study: str | None
    """None for a cohort that came from files. Deleting a study deletes whatever has this parameter."""
    cohort: str
    """The second cohort's name."""
    revision: str
    """Changes with its data."""
    tests: Pairs
    runs: Pairs
    """Without any, each cohort's runs are averaged."""
    composites: tuple[Composite, ...]

    def __post_init__(self) -> None:
        check_pairs(self.tests, "test")
        check_pairs(self.runs, "run")

    def compute(self, context: Context) -> Arrays:
        if self.second_study is None:
            raise InputError("This cohort came from files. Give them to 'ttt replicate' again.")
        if context.result.study == DEMO and self.second_study != SECOND_DEMO:
            raise InputError("Visitors can see the demo, so it is replicated only in its own second cohort.")
        study = open_study(self.second_study)
        if study.modelled_revision != self.revision:
            raise StudyChanged(f"'{study.name}' was edited")
        study = replace(
            study, choices=replace(study.choices, tests=tuple(dict(self.tests).values()), subgroups=())
        )
        return self.on(context, study.cohort(), study.load_atlas(), study.measures)

    def on(
        self, context: Context, second: Cohort, atlas: Atlas | None, measures: Mapping[str, Measure]
    ) -> Arrays:
        """`second` has the paired columns as its scores. `measures` are those that were stated for them."""
        result, first = context.result, context.cohort
        if first.connectomes.simulated != second.connectomes.simulated:
            raise InputError(
                "One cohort is simulated and the other is real, so neither can replicate the other."
            )
        nodes = align_nodes(
            Nodes(result.n_nodes, first.connectomes.node_names, reopen_atlas(result)),
            Nodes(second.connectomes.n_nodes, second.connectomes.node_names, atlas),
        )
        shared = shared_edges(first, second, nodes, self.runs)
        networks = [one for one in result.networks if len(shared.of(one.edge_mask(result.n_nodes))[0])]
        if not networks:
            raise InputError(
                "No network has an edge that both cohorts have. Check the second cohort's nodes."
            )
        notes = [f"The second cohort: {second.notes[-1]}", *nodes.notes, *shared.notes]
        if lost := [name for name in result.network_names if name not in (one.name for one in networks)]:
            notes.append(f"Not tested, because the second cohort has none of their edges: {listed(lost)}.")

        edges = some_edges(shared)
        if (both := in_the_first(first, second, edges)).any():
            if (~both).sum() < MIN_PARTICIPANTS:
                raise InputError(
                    f"{both.sum():,} of the second cohort's {len(both):,} participants are in the first too, "
                    "or are their relatives. A replication needs other people."
                )
            notes.append(
                f"Left out for being in the first cohort too, or related to someone there: {both.sum():,}."
            )
            second = second.subset(~both)
            shared = shared.among(second)
        second, on_tests = self._paired_scores(result, second, measures)
        tests = list(second.scores)
        composites, on_composites = self._composites(result, tests)

        predicted = predict_second(result, tests, networks, shared, second, context.jobs, context.progress)
        table = judge_second(result, [one.name for one in networks], predicted, second, composites)
        texts = {
            "notes": [
                *notes,
                f"Removed from the second cohort: {listed(second.covariates) or 'nothing'}.",
                *on_tests,
                *on_composites,
            ],
            "warnings": [
                *second.warnings,
                *doubts(first, second, edges),
                *self._afterthoughts(context, composites),
            ],
        }
        columns = {name: np.array(values.tolist()) for name, values in table.items()}
        return {**columns, **{name: np.array(lines, str) for name, lines in texts.items()}}

    def _paired_scores(
        self, result: Result, second: Cohort, measures: Mapping[str, Measure]
    ) -> tuple[Cohort, list[str]]:
        """Under the first cohort's names, and running in its directions."""
        pairs = dict(self.tests)
        scores = second.scores[list(pairs.values())].set_axis(list(pairs), axis=1)
        stated = {test: measures[column].direction for test, column in pairs.items() if column in measures}
        turned = [
            test
            for test, way in stated.items()
            if test in result.measures and way != result.measure(test).direction
        ]
        scores[turned] *= -1
        usable, left_out = usable_tests(scores, second.people)
        renamed = [f"'{test}' with '{column}'" for test, column in pairs.items() if test != column]
        notes = [f"Tests were paired: {', '.join(renamed)}."] if renamed else []
        if turned:
            notes.append(f"Reversed, because higher is better in only one cohort: {listed(turned, 30)}.")
        if unpaired := [test for test in result.tests if test not in pairs]:
            notes.append(
                f"Not tested, because the second cohort has no column for them: {listed(unpaired, 30)}."
            )
        notes += [f"'{test.name}' was not tested in the second cohort: {test.reason}." for test in left_out]
        return replace(second, scores=scores[usable]), notes

    def _composites(self, result: Result, tests: Sequence[str]) -> tuple[dict[str, Composite], list[str]]:
        usable, notes = {}, []
        for composite in self.composites:
            try:
                check_composite(result, composite)
                if lacking := [test for test in composite.tests if test not in tests]:
                    raise InputError(f"The second cohort lacks {listed(lacking)}.")
                usable[composite_row(composite)] = composite
            except InputError as error:
                notes.append(f"The composite '{composite.name}' was not tested. {error}")
        return usable, notes

    def _afterthoughts(self, context: Context, composites: dict[str, Composite]) -> list[str]:
        earlier = [task for task in self.finished(context) if task.identity == self.identity]
        planned = {one.nameless for one in (earlier[0] if earlier else self).composites}
        if not (late := [one.name for one in composites.values() if one.nameless not in planned]):
            return []
        return [
            f"{counted(len(late), 'composite')} came after this cohort's results had been seen: "
            f"{listed(late)}. If those results guided the choice, this is no independent test."
        ]

    def outcome(self, context: Context) -> Replication | None:
        arrays = self.stored(context)
        return Replication.of(context.result, self.cohort, arrays) if arrays else None

    @property
    def identity(self) -> str:
        """Which cohort it is, whatever has been done to it since."""
        return self.second_study or self.cohort


def latest_tasks(context: Context, for_visitor: bool = False) -> dict[str, ReplicationTask]:
    """The latest in each second cohort, by its `identity`. A visitor is shown no saved composite."""
    tasks = ReplicationTask.finished(context)
    if for_visitor:
        return {
            task.identity: task for task in tasks if task.second_study == SECOND_DEMO and not task.composites
        }
    return {task.identity: task for task in tasks}


def finished_replications(context: Context, for_visitor: bool = False) -> list[Replication]:
    return list(filter(None, (task.outcome(context) for task in latest_tasks(context, for_visitor).values())))
