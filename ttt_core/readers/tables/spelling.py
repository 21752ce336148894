"""How numbers, dates and missing values are spelled in one cell of a table."""

import datetime
import math
import re
import unicodedata
from collections.abc import Collection, Iterable

import pandas as pd

from ttt_core.base.names import fold

MISSING_WORDS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "n\\a", "nan", "<na>", "nat", "null", "\\n", "#n/a", "#null!", "#nv", "."}
    | {"missing", "not available"}
)
MISSING_AMONG_NUMBERS = MISSING_WORDS | frozenset(
    {"-", "--", "---", "–", "—", "?", "..", "none", "unknown", "nd", "n.d.", "n/d", "k.a.", "not done"}
    | {"not applicable", "#div/0!", "#value!", "#num!", "#ref!"}
)
"""In a column of text these can be real answers, such as "none" for medication."""

_GAP = "[ \u00a0\u202f\u2009'’]"


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:[{thousands}]|{_GAP})\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_SEPARATORS = {".": re.compile(f",|{_GAP}"), ",": re.compile(rf"\.|{_GAP}")}
_PLAIN_COLUMN = re.compile(r"[0-9.eE+|-]*")
_TO_ASCII = str.maketrans("−－＋．，０１２３４５６７８９", "--+.,0123456789")
_TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}(?:\s*%)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{1,2}}[-. ]*{_MONTH}[-, ]*\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}},? \d{{4}})(?:[ T].*)?",
    re.IGNORECASE,
)
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_WHOLE = re.compile(r"\+?(-?)0*(\d+)(?:[.,]0{0,2})?")


def read_number(text: str, decimal: str) -> float | None:
    """The number that `text` spells with this decimal mark, or None. A percent sign is passed over."""
    text = (text if text.isascii() else text.translate(_TO_ASCII)).removesuffix("%").rstrip()
    if not _NUMBER[decimal].fullmatch(text):
        return None
    value = float(_SEPARATORS[decimal].sub("", text).replace(",", "."))
    return value if math.isfinite(value) else None


def read_typed_number(text: str) -> float | None:
    """For a number in an option or a filter, where a comma is a decimal mark."""
    return read_number(text, "," if "," in text else ".")


def read_plain_numbers(texts: Collection[str]) -> dict[str, float] | None:
    """A quick `read_number` for a whole column of ordinary numbers. None if any needs a closer look."""
    if not _PLAIN_COLUMN.fullmatch("|".join(texts)):
        return None
    try:
        readings = {text: float(text) for text in texts}
    except ValueError:
        return None
    is_proven = any("." in text and not has_two_readings(text) for text in texts)
    is_clear = is_proven or not any("." in text for text in texts)
    return readings if is_clear and all(map(math.isfinite, readings.values())) else None


def is_number(text: str) -> bool:
    return read_number(text, ".") is not None or read_number(text, ",") is not None


def is_word(text: str) -> bool:
    """Whether a cell holds something that is neither a number nor a way to say "missing"."""
    return bool(text) and text.casefold() not in MISSING_AMONG_NUMBERS and not is_number(text)


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def has_two_readings(text: str) -> bool:
    """Whether, like 1,234, the text is one number with a decimal comma and another with a point."""
    return _TWO_READINGS.fullmatch(text if text.isascii() else text.translate(_TO_ASCII)) is not None


def proven_decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks without which some of `texts` would not be numbers."""
    marks = set()
    for text in texts:
        if "," in text or ("." in text and ("." not in marks or text.count(".") > 1)):
            fitting = [mark for mark in _NUMBER if read_number(text, mark) is not None]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks


def level_key(text: str) -> str:
    """What two spellings of one category share: `F`, `f ` and `F.`, or `1`, `01` and `1.0`."""
    whole = _WHOLE.fullmatch(text.strip().replace("−", "-"))
    return whole[1] + whole[2] if whole else _FULL_STOP.sub("", fold(text))


def cell_text(value: object) -> str:
    """A typed value as text that reads back as exactly that value."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip()
    if isinstance(value, float):
        return _float_text(float(value))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.decode(errors="replace").strip() if isinstance(value, bytes) else str(value).strip()


def _float_text(value: float) -> str:
    if math.isnan(value):
        return ""
    text = repr(value).removesuffix(".0")
    # A fourth decimal keeps a true 1.234 from ever being taken for a thousand and more.
    return text + "0" if has_two_readings(text) else text
