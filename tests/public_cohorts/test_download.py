"""Downloads from an S3 server on loopback, and all that can go wrong with them."""

import numpy as np
import pytest

from tests.mirror import (
    PHENOTYPES,
    RUNS,
    SERIES,
    YALE,
    abide_files,
    matrix_path,
    matrix_text,
    yale_files,
)
from ttt_core.base.errors import Unreachable
from ttt_core.public_cohorts.catalogue import COHORTS
from ttt_core.public_cohorts.download import download

CASES = {
    "yale": (lambda: yale_files(2, nodes=6), matrix_path(1, "card")),
    "abide": (lambda: abide_files(6), SERIES.format("Pitt_0050003")),
}
FAILED_CHECK = SERIES.format("Pitt_0050001")


def name_of(path):
    return path.rpartition("/")[2]


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != "README.md")  # nilearn's
    return {path.name: path.read_bytes() for path in found}


@pytest.fixture(params=CASES)
def case(request, mirror):
    """The cohort, its wanted files by name, and the path of one connectome."""
    make, path = CASES[request.param]
    mirror.put(files := make())
    return COHORTS[request.param], {name_of(p): files[p] for p in files if p != FAILED_CHECK}, path


def test_only_matrices_and_tables_are_taken_from_over_a_thousand_keys(mirror, tmp_path):
    wanted = yale_files(1, nodes=4)
    wanted |= {matrix_path(999, run): matrix_text(np.zeros((4, 4))) for run in RUNS}  # on the second page
    sidecars = [matrix_path(person, run).replace(".tsv", ".json") for person in range(130) for run in RUNS]
    others = [matrix_path(0, "card", "shen368"), matrix_path(0, "other"), f"{YALE}phenotype/bdi.tsv"]
    mirror.put(wanted | dict.fromkeys([*sidecars, *others, f"{YALE}sub-pa0000/anat/T1w.nii.gz"], b"other"))
    steps = []

    assert download(COHORTS["yale"], tmp_path, lambda *step: steps.append(step)) == []

    assert contents(tmp_path) == {name_of(path): content for path, content in wanted.items()}
    assert sorted(mirror.asked) == sorted(["openneuro.org"] * 2 + list(wanted))
    assert steps[-1] == (1, "Downloading file 24 of 24")
    assert [share for share, _ in steps] == pytest.approx(np.linspace(0, 1, 25))


def test_a_connection_that_drops_is_tried_again(case, mirror, tmp_path):
    cohort, files, path = case
    mirror.drops[path] = 2
    assert download(cohort, tmp_path) == []
    assert contents(tmp_path) == files
    assert mirror.asked.count(path) >= 3


def test_a_download_that_broke_off_resumes(case, mirror, tmp_path):
    cohort, files, path = case
    mirror.drops[path] = 100
    with pytest.raises(Unreachable, match="the connection broke"):
        download(cohort, tmp_path)
    kept = contents(tmp_path).keys() & files.keys()
    assert kept
    assert name_of(path) not in kept

    mirror.drops.clear()
    mirror.asked.clear()
    assert download(cohort, tmp_path) == []
    assert contents(tmp_path) == files
    assert not kept & set(map(name_of, mirror.asked))


@pytest.mark.filterwarnings("ignore:loadtxt")  # nilearn on the empty file
@pytest.mark.parametrize("share", [0, 0.05, 0.52, 0.93])
def test_a_file_that_is_short_on_the_server_is_named_and_not_kept(case, mirror, tmp_path, share):
    cohort, files, path = case
    whole = files.pop(name_of(path))
    mirror.put({path: whole[: int(share * len(whole))]})
    assert download(cohort, tmp_path) == [name_of(path)]
    assert contents(tmp_path) == files


def test_a_file_that_has_gone_since_the_listing_is_named(case, mirror, tmp_path):
    cohort, files, path = case
    mirror.gone.add(path)
    assert download(cohort, tmp_path) == [name_of(path)]
    assert contents(tmp_path).keys() == files.keys() - {name_of(path)}


@pytest.mark.parametrize("cohort", COHORTS.values(), ids=COHORTS)
def test_offline_is_said(cohort, offline, tmp_path):
    with pytest.raises(Unreachable, match=r"127\.0\.0\.1:\d+ could not be reached.*offline.*give its folder"):
        download(cohort, tmp_path)


@pytest.mark.parametrize(("key", "message"), [("yale", "has no connectomes"), ("abide", "HTTP status 404")])
def test_an_empty_mirror_is_said(key, message, mirror, tmp_path):
    with pytest.raises(Unreachable, match=message):
        download(COHORTS[key], tmp_path)


def test_a_login_page_in_the_place_of_the_table_is_not_kept(mirror, tmp_path):
    mirror.put({PHENOTYPES: b"<html>\n<body>Log in to the guest network</body>\n</html>"})
    with pytest.raises(Unreachable, match="something else than the table"):
        download(COHORTS["abide"], tmp_path)
    mirror.put(abide_files(4))
    assert download(COHORTS["abide"], tmp_path) == []


def test_the_users_aws_settings_play_no_part(case, mirror, tmp_path, monkeypatch):
    """A client that read these would fail on the files or the profile, or sign with the made-up key."""
    (broken := tmp_path / "aws").write_text("not a settings file")
    settings = {
        "AWS_CONFIG_FILE": str(broken),
        "AWS_SHARED_CREDENTIALS_FILE": str(broken),
        "AWS_PROFILE": "absent",
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_DEFAULTS_MODE": "auto",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": mirror.url,  # so that a request for it would be seen
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert download(case[0], tmp_path / "files") == []
    assert not mirror.signed
    assert all(path.startswith(case[0].source.bucket) for path in mirror.asked)
