import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from tests.cohorts import TESTS, simulate
from ttt_core import InputError, demo, load_result
from ttt_core.cli import main
from ttt_core.composites.saved import all_saved, saved_composites
from ttt_core.composites.sentences import subscore_notes, subscore_sentences
from ttt_core.composites.subscores import compare_subscores


@pytest.mark.parametrize("column", [None, demo.SCALE])
def test_the_demo_noise_part_is_found_and_no_other(demo_analysis, column):
    found = compare_subscores(load_result(demo_analysis.folder), ",".join(demo.SCALE_PARTS), column)
    blamed = found.verdicts[found.verdicts["verdict"].isin(["hurts", "noise"])]
    assert blamed[["network", "part"]].to_numpy().tolist() == [["Cognitive control", "Symptoms sleep"]]
    assert "Symptoms sleep looks like noise" in subscore_sentences(found, "Cognitive control")[-1]
    assert "predicts no version clearly" in subscore_sentences(found, "Language")[1]
    assert found.comparisons == 6 * 8
    assert "sum of parts" not in set(found.table["version"])


def test_versions_equal_their_own_columns_and_verdicts_the_truth():
    cohort = simulate(n=200, signal=2)
    table = cohort.table
    table["total"], table["less"] = table["memory"] + table["noise"], table["memory"] + table["speed"]
    result = cohort.rank(tests=[*TESTS, "total", "less"], repeats=4)
    own = result.summary.query("network == 'front'").set_index("test")["r2"]
    rows = compare_subscores(result, "memory,speed,noise").table.query("network == 'front'")
    less = rows.query("version == 'without'").set_index("part")["r2"]
    assert [less["speed"], less["noise"]] == pytest.approx([own["total"], own["less"]], abs=0.005)
    found = compare_subscores(result, "memory,noise", "total")
    assert found.verdicts.query("network == 'front'")["verdict"].tolist() == ["helps", "hurts"]
    assert found.comparisons == 2 * 2
    row = found.table.query("network == 'back' and version == 'part'").iloc[0]
    assert row["p_bonferroni"] == pytest.approx(min(1, 4 * row["p"]))
    welch = ttest_ind(*result.arrays.r2[:, 1, [0, 3]].T, equal_var=False).pvalue
    assert row["p_as_published"] == pytest.approx(min(1, 4 * welch / 2), rel=1e-3)


def test_a_column_that_is_not_its_formula_is_said_to_differ():
    cohort = simulate()
    cohort.table["total"] = cohort.table[TESTS].sum(axis=1).mask(np.arange(60) < 5)
    result = cohort.rank(tests=[*TESTS, "total"])
    found = compare_subscores(result, "memory,speed", "total")
    assert set(found.table["n"]) == {55}
    assert "is not simply the sum of these parts" in subscore_notes(found)[1]
    front = found.table.query("network == 'front'").set_index(["version", "part"])
    for version, base in ("without", "sum of parts"), ("part", "whole"):
        row = front.loc[version, "speed"]
        assert row["difference"] == pytest.approx(row["r2"] - front["r2"][base, ""], abs=1e-6)
    for parts, column, message in [
        ("memory", None, "from 2 to 40 parts"),
        ("memory,speed", "speed", "both the whole and one of its parts"),
        ("memory,speed", "totl", "Did you mean 'total'"),
    ]:
        with pytest.raises(InputError, match=message):
            compare_subscores(result, parts, column)


def test_abide_totals(real_data, tmp_path, capsys):
    abide, out = real_data / "abide", str(tmp_path / "out")
    files = {"connectomes": "timeseries.zip", "scores": "phenotypes.csv", "networks": "networks.csv"}
    options = [word for name, file in files.items() for word in (f"--{name}", str(abide / file))]
    options += [
        "--tests",
        "FIQ,VIQ,PIQ,ADOS_TOTAL,ADOS_COMM,ADOS_SOCIAL",
        "--covariates",
        "AGE_AT_SCAN,SEX,SITE_ID",
    ]
    assert main(["run", *options, "--repeats", "2", "--permutations", "0", "--out", out]) == 0
    summary = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index(["test", "network"])
    assert main(["subscores", out, "--parts", "VIQ,PIQ", "--whole", "FIQ", "--save", "IQ"]) == 0
    printed = capsys.readouterr()
    assert "'FIQ' is not simply the sum" in printed.err
    wholes = pd.read_csv(io.StringIO(printed.out)).query("version == 'whole'").set_index("network")
    np.testing.assert_allclose(wholes["r2"], summary.loc["FIQ"]["r2"][wholes.index], atol=0.01)
    result = load_result(out)
    assert [one.column for one in all_saved(out, result)] == ["FIQ"]
    assert saved_composites(out, result) == []
    ados = compare_subscores(result, "ADOS_COMM,ADOS_SOCIAL", "ADOS_TOTAL")
    assert ados.agreement > 0.98
    assert set(ados.verdicts["verdict"]) == {"unclear"}


def test_repeated_scans_are_not_counted_as_participants():
    cohort = simulate()
    cohort.table["person_id"] = [f"p{row // 2}" for row in range(60)]
    assert "the same 60 scans" in subscore_notes(compare_subscores(cohort.rank(), "memory,speed"))[0]
