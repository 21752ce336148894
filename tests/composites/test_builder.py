"""Composites against the authors' predictions, a plain refit and brute force."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import explained_variance_score, r2_score

import ttt_core
from tests import plain
from tests.cohorts import COVARIATES, NETWORKS, REFERENCE, TESTS, analysed, simulate
from ttt_core import InputError, Measure, load_result
from ttt_core.cli import main
from ttt_core.composites import saved as store
from ttt_core.composites.advice import advise
from ttt_core.composites.composite import Composite, composite_arrays, composite_text, parse_composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.refit import enough_permutations
from ttt_core.composites.sentences import advice_sentences, cautions
from ttt_core.model.folds import draw_folds
from ttt_core.workspace.analyses import add_analysis

AWKWARD = ["a,b", "x", "x=2", 'say "hi"', "x=2.0"]


@cache
def gappy():
    cohort, rng = simulate(3, n=80), np.random.default_rng(0)
    cohort.table["rare"] = np.where(np.arange(80) >= 59, rng.normal(size=80), np.nan)
    cohort.table["slow"] = 1000 * (rng.normal(size=80) - cohort.table["memory"] / 5)
    for test in TESTS:
        cohort.table.loc[rng.choice(80, 7, replace=False), test] = np.nan
    measures = {"slow": Measure(direction=-1, minutes=2), "memory": Measure(minutes=3.5)}
    return cohort.rank(tests=[*TESTS, "rare", "slow"], measures=measures)


@pytest.mark.parametrize("case", ["none", "age,sex,education,site"])
def test_the_reference_composite(case):
    stored = np.load(REFERENCE / "connectomes.npz")
    result = ttt_core.rank_tests(
        stored["connectomes"],
        pd.read_csv(REFERENCE / "scores.csv"),
        pd.read_csv(REFERENCE / "networks.csv").groupby("network")["node"].apply(list).to_dict(),
        participants=stored["participants"],
        tests=["naming", "reading", "errors"],
        covariates=[] if case == "none" else case.split(","),
        fold_column="fold",
        covariate_shape="linear",
        permutations=0,
    )
    found = evaluate_composite(result, "naming,reading,errors=-1")
    expected = pd.read_csv(REFERENCE / "expected_predictions.csv")
    expected = expected.query("covariates == @case and test == 'naming+reading-errors'")
    for place, network in enumerate(result.network_names):
        rows = expected[expected["network"] == network].set_index("participant")
        rows = rows.loc[list(result.sample.participants)]
        np.testing.assert_allclose(found.observed[0], rows["observed"], atol=1e-5)
        np.testing.assert_allclose(found.predicted[0, place], rows["predicted"], atol=1e-5)
        assert found.table["r2"][place] == pytest.approx(
            r2_score(rows["observed"], rows["predicted"]), abs=1e-5
        )


@pytest.mark.parametrize("raw_points", [False, True])
def test_with_complete_data_it_equals_a_refit(raw_points):
    cohort, weights = simulate(), np.array([1, -0.5, 2])
    result, scores, covariates = (
        cohort.rank(),
        cohort.table[TESTS].to_numpy(),
        plain.curved(cohort.table[COVARIATES]),
    )
    observed, predicted = composite_arrays(
        result, Composite(tuple(zip(TESTS, weights, strict=True)), raw_points)
    )
    if raw_points:
        weights = weights * plain.residuals(scores, covariates, np.ones(60, bool)).std(axis=0, ddof=1)
    edges, folds = plain.network_edges(cohort.matrices, NETWORKS["back"]), draw_folds(np.arange(60), 10, 0, 1)
    for train in folds != np.arange(10)[:, None]:
        x, y = (
            plain.standardised(edges, covariates, train),
            plain.standardised(scores, covariates, train) @ weights,
        )
        kernel = np.exp(-0.2 * cdist(x, x[train], "sqeuclidean") / x.shape[1])
        refit = KernelRidge(kernel="precomputed").fit(kernel[train], y[train]).predict(kernel[~train])
        np.testing.assert_allclose(predicted[1, 1, ~train], refit, atol=1e-4)
        np.testing.assert_allclose(observed[1, ~train], y[~train], atol=1e-4)


def test_one_test_gives_the_analysis_own_row():
    table, own = evaluate_composite(gappy(), "speed=-3").table, gappy().summary.query("test == 'speed'")
    for column in "n", "r2", "r2_low", "r2_high", "r":
        np.testing.assert_allclose(table[column], own[column], atol=1e-5)
    assert table["isolated_difference"].tolist() == pytest.approx(
        own["r2"] - own["r2"].to_numpy()[::-1], abs=1e-5
    )


@given(
    st.dictionaries(st.sampled_from([*TESTS, "slow"]), st.sampled_from([1, -1, 0.3, -40]), min_size=1),
    st.booleans(),
)
def test_each_step_equals_building_that_composite(weights, raw_points):
    result = gappy()
    now = evaluate_composite(result, Composite(tuple(weights.items()), raw_points))
    advice = advise(now, "back")
    assert sorted(advice.changes["test"]) == sorted(result.tests)
    for step in advice.changes.itertuples():
        assert (step.action == "remove") == (step.test in weights)
        changed = weights | {step.test: 0 if step.test in weights else result.measure(step.test).direction}
        try:
            built = evaluate_composite(result, Composite(tuple(changed.items()), raw_points)).table
        except InputError:
            assert np.isnan(step.r2)
        else:
            assert (step.n, step.r2) == (built["n"][1], pytest.approx(built["r2"][1], abs=1e-6))
    left_out = result.sample.scores[list(weights)][~now.have].notna().any(axis=None)
    score = explained_variance_score if left_out else r2_score
    alone = {
        test: np.mean(
            [
                score(y[at, now.have], p[1, at, now.have])
                for y, p in zip(result.arrays.observed, result.arrays.predicted, strict=True)
            ]
        )
        for at, test in enumerate(result.tests)
        if test in weights
    }
    assert advice.best_member == max(alone, key=alone.get)
    if len(weights) > 1:
        assert advice.gain.estimate == pytest.approx(now.table["r2"][1] - max(alone.values()), abs=1e-5)
    assert advice.isolated.estimate == pytest.approx(now.table["isolated_difference"][1])


def test_it_says_when_members_oppose_and_when_people_are_lost():
    right, wrong = (evaluate_composite(gappy(), text) for text in ("memory,slow", "memory,slow=1"))
    assert (right.minutes, evaluate_composite(gappy(), "memory,speed").minutes) == (5.5, None)
    assert advise(right, "front").opposed == ()
    said = " ".join(cautions(wrong, advise(wrong, "front").opposed))
    assert "'memory' and 'slow' pull against each other" in said
    assert "Missing scores leave 73 of 80 participants; 7 lack 'memory'." in said
    assert "not exactly those of a model refitted" in said
    assert cautions(evaluate_composite(simulate().rank(), "memory,speed")) == []


def test_the_planted_pair_beats_its_members(demo_analysis):
    result = load_result(demo_analysis.folder)
    advice = advise(evaluate_composite(result, "Picture naming,Verbal fluency"), "Language")
    assert all("predicted better than" in s or "it better than" in s for s in advice_sentences(advice))
    elsewhere = advise(evaluate_composite(result, "Picture naming,Verbal fluency"), "Attention")
    assert advice_sentences(elsewhere)[0] == "Attention does not clearly predict this composite."
    diluted = advise(evaluate_composite(result, "Picture naming,Verbal fluency,Finger tapping"), "Language")
    assert diluted.changes.iloc[0][["action", "test"]].tolist() == ["remove", "Finger tapping"]


@given(st.dictionaries(st.sampled_from(AWKWARD), st.sampled_from([1, -1, 2, 1e-7, 1 / 3]), min_size=1))
def test_any_composite_survives_as_text(weights):
    result = replace(gappy(), tests=tuple(AWKWARD), measures={"x": Measure(direction=-1)})
    composite = Composite(tuple(weights.items()))
    assert parse_composite(composite_text(composite, result), result) == composite


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Memory", "no test named 'Memory'. Did you mean 'memory'"),
        ("memory=x", "The weight of 'memory' is 'x'"),
        ("memory=nan", "The weight of 'memory' is nan"),
        ("memory=1e99", "Give a number from"),
        ("memory,memory=2", "in the composite 2 times"),
        (" , memory=0", "at least one test"),
        ("memory,speed,noise,rare", "participants in common, and 20 are needed. Leave out 'rare'"),
    ],
)
def test_bad_composites_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        evaluate_composite(gappy(), text)


def test_a_total_less_its_parts_is_refused(demo_analysis):
    result = load_result(demo_analysis.folder)
    weights = [(test, -1 if test.endswith("total") else 1) for test in result.tests if "Symptoms" in test]
    with pytest.raises(InputError, match="give everyone the same composite"):
        evaluate_composite(result, Composite(tuple(weights), raw_points=True))


def test_saving_from_many_sessions_loses_nothing():
    study = simulate().study()
    first, second = analysed(study, repeats=1, permutations=0), analysed(study, repeats=2, permutations=0)
    result = load_result(first.folder)

    def save(number):
        try:
            store.save_composite(
                first.folder, result, Composite((("memory", number + 1),)), f"../c{number % 4}"
            )
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        refused = list(pool.map(save, range(8)))
    saved = store.saved_composites(second.folder, load_result(second.folder))
    assert [one.name for one in saved] == ["../c0", "../c1", "../c2", "../c3"]
    assert {one.weights[0][1] - 1 for one in saved} == {at for at, why in enumerate(refused) if not why}
    assert sum("already saved as" in (why or "") for why in refused) == 4
    store.delete_composite(first.folder, result, saved[0])
    assert store.saved_composites(first.folder, result) == saved[1:]


def test_the_command_saves_and_refits(tmp_path, capsys):
    cohort, out = simulate(), tmp_path / "out"
    options = ["--covariates", "age,site", "--repeats", "2", "--permutations", "0", "--out", str(out)]
    assert main(["run", *cohort.save(tmp_path), *options]) == 0
    capsys.readouterr()
    assert (
        main(["composite", str(out), "--tests", "memory,noise=-0.2", "--raw-points", "--save", "Mine"]) == 0
    )
    assert capsys.readouterr().out.startswith("network,n,r2,r2_low,r2_high,r,isolated_difference\n")
    assert main(["composite", str(out), "--saved", "mine", "--permutations", "99"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("network")
    cohort.table["sum"] = cohort.table["memory"] - 0.2 * cohort.table["noise"]
    direct = cohort.rank(tests=["sum"], permutations=99).summary.set_index("network").loc[table.index]
    np.testing.assert_allclose(table[["r2_refit", "p"]], direct[["r2", "p"]], atol=1e-5)
    assert table["p"]["front"] == 0.01
    (tmp_path / "connectomes.npz").unlink()
    assert main(["composite", str(out), "--saved", "Mine", "--permutations", "99"]) == 0
    assert main(["composite", str(out), "--tests", "speed", "--save", "MINE"]) == 2
    assert "already saved as 'Mine'" in capsys.readouterr().err
    opened = add_analysis(out)
    assert [one.name for one in store.saved_composites(opened.folder, load_result(opened.folder))] == ["Mine"]


def test_too_few_permutations_never_hide_a_clear_composite(tmp_path, capsys):
    networks = {f"copy {number}": [1, 2 + number] for number in range(6)}
    files, out = simulate(n=100, signal=2).save(tmp_path), str(tmp_path / "out")
    result = ttt_core.rank_tests(*files[1:4:2], networks, tests=["memory"], repeats=1, permutations=100)
    ttt_core.write_outputs(result, out)
    assert enough_permutations(result) == 1000
    assert main(["composite", out, "--tests", "memory", "--permutations", "100"]) == 0
    printed = capsys.readouterr()
    assert "Running 1,000 permutations" in printed.err
    assert pd.read_csv(io.StringIO(printed.out))["p"].min() == pytest.approx(1 / 1001)
