"""The atlases that can be given by name. nilearn supplies them, and the workspace keeps a plain copy."""

import os
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from ttt_core.base.errors import InputError
from ttt_core.base.paths import area
from ttt_core.networks.options import NeedsDownload
from ttt_core.networks.volume import stem

_PREFIX = "nilearn_"  # of a copy's file name, by which it is known again in a study's folder


@dataclass(frozen=True)
class CommonAtlas:
    """An atlas that nilearn supplies.

    Attributes
    ----------
    name, title, credit : str
        What users type, what they are shown, and whom to cite.
    sizes : tuple of int
        The node counts that connectomes made with it can have.
    fetcher, arguments
        The function of `nilearn.datasets`, and what it is called with.
    host, licence : str
        Where it is downloaded from, and on what terms. Empty for coordinates, which nilearn ships.
    files : tuple of str
        What the download leaves in nilearn's data folder.
    first : int or None
        How many of its labels to take, if not all.
    about : str
        Which variant it is, where the title does not say.
    """

    name: str
    title: str
    credit: str
    sizes: tuple[int, ...]
    fetcher: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    host: str = ""
    licence: str = ""
    files: tuple[str, ...] = ()
    first: int | None = None
    about: str = ""

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, [self.credit, self.about]))

    @property
    def path(self) -> Path:
        """The workspace's copy: a label image, or a table of coordinates."""
        return area("atlases") / f"{_PREFIX}{self.name}{'.nii.gz' if self.host else '.csv'}"

    @property
    def labels_path(self) -> Path | None:
        return area("atlases") / f"{_PREFIX}{self.name}.tsv" if self.host else None

    @property
    def download_notice(self) -> str:
        return (
            f"The atlas {self.title} ({self.credit}; licence: {self.licence}) is not on this computer yet. "
            f"nilearn can download it once from {self.host}. None of your data is sent."
        )


_AAL: dict[str, Any] = {"fetcher": "fetch_atlas_aal", "host": "www.gin.cnrs.fr or osf.io"}
_AAL_SPM12: dict[str, Any] = _AAL | {
    "credit": "Tzourio-Mazoyer et al. 2002",
    "arguments": {"version": "SPM12"},
    "licence": "see www.gin.cnrs.fr",
    "files": ("aal_SPM12/aal/atlas/AAL.nii", "aal_SPM12/aal/atlas/AAL.xml"),
}
_TABLE = (
    *(
        CommonAtlas(
            f"schaefer{size}-{networks}",
            f"{networks}-network Schaefer-{size}",
            "Schaefer et al. 2018",
            (size,),
            "fetch_atlas_schaefer_2018",
            {"n_rois": size, "yeo_networks": networks, "resolution_mm": 2},
            "raw.githubusercontent.com",
            "MIT",
            tuple(
                f"schaefer_2018/Schaefer2018_{size}Parcels_{networks}Networks_order{ending}"
                for ending in (".txt", "_FSLMNI152_2mm.nii.gz")
            ),
        )
        for size in range(100, 1001, 100)
        for networks in (7, 17)
    ),
    CommonAtlas("aal116", "AAL-116", sizes=(116,), **_AAL_SPM12),
    CommonAtlas("aal90", "AAL-90", sizes=(90,), about="AAL without the cerebellum", first=90, **_AAL_SPM12),
    CommonAtlas(
        "aal3",
        "AAL3",
        "Rolls et al. 2020",
        (166, 170),
        arguments={"version": "3v2"},
        licence="see www.gin.cnrs.fr",
        files=("aal_3v2/AAL3/AAL3v1.nii", "aal_3v2/AAL3/AAL3v1.xml"),
        **_AAL,
    ),
    *(
        CommonAtlas(
            f"harvard-oxford{size}",
            f"Harvard-Oxford-{size}",
            "Desikan et al. 2006",
            (size,),
            "fetch_atlas_harvard_oxford",
            {"atlas_name": f"{image}-maxprob-thr25-2mm"},
            "www.nitrc.org",
            "FSL's",
            (
                f"fsl/data/atlases/HarvardOxford/HarvardOxford-{image}-maxprob-thr25-2mm.nii.gz",
                f"fsl/data/atlases/HarvardOxford-{labels}.xml",
            ),
            about=f"the cortex at a threshold of 25%, with {sides}",
        )
        for size, sides, image, labels in (
            (48, "both sides joined", "cort", "Cortical"),
            (96, "left and right apart", "cortl", "Cortical-Lateralized"),
        )
    ),
    *(
        CommonAtlas(
            f"dosenbach160-{ending}",
            f"Dosenbach-160-{ending}",
            "Dosenbach et al. 2010",
            (160,),
            "fetch_coords_dosenbach_2010",
            {"ordered_regions": ending == "sorted"},
            about=order,
        )
        for ending, order in (
            ("numbered", "in the order of its numbers"),
            ("sorted", "sorted by network, as nilearn gives it by default"),
        )
    ),
    CommonAtlas("power264", "Power-264", "Power et al. 2011", (264,), "fetch_coords_power_2011"),
)
COMMON_ATLASES = {atlas.name: atlas for atlas in _TABLE}


