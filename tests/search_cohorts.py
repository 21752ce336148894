"""Simulated cohorts for the searches, in which it is known whether any composite beats a single test."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ttt_core.composites.splits import Splits, run_splits, split_settings
from ttt_core.composites.subsample import Subsample
from ttt_core.data.choices import Choices
from ttt_core.data.network import Network
from ttt_core.data.options import TableOptions
from ttt_core.data.settings import Settings
from ttt_core.readers.connectomes import from_array
from ttt_core.readers.tables import table_from_frame
from ttt_core.results.analysis import analyse
from ttt_core.results.preparation import prepare

NETWORKS = [Network(name, (node,)) for node, name in enumerate(("first", "second", "third"), 1)]
SIZE, NODES = 8, 36


def simulate(seed, n=90, kinds=("noise", "equal", "gain"), families=False, patients=False):
    """Matrices, and a table with a battery of eight tests for each kind. Age confounds everything.

    noise…: the tests share a cause, but none in the brain. Odd seeds make them skewed.
    equal…: each test reflects a factor of its own in the first network, so all weights do equally well.
    gain…: the first three tests reflect one factor in the second network, so their sum beats any one of them.
    With `families`, siblings are alike in their edges and in their scores.
    With `patients`, only half the people have the even tests, and they score 2 SD higher on the odd ones.
    """
    rng = np.random.default_rng([seed, 7])
    family = np.arange(n) // 2

    def draw(*shape):
        own = rng.normal(size=(n, *shape))
        return (own + rng.normal(size=own.shape)[family]) / np.sqrt(2) if families else own

    age, factors, upper = rng.normal(size=n), draw(SIZE + 1), draw(NODES, NODES)
    upper += age[:, None, None] * rng.normal(size=(NODES, NODES))
    upper[:, 0, 4:] += 1.5 * np.repeat(factors[:, :SIZE], 4, axis=1)
    upper[:, 1, 4:14] += factors[:, SIZE:]
    table = {"id": [f"p{number:03}" for number in range(n)], "age": age, "family": family}
    for kind in kinds:
        scores = draw(SIZE)
        if kind.startswith("noise"):
            scores = scores + 0.6 * draw(1)
            scores = np.exp(scores / 2) if seed % 2 else scores
        elif kind.startswith("equal"):
            scores += factors[:, :SIZE]
        else:
            scores[:, :3] += 0.6 * factors[:, SIZE:]
        scores = scores + 0.5 * age[:, None]
        scores[:, -2:][rng.random((n, 2)) < 0.06] = np.nan
        if patients:
            scores[: n // 2, ::2] += 2 * np.nanstd(scores[:, ::2], axis=0)
            scores[n // 2 :, 1::2] = np.nan
        table |= {f"{kind} {number}": column for number, column in enumerate(scores.T, 1)}
    upper = np.triu(0.2 * upper, 1)
    return (upper + upper.mT)[:, None], pd.DataFrame(table)


def split(matrices, table, families=False, measures=None, **settings):
    """The analysis and its splits, with nothing cached."""
    tests = tuple(table.columns.drop(["id", "age", "family"]))
    choices = Choices(tests=tests, covariates=("age",), groups="family" if families else "none")
    # The highest of some skewed scores lies far enough out to be asked about.
    options = TableOptions(true_values=tuple(f"{test}={table[test].max()}" for test in tests))
    tables = [table_from_frame(table, options=options)]
    prepared = prepare(from_array(matrices, table["id"]), tables, choices, NETWORKS, None, measures)
    chosen = Settings(**{"repeats": 2, "folds": 5, "permutations": 0} | settings)
    result = analyse(prepared, chosen, jobs=1)
    return run_splits(result, prepared.cohort, split_settings(result, chosen.repeats), jobs=1)


def battery(splits, kind):
    """The splits with only this kind's tests. No test's predictions depend on another test."""
    own = [place for place, test in enumerate(splits.result.tests) if test.rpartition(" ")[0] == kind]

    def cut(part):
        return Subsample(part.people, part.have[own], part.observed[own], part.errors[:, own])

    result = replace(splits.result, tests=tuple(splits.result.tests[place] for place in own))
    parts = (tuple(map(cut, side)) for side in (splits.discovery, splits.held_out))
    return Splits(result, splits.settings, *parts, cut(splits.everyone))
