"""The quality report's findings on scores: floors, ceilings and values far from the rest."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.wording import counted, listed

_PILE_UP = 0.15
"""The share at the lowest or highest score above which a floor or ceiling effect is reported."""
_FAR_OUT = 3
"""Tukey's outer fence, in interquartile ranges beyond the quartiles."""
_ENOUGH = 10
_SCORE_COLUMNS = ["test", "n", "missing", "mean", "sd", "min", "median", "max", "at_min", "at_max", "effect"]
SOUND_SCORES = "No test shows a floor, a ceiling or a score far from the others."


def score_tables(scores: pd.DataFrame, people: pd.Series | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests' distributions, and the outlying scores. `n` and `missing` count a person's scans once."""
    distributions = [_distribution(str(test), values.to_numpy()) for test, values in scores.items()]
    outlying = [row for test, values in scores.items() for row in _outlying_scores(str(test), values)]
    table = pd.DataFrame(distributions, columns=_SCORE_COLUMNS)
    if people is not None:
        table.insert(3, "scans", table["n"])
        table["n"] = scores.groupby(people).first().count().to_numpy()
        table["missing"] = people.nunique() - table["n"]
    return table, pd.DataFrame(outlying, columns=["participant", "test", "value", "typical"])


def score_sentences(scores: pd.DataFrame, outlying: pd.DataFrame) -> list[str]:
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
    return sentences


def far_out(values: NDArray[np.float64]) -> tuple[NDArray[np.bool_], float]:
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
    far, typical = far_out(values)
    if len(np.unique(values[np.isfinite(values)])) <= 2:
        return []
    return [(scores.index[place], test, values[place], typical) for place in np.flatnonzero(far)]
