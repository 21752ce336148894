import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["TTT_ATLAS_URL"] = "http://"  # no test may reach the atlas's real address
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("workspace")
    monkeypatch.setenv("TTT_WORKSPACE", str(folder))
    monkeypatch.delenv("TTT_DATA", raising=False)
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return folder
