"""Who was analysed, and who was not, as tables that hold nobody's ID or row."""

import math
from collections import Counter

import pandas as pd

from ttt_core.readers.matching.joining import NO_CONNECTOME, NO_ROW
from ttt_core.results.result import Result

_MOST_LEVELS, _SMALLEST_LEVEL = 20, 5


def sample_table(result: Result, test: str | None = None) -> pd.DataFrame:
    """Everyone's subgroups and covariates. With a test, its scores too, for who has it and who lacks it."""
    sample = result.sample
    parts = {"Analysed": sample.scores.index.notna()}
    if test is not None:
        have = sample.scores[test].notna().to_numpy()
        parts = {"Have the test": have} | ({"Lack it": ~have} if (~have).sum() >= _SMALLEST_LEVEL else {})
    subgroups = sample.categories.drop(columns=list(sample.covariates), errors="ignore").replace(
        "", "(not known)"
    )
    columns = pd.concat([sample.scores[[test] if test else []], subgroups, sample.covariates], axis=1)
    described = {
        title: {"Number": sample.headcount(rows), **_describe(columns, rows)} for title, rows in parts.items()
    }
    return pd.DataFrame(described).fillna("–").rename_axis("Characteristic").reset_index()


def scores_table(result: Result) -> pd.DataFrame:
    """Each test's `n`, `mean` and `sd`, in its own points."""
    scores = result.sample.scores[list(result.tests)]
    columns = {"n": scores.count(), "mean": scores.mean(), "sd": scores.std()}
    return pd.DataFrame(columns).rename_axis("test").reset_index()


def reasons_left_out(result: Result) -> list[tuple[str, int]]:
    """Each reason with its count: first those for missing data, and then the commonest."""
    reasons = Counter(one.reason for one in result.sample.left_out)
    if result.provenance.method == 1:  # its reasons quoted the filter's values, which can be IDs
        reasons = Counter(reason.partition(" by ")[0] for reason in reasons.elements())
    return sorted(
        reasons.items(), key=lambda step: (step[0] not in (NO_CONNECTOME, NO_ROW), -step[1], step[0])
    )


def participant_flow(result: Result) -> pd.DataFrame:
    """Each `step` from the files to the analysis, and how many `remain` after it."""
    remain = len(result.sample.rows) + len(result.sample.left_out)
    # A row with no connectome is counted only if it passes the filter.
    tables = "in rows that pass the filter" if result.provenance.selection else "the tables"
    steps = [(f"In the connectomes or {tables}", remain)]
    for reason, count in reasons_left_out(result):
        steps.append((f"Less {count:,}: {reason}", remain := remain - count))
    return pd.DataFrame([*steps, ("Analysed", remain)], columns=["step", "remain"])


def _describe(columns: pd.DataFrame, rows: pd.Series) -> dict[str, str]:
    """Rare levels are pooled, so that no cell is about one person."""
    lines = {}
    for name, everyone in columns.items():
        values = everyone[rows].dropna()
        if not pd.api.types.is_float_dtype(values):
            counts = everyone.value_counts().head(_MOST_LEVELS)
            shown = sorted(counts.index[counts >= _SMALLEST_LEVEL])
            counts = values.where(values.isin(shown), "(other)").value_counts()
            for level in [*shown, *(["(other)"] if len(shown) < everyone.nunique() else [])]:
                lines[f"{name}: {level}"] = (
                    f"{counts.get(level, 0):,} ({counts.get(level, 0) / len(values):.0%})"
                )
        elif len(values) > 1:
            lines[f"{name}, mean (SD)"] = _mean_and_sd(values)
    return lines


def _mean_and_sd(values: pd.Series) -> str:
    """Both to the decimals that give the SD three digits."""
    sd = values.std()
    decimals = max(0, 2 - math.floor(math.log10(sd))) if sd > 1e-9 else 2
    return f"{values.mean():z,.{decimals}f} ({sd:,.{decimals}f})"
