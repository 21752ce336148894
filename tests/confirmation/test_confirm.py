from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import explained_variance_score, r2_score

from tests import plain
from tests.cohorts import COVARIATES, NETWORKS, TESTS, analysed, simulate, update_study
from ttt_core import InputError, Measure, Settings, load_result
from ttt_core.composites.composite import Composite
from ttt_core.composites.sheet import scoring_sheet
from ttt_core.confirmation.judging import draw_third, judge, predict_set_aside
from ttt_core.confirmation.record import history, release, sample_name, set_aside
from ttt_core.confirmation.sentences import confirmation_sentences, record_cautions, record_lines
from ttt_core.confirmation.task import ConfirmationTask
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.workspace.tasks import Context

PAIR = Composite((("memory", 1), ("speed", -0.3)), name="Pair")
ASIDE = tuple(range(0, 90, 3))
HELD = np.isin(np.arange(90), ASIDE)


def result_of(study):
    return load_result(analysed(study, repeats=2, permutations=0).folder)


def confirm(result, composite, network):
    return ConfirmationTask(composite, network).run(Context("", result))


def messy():
    cohort = simulate(n=90)
    cohort.table.loc[[1, 3, 4], "speed"] = np.nan
    cohort.table.loc[6, "site"] = "south"  # only someone set aside is from there
    cohort.set_edge(1, 5, np.where(np.arange(90) % 7, cohort.matrices[:, 0, 0, 4] + 3 * HELD, np.nan))
    return cohort


@pytest.mark.parametrize("raw_points", [False, True])
def test_it_equals_the_plain_method_trained_on_the_rest(raw_points):
    cohort = messy()
    study = cohort.study(set_aside=ASIDE, measures={"memory": Measure("Recall")})
    composite = Composite((("Recall", 1), ("speed", -0.3)), raw_points)
    table, covariates = (
        confirm(result_of(study), composite, "front").confirmation.table,
        plain.curved(cohort.table[COVARIATES], ~HELD),
    )
    matrices = cohort.matrices.astype(np.float32).astype(float)
    matrices[:, :, 0, 4] = np.where(
        np.isnan(gaps := matrices[:, :, 0, 4]), np.nanmean(gaps[~HELD], axis=0), gaps
    )
    for place, nodes in enumerate(NETWORKS.values()):
        both, members = np.zeros((2, 90)), {}
        for test, (label, weight) in zip(TESTS, composite.weights, strict=False):
            score = cohort.table[test].to_numpy()
            members[label] = plain.cross_validate(
                plain.network_edges(matrices, nodes), score, covariates, HELD
            )
            fit = ~HELD & ~np.isnan(score)
            sd = plain.residuals(np.nan_to_num(score), covariates, fit)[fit].std(ddof=1)
            both += weight * (sd if raw_points else 1) * np.array(members[label])
        judged, row = HELD & ~np.isnan(both[0]), table.iloc[place]
        # One of those set aside lacks a member, so the rest are centred.
        assert (row["n"], row["r2"]) == (
            29,
            pytest.approx(explained_variance_score(*both[:, judged]), abs=1e-5),
        )
        single = explained_variance_score(*np.array(members[row["best_member"]])[:, judged])
        assert row["gain"] == pytest.approx(row["r2"] - single, abs=1e-5)
    assert table["best_member"].tolist() == ["Recall", "speed"]


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_a_tuned_analysis_is_confirmed_with_tuned_models(kernel):
    cohort = simulate(1, n=90, signal=0.3)
    study, score = cohort.study(set_aside=ASIDE), cohort.table["memory"].to_numpy()
    r2 = {}
    for tune in False, True:
        result = load_result(analysed(study, repeats=1, permutations=0, tune=tune, kernel=kernel).folder)
        r2[tune] = confirm(result, Composite((("memory", 1),)), "front").confirmation.table["r2"][0]
    edges, covariates = (
        plain.network_edges(cohort.matrices, NETWORKS["front"]),
        plain.curved(cohort.table[COVARIATES], ~HELD),
    )
    predicted, _ = plain.tuned(edges, score, covariates, HELD, kernel, only=[True])
    observed = plain.standardised(score[:, None], covariates, ~HELD)[:, 0]
    assert r2[True] == pytest.approx(r2_score(observed[HELD], predicted[HELD]), abs=1e-5)
    assert abs(r2[True] - r2[False]) > 1e-3


