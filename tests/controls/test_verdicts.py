"""Each test's verdict, and what a sample can detect."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests import plain
from tests.cohorts import analysed, simulate
from tests.dashboard import wait_until
from ttt_core import InputError, Network, Settings, card, demo, load_result, run_control
from ttt_core.cli import main
from ttt_core.controls.verdicts import VerdictsTask
from ttt_core.results.verdicts import people_needed, verdict_table
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, open_analysis
from ttt_core.workspace.tasks import Context

NETWORKS = (Network("front", (1, 2)), Network("back", (20, 21)), Network("Whole brain", tuple(range(1, 61))))


def three_kinds():
    """`memory` is in nodes 1 and 2, `speed` is everywhere, and `noise` is nowhere."""
    cohort, rng = simulate(n=120, n_nodes=60, n_runs=1, signal=0), np.random.default_rng(1)
    (memory, speed), loadings = rng.normal(size=(2, 120)), rng.choice([-1, 1], (60, 60))
    shift = 0.04 * speed[:, None, None] * np.triu(loadings, 1)
    shift[:, :2, 2:] += 0.07 * memory[:, None, None]
    cohort.matrices += (shift + shift.mT)[:, None]
    cohort.table["memory"], cohort.table["speed"] = np.array([memory, speed]) + 0.5 * rng.normal(
        size=(2, 120)
    )
    return cohort


def printed(capsys, *words):
    assert main(list(map(str, words))) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False)


def test_each_kind_of_test_gets_its_verdict_from_the_command_the_card_and_the_control(capsys):
    folder = analysed(three_kinds().study(networks=NETWORKS), permutations=199).folder
    result = load_result(folder)
    assert verdict_table(result)["verdict"].tolist() == ["pending", "pending", "none"]
    assert "has not been checked yet" in card(result, test="memory").sentences[0]

    table = printed(capsys, "verdicts", folder)
    assert list(table)[:8] == ["test", "n", "verdict", "networks", "r2", "r2_low", "r2_high", "detectable"]
    assert table[["verdict", "networks"]].to_numpy().tolist() == [
        ["specific", "front"],
        ["general", ""],
        ["none", ""],
    ]
    proper = result.summary.query("network != 'Whole brain'").groupby("test", sort=False)["r2"].max()
    assert table["r2"].tolist() == pytest.approx(proper.tolist())
    special = run_control(folder, "random").table.query("special")
    assert special[["network", "test"]].to_numpy().tolist() == [["front", "memory"]]

    memory, speed, noise = (card(result, test=test) for test in result.tests)
    assert memory.headline.startswith(
        f"front predicts {proper['memory']:.0%} of the variation in memory (95%"
    )
    assert memory.headline.endswith("and does better than random parts of the brain.")
    assert "no network was shown to do better" in speed.headline
    assert speed.leader not in speed.headline
    assert noise.headline == "No network was shown to predict noise."
    assert f"must account for about {table['detectable'][2]:.0%} of a score" in noise.sentences[1]
    assert "reference" in card(result, network="Whole brain").sentences[0]
    assert card(result, network="front").headline == memory.headline


def test_whole_brain_alone_is_general_and_no_permutations_are_no_verdict():
    study = three_kinds().study(networks=NETWORKS[2:])
    assert ttt_core.verdicts(analysed(study).folder)["verdict"].tolist()[1:] == ["general", "none"]
    assert set(ttt_core.verdicts(analysed(study, permutations=0).folder)["verdict"]) == {"untested"}


def test_the_demos_verdicts_match_its_planted_truth(demo_analysis):
    table = ttt_core.verdicts(demo_analysis.folder).set_index("test")
    for name, planted in (demo.TESTS | demo.SCALE_PARTS).items():
        named = set(filter(None, table.loc[name, "networks"].split(";")))
        assert (table.loc[name, "verdict"] == "none") == (not planted.taps), name
        assert {factor for factor, tap in planted.taps.items() if tap >= 0.3} - {demo.GENERAL} <= named, name
        assert named <= set(planted.taps), name
    assert "general" in set(table["verdict"])


def test_scores_planted_at_the_detectable_share_are_detected_about_four_times_in_five(capsys):
    cohort, rng = simulate(n=150, signal=0), np.random.default_rng(2)
    cohort.table.loc[:59, "speed"] = np.nan
    table = printed(capsys, "power", analysed(cohort.study(), permutations=0).folder, "--share", 0.05)
    assert list(table) == ["network", "test", "n", "detectable", "needed_low", "needed_high"]
    assert (table["n"] < table["needed_low"]).all()
    covariates = plain.curved(cohort.table[["age", "site"]])
    edges = plain.standardised(
        plain.network_edges(cohort.matrices, [1, 2, 3]), covariates, np.ones(150, bool)
    )
    for test in "memory", "speed":
        share, have = (
            table.query("network == 'front' and test == @test")["detectable"].item(),
            cohort.table[test].notna(),
        )
        signal = edges[have] @ rng.normal(size=(edges.shape[1], 200))
        scores = np.sqrt(share) * signal / signal.std(axis=0) + np.sqrt(1 - share) * rng.normal(
            size=signal.shape
        )
        planted = pd.DataFrame(scores, cohort.table.index[have]).add_prefix("planted ")
        own = replace(cohort, table=cohort.table.join(planted))
        p = own.rank({"front": [1, 2, 3]}, tests=list(planted), repeats=3, permutations=99).summary["p"]
        assert 0.7 < (p <= 0.05).mean() < 0.9


def test_the_people_needed_bracket_the_sample_at_its_own_share():
    low, high = people_needed(np.array([0.2, 0.2, np.nan]), np.array([200, 400, 50]), 0.2)
    assert low[0] < 200 < high[0] < low[1] < 400 < high[1]
    assert np.isnan(low[2:]).all()
    with pytest.raises(InputError, match="'share' must be above 0 and below 1"):
        people_needed(np.array([0.2]), np.array([200]), 10)


def test_an_analysis_job_is_followed_by_its_verdicts():
    request = analysis_request(simulate().study(), Settings(repeats=2, permutations=99))
    jobs.submit(request)
    wait_until(lambda: [job.state for job in jobs.list_jobs()] == ["finished", "finished"])
    assert VerdictsTask().stored(Context(open_analysis(request.analysis).folder))
