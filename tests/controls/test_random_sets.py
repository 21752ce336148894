"""Is this network special?"""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from tests import plain
from tests.cohorts import COVARIATES, analysed, simulate
from ttt_core import InputError, Network
from ttt_core.controls import random_sets, run_control
from ttt_core.controls.running import ControlTask
from ttt_core.data.choices import Choices
from ttt_core.stats.chance import against_the_largest
from ttt_core.workspace.tasks import Context

MIXED = (
    Network("touching", (1, 2, 3)),
    Network("within", (2, 3, 7, 9), "within"),
    Network("mask", (1, 4, 5, 6), pairs=((1, 4), (1, 5), (5, 6))),
)


@pytest.mark.parametrize(("room_for_nodes", "groups"), [(12, None), (2, None), (0, None), (12, "family")])
def test_each_random_set_scores_what_leaving_each_out_in_turn_gives(monkeypatch, room_for_nodes, groups):
    kernels, room = random_sets._Kernels, room_for_nodes * 2 * 60**2
    monkeypatch.setattr(random_sets, "_Kernels", lambda *given: kernels(*given[:3], room, *given[4:]))
    cohort, everyone = simulate(), np.ones(60, dtype=bool)
    cohort.table["family"] = units = np.arange(60) // 3 if groups else np.arange(60)
    cohort.table.loc[:24, "speed"] = np.nan
    cohort.matrices[:, 0, 0, 4] = cohort.matrices[:, 0, 4, 0] = np.nan  # one run lacks this edge
    cohort.matrices[5, 1, 1, 2] = cohort.matrices[5, 1, 2, 1] = np.nan
    choices = Choices(tests=("memory", "speed"), covariates=COVARIATES, groups=groups)
    context = Context(analysed(cohort.study(networks=MIXED, choices=choices), permutations=0).folder)
    r2 = ControlTask.checked(context.result, "random", sets=100).run(context)["r2"].reshape(-1, 2)
    covariates, edges = plain.curved(cohort.table[COVARIATES]), cohort.matrices[..., *np.triu_indices(12, 1)]
    for network, ours in zip(random_sets.draw_networks(context.result, 1), r2, strict=False):
        x = pd.DataFrame(edges[..., network.edge_mask(12)].reshape(60, -1)).dropna(axis=1, how="all")
        kernel = plain.kernel_of(
            plain.standardised(x.fillna(x.mean()).to_numpy(), covariates, everyone), "gaussian", 0.2
        )
        for test, own in zip(choices.tests, ours, strict=True):
            have = cohort.table[test].notna().to_numpy()
            y = plain.standardised(cohort.table[[test]].fillna(0).to_numpy(), covariates, have)[have, 0]
            folds = {"groups": units[have], "cv": LeaveOneGroupOut()}
            predicted = cross_val_predict(
                KernelRidge(kernel="precomputed"), kernel[have][:, have], y, **folds
            )
            assert own == pytest.approx(r2_score(y, predicted), abs=1e-4)


@pytest.mark.parametrize("family", [1, (1, 2)])
def test_the_largest_statistic_holds_its_familys_error_and_agrees_with_its_range(family):
    rng, rejected = np.random.default_rng(0), []
    for r2 in rng.exponential(size=(1000, 101, 3, 4)) * [1, 1, 5, 20] + rng.normal(size=(1000, 101, 3, 1)):
        p, _, high = against_the_largest(r2, family)
        np.testing.assert_array_equal(p < 0.05, r2[0] > high)
        rejected.append((p < 0.05).any(axis=0 if family == 1 else None))
    assert 0.035 < np.mean(rejected) < 0.065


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


def test_a_signal_that_is_everywhere_makes_no_network_special():
    cohort, rng = simulate(n=100, n_nodes=30, signal=0), np.random.default_rng(1)
    cause, loadings = rng.normal(size=100), rng.normal(size=(30, 30))
    cohort.matrices += 0.05 * cause[:, None, None, None] * (loadings + loadings.T)
    cohort.table["memory"] = cause + 0.5 * rng.normal(size=100)
    control = run_control(analysed(cohort.study(), permutations=0).folder, "random", repeats=1)
    assert control.table.query("test == 'memory'")["r2"].min() > 0.3
    assert control.reading.startswith("No network was shown to do better than random sets")


def test_a_network_with_every_edge_has_no_rivals():
    whole = Network("everything", tuple(range(1, 13)))
    with pytest.raises(InputError, match="no other set of its size"):
        run_control(analysed(simulate().study(networks=(whole,)), permutations=0).folder, "random")
    folder = analysed(simulate().study("Two", networks=(whole, MIXED[0])), permutations=0).folder
    control = run_control(folder, "random", repeats=1)
    assert set(control.table["network"]) == {"touching"}
    assert "Left out, for having all the edges: 'everything'" in control.settings


def test_it_is_refused_where_the_edges_cannot_fit(monkeypatch):
    analysis = analysed(simulate().study())
    monkeypatch.setenv("TTT_MEMORY_GB", "0.00001")
    with pytest.raises(InputError, match=r"0\.0 GB is free\. This control holds every edge"):
        run_control(analysis.folder, "random")
