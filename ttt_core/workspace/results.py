"""A result as a folder: `result.npz` holds all of it, and the other files are for people and scripts."""

import json
import platform
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ttt_core import __version__
from ttt_core.base.errors import InputError
from ttt_core.base.table_files import csv_text
from ttt_core.data.choices import Measure
from ttt_core.data.cohort import Sample
from ttt_core.data.network import Network
from ttt_core.data.provenance import Provenance
from ttt_core.data.settings import Settings
from ttt_core.results.result import SUMMARY_COLUMNS, Predictions, Result
from ttt_core.workspace import migrations
from ttt_core.workspace.files import replacing
from ttt_core.workspace.outputs import IsOurs, has_header, is_ours, output_files, refuse_to_replace, start_of
from ttt_core.workspace.store import Damaged, Json, as_json, decode, open_arrays, write_arrays, write_json

RESULT_FILE = "result.npz"
DERIVED = "derived"
"""The subfolder for what is computed from a result later. Its files have `Result.key` in their names."""

_LIBRARIES = ("numpy", "scipy", "pandas")
_DERIVED_NAME = re.compile(r"\.?[a-z-]+-(?P<key>[0-9a-f]{16})-[a-z0-9-]+(\.npz|\.json)?")


def _is_record(path: Path) -> bool:
    return "testing-the-tests" in json.loads(path.read_bytes())["versions"]


def _is_result(path: Path) -> bool:
    """A damaged one is known by the record beside it."""
    if not zipfile.is_zipfile(path):
        return _is_record(path.with_name("run.json"))
    with zipfile.ZipFile(path) as archive:
        return {"about.npy", "null_r2.npy", "usable_edges.npy"} <= set(archive.namelist())


def _is_report_workbook(path: Path) -> bool:
    """A spreadsheet that saves it again puts its own version in place of XlsxWriter's."""
    with zipfile.ZipFile(path) as archive:
        properties = archive.read("docProps/app.xml")
    return all(word in properties for word in (b">About<", b">Cards<", b">Repeats<", b">12.0000<"))


_WRITTEN: dict[str, IsOurs] = {
    RESULT_FILE: _is_result,
    "summary.csv": has_header(
        "network,test,n,r2,r2_low,r2_high,r,p,q_tests,q_networks", ",".join(SUMMARY_COLUMNS)
    ),
    "repeats.csv": has_header("network,test,repeat,r2,r"),
    "predictions.csv": has_header("network,test,participant,observed,predicted"),
    "run.json": _is_record,
}
ON_REQUEST: dict[str, IsOurs] = {
    "quality.csv": has_header("participant,finding,where,detail"),
    "report.html": lambda path: b"<title>Testing the Tests: report" in start_of(path),
    "report.xlsx": _is_report_workbook,
}
"""What else a result's folder may hold of ours. It goes with the result that it describes."""


@dataclass(frozen=True)
class _About:
    """What `result.npz` holds beside its arrays. The last seven fields are the sample's."""

    provenance: Provenance
    settings: Settings
    networks: tuple[Network, ...]
    tests: tuple[str, ...]
    measures: Mapping[str, Measure]
    nodes: int
    simulated: bool
    ids: tuple[str, ...]
    score_names: list[str]
    covariates: dict[str, list[float | str]]
    groups: list[str] | None
    folds: list[str] | None
    people: list[str] | None = None
    subgroups: dict[str, list[str]] = field(default_factory=dict)


def save_result(result: Result, folder: Path, durable: bool = True) -> None:
    sample = result.sample
    about = _About(
        *(result.provenance, result.settings, result.networks, result.tests, result.measures),
        nodes=result.n_nodes,
        simulated=result.simulated,
        ids=sample.participants,
        score_names=list(sample.scores),
        covariates=sample.covariates.to_dict("list"),
        groups=None if sample.groups is None else sample.groups.tolist(),
        folds=None if sample.folds is None else sample.folds.tolist(),
        people=None if sample.people is None else sample.people.tolist(),
        subgroups={} if sample.subgroups is None else sample.subgroups.to_dict("list"),
    )
    arrays = vars(result.arrays) | {
        "rows": sample.rows,
        "runs": sample.runs,
        "usable_edges": sample.usable_edges,
        "scores": sample.scores.to_numpy(np.float64),
        "centres": np.empty((0, 3)) if result.centres is None else result.centres,
    }
    write_arrays(folder / RESULT_FILE, about, arrays, durable)


def write_outputs(result: Result, folder: str | Path) -> None:
    """Write a result as `ttt run --out` does, for the other commands, the dashboard and `load_result`.

    Parameters
    ----------
    result : Result
    folder : str or Path
        It gets `result.npz`, `summary.csv`, `repeats.csv`, `predictions.csv` and `run.json`. An earlier
        result there is replaced whole, with its report and all that was derived from it. Saved composites and
        your own files stay.

    Raises
    ------
    InputError
        If a file of your own has one of those names.
    """
    replace_result(result, Path(folder).expanduser())


