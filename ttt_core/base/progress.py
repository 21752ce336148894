"""How slow work reports that it is moving."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and a few words on the current step. It may raise to cancel."""


def silent(share: float, step: str) -> None:
    """The `Progress` that shows nothing."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """The `Progress` of a step that takes the whole work from the share `start` to `stop`."""
    return lambda share, step: progress(start + (stop - start) * share, step)
