"""The job that all searches share: 2:1 splits of the sample, each part cross-validated inside itself."""

from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, wait
from dataclasses import dataclass, replace
from threading import Event

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import check_limit
from ttt_core.base.progress import Progress, silent
from ttt_core.base.threads import cores, threads
from ttt_core.base.wording import listed
from ttt_core.composites.composite import places
from ttt_core.composites.subsample import Subsample
from ttt_core.composites.subscores import Scale
from ttt_core.composites.totals import totals_of
from ttt_core.data.cohort import Cohort, Sample
from ttt_core.data.settings import EdgeScaling, Settings
from ttt_core.model.cluster import compact, map_on, on_one_core
from ttt_core.model.covariates import Floats
from ttt_core.model.crossval import Repeat
from ttt_core.model.fold_kernels import scaled_blocks, with_grams
from ttt_core.model.folds import draw_folds
from ttt_core.model.memory import threads_for
from ttt_core.model.problem import Problem
from ttt_core.results.problem import build_problem, problem_alone
from ttt_core.results.repeats import OpenCache, run_repeats
from ttt_core.results.result import Result
from ttt_core.stats.power import Array
from ttt_core.workspace.tasks import Arrays, Step, afresh

SPLITS = 20
REPEATS, PAPER_REPEATS = 10, 100
FEWEST_PARTICIPANTS, FEWEST_GROUPS = 40, 6
MAX_MEGABYTES = 8_000
_FIRST_DRAW = 1_000_000  # past any repeat's number, so that no split is some repeat's folds


@dataclass(frozen=True, eq=False)
class Splits:
    """A result with its splits. `discovery[s]` and `held_out[s]` share no participant and no model."""

    result: Result
    settings: Settings
    """Of the cross-validation inside each part."""
    discovery: tuple[Subsample, ...]
    held_out: tuple[Subsample, ...]
    everyone: Subsample
    """The analysis itself, on which a search makes its final choice."""

    @classmethod
    def of(
        cls, result: Result, settings: Settings, parts: list[Subsample], scales: Sequence[Scale] = ()
    ) -> "Splits":
        """parts: discovery and held-out by turns."""
        arrays, first, people = result.arrays, slice(settings.repeats), np.arange(len(result.sample.rows))
        everyone = Subsample.of(
            people, arrays.observed[first], arrays.predicted[first], directions_of(result)
        )
        *discovery, everyone = (
            replace(part, totals=totals_of(result, scales, part.people)) for part in (*parts[::2], everyone)
        )
        return cls(result, settings, tuple(discovery), tuple(parts[1::2]), everyone)

    def restricted(
        self, require: Iterable[str] = (), ban: Iterable[str] = (), instruments: Iterable[Iterable[str]] = ()
    ) -> "Splits":
        """Say which tests the searches must use and must not use, and which are given together.

        Parameters
        ----------
        require : iterable of str, optional
            Tests that every composite must hold.
        ban : iterable of str, optional
            Tests that neither a composite nor the best single test may use.
        instruments : iterable of iterables of str, optional
            Each holds tests that come from one sitting, whose minutes count once. For these tests it replaces
            the `instrument` of their `Measure`.

        Returns
        -------
        Splits
            For any of the searches.
        """
        result = with_instruments(self.result, instruments)
        required, banned = required_and_banned(result, require, ban)
        for first, second in np.argwhere(replace(self.everyone, required=()).apart).tolist():
            if first in required and second in required:
                raise InputError(
                    f"'{result.tests[first]}' and '{result.tests[second]}' overlap, as a total and its part "
                    "do, so their sum would count a score twice. Require only one of them."
                )
        *discovery, everyone = (
            replace(part, required=required, banned=banned) for part in (*self.discovery, self.everyone)
        )
        if required and not len(everyone.candidates(0, 1)):
            raise InputError(
                f"Too few participants have all of {listed([result.tests[test] for test in required])}. "
                "Require fewer tests."
            )
        return replace(self, result=result, discovery=tuple(discovery), everyone=everyone)


