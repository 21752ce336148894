"""Whose file is it, and which run? Read from BIDS names, other names, folders or a template."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ttt_core.base.errors import InputError

ONLY_RUN = "1"
BY_POSITION = (
    "The files are numbered by CONN, whose Subject004 is the fourth participant of the project and not an "
    "ID. Scores are matched by order, with a row for each of the project's participants."
)
Owner = tuple[str, str]
"""(participant, run)"""

_SUBJECT = re.compile(r"(?<![a-z0-9])sub-[a-z0-9]+", re.IGNORECASE)
_ENTITY = re.compile(r"(?<![a-z0-9])(ses|task|acq|dir|echo|run)-([a-z0-9]+)", re.IGNORECASE)
# These tell two versions of one scan apart, not two runs.
_PROCESSING = re.compile(r"(?<![a-z0-9])(atlas|seg|desc|space|meas|stat)-[a-z0-9]+", re.IGNORECASE)
_WORD = re.compile(r"sub-[^\W_]+|[^\W_]+(?:-\d[^\W_]*)*", re.IGNORECASE)
_SUFFIX = re.compile(r"(\.pconn|\.ptseries)?\.[^./]+$", re.IGNORECASE)
_PERSON_WORD = re.compile(r"(sub|subj|subject|participant|patient|id)-?\d", re.IGNORECASE)
_RUN_WORD = re.compile(r"(run|ses|session|scan|visit|task|rest|condition)-?\d+$", re.IGNORECASE)
_CONN = re.compile(r"(?<![a-z0-9])subject(\d{3,})_(condition|session)\d{3}", re.IGNORECASE)
_TEMPLATE_REMEDY = "set `names` to a template such as {participant}_{run}.txt"


def odd_names(names: Sequence[str]) -> list[str]:
    """The names that lack what most others have: a `sub-` label, or else a number."""
    for mark in (_SUBJECT, re.compile(r"\d")):
        odd = [name for name in names if not mark.search(name)]
        if len(odd) < len(names) / 2:
            return odd
    return []


def identify(names: Sequence[str], template: str | None) -> tuple[list[Owner], list[str]]:
    """Each file's participant and run, and sentences on how they were found."""
    guesses: list[str] = []
    if template:
        owners = _by_template(names, template)
    elif all(_SUBJECT.search(name) for name in names) and any({"task", "run"} & set(_tags(n)) for n in names):
        owners, guesses = _by_bids(names)
    else:
        owners = _by_words(names)
        guesses = ["Participants and runs were taken from the parts of the file and folder names that vary."]
    participants, runs = (_one_spelling(column) for column in zip(*owners, strict=True))
    owners = list(zip(participants, runs, strict=True))
    _refuse_duplicates(names, owners)
    return owners, guesses


def conn_positions(names: Sequence[str], owners: Sequence[Owner]) -> dict[str, int]:
    """Each participant's position from 1, where they are known only by CONN's numbers. Otherwise empty."""
    positions = {}
    for name, (participant, _) in zip(names, owners, strict=True):
        found = _CONN.search(name)
        if not found or participant.casefold().removeprefix("subject") != found[1] or not int(found[1]):
            return {}
        positions[participant] = int(found[1])
    return positions


def only_sessions(names: Sequence[str], owners: Sequence[Owner]) -> dict[str, str]:
    """Each participant's `ses-` label, where nobody has two and so no run is named by one."""
    pairs = {(person, _tags(name).get("ses", "")) for name, (person, _) in zip(names, owners, strict=True)}
    labels = dict(pairs)
    return labels if len(labels) == len(pairs) and any(labels.values()) else {}


