"""Carry out a plan: read on several threads, and write and hash in order as the results arrive."""

import hashlib
import io
import os
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from threadpoolctl import threadpool_limits

from ttt_core.base.errors import InputError
from ttt_core.base.mapped import map_array
from ttt_core.base.progress import Progress
from ttt_core.base.threads import cores
from ttt_core.data.cohort import Connectomes
from ttt_core.readers.connectomes import findings
from ttt_core.readers.connectomes.edges import Facts, Form, fisher_z, pairs
from ttt_core.readers.connectomes.plan import Participant, ReadingPlan

_MAX_THREADS = 8  # beyond this they only wait for the GIL, each holding a participant
FactTable = list[list[Facts | None]]
"""participants × runs"""


def assemble(plan: ReadingPlan, into: Path | None, jobs: int | None, progress: Progress) -> Connectomes:
    shape = (plan.n_participants, len(plan.runs), plan.form.n_edges)
    if into is None:
        buffer = io.BytesIO()
        table, digest, notes = _write(plan, buffer, jobs, progress)
        # Read-only, because stored results are found by the digest, which an edit would leave behind.
        edges = np.frombuffer(buffer.getbuffer().toreadonly(), plan.form.dtype).reshape(shape)
    else:
        # A failed or cancelled import must leave what was at `into` as it was.
        partial = into.with_name(f"{into.name}.{os.urandom(4).hex()}.part")
        try:
            into.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("w+b") as file:
                npy.write_array_header_1_0(
                    file, {"descr": plan.form.dtype, "fortran_order": False, "shape": shape}
                )
                table, digest, notes = _write(plan, file, jobs, progress)
            partial.replace(into)
        except OSError as error:
            raise InputError(
                f"{into}: cannot be written ({error.strerror}). Check the disk's space."
            ) from error
        finally:
            if partial.exists():
                partial.unlink()
        edges = map_array(into)
    present = np.array([[fact is not None for fact in row] for row in table])
    present.flags.writeable = False
    return Connectomes(
        edges,
        present,
        plan.participants,
        plan.runs,
        plan.form.n_nodes,
        digest,
        notes,
        plan.simulated,
        plan.positions,
        plan.sessions,
        node_names=plan.node_names,
    )


def _write(
    plan: ReadingPlan, file: IO[bytes], jobs: int | None, progress: Progress
) -> tuple[FactTable, str, tuple[str, ...]]:
    start, digest = file.tell(), hashlib.sha256()
    table: FactTable = []
    blas = threadpool_limits(1, "blas") if plan.form.kind == "timeseries" else nullcontext()
    progress(0.0, "Reading connectomes")
    with blas, closing(_participants(plan, jobs)) as participants:
        for edges, row in participants:
            file.write(edges.data)
            digest.update(edges.data)
            table.append(row)
            done, total = len(table), plan.n_participants
            progress(done / total, f"Reading connectomes: {done:,} of {total:,} participants")
    constant = [_zero_for_everyone(column) for column in zip(*table, strict=True)]
    facts = [
        replace(fact, zero_nodes=fact.zero_nodes - nodes)
        for row in table
        for fact, nodes in zip(row, constant, strict=True)
        if fact is not None
    ]
    findings.ask_about_scale(zip(*table, strict=True), plan.form)
    findings.refuse_mixture(facts, plan.form)
    notes = (
        *plan.guesses,
        findings.describe_values(facts, plan.form),
        *findings.describe_gaps(facts, len(table) * len(plan.runs) - len(facts), len(set().union(*constant))),
        *findings.describe_ignored(plan.ignored),
    )
    are_r = findings.are_correlations(facts, plan.form)
    if are_r or any(constant):
        file.seek(start)
        return table, _rewrite(file, table, constant, are_r, plan.form), notes
    return table, digest.hexdigest(), notes


def _participants(plan: ReadingPlan, jobs: int | None) -> Generator[Participant, None, None]:
    """In order, with only a few read ahead, so that memory does not grow with the cohort."""
    threads = 1 if plan.in_order else max(1, min(jobs or cores(), _MAX_THREADS))
    pending: deque[Future[list[Participant]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for start in range(0, plan.n_participants, plan.step):
            pending.append(pool.submit(plan.read, start, min(start + plan.step, plan.n_participants)))
            if len(pending) >= 2 * threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _zero_for_everyone(run: tuple[Facts | None, ...]) -> frozenset[int]:
    sets = [fact.zero_nodes for fact in run if fact is not None and fact.peak]
    return frozenset.intersection(*sets) if sets else frozenset()


def _rewrite(
    file: IO[bytes], table: FactTable, constant: list[frozenset[int]], are_r: bool, form: Form
) -> str:
    """Apply what is known only at the end: which nodes are 0 for everyone, and whether the values are r.

    Returns the new digest.
    """
    masks = [np.logical_or(*np.isin(pairs(form.n_nodes), list(nodes))) for nodes in constant]
    digest = hashlib.sha256()
    for row in table:
        for fact, mask in zip(row, masks, strict=True):
            edges = np.frombuffer(file.read(np.dtype(form.dtype).itemsize * len(mask)), form.dtype)
            if fact is not None and fact.peak:
                edges = np.where(mask, np.float32(0), fisher_z(edges) if are_r else edges).astype(form.dtype)
                file.seek(-edges.nbytes, io.SEEK_CUR)
                file.write(edges.data)
            digest.update(edges.data)
    return digest.hexdigest()
