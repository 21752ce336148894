import os
import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import NETWORKS, simulate
from ttt_core.results import repeats as runner
from ttt_core.workspace import cache


@pytest.fixture
def computed(monkeypatch):
    """Each call of the engine, as its number of networks and its repeats."""
    calls, engine = [], runner.cross_validate

    def spy(problem, repeats, *rest):
        calls.append((len(problem.networks), list(repeats)))
        return engine(problem, repeats, *rest)

    monkeypatch.setattr(runner, "cross_validate", spy)
    return calls


def rank(cohort, **options):
    return cohort.rank(**{"cache": True, "permutations": 12} | options)


def test_the_same_content_is_computed_once(computed):
    first, second = rank(simulate()), rank(simulate(), ridge=1, jobs=1)
    assert computed == [(2, [0, 1])]
    pd.testing.assert_frame_equal(first.summary, second.summary, check_exact=True)


@pytest.mark.parametrize(
    "options",
    [
        *({"seed": 1}, {"sigma": 0.3}, {"ridge": 2}, {"folds": 5}, {"edge_scaling": "cohort"}),
        *({"permutations": 30}, {"covariates": ["age"]}, {"groups": "none"}, {"tests": ["speed"]}),
        {"networks": {"front": [1, 2], "back": [3, 10]}},
    ],
    ids=str,
)
def test_other_settings_are_computed_afresh(computed, options):
    cohort = simulate()
    cohort.table["family"] = np.arange(60) // 2
    rank(cohort), rank(cohort, **options)
    assert computed == [(2, [0, 1])] * 2


def test_other_data_or_another_method_are_computed_afresh(computed, monkeypatch):
    cohort = simulate()
    rank(cohort)
    cohort.matrices[5, 0, 0, 1] = cohort.matrices[5, 0, 1, 0] = 0.123
    rank(cohort)
    cohort.table.loc[5, "noise"] += 0.01
    rank(cohort)
    monkeypatch.setattr(cache, "METHOD_VERSION", -1)
    rank(cohort)
    assert len(computed) == 4


def test_more_repeats_and_networks_compute_only_what_is_new(computed):
    cohort, more = simulate(), NETWORKS | {"side": [5, 6]}
    rank(cohort, repeats=3)
    grown = rank(cohort, networks=more, repeats=5)
    assert computed == [(2, [0, 1, 2]), (2, [3, 4]), (1, [0, 1, 2, 3, 4])]
    fresh = rank(cohort, networks=more, repeats=5, cache=False)
    pd.testing.assert_frame_equal(grown.summary, fresh.summary, atol=1e-6)


def test_a_cancelled_run_resumes_to_the_same_bits(computed):
    def cancel(share, step):
        if step.startswith("4 of"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rank(simulate(), repeats=12, progress=cancel)
    resumed = rank(simulate(), repeats=12)
    assert computed[1] == (2, list(range(4, 12)))
    np.testing.assert_array_equal(
        resumed.arrays.predicted, rank(simulate(), repeats=12, cache=False).arrays.predicted
    )


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("damage", ["flipped", "truncated", "swapped", "pickle", "header", "pages"])
def test_a_damaged_entry_is_computed_again(computed, workspace, damage):
    expected = rank(simulate()).summary
    (database,) = workspace.glob("results-cache/*/cache.db")
    if damage in ("header", "pages"):
        content, start = database.read_bytes(), 0 if damage == "header" else 5 * 4096
        database.write_bytes(content[:start] + b"\x55" * (len(content) - start))
    else:
        connection = sqlite3.connect(database)
        (value,), (other,) = connection.execute("SELECT value FROM Cache ORDER BY rowid LIMIT 2")
        mode, bad = {
            "flipped": (1, value[:99] + bytes([value[99] ^ 1]) + value[100:]),
            "truncated": (1, value[:-4]),
            "swapped": (1, other),
            "pickle": (4, pickle.dumps(Trap(workspace / "unpickled"))),
        }[damage]
        connection.execute("UPDATE Cache SET mode = ?, value = ? WHERE rowid = 1", (mode, bad))
        connection.commit()
        connection.close()
    pd.testing.assert_frame_equal(rank(simulate()).summary, expected, atol=1e-6)
    assert len(computed) == 2
    assert not (workspace / "unpickled").exists()
    rank(simulate()), rank(simulate())
    assert len(computed) <= 3


def test_new_connectomes_push_out_those_used_longest_ago(computed, workspace, monkeypatch):
    rank(simulate(0)), rank(simulate(1)), rank(simulate(0))
    held = sum(path.stat().st_size for path in workspace.glob("results-cache/*/*"))
    monkeypatch.setattr(cache, "_MOST_BYTES", 0.75 * held)
    rank(simulate(2)), rank(simulate(0))
    assert len(computed) == 3
    rank(simulate(1))
    assert len(computed) == 4
