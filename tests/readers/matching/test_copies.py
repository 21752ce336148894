"""People who were entered twice."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ttt_core
from tests.cohorts import COVARIATES, NETWORKS, TESTS, simulate
from ttt_core.cli import main
from ttt_core.readers.connectomes import from_array
from ttt_core.readers.matching import copies
from ttt_core.readers.matching.copies import CONFLICTING_COPY, ENTERED_TWICE, find_copies


def entered_twice(pairs):
    cohort = simulate()
    for first, second in pairs:
        cohort.matrices[second] = cohort.matrices[first]
        cohort.table.iloc[second, 1:] = cohort.table.iloc[first, 1:]
    return cohort


def reasons(result):
    return {one.name: one.reason for one in result.sample.left_out}


def test_the_result_is_that_of_the_cohort_without_its_copies():
    cohort = entered_twice([(first, first + 40) for first in range(20)])
    cohort.table = cohort.table.assign(record_id=range(700, 760), FILE_ID=[f"f{n}" for n in range(60)])
    pd.testing.assert_frame_equal(
        cohort.rank().summary, replace(cohort, table=cohort.table[:40]).rank().summary
    )
    assert reasons(cohort.rank()) == dict.fromkeys(cohort.table["id"][40:], ENTERED_TWICE)


@pytest.mark.parametrize("seed", range(3))
def test_who_stays_depends_on_the_rows_and_never_on_the_order(seed):
    cohort, order = entered_twice([(9, 2), (9, 30), (4, 5)]), np.random.default_rng(seed).permutation(60)
    cohort.matrices[2] = cohort.matrices[2].round(3)
    cohort.table.loc[5, "age"] += 1
    cohort.matrices[20, 0] = cohort.matrices[21, 1]
    result = ttt_core.rank_tests(
        *(cohort.matrices[order], cohort.table[::-1], NETWORKS),
        **{"participants": cohort.table["id"][order], "tests": TESTS, "covariates": COVARIATES},
        **{"repeats": 1, "permutations": 0},
    )
    assert reasons(result) == dict.fromkeys(["sub-010", "sub-031"], ENTERED_TWICE) | dict.fromkeys(
        ["sub-005", "sub-006", "sub-021", "sub-022"], CONFLICTING_COPY
    )
    assert "4 participants were left out for having the same connectome" in result.provenance.warnings[0]


def test_what_is_not_one_person_entered_twice():
    cohort = simulate()
    cohort.matrices[:2] = 0.3
    cohort.matrices[2:4] = np.nan
    cohort.matrices[4, 1] = cohort.matrices[4, 0]
    result = cohort.rank()
    assert list(reasons(result)) == ["sub-003", "sub-004"]
    assert "duplicate" not in " ".join(reasons(result).values())
    assert "Two runs are the same connectome for 1 participant" in result.provenance.warnings[0]

    cohort = simulate()
    cohort.matrices[7, 1] = cohort.matrices[6, 1]
    both = from_array(cohort.matrices, cohort.table["id"], ["rest", "movie"])
    assert not reasons(
        ttt_core.rank_tests(both, cohort.table, NETWORKS, runs="rest", repeats=1, permutations=0)
    )
    assert list(reasons(cohort.rank(exclude="sub-008"))) == ["sub-008"]


@pytest.mark.parametrize("aside", [2, 40])
@pytest.mark.parametrize("rows_agree", [True, False])
def test_a_copy_is_never_on_both_sides_of_a_confirmation(aside, rows_agree):
    cohort = entered_twice([(2, 40)])
    cohort.table.loc[40, "speed"] += 0 if rows_agree else 1
    study = cohort.study(set_aside=(aside, *range(10, 30)))
    others = replace(study, set_aside=tuple(set(range(60)) - set(study.set_aside)))
    assert {2, 40} & {*study.cohort().rows, *others.cohort().rows} == ({2} if rows_agree else set())


@given(st.integers(0, 1000))
def test_the_quick_search_equals_comparing_all_pairs(seed):
    rng = np.random.default_rng(seed)
    connectomes = from_array(simulate(n=12, n_nodes=50).matrices)
    edges = connectomes.edges.reshape(24, -1).copy()
    edges[:, rng.random(edges.shape[1]) < 0.1] = np.nan
    a, b, c, d, e, f = rng.permutation(24)[:6]
    edges[b], edges[c] = edges[a].round(3), edges[a]
    edges[d], edges[e] = edges[f], edges[f] + rng.normal(0, 0.01, edges.shape[1])
    edges[d, 200:210] += 1  # which the first look does not read
    found = find_copies(replace(connectomes, edges=edges.reshape(12, 2, -1))).ravel()
    close = np.sqrt(np.nanmean((edges[:, None] - edges) ** 2, axis=2)) < 0.005 * np.nanstd(edges, axis=1)
    assert np.flatnonzero(found >= 0).tolist() == np.flatnonzero(close.sum(axis=1) > 1).tolist()
    assert found[a] == found[b] == found[c] >= 0


def test_copies_are_looked_for_once(tmp_path, monkeypatch):
    searches, search = [], copies._near_each_other
    monkeypatch.setattr(copies, "_near_each_other", lambda *given: searches.append(1) or search(*given))
    quickly = "--repeats=1", "--permutations=0", f"--out={tmp_path / 'out'}"
    assert main(["run", *entered_twice([(0, 1)]).save(tmp_path), "--quality", *quickly]) == 0
    assert len(searches) == 1
