"""Format 1 as this format. Files are converted as they are read, and stay as they are on disk."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.data.options import TableOptions
from ttt_core.workspace.store import Json, from_json

_TASKS = {
    "workspace.analyses:run_analysis": "analysis",
    "composites.split_store:split_job": "splits",
    "controls.running:control_job": "control",
    "brain_map.running:map_job": "map",
    "workspace.composites:permutation_job": "composite-test",
    "workspace.confirmation:confirm_job": "confirmation",
}
_MARKED_AS_CATEGORY = re.compile(
    r"sex|gender|race|ethnicity|(site|scanner)( id| name)?|(dx )?group|dx|diagnosis"
)
_SUGGESTED_AS_GROUP = re.compile(r"(family|fam|household|twin pair) ?(id)?")
"""What format 1's Data page did unasked. A column of such a name that lacks the role had it taken away."""


def study(folder: Path, old: Json) -> Json:
    """No group now means the default. It stays none where the user can be seen to have wanted that."""
    setup = old["setup"]
    choices = setup["choices"] = _choices(setup["choices"])
    if choices["groups"] is None and any(
        _suggested_a_group(folder, table["file"], from_json(table["options"], TableOptions))
        for table in setup["tables"]
    ):
        choices["groups"] = "none"
    measures = setup["measures"].items()
    setup["labels_of_format_1"] = {one["label"]: column for column, one in measures if one["label"]}
    return _with_positions(old)


def _with_positions(old: Json) -> Json:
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
    if options := inputs.get("connectomes", {}).get("options"):
        options["values"] = options.get("values") or "z"  # they were taken as they are, even if they were r
    covariates = dict(zip(old["covariates"], old["covariate_values"], strict=True))
    used = {
        "tests": old["score_names"],
        "covariates": old["covariates"],
        "categories": [name for name, values in covariates.items() if isinstance(values[0], str)],
        "quantities": [name for name, values in covariates.items() if not isinstance(values[0], str)],
        **{name: old[name] for name in ("groups", "fold_column", "runs")},
    }
    provenance = {
        "inputs": inputs | {"scores": [{"name": "scores"} | table for table in inputs["scores"]]},
        "choices": _with_rules(inputs.get("choices", {})) | used,
        # Whether a filter's values are IDs cannot be told without the tables.
        "selection": list(dict.fromkeys(column for column, _ in inputs.get("choices", {}).get("where", ()))),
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
    if setup := arguments.get("setup"):
        setup["choices"] = _choices(setup["choices"])
    return job(old) | {
        "parameters": arguments.get("plan", arguments),
        "scheduler": arguments.get("scheduler"),
    }


def _with_straight_lines(old: Json) -> Json:
    return old | {"settings": old["settings"] | {"covariate_shape": "linear"}}


def _with_rules(choices: Json) -> Json:
    rules = [
        {"column": column, "operator": "=", "value": value} for column, value in choices.get("where", ())
    ]
    return choices | {"where": rules}


def _choices(old: Json) -> Json:
    unmarked = [name for name in old["covariates"] if name not in old["categories"]]
    return _with_rules(old) | {
        "quantities": [name for name in unmarked if _MARKED_AS_CATEGORY.fullmatch(_words(name))]
    }


@lru_cache  # a study is read at every click, and its files never change
def _suggested_a_group(folder: Path, file: str, options: TableOptions) -> bool:
    from ttt_core.readers.tables import read_table  # a waiting job does without

    path, names = ((folder / one).resolve() for one in (file, options.names_file or file))
    if not (path.is_relative_to(folder.resolve()) and names.is_relative_to(folder.resolve())):
        return False
    try:
        table = read_table(path, replace(options, names_file=options.names_file and str(names)))
    except InputError:  # the study says so when the table is used
        return False
    return any(_SUGGESTED_AS_GROUP.fullmatch(_words(name)) for name in table.texts)


def _words(name: str) -> str:
    return " ".join(re.split(r"[\W_]+", name.casefold())).strip()
