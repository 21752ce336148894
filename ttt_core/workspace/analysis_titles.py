"""Telling a study's analyses apart, and saying which of them the study has moved on from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

from ttt_core.workspace.analyses import Analysis
from ttt_core.workspace.studies import Setup, setup_now

CHANGED = "(study since changed)"
_PARTS = {
    "choices": "rows, runs or roles",
    "measures": "descriptions of tests",
    "renamed_tests": "tables",
    "atlas_orientation": "atlas",
    "atlas_labels": "atlas",
    "set_aside": "confirmation sample",
}


def analysis_titles(analyses: Sequence[Analysis]) -> dict[str, str]:
    """For each ID: the name, with whatever sets it apart from its study's other analyses."""
    siblings = defaultdict(list)
    for one in analyses:
        siblings[one.study].append(one)
    setups = {study: setup_now(study) for study in siblings}
    titles = {}
    for one in analyses:
        others = [other.facts for other in siblings[one.study] if other.facts] if one.study else []
        apart = [fact for topic, fact in one.facts.items() if any(its.get(topic) != fact for its in others)]
        title = "; ".join([one.name, *filter(None, apart)])
        titles[one.id] = f"{CHANGED} {title}" if _differences(one.setup, setups[one.study]) else title
    return titles


def changed_since(analysis: Analysis) -> list[str]:
    """The parts of its study that are not as they were when it was started."""
    return _differences(analysis.setup, setup_now(analysis.study))


def _differences(then: Setup | None, now: Setup | None) -> list[str]:
    if then is None or now is None:
        return []
    then, now = then.modelled, now.modelled
    changed = [part.name for part in fields(Setup) if getattr(then, part.name) != getattr(now, part.name)]
    return list(dict.fromkeys(_PARTS.get(name, name) for name in changed))
