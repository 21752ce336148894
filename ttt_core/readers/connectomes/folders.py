"""A file for each participant and run."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, dimensions
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.edges import Facts, Form, to_edges
from ttt_core.readers.connectomes.files import File
from ttt_core.readers.connectomes.names import (
    BY_POSITION,
    Owner,
    conn_positions,
    identify,
    natural_order,
    only_sessions,
    parts_of_combined,
    usual_template,
)
from ttt_core.readers.connectomes.nodes import Labelled, aligned, can_align, without_background
from ttt_core.readers.connectomes.plan import Participant, ReadingPlan, check_counts, form_of
from ttt_core.readers.connectomes.samples import fill_in, load, oriented, spread
from ttt_core.readers.connectomes.shapes import commonest, looks_like_matrix

_SAMPLES = 7
_LARGE = 50  # beyond any r or Fisher z, for which single precision is ample
_COMBINED = "Where a task's runs were also combined into one file, that file was read as its one run."
_BACKGROUND = "What is labelled Background is no node, and was left out."


def plan_folder(source: str, files: list[File], options: ConnectomeOptions) -> ReadingPlan:
    parts = set() if options.names else parts_of_combined([file.name for file in files])
    files = [file for file in files if file.name not in parts]
    loaded = {file.name: load(file, options) for file in spread(files, _SAMPLES)}
    options, guesses = fill_in(options, loaded)
    as_saved = [oriented(name, *one, options) for name, one in loaded.items()]
    samples = list(map(without_background, as_saved))
    guesses += [_COMBINED] if parts else []
    guesses += [_BACKGROUND] if any(a is not b for a, b in zip(as_saved, samples, strict=True)) else []
    model = _model(samples)
    form = form_of(model.name, str(options.kind), model.values.shape[-1], options)
    first = loaded[model.name][1]
    if form.kind != "timeseries" and (np.nan_to_num(np.abs(model.values), posinf=0) > _LARGE).any():
        form = replace(form, dtype="<f8")

    def read_file(file: Labelled) -> tuple[NDArray[Any], Facts]:
        values = aligned(file, model).values
        _check_shape(file.name, values, form, model.name)
        edges, (facts,) = to_edges(values[np.newaxis], [file.name], form)
        if values is not file.values:
            own = file.labels or ()
            facts.absent_nodes = form.n_nodes - len(own)
            facts.flat_nodes = max(facts.flat_nodes - facts.absent_nodes, 0)
            facts.reordered = own != tuple(filter(set(own).__contains__, model.labels or ()))
        return edges[0], facts

    for sample in samples:
        _check_shape(sample.name, aligned(sample, model).values, form, model.name)
    names = [file.name for file in files]
    owners, name_guesses = identify(names, options.names or usual_template(names))
    participants, runs = (
        tuple(sorted(set(column), key=natural_order)) for column in zip(*owners, strict=True)
    )
    check_counts(source, len(participants), len(runs))
    positions = conn_positions(names, owners)
    sessions = only_sessions(names, owners)
    by_owner = dict(zip(owners, files, strict=True))

    def read_one(participant: str) -> Participant:
        edges = np.full((len(runs), form.n_edges), np.nan, form.dtype)
        facts: list[Facts | None] = [None] * len(runs)
        for place, run in enumerate(runs):
            if file := by_owner.get((participant, run)):
                labelled = without_background(oriented(file.name, *load(file, options), options))
                edges[place], facts[place] = read_file(labelled)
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
        ignored=tuple((name, "a run that is also in a combined file") for name in parts),
        variables=first.variables,
        simulated=first.simulated,
        node_names=model.labels,
        positions=tuple(positions[name] for name in participants) if positions else None,
        sessions=tuple(sessions[name] for name in participants) if sessions else None,
    )


def _model(samples: list[Labelled]) -> Labelled:
    """The file that sets the nodes and their order: the first of the usual size, or one with more of them."""
    width = commonest(sample.values.shape[-1] for sample in samples)
    usual = next(sample for sample in samples if sample.values.shape[-1] == width)
    fuller = [sample for sample in samples if can_align(usual, sample)]
    return max([usual, *fuller], key=lambda sample: sample.values.shape[-1])


def _rare_runs(owners: list[Owner], n_participants: int) -> list[str]:
    rare = sum(count < n_participants / 2 for count in Counter(run for _, run in owners).values())
    advice = "An analysis takes only those who have all selected runs, so check the runs before you start."
    return [f"Most participants lack {counted(rare, 'run')}. {advice}"] if rare else []


def _check_shape(name: str, array: NDArray[Any], form: Form, model: str) -> None:
    shape = dimensions(array.shape)
    if form.kind == "matrix" and array.shape[0] != array.shape[1]:
        cut = array.shape[0] < array.shape[1] and looks_like_matrix(array)
        remedy = "It looks cut short: copy or export it again." if cut else "Export it again, or remove it."
        raise InputError(f"{name}: the matrix is {shape}, which is not square. {remedy}")
    if form.kind == "edges" and array.shape != (form.n_edges,):
        raise InputError(
            f"{name}: {shape} values, where an edge vector of {form.n_nodes} nodes has {form.n_edges}. "
            "Export it again, or remove it."
        )
    if form.kind != "edges" and array.shape[1] != form.n_nodes:
        raise InputError(
            f"{name}: {array.shape[1]} nodes, where {model} has {form.n_nodes}. All connectomes must come "
            "from one atlas, with its empty parcels kept. Export it again, or remove it."
        )
    if form.kind == "timeseries" and array.shape[0] == array.shape[1] and looks_like_matrix(array):
        raise InputError(
            f"{name}: this is a connectivity matrix, but time series were expected. "
            "Export it like the others, remove it, or check `kind`."
        )
