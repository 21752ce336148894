"""Edits to a study's networks and atlas, each of which can be undone."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ttt_core.base.changes import Change, StudyChanged
from ttt_core.data.network import Network
from ttt_core.data.provenance import Orientation
from ttt_core.networks.atlas import SHEN
from ttt_core.networks.editing import Networks, without
from ttt_core.workspace.studies import Study, edit_study, keep_file


@dataclass(frozen=True)
class Layout:
    """A study's networks, with the atlas that gives their node numbers a meaning."""

    networks: Networks
    atlas: str | None
    atlas_orientation: Orientation | None
    atlas_labels: str | None

    @classmethod
    def of(cls, study: Study) -> "Layout":
        return cls(study.networks, study.atlas, study.atlas_orientation, study.atlas_labels)


def edit_networks(drawn: Study, edit: Callable[[Networks], Networks]) -> Change:
    """Apply one of `networks.editing` to the stored networks. It returns the step that `undo` takes back."""

    def step(now: Layout) -> Layout:
        if replace(now, networks=drawn.networks) != Layout.of(drawn):
            raise StudyChanged("it has another atlas")
        return replace(now, networks=edit(now.networks))

    return _edit(drawn.id, step)


def set_atlas(
    drawn: Study,
    source: str | None,
    orientation: Orientation | None,
    removed: Sequence[Network] = (),
    labels_file: str | None = None,
    moved: Collection[str] = (),
) -> Change:
    """`source` is `shen268` or a path. The user must have seen what it does to every network.

    `moved` names the networks whose node numbers now mean other places. Those that stay lose the record of
    where they came from, which no longer holds.
    """

    def keep(file: str | None) -> str | None:
        if file is None or file == SHEN:
            return file
        return keep_file(drawn.folder, Path(file).name, Path(file).read_bytes())

    def step(now: Layout) -> Layout:
        if now != Layout.of(drawn):
            raise StudyChanged("its networks or atlas were changed elsewhere")
        networks = tuple(
            replace(one, source="", notes=()) if one.name in moved else one
            for one in without(now.networks, removed)
        )
        return Layout(networks, keep(source), orientation, keep(labels_file))

    return _edit(drawn.id, step)


def undo(study_id: str, step: Change) -> None:
    """Only while the networks are as the step left them, so that it never undoes another's change."""
    _edit(study_id, lambda now: Change(step.new, step.old).onto(now, "a network or the atlas"))


def _edit(study_id: str, step: Callable[[Layout], Layout]) -> Change:
    before = []

    def edit(study: Study) -> Study:
        before.append(Layout.of(study))
        return replace(study, **vars(step(Layout.of(study))))

    after = Layout.of(edit_study(study_id, edit))
    return Change(before[0], after)
