"""The errors that users are meant to read."""

import errno
from collections.abc import Mapping
from typing import Literal

from ttt_core.base.wording import flag

Interface = Literal["page", "command", "python"]


class InputError(ValueError):
    """Input that cannot be used. The message names the file or setting, the cause and the remedy."""

    def worded(self, interface: Interface) -> str:
        """The message, with the remedy as it is carried out in that interface."""
        return str(self)


class Unreachable(InputError):
    """Another computer did not supply what was asked of it. The same request may work later."""


def explain(error: BaseException, interface: Interface = "page") -> str | None:
    """What to tell a user about an error that is not the program's fault, or else None."""
    if isinstance(error, InputError):
        return error.worded(interface)
    if isinstance(error, MemoryError):
        return (
            "The computer ran out of memory. Close other programs, or choose fewer networks, runs or tests."
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            "The disk is full. Nothing that was saved before has been changed. Free some space and try again."
        )
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, and that you may read and write there."
    return None


class NeedsAnswer(InputError):
    """Input that can be used once the user has set one option.

    `option` names it. `choices` maps each possible value to its wording, and is empty where the
    answer is a number.
    """

    def __init__(self, message: str, option: str = "", choices: Mapping[object, str] | None = None) -> None:
        super().__init__(message)
        self.option = option
        self.choices = dict(choices or {})

    def worded(self, interface: Interface) -> str:
        option = "image_kind" if self.option == "kind" else self.option
        return f"{self} The option is {flag(option)}." if interface == "command" else str(self)
