from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import ttest_rel
from sklearn.kernel_ridge import KernelRidge

from tests import plain
from tests.cohorts import COVARIATES, analysed
from tests.cohorts import simulate as simulate_sites
from tests.search_cohorts import NETWORKS, battery, simulate, split
from ttt_core import open_splits
from ttt_core.base.errors import InputError
from ttt_core.composites import subsets, weights
from ttt_core.composites.battery import battery_curve, best_batteries
from ttt_core.composites.composite import composite_arrays, parse_composite
from ttt_core.composites.forward import forward_curve, forward_search, size_states
from ttt_core.composites.held_out import WIDENING, difference_over_splits, held_out_r2, published_rise
from ttt_core.composites.minutes import Costs
from ttt_core.composites.search_figures import weights_figure
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.sheet import apply_sheet, scoring_sheet
from ttt_core.composites.specific import pooled_pairs, specific_search
from ttt_core.composites.splits import draw_split
from ttt_core.data.choices import Measure
from ttt_core.model.folds import draw_folds
from ttt_core.stats.differences import difference
from ttt_core.stats.power import power

PLANTED = {"gain 1", "gain 2", "gain 3"}


@pytest.fixture(scope="module")
def cohort():
    matrices, table = simulate(4, 180, ("gain",))
    table["gain 2"] *= -1
    table.loc[::9, "gain 3"] = np.nan
    return matrices, table


@pytest.fixture(scope="module")
def splits(cohort):
    return split(*cohort)


def by_hand(part, weights, network):
    """R² pooled over repeats, straight from its definition."""
    people = part.have[weights != 0].all(axis=0)
    observed, errors = (np.tensordot(weights, x, 1)[:, people] for x in (part.observed, part.errors[network]))
    left_out = part.have[weights != 0][:, ~people].any()
    return 1 - (errors.var() if left_out else np.square(errors).mean()) / observed.var()


def test_a_part_is_an_analysis_of_its_participants_alone(cohort, splits):
    matrices, table = cohort
    people = splits.discovery[3].people
    alone = split(matrices[people], table.iloc[people]).everyone
    assert np.array_equal(alone.have, splits.discovery[3].have)
    np.testing.assert_allclose(alone.errors, splits.discovery[3].errors, atol=1e-5)


def test_a_quick_part_takes_only_the_edges_sds_from_the_other_participants():
    """Its knots, regressions and folds are its own, and they remove a strong curve and a rare site."""
    cohort = simulate_sites(n=90, confound=3)
    cohort.matrices += np.sin(cohort.table["age"].to_numpy() / 8)[:, None, None, None] * (1 - np.eye(12))
    cohort.table.loc[:1, "site"], cohort.table.loc[::11, "memory"] = "rare", np.nan
    folder = analysed(cohort.study(), repeats=1, folds=3, permutations=0, edge_scaling="cohort").folder
    found, covariates = open_splits(folder, 1), cohort.table[COVARIATES]
    edges = plain.network_edges(cohort.matrices, (1, 2, 3))
    edges /= plain.residuals(edges, plain.curved(covariates), np.ones(90, dtype=bool)).std(axis=0, ddof=1)
    for part in (*found.discovery[:3], *found.held_out[:3]):
        own, have = plain.curved(covariates.iloc[part.people]), part.have[0]
        score = cohort.table["memory"].to_numpy()[part.people]
        folds = draw_folds(np.arange(len(own)), 3, 0, 0)
        for fold in range(3):
            fit, test = (folds != fold) & have, (folds == fold) & have
            kernel = plain.kernel_of(plain.residuals(edges[part.people], own, folds != fold), "gaussian", 0.2)
            y = plain.standardised(np.nan_to_num(score)[:, None], own, fit)[:, 0]
            model = KernelRidge(kernel="precomputed").fit(kernel[np.ix_(fit, fit)], y[fit])
            expected = y[test] - model.predict(kernel[np.ix_(test, fit)])
            np.testing.assert_allclose(part.errors[0, 0, 0, test], expected, atol=1e-4)


