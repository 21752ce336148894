"""How often the test of a difference errs, and how often intervals cover, on simulated cohorts.

python -m benchmarks.calibration prints its table in docs/validation.md.

Every block of edges has the same loadings and every factor the same strength, so scores of one kind are
equally predictable, and equally so from each network. The truth that an interval should cover comes from
scikit-learn: the score of a model trained on as many people as a fold's, in a large fresh sample, averaged
over cohorts.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression

from benchmarks.measure import Targets
from ttt_core.base.threads import threads
from ttt_core.data.settings import Settings
from ttt_core.model.crossval import cross_validate
from ttt_core.model.edges import EdgeSource
from ttt_core.model.problem import Problem
from ttt_core.results.result import Predictions
from ttt_core.stats.differences import difference, published_p
from ttt_core.stats.intervals import interval, standard_error

FACTORS, BLOCKS, BLOCK_EDGES, FRESH = 12, 10, 60, 1500
SIGNALS = {"none": 0.0, "modest": 0.5, "strong": 0.9}  # a score's correlation with its factor
KINDS = list(product(("normal", "skewed"), SIGNALS))
# The second network shares no edge with the first, and the third shares four fifths of them.
NETWORKS = [
    np.concatenate([np.arange(BLOCK_EDGES) + block * BLOCK_EDGES for block in blocks])
    for blocks in ((0, 1, 2, 3, 4), (5, 6, 7, 8, 9), (0, 1, 2, 3, 5))
]
LOADINGS = np.linalg.qr(np.random.default_rng(0).normal(size=(BLOCK_EDGES, FACTORS)))[0].T * 2.5
SITES, SITE_SHARE = 5, 0.1
SEED = 1  # the widening for small samples was chosen on other cohorts


@dataclass(frozen=True)
class Design:
    n: int
    people: str
    cohorts: int
    repeats: int = 5

    @property
    def folds(self):
        return SITES if self.people == "sites" else 10


DESIGNS = [
    *(
        Design(n, people, cohorts)
        for n, cohorts in ((100, 400), (200, 200), (300, 150), (1000, 50))
        for people in ("unrelated", "families")
    ),
    Design(300, "sites", 150),
]
ERRORS, COVERAGES = ["tests", "networks", "overlapping"], ["R²", "r", "difference"]


def draw_people(rng, n, people):
    """Edges, age, scores (tests × n) and groups. Relatives share half of all variance, and sites a tenth."""
    if people == "families":
        groups, shared = np.repeat(np.arange(n), rng.integers(1, 5, n))[:n], 0.5
    elif people == "sites":
        groups, shared = np.arange(n) * SITES // n, SITE_SHARE
    else:
        groups, shared = np.arange(n), 0.0

    def draw(*shape):
        own = rng.standard_normal((n, *shape))
        if not shared:
            return own
        return (1 - shared) ** 0.5 * own + shared**0.5 * rng.standard_normal((groups[-1] + 1, *shape))[groups]

    factors, age = draw(FACTORS), draw(1)
    edges = (factors[:, None] + 0.7 * draw(BLOCKS, FACTORS)) @ LOADINGS + draw(BLOCKS, BLOCK_EDGES)
    scores = []
    for shape, signal in KINDS:
        score = SIGNALS[signal] * factors + (1 - SIGNALS[signal] ** 2) ** 0.5 * draw(FACTORS)
        scores.append(np.exp(0.55 * score) / 0.7 if shape == "skewed" else score)  # a skewness of 2
    return edges.reshape(n, -1) + 0.3 * age, age, (np.hstack(scores) + 0.3 * age).T, groups


def simulate(design, number):
    """One cohort's cross-validation, its groups, and R² and r of its model in fresh people (2 × tests)."""
    rng = np.random.default_rng([design.n, len(design.people), design.repeats, number, SEED])
    edges, age, scores, groups = draw_people(rng, design.n, design.people)
    settings = Settings(design.repeats, design.folds, 0, number, edge_scaling="cohort")
    problem = Problem(EdgeSource(edges, np.arange(design.n)), NETWORKS, age, scores, groups, settings)
    with threads(1) as pool:
        repeats = [one for _, one in cross_validate(problem, range(design.repeats), pool, lambda _: None)]
        train = problem.training_sets(0)[0]
        fresh = in_fresh_people(rng, edges[train], age[train], scores.T[train])
    return Predictions.collect(repeats, np.ones(len(scores), bool)), groups, fresh


