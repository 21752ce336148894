"""The Shen-268 atlas's files: node centres from the package, and the volume fetched on first need."""

import hashlib
import os
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.paths import area
from ttt_core.networks.builtin import DATA
from ttt_core.networks.options import needs_centres

FILE_NAME = "shen_1mm_268_parcellation.nii.gz"
SHA256 = "675f9174c0c418e30f95e7e9fd84be4fdf3b705656fbb22164aeca8546f0c21d"
URL = (
    "https://raw.githubusercontent.com/neuroelf/neuroelf-matlab/"
    f"9223e6f9cad8215e686419cda5093329858e553a/_files/shenparcel/{FILE_NAME}"
)
REACH_MM = 20


@cache
def shen_centres() -> NDArray[np.float64]:
    """268 × 3, in MNI millimetres."""
    centres = np.loadtxt(DATA / "node_centres.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    centres.flags.writeable = False
    return centres


def nearest_shen_nodes(centres: NDArray[np.float64]) -> NDArray[np.intp]:
    """For each of n × 3 points, the nearest Shen node on its side of the brain; 0 if none is within reach."""
    distances = np.linalg.norm(centres[:, None] - shen_centres(), axis=2)
    distances[(centres[:, :1] * shen_centres()[:, 0] < 0) | np.isnan(distances)] = np.inf
    return np.where(distances.min(axis=1) <= REACH_MM, distances.argmin(axis=1) + 1, 0)


def find_shen_volume() -> Path | None:
    """The volume, if it is in `TTT_DATA`, one of its subfolders or the workspace. Downloads nothing."""
    if named := os.environ.get("TTT_DATA"):
        folder = Path(named).expanduser()
        for path in [*folder.glob(FILE_NAME), *sorted(folder.glob(f"*/{FILE_NAME}"))]:
            return _checked(path)
    kept = area("atlases") / FILE_NAME
    return kept if kept.is_file() and _is_published(kept) else None


def address() -> str:
    return os.environ.get("TTT_ATLAS_URL", URL)


def download_notice() -> str:
    return (
        "This needs the Shen-268 atlas's volume (0.4 MB), which is not on this computer yet. It can be "
        f"downloaded once from {urlsplit(address()).netloc}. None of your data is sent."
    )


def fetch_shen_volume() -> Path:
    """The volume, downloaded if it is not on this computer yet."""
    if found := find_shen_volume():
        return found
    import pooch

    url = address()
    try:
        downloader = pooch.HTTPDownloader(timeout=15)
        return Path(
            pooch.retrieve(url, f"sha256:{SHA256}", FILE_NAME, area("atlases"), downloader=downloader)
        )
    except (OSError, ValueError) as error:
        cause = "the server could not supply it" if isinstance(error, OSError) else "its checksum was wrong"
        raise needs_centres(
            f"This needs the Shen-268 volume, and its download failed: {cause}. Get it from {url}, "
            "then upload it or put it in the folder that TTT_DATA names."
        ) from error


def keep_shen_volume(path: Path) -> None:
    """Keep the user's copy of the volume in the workspace, in place of a download."""
    kept = area("atlases") / FILE_NAME
    if _checked(path).resolve() != kept.resolve():
        shutil.copyfile(path, kept)


def _checked(path: Path) -> Path:
    if not _is_published(path):
        raise InputError(
            f"{path.name} is not the published Shen-268 volume: its checksum differs. Download it again "
            f"from {URL}, or give this file as your own atlas."
        )
    return path


def _is_published(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256
