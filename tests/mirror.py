"""A mirror of the public cohorts: moto's S3 server on loopback, with simulated files under the real names."""

import gzip
import io
import logging
import threading
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

import nibabel as nib
import numpy as np
import pandas as pd

from ttt_core.networks.builtin import builtin_networks
from ttt_core.networks.shen import shen_centres

YALE = "openneuro.org/ds007286/"
ABIDE = "fcp-indi/data/Projects/ABIDE_Initiative/"
SERIES = ABIDE + "Outputs/cpac/nofilt_noglobal/rois_cc200/{}_rois_cc200.1D"
PHENOTYPES = ABIDE + "Phenotypic_V1_0b_preprocessed1.csv"
CC200 = ABIDE + "Resources/cc200_roi_atlas.nii.gz"
RUNS = "rest_run-01", "rest_run-02", "card", "eyes", "gradCPT", "movies", "nBack", "SST"
TABLES = {
    "bnt": "bnt_totalScore_std",
    "wrat": "wrat_cr_std",
    "wraml": "wraml_vl_cr_std wraml_vl_cr_delay_std wraml_FW_std",
    "wais": "wais_symbol_scaled wais_coding_scaled wais_LN_scaled wais_canc_tot_scaled",
    "dkefs": "dkefs_tm_cond4_scaled dkefs_vf_cond1_scaled dkefs_vf_cond2_scaled dkefs_cw_cond3_scaled "
    "dkefs_20q_was_scaled",
    "wasi": "wasi_vocab_raw wasi_vocab_t wasi_matrix_t",  # made up: the real names are not known
    "brief": "brief_inhib_raw brief_shift_raw brief_emo_raw brief_sm_raw",
}


@dataclass
class Mirror:
    backend: object
    url: str = ""
    asked: list[str] = field(default_factory=list)
    """Each request's path, without its first slash."""
    signed: bool = False
    drops: Counter = field(default_factory=Counter)
    """For a path, how many more times its connection breaks half-way."""
    gone: set[str] = field(default_factory=set)
    """Paths that are listed, but deleted as soon as they are asked for."""

    def put(self, files):
        from moto.s3.models import get_canned_acl

        for path, content in files.items():
            self.backend.put_object(*path.split("/", 1), content).set_acl(get_canned_acl("public-read"))


