"""Which of a folder's kinds of file holds the connectomes: the evident one, or else the user's choice."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold
from ttt_core.base.questions import Answer, OpenQuestions, Question
from ttt_core.base.wording import counted, listed
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.files import SUFFIXES, File, Ignored
from ttt_core.readers.connectomes.groups import FEW, Group, group_files
from ttt_core.readers.connectomes.names import WORD, bids_scan, fits_template
from ttt_core.readers.connectomes.samples import STACK, describe_content
from ttt_core.readers.pipelines import SERIES, Output

_COVERED = 0.9
"""A better kind stands in for another only if it has this share of the other's participants."""
_STRAY = "named and shaped unlike the connectomes"


@dataclass(frozen=True, eq=False)
class Kind:
    """Groups of files that could be read together, as the runs or the sites of one cohort."""

    groups: tuple[Group, ...]
    content: str | None
    """What the files hold, in words, or None if it is no connectome."""

    @property
    def main(self) -> Group:
        return self.groups[0]

    @property
    def output(self) -> Output | None:
        return self.main.origin[1]

    @property
    def is_many(self) -> bool:
        """Whether there are too many files to be strays, or their names say that they are none."""
        return len(self.files) >= FEW or self.output is not None

    @cached_property
    def files(self) -> list[File]:
        return sorted((file for group in self.groups for file in group.files), key=lambda file: file.name)

    @cached_property
    def people(self) -> set[str]:
        return set().union(*(group.people for group in self.groups))


@dataclass(frozen=True)
class Choice:
    files: list[File]
    passed_over: Ignored
    guesses: tuple[str, ...] = ()
    offered: tuple[Answer, ...] = ()
    """The other kinds that could be asked for."""


def choose_files(source: str, files: list[File], options: ConnectomeOptions) -> Choice:
    """Files are opened only where their names leave the choice open, and then only a few of each group."""
    if len(files) == 1 or (options.names and fits_template([file.name for file in files], options.names)):
        return Choice(files, [])
    groups = group_files(files)
    if len(groups) == 1 and len(files) > FEW and not options.files:
        return Choice(files, [])
    kinds, candidates, unopened = _sort_out(groups, options)
    offered = _answers([kind for kind in kinds if kind.content == STACK or (kind.content and kind.is_many)])
    if not candidates:
        names = listed((str(answer.value) for answer in offered), 12)
        raise InputError(f"{source}: `files` is {options.files!r}, which is no kind of file here: {names}.")
    taken = _evident(source, candidates)
    content, own = taken[0].content, {kind.main.name for kind in taken}
    reasons = {file.name: "other output" for group in unopened for file in group.files}
    for kind in (kind for kind in kinds if kind not in taken):
        if not kind.content or (kind in candidates and not kind.output):
            reason = _STRAY
        else:
            reason = f"other {content}" if kind.content == content else kind.content
        reasons |= {file.name: reason for file in kind.files}
    version = ", ".join(part.strip("_/") for part in taken[0].main.version)
    return Choice(
        [file for file in files if file.name not in reasons],
        list(reasons.items()),
        (f"Of several kinds of file, this was read: {content} ({version}).",) if reasons else (),
        tuple(one for one in offered if one.value not in own),
    )


def _sort_out(groups: list[Group], options: ConnectomeOptions) -> tuple[list[Kind], list[Kind], list[Group]]:
    """All kinds, those that are wanted and not outranked, and the unknown groups that were outranked."""
    text = options.files or ""
    is_whole_name = any(text in (group.name, *(file.name for file in group.files)) for group in groups)

    def is_wanted(kind: Kind) -> bool:
        names = [group.name for group in kind.groups]
        return text in names if is_whole_name else any(fold(text) in fold(name) for name in names)

    named = _kinds([group for group in groups if group.origin[1]], _stated_content)
    best = _best(list(filter(is_wanted, named)), options)
    matrices = [kind for kind in best if kind.output and kind.output.rank < SERIES]
    unopened = [
        group for group in groups if not group.origin[1] and _covered(group.people, group.has_ids, matrices)
    ]
    opened = _open([group for group in groups if not group.origin[1] and group not in unopened], options)
    standing = [kind for kind in named if kind in best or not _covered(kind.people, kind.main.has_ids, best)]
    return [*named, *opened], list(filter(is_wanted, [*standing, *opened])), unopened


def _stated_content(group: Group) -> str:
    pipeline, output = group.origin
    return f"{pipeline.name} {output.what}" if pipeline and output else ""


