"""Questions about the data, each with a button for each answer."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.widgets.state import button
from pages.widgets.text import md
from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.questions import Answer, OpenQuestions, Question
from ttt_core.base.wording import counted
from ttt_core.readers.tables import Table
from ttt_core.workspace.studies import Study, TableFile
from ttt_core.workspace.study_tables import save_answers

Answered = Sequence[tuple[Question, Answer]]
_MANY = 4
_FOR_ALL = {"missing_codes": "All {} are missing or mistyped", "true_values": "All {} are true values"}


def show_questions(questions: Sequence[Question], take: Callable[[Answered], object], slot: str) -> None:
    """No answer is suggested. `take` gets the ones that are chosen."""

    given = st.session_state.setdefault(f"answers.{slot}", {})

    def give(answered: Answered) -> None:
        take(answered)
        given.update({question.answers: f"Your answer: {answer.label}" for question, answer in answered})

    def offer(label: str, answered: Answered) -> None:
        subject = slot, [(question.text, answer) for question, answer in answered]
        button(md(label), subject, lambda: give(answered))

    # A settled question keeps its place, or the next one would slide under the second half of a double click.
    still_open = {question.answers: question for question in questions}
    earlier = st.session_state.get(f"questions.{slot}", {})
    shown = earlier | still_open if still_open.keys() <= earlier.keys() else still_open
    st.session_state[f"questions.{slot}"] = shown
    for answers, question in shown.items():
        with st.container(border=True):
            (st.warning if answers in still_open else st.info)(md(question.text))
            with st.container(horizontal=True):
                if answers in still_open:
                    for answer in answers:
                        offer(answer.label, [(question, answer)])
                else:
                    key = f"settled.{slot}.{content_hash(str(answers))}"
                    st.button(md(given.get(answers, "No longer open")), key=key, disabled=True)
    with st.container(horizontal=True):
        for option, label in _FOR_ALL.items():
            alike = [(one, answer) for one in questions for answer in one.answers if answer.option == option]
            if len(alike) >= _MANY:
                offer(label.format(len(alike)), alike)


def table_questions(study: Study, tables: Sequence[Table], questions: Sequence[Question]) -> None:
    """Questions about a study's tables, whose answers are saved with it."""
    st.write(
        f"**{counted(len(questions), 'question')} to answer first.** Your answers are saved with the study. "
        "To change one later, open its table, or the step that it concerns, on the Data page."
    )
    files = {table.digest: stored for table, stored in zip(tables, study.tables, strict=True)}

    def subjects(question: Question) -> Sequence[TableFile | None]:
        return [files[table] for table in question.tables] or [None]

    def save(answered: Answered) -> None:
        save_answers(study, [(table, answer) for one, answer in answered for table in subjects(one)])

    show_questions(questions, save, study.id)


def is_asking(study: Study, slot: str, check: Callable[[], object], pressed: bool) -> bool:
    """Whether `check` raises questions, which are then shown from the press of a button until answered."""
    key = f"asking.{study.id}.{slot}"
    if st.session_state.pop(key, False) or pressed:
        try:
            check()
        except OpenQuestions as asked:
            st.session_state[key] = True
            table_questions(study, study.read_tables(), asked.questions)
        except InputError:
            return False  # the job will meet it too, and say so
    return key in st.session_state
