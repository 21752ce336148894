"""What only the user can say about their data, worded for the page, the command and Python."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from ttt_core.base.errors import Interface, NeedsAnswer
from ttt_core.base.names import name_list
from ttt_core.base.wording import flag


@dataclass(frozen=True)
class Answer:
    label: str
    """A short statement, fit for a button."""
    option: str
    """The option that it sets, as Python spells it."""
    value: str | tuple[str, ...]
    """A tuple is added to what the option holds already."""

    def spelled(self, interface: Interface) -> str:
        if interface == "python":
            return f"{self.option}={json.dumps(self.value, ensure_ascii=False)}"
        value = self.value if isinstance(self.value, str) else name_list(self.value)
        return f"{flag(self.option)} {shlex.quote(value)}"


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[Answer, ...]
    tables: tuple[str, ...] = ()
    """The digests of the tables whose options the answer belongs to."""


class OpenQuestions(NeedsAnswer):
    """Everything that must be answered before the data can be used."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(questions)
        first = self.questions[0].answers[0]
        super().__init__(self.worded("python"), first.option)

    def worded(self, interface: Interface) -> str:
        if interface == "page":
            return " ".join([*(question.text for question in self.questions), "Answer on the Data page."])
        lines = []
        for question in self.questions:
            lines += [
                question.text,
                *(f"  {one.label}: {one.spelled(interface)}" for one in question.answers),
            ]
        return "\n".join(lines)


def ask(questions: Iterable[Question]) -> None:
    """Stop with all the questions at once, if there are any."""
    if questions := list(questions):
        raise OpenQuestions(questions)
