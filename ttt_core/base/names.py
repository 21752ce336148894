"""Names as users type them: in another letter case, with padding, or several in one line."""

import csv
import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed, quoted


def fold(text: str) -> str:
    """Text without its letter case and padding, and with one spelling for letters that look the same."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters_and_digits(name: str) -> str:
    """`subjectid` for `Subject_ID` and for `subject id`."""
    return re.sub(r"[\W_]", "", name.casefold())


def find_name(names: Iterable[str], wanted: str, source: str, noun: str = "column") -> str:
    """The name that is `wanted` exactly or else but for case and padding."""
    names = list(names)
    found = [wanted] if wanted in names else [name for name in names if fold(name) == fold(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{source}: '{wanted}' could be the {noun} {listed(found)}. Spell it exactly.")
    folded = {fold(name): name for name in names}
    close = [key for key in folded if key.startswith(f"{fold(wanted)} (")]
    close = close or difflib.get_close_matches(fold(wanted), folded)
    hint = f"Did you mean {' or '.join(quoted(folded[key]) for key in close)}?"
    raise InputError(
        f"{source}: there is no {noun} '{wanted}'. {hint if close else f'Choose from {listed(names, 12)}.'}"
    )


def names(text: str) -> tuple[str, ...]:
    """A comma-separated list, in which a name that holds a comma stands in double quotes."""
    return tuple(name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name.strip())


def name_list(items: Iterable[str]) -> str:
    """The text that `names` reads as these items."""
    return ",".join('"' + item.replace('"', '""') + '"' if {",", '"'} & set(item) else item for item in items)


def own_names(labels: Sequence[str] | None, n_nodes: int) -> tuple[str, ...] | None:
    """A file's labels if they name its nodes, as `1, 2, …` and `ROI_1, ROI_2, …` do not."""
    if not labels or len(labels) != n_nodes or len({re.sub(r"[\d\W]", "", text) for text in labels}) < 2:
        return None
    return tuple(str(text) for text in labels)
