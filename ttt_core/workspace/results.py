"""A result as a folder: `result.npz` holds all of it, and the other files are for people and scripts."""

import json
import platform
import zipfile
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ttt_core import __version__
from ttt_core.base.errors import InputError
from ttt_core.base.table_files import csv_text
from ttt_core.data.choices import Measure
from ttt_core.data.cohort import LeftOut, Sample
from ttt_core.data.network import Network
from ttt_core.data.settings import METHOD_VERSION, Settings
from ttt_core.results.result import Predictions, Result
from ttt_core.workspace.files import FORMAT, parse_json, replacing, write_json

RESULT_FILE = "result.npz"
DERIVED = "derived"
"""The subfolder for what is computed from a result later. Its files have `Result.key` in their names."""
_LIBRARIES = ("numpy", "scipy", "pandas")


def record(result: Result) -> dict[str, Any]:
    """What `run.json` holds."""
    sample = result.sample
    return {
        "simulated": result.simulated,
        "settings": asdict(result.settings),
        "inputs": dict(result.inputs),
        "participants": len(sample.rows),
        "nodes": result.n_nodes,
        "runs": list(result.run_names),
        "tests": list(result.tests),
        "covariates": list(sample.covariates),
        "groups": None if sample.groups is None else sample.groups.name,
        "fold_column": None if sample.folds is None else sample.folds.name,
        "missing_edges": dict(sample.counts),
        "notes": list(result.notes),
        "left_out": {
            "participants": [{"participant": one.name, "reason": one.reason} for one in sample.left_out],
            "tests": [{"test": one.name, "reason": one.reason} for one in result.tests_left_out],
        },
        "measures": {test: asdict(measure) for test, measure in result.measures.items()},
        "networks": [vars(network) for network in result.networks],
        "versions": {
            "testing-the-tests": __version__,
            "method": METHOD_VERSION,
            "python": platform.python_version(),
        }
        | {name: version(name) for name in _LIBRARIES},
    }


def save_result(result: Result, folder: Path, durable: bool = True) -> None:
    sample = result.sample
    about = record(result) | {
        "format": FORMAT,
        "ids": sample.participants,
        "score_names": list(sample.scores),
        "covariate_values": [values.tolist() for _, values in sample.covariates.items()],
        "group_values": None if sample.groups is None else sample.groups.tolist(),
        "fold_values": None if sample.folds is None else sample.folds.tolist(),
    }
    arrays: dict[str, Any] = vars(result.arrays) | {
        "about": np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
        "rows": sample.rows,
        "runs": sample.runs,
        "usable_edges": sample.usable_edges,
        "scores": sample.scores.to_numpy(np.float64),
        "centres": np.empty((0, 3)) if result.centres is None else result.centres,
    }
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(folder / RESULT_FILE, durable) as file:
        np.savez(file, allow_pickle=False, **arrays)


def write_outputs(result: Result, folder: str | Path) -> None:
    """What `ttt run` leaves in `--out`."""
    folder = Path(folder).expanduser()
    save_result(result, folder)
    for name in "summary", "repeats", "predictions":
        with replacing(folder / f"{name}.csv") as file:
            file.write(csv_text(getattr(result, name)).encode())
    write_json(folder / "run.json", record(result))


def load_result(folder: str | Path) -> Result:
    """The result that `ttt run --out` or the dashboard saved in this folder."""
    path = Path(folder).expanduser() / RESULT_FILE
    if not path.is_file():
        raise InputError(f"{folder} holds no {RESULT_FILE}. Give a folder that 'ttt run --out' wrote.")
    try:
        with np.load(path, allow_pickle=False) as stored:
            return _rebuild(parse_json(stored["about"].tobytes(), path), stored)
    except InputError:
        raise
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
        raise InputError(f"{path} is damaged. Run the analysis again.") from error


def network_from(stored: dict[str, Any]) -> Network:
    """The inverse of `vars(network)` after a trip through JSON."""
    pairs = stored["pairs"] and tuple(map(tuple, stored["pairs"]))
    return Network(stored["name"], tuple(stored["nodes"]), stored["rule"], pairs)


def _rebuild(about: dict[str, Any], stored: Any) -> Result:
    ids, left_out = pd.Index(about["ids"]), about["left_out"]

    def column(name: str | None, values: list[Any]) -> pd.Series | None:
        return None if values is None else pd.Series(values, ids, name=name)

    sample = Sample(
        rows=stored["rows"],
        runs=stored["runs"],
        usable_edges=stored["usable_edges"],
        scores=pd.DataFrame(stored["scores"], ids, about["score_names"]),
        covariates=pd.DataFrame(dict(zip(about["covariates"], about["covariate_values"], strict=True)), ids),
        groups=column(about["groups"], about["group_values"]),
        folds=column(about["fold_column"], about["fold_values"]),
        left_out=tuple(LeftOut(one["participant"], one["reason"]) for one in left_out["participants"]),
        counts=about["missing_edges"],
    )
    return Result(
        networks=tuple(map(network_from, about["networks"])),
        tests=tuple(about["tests"]),
        sample=sample,
        settings=Settings(**about["settings"]),
        arrays=Predictions(**{part.name: stored[part.name] for part in fields(Predictions)}),
        n_nodes=about["nodes"],
        run_names=tuple(about["runs"]),
        simulated=about["simulated"],
        tests_left_out=tuple(LeftOut(one["test"], one["reason"]) for one in left_out["tests"]),
        measures={test: Measure(**measure) for test, measure in about["measures"].items()},
        centres=stored["centres"] if len(stored["centres"]) else None,
        notes=tuple(about["notes"]),
        inputs=about["inputs"],
    )
