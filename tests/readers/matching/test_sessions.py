"""A session's scores go with that session's scans."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests.cohorts import NETWORKS, TESTS, simulate
from ttt_core.base.errors import InputError
from ttt_core.cli import main
from ttt_core.readers.connectomes import from_array

QUICK = {"tests": TESTS, "repeats": 1, "permutations": 0, "cache": False}
EARLY, LATE = simulate(0), simulate(1)


def two_sessions(runs, labels, column="Session", n_late=25):
    """Two runs a session. Only the first `n_late` people came back."""
    connectomes = from_array(np.concatenate([EARLY.matrices, LATE.matrices], axis=1), EARLY.table["id"], runs)
    present = np.arange(60)[:, None] < [60, 60, n_late, n_late]
    tables = EARLY.table.assign(**{column: labels[0]}), LATE.table[:n_late].assign(**{column: labels[1]})
    return replace(connectomes, present=present), pd.concat(tables, ignore_index=True)


def runs_of(first, second):
    return [f"{task}_{session}" for session in (first, second) for task in ("rest", "movie")]


@pytest.mark.parametrize(
    ("runs", "labels", "column"),
    [
        (runs_of("ses-1", "ses-2"), (1, 2), "Session"),
        (runs_of("ses-01", "ses-02"), ("1.0", "2.0"), "SessionID"),
        (runs_of("ses-1", "ses-2"), ("ses-01", "ses-02"), "session_id"),
        (runs_of("ses-1", "ses-10"), ("Visit 1", "Visit 10"), "visit"),
        (runs_of("session1", "session2"), ("01", "02"), "wave"),
        (runs_of("T1", "T2"), (1, 2), "timepoint"),
        (runs_of("ses-baseline", "ses-followUp"), ("Baseline", "follow-up"), "assessment"),
        (runs_of("ses-baselineYear1", "ses-2Year"), ("baseline_year_1", "2_year"), "eventname"),
        (runs_of("spring", "autumn"), ("spring", "autumn"), "term"),
        (["ses-1_run-01", "ses-1_run-02", "ses-2_run-01", "ses-2_run-02"], (1, 2), "ses"),
    ],
)
def test_each_session_gives_the_result_of_its_own_files(runs, labels, column):
    connectomes, table = two_sessions(runs, labels, column)
    for label, alone in zip(labels, (EARLY, replace(LATE, table=LATE.table[:25])), strict=True):
        result = ttt_core.rank_tests(connectomes, table, NETWORKS, where=f"{column}={label}", **QUICK)
        pd.testing.assert_frame_equal(result.summary, alone.rank(covariates=[], **QUICK).summary)


def test_a_table_of_one_session_needs_no_filter_and_keeps_runs_of_no_session():
    connectomes, table = two_sessions(["ses-1", "anatomy", "ses-2_a", "ses-2_b"], (1, 2))
    assert ttt_core.rank_tests(connectomes, table[:60], NETWORKS, **QUICK).run_names == ("ses-1", "anatomy")


@pytest.mark.parametrize(
    ("labels", "rows", "where", "cause"),
    [
        (("baseline", "year 1"), slice(None), "Session=baseline", "which of them goes with Session=baseline"),
        ((0, 1), slice(None), "Session=1", "which of them goes with Session=1"),
        ((1, 2), slice(25, None), None, r'(?s)the rows are from several too.*where=\["Session=1"\]'),
        (("", ""), slice(60), None, "no table says which session"),
    ],
)
def test_a_pairing_that_cannot_be_told_is_asked_and_runs_answer_it(labels, rows, where, cause):
    connectomes, table = two_sessions(runs_of("ses-1", "ses-2"), labels)
    given = connectomes, table[rows], NETWORKS
    with pytest.raises(InputError, match=cause) as asked:
        ttt_core.rank_tests(*given, where=where, **QUICK)
    assert 'runs=["rest_ses-2", "movie_ses-2"]' in str(asked.value)
    assert ttt_core.rank_tests(*given, where=where, runs="rest_ses-2", **QUICK).run_names == ("rest_ses-2",)


def test_other_sessions_scans_are_never_used_silently():
    connectomes, table = two_sessions(runs_of("ses-1", "ses-2"), (1, 2), n_late=60)
    chosen = ttt_core.rank_tests(connectomes, table, NETWORKS, where="Session=1", runs="rest_ses-2", **QUICK)
    assert "another session than the scores'" in chosen.provenance.warnings[0]
    undated = ttt_core.rank_tests(connectomes, EARLY.table, NETWORKS, **QUICK)
    assert (len(undated.run_names), "from 2 sessions" in undated.provenance.warnings[0]) == (4, True)
    unnamed = replace(EARLY, table=table[:60].assign(Session=[1, 2] * 30)).rank(where="Session=1", **QUICK)
    assert "numbered just as the table's sessions" in unnamed.provenance.warnings[0]


def bids_folder(folder, sessions_of):
    for place, person in enumerate(EARLY.table["id"]):
        for session in sessions_of(place):
            matrix = (EARLY, LATE)[session - 1].matrices[place, 0]
            np.save(folder / f"{person}_ses-{session}_task-rest.npy", matrix)
    return folder


def test_bids_files_through_the_command(tmp_path, capsys):
    files = EARLY.save(tmp_path)
    (tmp_path / "bids").mkdir()
    files[1] = str(bids_folder(tmp_path / "bids", lambda place: (1, 2) if place < 25 else (1,)))
    command = ["run", *files, "--repeats=1", "--permutations=0", f"--out={tmp_path / 'out'}"]
    two_sessions(None, (1, 2))[1].to_csv(files[3], index=False)
    assert main([*command, "--where=Session=1"]) == 0
    result = ttt_core.load_result(tmp_path / "out")
    assert (result.run_names, set(result.summary["n"])) == (("rest_ses-1",), {60})
    two_sessions(None, ("a", "b"))[1].to_csv(files[3], index=False)
    assert main([*command, "--where=Session=a"]) == 2
    assert "--runs rest_ses-1" in capsys.readouterr().err


def test_whoever_has_only_a_later_scan_is_left_out_although_nobody_has_two(tmp_path):
    folder = bids_folder(tmp_path, lambda place: (2,) if place < 10 else (1,))
    table = two_sessions(None, (1, 2))[1]
    result = ttt_core.rank_tests(folder, table, NETWORKS, where="Session=1", **QUICK)
    assert result.sample.participants == tuple(EARLY.table["id"][10:])
    assert {one.reason for one in result.sample.left_out} == {
        "scans are from another session than the scores"
    }
    with pytest.raises(InputError, match=r'(?s)Spell them alike.*runs=\["rest"\]'):
        ttt_core.rank_tests(folder, two_sessions(None, "ab")[1], NETWORKS, where="Session=a", **QUICK)