def _kinds(groups: Iterable[Group], content_of: Callable[[Group], str | None]) -> list[Kind]:
    """Groups of one version and content are one kind, unless two of them hold the same BIDS scan."""
    alike = defaultdict(list)
    for group in groups:
        alike[content_of(group), group.version, group.has_ids].append(group)
    kinds = []
    for (content, _, _), members in alike.items():
        scans = [set(map(bids_scan, (f.name for f in one.files))) - {None} for one in members if members[1:]]
        is_one = content not in (None, STACK) and sum(map(len, scans)) == len(set().union(*scans))
        kinds += [Kind(tuple(members), content)] if is_one else [Kind((one,), content) for one in members]
    return kinds


def _open(groups: Sequence[Group], options: ConnectomeOptions) -> list[Kind]:
    """The kinds among groups that only their content can place. A stack is a kind by itself."""
    contents: dict[Group, str | None] = {}
    for group in groups:
        parts = [group]
        if len(group.files) <= FEW and any(describe_content([f], options) == STACK for f in group.files):
            parts = [Group(file.name, group.version, False, [file]) for file in group.files]
        contents |= {part: describe_content(part.files, options) for part in parts}
    return _kinds(contents, contents.__getitem__)


def _best(kinds: Sequence[Kind], options: ConnectomeOptions) -> list[Kind]:
    """Of a pipeline's outputs, those of the best rank in the first format."""

    def place(kind: Kind) -> tuple[bool, int, int]:
        rank, suffix = kind.output.rank if kind.output else 0, kind.main.version[-1]
        is_unwanted = options.kind == "timeseries" and rank != SERIES
        return is_unwanted, rank, (*SUFFIXES, suffix).index(suffix)

    first = min(map(place, kinds), default=None)
    return [kind for kind in kinds if place(kind) == first]


def _covered(people: set[str], has_ids: bool, best: Sequence[Kind]) -> bool:
    return any(
        not (has_ids and kind.main.has_ids) or len(people & kind.people) >= _COVERED * len(people)
        for kind in best
    )


def _evident(source: str, kinds: list[Kind]) -> list[Kind]:
    """The kinds to read as one. Asks where several could be meant."""
    main = max(kinds, key=lambda kind: (bool(kind.content), kind.content == STACK, len(kind.files)))
    is_cohort = main.content == STACK or len(main.files) > 1
    rivals = [kind for kind in kinds if kind is not main and not (is_cohort and _is_stray(kind, main))]
    taken = [main, *rivals]
    are_other_people = sum(len(kind.people) for kind in taken) == len(set().union(*(k.people for k in taken)))
    if are_other_people and all(_is_kin(kind, main) for kind in rivals):
        return taken
    usable = [kind for kind in taken if kind.content or not is_cohort]
    if len(usable) < 2:
        return [main]
    text = f"{source}: there are {len(usable)} kinds of file that could be the connectomes. Which are they?"
    raise OpenQuestions([Question(text, _answers(usable))])


def _is_kin(kind: Kind, main: Kind) -> bool:
    """Whether files seem to be further participants', so that a fault in them must not be passed over."""
    ours, theirs = kind.main, main.main
    if STACK in (kind.content, main.content) or kind.people & main.people:
        return False
    if kind.content == main.content:
        is_named_alike = any(ours.name == group.name for group in main.groups)
        # Where someone has more files than there are participants, their ID stays in the group's name.
        has_ids = ours.has_ids or (kind.is_many and any(map(str.isdigit, ours.name)))
        return has_ids or not theirs.has_ids or is_named_alike
    shared = set(WORD.findall(ours.name)[:-1]) & set(WORD.findall(theirs.name)[:-1])
    is_alike = bool(shared) or ours.name.rpartition("/")[2] == theirs.name.rpartition("/")[2]
    return ours.has_ids and ours.version == theirs.version and is_alike


def _is_stray(kind: Kind, main: Kind) -> bool:
    """Such as a table of scores, a list of nodes or the mean of everyone."""
    if kind.content == STACK or _is_kin(kind, main):
        return False
    is_few = len(kind.files) < (FEW if main.content == STACK else min(FEW, len(main.files)))
    is_odd = is_few and kind.content != main.content and not kind.output
    return not kind.content or is_odd or (main.main.has_ids and not kind.main.has_ids)


def _answers(kinds: Sequence[Kind]) -> tuple[Answer, ...]:
    """Each kind by its content, its count, and the parts of its name that not all the others have."""
    paths = [kind.main.name.replace(".", "_.").rpartition("/") for kind in kinds]
    parts = [[folder, *name.split("_")] for folder, _, name in paths]
    answers = []
    for kind, own in zip(kinds, parts, strict=True):
        telling = [part for part in own if part.strip("*") and not all(part in others for others in parts)]
        label = ", ".join([kind.content or "unreadable", *dict.fromkeys(telling)])
        label = f"{label[0].upper()}{label[1:]} ({counted(len(kind.files), 'file')})"
        answers.append(Answer(label, "files", kind.main.name))
    return tuple(sorted(answers, key=lambda answer: answer.label))