def test_splits_are_two_to_one_and_keep_groups_whole(splits):
    for discovery, held_out in zip(splits.discovery, splits.held_out, strict=True):
        assert sorted([*discovery.people, *held_out.people]) == list(range(180))
        assert len(held_out.people) == 60
    assert len({part.people.tobytes() for part in splits.held_out}) == 20
    sites = splits.result.sample.scores.iloc[:, 0] * 0 + np.repeat(range(6), [130, 10, 10, 10, 10, 10])
    for number in range(5):
        held = draw_split(replace(splits.result.sample, groups=sites), 0, number)
        assert set(sites[held]).isdisjoint(sites[~held])
        assert min(sites[held].nunique(), sites[~held].nunique()) >= 2


def test_held_out_scores_change_no_choice(cohort, splits):
    matrices, table = cohort
    table, held = table.copy(), splits.held_out[0].people
    tests = list(splits.result.tests)
    table.loc[held, tests] = np.random.default_rng(1).normal(size=(len(held), len(tests))) * 5
    changed = split(matrices, table)
    others = {
        "penalised": lambda s, n: weights.best_weights(s, n, True, 1),
        "two tests": lambda s, n: best_batteries(s, n).within(2),
    }
    for search in (SEARCHES | others).values():
        for network in splits.result.network_names:
            before, after = search(splits, network), search(changed, network)
            assert np.array_equal(before.chosen[0], after.chosen[0])
            assert before.r2[0] != after.r2[0]


@pytest.mark.parametrize("kind", SEARCHES)
def test_planted_tests_are_found_with_their_signs(splits, kind):
    verdict = SEARCHES[kind](splits, "second")
    found = dict(verdict.composite.weights)
    assert len(PLANTED & set(found)) >= (2 if kind == "specific" else 3)
    assert len({np.sign(found[test]) * (-1 if test == "gain 2" else 1) for test in PLANTED & set(found)}) == 1
    assert verdict.gains
    assert parse_composite(verdict.tests, splits.result) == verdict.composite
    assert not SEARCHES[kind](splits, "third").gains


def test_given_directions_are_kept(cohort):
    splits = split(*cohort, measures={"gain 4": Measure(direction=-1)}, repeats=1, folds=3)
    chosen = weights.best_weights(splits, "second", non_negative=True).chosen
    assert (chosen * np.where(np.arange(8) == 3, -1, 1) >= 0).all()
    assert (forward_search(splits, "second").chosen[:, 1] >= 0).all()


def test_every_subset_is_exact_with_missing_scores(splits):
    part = splits.discovery[0]
    members = subsets.members_of(np.arange(1, 256), 8)
    expected = [by_hand(part, part.signs * own, 1) for own in members]
    found = subsets.all_subsets(part, 1)
    assert np.isnan(found[0])
    np.testing.assert_allclose(found[1:], expected, atol=1e-5)
    reached, r2 = subsets.beam_subsets(part, 1, Costs(np.ones(8)))
    np.testing.assert_allclose(r2, found[subsets.subset_numbers(reached)], atol=1e-5)
    assert r2.max() == pytest.approx(max(expected), abs=1e-5)


def test_pairs_are_compared_with_their_members_in_the_same_people(splits):
    part = splits.discovery[0]
    for first, second in combinations(range(8), 2):
        both, alone = part.unit_weights([first, second]), part.unit_weights([first])
        assert part.pairs.r2[1, first, second] == pytest.approx(by_hand(part, both, 1), abs=1e-5)
        in_same = by_hand(part, alone + 1e-9 * both, 1)
        assert part.pairs.base_r2[1, first, second] == pytest.approx(in_same, abs=1e-5)


def test_r2_is_the_builders(splits):
    observed, predicted = composite_arrays(
        splits.result, parse_composite("gain 3,gain 8=-0.5", splits.result)
    )
    own = np.array([[0, 0, 1, 0, 0, 0, 0, -0.5]])
    expected = power(observed[:, None], predicted)[0].mean(axis=0)
    np.testing.assert_allclose(splits.everyone.r2(own, slice(None))[:, 0], expected, atol=1e-5)


@pytest.fixture(scope="module")
def outvoted():
    """The planted tests run against the five others, so it is they that the search reverses."""
    matrices, table = simulate(5, 150, ("gain",))
    general = np.random.default_rng(0).normal(size=150)
    for number in range(1, 9):
        table[f"gain {number}"] += 0.5 * general if number <= 3 else -2 * general
    splits = split(matrices, table, repeats=1)
    assert splits.everyone.signs.tolist() == [-1] * 3 + [1] * 5
    return splits, table


