"""Participants' IDs: which spellings are one person, and their order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ttt_core.base.names import letters_and_digits

_PREFIX = re.compile(r"^sub(?:ject|j)?(?:[-_ ]+(?=.)|(?=\d))")
_AS_FLOAT = re.compile(r"(\d+)[.,]0{1,2}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,'’ ]\d{3})+")
_SEPARATOR = re.compile(r"(?<!\d)[-_ ]+|[-_ ]+(?!\d)")
_PADDED = re.compile(r"(\D*)0*(\d+)")
_ID_NAME = re.compile(
    r"(?:src|study)?(?:participant|subject|subj|sub|patient|pat|person|record|study|case|scan|pt|p|s|e)?"
    r"(?:id|ids|identifier)|(?:participant|subject|subj|sub|patient)(?:s|key|code|label|no|nr|num|number)?"
    r"|guid|rid|mrn"
)


def _padded_key(text: str) -> str:
    """An ID without its case, `sub-` prefix and punctuation, but with its leading zeros."""
    text = _PREFIX.sub("", unicodedata.normalize("NFKC", text).strip().casefold())
    if as_float := _AS_FLOAT.fullmatch(text):
        return as_float[1]
    if _GROUPED.fullmatch(text):
        return re.sub(r"\D", "", text)
    # BIDS allows no punctuation in a label. Between digits it stays, or 1-12 would be 11-2.
    return re.sub("[-_ ]+", "-", _SEPARATOR.sub("", text))


def id_key(text: str) -> str:
    """What `sub-0050952`, `SUB-0050952`, `50952` and `50952.0` have in common."""
    key = _padded_key(text)
    padded = _PADDED.fullmatch(key)
    return padded[1] + padded[2] if padded else key


def number_key(text: str) -> str:
    """The number of an ID such as `NYU_0050952`. Other IDs keep their `id_key`."""
    key = id_key(text)
    padded = _PADDED.fullmatch(key)
    return padded[2] if padded else key


def id_order(text: str) -> tuple[tuple[tuple[int, str], ...], str]:
    """A sort key that puts 2 before 10 however they are spelled. Spelling only breaks ties."""
    parts = [part.lstrip("0") for part in re.split(r"(\d+)", id_key(text))]
    return tuple((len(part) if place % 2 else 0, part) for place, part in enumerate(parts)), text


def is_id_name(column: str) -> bool:
    """Whether a column is named as participants' IDs usually are."""
    return _ID_NAME.fullmatch(letters_and_digits(column)) is not None


class IdIndex:
    """Finds other spellings of a list of IDs."""

    def __init__(self, ids: Sequence[str], key: Callable[[str], str] = id_key) -> None:
        self.ids = ids
        self.key = key
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, text in enumerate(ids):
            self._places[key(text)].append(place)

    def find(self, text: str) -> list[int]:
        """The places of the IDs that `text` may mean. Among several, the closest spelling wins."""
        places = self._places.get(self.key(text), [])
        for key in (id_key, _padded_key, str.casefold, str):
            if len(places) > 1:
                places = [place for place in places if key(self.ids[place]) == key(text)] or places
        return places

    def match(self, texts: Iterable[str]) -> dict[str, list[int]]:
        """`find` for each text that has a match, except where that would merge two people.

        Where `01` and `001` both occur and only `01` is listed, `001` is somebody else.
        """
        found = {text: places for text in set(texts) if text and (places := self.find(text))}
        claims = defaultdict(list)
        for text, places in found.items():
            if len(places) == 1:
                claims[places[0]].append(text)
        for place, rivals in claims.items():
            if len(rivals) > 1:
                others = [text for text in rivals if _padded_key(text) != _padded_key(self.ids[place])]
                for text in others if len(others) < len(rivals) else ():
                    del found[text]
        return found
