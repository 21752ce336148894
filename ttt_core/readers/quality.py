"""The quality report: what to look at before trusting an analysis. It changes nothing in the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.cohort import Cohort, Connectomes
from ttt_core.readers.edge_summary import EdgeSummary, summarise_edges
from ttt_core.readers.matching import count_reasons
from ttt_core.readers.wording import counted, listed

__all__ = [
    "ConnectomeQuality",
    "EdgeSummary",
    "QualityReport",
    "connectome_quality",
    "quality_report",
    "summarise_edges",
]

_PILE_UP = 0.15
"""The share at the lowest or highest score above which a floor or ceiling effect is reported."""
_FAR_OUT = 3
"""Tukey's outer fence, in interquartile ranges beyond the quartiles."""
_ENOUGH = 10
_SCORE_COLUMNS = ["test", "n", "missing", "mean", "sd", "min", "median", "max", "at_min", "at_max", "effect"]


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
    """test, n, missing, mean, sd, min, median, max, at_min and at_max (shares), effect."""
    outlying_scores: pd.DataFrame
    """participant, test, value, typical."""
    sentences: tuple[str, ...]
    """All findings in plain words, those on the connectomes included. They name no participant."""
    simulated: bool


def quality_report(cohort: Cohort, summary: EdgeSummary) -> QualityReport:
    """Reads no edge. `summary` comes from `summarise_edges(cohort.connectomes)`."""
    names = _names(cohort.connectomes)
    matched = pd.DataFrame(
        {"participant": cohort.participants, "connectome": [names[r] for r in cohort.rows]}
    )
    for row, name in zip(cohort.rows, cohort.participants, strict=True):
        names[row] = name
    connectomes = connectome_quality(cohort.connectomes, summary, cohort.runs, names)
    scores = pd.DataFrame(
        [_distribution(str(test), values.to_numpy()) for test, values in cohort.scores.items()],
        columns=_SCORE_COLUMNS,
    )
    outlying = pd.DataFrame(
        [row for test, values in cohort.scores.items() for row in _outlying_scores(str(test), values)],
        columns=["participant", "test", "value", "typical"],
    )
    left = (
        f" Left out: {len(cohort.left_out):,} ({count_reasons(cohort.left_out)})." if cohort.left_out else ""
    )
    return QualityReport(
        matched=matched,
        left_out=pd.DataFrame(
            [(p.name, p.reason) for p in cohort.left_out], columns=["participant", "reason"]
        ),
        connectomes=connectomes,
        scores=scores,
        outlying_scores=outlying,
        sentences=(
            f"Matched and usable: {counted(len(matched), 'participant')}.{left}",
            *connectomes.sentences,
            *_score_sentences(scores, outlying),
        ),
        simulated=cohort.connectomes.simulated,
    )


def connectome_quality(
    connectomes: Connectomes,
    summary: EdgeSummary,
    runs: NDArray[np.intp] | None = None,
    names: Sequence[str] | None = None,
) -> ConnectomeQuality:
    """The findings that need no table, for the places `runs` or else for all runs."""
    people, run_names = np.array(names or _names(connectomes)), np.array(connectomes.runs)
    selected = np.isin(np.arange(len(run_names)), range(len(run_names)) if runs is None else runs)

    def table(found: NDArray[np.bool_], **columns: NDArray[np.generic]) -> pd.DataFrame:
        person, run = np.nonzero(found & selected)
        picked = {name: np.broadcast_to(values, found.shape)[person, run] for name, values in columns.items()}
        return pd.DataFrame({"participant": people[person], "run": run_names[run]} | picked)

    n_empty, nodes = _empty_nodes(summary)
    # A copy in a run that is not selected still casts doubt on the selected one.
    relevant = np.isin(summary.copies, summary.copies[:, selected]) & (summary.copies >= 0)
    person, run = np.nonzero(relevant)
    copy_sets = np.unique(summary.copies[relevant], return_inverse=True)[1] + 1
    duplicates = pd.DataFrame({"participant": people[person], "run": run_names[run], "copy_set": copy_sets})
    outliers = []
    for finding, values, low_only in (
        ("unlike the other connectomes", summary.likeness, True),
        ("unusual mean connectivity", summary.strength, False),
        ("unusual spread of connectivity", summary.spread, False),
    ):
        far, typical = map(np.array, zip(*map(_far_out, values.T), strict=True))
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
    return ConnectomeQuality(**tables, mean_matrix=mean_matrix, sentences=_connectome_sentences(tables))


def _names(connectomes: Connectomes) -> list[str]:
    return list(connectomes.participants or (f"number {n + 1}" for n in range(len(connectomes.present))))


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
    matrix = np.full((n_nodes, n_nodes), np.nan, dtype=np.float32)
    upper = np.triu_indices(n_nodes, 1)
    matrix[upper] = matrix.T[upper] = np.nansum(means, axis=0) / np.where(count > 0, count, np.nan)
    return matrix


def _far_out(values: NDArray[np.float64]) -> tuple[NDArray[np.bool_], float]:
    """Which values lie beyond Tukey's outer fences, and the median."""
    known = values[np.isfinite(values)]
    if len(known) < _ENOUGH:
        return np.zeros(len(values), dtype=bool), np.nan
    low, median, high = np.percentile(known, [25, 50, 75])
    # Where most share one value, as with a floor effect, the quartiles say nothing about the spread.
    reach = _FAR_OUT * (high - low if high > low else 2 * known.std())
    reach = max(reach, 1e-6 * np.abs(known).max())  # rounding is no finding
    return (values < low - reach) | (values > high + reach), float(median)


def _distribution(test: str, scores: NDArray[np.float64]) -> dict[str, object]:
    known = scores[np.isfinite(scores)]
    row: dict[str, object] = {
        "test": test,
        "n": len(known),
        "missing": len(scores) - len(known),
        "effect": "",
    }
    if not len(known):
        return row
    low, high = known.min(), known.max()
    shares = {"floor": np.mean(known == low), "ceiling": np.mean(known == high)}
    if low == high:
        row["effect"] = "does not vary"
    elif len(known) >= 2 * _ENOUGH and len(np.unique(known)) > 2:
        row["effect"] = " and ".join(end for end, share in shares.items() if share > _PILE_UP)
    row |= {"mean": known.mean(), "sd": known.std(ddof=1) if len(known) > 1 else np.nan}
    row |= {"min": low, "median": np.median(known), "max": high}
    return row | {"at_min": shares["floor"], "at_max": shares["ceiling"]}


def _outlying_scores(test: str, scores: pd.Series) -> list[tuple[str, str, float, float]]:
    values = scores.to_numpy()
    far, typical = _far_out(values)
    if len(np.unique(values[np.isfinite(values)])) <= 2:
        return []
    return [(scores.index[place], test, values[place], typical) for place in np.flatnonzero(far)]


def _connectome_sentences(tables: dict[str, pd.DataFrame]) -> tuple[str, ...]:
    meanings = {
        "missing_runs": "A run is missing for {}. Select fewer runs to keep them.",
        "all_missing": "A matrix holds no values at all for {}. Check how it was made.",
        "empty_nodes": "Some nodes have no signal for {}, as when a scan misses part of the brain.",
        "duplicates": "The same connectome appears more than once, for {}. A copied file would make "
        "predictions look better than they are, so check these before you run.",
        "outliers": "A connectome stands far apart from the rest for {}. That alone leaves nobody out, but "
        "check those scans for head motion or failed processing.",
    }
    found = [
        meaning.format(counted(tables[name]["participant"].nunique(), "participant"))
        for name, meaning in meanings.items()
        if len(tables[name])
    ]
    return tuple(found) or ("No connectome is missing, empty, copied or far apart from the rest.",)


def _score_sentences(scores: pd.DataFrame, outlying: pd.DataFrame) -> list[str]:
    sentences = [
        f"{effect.capitalize()} effect in {listed(tests)}: over {_PILE_UP:.0%} of participants share the "
        f"{end} score, so the test cannot tell them apart."
        for effect, end in (("floor", "lowest"), ("ceiling", "highest"))
        if (tests := scores["test"][scores["effect"].str.contains(effect)].tolist())
    ]
    if flat := scores["test"][scores["effect"] == "does not vary"].tolist():
        sentences.append(f"Everyone has the same score in {listed(flat)}, so there is nothing to predict.")
    if len(outlying):
        sentences.append(
            f"Far from the other scores: {counted(len(outlying), 'value')} in "
            f"{listed(outlying['test'].unique())}. They stay in, so check them for typing errors."
        )
    return sentences or ["No test shows a floor, a ceiling or a score far from the others."]
