"""Composites and subscores in plain words. No sentence claims more than its statistics."""

from ttt_core.base.wording import counted, listed, p_text, with_interval
from ttt_core.composites.advice import Advice
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import Evaluation
from ttt_core.composites.subscores import PART, SAME, WHOLE, Subscores
from ttt_core.results.subgroup_sentences import between_sentences
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.differences import Difference

EXPLORATORY = (
    "What you try here is exploratory: the more composites you try on these participants, the more the best "
    "one flatters itself, and neither the intervals nor the p values allow for that."
)


def members_text(composite: Composite) -> str:
    """`a + b − 0.5 × c`."""
    terms = [
        f"{'−' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{abs(weight):.3g} × '}{test}"
        for test, weight in composite.weights
    ]
    return " ".join(terms).removeprefix("+ ")


def formula(composite: Composite) -> str:
    return f"{members_text(composite)} ({'raw points' if composite.raw_points else 'standardised'})"


def advice_sentences(advice: Advice) -> list[str]:
    sentences = [] if advice.predicts else [f"{advice.network} does not clearly predict this composite."]
    if advice.gain:
        sentences.append(
            f"From {advice.network}, the composite is predicted {_compared(advice.gain)} its best member, "
            f"{advice.best_member} ({_both_values(advice.gain)})."
        )
    if advice.isolated:
        sentences.append(
            f"{advice.network} predicts it {_compared(advice.isolated)} the best other network, "
            f"{advice.rival} ({_both_values(advice.isolated)})."
        )
    return sentences


def between_notes(evaluation: Evaluation, network: str) -> list[str]:
    """If the network predicts the composite, and that is mostly a difference between a subgroup's levels."""
    place = evaluation.result.network_names.index(network)
    if not evaluation.table["r2_low"][place] > 0:
        return []
    return between_sentences(evaluation.result.sample, evaluation.observed, evaluation.predicted[:, place])


def cautions(evaluation: Evaluation, opposed: tuple[str, ...] = ()) -> list[str]:
    tests, sentences = evaluation.composite.tests, []
    if opposed:
        verb = "pulls" if len(opposed) == 1 else "pull"
        whom = "each other" if len(tests) == 2 else "the other members"
        sentences.append(
            f"{listed(opposed)} {verb} against {whom}: with these directions, what the tests share cancels "
            "out. Unless you mean a contrast, check the directions."
        )
    everyone, lacking = len(evaluation.have), evaluation.result.sample.scores[list(tests)].isna().sum()
    if evaluation.n < everyone:
        sentences.append(
            f"Missing scores leave {evaluation.n} of {everyone} {evaluation.result.sample.unit}s; "
            f"{lacking.max()} lack '{lacking.idxmax()}'."
        )
    if not evaluation.result.linear:
        sentences.append(
            "σ and λ were tuned for each member, so these figures are not those of a model refitted on the "
            "composite. The permutation test does refit it."
        )
    elif (lacking < everyone - evaluation.n).any():
        sentences.append(
            "Each member's model was trained on all who have that test, so these figures are not exactly "
            "those of a model refitted on the composite. The permutation test does refit it."
        )
    return sentences


def subscore_notes(found: Subscores) -> list[str]:
    notes = [
        f"Every version is judged on the same {counted(int(found.table['n'].iloc[0]), found.unit)}, and "
        f"verdicts allow for all {found.comparisons} comparisons (Bonferroni)."
    ]
    if found.agreement is not None and found.agreement < SAME:
        notes.append(
            f"'{found.scale.column}' is not simply the sum of these parts (r = {found.agreement:.3f}), so "
            "each part's verdict is about that sum."
            + (" Check the parts, their weights and their signs." if found.agreement < 0.9 else "")
        )
    return notes


def subscore_sentences(found: Subscores, network: str) -> list[str]:
    """The whole, then a verdict on each part, for one network."""
    table, verdicts = (rows[rows["network"] == network] for rows in (found.table, found.verdicts))
    whole = table[table["version"] == WHOLE].iloc[0]
    sentences = [
        f"{found.scale.name} from {network}: R² {with_interval(*whole[['r2', 'r2_low', 'r2_high']])}."
    ]
    if (table["r2_low"] <= 0).all():
        sentences.append("This network predicts no version clearly, so the verdicts below mean little.")
        if (best := found.best_whole)["r2_low"] > 0:
            sentences[-1] += f" Try {best['network']}, which predicts the whole best."
    alone = table[table["version"] == PART].set_index("part")
    for row in verdicts.itertuples():
        own, effect = alone.loc[row.part], f"{'falls' if row.adds > 0 else 'rises'} by {abs(row.adds):.3f}"
        if round(row.adds, 3) == 0:
            effect = "changes by less than 0.001"
        elif row.verdict == "noise":
            effect += ", though not clearly"
        sentence = f"{row.part} {_verdict(row.verdict, row.adds, row.p)}: without it R² {effect}"
        sentence += (
            f" (from {row.r2_with:z.3f} to {row.r2_without:z.3f}; corrected {p_text(row.p_bonferroni)})."
        )
        if own["p_bonferroni"] < LEVEL:
            how = "better" if own["difference"] > 0 else "worse"
            sentence += f" Alone it is predicted clearly {how} than the whole (R² {own['r2']:z.3f})."
        sentences.append(sentence)
    return sentences


def _verdict(verdict: str, adds: float, p: float) -> str:
    if verdict != "unclear":
        return {"noise": "looks like noise to this network"}.get(verdict, verdict)
    if p >= LEVEL:
        return "makes no clear difference"
    return f"may {'help' if adds > 0 else 'hurt'}, but not clearly"


def _both_values(found: Difference) -> str:
    return f"R² {found.first:z.3f} against {found.second:z.3f}, {p_text(float(found.p))}"


def _compared(found: Difference) -> str:
    if found.p >= LEVEL:
        return "neither clearly better nor clearly worse than"
    return "better than" if found.estimate > 0 else "worse than"
