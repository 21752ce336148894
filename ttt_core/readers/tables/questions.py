"""The questions that a column of numbers can raise."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.questions import Answer, Question
from ttt_core.base.wording import counted, listed
from ttt_core.readers.tables.spelling import cell_text
from ttt_core.readers.tables.table import Table

_MOST_APART = 3
"""More doubtful values than this in one column are asked about together."""


def decimal_question(table: Table, column: str, position: int) -> Question:
    """About a cell such as 1.364, which is a fraction in some countries and a thousand and more in others."""
    text = table.texts[column][position]
    mark, other = (".", ",") if "." in text else (",", ".")
    fraction, whole = text.replace(",", "."), text.replace(mark, "")
    return Question(
        f"{table.place(column, position)}: '{text}' could mean {fraction} or {whole}. Which is it?",
        (Answer(f"It means {fraction}", "decimal", mark), Answer(f"It means {whole}", "decimal", other)),
        (table.digest,),
    )


def value_questions(
    name: str,
    values: NDArray[np.float64],
    doubtful: Sequence[float],
    tables: Sequence[Table],
    rows: Sequence[int],
) -> list[Question]:
    """About a column's `doubtful` values. `rows` has the row number of each of its `values`."""
    others = values[~np.isnan(values) & ~np.isin(values, doubtful)]
    context = f", while its other values run from {others.min():g} to {others.max():g}" if others.size else ""
    source = ", ".join(dict.fromkeys(table.name for table in tables))
    questions = []
    for group in [doubtful] if len(doubtful) > _MOST_APART else [[value] for value in doubtful]:
        held = sorted(np.compress(np.isin(values, group), rows).tolist())
        where = f"{'row' if len(held) == 1 else 'rows'} {listed(map(str, held), quote=False)}"
        shown = listed((f"{value:.10g}" for value in group), quote=False)
        entries = tuple(f"{name}={cell_text(value)}" for value in group)
        subject = "Each" if len(group) > 1 else shown
        questions.append(
            Question(
                f"{source}: '{name}' holds {shown} in {counted(len(held), 'cell')} ({where}){context}. "
                "Is that a true value? If not, it could decide the result.",
                (
                    Answer(f"{subject} is missing or mistyped", "missing_codes", entries),
                    Answer(f"{subject} is a true value", "true_values", entries),
                ),
                tuple(table.digest for table in tables),
            )
        )
    return questions