@contextmanager
def serve_mirror():
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.moto_server.werkzeug_app import create_backend_app
    from moto.s3.models import s3_backends
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3_backends.reset()
    s3, mirror = create_backend_app("s3"), Mirror(s3_backends[DEFAULT_ACCOUNT_ID]["aws"])
    for path in YALE, ABIDE:
        mirror.backend.create_bucket(path.split("/")[0], "us-east-1")

    def application(request, start_response):
        mirror.asked.append(path := request["PATH_INFO"][1:])
        mirror.signed |= "HTTP_AUTHORIZATION" in request
        if path in mirror.gone:
            mirror.backend.delete_object(*path.split("/", 1))
        body = b"".join(s3(request, start_response))
        mirror.drops[path] -= (drop := mirror.drops[path] > 0)
        return [body[: len(body) // 2] if drop else body]  # the server then closes the connection

    server = make_server("127.0.0.1", 0, application, threaded=True)
    mirror.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield mirror
    finally:
        server.shutdown()
        server.server_close()
        s3_backends.reset()


def matrix_path(person, run, atlas="shen268"):
    name = f"sub-pa{person:04}_ses-01_task-{run}_atlas-{atlas}_desc-bis_matrix.tsv"
    return f"{YALE}derivatives/MC_{atlas.title()}/sub-pa{person:04}/ses-01/func/{name}"


def matrix_text(matrix):
    """As published: no header, a tab after every value and 6.103 on the diagonal. Values are 0.00 to 0.99."""
    cents = np.rint(matrix * 100).clip(0, 99).astype(np.uint8)
    cells = np.empty((*cents.shape, 5), np.uint8)
    cells[:] = list(b"0.00\t")
    cells[..., 2:4] += np.stack([cents // 10, cents % 10], axis=-1)
    rows = (b"%b6.103\t%b\n" % (row[:at].tobytes(), row[at + 1 :].tobytes()) for at, row in enumerate(cells))
    return b"".join(rows)


def yale_files(n, nodes=268):
    """Boston Naming is planted in the edges that only the Language network has."""
    rng, files = np.random.default_rng(0), {}
    naming, upper = rng.permutation(np.linspace(-1.7, 1.7, n)), np.triu_indices(nodes, 1)
    masks = {one.name: one.edge_mask(268) for one in builtin_networks("constructs", 268)}
    planted = (masks["Language"] & (sum(masks.values()) == 1))[: len(upper[0])]
    for person in range(n):
        for run in RUNS:
            matrix = np.zeros((nodes, nodes))
            matrix[upper] = rng.uniform(0.3, 0.6, len(planted)) + 0.15 * naming[person] * planted
            files[matrix_path(person, run)] = matrix_text(matrix + matrix.T)
    ids = [f"sub-pa{person:04}" for person in range(n)]
    tables = {
        name: pd.DataFrame({"participant_id": ids} | {one: rng.integers(8, 20, n) for one in columns.split()})
        for name, columns in TABLES.items()
    }
    tables["bnt"]["bnt_totalScore_std"] = naming.round(2)
    tables["wasi"][["wasi_vocab_t", "wasi_matrix_t"]] += 36
    tables["brief"]["brief_BRI_raw"] = tables["brief"].iloc[:, 1:].sum(axis=1)
    tables["demographics"] = pd.DataFrame(
        {
            "code": [name.removeprefix("sub-") for name in ids],  # made up too
            "age_at_test": rng.integers(20, 28, n),
            "Sex": rng.integers(1, 3, n),
            "Race": rng.integers(1, 4, n),
            "EnglishPrimary_1_OrSecondary_2_": rng.integers(1, 3, n),
            "HighestYearOfSchool": rng.integers(12, 18, n),
        }
    )
    return files | {
        f"{YALE}phenotype/{name}.tsv": table.to_csv(sep="\t", index=False).encode()
        for name, table in tables.items()
    }


def abide_files(n):
    """Noise. The first person fails a rater's check, and the last has no file."""
    rng, numbers = np.random.default_rng(1), np.arange(50001, 50001 + n)
    sites = np.resize(["Pitt", "UM_1"], n)
    names = [f"{site}_{number:07}" for site, number in zip(sites, numbers, strict=True)]
    table = pd.DataFrame(
        {
            "SUB_ID": numbers,
            "SITE_ID": np.char.upper(sites),
            "FILE_ID": [*names[:-1], "no_filename"],
            "DX_GROUP": np.resize([1, 1, 2, 2], n),
            "AGE_AT_SCAN": rng.integers(10, 18, n),
            "SEX": rng.integers(1, 3, n),
            **{name: rng.integers(85, 125, n) for name in ("FIQ", "VIQ", "PIQ", "SRS_RAW_TOTAL")},
            "ADOS_TOTAL": rng.integers(2, 20, n),
            "func_mean_fd": rng.integers(5, 13, n) / 100,
            **{f"qc_{rater}": "OK" for rater in ("rater_1", "anat_rater_3", "func_rater_3")},
            **{f"qc_{rater}": np.resize(["OK", "maybe"], n) for rater in ("anat_rater_2", "func_rater_2")},
        }
    )
    table.loc[0, "qc_rater_1"], table.loc[1, "VIQ"] = "fail", -9999
    files = {PHENOTYPES: table.to_csv().encode(), CC200: _cubes_at(shen_centres()[:200])}
    for name in names[:-1]:
        header, text = "\t".join(f"#{node}" for node in range(1, 201)), io.BytesIO()
        np.savetxt(text, rng.normal(size=(30, 200)), "%.2f", "\t", header=header, comments="")
        files[SERIES.format(name)] = text.getvalue()
    return files


def _cubes_at(centres):
    """A label image in MNI space."""
    affine = nib.affines.from_matvec(3 * np.eye(3), [-90, -126, -72])
    labels, voxels = np.zeros((61, 73, 61), np.int16), np.rint((centres - affine[:3, 3]) / 3).astype(int)
    for reach in 2, 0:
        for label, voxel in enumerate(voxels, 1):
            labels[tuple(slice(at - reach, at + reach + 1) for at in voxel)] = label
    image = nib.Nifti1Image(labels, affine)
    image.set_sform(affine, "mni")
    return gzip.compress(image.to_bytes(), 1)


def write_folder(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder
