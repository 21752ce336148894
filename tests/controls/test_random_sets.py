"""Is this network special?"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import analysed, simulate
from ttt_core import InputError, Network, load_result
from ttt_core.base.progress import silent
from ttt_core.controls import random_sets, run_control
from ttt_core.controls.running import ControlTask
from ttt_core.workspace.reopening import reopen_cohort
from ttt_core.workspace.tasks import Context

MIXED = (
    Network("touching", (1, 2, 3)),
    Network("within", (2, 3, 7, 9), "within"),
    Network("mask", (1, 4, 5, 6), pairs=((1, 4), (1, 5), (5, 6))),
)


@pytest.mark.parametrize("room_for_nodes", [400e6, 0])
def test_each_random_set_scores_what_an_analysis_of_it_would(monkeypatch, room_for_nodes):
    monkeypatch.setattr(random_sets, "_NODE_GRAM_BYTES", room_for_nodes)
    cohort = simulate()
    cohort.table.loc[[3, 8], "memory"] = np.nan
    cohort.table.loc[0, "site"] = "rare"  # some training rows lack this level
    cohort.matrices[:, 0, 0, 4] = cohort.matrices[:, 0, 4, 0] = np.nan  # one run lacks this edge
    cohort.matrices[5, 1, 1, 2] = cohort.matrices[5, 1, 2, 1] = np.nan
    folder = analysed(cohort.study(networks=MIXED), permutations=0).folder
    run_control(folder, "random", repeats=1)
    result = load_result(folder)
    r2 = ControlTask.checked(result, "random", repeats=1).stored(Context(folder))["r2"]
    drawn = [replace(one, name=str(at)) for at, one in enumerate(random_sets.draw_networks(result, 3))]
    expected = cohort.rank(drawn, repeats=1, edge_scaling="cohort").arrays.r2[0]
    np.testing.assert_allclose(r2[:4].reshape(expected.shape), expected, atol=1e-5)


def test_draws_keep_size_rule_and_overlap_and_avoid_empty_nodes():
    cohort = simulate()
    cohort.matrices[:, :, 11] = cohort.matrices[:, :, :, 11] = np.nan
    drawn = list(random_sets.draw_networks(cohort.rank(MIXED, repeats=1), 100))[3:]
    touching, within, masks = drawn[::3], drawn[1::3], drawn[2::3]
    assert {(len(one.nodes), one.rule) for one in touching} == {(3, "touching")}
    assert {(len(one.nodes), one.rule) for one in within} == {(4, "within")}
    assert {int(one.edge_mask(12).sum()) for one in masks} == {3}
    assert {len({*a.nodes} & {*b.nodes}) for a, b in zip(touching, within, strict=True)} == {2}
    assert {node for one in touching for node in one.nodes} == set(range(1, 12))
    assert {node for one in masks for pair in one.pairs for node in pair} == set(range(1, 12))


def test_the_adjusted_p_holds_the_error_of_the_whole_table():
    rng = np.random.default_rng(0)
    tables = rng.exponential(size=(1500, 101, 3, 4)) * [1, 1, 5, 20] + rng.normal(size=(1500, 101, 3, 1))
    assert 0.035 < np.mean([random_sets.adjusted_p(r2).min() < 0.05 for r2 in tables]) < 0.065


def test_a_signal_that_is_everywhere_makes_no_network_special():
    cohort, rng = simulate(n=100, n_nodes=30, signal=0), np.random.default_rng(1)
    cause, loadings = rng.normal(size=100), rng.normal(size=(30, 30))
    cohort.matrices += 0.05 * cause[:, None, None, None] * (loadings + loadings.T)
    cohort.table["memory"] = cause + 0.5 * rng.normal(size=100)
    control = run_control(analysed(cohort.study(), permutations=0).folder, "random", repeats=1)
    assert control.table.query("test == 'memory'")["r2"].min() > 0.3
    assert control.reading.startswith("No network was shown to be special for any test. The closest is")
    one = control.table[control.table["network"] == "back"]
    assert random_sets.random_reading(one, 100).startswith("back was not shown to be special for any test.")
    assert "With 100 sets no p can be below 0.0099" in control.settings


def test_too_few_sets_are_named_as_the_limit():
    row = {"network": "a", "test": "b", "r2": 0.2, "random_median": 0.1, "p": 1 / 101, "p_adjusted": 0.2}
    row["special"] = False
    assert "so few sets cannot tell from chance" in random_sets.random_reading(pd.DataFrame([row]), 100)
    assert "so few" not in random_sets.random_reading(pd.DataFrame([row | {"p": 0.03}]), 100)


def test_a_network_with_every_edge_has_no_rivals():
    whole = Network("everything", tuple(range(1, 13)))
    with pytest.raises(InputError, match="no other set of its size"):
        run_control(analysed(simulate().study(networks=(whole,)), permutations=0).folder, "random")
    folder = analysed(simulate().study("Two", networks=(whole, MIXED[0])), permutations=0).folder
    control = run_control(folder, "random", repeats=1)
    assert set(control.table["network"]) == {"touching"}
    assert "Left out, for having all the edges: 'everything'" in control.settings


def test_the_demos_planted_network_beats_its_random_sets(demo_analysis):
    result = load_result(demo_analysis.folder)
    result = replace(result, networks=tuple(one for one in result.networks if one.name == "Language"))
    plan = ControlTask.checked(result, "random", repeats=1)
    arrays = random_sets.compute(reopen_cohort(result), result, plan, silent)
    table = random_sets.describe(result, plan, arrays).table
    special = set(table.loc[table["special"], "test"])
    assert {"Picture naming", "Verbal fluency"} <= special
    assert special <= {"Picture naming", "Verbal fluency", "Vocabulary", "Word reading"}


def test_it_is_refused_where_the_edges_cannot_fit(monkeypatch):
    analysis = analysed(simulate().study())
    monkeypatch.setenv("TTT_MEMORY_GB", "0.3")
    with pytest.raises(InputError, match=r"0\.3 GB is free\. This control holds every edge"):
        run_control(analysis.folder, "random")
