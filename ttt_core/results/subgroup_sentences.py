"""What the levels of a category say about a finding, in plain words."""

import numpy as np

from ttt_core.base.wording import counted, interval_text, listed, number
from ttt_core.data.cohort import Sample
from ttt_core.results.subgroups import ByLevel, by_level, level_label, subgroup_columns
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.intervals import Z_95
from ttt_core.stats.levels import FEWEST_IN_LEVEL
from ttt_core.stats.power import Array


def between_sentences(sample: Sample, observed: Array, predicted: Array) -> list[str]:
    """One for each column that mostly accounts for this finding. The arrays are repeats × participants."""
    each = (by_level(sample, column, observed, predicted) for column in subgroup_columns(sample))
    return [within_sentence(one) for one in each if one.levels.mostly_between]


def within_sentence(found: ByLevel, new_sites: bool = False) -> str:
    """Whether a finding holds within the levels. With `new_sites`, each level was held out in turn."""
    table, column = found.table, f"'{found.column}'"
    if table.empty or np.isnan(table["r"].iloc[-1]):
        return f"Too few with this score have a value of {column}, or it does not vary within its groups."
    pooled = table.iloc[-1]
    r = f"r {number(pooled['r'])}, {interval_text(pooled['r_low'], pooled['r_high'])}"
    if found.levels.mostly_between:
        return (
            f"This is mostly a difference between the groups of {column}: within a group it was not shown "
            f"to tell people apart ({r}, against {found.levels.overall_r:.2f} overall)."
        )
    if new_sites:
        sites = f"{counted(len(table) - 1, 'site')}, each predicted by models that had not seen it"
        if pooled["holds"]:
            return f"It holds at new sites ({r}, over {sites})."
        return f"It was seen in {sites}, but these are too few or too unlike to promise it elsewhere ({r})."
    if pooled["holds"]:
        return f"It holds among people of the same {column} ({r})."
    return f"This sample cannot show whether it holds among people of the same {column} ({r})."


def level_sentences(found: ByLevel, is_finding: bool, new_sites: bool = False) -> list[str]:
    """The answer, and then what qualifies it. Nothing is claimed of what is no finding."""
    each = found.table.iloc[:-1]
    each = each.assign(level=[level_label(found.column, level) for level in each["level"]])
    sentences = ["There is no finding here, so these figures only describe the groups."]
    if is_finding:
        sentences = [within_sentence(found, new_sites)]
        if shown := each.loc[each["holds"], "level"].tolist():
            sentences.append(f"It was shown on its own in {listed(shown)}.")
        sentences += _unequal(found)
    if found.levels.level_share >= 0.005:
        sentences.append(
            f"Differences between the groups are {found.levels.level_share:.0%} of the score's variance."
        )
    if small := each.loc[each["n"] < FEWEST_IN_LEVEL, "level"].tolist():
        sentences.append(
            f"Fewer than {FEWEST_IN_LEVEL} in {listed(small)} have the score: too few for a row."
        )
    if found.unknown:
        sentences.append(
            f"Left out of these figures for lack of a value of '{found.column}': {found.unknown:,}."
        )
    return sentences


def _unequal(found: ByLevel) -> list[str]:
    """The best and the worst predicted level."""
    if np.isnan(p := found.levels.p_unequal):
        return []
    z, errors = found.levels.z[:-1], found.levels.z_error[:-1]
    best, worst = int(np.nanargmax(z)), int(np.nanargmin(z))
    gap = np.tanh(z[best]) - np.tanh(z[worst])
    figures = f"r differs by {gap:.2f}"
    if np.count_nonzero(~np.isnan(z)) == 2:
        reach = Z_95 * np.hypot(errors[best], errors[worst])
        low, high = gap + np.array([-reach, reach]) * gap / max(z[best] - z[worst], 1e-9)
        figures += f", {interval_text(low, high)}"
    else:
        figures += f" at most, p {p:.2g}"
    if p < LEVEL:
        names = [level_label(found.column, found.names[place]) for place in (best, worst)]
        return [
            f"It predicts some groups better than others: '{names[0]}' best, '{names[1]}' worst ({figures})."
        ]
    return [f"It was not shown to predict one group better than another ({figures})."]
