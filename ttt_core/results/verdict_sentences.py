"""Verdicts in plain words. The size of the effect comes first, and nothing is claimed but the verdict."""

from typing import Any

import numpy as np
import pandas as pd

from ttt_core.base.wording import counted, interval_text, listed, number
from ttt_core.results.ranking import standing
from ttt_core.results.result import Result
from ttt_core.results.sentences import people, sample_size, within_sentences
from ttt_core.results.subgroup_sentences import between_sentences, within_sentence
from ttt_core.results.subgroups import by_level, cell_arrays
from ttt_core.results.verdicts import (
    USUAL_SHARE,
    awaits_random_networks,
    by_precedence,
    people_needed,
    untested,
    verdict_table,
)

MARKS = "◆ specific: better than chance and than random parts of the brain. ● better than chance only."
VERDICTS = (
    "A general test is predicted, but by no network in particular. Nothing found does not mean no link."
)
_LABELS = {
    "general": "General",
    "none": "Nothing found",
    "pending": "Being checked…",
    "untested": "Not tested",
}
_PENDING = "Whether it does better than random parts of the brain has not been checked yet."


def verdict_label(verdict: Any) -> str:
    """A row of `verdict_table` in a few words."""
    words = _LABELS.get(verdict.verdict) or " + ".join(verdict.networks)
    is_qualified = verdict.between and verdict.verdict != "pending"
    return f"{words}, but between {verdict.between} groups" if is_qualified else words


def overview_sentences(result: Result) -> list[str]:
    table = verdict_table(result)
    counts, tests = table["verdict"].value_counts(), counted(len(table), "test")
    meanings = {
        "specific": "specific to a network",
        "general": "predicted, but by no network in particular",
        "pending": "predicted, and still to be set against random parts of the brain",
        "none": "with nothing found",
    }
    tally = "; ".join(
        f"{counts[verdict]} {words}" for verdict, words in meanings.items() if verdict in counts
    )
    sentences = [
        untested(result) or f"Of {tests} in {sample_size(result, table)}: {tally}.",
        *within_sentences(result),
    ]
    sentences += between_groups(table)
    if result.tests_left_out:
        sentences.append(f"{counted(len(result.tests_left_out), 'test')} could not be analysed.")
    return sentences


def leading(result: Result, ranking: pd.DataFrame) -> pd.Series:
    """The cell that a card leads with: the best that is specific, or else found. Whole brain comes last."""
    return by_precedence(result, ranking).iloc[0]


def sentences_on_test(result: Result, test: str) -> list[str]:
    """The verdict, and then what qualifies it."""
    table = standing(result, "test", test)
    lead = leading(result, table)
    return _with_levels(result, lead, _on_test(result, table, lead))


def _on_test(result: Result, table: pd.DataFrame, lead: pd.Series) -> list[str]:
    test = lead["test"]
    verdict = verdict_table(result).set_index("test").loc[test]
    if reason := untested(result):
        return [reason, f"{_predicts(lead)}."]
    if verdict["verdict"] == "none":
        return [f"No network was shown to predict {test}.", *_detectable(result, verdict)]
    found = table[table["found"]]
    if verdict["verdict"] == "specific":
        others = [row for _, row in found[found["specific"]][1:].iterrows()]
        sentences = [f"{_predicts(lead)}, and does better than random parts of the brain."]
        sentences += [f"So does {row['network']}, with {percent(row['r2'])}." for row in others]
        if len(rest := found[~found["specific"] & ~found["network"].isin(result.references)]):
            sentences.append(
                f"Also predicting it, but not clearly better than random parts: {_sizes(rest, 'network')}."
            )
        return [*sentences, *_weak(lead)]
    if verdict["verdict"] == "pending":
        return [f"{_predicts(lead)}.", _PENDING, *_weak(lead)]
    if len(result.references) == len(result.networks):
        return [
            f"{_predicts(lead)}.",
            "To see where in the brain, analyse smaller networks too.",
            *_weak(lead),
        ]
    return [  # the headline names no network, or it would be taken for the answer
        f"The brain's connections predict {_size(lead)}, but no network was shown to do better than random "
        "parts of the brain.",
        f"That figure is for {lead['network']}. The test may go with the brain's connections in general, or "
        "this sample may be too small to say where.",
        *_weak(lead),
    ]


def sentences_on_network(result: Result, network: str) -> list[str]:
    """What the network predicts best, which tests are specific to it, and whether one stands out."""
    table = standing(result, "network", network)
    lead = leading(result, table)
    if reason := untested(result):
        return [reason, f"{_predicts(lead)}."]
    found, specific = table[table["found"]], table[table["specific"]]
    if found.empty:
        return [f"{network} was not shown to predict any test."]
    if network in result.references:
        sentences = [
            f"{_predicts(lead)}.",
            "It has every connection, so it is a reference and not a network.",
        ]
    elif awaits_random_networks(result):
        sentences = [f"{_predicts(lead)}.", _PENDING]
    elif specific.empty:
        sentences = [f"{_predicts(lead)}, but no test was shown to be specific to it."]
    else:
        sentences = [f"{_predicts(lead)}, and does better than random parts of the brain."]
        sentences += [f"Also specific to it: {_sizes(specific[1:], 'test')}."] if len(specific) > 1 else []
    if len(rest := found[~found["specific"]].drop(lead.name, errors="ignore")):
        but = ", but not clearly better than random parts do" if len(specific) else ""
        sentences.append(f"It also predicts {_sizes(rest, 'test')}{but}.")
    others = between_groups(found.drop(lead.name))
    return _with_levels(result, lead, [*sentences, *others, *_weak(lead), *_leader(table)])


def _with_levels(result: Result, lead: pd.Series, sentences: list[str]) -> list[str]:
    """A difference between groups belongs in the headline. What new sites say follows it."""
    sample, arrays = result.sample, cell_arrays(result, lead["network"], lead["test"])
    between = between_sentences(sample, *arrays) if lead["between"] else []
    if (sites := result.provenance.choices.new_sites) and lead["found"]:
        sentences.append(within_sentence(by_level(sample, sites, *arrays), new_sites=True))
    return [" ".join([sentences[0], *between]), *(one for one in sentences[1:] if one not in between)]


def between_groups(rows: pd.DataFrame) -> list[str]:
    tests = rows[rows["between"] != ""].groupby("between")["test"].agg(list)
    return [
        f"For {listed(names)}, what is predicted is mostly a difference between the groups of "
        f"{listed(str(columns).split(';'))}."
        for columns, names in tests.items()
    ]


def detectable_sentences(detectable: float, n: int, sample: str) -> list[str]:
    """What `n` participants, described as `sample`, can detect, and how many the usual share needs."""
    if not detectable < 1:
        return [f"With {sample}, even a very strong link would often be missed."]
    low, high = people_needed(np.array(detectable), np.array(n), USUAL_SHARE)
    return [
        f"With {sample}, a network must account for about {percent(detectable)} of a score to beat chance "
        "four times in five; R² then shows only a part of that. "
        f"One that accounts for {USUAL_SHARE:.0%} needs {low:,.0f} to {high:,.0f} people."
    ]


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else number(share, ".0%")


def _predicts(cell: pd.Series) -> str:
    return f"{cell['network']} predicts {_size(cell)}"


def _size(cell: pd.Series) -> str:
    interval = interval_text(cell["r2_low"], cell["r2_high"], ".0%")
    return f"{percent(cell['r2'])} of the variation in {cell['test']} ({interval})"


def _sizes(cells: pd.DataFrame, side: str) -> str:
    named = [f"{name} ({percent(r2)})" for name, r2 in zip(cells[side], cells["r2"], strict=True)]
    return _a_few(named, quote=False)


def _a_few(names: list[str], quote: bool = True) -> str:
    """Four, or else all five, since "1 more" is no shorter than a name."""
    return listed(names, 5 if len(names) == 5 else 4, quote)


def _weak(cell: pd.Series) -> list[str]:
    if cell["r2_low"] <= 0:
        return ["The interval includes 0, so the prediction may be too weak to be of use."]
    return []


def _detectable(result: Result, verdict: pd.Series) -> list[str]:
    sentences = ["That does not show that there is no link."]
    if result.detectable is not None:
        sample = people(result, str(verdict.name))
        sentences += detectable_sentences(verdict["detectable"], verdict["n"], sample)
    return sentences


def _leader(table: pd.DataFrame) -> list[str]:
    best, rest = table["test"].iloc[0], table.iloc[1:]
    if rest.empty or not table["found"].iloc[0]:
        return []
    if not (tied := rest.loc[rest["tied_with_leader"], "test"].tolist()):
        return [f"{best} stands out from every other test."]
    rivals = "any other test" if len(tied) == len(rest) > 1 else _a_few(tied)
    return [f"{best} cannot be told from {rivals}, so this sample does not show which is predicted best."]