def in_fresh_people(rng, edges, age, scores, within_a_site=False):
    new_edges, new_age, new_scores, _ = draw_people(rng, FRESH, "unrelated")

    def prepared(old, new):
        fit = LinearRegression().fit(age, old)
        old, new = old - fit.predict(age), new - fit.predict(new_age)
        if within_a_site:
            new = (new - new.mean(axis=0)) * (1 - SITE_SHARE) ** 0.5
        return old / old.std(axis=0, ddof=1), new / old.std(axis=0, ddof=1)

    x, new_x = prepared(edges[:, NETWORKS[0]], new_edges[:, NETWORKS[0]])
    y, observed = prepared(scores, new_scores.T)
    predicted = KernelRidge(alpha=1, kernel="rbf", gamma=0.2 / x.shape[1]).fit(x, y).predict(new_x)
    r2 = 1 - np.square(observed - predicted).mean(axis=0) / observed.var(axis=0)
    return np.array([r2, pd.DataFrame(observed).corrwith(pd.DataFrame(predicted))])


def judge(cohorts):
    """A row of rates for each kind of score."""
    truth = np.mean([fresh for *_, fresh in cohorts], axis=0).reshape(2, len(KINDS), FACTORS).mean(axis=-1)
    rates = pd.DataFrame(
        np.mean([list(verdicts(arrays, groups, truth).values()) for arrays, groups, _ in cohorts], axis=0).T,
        columns=list(verdicts(*cohorts[0][:2], truth)),
        index=pd.MultiIndex.from_tuples(KINDS, names=["scores", "signal"]),
    )
    return rates.assign(true_r2=truth[0])


def verdicts(arrays, groups, truth):
    """For each kind of score, the share of a cohort's comparisons that erred and intervals that covered."""
    tests = np.arange(len(KINDS) * FACTORS).reshape(len(KINDS), FACTORS)
    neighbours, weaker = np.roll(tests, 1, axis=1), np.roll(tests, 1, axis=0)

    def cell(network, test):
        return arrays.observed[:, test], arrays.predicted[:, network, test]

    def covers(metric, true):
        estimate = getattr(arrays, metric).mean(axis=0)[0, tests]
        error = standard_error(getattr(arrays, f"{metric}_influence")[0, tests], groups)
        low, high = interval(estimate, error)
        return (low <= true[:, None]) & (true[:, None] <= high)

    unequal = difference(cell(0, tests), cell(0, weaker), groups)
    gap = (truth[0] - np.roll(truth[0], 1))[:, None]
    found = {
        "tests": difference(cell(0, tests), cell(0, neighbours), groups).p < 0.05,
        "networks": difference(cell(0, tests), cell(1, tests), groups).p < 0.05,
        "overlapping": difference(cell(0, tests), cell(2, tests), groups).p < 0.05,
        "published": published_p(arrays.r2[:, 0, tests], arrays.r2[:, 0, neighbours]) < 0.05,
        "R²": covers("r2", truth[0]),
        "r": covers("r", truth[1]),
        "difference": (unequal.low <= gap) & (gap <= unequal.high),
    }
    return {name: verdict.mean(axis=-1) for name, verdict in found.items()}


def main():
    columns = [*ERRORS, "published", *COVERAGES]
    print("| n | people | cohorts | scores | true R² up to |", " | ".join(columns), "|")
    print("|---" * (5 + len(columns)) + "|")
    held = []
    for design in DESIGNS:
        rates = judge([simulate(design, number) for number in range(design.cohorts)])
        held.append(rates)
        for shape, part in rates.groupby("scores"):
            cells = [f"{100 * part[name].min():.1f}–{100 * part[name].max():.1f}" for name in columns]
            about = (
                f"{design.n:,} | {design.people} | {design.cohorts} | {shape} | {part['true_r2'].max():.2f}"
            )
            print(f"| {about} |", " | ".join(cells), "|", flush=True)
    targets, rates = Targets(), pd.concat(held)
    worst, least = rates[ERRORS].max(axis=None), rates[COVERAGES].min(axis=None)
    targets.check("False differences, at worst", f"{worst:.1%}", worst <= 0.08, "8%")
    targets.check("Coverage of 95% intervals, at worst", f"{least:.1%}", least >= 0.9, "90%")
    targets.finish()


if __name__ == "__main__":
    main()
