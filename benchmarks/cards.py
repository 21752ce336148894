"""How quick the Test and Network pages' contents, the report and `compare` are, and how often noise is found.

python -m benchmarks.cards

Only the shape of a result matters to these times, so the networks are small and the edges noise.
"""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import ttt_core
from benchmarks.measure import TTT, Targets, whole_process
from ttt_core.data.network import Network
from ttt_core.figures.rankings import ranking_figure
from ttt_core.figures.result_brain import power_brain
from ttt_core.report.card_figures import fit_figure, own_brain
from ttt_core.report.cards import card_of
from ttt_core.results.ranking import standing
from ttt_core.results.verdicts import findings
from ttt_core.workspace.results import save_result

COHORTS = 300


def simulated(seed, n, tests, networks, signal, **settings):
    """Every test is equally predictable from every network. Scores are skewed, and each has gaps."""
    rng = np.random.default_rng(seed)
    nodes, factor = 6 * networks, rng.normal(size=n)
    upper = np.triu(rng.normal(size=(n, nodes, nodes)) + 0.3 * factor[:, None, None], 1) / 5
    scores = np.exp(0.4 * (signal * factor[:, None] + rng.normal(size=(n, tests))))
    scores[rng.random(scores.shape) < 0.02] = np.nan
    table = pd.DataFrame(scores).add_prefix("test ").assign(age=rng.uniform(18, 70, n))
    sets = [Network(f"network {k}", tuple(range(6 * k + 1, 6 * k + 7)), "within") for k in range(networks)]
    options = {"match_by_order": True, "covariates": ["age"], "edge_scaling": "cohort", "cache": False}
    options["true_values"] = [f"{test}={value}" for test in table for value in table[test].nlargest(3)]
    result = ttt_core.rank_tests(upper + upper.mT, table, sets, **options, **settings)
    return replace(result, centres=rng.normal(0, 25, (nodes, 3)), simulated=True)


def test_page(result):
    card = card_of(result, "test", result.tests[0])
    fit = fit_figure(result, card.leader, card.name, participants=True)
    return [ranking_figure(result, "test", [card.name]), fit, power_brain(result, card.name)]


def network_page(result):
    card = card_of(result, "network", result.network_names[0])
    return [ranking_figure(result, "network", [card.name]), own_brain(result, card.name)]


def seconds(view, result):
    """The median of five, each on a result of which nothing has been remembered, up to the figures' JSON."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for figure in view(replace(result)):
            figure.to_json()
        times.append(time.perf_counter() - start)
    return np.median(times)


def speed(targets, workspace):
    for tests, networks, limit, report_limit in (21, 6, 0.3, 10), (146, 17, 1.0, 60):
        result, size = simulated(0, 302, tests, networks, 0.6), f"{tests} tests × {networks} networks"
        for view in test_page, network_page:
            took = seconds(view, result)
            name = f"{view.__name__.replace('_', ' ').capitalize()}, {size}"
            targets.check(name, f"{took * 1000:.0f} ms", took < limit, f"{limit:g} s")
        save_result(result, folder := Path(workspace) / str(tests))
        cost = whole_process([*TTT, "report", folder], workspace)
        shown = f"{cost}, a file of {(folder / 'report.html').stat().st_size / 1e6:.0f} MB"
        targets.check(f"ttt report, {size}", shown, cost.seconds < report_limit, f"{report_limit} s")


def comparisons(targets):
    """Every pair at the limits, against an analysis that is as cheap as can be: 10 repeats, tiny networks."""
    start = time.perf_counter()
    result = simulated(0, 302, 160, 60, 0.6, repeats=10)
    analysis = time.perf_counter() - start
    for between in "tests", "networks":
        start = time.perf_counter()
        pairs = len(ttt_core.compare(result, between))
        took = time.perf_counter() - start
        name, shown = f"compare {between}, 160 tests × 60 networks", f"{took:.1f} s, {pairs:,} pairs"
        targets.check(name, shown, took < analysis, f"the analysis's {analysis:.1f} s")


def honesty(targets):
    quick = {"n": 100, "tests": 8, "networks": 4, "repeats": 3, "jobs": 1}
    noise = (simulated(seed, signal=0, permutations=199, **quick) for seed in range(COHORTS))
    rate = np.mean([findings(result)["found"].any() for result in noise])
    targets.check("Noise cohorts with any cell found", f"{rate:.1%}", rate <= 0.08, "8%")
    equal = [simulated(seed, signal=0.6, permutations=0, **quick) for seed in range(COHORTS)]
    for by, name in ("network", "network 0"), ("test", "test 0"):
        rate = np.mean([not standing(result, by, name)["tied_with_leader"].all() for result in equal])
        targets.check(f"Equals told from the leader, by {by}", f"{rate:.1%}", rate <= 0.08, "8%")


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TTT_WORKSPACE"] = workspace
        speed(targets, workspace)
        comparisons(targets)
        honesty(targets)
    targets.finish()


if __name__ == "__main__":
    main()