def of_size(n_nodes: int) -> list[CommonAtlas]:
    """Candidates to offer, never to assume: other atlases, and other orders of these, share their sizes."""
    return [atlas for atlas in _TABLE if n_nodes in atlas.sizes]


def copied_from(path: str | Path) -> CommonAtlas | None:
    """The common atlas that a file is our copy of."""
    name = stem(Path(path))
    return COMMON_ATLASES.get(name.removeprefix(_PREFIX)) if name.startswith(_PREFIX) else None


def must_be_downloaded(atlas: CommonAtlas) -> bool:
    return bool(atlas.host) and not atlas.path.is_file() and _folder_with(atlas) is None


def fetch_common_atlas(atlas: CommonAtlas, download: bool = False) -> None:
    """Make the workspace's copy if there is none. Without `download`, no other computer is contacted."""
    with FileLock(area("locks") / "atlases"):
        if atlas.path.is_file():
            return
        if must_be_downloaded(atlas) and not download:
            raise NeedsDownload(atlas.download_notice)
        from nilearn import datasets

        place = {"data_dir": _folder_with(atlas), "verbose": 0} if atlas.host else {}
        try:
            with warnings.catch_warnings(action="ignore"):  # such as of the labels that AAL3 leaves empty
                fetched = getattr(datasets, atlas.fetcher)(**atlas.arguments, **place)
        except Exception as error:  # each library under nilearn has its own errors for a damaged file
            cause = "its files are damaged" if _folder_with(atlas) else f"{atlas.host} could not supply it"
            raise InputError(
                f"nilearn could not get the atlas {atlas.title}: {cause}. Put {' and '.join(atlas.files)} "
                f"in {datasets.get_data_dirs()[0]}, or give your own copy of the atlas as a file."
            ) from error
        with tempfile.TemporaryDirectory(dir=atlas.path.parent) as folder:
            draft = Path(folder) / atlas.path.name
            (_write_image if atlas.host else _write_coordinates)(atlas, fetched, draft)
            draft.replace(atlas.path)


def _folder_with(atlas: CommonAtlas) -> Path | None:
    from nilearn.datasets import get_data_dirs

    folders = [Path(one).expanduser() for one in (os.environ.get("TTT_DATA"), *get_data_dirs()) if one]
    return next((one for one in folders if all((one / file).is_file() for file in atlas.files)), None)


def _write_image(atlas: CommonAtlas, fetched: Any, path: Path) -> None:
    from nibabel import Nifti1Image
    from nilearn.image import load_img

    labels = fetched.lut.query("`index` > 0").sort_values("index")[["index", "name"]].iloc[: atlas.first]
    labels.to_csv(atlas.labels_path, sep="\t", index=False)
    image = load_img(fetched.maps)
    values = np.rint(image.get_fdata()).astype(np.int16)
    Nifti1Image(values * np.isin(values, labels["index"]), image.affine).to_filename(path)


def _write_coordinates(_: CommonAtlas, fetched: Any, path: Path) -> None:
    table = fetched.rois[["x", "y", "z"]]
    if "labels" in fetched:
        table = table.assign(name=fetched.labels, network=list(fetched.networks))
    table.to_csv(path, index=False)
