"""A user's change to one value, which can be made even though the page that showed the value is old."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ttt_core.base.errors import InputError

Record = TypeVar("Record", bound=Any)


class StudyChanged(InputError):
    """An edit's subject has gone, or is no longer what the page showed."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"The study has changed since this page was drawn: {reason}. Your last change was not saved. "
            "The page now shows the study as it is."
        )


@dataclass(frozen=True)
class Change:
    old: Any
    """What the page showed."""
    new: Any
    """What the user made of it."""

    @property
    def added(self) -> tuple[Any, ...]:
        return tuple(item for item in self.new if item not in self.old)

    @property
    def removed(self) -> tuple[Any, ...]:
        return tuple(item for item in self.old if item not in self.new)

    def map(self, convert: Callable[[Any], Any]) -> "Change":
        return Change(convert(self.old), convert(self.new))

    def onto(self, stored: Any, subject: str) -> Any:
        """The stored value with this change. `subject` names it, should another change contradict this one.

        A list gains what was added and loses what was removed, and keeps whatever else it now holds.
        """
        if isinstance(self.new, list | tuple):
            removed = self.removed
            return tuple(dict.fromkeys([*(item for item in stored if item not in removed), *self.added]))
        if self.old == self.new:
            return stored
        if stored not in (self.old, self.new):
            raise StudyChanged(f"{subject} was changed elsewhere")
        return self.new


def with_changes(record: Record, changes: Mapping[str, Change]) -> Record:
    """A dataclass with a change to each of these fields."""
    values = {
        field: change.onto(getattr(record, field), f"the choice of {field.replace('_', ' ')}")
        for field, change in changes.items()
    }
    return replace(record, **values)
