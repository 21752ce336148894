"""A file for each participant and run."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_FILE_VALUES
from ttt_core.base.wording import counted
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.edges import Facts, Form, to_edges
from ttt_core.readers.connectomes.files import File, Ignored, reading
from ttt_core.readers.connectomes.formats import open_file
from ttt_core.readers.connectomes.names import (
    BY_POSITION,
    Owner,
    conn_positions,
    identify,
    natural_order,
    odd_names,
    only_sessions,
)
from ttt_core.readers.connectomes.plan import Participant, ReadingPlan, check_counts, form_of
from ttt_core.readers.connectomes.shapes import (
    are_node_names,
    commonest,
    guess_kind,
    guess_nodes_in,
    looks_like_matrix,
)
from ttt_core.readers.connectomes.stored import Stored

_SAMPLES = 7
_LARGE = 50  # beyond any r or Fisher z, for which single precision is ample
_KIND_WORDS = {"matrix": "a connectivity matrix", "timeseries": "a time series", "edges": "an edge vector"}
Loaded = tuple[NDArray[Any], Stored]


def plan_folder(source: str, files: list[File], options: ConnectomeOptions) -> ReadingPlan:
    odd = set() if options.names else set(odd_names([file.name for file in files]))
    usual = [file for file in files if file.name not in odd]
    places = np.unique(np.linspace(0, len(usual) - 1, _SAMPLES).astype(int))
    samples = {usual[place].name: _load(usual[place], options) for place in places}
    options, guesses = _fill_in(options, samples)
    widths = {name: _oriented(*loaded, options).shape[-1] for name, loaded in samples.items()}
    width = commonest(widths.values())
    model = next(name for name in widths if widths[name] == width)
    form, first = form_of(model, str(options.kind), width, options), samples[model][1]
    if form.kind != "timeseries" and (np.nan_to_num(np.abs(samples[model][0]), posinf=0) > _LARGE).any():
        form = replace(form, dtype="<f8")

    def checked(name: str, array: NDArray[Any], stored: Stored) -> NDArray[Any]:
        oriented = _oriented(array, stored, options)
        _check_shape(name, oriented, form, model)
        _check_node_order(name, stored, model, first)
        return oriented

    for name, loaded in samples.items():
        checked(name, *loaded)
    ignored: Ignored = []
    for file in (file for file in files if file.name in odd):
        try:
            checked(file.name, *_load(file, options))
        except InputError:  # a table of scores or node names that was kept beside the connectomes
            ignored.append((file.name, "named and shaped unlike the connectomes"))
    left_out = dict(ignored)
    files = [file for file in files if file.name not in left_out]
    owners, name_guesses = identify([file.name for file in files], options.names)
    participants, runs = (
        tuple(sorted(set(column), key=natural_order)) for column in zip(*owners, strict=True)
    )
    check_counts(source, len(participants), len(runs))
    positions = conn_positions([file.name for file in files], owners)
    sessions = only_sessions([file.name for file in files], owners)
    by_owner = dict(zip(owners, files, strict=True))

    def read_one(participant: str) -> Participant:
        edges = np.full((len(runs), form.n_edges), np.nan, form.dtype)
        facts: list[Facts | None] = [None] * len(runs)
        for place, run in enumerate(runs):
            if file := by_owner.get((participant, run)):
                array = checked(file.name, *_load(file, options))
                edges[place : place + 1], (facts[place],) = to_edges(array[np.newaxis], [file.name], form)
        return edges, facts

    return ReadingPlan(
        form,
        len(participants),
        None if positions else participants,
        runs,
        lambda start, stop: [read_one(participant) for participant in participants[start:stop]],
        files=tuple((file.name, *owner) for owner, file in by_owner.items()),
        guesses=(
            *guesses,
            *([BY_POSITION] if positions else name_guesses),
            *_rare_runs(owners, len(participants)),
        ),
        options=replace(options, variable=first.variable) if len(first.variables) > 1 else options,
        ignored=tuple(ignored),
        variables=first.variables,
        simulated=first.simulated,
        node_names=first.column_labels if len(first.column_labels or ()) == form.n_nodes else None,
        positions=tuple(positions[name] for name in participants) if positions else None,
        sessions=tuple(sessions[name] for name in participants) if sessions else None,
    )


def _rare_runs(owners: list[Owner], n_participants: int) -> list[str]:
    rare = sum(count < n_participants / 2 for count in Counter(run for _, run in owners).values())
    advice = "An analysis takes only those who have all selected runs, so check the runs before you start."
    return [f"Most participants lack {counted(rare, 'run')}. {advice}"] if rare else []


def _load(file: File, options: ConnectomeOptions) -> Loaded:
    """The file's numbers as rows × columns."""
    with ExitStack() as stack, reading(file.name):
        stored = open_file(file, options.variable, stack)
        sides = [side for side in stored.shape if side > 1]
        if len(sides) > 2 or np.prod(sides) > MAX_FILE_VALUES:
            raise InputError(
                f"{file.name}: a {' × '.join(map(str, stored.shape))} array is more than one connectome. "
                "Give a stack by itself, or pick it with `pattern`; otherwise save a file for each run."
            )
        return np.atleast_2d(stored.whole().squeeze()), stored


