"""What the connectomes' facts, taken together, say: notes for the user, or a mixture to refuse."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median, median_low

from ttt_core.base.errors import InputError
from ttt_core.base.questions import Answer, Question, ask
from ttt_core.base.wording import counted, listed
from ttt_core.readers.connectomes.edges import R_LIMIT, Facts, Form

_Z_LIMIT = 10  # the Fisher z of 0.999999996
_CLEARLY_Z = 1.3
_OTHER_SCALE = 4
"""How many times larger or smaller than the usual a connectome's values must be, to be asked about."""
_AS_THEY_ARE = Answer("Use the values as they are", "values", "z")


def are_correlations(facts: Sequence[Facts], form: Form) -> bool:
    """Whether matrices of an unstated scale are all r, as ones on the diagonal show. Binary ones are not."""
    filled = [fact for fact in facts if fact.peak]
    if form.values or not filled or median(fact.peak for fact in filled) == 1:
        return False
    return all(fact.unit_diagonal and fact.peak <= R_LIMIT for fact in filled)


def describe_values(facts: list[Facts], form: Form) -> str:
    peak = max(fact.peak for fact in facts)
    if form.kind == "timeseries":
        return "Time series were turned into Pearson correlations, then Fisher z."
    if form.values == "r":
        return "Correlations (r) were converted to Fisher z."
    if form.values == "covariance":
        return "Covariances were converted to correlations, then Fisher z."
    if form.values == "z":
        return "The values were stated to be Fisher z and are used as they are."
    if are_correlations(facts, form):
        return "Ones on the diagonal show that the values are correlations (r), so they became Fisher z."
    if peak <= R_LIMIT:
        return (
            "All values lie between −1 and 1, so they look like correlations (r), though small Fisher z "
            "values would too. They are used as they are; set `values` to r to convert them to Fisher z."
        )
    looks = "like Fisher z" if peak < _Z_LIMIT else "like neither r nor Fisher z"
    return f"The values reach {peak:.3g} in size, so they look {looks}. They are used as they are."


def ask_about_scale(runs: Iterable[Sequence[Facts | None]], form: Form) -> None:
    """Covariances, or a few connectomes on another scale, make people differ by the size of their values."""
    if form.kind == "timeseries" or form.values:
        return
    by_run = [[fact for fact in run if fact is not None and fact.peak] for run in runs]
    facts = [fact for run in by_run for fact in run]
    covariances = [fact.name for fact in facts if fact.covariance]
    if len(covariances) > len(facts) / 2:
        text = (
            f"{covariances[0]}: this looks like a covariance matrix, because its diagonal holds a different "
            "positive value for each node. Covariances grow with the strength of each person's signal, which "
            "could decide the result. What are they?"
        )
        ask([Question(text, (Answer("Covariances: convert them", "values", "covariance"), _AS_THEY_ARE))])
    if odd := {name: ratio for run in by_run for name, ratio in _off_scale(run).items()}:
        ratio = next(iter(odd.values()))
        size = f"{ratio:.0f} times" if ratio > 1 else f"1/{1 / ratio:.0f} of"
        text = (
            f"The connectomes are not all on one scale: {listed(odd, quote=False)} ({len(odd):,} of "
            f"{len(facts):,}). The values of {next(iter(odd))} are {size} the usual size, which could decide "
            "the result. Export what differs like the rest, or remove it, unless its values are right."
        )
        ask([Question(text, (_AS_THEY_ARE,))])


def _off_scale(facts: Sequence[Facts]) -> dict[str, float]:
    """The ratio to the usual SD, of each connectome whose SD and largest value are both far from usual."""
    if not (facts := [fact for fact in facts if fact.spread]):
        return {}
    spread, peak = median_low(f.spread for f in facts), median_low(f.peak for f in facts)
    ratios = {fact.name: (fact.spread / spread, fact.peak / peak) for fact in facts}
    return {
        name: both[0]
        for name, both in ratios.items()
        if min(both) > _OTHER_SCALE or max(both) < 1 / _OTHER_SCALE
    }


def refuse_mixture(facts: list[Facts], form: Form) -> None:
    """Staying within ±1 does not prove r, so a mixture takes one of two further signs."""
    bounded = [fact for fact in facts if 0 < fact.peak <= R_LIMIT]
    beyond = [fact for fact in facts if fact.peak > R_LIMIT]
    if form.kind == "timeseries" or form.values or not bounded or not beyond:
        return
    # The matrices with ones on the diagonal all stay within ±1, and most of the others do not.
    ones = [fact for fact in bounded if fact.unit_diagonal]
    by_diagonal = ones and not any(f.unit_diagonal for f in beyond) and len(beyond) > len(bounded) - len(ones)
    # The peaks fall into two groups with a gap between, and tanh takes one onto the other.
    by_peaks = (
        len(bounded) + len(beyond) >= 10
        and min(fact.peak for fact in beyond) > _CLEARLY_Z
        and abs(math.tanh(median(f.peak for f in beyond)) - median(f.peak for f in bounded)) < 0.1
    )
    if by_diagonal or by_peaks:
        like_r = ones if by_diagonal else bounded
        raise InputError(
            f"The connectomes mix two scales: {len(like_r):,} look like correlations r (such as "
            f"{like_r[0].name}) and {len(beyond):,} like Fisher z (such as {beyond[0].name}). Save them all "
            "on one scale, or set `values` to z if they all are Fisher z."
        )


def describe_gaps(facts: list[Facts], absent: int, constant_nodes: int) -> list[str]:
    def connectomes(test: str) -> int:
        return sum(bool(getattr(fact, test)) for fact in facts)

    sentences = (
        (connectomes("mirrored"), "One triangle was filled, and was mirrored, in {}.", "connectome"),
        (connectomes("reordered"), "The nodes of {} were put in the first file's order.", "connectome"),
        (connectomes("absent_nodes"), "Nodes that the header lacks count as missing in {}.", "connectome"),
        (connectomes("zero_nodes"), "Empty parcels (rows of zeros) count as missing in {}.", "connectome"),
        (connectomes("flat_nodes"), "Flat or incomplete nodes count as missing in {}.", "connectome"),
        (len(facts) - connectomes("peak"), "All values are zero or missing in {}.", "connectome"),
        (constant_nodes, "A row of zeros that everyone has was kept as 0 for {}.", "node"),
        (absent, "Some participants lack a run: there is no file for {}.", "connectome"),
    )
    return [sentence.format(counted(count, noun)) for count, sentence, noun in sentences if count]


def describe_ignored(ignored: Sequence[tuple[str, str]]) -> list[str]:
    reasons = ", ".join(f"{reason} ({n:,})" for reason, n in sorted(Counter(r for _, r in ignored).items()))
    return [f"Ignored {counted(len(ignored), 'file')}: {reasons}."] if ignored else []