@pytest.mark.parametrize("kind", SEARCHES)
def test_higher_means_more_of_the_leading_test(outvoted, kind):
    splits, table = outvoted
    verdict = SEARCHES[kind](splits, "second")
    leading, weight = verdict.composite.weights[0]
    assert (leading in PLANTED, weight) == (True, 1)
    for part, chosen in zip(splits.discovery, verdict.chosen, strict=True):
        largest = np.abs(chosen) == np.abs(chosen).max()
        assert chosen[np.where(largest, part.singles[1], -np.inf).argmax()] == 1
    pair = pd.DataFrame([table.drop(columns="id").mean()] * 2)
    pair.loc[1, list(PLANTED)] += 1
    typical, strong = apply_sheet(scoring_sheet(splits.result, verdict.tests), pair).table["composite_z"]
    assert strong > typical + 0.5


def test_the_figures_and_the_pooled_list_are_oriented_too(outvoted):
    splits, _ = outvoted
    bars, dots = weights_figure(splits.result, weights.best_weights(splits, "second")).data
    assert bars.x[0] == 1
    assert min(dots.x[:: len(bars.x)]) >= 0
    pooled = pooled_pairs(splits, "second")
    assert set(pooled.table["first_weight"]) == {1}
    alike = pooled.table["first"].isin(PLANTED) == pooled.table["second"].isin(PLANTED)
    assert pooled.table["second_weight"].tolist() == np.where(alike, 1, -1).tolist()
    assert {step.composite.weights[0][1] for path in pooled.paths for step in path} == {1}


def test_a_leading_test_keeps_its_given_direction(cohort):
    splits = split(*cohort, measures={f"gain {n}": Measure(direction=-1) for n in (1, 3)}, repeats=1, folds=3)
    for search in SEARCHES.values():
        leading, weight = search(splits, "second").composite.weights[0]
        assert weight == splits.result.measure(leading).direction


def test_repeating_one_split_adds_no_certainty(splits):
    part, (a, b) = splits.held_out[0], np.eye(8)[[0, 2]]
    pair = part.arrays(a, 1, b), part.arrays(b, 1, a)
    repeated = difference_over_splits(replace(splits, held_out=(part,) * 20), [pair] * 20)
    once = difference(*pair)
    assert (repeated.estimate, repeated.error) == pytest.approx((once.estimate, WIDENING * once.error))


def test_a_battery_is_the_best_that_fits(splits):
    minutes = np.array([9, 2.5, 4, 1, 1, 3, 2, 2])
    measures = {test: Measure(minutes=m) for test, m in zip(splits.result.tests, minutes, strict=True)}
    timed = replace(splits, result=replace(splits.result, measures=measures))
    part, members = splits.discovery[5], subsets.members_of(np.arange(1, 256), 8)
    for budget, verdict in battery_curve(best_batteries(timed, "second", "minutes")).items():
        assert ((verdict.chosen != 0) @ minutes <= budget).all()
        best = max(by_hand(part, part.signs * own, 1) for own in members[members @ minutes <= budget])
        assert by_hand(part, verdict.chosen[5], 1) == pytest.approx(best, abs=1e-5)
    with pytest.raises(InputError, match=r"No test fits a limit of 0\.5 minutes\. Allow at least 1\."):
        best_batteries(timed, "second", "minutes").within(0.5)
    with pytest.raises(InputError, match="No minutes are given for 'gain 1'"):
        best_batteries(splits, "second", "minutes")


def test_weights_match_a_general_optimiser(splits):
    part = splits.everyone
    found = weights.fit_weights(part, 1, False, 0)
    members = np.flatnonzero(found)
    people = part.have[members].all(axis=0)
    observed, errors = part.observed[members][..., people], part.errors[1, members][..., people]

    assert not people.all()

    def loss(w):
        total = np.tensordot(w, observed, 1).var()
        return (np.tensordot(w, errors, 1).var() - total) / (total + weights.RIDGE * w @ w)

    best = minimize(loss, part.signs[members]).x
    np.testing.assert_allclose(found[members], best / np.abs(best).max(), atol=0.01)


