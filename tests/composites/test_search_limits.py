"""Required and banned tests, shared instruments, and totals."""

from dataclasses import replace

import numpy as np
import pytest

from tests.search_cohorts import simulate, split
from ttt_core.base.errors import InputError
from ttt_core.composites import battery, subsets
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.forward import forward_curve
from ttt_core.composites.search_sentences import apart_sentences
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.specific import pooled_pairs
from ttt_core.composites.splits import Splits
from ttt_core.composites.subscores import Scale
from ttt_core.data.choices import Measure
from ttt_core.readers.tables.measures import read_measures

TOTAL = 8


@pytest.fixture(scope="module")
def splits():
    matrices, table = simulate(4, 150, ("gain",))
    table["total"] = -table["gain 1"] - table["gain 2"]
    table.loc[:3, "total"] += 3
    return split(matrices, table, repeats=1, folds=3)


@pytest.fixture(params=[*SEARCHES, "beam"])
def search(request, monkeypatch):
    if request.param == "beam":
        monkeypatch.setattr(battery, "ALL_UP_TO", 4)
    return SEARCHES.get(request.param, SEARCHES["battery"])


def rebuilt(splits, result, scales=()):
    parts = [part for pair in zip(splits.discovery, splits.held_out, strict=True) for part in pair]
    return Splits.of(result, splits.settings, parts, scales)


def test_no_search_adds_a_total_to_its_parts(splits, search):
    for network in splits.result.network_names:
        verdict = search(splits, network)
        assert not (verdict.chosen[:, :2] * verdict.chosen[:, [TOTAL]]).any()
        tests = set(verdict.composite.tests if verdict.composite else ())
        assert "total" not in tests or not tests & {"gain 1", "gain 2"}


def test_nor_do_the_published_lists(splits):
    pairs = pooled_pairs(splits, "second").table
    assert len(pairs) == 9 * 8 // 2 - 2
    assert len(forward_curve(splits, "second").states) <= 8
    assert apart_sentences(splits.result, splits.everyone.totals) == [
        "'total' is made up of 'gain 1' and 'gain 2', so it is never added to them."
    ]


def test_held_out_scores_do_not_decide_what_is_a_total(splits):
    sample, held = splits.result.sample, splits.held_out[0].people
    scores = sample.scores.copy()
    scores.iloc[held, TOTAL] = np.random.default_rng(0).normal(size=len(held)) * 3
    changed = rebuilt(splits, replace(splits.result, sample=replace(sample, scores=scores)))
    assert (changed.discovery[0].totals, changed.everyone.totals) == ({TOTAL: {0, 1}}, {})


def test_a_declared_scale_is_kept_apart_whatever_its_scores(splits):
    scale = Scale(Composite((("gain 4", 1), ("not analysed", 1))), "gain 3")
    for part in rebuilt(splits, splits.result, [scale]).discovery:
        assert part.totals == {2: {3}, TOTAL: {0, 1}}


@pytest.mark.parametrize("require", [["gain 3"], ["gain 6"], ["gain 1", "gain 3"]])
def test_required_tests_are_in_and_banned_ones_out(splits, search, require):
    verdict = search(splits.restricted(require, ban="gain 2"), "second")
    assert not verdict.chosen[:, 1].any()
    sums = verdict.chosen[np.count_nonzero(verdict.chosen, axis=1) > 1]
    assert sums[:, [splits.result.tests.index(test) for test in require]].all()
    if verdict.composite or search is not SEARCHES["specific"] or require == ["gain 3"]:
        assert set(require) <= set(verdict.composite.tests)
        assert "gain 2" not in verdict.composite.tests


def test_requiring_a_test_that_did_well_is_no_gain(splits):
    for test in "gain 1", "gain 2", "gain 3", "total":
        verdict = battery.best_batteries(splits.restricted([test]), "second").within(1)
        assert (verdict.composite.tests, verdict.p) == ((test,), 1)


def test_choices_that_cannot_be_met_are_refused(splits):
    for choices, message in (
        ({"require": ["total", "gain 1"]}, "'gain 1' and 'total' overlap"),
        ({"ban": splits.result.tests[1:]}, "fewer than two are left"),
        ({"instruments": [["gain 1", "gain 2"], ["gain 2", "gain 3"]]}, "'gain 2' is given for two"),
    ):
        with pytest.raises(InputError, match=message):
            splits.restricted(**choices)
    with pytest.raises(InputError, match="Require at most two"):
        SEARCHES["specific"](splits.restricted(["gain 1", "gain 2", "gain 3"]), "second")


@pytest.mark.parametrize("all_up_to", [4, subsets.ALL_UP_TO])
def test_an_instruments_minutes_count_once(splits, tmp_path, monkeypatch, all_up_to):
    monkeypatch.setattr(battery, "ALL_UP_TO", all_up_to)
    trio, tests = ("gain 1", "gain 2", "gain 3"), splits.result.tests
    timed = replace(
        splits, result=replace(splits.result, measures=dict.fromkeys(tests[:8], Measure(minutes=10)))
    )
    (tmp_path / "m.csv").write_text(
        "test,minutes,instrument\ngain 1,10,Kit\ngain 2,,kit\ngain 3,4,Kit\n"
        + "".join(f"{t},10,\n" for t in tests[3:8])
    )
    described = replace(splits.result, measures=read_measures(tmp_path / "m.csv", tests)[0])

    def within_ten(splits, instruments=()):
        limited = splits.restricted(ban=["total"], instruments=instruments)
        return set(battery.best_batteries(limited, "second", "minutes").within(10).composite.tests)

    assert len(within_ten(timed)) == 1
    assert within_ten(timed, [trio]) == within_ten(replace(splits, result=described)) == set(trio)
    assert [evaluate_composite(described, text).minutes for text in ("gain 1,gain 3,gain 5", "total")] == [
        20,
        None,
    ]