def test_nothing_about_someone_set_aside_changes_anything_else():
    seen = []
    for tamper in False, True:
        cohort = messy()
        if tamper:
            cohort.table.loc[HELD, TESTS] *= -3
            cohort.table.loc[0, "age"] += 20
            cohort.matrices[0] *= 5
        study = cohort.study(set_aside=ASIDE)
        result = result_of(study)
        aside = build_cohort(
            study.connectomes, study.read_tables(), study.choices, np.flatnonzero(~HELD).tolist()
        )
        raw = replace(PAIR, raw_points=True)
        weights, _, predicted = predict_set_aside(study.cohort(), aside, raw, study.networks, Settings())
        seen.append(
            [weights, predicted[..., 1:], result.arrays.predicted, scoring_sheet(result, raw).members]
        )
    for before, after in zip(*seen, strict=True):
        np.testing.assert_allclose(before, after, atol=1e-10)


def test_p_and_intervals_are_calibrated(monkeypatch):
    monkeypatch.setattr("ttt_core.confirmation.judging.PERMUTATIONS", 99)
    rng, found, covered = np.random.default_rng(0), [], []
    for seed in range(300):
        signal, noise, unrelated = rng.normal(size=(3, 1, 100))
        predicted = 0.4 * np.array([signal, unrelated])
        table = judge(
            np.ones(1), 0.4 * signal + np.sqrt(0.84) * noise, predicted, [0, 0], np.arange(100), seed
        )
        found.append(table["p"] <= 0.05)
        covered.append(table["r2_low"][0] < 0.16 < table["r2_high"][0])
    power, false = np.mean(found, axis=0)
    assert power > 0.95
    assert 0.02 < false < 0.08
    assert 0.91 < np.mean(covered) < 0.98


@given(st.lists(st.integers(1, 6), min_size=70, max_size=90), st.integers(0, 99))
def test_a_third_is_drawn_in_whole_groups(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    aside = draw_third(groups, np.random.default_rng(seed))
    assert abs(aside.sum() - len(groups) / 3) <= 3
    assert set(groups[aside]).isdisjoint(groups[~aside])


def test_every_draw_release_and_look_is_on_record():
    study = set_aside(simulate(n=150, signal=2).study().id)
    assert len(study.set_aside) == 50
    assert record_cautions(history(study), sample_name(study)) == []
    with pytest.raises(InputError, match="has a confirmation sample already"):
        set_aside(study.id)
    result = result_of(study)
    first = confirm(result, PAIR, "front")
    assert (
        confirmation_sentences(first.confirmation)[0] == "Confirmed: front predicts Pair better than chance."
    )
    assert confirm(result, replace(PAIR, name="Other"), "back").time == first.time
    confirm(result, Composite((("noise", 1),), name="Noise"), "front")
    assert "has had 2 looks" in record_cautions(history(study), sample_name(study))[0]
    release(study)
    with pytest.raises(InputError, match="Nobody is set aside"):
        confirm(result, PAIR, "back")
    again = set_aside(study.id)
    with pytest.raises(InputError, match="includes those who are set aside"):
        confirm(result, PAIR, "back")
    assert [event.kind for event in history(again)] == ["drawn", "look", "look", "released", "drawn"]
    before, redrawn = record_cautions(history(again), sample_name(again))
    assert "had been analysed before these people were set aside" in before
    assert "drawn 2 times in this study, with 2 looks at the other samples" in redrawn
    assert (
        "looked at Pair, memory − 0.3 × speed (standardised), from front" in record_lines(history(again))[1]
    )


def test_repeated_scans_are_not_counted_as_participants():
    cohort = simulate(n=150)
    cohort.table["person_id"] = [f"p{row // 2}" for row in range(150)]
    found = confirm(result_of(set_aside(cohort.study().id)), PAIR, "front").confirmation
    assert "in 50 set-aside scans, from" in confirmation_sentences(found)[1]


def test_a_look_that_cannot_be_recorded_is_not_given(monkeypatch):
    result = result_of(simulate(n=90).study(set_aside=ASIDE))

    def full(*_):
        raise OSError("disk full")

    monkeypatch.setattr("ttt_core.confirmation.record.write_json", full)
    with pytest.raises(OSError, match="disk full"):
        confirm(result, PAIR, "front")


def test_small_samples_relatives_and_changed_studies():
    with pytest.raises(InputError, match="would set aside 17 of 50"):
        set_aside(simulate(n=50).study().id)
    cohort = simulate(n=90)
    cohort.table["family"] = [f"f{0 if number < 5 else number}" for number in range(90)]
    study = cohort.study(set_aside=ASIDE, choices=Choices(tests=tuple(TESTS), groups="family"))
    look = confirm(result := result_of(study), PAIR, "front").confirmation
    assert look.table["n"][0] == 28
    assert "sharing a 'family' with those analysed: 2" in look.notes[0]
    update_study(study.id, choices=replace(study.choices, where=(("site", "east"),)))
    with pytest.raises(InputError, match="have changed since this analysis"):
        confirm(result, Composite((("noise", 1),)), "back")
