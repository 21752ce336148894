"""Files that are named alike but for the participant and the BIDS run. No file is opened here."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from ttt_core.readers.connectomes.files import File
from ttt_core.readers.connectomes.names import ENTITY, SUBJECT, SUFFIX, WORD
from ttt_core.readers.pipelines import Output, Pipeline, find_output, known

_RUN_ENTITY = re.compile(f"_?{ENTITY.pattern}", re.IGNORECASE)
_OWN_FOLDERS = re.compile(r"(?<![^/])\*/(?:.*/)?(?=\*[^/]*$)")
_DIGIT = re.compile(r"\d")
FEW = 3
"""Fewer files than this may be strays."""


@dataclass(eq=False)
class Group:
    name: str
    """The files' path with `*` for what varies, such as `rest/*_aal.txt`."""
    version: tuple[str, ...]
    """The parts of the name that say how the scans were processed and saved, with the suffix last."""
    has_ids: bool
    """Whether a participant's label, or a word with a digit, is among what varies."""
    files: list[File] = field(default_factory=list)
    people: set[str] = field(default_factory=set)
    """The word of each name that most looks like its participant."""

    @cached_property
    def origin(self) -> tuple[Pipeline, Output] | tuple[None, None]:
        return find_output(self.files[0].name)


def group_files(files: Sequence[File]) -> list[Group]:
    """The largest group first."""
    labels = [SUBJECT.findall(file.name) for file in files]
    general = [
        _without_label(file.name) if label else file.name for file, label in zip(files, labels, strict=True)
    ]
    counts: Counter[str] = Counter()
    for name, times in Counter(general).items():
        for word in set(WORD.findall(name)):
            counts[word] += times
    # Where participants outnumber the files of each, an ID is in fewer names than this, other words in more.
    rare = math.sqrt(len(files))

    @cache
    def describe(name: str) -> tuple[tuple[str, tuple[str, ...], bool], str]:
        stem, is_labelled = SUFFIX.sub("", name), "*" in name
        version = (*known("version").findall(name), name[len(stem) :].lower())
        stated = set(WORD.findall(" ".join(version)))
        varying = [word for word in WORD.findall(stem) if counts[word] <= rare and word not in stated]
        numbers = [word for word in varying if _DIGIT.search(word)]
        hidden = numbers if is_labelled else varying
        shape = WORD.sub(lambda word: "*" if word[0] in hidden else word[0], stem) if hidden else stem
        person = min(numbers or varying or [""], key=lambda word: (counts[word], -len(word)))
        return (shape + name[len(stem) :], version, is_labelled or bool(numbers)), person

    groups: dict[object, Group] = {}
    odd = _spelt_oddly({name: describe(name)[0][0] for name in general}, general)
    for file, label, name in zip(files, labels, general, strict=True):
        traits, person = describe(name)
        key = name if name in odd else traits
        if key not in groups:
            groups[key] = Group(*traits[:2], has_ids=traits[2] and name not in odd)
        group = groups[key]
        group.files.append(file)
        group.people.add((label[-1] if label else person).casefold())
    return sorted(groups.values(), key=lambda group: -len(group.files))


def _spelt_oddly(shapes: dict[str, str], names: Sequence[str]) -> set[str]:
    """Names such as `scores2024.csv` among `017.csv`, which are all ID, and unlike the other IDs.

    Only their content can tell whether they are connectomes. `shapes` has each name's group.
    """
    bare = [name for name in names if SUFFIX.sub("", shapes[name]).rpartition("/")[2] == "*"]
    letters = {name: _DIGIT.sub("", name.rpartition("/")[2]) for name in bare}
    counts = Counter(letters[name] for name in bare)
    if max(counts.values(), default=0) < max(FEW, len(bare) / 2):
        return set()
    return {name for name in bare if counts[letters[name]] < FEW and "*" not in name}


def _without_label(name: str) -> str:
    """`xcp_d/*_relmat.tsv` for `xcp_d/sub-01/func/sub-01_task-rest_relmat.tsv`."""
    general, n_entities = _RUN_ENTITY.subn("", SUBJECT.sub("*", name))
    return _OWN_FOLDERS.sub("", general) if n_entities else general