def natural_order(text: str) -> tuple[list[str], str]:
    """A sort key that puts run 2 before run 10."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())], text


def _one_spelling(labels: Sequence[str]) -> list[str]:
    spelling = {label.casefold(): label for label in sorted(set(labels))}
    return [spelling[label.casefold()] for label in labels]


def _refuse_duplicates(names: Sequence[str], owners: list[Owner]) -> None:
    seen: dict[Owner, str] = {}
    for name, owner in zip(names, owners, strict=True):
        if owner in seen:
            raise InputError(
                f"{seen[owner]} and {name} are both participant {owner[0]}, run {owner[1]}. "
                f"Choose one kind of file with `pattern`, or {_TEMPLATE_REMEDY}."
            )
        seen[owner] = name


def _by_template(names: Sequence[str], template: str) -> list[Owner]:
    if "{participant}" not in template:
        raise InputError(f"The option `names` must contain {{participant}}, but is {template!r}.")
    parts = re.split(r"(\{participant\}|\{run\}|\*)", template.replace("\\", "/"))
    fields = [part for part in parts[1::2] if part != "*"]
    wildcards = {"{participant}": "([^/]+?)", "{run}": "([^/]+?)", "*": "[^/]*?"}
    body = "".join(wildcards.get(part, re.escape(part)) for part in parts)
    expression = re.compile(f"(?:.*/)?{body}", re.IGNORECASE)
    owners = []
    for name in names:
        match = expression.fullmatch(_SUFFIX.sub("", name)) or expression.fullmatch(name)
        if not match:
            raise InputError(
                f"{name}: the name does not fit the template {template!r}. "
                "Change `names`, or leave the file out with `pattern`."
            )
        found = list(zip(fields, match.groups(), strict=True))
        participant, run = (
            "_".join(dict.fromkeys(text for field, text in found if field == wanted))
            for wanted in ("{participant}", "{run}")
        )
        owners.append((participant, run or ONLY_RUN))
    return owners


def _tags(name: str) -> dict[str, str]:
    return {key.lower(): value for key, value in _ENTITY.findall(name)}


def _by_bids(names: Sequence[str]) -> tuple[list[Owner], list[str]]:
    people = [_SUBJECT.findall(name)[-1] for name in names]
    tags = [_tags(name) for name in names]
    guesses = ["Participants and runs were taken from the BIDS file names."]
    labels = [[tag["task"]] if "task" in tag else [] for tag in tags]
    for key in ("ses", "acq", "dir", "echo"):
        pairs = {(person, tag[key]) for person, tag in zip(people, tags, strict=True) if key in tag}
        if len(pairs) > len({person for person, _ in pairs}):
            for label, tag in zip(labels, tags, strict=True):
                label += [f"{key}-{tag[key]}"] if key in tag else []
        elif len({value for _, value in pairs}) > 1:
            guesses.append(f"Nobody has two `{key}-` labels, so differing ones were treated as the same.")
    numbers: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    scans = [(p, "_".join(label), t.get("run", "")) for p, label, t in zip(people, labels, tags, strict=True)]
    for person, task, number in scans:
        numbers[task][person].add(number)
    most = {task: max(map(len, held.values())) for task, held in numbers.items()}
    # Where the order of tasks is shuffled, the number is the place in the session and not a run's name.
    shuffled = {task for task, held in numbers.items() if len(set().union(*held.values())) > most[task]}
    if shuffled:
        guesses.append("Run numbers differ between participants, so each task's runs were counted in order.")
    owners = []
    for person, task, number in scans:
        if task in shuffled:
            number = f"{sorted(numbers[task][person], key=natural_order).index(number) + 1:02}"
        parts = [task, f"run-{number}" if most[task] > 1 and number else ""]
        owners.append((person, "_".join(filter(None, parts)) or ONLY_RUN))
    return owners, guesses


def _by_words(names: Sequence[str]) -> list[Owner]:
    words = [_WORD.findall(_PROCESSING.sub("", _SUFFIX.sub("", name))) or [name] for name in names]
    places = _participant_places(names, words)
    people = [row[place] for row, place in zip(words, places, strict=True)]
    # Words are placed relative to the participant, because a site's name may take several.
    rest = [
        [(i - at, w) for i, w in enumerate(row) if i != at] for row, at in zip(words, places, strict=True)
    ]
    by_person = defaultdict(list)
    for person, others in zip(people, rest, strict=True):
        by_person[person.casefold()].append({(offset, word.casefold()) for offset, word in others})
    # A run's name is what differs within a participant; a site or group does not.
    varying = {
        offset for sets in by_person.values() for offset, _ in set.union(*sets) - set.intersection(*sets)
    }
    runs = ["_".join(dict.fromkeys(word for offset, word in others if offset in varying)) for others in rest]
    return [(person, run or ONLY_RUN) for person, run in zip(people, runs, strict=True)]


def _participant_places(names: Sequence[str], words: list[list[str]]) -> list[int]:
    labelled = [[i for i, word in enumerate(row) if _SUBJECT.match(word)] for row in words]
    if all(labelled):
        return [places[-1] for places in labelled]
    if sum(map(bool, labelled)) > len(names) / 2:
        raise InputError(
            f"{names[labelled.index([])]}: unlike the other files, its name has no sub- label. "
            f"Rename it, leave it out with `pattern`, or {_TEMPLATE_REMEDY}."
        )

    def likeness(place: int) -> tuple[bool, bool, bool, bool, int, int]:
        column = {row[place] for row in words}
        return (
            len(column) > 1,
            all(_PERSON_WORD.match(word) for word in column),
            not all(_RUN_WORD.match(word) for word in column),
            sum(bool(re.search(r"\d\d", word)) for word in column) > len(column) / 2,
            len(column),
            sum(map(len, column)),
        )

    shortest = min(map(len, words))
    best = max([*range(shortest), *range(-shortest, 0)], key=likeness)
    return [best % len(row) for row in words]
