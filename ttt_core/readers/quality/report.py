"""The quality report: what to look at before trusting an analysis. It changes nothing in the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.wording import counted
from ttt_core.data.cohort import Cohort, Connectomes
from ttt_core.readers.connectomes.edges import as_matrix
from ttt_core.readers.matching.cohort import count_reasons
from ttt_core.readers.matching.copies import CONFLICTING_COPY, find_copies
from ttt_core.readers.quality.edge_summary import EdgeSummary
from ttt_core.readers.quality.scores import SOUND_SCORES, far_out, score_sentences, score_tables

_MEANINGS = {
    "missing_runs": "A run is missing for {}. Select fewer runs to keep them.",
    "all_missing": "A matrix holds no values at all for {}. Check how it was made.",
    "empty_nodes": "Some nodes have no signal for {}, as when a scan misses part of the brain.",
    "duplicates": "The same connectome appears more than once, for {}. No analysis takes it under "
    "two IDs, but check whose it is.",
    "outliers": "A connectome stands far apart from the rest for {}. That alone leaves nobody out, but "
    "check those scans for head motion or failed processing.",
}
_SOUND_CONNECTOMES = "No connectome is missing, empty, copied or far apart from the rest."


@dataclass(frozen=True, eq=False)
class ConnectomeQuality:
    """Findings on all connectomes of some runs, whether or not a table lists their owners."""

    missing_runs: pd.DataFrame
    """participant, run."""
    all_missing: pd.DataFrame
    """participant, run: a matrix was there but holds no value."""
    empty_nodes: pd.DataFrame
    """participant, run, count, nodes (text, numbered from 1)."""
    duplicates: pd.DataFrame
    """participant, run, copy_set: connectomes with the same `copy_set` are copies of each other."""
    outliers: pd.DataFrame
    """participant, run, finding, value, typical."""
    mean_matrix: NDArray[np.float32]
    """nodes × nodes, over participants and runs, with NaN on the diagonal."""
    sentences: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class QualityReport:
    matched: pd.DataFrame
    """participant, connectome: each ID in use, and the connectome's ID or position that it was matched to."""
    left_out: pd.DataFrame
    """participant, reason."""
    connectomes: ConnectomeQuality
    scores: pd.DataFrame
    """test, n, missing, mean, sd, min, median, max, at_min and at_max (shares), effect.

    Where people have several scans, n and missing count people, and `scans` counts those with the score.
    """
    outlying_scores: pd.DataFrame
    """participant, test, value, typical."""
    sentences: tuple[str, ...]
    """All findings in plain words, those on the connectomes included. They name no participant."""
    simulated: bool
    warnings: tuple[str, ...]
    """Those of the sentences that point to something to check."""

    @property
    def findings(self) -> pd.DataFrame:
        """participant, finding, where (a run or test), detail: everyone whom the sentences count."""
        found = self.connectomes
        rows = [(one, "left out", "", reason) for one, reason in self.left_out.to_numpy()]
        rows += [(one, "copied connectome", run, f"set {n}") for one, run, n in found.duplicates.to_numpy()]
        rows += [(one, "missing run", run, "") for one, run in found.missing_runs.to_numpy()]
        rows += [(one, "matrix without values", run, "") for one, run in found.all_missing.to_numpy()]
        rows += [(one, "empty nodes", run, nodes) for one, run, _, nodes in found.empty_nodes.to_numpy()]
        scores = [
            (one, test, "outlying score", *rest) for one, test, *rest in self.outlying_scores.to_numpy()
        ]
        for one, where, finding, value, typical in [*found.outliers.to_numpy().tolist(), *scores]:
            rows.append((one, finding, where, f"{value:.4g}, where {typical:.4g} is typical"))
        return pd.DataFrame(rows, columns=["participant", "finding", "where", "detail"])


def quality_report(cohort: Cohort, summary: EdgeSummary) -> QualityReport:
    """Reads no edge. `summary` comes from `summarise_edges(cohort.connectomes)`."""
    names = _names(cohort.connectomes)
    matched = pd.DataFrame(
        {"participant": cohort.participants, "connectome": [names[r] for r in cohort.rows]}
    )
    for row, name in zip(cohort.rows, cohort.participants, strict=True):
        names[row] = name
    connectomes = connectome_quality(
        cohort.connectomes, summary, cohort.runs, names, cohort.copies, cohort.unit
    )
    scores, outlying = score_tables(cohort.scores, cohort.people)
    on_scores = score_sentences(scores, outlying)
    left = (
        f" Left out: {len(cohort.left_out):,} ({count_reasons(cohort.left_out)})." if cohort.left_out else ""
    )
    return QualityReport(
        matched=matched,
        left_out=cohort.left_out_table,
        connectomes=connectomes,
        scores=scores,
        outlying_scores=outlying,
        sentences=(
            f"Matched and usable: {cohort.headcount()}.{left}",
            *cohort.warnings,
            *connectomes.sentences,
            *(on_scores or [SOUND_SCORES]),
        ),
        simulated=cohort.connectomes.simulated,
        warnings=tuple(
            text
            for text in (*cohort.warnings, *connectomes.sentences, *on_scores)
            if text != _SOUND_CONNECTOMES
        ),
    )