def check_output_folder(folder: Path, quality: bool) -> None:
    """Fail now where `replace_result` would fail after the long part."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    refuse_to_replace(folder, _files(quality))


def replace_result(result: Result, folder: Path, quality: pd.DataFrame | None = None) -> None:
    """`write_outputs`, with the quality report's findings if there are any."""

    def outdated() -> Iterator[Path]:
        yield from (folder / name for name, known in ON_REQUEST.items() if is_ours(folder / name, known))
        for path in (folder / DERIVED).glob("*"):
            if (named := _DERIVED_NAME.fullmatch(path.name)) and named["key"] != result.key:
                yield path

    tables = {name: getattr(result, name) for name in ("summary", "repeats", "predictions")}
    tables |= {} if quality is None else {"quality": quality}
    with output_files(folder, _files(quality is not None), outdated) as staged:
        save_result(result, staged)
        for name, table in tables.items():
            with replacing(staged / f"{name}.csv") as file:
                file.write(csv_text(table).encode())
        write_json(staged / "run.json", _readable_record(result))


def redescribe(result: Result, folder: Path) -> None:
    """Save the same predictions under another description, keeping all that was derived from them."""
    with output_files(folder, {name: _WRITTEN[name] for name in (RESULT_FILE, "run.json")}) as staged:
        save_result(result, staged)
        write_json(staged / "run.json", _readable_record(result))


def _files(quality: bool) -> dict[str, IsOurs]:
    return _WRITTEN | ({"quality.csv": ON_REQUEST["quality.csv"]} if quality else {})


def load_result(folder: str | Path) -> Result:
    """Open a result that was saved before.

    Parameters
    ----------
    folder : str or Path
        What `ttt run --out` or `write_outputs` wrote, or an analysis's folder in the workspace.

    Returns
    -------
    Result
    """
    path = result_file(folder)
    try:
        with open_arrays(path) as stored:
            about = decode(stored["about"].tobytes(), _About, path, migrations.result)
            return _rebuild(about, stored, path.parent)
    except Damaged as error:
        raise InputError(f"{path} is damaged. Run the analysis again.") from error


def result_file(folder: str | Path) -> Path:
    path = Path(folder).expanduser() / RESULT_FILE
    if not path.is_file():
        raise InputError(f"{folder} holds no {RESULT_FILE}. Give a folder that 'ttt run --out' wrote.")
    return path


def _readable_record(result: Result) -> Json:
    """`run.json`, which nothing reads back: the provenance, with the settings and what was analysed."""
    sample, provenance, choices = result.sample, result.provenance, result.provenance.choices
    record = as_json(provenance)
    del record["tests_left_out"]
    versions = {
        "testing-the-tests": __version__,
        "method": record.pop("method"),
        "python": platform.python_version(),
    }
    return record | {
        "left_out": {
            "participants": [{"participant": one.name, "reason": one.reason} for one in provenance.left_out],
            "tests": [{"test": one.name, "reason": one.reason} for one in provenance.tests_left_out],
        },
        **{name: getattr(choices, name) for name in ("runs", "covariates", "groups", "fold_column")},
        **{
            name: getattr(result, name) for name in ("simulated", "settings", "tests", "measures", "networks")
        },
        "participants": len(sample.rows) if sample.people is None else sample.people.nunique(),
        "scans": len(sample.rows),
        "nodes": result.n_nodes,
        "versions": versions | {name: version(name) for name in _LIBRARIES},
    }


def _rebuild(about: _About, stored: Mapping[str, Any], folder: Path) -> Result:
    ids, provenance = pd.Index(about.ids), about.provenance

    def column(name: str | None, values: list[str] | None) -> pd.Series | None:
        return None if values is None else pd.Series(values, ids, name=name)

    sample = Sample(
        rows=stored["rows"],
        runs=stored["runs"],
        usable_edges=stored["usable_edges"],
        scores=pd.DataFrame(stored["scores"], ids, about.score_names),
        covariates=pd.DataFrame(about.covariates, ids),
        groups=column(provenance.choices.groups, about.groups),
        people=column(None, about.people),
        folds=column(provenance.choices.fold_column, about.folds),
        subgroups=pd.DataFrame(about.subgroups, ids, dtype="str"),
        left_out=provenance.left_out,
        counts=provenance.missing_edges,
    )
    arrays = Predictions(**{part.name: stored[part.name] for part in fields(Predictions)})
    centres = stored["centres"] if len(stored["centres"]) else None
    described = about.nodes, about.simulated, about.measures, centres, folder
    return Result(about.networks, about.tests, sample, about.settings, arrays, provenance, *described)
