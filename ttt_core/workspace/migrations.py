"""Format 1 as this format. Files are converted as they are read, and stay as they are on disk."""

import re
from collections.abc import Mapping
from pathlib import Path

from ttt_core.workspace.store import Json

_TASKS = {
    "workspace.analyses:run_analysis": "analysis",
    "composites.split_store:split_job": "splits",
    "controls.running:control_job": "control",
    "brain_map.running:map_job": "map",
    "workspace.composites:permutation_job": "composite-test",
    "workspace.confirmation:confirm_job": "confirmation",
}


def study(old: Json) -> Json:
    """CONN's `Subject004` was kept as an ID, although it is a position. Its runs are conditions."""
    about = old["connectomes"]
    numbers = [re.fullmatch(r"Subject(?!0+$)(\d{3})", name) for name in about["participants"] or [""]]
    if all(numbers) and all(re.fullmatch(r"1|(Condition|Session)\d{3}.*", run) for run in about["runs"]):
        note = (
            "Names such as Subject004 are positions in a CONN project and not IDs, so scores must be matched "
            "by order. Run again any analysis that matched them as IDs. If they are IDs, import the files "
            "again."
        )
        positions = [int(number[1]) for number in numbers if number]
        about |= {"participants": None, "positions": positions, "notes": [*about["notes"], note]}
    measures = old["setup"]["measures"].items()
    old["setup"]["labels_of_format_1"] = {one["label"]: column for column, one in measures if one["label"]}
    return old


def saved_composite(columns: Mapping[str, str], old: Json) -> Json:
    """A composite or a scale named its tests by their labels. `columns` has the column of each."""
    if "parts" in old:
        return {
            "parts": saved_composite(columns, old["parts"]),
            "column": columns.get(old["column"], old["column"]),
        }
    return old | {"weights": [[columns.get(test, test), weight] for test, weight in old["weights"]]}


def result(old: Json) -> Json:
    inputs, left_out = old["inputs"], old["left_out"]
    covariates = dict(zip(old["covariates"], old["covariate_values"], strict=True))
    used = {
        "tests": old["score_names"],
        "covariates": old["covariates"],
        "categories": [name for name, values in covariates.items() if isinstance(values[0], str)],
        **{name: old[name] for name in ("groups", "fold_column", "runs")},
    }
    provenance = {
        "inputs": inputs | {"scores": [{"name": "scores"} | table for table in inputs["scores"]]},
        "choices": inputs.get("choices", {}) | used,
        "notes": old["notes"],
        "warnings": [],
        "left_out": [one | {"name": one["participant"]} for one in left_out["participants"]],
        "tests_left_out": [one | {"name": one["test"]} for one in left_out["tests"]],
        "missing_edges": old["missing_edges"],
        "method": 1,
    }
    values = {"covariates": covariates, "groups": old["group_values"], "folds": old["fold_values"]}
    return _with_straight_lines(old) | values | {"provenance": provenance}


def derived(path: Path, old: Json) -> Json:
    """The header of a control, a map, a permutation test, or splits, which had theirs in the file's name."""
    if path.name.startswith("splits-"):
        *_, edge_scaling, repeats = path.stem.split("-")
        old = {"edge_scaling": edge_scaling, "repeats": int(repeats)}
    return {"method": 1, "parameters": old}


def confirmations(old: Json) -> Json:
    for event in old["events"]:
        event["confirmation"] = event["look"] and event["look"] | {"columns": event["look"]["table"]}
    return old


def job(old: Json) -> Json:
    return old | {"task": _TASKS[old["task"]]}


def request(old: Json) -> Json:
    arguments = _with_straight_lines(old["arguments"]) if "settings" in old["arguments"] else old["arguments"]
    return job(old) | {
        "parameters": arguments.get("plan", arguments),
        "scheduler": arguments.get("scheduler"),
    }


def _with_straight_lines(old: Json) -> Json:
    return old | {"settings": old["settings"] | {"covariate_shape": "linear"}}
