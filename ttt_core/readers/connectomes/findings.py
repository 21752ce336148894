"""What the connectomes' facts, taken together, say: notes for the user, or a mixture to refuse."""

import math
from collections import Counter
from statistics import median

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted
from ttt_core.readers.connectomes.edges import R_LIMIT, Facts, Form
from ttt_core.readers.connectomes.files import Ignored

_Z_LIMIT = 10  # the Fisher z of 0.999999996
_CLEARLY_Z = 1.3


def describe_values(facts: list[Facts], form: Form) -> str:
    peak = max(fact.peak for fact in facts)
    if form.kind == "timeseries":
        return "Time series were turned into Pearson correlations, then Fisher z."
    if form.values == "r":
        return "Correlations (r) were converted to Fisher z."
    if form.values == "z":
        return "The values were stated to be Fisher z and are used as they are."
    if peak <= R_LIMIT:
        return (
            "All values lie between −1 and 1, so they look like correlations (r), though small Fisher z "
            "values would too. They are used as they are; set `values` to r to convert them to Fisher z."
        )
    looks = "like Fisher z" if peak < _Z_LIMIT else "like neither r nor Fisher z"
    return f"The values reach {peak:.3g} in size, so they look {looks}. They are used as they are."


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
        (connectomes("zero_nodes"), "Empty parcels (rows of zeros) count as missing in {}.", "connectome"),
        (connectomes("flat_nodes"), "Flat or incomplete nodes count as missing in {}.", "connectome"),
        (len(facts) - connectomes("peak"), "All values are zero or missing in {}.", "connectome"),
        (constant_nodes, "A row of zeros that everyone has was kept as 0 for {}.", "node"),
        (absent, "Some participants lack a run: there is no file for {}.", "connectome"),
    )
    return [sentence.format(counted(count, noun)) for count, sentence, noun in sentences if count]


def describe_ignored(ignored: Ignored) -> list[str]:
    reasons = ", ".join(f"{reason} ({n:,})" for reason, n in sorted(Counter(r for _, r in ignored).items()))
    return [f"Ignored {counted(len(ignored), 'file')}: {reasons}."] if ignored else []