def _fill_in(options: ConnectomeOptions, samples: dict[str, Loaded]) -> tuple[ConnectomeOptions, list[str]]:
    arrays = {name: array for name, (array, _) in samples.items()}
    stated = commonest(stored.axes for _, stored in samples.values())
    guesses = []
    if options.kind is None:
        kind = ("timeseries" if "time" in stated else "matrix") if stated else guess_kind(arrays)
        options = replace(options, kind=kind)
        guesses.append(f"Each file was taken to hold {_KIND_WORDS[kind]}.")
    if options.kind == "timeseries" and options.nodes_in is None and not stated:
        nodes_in, reason = _named_side(samples) or guess_nodes_in(arrays)
        options = replace(options, nodes_in=nodes_in)
        guesses.append(f"The nodes were taken to be the {nodes_in}, because {reason}.")
    return options, guesses


def _named_side(samples: dict[str, Loaded]) -> tuple[str, str] | None:
    """The side on which most files name their nodes, and that reason."""
    in_rows, in_columns = commonest(
        (
            are_node_names(stored.row_labels, array.shape[0]),
            are_node_names(stored.column_labels, array.shape[1]),
        )
        for array, stored in samples.values()
    )
    if in_rows == in_columns:
        return None
    return ("rows", "the first column names them") if in_rows else ("columns", "the header names them")


def _oriented(array: NDArray[Any], stored: Stored, options: ConnectomeOptions) -> NDArray[Any]:
    """With nodes or edges on the last axis."""
    if options.kind == "edges":
        return array[0] if len(array) == 1 else array
    nodes_in_rows = stored.axes == ("nodes", "time") if stored.axes else options.nodes_in == "rows"
    return array.T if options.kind == "timeseries" and nodes_in_rows else array


def _check_shape(name: str, array: NDArray[Any], form: Form, model: str) -> None:
    shape = " × ".join(map(str, array.shape))
    if form.kind == "matrix" and array.shape[0] != array.shape[1]:
        cut = array.shape[0] < array.shape[1] and looks_like_matrix(array)
        remedy = (
            "It looks cut short: copy or export it again."
            if cut
            else "Export it again; if the folder holds several kinds of file, choose one with `pattern`."
        )
        raise InputError(f"{name}: the matrix is {shape}, which is not square. {remedy}")
    if form.kind == "edges" and array.shape != (form.n_edges,):
        raise InputError(
            f"{name}: {shape} values, where an edge vector of {form.n_nodes} nodes has {form.n_edges}. "
            "Export it again, or leave it out with `pattern`."
        )
    if form.kind != "edges" and array.shape[1] != form.n_nodes:
        raise InputError(
            f"{name}: {array.shape[1]} nodes, where {model} has {form.n_nodes}. All connectomes must come "
            "from one atlas, with its empty parcels kept. Export it again, or leave it out with `pattern`."
        )
    if form.kind == "timeseries" and array.shape[0] == array.shape[1] and looks_like_matrix(array):
        raise InputError(
            f"{name}: this is a connectivity matrix, but time series were expected. "
            "Choose one kind of file with `pattern`, or check `kind`."
        )


def _check_node_order(name: str, stored: Stored, model: str, first: Stored) -> None:
    ours, theirs = stored.column_labels, first.column_labels
    if ours and theirs and ours != theirs and sorted(ours) == sorted(theirs):
        raise InputError(
            f"{name}: its header lists the nodes in another order than {model}. Save all files in one order."
        )
