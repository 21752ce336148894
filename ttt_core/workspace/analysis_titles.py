"""Telling a study's analyses apart, and saying which of them the study has moved on from."""

from collections.abc import Mapping, Sequence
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
    """For each ID: the name, with whatever was set otherwise than in its study's first analysis."""
    newest_first = sorted(analyses, key=lambda one: -one.created)
    firsts = {one.study: one.facts for one in newest_first if one.study and one.facts}
    setups = {study: setup_now(study) for study in {one.study for one in analyses}}
    titles = {}
    for one in analyses:
        apart = _set_otherwise(one.facts, firsts[one.study]) if one.study and one.facts else []
        title = f"{one.name}: {'; '.join(apart)}" if apart else one.name
        titles[one.id] = f"{title} {CHANGED}" if _differences(one.setup, setups[one.study]) else title
    return titles


def _set_otherwise(facts: Mapping[str, str], first: Mapping[str, str]) -> list[str]:
    own = [fact for topic, fact in facts.items() if fact and fact != first.get(topic)]
    return own + [f"without {fact}" for topic, fact in first.items() if fact and not facts.get(topic)]


def changed_since(analysis: Analysis) -> list[str]:
    """The parts of its study that are not as they were when it was started."""
    return _differences(analysis.setup, setup_now(analysis.study))


def _differences(then: Setup | None, now: Setup | None) -> list[str]:
    if then is None or now is None:
        return []
    then, now = then.modelled, now.modelled
    changed = [part.name for part in fields(Setup) if getattr(then, part.name) != getattr(now, part.name)]
    return list(dict.fromkeys(_PARTS.get(name, name) for name in changed))
