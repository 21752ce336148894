"""The three ways in: preview a path, read it, or take an array."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.data.cohort import Connectomes
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.assemble import assemble
from ttt_core.readers.connectomes.edges import as_matrix, fisher_z
from ttt_core.readers.connectomes.files import File, find_above, list_files, on_disk, reading, sift
from ttt_core.readers.connectomes.findings import are_correlations, ask_about_scale, describe_values
from ttt_core.readers.connectomes.folders import plan_folder
from ttt_core.readers.connectomes.formats import open_file
from ttt_core.readers.connectomes.kinds import choose_files
from ttt_core.readers.connectomes.plan import ReadingPlan, Survey
from ttt_core.readers.connectomes.stacks import is_stack, plan_stack
from ttt_core.readers.connectomes.stored import Stored, in_memory
from ttt_core.readers.connectomes.variables import NUMERIC, as_labels
from ttt_core.readers.pipelines import find_output
from ttt_core.readers.tables.text import decode

_GUESS_ALL = ConnectomeOptions()


def survey(path: Path | str, options: ConnectomeOptions = _GUESS_ALL) -> Survey:
    """Preview what `read_connectomes` would read, from the files' names and a few of the connectomes.

    Parameters
    ----------
    path : str or Path
        A file, folder or zip of matrices, time series or edge vectors.
    options : ConnectomeOptions, optional
        Overrides for what is otherwise guessed from the files' names, shapes and values.

    Returns
    -------
    Survey
        The participants, runs and nodes found, the files ignored, each guess, and one sample matrix.

    Raises
    ------
    InputError
        If the files cannot be used, or could be read in two ways. The message gives the remedy.
    """
    with ExitStack() as stack:
        plan = _plan(Path(path), options, stack)
        ((edges, row),) = plan.read(0, 1)
    ask_about_scale([[fact] for fact in row], plan.form)
    facts = {run: fact for run, fact in enumerate(row) if fact is not None}
    run = max(facts, key=lambda run: facts[run].peak > 0)
    values = describe_values(list(facts.values()), plan.form)
    if are_correlations(list(facts.values()), plan.form):
        edges[run] = fisher_z(edges[run])
    if plan.form.kind != "timeseries" and plan.form.values is None:
        values = f"In the first participant, {values[0].lower()}{values[1:]}"
    return Survey(
        kind=plan.form.kind,
        n_nodes=plan.form.n_nodes,
        n_participants=plan.n_participants,
        participants=plan.participants,
        runs=plan.runs,
        files=plan.files,
        ignored=plan.ignored,
        guesses=(*plan.guesses, values),
        options=plan.options,
        variables=plan.variables,
        kinds=plan.kinds,
        sample=as_matrix(edges[run], plan.form.n_nodes),
        sample_name=facts[run].name,
        simulated=plan.simulated,
    )


def read_connectomes(
    path: Path | str,
    options: ConnectomeOptions = _GUESS_ALL,
    *,
    into: Path | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Connectomes:
    """Read every participant's connectomes.

    Parameters
    ----------
    path : str or Path
        A file, folder or zip of matrices, time series or edge vectors.
    options : ConnectomeOptions, optional
        Overrides for what is otherwise guessed from the files' names, shapes and values.
    into : Path, optional
        A `.npy` file to stream the edges to, so that they need not fit in memory. They come back mapped
        from it. A failure leaves the file as it was.
    jobs : int, optional
        The number of threads. By default, one for each core, up to 8.
    progress : callable, optional
        Called with the fraction done and a sentence.

    Returns
    -------
    Connectomes
        The edges, read-only, as participants × runs × edges, with IDs, run names and notes on how they
        were read. Separate files are sorted by participant and run; a stack keeps its order.

    Raises
    ------
    InputError
        If the files cannot be used, or could be read in two ways. The message gives the remedy.
    """
    with ExitStack() as stack:
        return assemble(_plan(Path(path), options, stack), into, jobs, progress)


def from_array(
    array: ArrayLike,
    participants: Iterable[object] | None = None,
    runs: Iterable[object] | None = None,
    options: ConnectomeOptions = _GUESS_ALL,
) -> Connectomes:
    """Take connectomes from an array of matrices.

    Parameters
    ----------
    array : array-like of shape (participants, runs, nodes, nodes) or (participants, nodes, nodes)
        Symmetric matrices, or one triangle of each. NaN and masked values are missing.
    participants : iterable, optional
        An ID for each participant. Without them, scores can only be matched by order.
    runs : iterable, optional
        A name for each run. By default they are numbered.
    options : ConnectomeOptions, optional
        Overrides for what would be guessed, such as `values` and `axes`.

    Returns
    -------
    Connectomes
        A read-only copy of the edges, as participants × runs × edges, in the array's order.

    Raises
    ------
    InputError
        If the array cannot be used, or could be read in two ways. The message gives the remedy.
    """
    name, remedy = "connectomes", "Give numbers, as participants × [runs ×] nodes × nodes."
    try:
        values = (
            np.ma.filled(array.astype(float), np.nan)
            if isinstance(array, np.ma.MaskedArray)
            else np.asarray(array)
        )
    except ValueError as error:
        raise InputError(f"{name}: the matrices differ in size. {remedy}") from error
    if values.ndim not in (3, 4) or values.dtype.kind not in NUMERIC or not values.size:
        raise InputError(f"{name}: the array holds {values.dtype} in the shape {values.shape}. {remedy}")
    stored = in_memory(
        values,
        participants=None if participants is None else as_labels(participants),
        runs=None if runs is None else as_labels(runs),
    )
    axes = "participants,runs,nodes,nodes" if values.ndim == 4 else "participants,nodes,nodes"
    return assemble(plan_stack(name, stored, replace(options, axes=options.axes or axes)), None, None, silent)


def _plan(path: Path, options: ConnectomeOptions, stack: ExitStack) -> ReadingPlan:
    path = path.expanduser()
    found = list_files(path, stack)
    files, ignored = ([on_disk(path)], []) if found is None else sift(path, found, options.pattern)
    choice = choose_files(path.name, files, options)
    first, guesses = choice.files[0], list(choice.guesses)
    stored = open_file(first, options.variable, stack) if len(choice.files) == 1 else None
    if stored is not None and is_stack(stored, options):
        pipeline = find_output(first.name)[0]
        if pipeline and pipeline.id_file and (ids := find_above(pipeline.id_file, first, found or [], path)):
            stored = _with_ids(stored, ids)
            guesses.append(f"The participants' IDs were taken from {pipeline.id_file}, in its order.")
        plan = plan_stack(first.name, stored, options)
    else:
        plan = plan_folder(path.name, choice.files, options)
    if options.variable is None and len(plan.variables) > 1:
        guesses.append(f"The array {plan.options.variable!r} was taken to hold the connectomes.")
    ignored = sorted((*ignored, *choice.passed_over, *plan.ignored))
    return replace(plan, guesses=(*guesses, *plan.guesses), ignored=tuple(ignored), kinds=choice.offered)


def _with_ids(stored: Stored, ids: File) -> Stored:
    with reading(ids.name), ids.open() as stream:
        return replace(stored, participants=tuple((decode(stream.read()) or "").split()))