def quick_warnings(cohort: Cohort) -> list[str]:
    """The warnings that need no `EdgeSummary`: on how the cohort was made, on copies and on scores."""
    return [*cohort.warnings, *_copy_warnings(cohort), *score_sentences(*score_tables(cohort.scores))]


def warns_of_individuals(cohort: Cohort) -> bool:
    """Whether `quick_warnings` counts people whom the full report would name."""
    return bool(_copy_warnings(cohort)) or not score_tables(cohort.scores)[1].empty


def _copy_warnings(cohort: Cohort) -> list[str]:
    warnings = []
    if conflicts := sum(person.reason == CONFLICTING_COPY for person in cohort.left_out):
        warnings.append(
            f"{counted(conflicts, 'participant')} were left out for having the same connectome as another, "
            "but a different row. Check that no other files were mixed up."
        )
    if cohort.copies is not None:
        own = np.sort(cohort.copies[np.ix_(cohort.rows, cohort.runs)])
        if twice := int(((own[:, 1:] == own[:, :-1]) & (own[:, 1:] >= 0)).any(axis=1).sum()):
            warnings.append(
                f"Two runs are the same connectome for {counted(twice, 'participant')}. They stay in, so "
                "check whether a file was copied."
            )
    return warnings


def connectome_quality(
    connectomes: Connectomes,
    summary: EdgeSummary,
    runs: NDArray[np.intp] | None = None,
    names: Sequence[str] | None = None,
    copies: NDArray[np.int64] | None = None,
    unit: str = "participant",
) -> ConnectomeQuality:
    """The findings that need no table, for the places `runs` or else for all runs."""
    people, run_names = np.array(names or _names(connectomes)), np.array(connectomes.runs)
    selected = np.isin(np.arange(len(run_names)), range(len(run_names)) if runs is None else runs)

    def table(found: NDArray[np.bool_], **columns: NDArray[np.generic]) -> pd.DataFrame:
        person, run = np.nonzero(found & selected)
        picked = {name: np.broadcast_to(values, found.shape)[person, run] for name, values in columns.items()}
        return pd.DataFrame({"participant": people[person], "run": run_names[run]} | picked)

    n_empty, nodes = _empty_nodes(summary)
    copies = find_copies(connectomes) if copies is None else copies
    relevant = _relevant_copies(copies, np.flatnonzero(selected))
    person, run = np.nonzero(relevant)
    copy_sets = np.unique(copies[relevant], return_inverse=True)[1] + 1
    duplicates = pd.DataFrame({"participant": people[person], "run": run_names[run], "copy_set": copy_sets})
    outliers = []
    for finding, values, low_only in (
        ("unlike the other connectomes", summary.likeness, True),
        ("unusual mean connectivity", summary.strength, False),
        ("unusual spread of connectivity", summary.spread, False),
    ):
        far, typical = map(np.array, zip(*map(far_out, values.T), strict=True))
        far = far.T & (values < typical) if low_only else far.T
        outliers.append(table(far, finding=np.array(finding), value=values, typical=typical))
    tables = {
        "missing_runs": table(~connectomes.present),
        "all_missing": table(connectomes.present & (summary.n_missing == connectomes.edges.shape[2])),
        "empty_nodes": table(n_empty > 0, count=n_empty, nodes=nodes),
        "duplicates": duplicates.sort_values("copy_set", kind="stable", ignore_index=True),
        "outliers": pd.concat(outliers, ignore_index=True),
    }
    mean_matrix = _mean_matrix(summary.mean[selected], connectomes.n_nodes)
    return ConnectomeQuality(**tables, mean_matrix=mean_matrix, sentences=_connectome_sentences(tables, unit))


def _relevant_copies(copies: NDArray[np.int64], runs: NDArray[np.intp]) -> NDArray[np.bool_]:
    """A copy in a run that is not selected still casts doubt on the selected one."""
    return np.isin(copies, copies[:, runs]) & (copies >= 0)


def _names(connectomes: Connectomes) -> list[str]:
    return list(connectomes.participants or (f"number {n + 1}" for n in range(connectomes.n_participants)))


def _empty_nodes(summary: EdgeSummary) -> tuple[NDArray[np.int64], NDArray[np.object_]]:
    """participants × runs: how many nodes are empty, and their numbers as text."""
    counts = np.zeros_like(summary.n_missing)
    texts = np.full(counts.shape, "", dtype=object)
    for person, run, node in summary.empty_nodes.tolist():
        texts[person, run] += f", {node + 1}" if counts[person, run] else str(node + 1)
        counts[person, run] += 1
    return counts, texts


def _mean_matrix(means: NDArray[np.float32], n_nodes: int) -> NDArray[np.float32]:
    count = np.isfinite(means).sum(axis=0)
    return as_matrix(np.nansum(means, axis=0) / np.where(count > 0, count, np.nan), n_nodes)


def _connectome_sentences(tables: dict[str, pd.DataFrame], unit: str) -> tuple[str, ...]:
    found = [
        meaning.format(counted(tables[name]["participant"].nunique(), unit))
        for name, meaning in _MEANINGS.items()
        if len(tables[name])
    ]
    return tuple(found) or (_SOUND_CONNECTOMES,)