def required_and_banned(
    result: Result, require: Iterable[str], ban: Iterable[str]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Their places among the tests."""
    required, banned = (tuple(sorted(places(result, _names(tests)).tolist())) for tests in (require, ban))
    if both := [result.tests[test] for test in required if test in banned]:
        raise InputError(f"A test cannot be both required and banned. Choose one for {listed(both)}.")
    if banned and len(result.tests) - len(banned) < 2:
        raise InputError("A search combines tests, and fewer than two are left. Ban fewer.")
    return required, banned


def with_instruments(result: Result, instruments: Iterable[Iterable[str]]) -> Result:
    named: dict[str, str] = {}
    for tests in map(_names, instruments):
        places(result, tests)
        if twice := [test for test in tests if test in named]:
            raise InputError(f"A test belongs to one instrument, but {listed(twice)} is given for two.")
        named |= dict.fromkeys(tests, " + ".join(tests))
    changed = {test: replace(result.measure(test), instrument=name) for test, name in named.items()}
    return replace(result, measures={**result.measures, **changed}) if changed else result


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))


def check_rivals(result: Result) -> None:
    if len(result.networks) < 2:
        raise InputError("This search compares networks, and this analysis has only one. Run it with more.")


def directions_of(result: Result) -> Array | None:
    """None where no test is marked as higher-is-worse, as directions may then never have been given."""
    directions = np.array([result.measure(test).direction for test in result.tests], dtype=np.float64)
    return directions if (directions < 0).any() else None


def split_settings(
    result: Result, repeats: int | None = None, edge_scaling: EdgeScaling | None = None
) -> Settings:
    """The analysis's own settings, with fewer repeats and no permutations."""
    return replace(
        result.settings,
        repeats=REPEATS if repeats is None else repeats,
        permutations=0,
        edge_scaling=edge_scaling or result.settings.edge_scaling,
    )


def check_splittable(result: Result, settings: Settings) -> None:
    sample, n = result.sample, len(result.sample.rows)
    if len(result.tests) < 2:
        raise InputError("A search combines tests, and this analysis has only one. Run it with more tests.")
    if (most := sample.scores[list(result.tests)].count().max()) < FEWEST_PARTICIPANTS:
        raise InputError(
            f"A search holds out a third of the participants, so it needs {FEWEST_PARTICIPANTS} with a "
            f"score, and no test here has more than {most}. Add participants, or use the builder."
        )
    if sample.groups is not None and (groups := sample.groups.nunique()) < FEWEST_GROUPS:
        raise InputError(
            f"A search keeps each group whole, so it needs {FEWEST_GROUPS} groups, and "
            f"'{sample.groups.name}' has {groups}. Run the analysis with that column as a covariate instead."
        )
    values = SPLITS * settings.repeats * (len(result.networks) + 1) * len(result.tests) * n
    remedy = "Use fewer repeats, networks or tests."
    check_limit("The splits' predictions", 4 * values // 10**6, MAX_MEGABYTES, "MB", remedy)


def draw_split(sample: Sample, seed: int, split: int) -> NDArray[np.bool_]:
    """Who is held out: the nearest to a third that whole groups allow, and never a single group."""
    groups = sample.group_codes
    thirds = draw_folds(groups, 3, seed, _FIRST_DRAW + split) == np.arange(3)[:, None]
    usable = (third for third in thirds if np.ptp(groups[third]) > 0)
    return min(usable, key=lambda third: abs(third.mean() - 1 / 3))


def run_splits(
    result: Result,
    cohort: Cohort,
    settings: Settings,
    jobs: int | None = None,
    cache: OpenCache | None = None,
    progress: Progress = silent,
    step: Step = afresh,
    scheduler: str | None = None,
) -> Splits:
    """`cohort` is the result's own, and `settings` come from `split_settings`.

    Quick scaling divides each edge by its SD in the whole sample, so all parts share its Gram matrices. Such
    a part is not quite an analysis by itself, so it uses no `cache`, and neither does a cluster.
    """
    # Given folds are the whole sample's. Each part draws its own.
    whole = build_problem(replace(cohort, folds=None), result.networks, result.tests, settings)
    held_out = [draw_split(result.sample, settings.seed, split) for split in range(SPLITS)]
    members = [np.flatnonzero(side) for held in held_out for side in (~held, held)]
    if settings.edge_scaling == "cohort":
        with threads_for(whole, jobs) as pool:
            whole, cache = with_grams(whole, *scaled_blocks(whole, pool), pool), None
    problems = [problem_alone(whole, cohort, people) for people in members]
    if scheduler:
        found = _cross_validate_on(scheduler, whole, members, problems, progress, step)
    else:
        found = _cross_validate_all(problems, cache, jobs, progress, step)
    parts = [Subsample.of(people, *found.pop(0), directions_of(result)) for people in members]
    return Splits.of(result, settings, parts)


def _cross_validate_all(
    problems: list[Problem], cache: OpenCache | None, jobs: int | None, progress: Progress, step: Step
) -> list[tuple[Array, Array]]:
    """Each one's observed and predicted values. Two run at once, as so small a problem often idles a core."""
    shares, stop = np.zeros(len(problems)), Event()
    work = [len(problem.groups) ** 2 for problem in problems]
    together = min(2, cores() if jobs is None else jobs)

    def fit(number: int) -> Arrays:
        def report(share: float, _: str) -> None:
            shares[number] = share
            if stop.is_set():
                raise CancelledError

        return _stacked(list(run_repeats(problems[number], cache, -(-(jobs or cores()) // together), report)))

    def run(number: int) -> tuple[Array, Array]:
        arrays = step(f"part-{number}", lambda: fit(number))
        shares[number] = 1
        return arrays["observed"], arrays["predicted"]

    with threads(together) as pool:
        futures = [pool.submit(run, number) for number in range(len(problems))]
        try:
            for number, future in enumerate(futures):
                while not future.done():
                    progress(np.average(shares, weights=work), f"Split {number // 2 + 1} of {SPLITS}")
                    wait([future], timeout=0.2)
                future.result()  # a failure ends the job now
        finally:
            stop.set()
    return [future.result() for future in futures]


def _cross_validate_on(
    scheduler: str,
    whole: Problem,
    members: list[NDArray[np.intp]],
    problems: list[Problem],
    progress: Progress,
    step: Step,
) -> list[tuple[Array, Array]]:
    """The same on a cluster. The edges go there once, with the whole problem, and the parts without them."""
    parts = ((people, one.design, one.levels) for people, one in zip(members, problems, strict=True))

    def advance(done: int) -> None:
        progress(done / len(problems), f"Split {done // 2 + 1} of {SPLITS}")

    found = dict(
        map_on(scheduler, _fit_part, compact(whole), parts, advance, lambda at, fit: step(f"part-{at}", fit))
    )
    return [(found[at]["observed"], found[at]["predicted"]) for at in range(len(problems))]


def _fit_part(whole: Problem, own: tuple[NDArray[np.intp], Floats, NDArray[np.bool_] | None]) -> Arrays:
    people, design, levels = own
    part = replace(whole.subset(people), design=design, levels=levels)
    return _stacked([repeat for _, repeat in on_one_core(part, range(part.settings.repeats))])


def _stacked(repeats: list[Repeat]) -> Arrays:
    return {name: np.stack([getattr(one, name) for one in repeats]) for name in ("observed", "predicted")}