def test_the_penalty_lowers_what_other_networks_predict():
    splits = split(*simulate(2, 120, ("equal", "gain")), repeats=1)
    r2 = [held_out_r2(splits, weights.best_weights(splits, "third", penalty=p).chosen) for p in (0, 1)]
    assert r2[1][:, :2].mean() < r2[0][:, :2].mean()


def test_awkward_tests_break_nothing():
    matrices, table = simulate(3, 75, ("gain",))
    table["total"] = table["gain 1"] + table["gain 2"] + table["gain 3"]
    table["copy"], table["mirror"] = table["gain 1"], -table["gain 1"]
    table["early"], table["late"] = table["gain 4"].where(table.index < 38), table["gain 5"][38:]
    table["scarce"] = table["gain 6"][:21]
    table["rare"] = (table.index < 4) * 1.0
    matrices[10:45, :, 0, 5] = matrices[10:45, :, 5, 0] = np.nan
    splits = split(matrices, table, measures={"gain 8": Measure(direction=-1)}, repeats=1)
    early, late = map(splits.result.tests.index, ("early", "late"))
    for network in splits.result.network_names:
        for search in SEARCHES.values():
            verdict = search(splits, network)
            assert np.isfinite([verdict.r2_held_out, verdict.p]).all()
            assert not (verdict.chosen[:, early] * verdict.chosen[:, late]).any()
        assert np.isfinite(forward_curve(splits, network).r2[:, 0]).any()
        assert np.isfinite(pooled_pairs(splits, network).table["r2"]).all()


def test_an_edge_that_a_whole_part_lacks_breaks_nothing(cohort, splits):
    matrices, held = cohort[0].copy(), splits.held_out[0]
    matrices[held.people, :, 0, 5] = matrices[held.people, :, 5, 0] = np.nan
    part = split(matrices, cohort[1], repeats=1, folds=2).held_out[0]
    assert np.array_equal(part.have, held.have)
    assert np.isfinite(part.errors).all()


def test_the_published_rule(splits):
    states = size_states(np.array([0, 0, 1, 1, 1, 1], bool), np.array([0, 0, 0, 1, 0, 1], bool))
    assert states == ("best single test", "no gain yet", *["gaining"] * 2, *["past the optimum"] * 2)
    curve = forward_curve(splits, "second")
    assert curve.optimum == 3
    assert curve.ranks[:3, :3].sum() == pytest.approx(3)
    assert curve.r2[:, 2].mean() > curve.random[:, 2].mean() > curve.worst[:, 2].mean()
    expected = ttest_rel(curve.r2[:, 4], curve.random[:, 4], alternative="greater").pvalue
    assert published_rise(curve.r2[:, 4] - curve.random[:, 4]) == pytest.approx(expected)


def test_specificity_is_shown_or_its_failure_named(splits):
    found = specific_search(splits, "second")
    assert found.lead.low > 0
    assert set(pooled_pairs(splits, "second").paths[0][-1].composite.tests) == PLANTED
    # Two networks that are one and the same isolate nothing.
    same = replace(splits.everyone, errors=splits.everyone.errors[[1, 1, 1]])
    twins = specific_search(replace(splits, everyone=same), "second")
    assert twins.failed in ("top_isolated", "positive")
    assert (twins.verdict.composite, twins.verdict.tests) == (None, "")
    with pytest.raises(InputError, match="compares networks, and this analysis has only one"):
        specific_search(replace(splits, result=replace(splits.result, networks=NETWORKS[:1])), "first")


def test_noise_gains_nothing():
    kinds = [f"noise{number}" for number in range(4)]
    cohorts = [split(*simulate(seed, 60, kinds), repeats=1) for seed in range(2)]
    batteries = [battery(splits, kind) for splits in cohorts for kind in kinds]
    for search in SEARCHES.values():
        verdicts = [search(splits, network.name) for splits in batteries for network in NETWORKS]
        assert np.mean([verdict.gains for verdict in verdicts]) <= 2 / 24
        assert np.mean([verdict.r2_held_out for verdict in verdicts]) <= 0
    assert (
        np.mean([forward_curve(s, network.name).optimum > 1 for s in batteries for network in NETWORKS])
        > 0.15
    )
