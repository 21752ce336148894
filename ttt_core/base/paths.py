"""Where the workspace and the dashboard are."""

import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from ttt_core.base.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
_IN_CHECKOUT = not (PACKAGE / "dashboard").is_dir()  # a wheel carries the dashboard inside the package
APP = (PACKAGE.parent if _IN_CHECKOUT else PACKAGE / "dashboard") / "app.py"


def workspace() -> Path:
    """`TTT_WORKSPACE`, else a checkout's `cache/`, else the user's data folder."""
    if named := os.environ.get("TTT_WORKSPACE"):
        return Path(named).expanduser().absolute()
    if _IN_CHECKOUT:
        return PACKAGE.parent / "cache"
    return platformdirs.user_data_path("testing-the-tests", appauthor=False)


def area(name: str) -> Path:
    """One of the workspace's folders, made on first use and open to its owner alone."""
    folder = workspace() / name
    if not folder.is_dir():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # An empty folder made for the purpose is closed too. One that holds other things is not ours.
        if {path.name for path in folder.parent.iterdir()} <= {"README.md"}:
            with suppress(PermissionError):
                folder.parent.chmod(0o700)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def entry(area_name: str, name: str) -> Path:
    """The folder of one study, analysis or job. Its name may come from a link, so it must be a plain word."""
    if not re.fullmatch(r"[a-z0-9]{1,40}", name):
        raise InputError(f"'{name}' is not the ID of anything in the workspace.")
    return area(area_name) / name
