"""Findings within the levels of a category, and at sites that the model has not seen."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score

import ttt_core
from tests.cohorts import TESTS, analysed, simulate, update_study
from ttt_core import InputError, card, demo, load_result
from ttt_core.cli import main
from ttt_core.commands.worker import carry_out
from ttt_core.composites.sentences import between_notes
from ttt_core.data.choices import Choices
from ttt_core.report.card_figures import fit_figure, levels_figure
from ttt_core.results.subgroup_sentences import level_sentences
from ttt_core.results.subgroups import by_level, cell_arrays
from ttt_core.results.verdicts import verdict_table
from ttt_core.stats.levels import within_levels
from ttt_core.workspace.analyses import open_analysis, request_without
from ttt_core.workspace.analysis_titles import changed_since


def with_patients(n=160, seed=0):
    """Patients differ in the front network and in `noise`, which reflects nothing else."""
    cohort = simulate(seed, n=n)
    patient = np.arange(n) % 2
    for other in range(4, 10):
        cohort.set_edge(2, other, cohort.matrices[:, 0, 1, other - 1] + 0.5 * patient)
    cohort.table["noise"] += 30 * patient
    cohort.table["diagnosis"] = np.where(patient, "patient", "control")
    return cohort


def printed(capsys, *words):
    capsys.readouterr()
    assert main(list(map(str, words))) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False, na_values=[""])


@given(st.integers(0, 1000), st.integers(2, 4), st.integers(1, 3))
def test_figures_are_those_of_each_level_centred_on_itself(seed, count, repeats):
    rng = np.random.default_rng(seed)
    levels = rng.permutation(np.arange(120) % (count + 1) - 1)
    observed = rng.normal(size=(repeats, 120)) + levels
    predicted = 0.4 * observed + rng.normal(size=observed.shape) - levels
    observed[:, :9] = np.nan
    found = within_levels(observed, predicted, levels, np.arange(120)).columns
    expected = []
    for a, b in zip(observed, predicted, strict=True):
        rows = pd.DataFrame({"a": a, "b": b, "level": levels}).dropna().query("level >= 0")
        rows[["a", "b"]] -= rows.groupby("level")[["a", "b"]].transform("mean")
        parts = [*(own for _, own in rows.groupby("level")), rows]
        expected.append([(len(own), r2_score(own["a"], own["b"]), own["a"].corr(own["b"])) for own in parts])
    np.testing.assert_allclose(np.transpose([found["n"], found["r2"], found["r"]]), np.mean(expected, axis=0))
    assert (found["r_low"] < found["r"]).all()
    assert (found["r"] < found["r_high"]).all()


def test_a_difference_between_groups_is_named_and_a_link_within_them_is_not():
    result = with_patients().rank(subgroups="diagnosis", permutations=99)
    assert verdict_table(result)["between"].tolist() == ["", "", "diagnosis"]
    assert "mostly a difference between the groups of 'diagnosis'" in card(result, test="noise").headline
    assert "mostly" not in card(result, test="memory").headline
    notes = [
        between_notes(ttt_core.evaluate_composite(result, text), "front") for text in ("noise", "memory")
    ]
    assert list(map(len, notes)) == [1, 0]


def test_subgroups_change_no_prediction_and_leave_nobody_out():
    cohort = with_patients(80)
    cohort.table.loc[:4, "diagnosis"] = None
    plain, described = cohort.rank(), cohort.rank(subgroups="diagnosis")
    np.testing.assert_array_equal(plain.arrays.predicted, described.arrays.predicted)
    table = ttt_core.subgroups(described).query("network == 'front' and test == 'memory'")
    assert table["column"].unique().tolist() == ["diagnosis", "site"]
    assert table["n"].tolist()[:3] == [37, 38, 75]


def test_the_command_adds_a_subgroup_to_a_finished_result(run_to_folder, tmp_path, capsys):
    cohort, options = with_patients(), ["--permutations", "99"]
    folder, direct = (
        run_to_folder(cohort, *options),
        run_to_folder(cohort, *options, "--subgroups", "diagnosis", name="b"),
    )
    assert printed(capsys, "verdicts", folder)["between"].isna().all()
    cohort.table.sample(frac=1, random_state=0)[["diagnosis", "id"]].to_csv(tmp_path / "more.csv", sep=";")
    table = printed(
        capsys, "subgroups", folder, "--subgroups", "Diagnosis", "--scores", tmp_path / "more.csv"
    )
    assert ",".join(table) == "column,level,network,test,n,r2,r2_low,r2_high,r,r_low,r_high"
    assert table["level"].tolist()[:3] == ["control", "patient", "(within)"]
    pd.testing.assert_frame_equal(table, printed(capsys, "subgroups", direct))
    assert printed(capsys, "verdicts", folder)["between"].tolist()[2] == "diagnosis"


def test_a_studys_new_subgroup_reaches_its_analysis_and_can_then_be_removed():
    study = with_patients().study()
    analysis = analysed(study)
    update_study(study.id, choices=Choices(**vars(study.choices) | {"subgroups": "diagnosis"}))
    assert not changed_since(analysis)
    assert ttt_core.verdicts(analysis.folder)["between"].tolist() == ["", "", "diagnosis"]
    carry_out(request := request_without(load_result(analysis.folder), "diagnosis"))
    both = ttt_core.compare_analyses(analysis.folder, open_analysis(request.analysis).folder)
    assert both.verdicts.query("changed")[["test", "verdict_second"]].to_numpy().tolist() == [
        ["noise", "Nothing found"]
    ]
    assert both.settings.set_index("setting").loc["Covariates"].tolist() == ["no others", "also diagnosis"]
    assert set(both.settings["setting"]) == {"Covariates"}


def test_a_score_cannot_be_a_subgroup_of_as_many_levels_as_people():
    with pytest.raises(InputError, match="speed"):
        simulate(n=120).rank(tests=["memory"], subgroups="speed")


@pytest.mark.parametrize("sites", [3, 14])
def test_new_sites_are_each_held_out_however_many_there_are(sites):
    cohort = simulate(n=140)
    cohort.table["centre"] = np.arange(140) % sites
    result = cohort.rank(new_sites="centre", permutations=99)
    assert (result.settings.folds, result.settings.repeats) == (sites, 1)
    same = cohort.rank(covariates=["age", "site", "centre"], groups="centre", fold_column="centre")
    np.testing.assert_allclose(result.arrays.predicted, same.arrays.predicted, atol=1e-6)
    assert (
        f"{sites} sites, each predicted by models that had not seen it"
        in card(result, test=TESTS[0]).sentences[-1]
    )


def test_the_demos_distress_is_only_its_diagnosis(demo_analysis):
    table = ttt_core.verdicts(demo_analysis.folder).set_index("test")
    assert table.loc[table["between"] != "", "between"].to_dict() == {demo.DISTRESS: demo.DIAGNOSIS}


def test_on_abide_srs_is_the_diagnosis_and_verbal_iq_is_not(real_data, abide_connectomes):
    folder = real_data / "abide"
    nodes = pd.read_csv(folder / "networks.csv").query("network == 'Default'")["node"]
    options = {"tests": ["SRS_RAW_TOTAL", "VIQ"], "covariates": ["AGE_AT_SCAN", "SEX", "SITE_ID"]}
    options |= {"subgroups": "DX_GROUP", "covariate_shape": "linear", "repeats": 10, "permutations": 199}
    result = ttt_core.rank_tests(abide_connectomes, folder / "phenotypes.csv", {"Default": nodes}, **options)
    assert verdict_table(result)["between"].tolist() == ["DX_GROUP", ""]
    within = ttt_core.subgroups(result).query("column == 'DX_GROUP' and level == '(within)'")
    np.testing.assert_allclose(result.summary["r"], [0.37, 0.29], atol=0.03)
    np.testing.assert_allclose(within["r"], [0.04, 0.25], atol=0.03)


def test_a_coded_level_is_shown_with_its_column():
    cohort = simulate(n=160, signal=2)
    cohort.table["DX_GROUP"] = np.arange(160) % 2 + 1
    result = cohort.rank(subgroups="DX_GROUP")
    found = by_level(result.sample, "DX_GROUP", *cell_arrays(result, "front", "memory"))
    assert "It was shown on its own in 'DX_GROUP 1' and 'DX_GROUP 2'." in level_sentences(found, True)
    assert levels_figure(found, True, False).layout.yaxis.ticktext[0] == "DX_GROUP 1 (n = 80)"
    assert fit_figure(result, "front", "memory", False, "DX_GROUP").data[-1].name == "DX_GROUP 2"
    assert fit_figure(result, "front", "memory", False, "site").data[-1].name == "west"
