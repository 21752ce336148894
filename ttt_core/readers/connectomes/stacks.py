"""One array that holds the whole cohort, with its axes in any order."""

import math
from dataclasses import replace

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.wording import dimensions
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.edges import nodes_for, to_edges
from ttt_core.readers.connectomes.files import reading
from ttt_core.readers.connectomes.plan import Participant, ReadingPlan, check_counts, form_of
from ttt_core.readers.connectomes.stored import Stored
from ttt_core.readers.connectomes.variables import KNOWN_VARIABLES, check_labels

_ORDER = ("participants", "runs", "time", "nodes", "edges")
_KINDS = {("nodes", "nodes"): "matrix", ("time", "nodes"): "timeseries", ("edges",): "edges"}
_MANY_EDGES = 400  # shorter axes are often triangular numbers by chance: 78, 120, 190, 300
_SLOW_STEP_VALUES = 2**24
_STEP_VALUES = 2**19


def is_stack(stored: Stored, options: ConnectomeOptions) -> bool:
    """Whether a lone file holds many connectomes."""
    if options.axes or len(stored.shape) > 2:
        return True
    return len(stored.shape) == 2 and min(stored.shape) > 1 and _holds_edges(stored.shape, options)


def plan_stack(name: str, stored: Stored, options: ConnectomeOptions) -> ReadingPlan:
    if options.axes:
        axes = _stated_axes(name, stored, options.axes)
    elif stored.axes and "participants" in stored.axes:
        axes = stored.axes
    else:
        axes = _guess_axes(name, stored, options)
    described = ", ".join(f"{side:,} {axis}" for side, axis in zip(stored.shape, axes, strict=True))
    size = dict(zip(axes, stored.shape, strict=True))
    n_participants, n_runs, kind = size["participants"], size.get("runs", 1), _KINDS[_inner(axes)]
    node_counts = {side for side, axis in zip(stored.shape, axes, strict=True) if axis == "nodes"}
    if len(node_counts) > 1:
        raise InputError(f"{name}: the matrices are not square ({described}). Check the order of the axes.")
    check_counts(name, n_participants, n_runs)
    form = form_of(name, kind, size.get("nodes") or size["edges"], options)
    axis = axes.index("participants")
    labels = (stored.row_labels, stored.column_labels)[axis] if len(axes) == 2 or axis == 0 else None
    participants = stored.participants or (None if _are_row_numbers(labels) else labels)
    runs = stored.runs or tuple(str(run + 1) for run in range(n_runs))
    if participants is not None:
        check_labels(name, participants, n_participants, "participants")
    check_labels(name, runs, n_runs, "runs")
    with reading(name), np.errstate(over="ignore"):
        first = stored.part(axis, 0, 1)
        if kind != "timeseries" and not np.array_equal(first, first.astype(np.float32), equal_nan=True):
            form = replace(form, dtype="<f8")
    order = sorted(range(len(axes)), key=lambda place: _ORDER.index(axes[place]))

    def read(start: int, stop: int) -> list[Participant]:
        with reading(name):
            block = stored.part(axis, start, stop).transpose(order)
        people: list[Participant] = []
        for place, arrays in enumerate(block if "runs" in axes else block[:, np.newaxis], start):
            who = participants[place] if participants else place + 1
            edges, facts = to_edges(arrays, [f"{name} (participant {who}, run {run})" for run in runs], form)
            people.append((edges, list(facts)))
        return people

    budget = _SLOW_STEP_VALUES if axis in stored.slow_axes else _STEP_VALUES
    return ReadingPlan(
        form,
        n_participants,
        participants,
        runs,
        read,
        files=((name, "", ""),),
        guesses=() if options.axes else (f"The array's axes were taken to be: {described}.",),
        options=replace(options, kind=kind, axes=",".join(axes), variable=stored.variable),
        step=max(1, budget * n_participants // math.prod(stored.shape)),
        in_order=stored.in_order or axis in stored.slow_axes,
        variables=stored.variables,
        simulated=stored.simulated,
        node_names=stored.column_labels if kind == "matrix" else None,
    )


def _are_row_numbers(labels: tuple[str, ...] | None) -> bool:
    """The index that pandas (from 0) writes is not an ID."""
    return labels is not None and labels == tuple(map(str, range(len(labels))))


def _inner(axes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted((axis for axis in axes if axis not in _ORDER[:2]), key=_ORDER.index))


def _stated_axes(name: str, stored: Stored, text: str) -> tuple[str, ...]:
    axes = tuple(text.lower().replace(",", " ").split())
    if not (
        set(axes) <= set(_ORDER)
        and len(axes) == len(stored.shape)
        and _inner(axes) in _KINDS
        and axes.count("participants") == 1
        and axes.count("runs") <= 1
    ):
        array = f"the {dimensions(stored.shape)} array"
        raise InputError(
            f"{name}: `axes` is {text!r}, but must name each axis of {array}: participants, "
            "runs if any, and either nodes,nodes or time,nodes or edges."
        )
    return axes


def _holds_edges(shape: tuple[int, ...], options: ConnectomeOptions) -> bool:
    if options.kind:
        return options.kind == "edges"
    longest = max(shape)
    plausible = longest > _MANY_EDGES or options.triangle is not None
    return plausible and shape.count(longest) == 1 and nodes_for(longest) is not None


def _guess_axes(name: str, stored: Stored, options: ConnectomeOptions) -> tuple[str, ...]:
    shape, last = stored.shape, len(stored.shape) - 1
    squares = [(a, a + 1) for a in range(last) if shape[a] == shape[a + 1] > 1]
    squares = squares or [(a, b) for b in range(last + 1) for a in range(b) if shape[a] == shape[b] > 1]
    squares = [pair for pair in squares if shape[pair[0]] == max(shape[a] for a, _ in squares)]
    if stored.variable == "connectomes" and (last - 1, last) in squares:
        squares = [(last - 1, last)]
    roles: dict[int, str] = {}
    if len(squares) == 1 and options.kind in (None, "matrix"):
        roles = dict.fromkeys(squares[0], "nodes")
    elif _holds_edges(shape, options):
        fitting = [axis for axis in range(last, -1, -1) if nodes_for(shape[axis])] or [last]
        roles = {max(fitting, key=lambda axis: shape[axis]): "edges"}
    others = [axis for axis in range(last + 1) if axis not in roles]
    if not roles or len(others) not in (1, 2):
        cause = "the order of the axes is unclear" if squares or options.kind else "no matrices are square"
        raise InputError(
            f"{name}: in the {dimensions(shape)} array, {cause}. Set `axes`, such as "
            "participants,runs,nodes,nodes or participants,time,nodes."
        )
    # MATLAB users put the nodes first and the participants last; Python users the reverse.
    usual = others[-1] if 0 in roles else others[0]

    def likeness(axis: int) -> tuple[bool, bool, int, bool]:
        named = stored.participants is not None and len(stored.participants) == shape[axis]
        not_runs = stored.runs is None or len(stored.runs) != shape[axis]
        length = 0 if stored.variable in KNOWN_VARIABLES else shape[axis]
        return named, not_runs, length, axis == usual

    roles[max(others, key=likeness)] = "participants"
    return tuple(roles.get(axis, "runs") for axis in range(last + 1))
