import random

import pytest

from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes.names import identify, natural_order


@pytest.mark.parametrize(
    ("layout", "people", "runs"),
    [
        ("sub-{p}_task-{r}_bold.tsv", "sub-{p}", "{r}"),
        ("sub-{p}/ses-1/func/sub-{p}_ses-1_task-{r}_atlas-a_relmat.tsv", "sub-{p}", "{r}"),
        ("sub-{p}_{r}.txt", "sub-{p}", "{r}"),
        ("sub-{p}-{r}.txt", "sub-{p}", "{r}"),
        ("sub-{p}/{r}.csv", "sub-{p}", "{r}"),
        ("{p}_{r}.txt", "{p}", "{r}"),
        ("{r}/{p}.txt", "{p}", "{r}"),
        ("{p}/{r}/matrix.txt", "{p}", "{r}"),
        ("study 2024/{p}/{p}_{r}_shen268.txt", "{p}", "{r}"),
        ("conn_{r}_pa{p}.mat", "pa{p}", "{r}"),
        ("AB-{p} {r}.pconn.nii", "AB-{p}", "{r}"),
    ],
)
def test_participants_and_runs_come_from_names_and_folders(layout, people, runs):
    cases = [{"p": p, "r": r} for p in ("007", "012") for r in ("rest", "nback", "movie")]
    random.Random(0).shuffle(cases)
    owners, _ = identify([layout.format(**case) for case in cases], None)
    assert owners == [(people.format(**case), runs.format(**case)) for case in cases]


def test_a_site_is_neither_participant_nor_run():
    names = ["NYU_0050952_rois_cc200.1D", "UM_1_0050272_rois_cc200.1D", "MaxMun_a_0051318_rois_cc200.1D"]
    assert identify(names, None)[0] == [("0050952", "1"), ("0050272", "1"), ("0051318", "1")]
    names = ["NYU_01_rest.1D", "NYU_01_task.1D", "UM_1_02_rest.1D", "USM_03_rest.1D", "USM_03_task.1D"]
    assert identify(names, None)[0] == [tuple(name[:-3].split("_")[-2:]) for name in names]


def test_many_runs_are_not_taken_for_participants():
    cases = [(p, f"run{r:02}") for p in ("11", "12") for r in range(1, 6)]
    assert identify([f"{p}_{r}.txt" for p, r in cases], None)[0] == cases


def test_letter_case_splits_no_participant_or_run():
    owners, _ = identify(["sub-01_rest.txt", "SUB-01_task.txt", "sub-02_Rest.txt", "sub-02_task.txt"], None)
    assert owners == [(p, r) for p in ("sub-01", "sub-02") for r in ("rest", "task")]


def test_a_missing_first_run_does_not_renumber_the_second():
    names = [f"sub-{p}_task-rest_run-{r}.tsv" for p, r in (("a", 1), ("a", 2), ("b", 2))]
    assert [run for _, run in identify(names, None)[0]] == ["rest_run-1", "rest_run-2", "rest_run-2"]


def test_sessions_are_runs_only_where_someone_has_two():
    names = ["sub-a_ses-1_task-rest.tsv", "sub-b_ses-2_task-rest.tsv"]
    owners, guesses = identify(names, None)
    assert owners == [("sub-a", "rest"), ("sub-b", "rest")]
    assert "Nobody has two `ses-` labels, so differing ones were treated as the same." in guesses
    owners, _ = identify([*names, "sub-a_ses-2_task-rest.tsv"], None)
    assert [run for _, run in owners] == ["rest_ses-1", "rest_ses-2", "rest_ses-2"]


def test_a_template_overrides_the_guess():
    names = ["x/siteA_01_rest_v2.txt", "x/siteB_01_rest_v3.txt"]
    owners, _ = identify(names, "{participant}_{participant}_{run}_*")
    assert owners == [("siteA_01", "rest"), ("siteB_01", "rest")]
    assert identify(["rest-1.txt"], "{run}-{participant}.txt")[0] == [("1", "rest")]
    assert identify(["rest-1.txt"], "{run}-{participant}")[0] == [("1", "rest")]


@pytest.mark.parametrize(
    ("names", "template", "message"),
    [
        (
            ["sub-1_atlas-a.tsv", "sub-1_atlas-b.tsv"],
            None,
            "sub-1_atlas-a.tsv and sub-1_atlas-b.tsv are both",
        ),
        (["01.csv", "01.txt", "02.txt"], None, "01.csv and 01.txt are both participant 01"),
        (["sub-1_task-a.tsv", "sub-1_task-a copy.tsv"], None, "are both participant sub-1, run a"),
        (["sub-1.txt", "sub-2.txt", "3.txt"], None, "3.txt: unlike the other files"),
        (["a.txt"], "{participant}_{run}.txt", "a.txt: the name does not fit the template"),
        (["a.txt"], "{run}.txt", "must contain {participant}"),
    ],
)
def test_unusable_names_are_refused(names, template, message):
    with pytest.raises(InputError, match=message):
        identify(names, template)


def test_numbers_in_names_sort_by_value():
    assert sorted(["run10", "run2", "rest"], key=natural_order) == ["rest", "run2", "run10"]
