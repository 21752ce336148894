"""A second cohort: its numbers, who may be in it, and what is kept."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, pearsonr
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score

import ttt_core
from tests import plain
from tests.cohorts import NETWORKS, TESTS, Simulated, analysed, simulate
from ttt_core import Composite, InputError, Measure, load_result, write_outputs
from ttt_core.cli import main
from ttt_core.commands.worker import carry_out
from ttt_core.composites.saved import save_composite
from ttt_core.replication import judging
from ttt_core.replication.record import Replication
from ttt_core.replication.task import ReplicationTask, finished_replications
from ttt_core.results.verdicts import findings
from ttt_core.workspace.removal import delete_study
from ttt_core.workspace.tasks import Context


def other_people(n=90, **options):
    cohort = simulate(seed=7, n=n, **options)
    cohort.table["id"] = [f"new-{number:03}" for number in range(n)]
    return cohort


def replicated(folder, second, **options):
    options = {
        "participants": second.table["id"],
        "runs": ["run0", "run1"][: second.matrices.shape[1]],
    } | options
    return ttt_core.replicate(folder, second.matrices, second.table, **options)


def plainly(edges, scores, covariates):
    """Observed and predicted values in the second cohort. Each argument holds both cohorts'."""
    x = [
        plain.standardised(one, own, np.ones(len(one), bool))
        for one, own in zip(edges, covariates, strict=True)
    ]
    have = [~np.isnan(one) for one in scores]
    y = [
        plain.standardised(np.nan_to_num(one)[:, None], own, rows)[rows, 0]
        for one, own, rows in zip(scores, covariates, have, strict=True)
    ]
    model = KernelRidge(alpha=1, kernel="rbf", gamma=0.2 / x[0].shape[1]).fit(x[0][have[0]], y[0])
    return y[1], model.predict(x[1][have[1]])


@pytest.fixture
def first(run_to_folder):
    return run_to_folder(simulate(n=100), "--permutations", "99", "--covariate-shape", "linear")


@pytest.fixture
def predictions(monkeypatch):
    """Collects networks × tests × participants from each replication."""
    made = []

    def spy(*arguments):
        made.append(judging.predict_second(*arguments))
        return made[-1]

    monkeypatch.setattr("ttt_core.replication.task.predict_second", spy)
    return made


@pytest.mark.parametrize(
    ("options", "own", "other"),
    [({}, [0, 1], [0, 1]), ({"pair_runs": {"run1": "run0"}}, [1], [0]), ({"average_runs": True}, None, None)],
)
def test_it_equals_scikit_learn(first, options, own, other):
    cohorts = simulate(n=100), other_people()
    cohorts[1].table.loc[:7, "memory"] = np.nan
    found = replicated(first, cohorts[1], **options)
    matrices = [
        one.matrices.mean(axis=1, keepdims=True) if runs is None else one.matrices[:, runs]
        for one, runs in zip(cohorts, (own, other), strict=True)
    ]
    for row in found.table.itertuples():
        observed, predicted = plainly(
            [plain.network_edges(one, NETWORKS[row.network]) for one in matrices],
            [one.table[row.test].to_numpy() for one in cohorts],
            [one.table[["age", "site"]] for one in cohorts],
        )
        expected = len(observed), pearsonr(observed, predicted)[0], r2_score(observed, predicted)
        assert (row.n, row.r, row.r2) == pytest.approx(expected, abs=1e-4)
    assert ("were averaged" if own is None else "Runs were paired") in " ".join(found.notes)


def test_from_nyu_to_abides_other_sites_equals_a_plain_version(
    real_data, abide_connectomes, tmp_path, predictions
):
    folder, tests = real_data / "abide", ["VIQ", "SRS_RAW_TOTAL"]
    files = folder / "timeseries.zip", folder / "phenotypes.csv"
    nodes = pd.read_csv(folder / "networks.csv").query("network == 'Default'")["node"].tolist()
    options = {
        "covariates": ["AGE_AT_SCAN", "SEX"],
        "repeats": 2,
        "permutations": 0,
        "covariate_shape": "linear",
    }
    result = ttt_core.rank_tests(*files, {"Default": nodes}, tests=tests, where="SITE_ID=NYU", **options)
    write_outputs(result, tmp_path)
    others = {"where": "SITE_ID=USM,PITT", "covariates": ["AGE_AT_SCAN", "SEX", "SITE_ID"]}
    table = ttt_core.replicate(tmp_path, abide_connectomes, files[1], **others).table

    people = pd.read_csv(files[1], index_col="SUB_ID", na_values=-9999)
    people = people.loc[list(map(int, abide_connectomes.participants))].reset_index()
    a, b = np.triu_indices(200, 1)
    edges = abide_connectomes.edges[:, 0, np.isin(a + 1, nodes) | np.isin(b + 1, nodes)].astype(np.float64)
    sides = [(people["SITE_ID"] == "NYU").to_numpy(), (people["SITE_ID"] != "NYU").to_numpy()]
    filled = [np.where(np.isnan(edges[rows]), np.nanmean(edges[rows], axis=0), edges[rows]) for rows in sides]
    for place, test in enumerate(tests):
        scores = [people.loc[rows, test].to_numpy() for rows in sides]
        observed, predicted = plainly(
            filled, scores, [people.loc[rows, others["covariates"]] for rows in sides]
        )
        ours = predictions[0][0, place]
        np.testing.assert_allclose(ours[~np.isnan(scores[1])], predicted, atol=1e-4)
        expected = pearsonr(observed, predicted)[0], r2_score(observed, predicted)
        assert table.loc[place, ["r", "r2"]].tolist() == pytest.approx(expected, abs=1e-4)


def test_the_second_cohorts_scores_change_no_prediction_and_no_choice_of_findings(first, predictions):
    second = other_people()
    real = replicated(first, second).table
    second.table[TESTS] = np.random.default_rng(0).normal(size=(90, 3))
    second.table.loc[:20, "speed"] = np.nan
    noise = replicated(first, second).table
    np.testing.assert_array_equal(*predictions)
    claims = real.query("finding")
    assert claims[["network", "test"]].to_numpy().tolist() == [["front", "memory"], ["back", "speed"]]
    assert claims["replicates"].all()
    assert noise["finding"].equals(real["finding"])
    assert not noise["replicates"].any()
    for table in real, noise:
        assert table["q"].notna().equals(table["finding"])
        np.testing.assert_allclose(table["q"].dropna(), false_discovery_control(table.query("finding")["p"]))


def test_the_command_pairs_columns_and_tests_saved_composites(first, tmp_path, capsys):
    save_composite(first, load_result(first), Composite((("memory", 1), ("noise", 0.2))), "Pair")
    second = other_people()
    second.table = second.table.rename(columns={"memory": "Gedächtnis", "noise": "NOISE"}).drop(
        columns="speed"
    )
    (folder := tmp_path / "second").mkdir()
    files = second.save(folder)[:4]
    capsys.readouterr()
    assert main(["replicate", str(first), *files, "--column", "Memory=gedächtnis", "--name", "Berlin"]) == 0
    said = capsys.readouterr()
    table = pd.read_csv(io.StringIO(said.out))
    assert ",".join(table).startswith("network,test,n,r,r_low,r_high,r2,p,q")
    said_of = table.dropna(subset="replicates")[["test", "replicates"]].to_numpy().tolist()
    assert said_of == [["memory", True], ["Pair (composite)", True]]
    assert "no column for them: 'speed'" in said.err
    assert "Removed from the second cohort: 'age' and 'site'" in said.err.replace(", ", " and ")
    assert "Replicated in 'Berlin': 1 of 1 finding and 1 of 1 composite." in said.err
    html, book = ttt_core.write_report(first, workbook=True)
    assert "prediction of memory replicates in &#39;Berlin&#39;" in html.read_text("utf-8")
    assert {"Replication 1", "Subgroups"} <= set(pd.ExcelFile(book, "calamine").sheet_names)
    for wrong in ["--column", "memory=absent"], ["--column", "memory=NOISE", "--column", "noise=NOISE"]:
        assert main(["replicate", str(first), *files, *wrong]) == 2


def test_a_score_that_runs_the_other_way_is_reversed_only_where_both_say_so(tmp_path):
    cohort, second = simulate(n=100), other_people()
    files = cohort.save(tmp_path)[1::2]
    options = {"covariates": ["age", "site"], "repeats": 2, "permutations": 99}
    write_outputs(
        ttt_core.rank_tests(*files, measures={"memory": Measure(minutes=5)}, **options), tmp_path / "out"
    )
    second.table["memory"] *= -1
    assert replicated(tmp_path / "out", second).table["r"][0] < -0.4
    assert (
        replicated(tmp_path / "out", second, measures={"memory": Measure(direction=-1)}).table["r"][0] > 0.4
    )


def test_people_who_trained_the_model_are_left_out_under_any_id(first):
    own, second = simulate(n=100), other_people()
    second.matrices[:12] = own.matrices[:12]
    found = replicated(first, second)
    assert set(found.table["n"]) == {78}
    assert "Left out for being in the first cohort too, or related to someone there: 12." in found.notes
    with pytest.raises(InputError, match="needs other people"):
        replicated(first, Simulated(own.matrices, own.table))


def test_another_atlas_is_refused(first):
    with pytest.raises(InputError, match="different atlases: the first has 12 nodes, and the second 13"):
        replicated(first, other_people(n_nodes=13))


@pytest.mark.parametrize("deleted", [0, 1])
def test_deleting_either_study_deletes_the_replication(workspace, deleted):
    second = other_people()
    studies = simulate(n=100).study(), second.study("Elsewhere")
    analysis = analysed(studies[0])
    pairs = tuple(zip(TESTS, TESTS, strict=True))
    task = ReplicationTask(studies[1].id, "Elsewhere", studies[1].modelled_revision, pairs, (), ())
    with pytest.raises(InputError, match="was edited"):
        carry_out(replace(task, revision="old").request(analysis.id, studies[0].id))
    carry_out(task.request(analysis.id, studies[0].id))
    assert finished_replications(Context(analysis.folder))[0].headline.endswith("2 of 2 findings.")
    assert list(workspace.rglob("replication-*"))
    delete_study(studies[deleted].id)
    assert not list(workspace.rglob("replication-*"))
    assert analysis.folder.exists() == bool(deleted)


def test_a_lesser_finding_that_replicates_is_named_where_the_leading_one_fails():
    result = simulate().rank(repeats=1)
    first, second = findings(result).query("test == 'memory'").sort_values("r2", ascending=False)["network"]
    rows = {"network": [first, second], "test": "memory", "q": [0.4, 0.01], "replicates": [False, True]}
    found = Replication(result, "Berlin", pd.DataFrame(rows).assign(finding=True), (), ())
    assert found.failures == [
        "The leading finding was not shown to replicate for 'memory'.",
        f"These did replicate: memory from {second}.",
    ]
