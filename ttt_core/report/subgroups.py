"""What a report says of each finding within subgroups and at new sites."""

from dataclasses import dataclass

from ttt_core.report.cards import Card
from ttt_core.results.result import Result
from ttt_core.results.subgroup_sentences import level_sentences
from ttt_core.results.subgroups import ByLevel, by_level, cell_arrays, subgroup_columns


@dataclass(frozen=True, eq=False)
class WithinColumn:
    found: ByLevel
    sentences: list[str]
    drawn: bool
    """Covariates such as sex get only sentences, or the report would be mostly their figures."""


def within_columns(result: Result, card: Card) -> list[WithinColumn]:
    """For the finding that a test's verdict leads with, if it has one."""
    choices, arrays, parts = result.provenance.choices, cell_arrays(result, card.leader, card.name), []
    for column in subgroup_columns(result.sample) if card.found else ():
        found, is_site = by_level(result.sample, column, *arrays), column == choices.new_sites
        drawn, sentences = is_site or column in choices.subgroups, level_sentences(found, True, is_site)
        parts.append(WithinColumn(found, sentences if drawn else sentences[:1], drawn))
    return parts
