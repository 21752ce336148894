"""Simulated atlases, in the files and folders that the real ones come in."""

import gzip
import io
import tarfile

import nibabel as nib
import numpy as np
import requests

AFFINE = np.array([[-6.0, 0, 0, 87], [0, 6, 0, -126], [0, 0, 6, -72], [0, 0, 0, 1]])
YEO = "Vis", "SomMot", "DorsAttn", "SalVentAttn", "Limbic", "Cont", "Default"
YEO_17 = "VisCent", "VisPeri", "SomMotA", "SomMotB", "ContB", "DefaultA", "TempPar"


def slices(labels):
    """An image whose first half of `labels` lies on the left and second on the right, from back to front."""
    data, half = np.zeros((30, 37, 31), np.int16), len(labels) // 2
    for side, own in (slice(15, 25), labels[:half]), (slice(5, 15), labels[half:]):
        rows = np.arange(26 * 18) * len(own) // (26 * 18)
        data[side, 5:31, 6:24] = np.asarray(own)[rows].reshape(26, 18)
    return nib.Nifti1Image(data, AFFINE)


def schaefer_names(n_nodes, networks=7):
    half, words = n_nodes // 2, YEO if networks == 7 else YEO_17
    return [
        f"{networks}Networks_{side}_{words[node * 7 // half]}_{node + 1}"
        for side in ("LH", "RH")
        for node in range(half)
    ]


def lut(names):
    return "".join(f"{index}\t{name}\t120\t{17 + index % 3}\t131\t0\n" for index, name in enumerate(names, 1))


def aal_xml(labels, names):
    rows = (f"<label><index>{i}</index><name>{n}</name></label>" for i, n in zip(labels, names, strict=True))
    return f"<atlas><header><type>Label</type></header><data>{''.join(rows)}</data></atlas>"


def fsl_xml(names):
    rows = (f'<label index="{i}" x="48" y="94" z="35">{name}</label>' for i, name in enumerate(names))
    return f"<atlas><header><type>Probabilistic</type></header><data>{''.join(rows)}</data></atlas>"


def published_files():
    """By the last part of the address that nilearn asks for: a file, or the files of an archive."""
    aal, aal3 = range(2001, 2117), [n for n in range(1, 171) if n not in (35, 36, 81, 82)]
    fsl = {}
    for image, table, size in ("cort", "Cortical", 48), ("cortl", "Cortical-Lateralized", 96):
        path = f"data/atlases/HarvardOxford/HarvardOxford-{image}-maxprob-thr25-2mm.nii.gz"
        fsl[path] = slices(range(1, size + 1))
        fsl[f"data/atlases/HarvardOxford-{table}.xml"] = fsl_xml(f"Area {n + 1}" for n in range(size))
    files = {
        "HarvardOxford.tgz": fsl,
        "aal_for_SPM12.tar.gz": {
            "aal/atlas/AAL.nii": slices(aal),
            "aal/atlas/AAL.xml": aal_xml(aal, [f"Area {n}" for n in aal]),
        },
        "AAL3v2_for_SPM12.tar.gz": {
            "AAL3/AAL3v1.nii": slices(aal3),
            "AAL3/AAL3v1.xml": aal_xml(range(1, 171), [f"Area {n}" for n in range(1, 171)]),
        },
    }
    for networks in 7, 17:
        start = f"Schaefer2018_100Parcels_{networks}Networks_order"
        files[f"{start}.txt"] = lut(schaefer_names(100, networks))
        files[f"{start}_FSLMNI152_2mm.nii.gz"] = slices(range(1, 101))
    return files


def as_bytes(name, content):
    if isinstance(content, str):
        return content.encode()
    if not isinstance(content, dict):
        return gzip.compress(content.to_bytes()) if name.endswith(".gz") else content.to_bytes()
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for path, inner in content.items():
            member, data = tarfile.TarInfo(path), as_bytes(path, inner)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


class Hosts:
    """Answers every request in place of the network, from `files`, and lists the addresses in `asked`."""

    def __init__(self, monkeypatch, folder):
        self.files, self.asked, self.folder = published_files(), [], folder / "nilearn"
        monkeypatch.setattr("requests.adapters.HTTPAdapter.send", self._send)
        monkeypatch.setenv("NILEARN_DATA", str(self.folder))
        monkeypatch.delenv("NILEARN_SHARED_DATA", raising=False)
        for home in "HOME", "USERPROFILE":
            monkeypatch.setenv(home, str(folder))

    def _send(self, request, **_):
        self.asked.append(request.url)
        if (name := request.url.rpartition("/")[2]) not in self.files:
            raise requests.ConnectionError
        response = requests.Response()
        response.status_code, response.url, response.request = 200, request.url, request
        response.raw = io.BytesIO(as_bytes(name, self.files[name]))
        return response
