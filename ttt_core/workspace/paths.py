"""Where the workspace is."""

import os
from pathlib import Path

import platformdirs


def workspace() -> Path:
    """`TTT_WORKSPACE`, else a checkout's `cache/`, else the user's data folder."""
    if named := os.environ.get("TTT_WORKSPACE"):
        return Path(named).expanduser().absolute()
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / "app.py").is_file() and (checkout / "pyproject.toml").is_file():
        return checkout / "cache"
    return platformdirs.user_data_path("testing-the-tests", appauthor=False)


def area(name: str) -> Path:
    """One of the workspace's folders, made on first use and open to its owner alone."""
    folder = workspace() / name
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder
