"""The searches in plain words. No sentence claims more than the held-out participants show."""

import numpy as np

from ttt_core.base.wording import counted, listed, p_text
from ttt_core.composites.composite import composite_arrays
from ttt_core.composites.evaluate import evaluation_of
from ttt_core.composites.held_out import Verdict, one_sided
from ttt_core.composites.sentences import between_notes
from ttt_core.composites.specific import Specific
from ttt_core.composites.splits import Splits
from ttt_core.composites.totals import Totals
from ttt_core.results.result import Result
from ttt_core.results.sentences import counted_rows
from ttt_core.stats.chance import LEVEL

_REASONS = {
    "top_r2": "too few participants have both tests of any pair",
    "top_isolated": "none of the best-predicted 5% of pairs is also in the top 5% by isolated difference",
    "positive": "another network predicts each of the leading pairs at least as well",
    "beats_members": "none of the leading pairs beats both of its own tests",
}


def split_sentence(splits: Splits) -> str:
    chosen, held = (
        round(np.mean([len(p.people) for p in side])) for side in (splits.discovery, splits.held_out)
    )
    quick = ", with quick scaling" if splits.settings.edge_scaling == "cohort" else ""
    return (
        f"In each of {len(splits.discovery)} random splits, the search chose on about "
        f"{counted_rows(splits.result, chosen)} and was judged on the other {held} "
        f"({counted(splits.settings.repeats, 'repeat')} of cross-validation inside each part{quick})."
    )


def signs_sentence(splits: Splits) -> str:
    if splits.everyone.directions is not None:
        return "Each test counts in the direction that you gave it."
    turned = [test for test, sign in zip(splits.result.tests, splits.everyone.signs, strict=True) if sign < 0]
    return (
        "No test is marked as higher-is-worse, so the search reverses any test that runs against the others. "
        f"Among all participants it reverses {listed(turned) or 'none'}. Each composite is then turned as a "
        "whole, so that a higher value means more of its first test."
    )


def apart_sentences(result: Result, totals: Totals) -> list[str]:
    """What no search adds together."""
    tests = result.tests
    return [
        f"'{tests[total]}' is made up of {listed([tests[part] for part in sorted(parts)], 20)}, so it is "
        f"never added to {'them' if len(parts) > 1 else 'that'}."
        for total, parts in sorted(totals.items())
    ]


def nothing_found_sentence(networks: list[str]) -> str:
    return (
        f"Nothing was found for {listed(networks, 20)}: no gain is shown in held-out participants. Any tests "
        "listed there are only where the search ended, and are not recommended."
    )


def gain_sentence(verdict: Verdict) -> str:
    """The verdict itself."""
    if np.isnan(verdict.gain.estimate):
        return "Too few held-out participants have these tests to judge the search."
    if verdict.gains:
        return "This search beats the best single test in held-out participants."
    if one_sided(verdict.over_guessing) >= LEVEL:
        return f"{verdict.network} is not shown to predict what this search finds in held-out participants."
    return "This search is not shown to beat the best single test in held-out participants."


def between_in_find(result: Result, verdict: Verdict) -> list[str]:
    """What the builder would say of subgroups, for the composite that a search recommends."""
    if not (verdict.gains and verdict.composite):
        return []
    evaluation = evaluation_of(result, verdict.composite, *composite_arrays(result, verdict.composite))
    return between_notes(evaluation, verdict.network)


def number_sentences(verdict: Verdict) -> list[str]:
    if np.isnan(verdict.gain.estimate):
        return []
    gain, r2 = verdict.gain, verdict.over_guessing
    sentences = [
        f"Held-out R² is {gain.first:z.3f} (standard error {r2.error:.3f}), against "
        f"{gain.second:z.3f} for the best single test in the same people.",
        f"The gain is {gain.estimate:+z.3f} (standard error {gain.error:.3f}).",
        f"For R² and the gain both being above 0, one-sided {p_text(verdict.p)}.",
    ]
    if verdict.coverage < 0.9:
        sentences.append(f"Only {verdict.coverage:.0%} of the participants have all the chosen tests.")
    if lost := len(verdict.r2) - verdict.judged:
        sentences.append(f"{counted(lost, 'split')} had too few participants with the tests to count.")
    return sentences


def failure_sentence(network: str, criterion: str) -> str:
    return f"Nothing qualifies for {network}: {_REASONS[criterion]}."


def specificity_sentences(found: Specific) -> list[str]:
    verdict, lead = found.verdict, found.lead
    sentences = [f"A pair qualified in {found.qualified} of {len(verdict.r2)} splits."]
    if found.qualified < len(verdict.r2):
        sentences.append("Where none did, the best single test stood in.")
    if not np.isnan(lead.estimate):
        shown = "better" if one_sided(lead) < LEVEL else "not clearly better"
        sentences.append(
            f"Held out, {verdict.network} predicts those composites {shown} than its closest rival, "
            f"{found.rival} (R² {lead.first:z.3f} against {lead.second:z.3f}, "
            f"one-sided {p_text(one_sided(lead))})."
        )
    return sentences
