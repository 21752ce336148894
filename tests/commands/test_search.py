import io

import pandas as pd
import pytest

from tests.cohorts import simulate
from ttt_core import load_result
from ttt_core.cli import main
from ttt_core.composites.searches import search_headlines

QUICK = "--repeats", "1"


@pytest.fixture
def ttt(capsys):
    def run(*words):
        capsys.readouterr()
        status, (out, err) = main(list(map(str, words))), capsys.readouterr()
        return status, pd.read_csv(io.StringIO(out)) if out else None, err

    return run


def run_small(ttt, folder, *options, n=60):
    inputs = simulate(n=n).save(folder)
    settings = "--repeats", 1, "--folds", 3, "--permutations", 0, "--covariates", "age"
    assert ttt("run", *inputs, *settings, "--out", folder / "out", *options)[0] == 0
    return folder / "out"


def test_the_searches_share_one_job_and_feed_the_report(ttt, tmp_path):
    out = run_small(ttt, tmp_path)
    assert search_headlines(out, load_result(out)) is None
    moved = (tmp_path / "connectomes.npz").rename(tmp_path / "moved.npz")
    assert "name their new place with --connectomes" in ttt("search", out, "--kind", "forward", *QUICK)[2]
    assert ttt("search", out, "--kind", "forward", "--connectomes", moved, *QUICK)[0] == 0
    headlines = search_headlines(out, load_result(out))
    for kind in "forward", "specific", "weights", "battery":
        status, table, notes = ttt("search", out, "--kind", kind, *QUICK)
        assert (status, list(table)) == (0, ["network", "tests", "r2_held_out", "gain", "p", "r2_single"])
        assert "chose on about 40 participants and was judged on the other 20" in notes
        assert table["gain"].tolist() == pytest.approx(headlines.query("search == @kind")["gain"].tolist())
        assert table["tests"].isna().sum() == notes.count("Nothing qualifies for")
        found = (table["p"] < 0.05) & table["tests"].notna()
        assert ("Nothing was found for" in notes) == (not found.all())
        named = headlines.query("search == @kind")["tests"] != "(no gain shown)"
        assert named.tolist() == found.tolist()
    _, table, _ = ttt("search", out, "--kind", "forward", "--require", "memory", "--ban", "speed", *QUICK)
    assert all("memory" in tests and "speed" not in tests for tests in table["tests"])
    _, table, _ = ttt("search", out, "--kind", "battery", "--max-tests", 1, "--network", "BACK", *QUICK)
    assert table[["network", "tests", "gain", "p"]].to_numpy().tolist() == [["back", "speed", 0, 1]]

    for words, message in (
        (("forward", "--minutes", 5), "--minutes belongs to --kind battery"),
        (("forward", "--require", "speed", "--ban", "speed"), "both required and banned"),
        (("forward", "--ban", "sped"), "Did you mean 'speed'?"),
        (("battery", "--require", "speed,memory", "--max-tests", 1), "The required tests do not fit"),
        (("weights", "--penalty", 2), "'penalty' must be from 0 to 1, but is 2."),
        (("battery", "--max-tests", 0), "No test fits a limit of 0 tests."),
        (("forward", "--network", "bak"), "there is no network 'bak'. Did you mean 'back'?"),
    ):
        status, _, notes = ttt("search", out, "--kind", *words)  # refused before these splits are run
        assert status == 2
        assert message in notes

    (stored,) = (out / "derived").glob("splits-*")
    stored.write_bytes(stored.read_bytes()[:5000])
    assert search_headlines(out, load_result(out)) is None
    assert ttt("search", out, "--kind", "forward", "--connectomes", moved, *QUICK)[0] == 0
    pd.testing.assert_frame_equal(search_headlines(out, load_result(out)), headlines)


@pytest.mark.parametrize(
    ("options", "n", "message"),
    [
        ((), 30, "needs 40 with a score, and no test here has more than 30"),
        (("--tests", "memory"), 60, "A search combines tests, and this analysis has only one"),
        (("--groups", "site"), 60, "needs 6 groups, and 'site' has 3"),
    ],
)
def test_what_cannot_be_split_is_refused(ttt, tmp_path, options, n, message):
    status, _, notes = ttt("search", run_small(ttt, tmp_path, *options, n=n), "--kind", "forward")
    assert status == 2
    assert message in notes


def test_abide(ttt, tmp_path, real_data):
    abide = real_data / "abide"
    networks = pd.read_csv(abide / "networks.csv").groupby("network").head(12)
    networks[networks["network"].isin(["Default", "Visual"])].to_csv(tmp_path / "networks.csv", index=False)
    status, _, _ = ttt(
        *("run", "--connectomes", abide / "timeseries.zip", "--networks", tmp_path / "networks.csv"),
        *("--scores", abide / "phenotypes.csv", "--scores", abide / "folds.csv", "--fold-column", "fold"),
        *("--tests", "FIQ,VIQ,PIQ,ADOS_TOTAL,SRS_RAW_TOTAL", "--covariates", "AGE_AT_SCAN,SEX,SITE_ID"),
        *("--permutations", 0, "--edge-scaling", "cohort", "--out", tmp_path),
    )
    assert status == 0
    for kind in "forward", "weights", "battery":
        status, table, notes = ttt("search", tmp_path, "--kind", kind, *QUICK)
        assert "it reverses 'ADOS_TOTAL' and 'SRS_RAW_TOTAL'" in notes
        # Those who have both ADOS and SRS lie far above SRS's mean, which must not count against SRS alone.
        assert table["gain"].abs().max() < 0.05
        assert table["r2_held_out"].abs().max() < 0.05
        assert table["p"].min() > 0.05
