"""What a node's name says: `7Networks_LH_Vis_1` is on the left, in the visual network."""

import re
from collections.abc import Sequence

from ttt_core.base.names import fold, letters_and_digits

_IN_WORDS = {
    "Vis": "Visual",
    "VisCent": "Central visual",
    "VisPeri": "Peripheral visual",
    "SomMot": "Somatomotor",
    "DorsAttn": "Dorsal attention",
    "SalVentAttn": "Salience and ventral attention",
    "Limbic": "Limbic",
    "Cont": "Control",
    "Default": "Default",
    "TempPar": "Temporoparietal",
}
_SCHAEFER = f"({'|'.join(_IN_WORDS)})([ABC]?)"
_NETWORK_PATTERNS = (
    r"\d[Nn]etworks_[LR]H_(?P<network>[A-Za-z]+)_",  # Schaefer's own
    rf"(?<![A-Za-z])[LR]H_(?P<network>{_SCHAEFER})_",  # XCP-D's, beside names such as LH_Hippocampus
    r"^networks\.(?P<network>\w+)\.",  # CONN's
)
_SIDES = {"l": "left", "lh": "left", "left": "left", "r": "right", "rh": "right", "right": "right"}
_NO_NETWORK = {"", "0", "-1", "n/a", "na", "nan", "none", "unassigned", "uncertain", "unknown"}


def network_in(name: str) -> str:
    """The network that a node's name carries, in words, or ''."""
    found = next(filter(None, (re.search(pattern, name) for pattern in _NETWORK_PATTERNS)), None)
    return network_in_words(found["network"]) if found else ""


def networks_in(names: Sequence[str] | None) -> tuple[str, ...] | None:
    """Each node's network, or None if no name carries one."""
    networks = tuple(map(network_in, names or ()))
    return networks if any(networks) else None


def network_in_words(text: str) -> str:
    """`Control B` for `ContB`, and '' for the words that tables use for no network."""
    if known := re.fullmatch(_SCHAEFER, text):
        return f"{_IN_WORDS[known[1]]} {known[2]}".strip()
    if fold(text) in _NO_NETWORK:
        return ""
    return f"Network {text}" if text.isdecimal() else text


def side_in(name: str) -> str:
    """'left', 'right', or '' for a name that gives neither or both."""
    sides = {_SIDES[word] for word in re.split(r"[\W_]+", name.casefold()) if word in _SIDES}
    return sides.pop() if len(sides) == 1 else ""


def first_conflict(ours: Sequence[str], theirs: Sequence[str]) -> int | None:
    """The first place, from 0, at which two lists of names evidently mean different nodes.

    Pipelines spell names in their own ways, so a mere difference is no conflict. Another network is one, and
    so is a name that the other list has elsewhere.
    """
    plain_ours, plain_theirs = ([letters_and_digits(fold(name)) for name in one] for one in (ours, theirs))
    known = set(plain_ours) - {""}
    for place, pair in enumerate(zip(ours, theirs, strict=True)):
        networks = set(map(network_in, pair))
        is_elsewhere = plain_theirs[place] in known and plain_theirs[place] != plain_ours[place]
        if is_elsewhere or ("" not in networks and len(networks) > 1):
            return place
    return None
